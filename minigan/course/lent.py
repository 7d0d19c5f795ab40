"""The library's versions of the functions that one exercise imports from another.

Marking puts these in their place, so that a slip is paid for only once.
"""

from ..backend import Array, Pair, Window
from ..backend.columns import col2im as _col2im
from ..backend.columns import im2col as _im2col
from ..gan.penalties import squared_distance
from ..losses import bce_with_logits as _bce_with_logits

NAMES = {
    "a1_bce": "bce_with_logits",
    "a3_im2col": "im2col",
    "a3_col2im": "col2im",
    "a4_slope": "slope_penalty",
}


def bce_with_logits(logits: Array, targets: Array) -> tuple[Array, Array]:
    return _bce_with_logits(logits, targets)


def im2col(x: Array, kernel: Pair, stride: Pair, padding: Pair) -> Array:
    return _im2col(x, _window(x.shape, kernel, stride, padding)).copy()


def col2im(
    columns: Array, shape: tuple[int, ...], kernel: Pair, stride: Pair, padding: Pair
) -> Array:
    return _col2im(columns, _window(shape, kernel, stride, padding))


def slope_penalty(g: Array, target: float) -> tuple[Array, Array]:
    return squared_distance(g, target=target, weight=1 / len(g))


def _window(shape: tuple[int, ...], *pairs: Pair) -> Window:
    return Window.over(tuple(shape[1:3]), *map(tuple, pairs))
