"""The NumPy backend. `minigan.backend.gpu` offers the same names."""

import math
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns import col2im, im2col
from .formulas import column_sums, run_on_lists, run_summed, runner
from .memory import recycling
from .threads import in_blocks, own_threads, short_buffers, thread_count

__all__ = ["col2im", "im2col", "in_blocks", "run_on_lists", "run_summed", "runner", "xp"]

xp = np

SMALL_PRODUCT = 1_000_000  # multiplications


def matmul(a: NDArray[Any], b: NDArray[Any], add: NDArray[Any] | None) -> NDArray[Any]:
    rows = len(a)
    if rows * b.size > SMALL_PRODUCT:
        product = a.dot(b) if len(b) == 1 else a @ b
        return product if add is None else np.add(product, add, product)
    # Here the calls cost more than the arithmetic. dot starts sooner than @, and copying the
    # vector for every row is quicker than broadcasting it.
    product = a.dot(b)
    if add is not None:
        product += np.ndarray((rows, add.size), add.dtype, add.tobytes() * rows)
    return product


def channel_sum(x: NDArray[Any], itself: Any) -> NDArray[Any]:
    return column_sums(x) if x.ndim == 2 and len(x) <= 4096 else itself.channel_sum(x)


def concatenate(parts: Sequence[NDArray[Any]], axis: int) -> NDArray[Any]:
    return np.concatenate(parts, axis)


def take(x: NDArray[Any], index: NDArray[Any]) -> NDArray[Any]:
    return x.take(index, 0)


def increment(counter: NDArray[Any]) -> None:
    counter[()] += 1


def shift(x: NDArray[Any], offsets: NDArray[Any], sign: int) -> NDArray[Any]:
    def span(move: int, length: int) -> slice:
        return slice(max(move, 0), max(length + move, 0))

    _, h, w, _ = x.shape
    moved = np.zeros_like(x)
    for source, target, (down, right) in zip(x, moved, (sign * offsets).tolist(), strict=True):
        target[span(down, h), span(right, w)] = source[span(-down, h), span(-right, w)]
    return moved


def mirror_half(x: NDArray[Any], draws: NDArray[Any]) -> NDArray[Any]:
    mirrored = x.copy()
    mirrored[draws < 0.5] = x[draws < 0.5].take(np.arange(x.shape[2])[::-1], 2)
    return mirrored


def filled_like(x: NDArray[Any], value: float) -> NDArray[Any]:
    return np.full(x.shape, value, x.dtype)


def random_generator(seed: int, step: NDArray[Any]) -> np.random.Generator:
    key = [seed, int(step)]  # NumPy would turn it into these very words, but slowly
    return np.random.default_rng(np.array(key, np.uint32) if (seed | key[1]) >> 32 == 0 else key)


def replayed(step: Callable[[], Any]) -> Callable[[], Any]:
    return step


@contextmanager
def training(convolutions: bool) -> Iterator[None]:
    # Dense networks are quickest on BLAS's threads, and convolutions on ours.
    with own_threads() if convolutions else short_buffers(), recycling():
        yield


def synchronize() -> None:
    """NumPy has finished by the time it returns."""


def hardware() -> str:
    return f"{platform.machine()} CPU, {thread_count()} threads"


def free_bytes() -> float:
    """Data that is loaded is already where NumPy needs it."""
    return math.inf
