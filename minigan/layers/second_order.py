"""The backward pass of a chain's backward pass, which a gradient penalty P needs."""

from collections.abc import Callable, Sequence
from typing import Any

from ..backend import Array, elementwise
from .base import Grads, call, prefixed

# What is left after sweep 2. From v = dP/d(dx) it gives dP/d(dy), P's gradients, and dP/dx.
LaterSweeps = Callable[[Array], tuple[Array, Grads, Array | None]]


def sweep_chain(
    layers: Sequence[Any], caches: Sequence[Any], dy: Array, *, need_dx: bool = True
) -> tuple[Array, LaterSweeps]:
    """dx, and the sweeps that need v. Sweep 1 is the forward pass that made the caches."""
    # Sweep 2: the ordinary backward pass. Each layer's double_backward keeps the dy that it got.
    waiting: list[LaterSweeps] = []
    for layer, cache in zip(layers[::-1], caches[::-1], strict=True):
        dy, double_backward = sweep_layer(layer, dy, cache)
        waiting.insert(0, double_backward)

    def later_sweeps(v: Array) -> tuple[Array, Grads, Array | None]:
        # Sweep 3: backpropagate through sweep 2, which means first layer to last.
        grads: Grads = {}
        set_aside = []
        for i, double_backward in enumerate(waiting):
            v, own, curved = double_backward(v)
            grads |= prefixed(str(i), own)
            set_aside.append(curved)

        # Sweep 4: a curved layer's slope depends on its input, so sweep 1 mattered too.
        # Backpropagate through it as usual. With only ReLUs there is nothing to send.
        dx = None
        for i in reversed(range(len(layers))):
            if dx is not None:
                dx, own = call(layers[i].backward, dx, caches[i], need_dx=need_dx or i > 0)
                grads = add_gradients(grads, prefixed(str(i), own))
            if set_aside[i] is not None:
                dx = set_aside[i] if dx is None else dx + set_aside[i]
        return v, grads, dx

    return dy, later_sweeps


def sweep_layer(layer: Any, dy: Array, cache: Any) -> tuple[Array, LaterSweeps]:
    if getattr(layer.double_backward, "__func__", None) is all_sweeps:
        return layer.penalty_sweeps(dy, cache)  # so that the layers inside make sweep 2 only once
    dx, _ = call(layer.backward, dy, cache, need_grads=False)
    return dx, lambda v: layer.double_backward(v, dy, cache)


def all_sweeps(container: Any, v: Array, dy: Array, cache: Any) -> tuple[Array, Grads, Any]:
    """The `double_backward` of a chain or a branch."""
    _, later_sweeps = container.penalty_sweeps(dy, cache)
    return later_sweeps(v)


@elementwise
def both_terms(a: Array, b: Array) -> Array:
    return a + b  # as a formula, a GPU runs it beside other kernels


def add_gradients(a: Grads, b: Grads) -> Grads:
    """The gradients of a sum of two terms. A missing key stands for zero."""
    return a | b | {name: both_terms(a[name], b[name]) for name in a if name in b}
