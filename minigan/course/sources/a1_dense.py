"""The fully connected layer."""

import numpy as np

from minigan import Layer, Parameter


class Dense(Layer):
    """y = x W + b, for x of shape (batch, in), W of shape (in, out) and b of shape (out,)."""

    W = Parameter()  # this makes self.W another name for self.params["W"]
    b = Parameter()

    def __init__(self, in_features, out_features, rng=None):
        limit = np.sqrt(6 / (in_features + out_features))
        first = np.random.default_rng(rng).uniform(-limit, limit, (in_features, out_features))
        self.W = first.astype(np.float32)
        self.b = np.zeros(out_features, np.float32)

    def forward(self, x):
        """Return (y, cache). The cache is whatever `backward` will need."""
        # solution
        return x @ self.W + self.b, x
        # end

    def backward(self, dy, cache):
        """Given dy = dL/dy, return (dx, {"W": dW, "b": db})."""
        # solution
        x = cache
        # Each sample used the same W and b, so their gradients sum over the batch.
        return dy @ self.W.T, {"W": x.T @ dy, "b": dy.sum(axis=0)}
        # end
