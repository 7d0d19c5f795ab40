"""The CuPy backend. `minigan.backend.cpu` offers the same names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cupy as xp

from .formulas import run_on_lists, run_summed, runner
from .gathers import col2im, concatenate, filled_like, im2col, increment, mirror_half, shift, take
from .graph import replayed
from .products import matmul, tensor_cores
from .random import Generator as random_generator

__all__ = [
    "col2im",
    "concatenate",
    "filled_like",
    "im2col",
    "increment",
    "matmul",
    "mirror_half",
    "random_generator",
    "replayed",
    "run_on_lists",
    "run_summed",
    "runner",
    "shift",
    "take",
    "xp",
]

BLOCK_FLOATS = 1 << 27  # of columns at a time


def in_blocks(
    work: Callable[..., tuple[Any, Any]], batches: Sequence[Any], columns: tuple[int, int]
) -> tuple[Any, Any]:
    size = max(BLOCK_FLOATS // (columns[0] * columns[1]), 1)
    starts = range(0, len(batches[0]), size)
    each, parts = zip(*(work(*(b[i : i + size] for b in batches)) for i in starts), strict=True)
    total = parts[0] if parts[0] is None else sum(parts[1:], parts[0])
    return (each[0] if each[0] is None else concatenate(each, 0)), total


def channel_sum(x: Any, itself: Any) -> Any:
    return itself.channel_sum(x)


@contextmanager
def training(convolutions: bool) -> Iterator[None]:
    try:
        with tensor_cores():
            yield
    except xp.cuda.memory.OutOfMemoryError as error:
        raise MemoryError(
            "The GPU is out of memory. Lower the batch size, the size or the width, close other "
            "programs that use it, or train on the CPU."
        ) from error


def synchronize() -> None:
    xp.cuda.get_current_stream().synchronize()


def free_bytes() -> float:
    return xp.cuda.runtime.memGetInfo()[0] + xp.get_default_memory_pool().free_bytes()


def hardware() -> str:
    return xp.cuda.runtime.getDeviceProperties(xp.cuda.Device().id)["name"].decode()


def self_test() -> None:
    """Importing CuPy proves little: the device, the compiler or cuBLAS may still be missing."""
    twos = filled_like(xp.empty((4, 4), xp.float32), 2)
    if not (matmul(twos, twos, None).get() == 16).all():
        raise RuntimeError("a matrix product gave a wrong result")
