"""Functions applied to each element alone: y = f(x), so dx = dy f'(x)."""

from typing import Any

import numpy as np

from ..backend import Array, elementwise
from .base import Grads, Layer


class Activation(Layer):
    """Give `f`, `df` and `d2f` (f, f' and f''), and every pass follows.

    The activations below write their passes out instead, so as to cache y and run fused.
    """

    def f(self, x: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} needs f(x).")

    def df(self, x: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} needs df(x), its derivative.")

    def d2f(self, cache: Array) -> Array | None:
        """f'' from the cache, which is x unless `forward` is rewritten. None stands for 0."""
        raise ValueError(
            f"{type(self).__name__} is in a penalised discriminator, so it needs d2f(x), its "
            "second derivative. Return None if that is 0 everywhere."
        )

    def forward(self, x: Array) -> tuple[Array, Any]:
        return self.f(x), x

    def input_gradient(self, dy: Array, x: Array) -> Array:
        return dy * self.df(x)

    def double_backward(self, v: Array, dy: Array, cache: Any) -> tuple[Array, Grads, Array | None]:
        # dx = dy f'(x) depends on dy through f'(x), and on x through dy f''(x).
        curvature = self.d2f(cache)
        return self.input_gradient(v, cache), {}, None if curvature is None else v * dy * curvature


@elementwise
def _relu(x: Array, *, slope: float) -> Array:
    return np.maximum(x, slope * x)


@elementwise
def _relu_gradient(dy: Array, y: Array, *, slope: float) -> Array:
    return dy * (slope + (1 - slope) * (y > 0))


class LeakyReLU(Activation):
    """y = x where x > 0, and slope * x elsewhere."""

    def __init__(self, slope: float = 0.2) -> None:
        if not 0 <= slope <= 1:
            raise ValueError(f"LeakyReLU's slope must be from 0 to 1, not {slope!r}.")
        self.slope = float(slope)

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = _relu(x, slope=self.slope)
        return y, y  # y is positive just where x is, and the next layer keeps it anyway

    def input_gradient(self, dy: Array, y: Array) -> Array:
        return _relu_gradient(dy, y, slope=self.slope)

    def d2f(self, y: Array) -> None:
        return None


class ReLU(LeakyReLU):
    """y = max(x, 0)."""

    def __init__(self) -> None:
        super().__init__(0.0)


@elementwise
def _tanh(x: Array) -> Array:
    return np.tanh(x)


@elementwise
def _tanh_gradient(dy: Array, y: Array) -> Array:
    return dy * (1 - y * y)


class Tanh(Activation):
    """y = tanh(x), with f' = 1 - y²."""

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = _tanh(x)
        return y, y

    def input_gradient(self, dy: Array, y: Array) -> Array:
        return _tanh_gradient(dy, y)

    def d2f(self, y: Array) -> Array:
        return -2 * y * (1 - y * y)


def sigmoid(x: Array) -> Array:
    """1 / (1 + e^-x), arranged so that no exponent is positive and nothing overflows."""
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x)))


def softplus(x: Array) -> Array:
    """log(1 + e^x), likewise. Its derivative is the sigmoid."""
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


_sigmoid = elementwise(sigmoid)


@elementwise
def _sigmoid_gradient(dy: Array, x: Array) -> Array:
    return dy * sigmoid(x) * sigmoid(-x)  # y (1 - y), but 1 - y rounds to 0 once x passes 17


class Sigmoid(Activation):
    """y = 1 / (1 + e^-x), with f' = y (1 - y)."""

    def forward(self, x: Array) -> tuple[Array, Array]:
        return _sigmoid(x), x

    def input_gradient(self, dy: Array, x: Array) -> Array:
        return _sigmoid_gradient(dy, x)

    def d2f(self, x: Array) -> Array:
        return _sigmoid_gradient(1 - 2 * _sigmoid(x), x)
