"""Optimisers against their papers' formulas, written one tensor at a time."""

import math

import numpy as np
import pytest
from layers.helpers import assert_close, normal, on_host

import minigan as mg
from minigan import to_device, to_host


def sgd(gradients, momentum=0.0):
    velocity = 0
    for g in gradients:
        velocity = momentum * velocity + g
        yield velocity


def rmsprop(gradients, decay=0.9, eps=1e-8):
    square = 0
    for g in gradients:
        square = decay * square + (1 - decay) * g**2
        yield g / (np.sqrt(square) + eps)


def adam(gradients, betas=(0.5, 0.999), eps=1e-8):
    m = v = 0
    for t, g in enumerate(gradients, 1):
        m = betas[0] * m + (1 - betas[0]) * g
        v = betas[1] * v + (1 - betas[1]) * g**2
        yield m / (1 - betas[0] ** t) / (np.sqrt(v / (1 - betas[1] ** t)) + eps)


@pytest.mark.parametrize(
    ("kind", "reference", "options"),
    [
        (mg.SGD, sgd, {}),
        (mg.SGD, sgd, {"momentum": 0.9}),
        (mg.RMSprop, rmsprop, {}),
        (mg.RMSprop, rmsprop, {"decay": 0.5, "eps": 0.1}),
        (mg.Adam, adam, {}),
        (mg.Adam, adam, {"betas": (0.0, 0.99)}),
        (mg.Adam, adam, {"betas": (0.9, 0.9), "eps": 0.1}),
    ],
)
@pytest.mark.parametrize(
    ("schedule", "factor", "width", "dtype", "tolerance"),
    [
        (None, lambda t: 1, 3, np.float64, 1e-12),
        (mg.LinearDecay(4), lambda t: max(1 - t / 4, 0), 300, np.float64, 1e-12),
        (mg.CosineDecay(8), lambda t: math.cos(math.pi * t / 16) ** 2, 3, np.float32, 1e-5),
    ],
    ids=["constant", "linear", "cosine"],
)
def test_updates(kind, reference, options, schedule, factor, width, dtype, tolerance, device):
    network = mg.Sequential(mg.Dense(250, width, rng=0), mg.Dense(width, 2, rng=1))
    optimizer = kind(network, lr=0.05, schedule=schedule, **options)
    start = on_host(network.astype(dtype).to(device).params)  # the optimiser has to follow
    steps = [{k: normal(*w.shape, seed=t, dtype=dtype) for k, w in start.items()} for t in range(6)]
    for grads in steps:
        optimizer.step({name: to_device(g.copy(), device) for name, g in grads.items()})
    for name, w in network.params.items():
        moves = reference([grads[name].astype(np.float64) for grads in steps], **options)
        expected = start[name] - sum(0.05 * factor(t) * move for t, move in enumerate(moves))
        assert w.dtype == dtype
        assert_close(w, expected, tolerance)


@pytest.mark.parametrize("kind", [mg.SGD, mg.RMSprop, mg.Adam])
def test_a_zero_gradient_moves_nothing(kind, device):
    layer = mg.Dense(3, 2, rng=0).to(device)
    before = on_host(layer.params)
    kind(layer).step({name: np.zeros_like(w) for name, w in layer.params.items()})
    for name, w in layer.params.items():
        np.testing.assert_allclose(to_host(w), before[name], rtol=0, atol=1e-20)


@pytest.mark.parametrize(
    ("grads", "message"),
    [
        ({"W": np.ones((3, 2))}, "the parameters are"),
        ({"W": np.ones((3, 2)), "b": np.ones((4, 2))}, r"b has shape \(4, 2\)"),
    ],
)
def test_wrong_gradients_are_refused_before_anything_moves(grads, message):
    layer = mg.Dense(3, 2)
    before = on_host(layer.params)
    with pytest.raises(ValueError, match=message):
        mg.Adam(layer).step(grads)
    np.testing.assert_equal(layer.params, before)


@pytest.mark.parametrize("options", [{"lr": -1}, {"lr": math.nan}, {"betas": (0.5, 1.0)}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(ValueError, match=r"learning rate|beta2"):
        mg.Adam(mg.Dense(1, 1), **options)
