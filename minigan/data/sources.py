"""The one entry for data: whatever the user names becomes a Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minigan.data.arrays import as_dataset, labelled, resize
from minigan.data.dataset import Dataset
from minigan.data.folders import PICTURE_SUFFIXES, load_images
from minigan.data.idx import find_idx, load_mnist, read_idx
from minigan.data.limits import reading
from minigan.data.listing import NOT_DATA_MARKER, existing_path
from minigan.data.npy import choose_arrays, read_arrays, read_npy
from minigan.data.pictures import check_request
from minigan.data.tables import read_table
from minigan.data.toys import TOYS

BUILT_IN = ("mnist", *TOYS)
TOY_POINTS = 100_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def load_data(
    source: Dataset | str | PathLike[str] | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    size: int | None = None,
    channels: int | None = None,
    columns: Sequence[str] | str | None = None,
    label_column: str | None = None,
    pictures: bool | None = None,
    progress: bool = False,
) -> Dataset:
    """Make a Dataset from a built-in name, an array, or the path of a folder or file.

    `labels` replaces any that the source has. `size` and `channels` apply to pictures only.
    `columns` and `label_column` choose among a table's columns, by name or by number from 1.
    With `pictures=False`, an array of any shape is samples in its own units.
    The string "mnist" always means the built-in data; "./mnist" is a folder of that name.
    """
    check_request(size, channels)
    pictures = True if size or channels else pictures
    if isinstance(source, PathLike) and str(source) in BUILT_IN:
        is_own = Path(source).exists() and not Path(source, NOT_DATA_MARKER).exists()
        source = source if is_own else str(source)
    if isinstance(source, Dataset):
        data = source
    elif not isinstance(source, str | PathLike):
        data = as_dataset(source, pictures)
    elif source == "mnist":
        data = load_mnist()
    elif isinstance(source, str) and (toy := TOYS.get(source)):
        data = Dataset(toy.sample(TOY_POINTS, np.random.default_rng(0)), toy=toy, source=toy.name)
    else:
        with reading(path := existing_path(source)):
            if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES:
                data, found = read_table(path, columns, label_column, pictures)
                data = labelled(data, found if labels is None else None)
            else:
                arrays = _from_arrays(path, labels is None, pictures)
                data = arrays or load_images(path, size=size, channels=channels, progress=progress)
        data = replace(data, source=str(path))
    if (columns or label_column) and not data.source.lower().endswith(TABLE_SUFFIXES):
        raise ValueError("Columns can be chosen only in a table: a .csv, .tsv or .txt file.")
    if data is source and not data.has_just(columns, label_column):
        raise ValueError(f"To choose other columns, give the file: {data!r} is read already.")
    if labels is not None:
        data = replace(labelled(data, labels), label_column="")
    return _resized(data, size, channels) if data.is_pictures else data


def _from_arrays(path: Path, use_labels: bool, pictures: bool | None) -> Dataset | None:
    """The data in a file of arrays, or None for a folder or zip of pictures."""
    suffix = path.suffix.lower() if path.is_file() else None
    labels: NDArray[Any] | None = None
    names: tuple[str, ...] = ()
    if idx := find_idx(path):
        samples, labels = read_idx(idx[0]), read_idx(idx[1]) if idx[1] else None
        pictures = pictures or None  # an IDX file says by its name that it holds images
    elif suffix == ".npy":
        with path.open("rb") as file:
            samples = read_npy(file, path.stat().st_size)
    elif suffix == ".npz":
        samples, labels, names = choose_arrays(read_arrays(path))
    elif suffix in (None, ".zip", *PICTURE_SUFFIXES):
        return None
    else:
        raise ValueError(
            "Data is a folder or .zip of pictures, IDX files, or a .npy, .npz, .csv or .txt "
            "file. Unpack any other archive first."
        )
    return labelled(as_dataset(samples, pictures), labels if use_labels else None, names)


def _resized(data: Dataset, size: int | None, channels: int | None) -> Dataset:
    try:
        pictures = resize(data.samples, size, channels or data.sample_shape[2])
    except MemoryError:
        raise ValueError(f"At size {size}, the pictures do not fit in memory.") from None
    if pictures is data.samples:
        return data
    moved = pictures.shape[1:3] != data.sample_shape[:2]
    if moved and data.labels is not None and data.labels.shape[1:3] == data.sample_shape[:2]:
        raise ValueError(
            f"At size {size} the pictures would no longer line up with their condition pictures. "
            "Resize both beforehand."
        )
    cropped = moved and data.sample_shape[0] != data.sample_shape[1]
    return replace(data, samples=pictures, notes=data.notes + ("cropped to a square",) * cropped)
