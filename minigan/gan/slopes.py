"""From a function P of D's slope to P's gradients for D's parameters."""

import copy
import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..anatomy import lacking_double_backward
from ..backend import Array, Random, filled_like
from ..layers import BatchNorm, Grads, Layer, Sequential
from ..layers.base import call
from ..layers.inheritance import is_outdated
from ..layers.second_order import sweep_chain, sweep_layer
from ..losses import Loss

STEP = 1e-8  # of x's size: so short that it seldom crosses a ReLU's kink
MOST_STEPS = 12


def penalize_slope(
    network: Any,
    x: Array,
    condition: Array | None,
    rng: Random | None,
    measure: Callable[[Array], Loss],
    forward: tuple[Array, Any] | None = None,
) -> tuple[Array, Grads]:
    """P and dP/d(parameters), where `measure(g)` gives P and dP/dg for g = dD/dx.

    `forward` is the network's pass on x, if that was made. Gradients that are 0 may be left out.
    """
    if require_double_backward(network):
        return _by_differences(network, x, condition, rng, measure)
    logits, cache = forward or network.forward(x, condition, rng=rng)
    ones = filled_like(logits, 1)  # a backward pass from ones gives the slope
    if type(network) is Sequential:  # nothing lies before it, so sweep 4 can spare its last dx
        slope, later_sweeps = sweep_chain(network.layers, cache.entries, ones, need_dx=False)
    else:
        slope, later_sweeps = sweep_layer(network, ones, cache)
    penalty, v = measure(slope)
    _, grads, _ = later_sweeps(v)
    return penalty, grads


def require_double_backward(network: Layer) -> list[Layer]:
    """Refuse a network that can't be penalised. Return the subclasses that need differences."""
    lacking = lacking_double_backward(network)
    for layer in lacking:
        if isinstance(layer, BatchNorm):
            raise ValueError(
                "BatchNorm mixes the samples of a batch, so a sample has no slope of its own to "
                "penalise. Take BatchNorm out of the discriminator, or train without a penalty."
            )
        if not is_outdated(type(layer)):
            raise ValueError(
                f"{layer!r} has no double_backward method, which a gradient penalty needs. Add "
                "one, make the layer an Activation with f, df and d2f, or train without a penalty."
            )
        _say_once(type(layer).__name__)
    return lacking


@cache
def _say_once(name: str) -> None:
    logging.getLogger("minigan").warning(
        "%s changes its parent's passes and has no double_backward of its own, so the penalty's "
        "gradient is taken by differences, which is several times slower.", name,
    )  # fmt: skip


def _by_differences(
    network: Layer, x: Array, condition: Any, rng: Any, measure: Callable[[Array], Loss]
) -> tuple[Array, Grads]:
    """dP/dW = d(g · v)/dW, which is how fast D's ordinary dW changes as x moves along v."""
    twin, x, draws = (
        copy.deepcopy(network).astype(np.float64),
        x.astype(np.float64),
        copy.deepcopy(rng),
    )

    def backward(x: Array, rng: Any) -> tuple[Array, Grads]:
        logits, cache = call(twin.forward, x, condition=condition, rng=rng)
        return twin.backward(filled_like(logits, 1), cache)

    slope, before = backward(x, rng)
    penalty, v = measure(slope)
    h, rates = STEP * float(abs(x).max() or 1) / float(abs(v).max() or 1), None
    rounding = {key: 1e-13 * abs(g).max() / h for key, g in before.items()}
    for step in range(1, MOST_STEPS + 1):  # until two steps in a row agree, so neither met a kink
        after = backward(x + step * h * v, copy.deepcopy(draws))[1]
        earlier, rates = rates, {key: (after[key] - before[key]) / h for key in before}
        if earlier is not None and not any(
            abs(rate - earlier[key]).max() > 1e-4 * abs(rate).max() + rounding[key]
            for key, rate in rates.items()
        ):
            dtype = next(iter(network.params.values()), x).dtype
            return penalty.astype(dtype), {key: rate.astype(dtype) for key, rate in rates.items()}
        before = after
    raise ValueError("The network is too rough for differences. Write a double_backward for it.")
