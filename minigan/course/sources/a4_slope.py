"""How steep the discriminator is, and what that costs."""

import numpy as np


def slope(D, x):
    """g, of x's shape: for each sample, the gradient of its own logit with respect to it."""
    # solution
    logits, cache = D.forward(x)
    return D.backward(np.ones_like(logits), cache)[0]
    # end


def slope_penalty(g, target):
    """P = the mean over samples of (|g| - target)^2. Return (P, dP/dg).

    |g| is the length of all of one sample's numbers. Where it is 0, let dP/dg be 0.
    """
    # solution
    length = np.sqrt((g * g).sum(axis=tuple(range(1, g.ndim)), keepdims=True))
    excess = length - target
    return (excess**2).mean(), 2 * excess / len(g) * g / np.maximum(length, 1e-12)
    # end
