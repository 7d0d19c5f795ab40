"""Spectral normalisation, which bounds how steep a layer can be."""

import copy
from typing import Any

import numpy as np

from ..backend import Array, matmul, to_host, total
from .base import Grads, Layer, Statistic


class SpectralNorm(Layer):
    """Run a Dense or convolutional layer with W / σ, where σ = uᵀ W v estimates W's largest gain.

    W is read as a matrix with its last axis as the columns. u and v are constants to the backward
    pass; `update_statistics` moves them by one step of power iteration.
    """

    u = Statistic()
    v = Statistic()

    def __init__(self, layer: Layer) -> None:
        if "W" not in layer.params:
            raise ValueError(f"SpectralNorm needs a layer with weights W, and {layer!r} has none.")
        self.layer = layer
        W = layer.params["W"]
        self.u, self.v = np.ones_like(self._matrix()[:, :1]), np.ones_like(self._matrix()[:1].T)
        if not to_host(W).any():
            raise ValueError("SpectralNorm can't normalise weights that are all zero.")
        for _ in range(30):
            self.update_statistics(None)

    @property
    def params(self) -> dict[str, Array]:
        return self.layer.params

    def forward(self, x: Array) -> tuple[Array, Any]:
        sigma = total(self.u * matmul(self._matrix(), self.v))
        W = self.params["W"] / sigma
        y, cache = self._with(W).forward(x)
        return y, (cache, W, sigma, matmul(self.u, self.v.T).reshape(W.shape))

    def backward(self, dy: Array, cache: Any) -> tuple[Array, Grads]:
        dx, grads = self._with(cache[1]).backward(dy, cache[0])
        return dx, self._through_sigma(grads, cache)

    def double_backward(self, v: Array, dy: Array, cache: Any) -> tuple[Array, Grads, None]:
        layer: Any = self._with(cache[1])
        v, grads, _ = layer.double_backward(v, dy, cache[0])
        return v, self._through_sigma(grads, cache), None

    def update_statistics(self, cache: Any) -> None:
        u = matmul(self._matrix(), self.v)
        self.u[...] = u / np.sqrt(total(u * u) + 1e-24)
        v = matmul(self._matrix().T, self.u)
        self.v[...] = v / np.sqrt(total(v * v) + 1e-24)

    def _through_sigma(self, grads: Grads, cache: Any) -> Grads:
        # The layer saw W / σ, and W is in both: dσ/dW = u vᵀ.
        _, normalized, sigma, uv = cache
        return grads | {"W": (grads["W"] - total(grads["W"] * normalized) * uv) / sigma}

    def _matrix(self) -> Array:
        return self.params["W"].reshape(-1, self.params["W"].shape[-1])

    def _with(self, W: Array) -> Layer:
        layer = copy.copy(self.layer)
        layer.params = self.params | {"W": W}
        return layer

    def __repr__(self) -> str:
        return f"SpectralNorm({self.layer!r})"
