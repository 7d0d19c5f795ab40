"""Transposed convolution: convolution with its two passes swapped.

While this file is marked, the `im2col` and `col2im` below are correct ones, whatever yours do.
"""

import numpy as np
from a3_col2im import col2im
from a3_im2col import im2col

from minigan import Layer, Parameter


class ConvTranspose2D(Layer):
    """(N, H, W, in) -> (N, big_h, big_w, out), with W of shape (kh, kw, out, in)."""

    W = Parameter()
    b = Parameter()

    def __init__(self, in_channels, out_channels, kernel, stride, padding, rng=None):
        self.kernel, self.stride, self.padding = kernel, stride, padding  # three pairs
        shape = (*kernel, out_channels, in_channels)
        self.W = 0.05 * np.random.default_rng(rng).standard_normal(shape, np.float32)
        self.b = np.zeros(out_channels, np.float32)

    def forward(self, x):
        """Return (y, cache)."""
        # solution
        (n, h, w, c), window = x.shape, (self.kernel, self.stride, self.padding)
        (kh, kw), (sh, sw), (ph, pw) = window
        shape = n, (h - 1) * sh + kh - 2 * ph, (w - 1) * sw + kw - 2 * pw, len(self.b)
        return col2im(x.reshape(-1, c) @ self.W.reshape(-1, c).T, shape, *window) + self.b, x
        # end

    def backward(self, dy, cache):
        """Return (dx, {"W": dW, "b": db})."""
        # solution
        x, c = cache, cache.shape[3]
        columns = im2col(dy, self.kernel, self.stride, self.padding)
        dx = (columns @ self.W.reshape(-1, c)).reshape(x.shape)
        dW = (columns.T @ x.reshape(-1, c)).reshape(self.W.shape)
        return dx, {"W": dW, "b": dy.sum(axis=(0, 1, 2))}
        # end
