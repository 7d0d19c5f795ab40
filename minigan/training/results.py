"""Results as files for others: a picture for each sample, a table, or the generator alone."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data import to_bytes
from ..data.grids import as_image
from .files import atomic_write
from .outputs import output_path
from .run import Run
from .store import as_run, save_generator

# What some system allows in no folder's name, and Windows' names for devices.
UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$|^$|^(?=(con|prn|aux|nul|com\d|lpt\d)\b)', re.I
)
FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")


def export(run: Run | str | Path, out: str | Path) -> Path:
    """Write the generator alone to an .npz that `load_run` opens. It holds no training data."""
    run = as_run(run)
    save_generator(run, path := output_path(out, ".npz", data=[run.examples.source]))
    return path


def save_pictures(run: Run, samples: NDArray[Any], labels: Any, folder: Path) -> None:
    """One PNG each, in a sub-folder for each class."""
    names = [UNSAFE.sub("_", name[:60]) for name in run.class_names(run.classes)]
    if len({name.casefold() for name in names}) < len(names):
        names = [f"{k}-{name}" for k, name in zip(run.classes, names, strict=True)]
    places = dict(zip(run.classes, names, strict=True))
    for i, sample in enumerate(samples):
        place = folder / places[labels[i]] if places else folder
        with atomic_write(place / f"{i:0{len(str(len(samples) - 1))}}.png") as file:
            as_image(to_bytes(sample)).save(file, "PNG")


def save_table(run: Run, samples: NDArray[Any], labels: Any, path: Path) -> None:
    """A row each, under the data's column names, and then its class or condition."""
    header = list(run.examples.columns) or _numbered("x", samples)
    cells = [samples.reshape(len(samples), -1)]
    if labels is not None:
        name = run.examples.label_column or "label"
        header += [name] if labels[0].size == 1 else _numbered("condition", labels)
        told = np.array([_name_cell(x) for x in run.class_names(labels)]) if run.classes else labels
        cells.append(told.reshape(len(samples), -1))
    plain = all(name.isascii() for name in (*header, *run.examples.class_names))
    encoding = "utf-8" if plain else "utf-8-sig"  # Excel needs the mark to read it as UTF-8
    with atomic_write(path) as file, io.TextIOWrapper(file, encoding, "replace", "") as text:
        table = csv.writer(text)
        table.writerow(map(_name_cell, header))
        table.writerows([str(x) for part in row for x in part] for row in zip(*cells, strict=True))


def _numbered(stem: str, values: NDArray[Any]) -> list[str]:
    return [stem + "_".join(map(str, index)) for index in np.ndindex(values.shape[1:])]


def _name_cell(name: str) -> str:
    """A class or column that is named by a number, such as -1, stays that number."""
    return name if re.fullmatch(r"-\d+", name) else as_cell(name)


def as_cell(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if FORMULA.match(name) else name
