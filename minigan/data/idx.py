"""The IDX format of MNIST and its relatives, and the MNIST that ships with minigan."""

import gzip
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigan.data.dataset import Dataset, name_some
from minigan.data.limits import read_values, reading

MNIST_FOLDER = Path(__file__).parent / "mnist"
IDX_NAME = re.compile(r"([^.].*|)(images|labels)[-._]idx\d[-._]ubyte(\.gz)?", re.IGNORECASE)
IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def load_mnist(split: str = "train") -> Dataset:
    """The 60,000 "train" or 10,000 "test" digits, with their labels."""
    if split not in ("train", "test"):
        raise ValueError(f"MNIST's split is 'train' or 'test', not {split!r}.")
    prefix = "train" if split == "train" else "t10k"
    images = read_idx(MNIST_FOLDER / f"{prefix}-images-idx3-ubyte.gz")
    labels = read_idx(MNIST_FOLDER / f"{prefix}-labels-idx1-ubyte.gz")
    return Dataset(images[..., None], labels.astype(np.int64), tuple("0123456789"), source="mnist")


def find_idx(path: Path) -> tuple[Path, Path | None] | None:
    """The IDX files of pictures and of labels that a folder, or the first of them, stands for."""
    if path.is_file() and not IDX_NAME.fullmatch(path.name):
        return None
    images: dict[str, Path] = {}
    labels: dict[str, Path] = {}
    for file in sorted((path if path.is_dir() else path.parent).iterdir()):
        if (match := IDX_NAME.fullmatch(file.name)) and file.is_file():
            (images if match[2].lower() == "images" else labels).setdefault(match[1], file)
    if named := path.is_file() and IDX_NAME.fullmatch(path.name):
        if named[2].lower() == "labels":
            raise ValueError("It holds labels. Name the file of images, or the folder.")
        return path, labels.get(named[1])
    splits = [split for split in images if "train" in split.lower()] or list(images)
    if len(splits) > 1:
        names = name_some([images[split].name for split in splits])
        raise ValueError(f"It holds several IDX files of pictures. Name one of them: {names}.")
    return (images[splits[0]], labels.get(splits[0])) if splits else None


def read_idx(path: Path) -> NDArray[Any]:
    """Two zero bytes, a type code, the number of axes, each axis's length, then the values."""
    with reading(path), path.open("rb") as file:
        # Browsers unpack downloads and keep the .gz, so go by the content.
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        magic = stream.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in IDX_TYPES:
            raise ValueError("It is not an IDX file.")
        axes = magic[3]
        lengths = stream.read(4 * axes)
        if len(lengths) < 4 * axes:
            raise ValueError("Its header is cut short.")
        shape = struct.unpack(f">{axes}I", lengths)
        return read_values(stream, shape, IDX_TYPES[magic[2]], path.stat().st_size)
