"""Layers that run another with its weights rescaled, and carry its gradient back through that."""

import copy
from typing import Any

import numpy as np

from ..backend import Array, matmul, to_host, total
from .base import Grads, Layer, Parameter, Statistic, call


class _Reweighted(Layer):
    """`weights` gives the W that the inner layer sees, and `through_weights` is its backward."""

    left_out_of_keys = "layer"

    def __init__(self, layer: Layer) -> None:
        if "W" not in layer.params or not to_host(layer.params["W"]).any():
            raise ValueError(
                f"{type(self).__name__} needs a layer with weights W, not all zero: got {layer!r}."
            )
        self.layer = layer

    def weights(self) -> tuple[Array, Any]:
        raise NotImplementedError

    def through_weights(self, dW: Array, W: Array, cache: Any) -> Grads:
        raise NotImplementedError

    def forward(self, x: Array) -> tuple[Array, Any]:
        W, own = self.weights()
        y, cache = self._with(W).forward(x)
        return y, (cache, W, own)

    def predict(self, x: Array) -> Array:
        return self.forward(x)[0]

    def backward(
        self, dy: Array, cache: Any, *, need_dx: bool = True, need_grads: bool = True
    ) -> tuple[Array, Grads]:
        needs = {"need_dx": need_dx, "need_grads": need_grads}
        dx, grads = call(self._with(cache[1]).backward, dy, cache[0], **needs)
        return dx, self._outer(grads, cache)

    def double_backward(self, v: Array, dy: Array, cache: Any) -> tuple[Array, Grads, Any]:
        v, grads, dx = self._with(cache[1]).double_backward(v, dy, cache[0])
        return v, self._outer(grads, cache), dx

    def _outer(self, grads: Grads, cache: Any) -> Grads:
        return grads | self.through_weights(grads["W"], *cache[1:]) if "W" in grads else grads

    def _with(self, W: Array) -> Any:
        layer = copy.copy(self.layer)
        layer.params = {**self.layer.params, "W": W}
        return layer

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layer!r})"


class SpectralNorm(_Reweighted):
    """Run a Dense or convolutional layer with W / σ, where σ = uᵀ W v estimates W's largest gain.

    W is read as a matrix with its last axis as the columns. u and v are constants to the backward
    pass; `update_statistics` moves them by one step of power iteration.
    """

    u = Statistic()
    v = Statistic()

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self.u, self.v = np.ones_like(self._matrix()[:, :1]), np.ones_like(self._matrix()[:1].T)
        for _ in range(30):
            self.update_statistics(None)

    def weights(self) -> tuple[Array, Any]:
        sigma = total(self.u * matmul(self._matrix(), self.v))
        return self.layer.params["W"] / sigma, (sigma, self.u.copy(), self.v.copy())

    def through_weights(self, dW: Array, W: Array, cache: Any) -> Grads:
        sigma, u, v = cache  # the weights are in both W and σ, and dσ/dW = u vᵀ
        return {"W": (dW - matmul(total(dW * W) * u, v.T).reshape(W.shape)) / sigma}

    def update_statistics(self, cache: Any) -> None:
        u = matmul(self._matrix(), self.v)
        self.u[...] = u / np.sqrt(total(u * u) + 1e-24)
        v = matmul(self._matrix().T, self.u)
        self.v[...] = v / np.sqrt(total(v * v) + 1e-24)

    def _matrix(self) -> Array:
        W = self.layer.params["W"]
        return W.reshape(-1, W.shape[-1])


class WeightNorm(_Reweighted):
    """Run a Dense or convolutional layer with g W / ‖W‖, taken for each output on its own.

    So W sets only the direction of an output's weights, and g, which starts at 1, their length.
    """

    g = Parameter()

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        W = layer.params["W"]
        outputs = 2 if getattr(layer, "transposed", False) else W.ndim - 1
        self.axes = tuple(axis for axis in range(W.ndim) if axis != outputs)
        self.g = np.ones_like(self._sum(W))

    def weights(self) -> tuple[Array, Any]:
        W = self.layer.params["W"]
        length = np.sqrt(self._sum(W * W) + 1e-24)
        return W * (self.g / length), length

    def through_weights(self, dW: Array, W: Array, cache: Any) -> Grads:
        # The part of dW along the direction changes the length, and the rest turns it.
        direction = self.layer.params["W"] / cache
        dg = self._sum(dW * direction)
        return {"W": (dW - dg * direction) * (self.g / cache), "g": dg}

    def _sum(self, a: Array) -> Array:
        return a.sum(axis=self.axes, keepdims=True)
