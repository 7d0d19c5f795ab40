"""Real data in the one form that training reads."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigan.data.pixels import to_floats
from minigan.data.toys import Toy


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Pictures (uint8 NHWC, 1 or 3 channels) or points (float32, (N, features)).

    `labels` is None, int64 classes (N,) that index `class_names`, or float32 conditions (N, ...).
    `skipped` holds the name of each file that was left out, and the reason.
    `source` is a built-in name, an absolute path, or "" for arrays given in Python.
    """

    samples: NDArray[Any]
    labels: NDArray[Any] | None = None
    class_names: tuple[str, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()
    toy: Toy | None = None
    source: str = ""

    def __post_init__(self) -> None:
        _check_samples(self.samples)
        if self.labels is not None:
            _check_labels(self.labels, len(self), len(self.class_names))

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Dataset: {self.describe().splitlines()[0]}>"

    @property
    def images(self) -> NDArray[Any]:
        return self.samples

    @property
    def is_pictures(self) -> bool:
        return self.samples.ndim == 4

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.samples.shape[1:]

    def floats(self, index: Any) -> NDArray[np.float32]:
        """A copy of the chosen samples as D sees them: pictures are in [-1, 1]."""
        chosen = self.samples[index]
        return to_floats(chosen) if self.is_pictures else chosen.copy()

    def fingerprint(self) -> str:
        """A checksum of the samples and labels, to notice that data has changed."""
        checksum = 0
        for array in (self.samples, self.labels):
            if array is not None:
                checksum = zlib.crc32(f"{array.dtype}{array.shape}".encode(), checksum)
                checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return f"{checksum:08x}"

    def describe(self) -> str:
        """What was loaded and what was skipped, in a few lines."""
        if self.is_pictures:
            height, width, channels = self.sample_shape
            kind = "grey" if channels == 1 else "colour"
            text = f"{_count(len(self), f'{kind} picture')} of {height}x{width}"
        else:
            text = f"{_count(len(self), 'point')} in {_count(self.sample_shape[0], 'dimension')}"
        if self.source:
            text += f" from {_printable(self.source, 300)}"
        if self.labels is not None and self.labels.dtype == np.float32:
            text += f", with conditions of shape {self.labels.shape[1:]}"
        elif self.labels is not None:
            classes = _count(len(self.class_names), "class", "classes")
            text += f", in {classes}: {name_some(self.class_names)}"
        return "\n".join([text, *describe_skipped(self.skipped)])


def describe_skipped(skipped: tuple[tuple[str, str], ...], most: int = 20) -> list[str]:
    """Lines that name the first few skipped files."""
    if not skipped:
        return []
    lines = [f"  {_printable(name, 120)}: {_printable(why, 120)}" for name, why in skipped[:most]]
    if len(skipped) > most:
        lines.append(f"  and {len(skipped) - most:,} more")
    return [f"Skipped {_count(len(skipped), 'item')}:", *lines]


def name_some(names: Sequence[str], most: int = 12) -> str:
    """The first few names, for a message."""
    return ", ".join(
        [_printable(name, 40) for name in names[:most]] + ["..."] * (len(names) > most)
    )


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _printable(text: str, most: int) -> str:
    """Shorten a name, and keep control characters in it from reaching the terminal."""
    if len(text) > most:
        text = f"{text[: most // 2]}...{text[-most // 2 :]}"
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _check_samples(samples: NDArray[Any]) -> None:
    if not isinstance(samples, np.ndarray):
        raise ValueError(f"Samples must be a NumPy array, not a {type(samples).__name__}.")
    if samples.size == 0:
        raise ValueError(f"The data is empty: its shape is {samples.shape}.")
    if samples.ndim == 2 and samples.dtype == np.float32:
        check_finite(samples, "data")
    elif not (samples.ndim == 4 and samples.dtype == np.uint8 and samples.shape[3] in (1, 3)):
        raise ValueError(
            "A Dataset holds uint8 pictures (N, height, width, 1 or 3) or float32 points "
            f"(N, features), not {samples.dtype} {samples.shape}. load_data converts other arrays."
        )


def _check_labels(labels: NDArray[Any], count: int, classes: int) -> None:
    if not isinstance(labels, np.ndarray) or labels.ndim == 0:
        raise ValueError("Labels must be a NumPy array with one entry for each sample.")
    if len(labels) != count:
        raise ValueError(f"There are {count:,} samples but {len(labels):,} labels.")
    if labels.dtype == np.int64 and labels.ndim == 1:
        outside = labels[(labels < 0) | (labels >= classes)]
        if len(outside):
            raise ValueError(
                f"Label {outside[0]} is not a class: there are {classes} class names, "
                "numbered from 0."
            )
    elif labels.dtype == np.float32 and labels.ndim > 1 and labels.size:
        check_finite(labels, "conditions")
    else:
        raise ValueError(
            "Labels must be int64 classes (N,) or float32 conditions (N, features), "
            f"not {labels.dtype} {labels.shape}. load_data converts other arrays."
        )


def check_finite(array: NDArray[Any], what: str) -> None:
    """Refuse NaN and infinity, naming the first sample that has one."""
    if not (np.isfinite(array.min()) and np.isfinite(array.max())):
        first = np.isfinite(array).reshape(len(array), -1).all(axis=1).argmin()
        raise ValueError(f"There is a NaN or an infinity in the {what}, first at index {first}.")
