"""Convolution as a dense layer applied to every patch, and its transpose as the adjoint.

Three products serve both layers. The window slides over `big`, and `small` has a pixel for each of
its positions. With W reshaped to (kh * kw * big's channels, small's channels):

    convolve             small = im2col(big) W
    convolve_transposed    big = col2im(small Wᵀ)
    kernel_gradient         dW = im2col(big)ᵀ small
"""

from typing import Any

import numpy as np

from ..backend import Array, Padding, Pair, Window, channel_sum, col2im, im2col, in_blocks, matmul
from .bands import Bands, as_bands
from .base import Grads, Layer, Parameter, expect_shape, whole_number
from .initializers import Initializer, Seed, first_values, glorot
from .shapes import pair
from .stride_one import Split, cheaper_split


def convolve(big: Array, W: Array, window: Window, b: Array | None = None) -> Array:
    if shortcut := _shortcut(len(big), W, window):
        return shortcut.convolve(big, W, b)

    def block(big: Array) -> tuple[Array, None]:
        small = matmul(im2col(big, window), _matrix(W), add=b)
        return small.reshape(len(big), *window.positions, -1), None

    return in_blocks(block, big, columns=_columns(W, window))[0]


def convolve_transposed(small: Array, W: Array, window: Window, b: Array | None = None) -> Array:
    if shortcut := _shortcut(len(small), W, window):
        return shortcut.convolve_transposed(small, W, b)

    def block(small: Array) -> tuple[Array, None]:
        return col2im(matmul(_matrix(small), _matrix(W).T), window, add=b), None

    return in_blocks(block, small, columns=_columns(W, window))[0]


def kernel_gradient(big: Array, small: Array, W: Array, window: Window) -> Array:
    if shortcut := _shortcut(len(big), W, window):
        return shortcut.kernel_gradient(big, small, W)

    def block(big: Array, small: Array) -> tuple[None, Array]:
        return None, matmul(im2col(big, window).T, _matrix(small))

    return in_blocks(block, big, small, columns=_columns(W, window))[1].reshape(W.shape)


class _Convolution(Layer):
    W = Parameter()
    b = Parameter()
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Pair,
        *,
        stride: int | Pair = 1,
        padding: str | int | Pair = "same",
        init: Initializer = glorot,
        rng: Seed = None,
    ) -> None:
        self.in_channels = whole_number(in_channels, "in_channels")
        self.out_channels = whole_number(out_channels, "out_channels")
        self.kernel, self.stride = pair(kernel_size, "kernel_size"), pair(stride, "stride")
        named: Any = padding in ("same", "valid") and padding
        self.padding: Padding = named or pair(
            padding, 'padding, unless "same" or "valid",', least=0
        )
        channels = (out_channels, in_channels) if self.transposed else (in_channels, out_channels)
        taps = self.kernel[0] * self.kernel[1]
        fans = taps * in_channels, taps * out_channels
        self.W = first_values(init, rng, (*self.kernel, *channels), *fans)
        self.b = np.zeros(out_channels, np.float32)

    def __repr__(self) -> str:
        kernel, stride = (n[0] if n[0] == n[1] else n for n in (self.kernel, self.stride))
        channels = f"{self.in_channels}, {self.out_channels}"
        return f"{type(self).__name__}({channels}, {kernel}, stride={stride})"


class Conv2D(_Convolution):
    """(N, H, W, in) -> (N, H / stride, W / stride, out), with W of shape (kh, kw, in, out)."""

    def window(self, x: Array) -> Window:
        expect_shape(self, x, "batch", "height", "width", self.in_channels)
        return Window.over(x.shape[1:3], self.kernel, self.stride, self.padding)

    def forward(self, x: Array) -> tuple[Array, Array]:
        return convolve(x, self.W, self.window(x), self.b), x

    def input_gradient(self, dy: Array, x: Array) -> Array:
        return convolve_transposed(dy, self.W, self.window(x))

    def parameter_gradients(self, dy: Array, x: Array) -> Grads:
        return {"W": kernel_gradient(x, dy, self.W, self.window(x)), "b": channel_sum(dy)}

    def double_backward(self, v: Array, dy: Array, x: Array) -> tuple[Array, Grads, None]:
        # As in Dense: the layer without its bias, and the usual dW, both with v in place of x.
        passed, dW = _convolve_and_kernel_gradient(v, dy, self.W, self.window(x))
        return passed, {"W": dW}, None


class ConvTranspose2D(_Convolution):
    """(N, H, W, in) -> (N, H * stride, W * stride, out), with W of shape (kh, kw, out, in).

    It is Conv2D with the forward and backward passes swapped.
    """

    transposed = True

    def window(self, x: Array) -> Window:
        """The window of the convolution that would turn this layer's output into x's shape."""
        expect_shape(self, x, "batch", "height", "width", self.in_channels)
        size = []
        for axis, (n, k, s) in enumerate(zip(x.shape[1:3], self.kernel, self.stride, strict=True)):
            if self.padding == "same":
                size.append(n * s)
            elif self.padding == "valid":
                size.append((n - 1) * s + max(k, s))
            else:
                size.append((n - 1) * s + k - 2 * self.padding[axis])
        return Window.over(tuple(size), self.kernel, self.stride, self.padding)

    def forward(self, x: Array) -> tuple[Array, Array]:
        return convolve_transposed(x, self.W, self.window(x), self.b), x

    def backward(self, dy: Array, x: Array) -> tuple[Array, Grads]:
        dx, dW = _convolve_and_kernel_gradient(dy, x, self.W, self.window(x))
        return dx, {"W": dW, "b": channel_sum(dy)}

    def double_backward(self, v: Array, dy: Array, x: Array) -> tuple[Array, Grads, None]:
        window = self.window(x)
        dW = kernel_gradient(dy, v, self.W, window)
        return convolve_transposed(v, self.W, window), {"W": dW}, None


def _convolve_and_kernel_gradient(
    big: Array, small: Array, W: Array, window: Window
) -> tuple[Array, Array]:
    """Both from one im2col."""
    if _shortcut(len(big), W, window):
        return convolve(big, W, window), kernel_gradient(big, small, W, window)

    def block(big: Array, small: Array) -> tuple[Array, Array]:
        columns = im2col(big, window)
        return matmul(columns, _matrix(W)).reshape(small.shape), matmul(columns.T, _matrix(small))

    convolved, dW = in_blocks(block, big, small, columns=_columns(W, window))
    return convolved, dW.reshape(W.shape)


def _shortcut(pictures: int, W: Array, window: Window) -> Bands | Split | None:
    """A quicker way to the same three products, for the shapes that have one."""
    products = convolve, convolve_transposed, kernel_gradient
    return (as_bands(window, products) if pictures == 1 else None) or cheaper_split(W, window)


def _matrix(a: Array) -> Array:
    return a.reshape(-1, a.shape[3])


def _columns(W: Array, window: Window) -> Pair:
    return window.positions[0] * window.positions[1], W.size // W.shape[3]
