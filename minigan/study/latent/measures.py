"""Measures of a drawing: functions from pictures (N, H, W, C) to one number for each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..metrics.distances import as_floats

Measure = Callable[[NDArray[Any]], ArrayLike]


def thickness(pictures: NDArray[Any]) -> NDArray[Any]:
    """The ink's mass, as a share of the picture. Within a class, it follows the stroke's width."""
    return _ink(pictures).mean(axis=(1, 2))


def slant(pictures: NDArray[Any]) -> NDArray[Any]:
    """The pixels that the ink leans to the right for each pixel up: -cov(x, y) / var(y)."""
    ink = _ink(pictures)
    ink /= np.maximum(ink.sum(axis=(1, 2), keepdims=True), 1e-9)
    rows, columns = ink.sum(axis=2), ink.sum(axis=1)
    y, x = (np.arange(length) for length in ink.shape[1:])
    y, x = y - (rows @ y)[:, None], x - (columns @ x)[:, None]
    return -np.einsum("nij,ni,nj->n", ink, y, x) / np.maximum((rows * y * y).sum(axis=1), 1e-9)


MEASURES: dict[str, Measure] = {"thickness": thickness, "slant": slant}


def _ink(pictures: NDArray[Any]) -> NDArray[Any]:
    """How far each pixel is from the colour of the border, so that dark on light works too."""
    if pictures.ndim != 4:
        raise ValueError(
            f"Thickness and slant are measured on pictures (N, H, W, C), not {pictures.shape}."
        )
    grey = as_floats(pictures).mean(axis=3)
    border = np.concatenate([grey[:, 0], grey[:, -1], grey[:, :, 0], grey[:, :, -1]], axis=1)
    return abs(grey - np.median(border, axis=1)[:, None, None]) / 2
