"""Spectral normalisation. W is a matrix (rows, columns); u is (rows,) and v is (columns,)."""

import numpy as np


def power_iteration(W, v):
    """One step: a new u from v, then a new v from that u. Return (u, v), each of length 1."""
    # solution
    u = W @ v / np.linalg.norm(W @ v)
    return u, W.T @ u / np.linalg.norm(W.T @ u)
    # end


def normalize(W, u, v):
    """Return W / sigma, where sigma = u^T W v."""
    # solution
    return W / (u @ W @ v)
    # end


def normalize_backward(dnormalized, W, u, v):
    """Given dL/d(W / sigma), return dL/dW. u and v count as constants, but sigma does not."""
    # solution
    sigma = u @ W @ v
    return (dnormalized - (dnormalized * W / sigma).sum() * np.outer(u, v)) / sigma
    # end
