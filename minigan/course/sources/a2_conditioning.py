"""Telling a network which class to draw or judge."""

import numpy as np

from minigan import Layer, Parameter


class JoinLabel(Layer):
    """Append to each row of x the row of the learnt table W that its label picks."""

    W = Parameter()

    def __init__(self, classes, features, rng=None):
        self.W = np.random.default_rng(rng).standard_normal((classes, features), np.float32)

    def forward(self, x, condition):
        """x is (batch, width), and `condition` holds the integer labels, (batch,).

        Return (y, cache), with y of shape (batch, width + features).
        """
        # solution
        return np.concatenate([x, self.W[condition]], axis=1), (x.shape[1], condition)
        # end

    def backward(self, dy, cache):
        """Return (dx, {"W": dW}). Labels are whole numbers, and have no gradient."""
        # solution
        width, labels = cache
        dW = np.zeros_like(self.W)
        np.add.at(dW, labels, dy[:, width:])  # += would count a repeated label only once
        return dy[:, :width], {"W": dW}
        # end
