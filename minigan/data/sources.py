"""The one entry for data: whatever the user names becomes a Dataset."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minigan.data.arrays import as_labels, as_samples, resize
from minigan.data.dataset import Dataset
from minigan.data.folders import PICTURE_SUFFIXES, existing_path, load_images
from minigan.data.idx import find_idx, load_mnist, read_idx
from minigan.data.limits import reading
from minigan.data.npy import choose_arrays, read_array, read_arrays
from minigan.data.pictures import check_request
from minigan.data.tables import read_table
from minigan.data.toys import TOYS

BUILT_IN = ("mnist", *TOYS)
TOY_POINTS = 100_000


def load_data(
    source: Dataset | str | PathLike[str] | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    size: int | None = None,
    channels: int | None = None,
    progress: bool = False,
) -> Dataset:
    """Make a Dataset from a built-in name, an array, or the path of a folder or file.

    `labels` replaces any that the source has. `size` and `channels` apply to pictures only.
    The string "mnist" always means the built-in data; Path("mnist") prefers a folder of that name.
    """
    check_request(size, channels)
    if isinstance(source, PathLike) and str(source) in BUILT_IN and not Path(source).exists():
        source = str(source)
    if isinstance(source, Dataset):
        data = source
    elif isinstance(source, str) and source in BUILT_IN:
        data = _built_in(source)
    elif isinstance(source, str | PathLike):
        data = _from_path(existing_path(source), labels is None, size, channels, progress)
    else:
        data = Dataset(as_samples(source, expect_pictures=bool(size or channels)))
    if labels is not None:
        data = _labelled(data, labels)
    return _resized(data, size, channels) if data.is_pictures else data


def _built_in(name: str) -> Dataset:
    if name == "mnist":
        return load_mnist()
    toy = TOYS[name]
    return Dataset(toy.sample(TOY_POINTS, np.random.default_rng(0)), toy=toy, source=name)


def _from_path(
    path: Path, use_labels: bool, size: int | None, channels: int | None, progress: bool
) -> Dataset:
    suffix = path.suffix.lower() if path.is_file() else None
    labels: NDArray[Any] | None = None
    names: tuple[str, ...] = ()
    with reading(path):
        if idx := find_idx(path):
            samples, labels = read_idx(idx[0]), read_idx(idx[1]) if idx[1] else None
        elif suffix == ".npy":
            samples = read_array(path)
        elif suffix == ".npz":
            samples, labels, names = choose_arrays(read_arrays(path))
        elif suffix in (".csv", ".tsv", ".txt"):
            samples, labels = read_table(path)
        elif suffix in (None, ".zip", *PICTURE_SUFFIXES):
            return load_images(path, size=size, channels=channels, progress=progress)
        else:
            raise ValueError(
                "Data is a folder or .zip of pictures, IDX files, or a .npy, .npz, .csv or .txt "
                "file. Unpack any other archive first."
            )
        samples = as_samples(samples, expect_pictures=bool(size or channels))
        data = Dataset(samples, source=str(path))
        return _labelled(data, labels, names) if use_labels and labels is not None else data


def _labelled(data: Dataset, given: ArrayLike, names: tuple[str, ...] = ()) -> Dataset:
    labels, class_names = as_labels(given)
    if names and class_names and np.asarray(given).dtype.kind not in "US":
        class_names = names
    return replace(data, labels=labels, class_names=class_names)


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
    return replace(data, samples=pictures)
