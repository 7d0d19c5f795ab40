"""Unfolding pictures into a matrix of patches."""

import numpy as np


def im2col(x, kernel, stride, padding):
    """(N, H, W, C) -> (N * out_h * out_w, kh * kw * C): a row for each patch that the kernel sees.

    `kernel`, `stride` and `padding` are pairs: (vertical, horizontal).
    """
    (kh, kw), (sh, sw), (ph, pw) = kernel, stride, padding
    n, h, w, c = x.shape
    # solution
    out_h, out_w = (h + 2 * ph - kh) // sh + 1, (w + 2 * pw - kw) // sw + 1
    padded = np.pad(x, ((0, 0), (ph, ph), (pw, pw), (0, 0)))
    patches = np.empty((n, out_h, out_w, kh, kw, c), x.dtype)
    for i, j in np.ndindex(kh, kw):
        patches[:, :, :, i, j] = padded[:, i : i + sh * out_h : sh, j : j + sw * out_w : sw]
    return patches.reshape(-1, kh * kw * c)
    # end
