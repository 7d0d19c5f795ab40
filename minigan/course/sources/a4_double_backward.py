"""The backward pass of a backward pass.

A layer's `backward` turned dy into dx, and a penalty P was computed from dx. Given v = dP/d(dx),
these functions return P's gradients for what `backward` used.
"""

import numpy as np


def dense_double_backward(v, dy, W):
    """For the layer y = x W + b. Return (dP/d(dy), dP/dW)."""
    # solution
    return v @ W, v.T @ dy
    # end


def tanh_double_backward(v, dy, x):
    """For the layer y = tanh(x). Return (dP/d(dy), dP/dx)."""
    # solution
    first = 1 - np.tanh(x) ** 2
    second = -2 * np.tanh(x) * first
    return v * first, v * dy * second
    # end
