"""Batch normalisation, as it runs in training."""

import numpy as np

from minigan import Layer, Parameter


class BatchNorm(Layer):
    """y = gamma (x - mean) / sqrt(var + eps) + beta, for x of shape (N, C) or (N, H, W, C)."""

    gamma = Parameter()
    beta = Parameter()

    def __init__(self, channels, eps=1e-5):
        self.gamma, self.beta = np.ones(channels, np.float32), np.zeros(channels, np.float32)
        self.eps = eps

    def forward(self, x):
        """Return (y, cache). Each channel, on the last axis, has its own mean and variance."""
        # solution
        axes = tuple(range(x.ndim - 1))
        std = np.sqrt(x.var(axis=axes) + self.eps)
        x_hat = (x - x.mean(axis=axes)) / std
        return self.gamma * x_hat + self.beta, (x_hat, std, axes)
        # end

    def backward(self, dy, cache):
        """Return (dx, {"gamma": dgamma, "beta": dbeta})."""
        # solution
        x_hat, std, axes = cache
        dgamma, dbeta = (dy * x_hat).sum(axis=axes), dy.sum(axis=axes)
        m = dy.size // len(std)
        # x reaches the loss three ways: directly, through the mean, and through the variance.
        dx = (dy - dbeta / m - x_hat * dgamma / m) * self.gamma / std
        return dx, {"gamma": dgamma, "beta": dbeta}
        # end
