"""Points in a table: which columns are coordinates, which is the label, and which are neither."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigan.data.arrays import as_dataset, picture_side
from minigan.data.dataset import Dataset, name_some
from minigan.data.rows import MISSING, NUMBER, SURVEYED, Row, is_word, read_rows

LABEL_NAMES = ("label", "labels", "class")
INDEX_NAMES = ("unnamed: 0", "index", "id")
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|index|unnamed: \d.*)|.*[a-z]I[dD]")
LONGEST_LABEL = 100
BLOCK_CELLS = 500  # converted in one call
OPTIONS = "--columns and --label-column (columns= and label_column= in Python)"


def read_table(
    path: Path, columns: Sequence[str] | str | None, label_column: str | None, pictures: bool | None
) -> tuple[Dataset, NDArray[Any] | None]:
    """The samples, and the values of the label column if there is one."""
    asked = columns.split(",") if isinstance(columns, str) else list(map(str, columns or ()))
    words = [name.strip().lower() for name in (*asked, str(label_column or "")) if is_word(name)]
    header, rows, delimiter = read_rows(path, (*LABEL_NAMES, *INDEX_NAMES, *words))
    top = list(islice(rows, SURVEYED))
    width = len(header or top[0].cells)
    headings = [" ".join(name.lstrip("#").split()) for name in header] or [""] * width
    cells = [[row.cell(column) for row in top] for column in range(width)]
    used = [_find(name, headings) for name in asked]
    label = _find(str(label_column), headings) if label_column else None
    used, label = _choose(headings, cells, used, label)
    marks = _decimal_marks([cell for column in used for cell in cells[column]], delimiter)
    points, labels = _parse(chain(top, rows), width, used, label, marks)

    names = [heading or f"column {column + 1}" for column, heading in enumerate(headings)]
    unused = [names[column] for column in sorted(set(range(width)) - {label, *used})]
    notes = [f"left out: {name_some(unused)}"] if unused else []
    if (side := picture_side(points)) and pictures is None:
        as_bytes = points.clip(0, 255).astype(np.uint8)
        pictures = bool(points.max() >= 32 and (points == as_bytes).all())
    if side and not pictures:
        notes.append(f"if each row is a picture, give --size {side}")
    data = as_dataset(points, bool(pictures))
    return replace(
        data,
        columns=tuple(names[column] for column in used) if header and not data.is_pictures else (),
        label_column="" if label is None else names[label],
        notes=(*notes, *data.notes),
    ), labels


def _find(name: str, headings: list[str]) -> int:
    """A column by its heading, or else by its number."""
    found = [c for c, heading in enumerate(headings) if heading.lower() == name.strip().lower()]
    found = [c for c in found if headings[c] == name.strip()] or found
    found = found or [c for c in range(len(headings)) if name.strip() == str(c + 1)]
    if len(found) != 1:
        known = name_some([heading or str(c + 1) for c, heading in enumerate(headings)], 30)
        raise ValueError(f"It has {len(found) or 'no'} columns named {name!r}, among {known}.")
    return found[0]


def _choose(
    headings: list[str], cells: list[list[str]], asked: list[int], label: int | None
) -> tuple[list[int], int | None]:
    """The coordinates and the label, as far as the user has not named them."""
    free = sorted(set(range(len(cells))) - set(asked))
    if label is None:
        label = next((c for c in free if headings[c].lower() in LABEL_NAMES), None)
    numeric, classes = [], []
    for column in free:
        heading, values = headings[column], cells[column]
        is_index = column == 0 and any(headings) and heading.lower() in ("", *INDEX_NAMES)
        is_id = ID_NAME.fullmatch(heading) and not any(
            re.match(r"\d*[.,]0*[1-9]", x) for x in values
        )
        if column == label or is_index or is_id or not any(values):
            continue
        if any(map(NUMBER.fullmatch, values)) or not any(map(is_word, values)):
            numeric.append(column)
        elif all(value not in MISSING and len(value) <= LONGEST_LABEL for value in values):
            names_rows = len(set(values)) == len(values) and (column == 0 or len(values) > 20)
            classes += [] if names_rows else [column]
    if label is None and len(classes) == 1:
        label = classes[0]
    elif label is None and classes and not asked:
        text = name_some([headings[column] or str(column + 1) for column in classes])
        raise ValueError(f"Any of the columns {text} could be the label. Choose with {OPTIONS}.")
    if label in asked or not (asked or numeric):
        raise ValueError(f"It needs columns of numbers besides the label. Choose with {OPTIONS}.")
    return asked or numeric, label


def _decimal_marks(cells: list[str], delimiter: str) -> dict[int, int]:
    """A translation to Python's spelling. Among decimal commas, it makes a point unreadable."""
    commas = [cell for cell in cells if "," in cell and delimiter != " " and NUMBER.fullmatch(cell)]
    doubtful = all(re.fullmatch(r"\D?[1-9]\d?\d?,\d{3}", cell) for cell in commas)
    if commas and doubtful and delimiter != ";":
        raise ValueError(f"The comma in {commas[0]} could mark decimals or thousands. Use 1234.5.")
    return str.maketrans("−,.", "-.," if commas else "-,.")


def _parse(
    rows: Iterator[Row], width: int, used: list[int], label: int | None, marks: dict[int, int]
) -> tuple[NDArray[np.float64], NDArray[Any] | None]:
    blocks, labels = [], []
    while block := list(islice(rows, BLOCK_CELLS // width + 1)):
        points = _numbers(block, used, marks)
        for row in block:
            if len(row.cells) > width:
                raise ValueError(
                    f"{row}: {len(row.cells)} cells, but the table starts with {width}. Name every "
                    "column, and write decimals with a point if commas part the columns."
                )
            if points is None and _numbers([row], used, marks) is None:
                raise ValueError(
                    f"{row}. Each coordinate must be a finite number, written like "
                    f"{'-1234.5'.translate(marks)}. To leave a column out, use {OPTIONS}."
                )
            if label is not None:
                labels.append(unicodedata.normalize("NFC", row.cell(label)))
                if labels[-1] in MISSING or len(labels[-1]) > LONGEST_LABEL:
                    raise ValueError(
                        f"{row}. Its label is missing, or over {LONGEST_LABEL} letters."
                    )
        blocks.append(points)
    table, found = np.concatenate(blocks), np.array(labels)
    is_sum = len(table) > 3 and table[-1].any() and np.allclose(table[-1], table[:-1].sum(0), 1e-3)
    if is_sum and any(map(is_word, row.cells)):
        raise ValueError(f"{row}, the total of the lines above it. Delete it.")
    with suppress(ValueError):  # otherwise they are the classes' names
        found = found if any("_" in name for name in set(labels)) else found.astype(np.float64)
    return table, found if labels else None


def _numbers(rows: Sequence[Row], used: list[int], marks: dict[int, int]) -> Any:
    """Those columns as an array, or None unless each cell is a finite number."""
    try:
        text = "|".join([cells[column] for _, _, cells in rows for column in used]).translate(marks)
        flat = np.loadtxt([text or "|"], delimiter="|", comments=None)  # it would skip a blank line
        points = flat.reshape(len(rows), len(used))
    except (ValueError, IndexError):
        return None
    return points if np.isfinite(points).all() else None
