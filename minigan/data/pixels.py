"""Between the bytes in which pictures are kept and the floats that networks see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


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
