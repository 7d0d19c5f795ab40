"""Convolution: a dense layer applied to every patch.

While this file is marked, the `im2col` and `col2im` below are correct ones, whatever yours do.
"""

import numpy as np
from a3_col2im import col2im
from a3_im2col import im2col

from minigan import Layer, Parameter


class Conv2D(Layer):
    """(N, H, W, in) -> (N, out_h, out_w, out), with W of shape (kh, kw, in, out)."""

    W = Parameter()
    b = Parameter()

    def __init__(self, in_channels, out_channels, kernel, stride, padding, rng=None):
        self.kernel, self.stride, self.padding = kernel, stride, padding  # three pairs
        shape = (*kernel, in_channels, out_channels)
        self.W = 0.05 * np.random.default_rng(rng).standard_normal(shape, np.float32)
        self.b = np.zeros(out_channels, np.float32)

    def forward(self, x):
        """Return (y, cache)."""
        # solution
        columns = im2col(x, self.kernel, self.stride, self.padding)
        out_h = (x.shape[1] + 2 * self.padding[0] - self.kernel[0]) // self.stride[0] + 1
        y = columns @ self.W.reshape(-1, len(self.b)) + self.b
        return y.reshape(len(x), out_h, -1, len(self.b)), (columns, x.shape)
        # end

    def backward(self, dy, cache):
        """Return (dx, {"W": dW, "b": db})."""
        # solution
        columns, shape = cache
        rows = dy.reshape(-1, len(self.b))
        dcolumns = rows @ self.W.reshape(-1, len(self.b)).T
        dx = col2im(dcolumns, shape, self.kernel, self.stride, self.padding)
        return dx, {"W": (columns.T @ rows).reshape(self.W.shape), "b": rows.sum(axis=0)}
        # end
