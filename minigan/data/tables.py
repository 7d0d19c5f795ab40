"""Points in a text file, one to a line."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigan.data.limits import MAX_FILE_BYTES

LABEL_COLUMNS = ("label", "labels", "class")
INDEX_COLUMNS = ("", "unnamed: 0", "index", "id")  # row numbers, as pandas and R save them
MISSING = ("", "na", "n/a", "#n/a", "nan")
LONGEST_LABEL = 100
CONTENT = re.compile(r'[^\s,;"]')


def read_table(path: Path) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """The points (N, features), and the column that the header calls the label, if any."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"It is over the limit of {MAX_FILE_BYTES // 2**20:,} MiB. Use .npy.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("It is not UTF-8 text. Save it as CSV UTF-8.")
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if CONTENT.search(line) and not line.startswith("# ")
    ]
    if not lines:
        raise ValueError("It holds no points.")
    rows = lines[1:] or lines  # sure to be data, while a header's names may hold any mark
    delimiter = next((mark for mark in ";\t," if mark in rows[0][1]), None)
    if delimiter and all(line.endswith(delimiter) for _, line in rows):
        lines = [(number, line.removesuffix(delimiter)) for number, line in lines]
    first = _cells(lines[0][1], delimiter)
    header = first if _is_header(first) else []
    if header and len(lines) == 1:
        raise ValueError("It holds no points.")
    left_out = [column for column, name in enumerate(header) if name in LABEL_COLUMNS][:1]
    names: dict[str, int] = {}

    def number_of(label: str) -> int:
        if label.strip().lower() in MISSING or len(label) > LONGEST_LABEL:
            raise ValueError
        return names.setdefault(label.strip(), len(names))

    table = _parse(lines[1:] if header else lines, delimiter, dict.fromkeys(left_out, number_of))
    if not header:
        if len(first) > 1 and first == [str(n) for n in range(len(first))] and (table % 1).any():
            raise ValueError(
                "Its first line, 0, 1, ..., could be a point or the header that pandas writes. "
                "Put a header of names in its place, or above it if it is a point."
            )
        return table, None
    if len(header) != table.shape[1]:
        raise ValueError(
            f"Its header names {len(header)} column(s) but line {lines[1][0]} has "
            f"{table.shape[1]}. Write decimals with a point, and name every column."
        )
    distinct = np.array(list(names))
    with suppress(ValueError):  # otherwise they are the classes' names
        distinct = distinct.astype(np.float64)
    labels = distinct[table[:, left_out[0]].astype(int)] if left_out else None
    if header[0] in INDEX_COLUMNS:
        left_out.append(0)
    return np.delete(table, left_out, axis=1), labels


def _cells(line: str, delimiter: str | None) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter)) if delimiter else line.split()
    except csv.Error as error:
        raise ValueError(f"Its first line is not a row of a table ({error}).") from None
    return [cell.strip().lower() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    """Names only: a first row with a slip in one number must not pass for a header."""
    if cells == ["", *map(str, range(len(cells) - 1))]:  # pandas, with nothing named
        return True
    number = re.compile(r"""[\W_]*(\d[\d\W]*(e[-+]?\d+)?|nan|na|n/a|inf|infinity)\W*""")
    return not any(number.fullmatch(cell[:40]) for cell in cells)


def _parse(
    lines: list[tuple[int, str]], delimiter: str | None, converters: Any
) -> NDArray[np.float64]:
    reached = lines[0]

    def feed() -> Iterator[str]:
        nonlocal reached
        for reached in lines:
            yield reached[1]

    try:
        table = np.loadtxt(
            feed(),
            delimiter=delimiter,
            quotechar='"',
            comments=None,
            ndmin=2,
            converters=converters,
        )
        finite = np.isfinite(table).all(axis=1)
        if finite.all():
            return table
        reached = lines[finite.argmin()]
    except ValueError:
        pass
    raise ValueError(
        f"Line {reached[0]} is {reached[1][:60]!a}. After one optional header, every line needs "
        "the same count of finite numbers, written like -1234.5."
    )
