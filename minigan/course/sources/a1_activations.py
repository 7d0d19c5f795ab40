"""Functions applied to each element alone, on arrays of any shape.

Each `forward` returns (y, cache). Each `backward` returns (dx, {}), as there are no parameters.
"""

import numpy as np

from minigan import Layer


class LeakyReLU(Layer):
    """y = x where x > 0, and slope * x elsewhere."""

    def __init__(self, slope=0.2):
        self.slope = slope

    def forward(self, x):
        # solution
        return np.where(x > 0, x, self.slope * x), x > 0
        # end

    def backward(self, dy, cache):
        # solution
        return np.where(cache, dy, self.slope * dy), {}
        # end


class Tanh(Layer):
    """y = tanh(x)."""

    def forward(self, x):
        # solution
        y = np.tanh(x)
        return y, y
        # end

    def backward(self, dy, cache):
        # solution
        return dy * (1 - cache * cache), {}
        # end


class Sigmoid(Layer):
    """y = 1 / (1 + e^-x). It must stay finite at x = 1000 and x = -1000."""

    def forward(self, x):
        # solution
        y = np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x)))  # no exponent is positive
        return y, y
        # end

    def backward(self, dy, cache):
        # solution
        return dy * cache * (1 - cache), {}
        # end
