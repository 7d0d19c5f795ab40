"""What the generated CUDA kernels share."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cupy as cp
import numpy as np

from .graph import submit

THREADS = 256
C_TYPES = {
    "float32": "float",
    "float64": "double",
    "int64": "long long",
    "int32": "int",
    "uint8": "unsigned char",
    "bool": "bool",
}
# Loading 16 bytes at a time is what lets a kernel reach the memory's full speed.
PRELUDE = "template <class E, int N> struct alignas(sizeof(E) * N) Pack { E v[N]; };\n"


@cache
def _compiled(name: str, source: str) -> Any:
    return cp.RawKernel(PRELUDE + source, name, options=("-std=c++17",))


def launch(
    name: str,
    source: str,
    grid: tuple[int, ...],
    arguments: Sequence[Any],
    writes: Sequence[Any],
) -> None:
    if all(grid):
        kernel = _compiled(name, source)
        reads = [argument for argument in arguments if isinstance(argument, cp.ndarray)]
        submit(lambda: kernel(grid, (THREADS,), tuple(arguments)), reads, writes)


def blocks(threads: int) -> int:
    if threads >= 1 << 32:
        raise ValueError("An array of more than 4 billion values is too large for the GPU kernels.")
    return -(-threads // THREADS)


def dense(array: Any) -> Any:
    """The array without gaps, for a kernel that knows nothing of strides."""
    if not isinstance(array, cp.ndarray):
        raise ValueError("One array is on the GPU and another is not. Use minigan.to_device.")
    return array if array.flags.c_contiguous else array.copy()


def pack_size(lengths: Sequence[int], arrays: Sequence[Any]) -> int:
    """How many values one thread can load at once."""
    most = 16 // max(array.itemsize for array in arrays)
    for size in (16, 4, 2):
        aligned = all(array.data.ptr % (size * array.itemsize) == 0 for array in arrays)
        if size <= most and aligned and all(length % size == 0 for length in lengths):
            return size
    return 1


def c_type(dtype: np.dtype[Any]) -> str:
    if dtype.name not in C_TYPES:
        raise ValueError(f"The GPU kernels take {', '.join(C_TYPES)}, not {dtype}.")
    return C_TYPES[dtype.name]
