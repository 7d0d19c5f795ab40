"""The one entry for data: whatever the user names becomes a Dataset."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minigan.data.dataset import Dataset
from minigan.data.idx import load_mnist
from minigan.data.toys import TOYS

TOY_POINTS = 100_000


def load_images(
    path: str | PathLike[str], *, size: int | None, channels: int | None = 3, progress: bool = False
) -> Dataset:
    raise ValueError("Folders of pictures cannot be read yet.")


def load_data(
    source: Dataset | str | PathLike[str] | NDArray[Any],
    labels: ArrayLike | None = None,
    *,
    size: int | None = None,
    channels: int | None = None,
    progress: bool = False,
) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str) and source in TOYS:
        toy = TOYS[source]
        return Dataset(toy.sample(TOY_POINTS, np.random.default_rng(0)), toy=toy, source=source)
    if isinstance(source, str) and source == "mnist":
        return load_mnist()
    raise ValueError("Only the built-in data can be read yet.")
