"""Layers that shift and scale each channel."""

from typing import Any

import numpy as np

from ..backend import Array, channel_mean, elementwise
from .base import Grads, Layer, LinearMap, Parameter, Statistic, whole_number


@elementwise
def _squared_distance(x: Array, mean: Array) -> Array:
    return (x - mean) * (x - mean)  # E[x²] - E[x]² would lose the variance beside a large mean


@elementwise
def _normalize(
    x: Array, mean: Array, var: Array, gamma: Array, beta: Array, *, eps: float
) -> Array:
    return (x - mean) * (gamma / np.sqrt(var + eps)) + beta


@elementwise
def _parameter_terms(dy: Array, x: Array, mean: Array, var: Array, *, eps: float) -> Any:
    return dy * (x - mean) * (1 / np.sqrt(var + eps)), dy


@elementwise
def _input_gradient(
    dy: Array, x: Array, mean: Array, var: Array, gamma: Array, dgamma: Array, dbeta: Array,
    *, n: int, eps: float,
) -> Array:  # fmt: skip
    # x reaches the loss three ways: directly, through the mean, and through the variance.
    std = np.sqrt(var + eps)
    return (dy - dbeta / n - (x - mean) * (dgamma / (n * std))) * (gamma / std)


@elementwise
def _blend(
    running_mean: Array, running_var: Array, mean: Array, var: Array, *, keep: float
) -> None:
    running_mean += (1 - keep) * (mean - running_mean)
    running_var += (1 - keep) * (var - running_var)


class BatchNorm(Layer):
    """y = gamma (x - mean) / √(var + eps) + beta, with the statistics of each channel (last axis).

    `momentum` is the weight of the old running statistics, as in Keras; PyTorch's is 1 minus it.
    """

    gamma = Parameter()
    beta = Parameter()
    running_mean = Statistic()
    running_var = Statistic()

    def __init__(self, channels: int, *unnamed: Any, momentum: float = 0.9, eps: float = 1e-5):
        if unnamed:
            raise UnnamedArgumentError(
                f"BatchNorm({channels}, {unnamed[0]}) is a momentum to Keras users and an eps to "
                "PyTorch users. Write momentum= or eps=."
            )
        if not (0 <= momentum <= 1 and eps > 0):
            raise ValueError(
                f"BatchNorm needs 0 <= momentum <= 1 and eps > 0: {momentum=}, {eps=}."
            )
        self.channels = whole_number(channels, "channels")
        self.momentum, self.eps = momentum, eps
        self.gamma, self.beta = np.ones(channels, np.float32), np.zeros(channels, np.float32)
        self.running_mean, self.running_var = self.beta.copy(), self.gamma.copy()

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array, Array]]:
        self._check(x)
        if x.size < 2 * self.channels:
            raise ValueError(
                "BatchNorm can't train on one value per channel, which has no variance. "
                "Use a larger batch, or predict() to sample."
            )
        mean = channel_mean(x)
        var = _squared_distance.channel_mean(x, mean)
        return _normalize(x, mean, var, self.gamma, self.beta, eps=self.eps), (x, mean, var)

    def backward(self, dy: Array, cache: tuple[Array, Array, Array]) -> tuple[Array, Grads]:
        dgamma, dbeta = _parameter_terms.channel_sum(dy, *cache, eps=self.eps)
        n = dy.size // self.channels
        dx = _input_gradient(dy, *cache, self.gamma, dgamma, dbeta, n=n, eps=self.eps)
        return dx, {"gamma": dgamma, "beta": dbeta}

    def predict(self, x: Array) -> Array:
        self._check(x)
        statistics = self.running_mean, self.running_var
        return _normalize(x, *statistics, self.gamma, self.beta, eps=self.eps)

    def update_statistics(self, cache: tuple[Array, Array, Array]) -> None:
        _, mean, var = cache
        _blend(self.running_mean, self.running_var, mean, var, keep=self.momentum)

    def _check(self, x: Array) -> None:
        if x.ndim < 2 or x.shape[-1] != self.channels:
            raise ValueError(f"{self!r} takes (batch, ..., {self.channels}), not {x.shape}.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.channels})"


class UnnamedArgumentError(ValueError, TypeError):
    """A user's mistake, of the kind that Python itself would call a TypeError."""


class Rescale(LinearMap):
    """y = (x - subtract) * scale + add, with fixed values per channel: a change of units."""

    subtract = Statistic()
    scale = Statistic()
    add = Statistic()

    def __init__(self, *, scale: Array, subtract: Array = 0.0, add: Array = 0.0) -> None:
        values = np.broadcast_arrays(subtract, scale, add)
        self.subtract, self.scale, self.add = (np.array(value, np.float32) for value in values)

    def forward(self, x: Array) -> tuple[Array, None]:
        return (x - self.subtract) * self.scale + self.add, None

    def input_gradient(self, dy: Array, cache: None) -> Array:
        return dy * self.scale

    apply = input_gradient  # a diagonal matrix is its own transpose
