"""Folding patches back into pictures: the backward pass of im2col."""

import numpy as np


def col2im(columns, shape, kernel, stride, padding):
    """(N * out_h * out_w, kh * kw * C) -> an array of `shape`, which is (N, H, W, C)."""
    (kh, kw), (sh, sw), (ph, pw) = kernel, stride, padding
    n, h, w, c = shape
    # solution
    out_h, out_w = (h + 2 * ph - kh) // sh + 1, (w + 2 * pw - kw) // sw + 1
    patches = columns.reshape(n, out_h, out_w, kh, kw, c)
    padded = np.zeros((n, h + 2 * ph, w + 2 * pw, c), columns.dtype)
    for i, j in np.ndindex(kh, kw):
        padded[:, i : i + sh * out_h : sh, j : j + sw * out_w : sw] += patches[:, :, :, i, j]
    return padded[:, ph : ph + h, pw : pw + w]
    # end
