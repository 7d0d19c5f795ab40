"""Real data in the one form that training reads."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigan.data.toys import Toy

FLOATS = (np.float32, np.float64)
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Pictures (uint8 NHWC, 1 or 3 channels), or floats of any shape (N, ...) in their own units.

    `labels` is None, int64 classes (N,) that index `class_names`, or float conditions (N, ...).
    Floats are float32, or float64 where they need its digits, as timestamps do.
    `skipped` holds the name of each file that was left out, and the reason.
    `source` is a built-in name, an absolute path, or "" for arrays given in Python.
    `columns` and `label_column` name a table's coordinates and its label.
    `notes` say what loading changed or left out.
    `other` is a second set, for a game that takes one. If `paired`, the two match row by row.
    """

    samples: NDArray[Any]
    labels: NDArray[Any] | None = None
    class_names: tuple[str, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()
    toy: Toy | None = None
    source: str = ""
    columns: tuple[str, ...] = ()
    label_column: str = ""
    notes: tuple[str, ...] = ()
    other: "Dataset | None" = None
    paired: bool = False

    def __post_init__(self) -> None:
        _check_samples(self.samples)
        if self.labels is not None:
            _check_labels(self.labels, len(self), len(self.class_names))
        for names in ("class_names", "columns"):  # they are printed in many places
            object.__setattr__(self, names, tuple(map(_printable, getattr(self, names))))

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Dataset: {self.describe().splitlines()[0]}>"

    @property
    def images(self) -> NDArray[Any]:
        return self.samples

    @property
    def is_pictures(self) -> bool:
        return self.samples.dtype == np.uint8

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.samples.shape[1:]

    def has_just(self, columns: Sequence[str] | str | None, label_column: str | None) -> bool:
        """Would this choice of a table's columns change nothing?"""
        names = tuple(columns.split(",") if isinstance(columns, str) else columns or ())
        return names in ((), self.columns) and label_column in (None, self.label_column)

    def beside(self, other: "Dataset", *, paired: bool = False) -> "Dataset":
        """This data with a second set, which batches bring as `other`."""
        if paired and len(self) != len(other):
            raise ValueError(f"Pairs need equal counts, not {len(self):,} and {len(other):,}.")
        source = self.source if self.source == other.source else ""
        skipped = tuple(dict.fromkeys(other.skipped + self.skipped))
        return replace(self, other=other, paired=paired, source=source, skipped=skipped)

    def rows(self, index: Any) -> "Dataset":
        labels = None if self.labels is None else self.labels[index]
        other = self.other.rows(index) if self.other and self.paired else self.other
        return replace(self, samples=self.samples[index], labels=labels, skipped=(), other=other)

    def floats(self, index: Any) -> NDArray[Any]:
        """A copy of the chosen samples as D sees them: pictures are in [-1, 1]."""
        chosen = self.samples[index]
        return to_floats(chosen) if self.is_pictures else chosen.copy()

    def fingerprint(self) -> str:
        """A checksum of the samples and labels, to notice that data has changed."""
        checksum = int(self.other.fingerprint(), 16) if self.other else 0
        for array in (self.samples, self.labels):
            if array is not None:
                checksum = zlib.crc32(f"{array.dtype}{array.shape}".encode(), checksum)
                checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return f"{checksum:08x}"

    def describe(self) -> str:
        """What was loaded, in one line, and then the files that were skipped."""
        if self.is_pictures:
            height, width, channels = self.sample_shape
            kind = "grey" if channels == 1 else "colour"
            text = f"{_count(len(self), f'{kind} picture')} of {height}x{width}"
        elif self.samples.ndim == 2:
            text = f"{_count(len(self), 'point')} in {_count(self.sample_shape[0], 'dimension')}"
        else:
            text = f"{_count(len(self), 'sample')} of shape {self.sample_shape}"
        if self.columns:
            text += f" ({name_some(self.columns)})"
        if self.source:
            text += f" from {_short(self.source, 300)}"
        if self.labels is not None and self.labels.ndim > 1:
            text += f", with conditions of shape {self.labels.shape[1:]}"
        elif self.labels is not None:
            classes = _count(len(self.class_names), "class", "classes")
            column = f" by {_short(self.label_column, 40)}" if self.label_column else ""
            text += f", in {classes}{column}: {name_some(self.class_names)}"
        if self.other:
            second = replace(self.other, source="", skipped=()).describe()
            text += f"; {'paired with' if self.paired else 'and'} {second}"
        return "\n".join(["; ".join([text, *self.notes]), *describe_skipped(self.skipped)])


def to_floats(pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Bytes in 0..255 to float32 in [-1, 1]."""
    floats = pictures.astype(np.float32)
    floats /= 127.5
    floats -= 1
    return floats


def to_bytes(pictures: NDArray[Any]) -> NDArray[np.uint8]:
    """Floats in [-1, 1] to the nearest bytes. Values beyond are clipped; NaN becomes black."""
    inside = np.fmin(np.fmax(pictures, -1), 1).astype(np.float32, copy=False)
    return np.rint((inside + 1) * 127.5).astype(np.uint8)


def describe_skipped(skipped: Sequence[tuple[str, str]], most: int = 20) -> list[str]:
    """Lines that name the first few skipped files."""
    if not skipped:
        return []
    lines = [f"  {_short(name, 120)}: {_short(why, 120)}" for name, why in skipped[:most]]
    if len(skipped) > most:
        lines.append(f"  and {len(skipped) - most:,} more")
    return [f"Skipped {_count(len(skipped), 'item')}:", *lines]


def name_some(names: Sequence[str], most: int = 12) -> str:
    """The first few names, for a message."""
    return ", ".join([_short(name, 40) for name in names[:most]] + ["..."] * (len(names) > most))


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _short(text: str, most: int) -> str:
    return _printable(f"{text[: most // 2]}...{text[-most // 2 :]}" if len(text) > most else text)


def _printable(name: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return CONTROLS.sub(lambda control: ascii(control[0])[1:-1], str(name))


def _check_samples(samples: NDArray[Any]) -> None:
    if not isinstance(samples, np.ndarray):
        raise ValueError(f"Samples must be a NumPy array, not a {type(samples).__name__}.")
    if samples.size == 0:
        raise ValueError(f"The data is empty: its shape is {samples.shape}.")
    if samples.ndim > 1 and samples.dtype in FLOATS:
        check_finite(samples, "data")
    elif not (samples.ndim == 4 and samples.dtype == np.uint8 and samples.shape[3] in (1, 3)):
        raise ValueError(
            "A Dataset holds uint8 pictures (N, height, width, 1 or 3) or float samples "
            f"(N, ...), not {samples.dtype} {samples.shape}. load_data converts other arrays."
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
    elif labels.dtype in FLOATS and labels.ndim > 1 and labels.size:
        check_finite(labels, "conditions")
    else:
        raise ValueError(
            "Labels must be int64 classes (N,) or float conditions (N, features), "
            f"not {labels.dtype} {labels.shape}. load_data converts other arrays."
        )


def check_finite(array: NDArray[Any], what: str) -> None:
    """Refuse NaN and infinity, naming the first sample that has one."""
    if not (np.isfinite(array.min()) and np.isfinite(array.max())):
        first = np.isfinite(array).reshape(len(array), -1).all(axis=1).argmin()
        raise ValueError(f"There is a NaN or an infinity in the {what}, first at index {first}.")
