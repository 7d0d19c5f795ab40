"""A shortcut for one large picture. It changes no result, so skip it on a first reading.

Work is shared among the cores picture by picture. Cut into overlapping horizontal bands, a lone
picture becomes a batch, and the cutting is itself an im2col whose patches are the bands.
"""

from collections.abc import Callable
from typing import NamedTuple

from ..backend import Array, Window, col2im, im2col

LEAST_POSITIONS = 4096
Product = Callable[..., Array]


class Bands(NamedTuple):
    cut: Window  # its patches are the bands
    window: Window  # the convolution's, on one band
    products: tuple[Product, Product, Product]  # the three of convolution.py

    def convolve(self, big: Array, W: Array, b: Array | None) -> Array:
        small = self.products[0](self._big_bands(big), W, self.window, b)
        return small.reshape(1, -1, *small.shape[2:])

    def convolve_transposed(self, small: Array, W: Array, b: Array | None) -> Array:
        bands = self.products[1](self._small_bands(small), W, self.window)
        return col2im(bands.reshape(len(bands), -1), self.cut, add=b)

    def kernel_gradient(self, big: Array, small: Array, W: Array) -> Array:
        return self.products[2](self._big_bands(big), self._small_bands(small), W, self.window)

    def _big_bands(self, big: Array) -> Array:
        return im2col(big, self.cut).reshape(-1, *self.window.size, big.shape[3])

    def _small_bands(self, small: Array) -> Array:
        return small.reshape(-1, *self.window.positions, small.shape[3])


def as_bands(window: Window, products: tuple[Product, Product, Product]) -> Bands | None:
    """The bands of a picture that is large enough, and whose rows can be shared out evenly."""
    (h, w), (kh, kw), (sh, sw), (top, left), (oh, ow) = window
    count = next((count for count in (4, 2, 3) if oh % count == 0), None)
    if count is None or oh * ow < LEAST_POSITIONS:
        return None
    rows = oh // count
    band = (rows - 1) * sh + kh, w
    cut = Window((h, w), band, (rows * sh, w), (top, 0), (count, 1))
    return Bands(cut, Window(band, (kh, kw), (sh, sw), (0, left), (rows, ow)), products)
