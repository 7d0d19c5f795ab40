"""Forward passes as plain loops, sharing no code with minigan."""

import math

import numpy as np


def conv2d(x, W, b, stride, padding):
    """W is (kh, kw, in, out). "same" and "valid" follow TensorFlow's documented formulas."""
    sizes, before = [], []
    for axis in 0, 1:
        n, k, s = x.shape[1 + axis], W.shape[axis], stride[axis]
        if padding == "same":
            sizes.append(math.ceil(n / s))
            before.append(max(k - (n % s or s), 0) // 2)
        else:
            before.append(0 if padding == "valid" else padding[axis])
            sizes.append((n + 2 * before[-1] - k) // s + 1)
    y = np.zeros((len(x), *sizes, W.shape[3])) + b
    for i, j, a, c in np.ndindex(*sizes, *W.shape[:2]):
        row, column = i * stride[0] + a - before[0], j * stride[1] + c - before[1]
        if 0 <= row < x.shape[1] and 0 <= column < x.shape[2]:
            y[:, i, j] += x[:, row, column] @ W[a, c]
    return y


def conv_transpose2d(x, W, b, stride, padding):
    """W is (kh, kw, out, in). Each pixel stamps the kernel on the output, which is then cropped."""
    sizes, cropped = [], []
    for axis in 0, 1:
        n, k, s = x.shape[1 + axis], W.shape[axis], stride[axis]
        if padding == "same":
            sizes.append(n * s)
            cropped.append(max(k - s, 0) // 2)
        elif padding == "valid":
            sizes.append(n * s + max(k - s, 0))
            cropped.append(0)
        else:
            sizes.append((n - 1) * s + k - 2 * padding[axis])
            cropped.append(padding[axis])
    y = np.zeros((len(x), *sizes, W.shape[2])) + b
    for i, j, a, c in np.ndindex(*x.shape[1:3], *W.shape[:2]):
        row, column = i * stride[0] + a - cropped[0], j * stride[1] + c - cropped[1]
        if 0 <= row < sizes[0] and 0 <= column < sizes[1]:
            y[:, row, column] += x[:, i, j] @ W[a, c].T
    return y


def batch_norm(x, gamma, beta, eps=1e-5):
    y = np.empty(x.shape)
    for channel in range(x.shape[-1]):
        values = x[..., channel].astype(np.float64)
        normal = (values - values.mean()) / math.sqrt(values.var() + eps)
        y[..., channel] = gamma[channel] * normal + beta[channel]
    return y


def shifted(x, offsets):
    y = np.zeros_like(x)
    for n, i, j in np.ndindex(*x.shape[:3]):
        row, column = i + offsets[n][0], j + offsets[n][1]
        if 0 <= row < x.shape[1] and 0 <= column < x.shape[2]:
            y[n, row, column] = x[n, i, j]
    return y
