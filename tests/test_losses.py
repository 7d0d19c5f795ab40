import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers.helpers import normal

import minigan as mg
from minigan import strategies as ms
from minigan import to_device, to_host
from minigan.study.checks import check_loss


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cross_entropy(p, t):
    return -(t * np.log(p) + (1 - t) * np.log(1 - p))


# A loss, its textbook formula, and how normal numbers become its input and its targets.
LOSSES = [
    (mg.bce_with_logits, lambda x, t: cross_entropy(sigmoid(x), t), lambda x: 3 * x, sigmoid),
    (mg.bce, cross_entropy, sigmoid, sigmoid),
    (mg.squared_error, lambda x, t: (x - t) ** 2, np.positive, np.positive),
    (mg.hinge, lambda x, t: np.maximum(0, 1 - t * x), lambda x: 2 * x, np.sign),
]


@pytest.mark.parametrize(("loss", "formula", "as_input", "as_target"), LOSSES)
@given(x=ms.batches(), one_target=st.booleans())
def test_value_and_gradient(loss, formula, as_input, as_target, device, x, one_target):
    x, targets = as_input(x), as_target(0.7 if one_target else normal(*x.shape, seed=1))
    arguments = to_device(x, device), float(targets) if one_target else to_device(targets, device)
    assert float(loss(*arguments)[0]) == pytest.approx(formula(x, targets).mean(), rel=1e-9)
    assert check_loss(loss, *arguments).checked


@given(logits=ms.vectors(), data=st.data())
def test_softmax_cross_entropy(device, logits, data):
    labels = data.draw(ms.labels(logits.shape[1], len(logits)))
    each = [math.log(sum(np.exp(row))) - row[k] for row, k in zip(logits, labels, strict=True)]
    arguments = to_device(logits, device), to_device(labels, device)
    assert float(mg.softmax_cross_entropy(*arguments)[0]) == pytest.approx(np.mean(each))
    assert check_loss(mg.softmax_cross_entropy, *arguments).checked


@pytest.mark.parametrize("logit", [17, -17, 100, -100, 1e4, -1e4])
@pytest.mark.parametrize("target", [0.0, 1.0])
def test_extreme_logits_are_exact_in_float32(logit, target, device):
    logits = to_device(np.full((1, 1), logit, np.float32), device)
    loss, gradient = mg.bce_with_logits(logits, target)
    sign = 1 - 2 * target
    expected = np.logaddexp(0, sign * logit), sign * np.exp(-np.logaddexp(0, -sign * logit))
    assert gradient.dtype == loss.dtype == np.float32
    np.testing.assert_allclose([float(loss), gradient.item()], expected, rtol=1e-5, atol=1e-37)


def test_saturated_probabilities_and_huge_class_scores_stay_finite(device):
    p = to_device(np.array([[0, 1]], np.float32), device)
    label = to_device(np.array([0]), device)
    results = [*mg.bce(p, 1.0), *mg.bce(p, 0.0), *mg.softmax_cross_entropy(1e4 * p, label)]
    assert all(np.isfinite(to_host(result)).all() for result in results)
    assert float(results[4]) == 1e4


@pytest.mark.parametrize("loss", [mg.bce, mg.bce_with_logits])
@pytest.mark.parametrize("target", [1.05, -0.05, math.nan])
def test_targets_outside_0_to_1_are_refused(loss, target, device):
    x = to_device(np.full((3, 1), 0.5), device)
    for targets in target, np.full_like(x, target):
        with pytest.raises(ValueError, match="from 0 to 1"):
            loss(x, targets)


@pytest.mark.parametrize("loss", [row[0] for row in LOSSES])
def test_a_column_is_never_broadcast_against_a_row(loss, device):
    x = to_device(np.full((3, 1), 0.5), device)
    with pytest.raises(ValueError, match=r"shape \(3, 1\), not \(3,\)"):
        loss(x, np.ones_like(x[:, 0]))


def test_logits_are_not_taken_for_probabilities():
    with pytest.raises(ValueError, match="Probabilities must lie"):
        mg.bce(np.array([[2.0]]), 1.0)
