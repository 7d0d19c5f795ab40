"""The operations that layers are written with, besides ordinary array arithmetic.

`add`, `multiply`, `negative` and `filled_like` only repeat NumPy's. A replayed step can run them
beside other kernels, where CuPy's own would make everything wait.
"""

from collections.abc import Callable, Sequence

from .columns import Window
from .devices import Array, Random, backends
from .formula import elementwise


def matmul(a: Array, b: Array, *, add: Array | None = None) -> Array:
    """a @ b for two matrices, with the vector `add` added to every row."""
    return backends[type(a)].matmul(a, b, add)


def im2col(x: Array, window: Window) -> Array:
    """(N, H, W, C) -> (N * positions, kh * kw * C). See columns.py."""
    if window.sees_each_pixel_once:
        return x.reshape(-1, x.shape[3])
    return backends[type(x)].im2col(x, window)


def col2im(columns: Array, window: Window, *, add: Array | None = None) -> Array:
    """(N * positions, kh * kw * C) -> (N, H, W, C), with `add` added to every pixel."""
    if window.sees_each_pixel_once and add is None:
        return columns.reshape(-1, *window.size, columns.shape[1])
    return backends[type(columns)].col2im(columns, window, add)


def in_blocks(
    work: Callable[..., tuple[Array | None, Array | None]],
    *batches: Array,
    columns: tuple[int, int],
) -> tuple[Array, Array]:
    """Run `work` on a few pictures at a time, which bounds memory and keeps all cores busy.

    `work` returns (a result for each picture, a sum over its pictures), either of which may be
    None; so does this. `columns` is the shape of one picture's im2col matrix.
    """
    return backends[type(batches[0])].in_blocks(work, batches, columns)


@elementwise
def _itself(x: Array) -> Array:
    return x


@elementwise
def add(a: Array, b: Array) -> Array:
    return a + b


@elementwise
def multiply(a: Array, b: Array) -> Array:
    return a * b


@elementwise
def negative(x: Array) -> Array:
    return -x


def filled_like(x: Array, value: float) -> Array:
    return backends[type(x)].filled_like(x, value)


def channel_sum(x: Array) -> Array:
    """The sum over every axis but the last."""
    return backends[type(x)].channel_sum(x, _itself)


def channel_mean(x: Array) -> Array:
    return _itself.channel_mean(x)


def total(x: Array) -> Array:
    """The sum of all elements, as a scalar on x's device."""
    return backends[type(x)].channel_sum(x.reshape(-1, 1), _itself)[0]


def concatenate(parts: Sequence[Array], *, axis: int = 0) -> Array:
    """Join arrays along their first (0) or last (-1) axis."""
    return parts[0] if len(parts) == 1 else backends[type(parts[0])].concatenate(parts, axis)


def take(x: Array, index: Array) -> Array:
    """x[index], for integers known to be in range."""
    return backends[type(x)].take(x, index)


def increment(counter: Array) -> None:
    """counter += 1, for a scalar array."""
    backends[type(counter)].increment(counter)


def shift(x: Array, offsets: Array, *, sign: int = 1) -> Array:
    """Move picture n down and right by sign * offsets[n] pixels, filling with zeros."""
    return backends[type(x)].shift(x, offsets, sign)


def mirror_half(x: Array, draws: Array) -> Array:
    """Mirror picture n from left to right if draws[n] < 0.5."""
    return backends[type(x)].mirror_half(x, draws)


def random_generator(seed: int, step: Array) -> Random:
    """Random numbers that depend only on the seed and on `step`, an int64 scalar array.

    They are made where `step` lives, by `random`, `standard_normal` and `integers`.
    """
    return backends[type(step)].random_generator(seed, step)
