"""Penalties on the slope dD/dx. Their gradient is the gradient of a gradient."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import Array, Random, add, elementwise, filled_like, total
from ..layers import BatchNorm, Cache, Grads, Rescale, Sequential
from ..layers.base import Replayable
from ..losses import Loss


def penalize_slope(
    network: Sequential, logits: Array, cache: Cache, measure: Callable[[Array], Loss]
) -> tuple[Array, Grads]:
    """The penalty P and dP/d(parameters), where `measure(g)` gives P and dP/dg for g = dD/dx.

    Sweep 1 is the forward pass that made `cache`. Parameters that P does not depend on are left
    out. A leading Rescale is passed over, so that the data's units don't set the penalty's weight.
    """
    require_double_backward(network)
    network.check_cache(cache)
    chain: list[tuple[Any, Any]] = list(zip(network.links, cache.entries, strict=True))
    if isinstance(network.links[0].layer, Rescale):
        del chain[0]

    # Sweep 2: backward from ones gives the slope. Keep the dy that each layer was given.
    g = filled_like(logits, 1)
    dys: list[Array] = []
    for (_, layer, _, halves), entry in reversed(chain):
        dys.insert(0, g)
        g = layer.input_gradient(g, entry) if halves else layer.backward(g, entry)[0]
    penalty, v = measure(g)

    # Sweep 3: backpropagate through sweep 2, which means first layer to last.
    grads: Grads = {}
    set_aside = []
    for ((prefix, layer, _, _), entry), dy in zip(chain, dys, strict=True):
        v, own, dx = layer.double_backward(v, dy, entry)
        grads |= {prefix + name: gradient for name, gradient in own.items()}
        set_aside.append(dx)

    # Sweep 4: a curved activation's slope depends on its input, so sweep 1 mattered too.
    # Backpropagate through it as usual. With only ReLUs there is nothing to send.
    dy = None
    for ((prefix, layer, _, _), entry), dx in zip(chain[::-1], set_aside[::-1], strict=True):
        if dy is not None:
            dy, own = layer.backward(dy, entry)
            grads = add_gradients(grads, {prefix + name: own[name] for name in own})
        if dx is not None:
            dy = dx if dy is None else dy + dx
    return penalty, grads


def add_gradients(a: Grads, b: Grads) -> Grads:
    """The gradients of a sum of two terms. A missing key stands for zero."""
    return a | b | {name: add(a[name], b[name]) for name in a if name in b}


@elementwise
def _squares(g: Array, *, weight: float) -> Loss:
    return weight * g * g, 2 * weight * g


def squared_distance(g: Array, *, target: float, weight: float) -> Loss:
    """P = weight * Σ over samples of (‖g‖ - target)², and dP/dg."""
    if target == 0:
        squares, v = _squares(g, weight=weight)
        return total(squares), v
    norm = np.sqrt((g * g).sum(axis=tuple(range(1, g.ndim)), keepdims=True))
    excess = norm - target
    # d‖g‖/dg = g / ‖g‖. At g = 0 there is no direction to prefer, and this gives 0.
    return weight * total(excess * excess), g / np.maximum(norm, 1e-12) * (2 * weight * excess)


def gradient_penalty(
    network: Sequential,
    x: Array,
    *,
    target: float = 0.0,
    condition: Array | None = None,
    rng: Random | None = None,
) -> tuple[Array, Grads]:
    """The mean over samples of (‖dD/dx‖ - target)², and its gradient for every parameter."""
    if not isinstance(network, Sequential):
        penalty, grads = gradient_penalty(
            Sequential(network), x, target=target, condition=condition, rng=rng
        )
        return penalty, {name.removeprefix("0."): gradient for name, gradient in grads.items()}
    logits, cache = network.forward(x, condition, rng=rng)
    penalty, grads = penalize_slope(
        network, logits, cache, lambda g: squared_distance(g, target=target, weight=1 / len(x))
    )
    return penalty, {name: np.zeros_like(w) for name, w in network.params.items()} | grads


@dataclass(frozen=True)
class Penalty(Replayable):
    """A term added to D's loss on every `every`-th step, with its weight scaled up to match."""

    weight: float
    every: int = 1

    def __post_init__(self) -> None:
        if not (0 <= self.weight < math.inf and self.every >= 1):
            raise ValueError(f"A penalty needs a weight of 0 or more and every >= 1: {self}.")

    def __call__(
        self,
        network: Sequential,
        both: Array,
        logits: Array,
        cache: Cache,
        condition: Array | None,
        rng: Random | None,
    ) -> tuple[Array, Grads]:
        """`logits` and `cache` are D's forward pass on `both`: N real samples, then N fakes."""
        raise NotImplementedError


class R1R2(Penalty):
    """weight / 2 * (‖∇D(real)‖² + ‖∇D(fake)‖²). It shares the loss's forward pass."""

    ignored: int | None = None  # which half, 0 or 1, goes unpenalised

    def __call__(
        self, network: Sequential, both: Array, logits: Array, cache: Cache, *_: Any
    ) -> tuple[Array, Grads]:
        n = len(both) // 2

        def measure(g: Array) -> Loss:
            if self.ignored is not None:
                g = g.copy()
                g[self.ignored * n : (self.ignored + 1) * n] = 0
            return squared_distance(g, target=0, weight=self.every * self.weight / 2 / n)

        return penalize_slope(network, logits, cache, measure)


class R1(R1R2):
    """weight / 2 * ‖∇D(real)‖²."""

    ignored = 1


class R2(R1R2):
    """weight / 2 * ‖∇D(fake)‖²."""

    ignored = 0


class WGANGP(Penalty):
    """weight * (‖∇D(x)‖ - 1)², at a random x on the line between each real sample and its fake."""

    def __call__(
        self,
        network: Sequential,
        both: Array,
        logits: Array,
        cache: Cache,
        condition: Array | None,
        rng: Random | None,
    ) -> tuple[Array, Grads]:
        if rng is None:
            raise ValueError("WGAN-GP draws points between real and fake, so it needs an rng.")
        n = len(both) // 2
        real, fake, weight = both[:n], both[n:], self.every * self.weight / n
        along = rng.random((n, *[1] * (both.ndim - 1)), dtype=both.dtype)
        logits, cache = network.forward(fake + along * (real - fake), condition, rng=rng)
        return penalize_slope(
            network, logits, cache, lambda g: squared_distance(g, target=1, weight=weight)
        )


def require_double_backward(network: Sequential) -> None:
    if network.keeps_samples_apart:
        return
    layer = next(link.layer for link in network.links if not hasattr(link.layer, "double_backward"))
    if isinstance(layer, BatchNorm):
        raise ValueError(
            "BatchNorm mixes the samples of a batch, so a sample has no slope of its own to "
            "penalise. Take BatchNorm out of the discriminator, or train without a penalty."
        )
    raise ValueError(
        f"{layer!r} has no double_backward method, which a gradient penalty needs. Add one, make "
        "the layer an Activation with f, df and d2f, or train without a penalty."
    )
