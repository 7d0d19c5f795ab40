"""Losses. Each returns (the mean loss, its gradient with respect to the first argument)."""

import numpy as np

from .backend import Array, array_module, elementwise, is_array, must_not_wait, total
from .layers.activations import sigmoid, softplus
from .layers.base import as_array
from .layers.conditioning import checked_labels

Loss = tuple[Array, Array]


@elementwise
def _bce_with_logits(logits: Array, targets: Array, *, n: int) -> Loss:
    # With p = sigmoid(logits): -log p = softplus(-logits), and -log(1 - p) = softplus(logits).
    loss = targets * softplus(-logits) + (1 - targets) * softplus(logits)
    # This is p - targets, in a form that keeps its digits when p is close to 1.
    gradient = (1 - targets) * sigmoid(logits) - targets * sigmoid(-logits)
    return loss / n, gradient / n


def bce_with_logits(logits: Array, targets: Array | float) -> Loss:
    """Binary cross-entropy of sigmoid(logits). Finite, and exact, for any logits."""
    _check_unit_range(targets, "Targets")
    return _mean_loss(_bce_with_logits, logits, targets)


@elementwise
def _bce(p: Array, targets: Array, *, n: int) -> Loss:
    yes, no = np.maximum(p, 1e-12), np.maximum(1 - p, 1e-12)
    loss = -(targets * np.log(yes) + (1 - targets) * np.log(no))
    return loss / n, ((1 - targets) / no - targets / yes) / n


def bce(probabilities: Array, targets: Array | float) -> Loss:
    """Binary cross-entropy of probabilities. Once one has rounded to 1, its logit is lost."""
    _check_unit_range(probabilities, "Probabilities")
    _check_unit_range(targets, "Targets")
    return _mean_loss(_bce, probabilities, targets)


@elementwise
def _squared_error(x: Array, targets: Array, *, n: int) -> Loss:
    error = x - targets
    return error * error / n, 2 * error / n


def squared_error(x: Array, targets: Array | float) -> Loss:
    return _mean_loss(_squared_error, x, targets)


@elementwise
def _hinge(scores: Array, targets: Array, *, n: int) -> Loss:
    shortfall = 1 - targets * scores
    return np.maximum(shortfall, 0) / n, (shortfall > 0) / n * -targets


def hinge(scores: Array, targets: Array | float) -> Loss:
    """max(0, 1 - target * score), for targets of +1 and -1."""
    return _mean_loss(_hinge, scores, targets)


def softmax_cross_entropy(logits: Array, labels: Array) -> Loss:
    """For classifiers: logits (batch, classes) against integer labels (batch,)."""
    logits = as_array(logits)
    if logits.ndim != 2 or len(labels) != len(logits):
        raise ValueError(f"Logits of shape {logits.shape} don't match {len(labels)} labels.")
    n, classes = logits.shape
    chosen = checked_labels(labels, classes)[:, None] == array_module(logits).arange(classes)
    shifted = logits - logits.max(axis=1, keepdims=True)
    log_p = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return -total(log_p * chosen) / n, (np.exp(log_p) - chosen) / n


def _mean_loss(formula: Array, x: Array, targets: Array | float) -> Loss:
    x, targets = as_array(x), as_array(targets)
    if x.dtype.kind != "f":  # or the targets would be rounded to match
        x = x.astype(np.float32)
    if isinstance(targets, float | int | np.number):
        losses, gradient = formula(x, targets=float(targets), n=x.size)
    elif is_array(targets) and targets.shape == x.shape:
        losses, gradient = formula(x, targets.astype(x.dtype, copy=False), n=x.size)
    else:  # broadcasting (N, 1) against (N,) would quietly compare every pair
        raise ValueError(
            f"Targets must be one number or an array of shape {x.shape}, not {np.shape(targets)}."
        )
    return total(losses), gradient


def _check_unit_range(values: Array | float, name: str) -> None:
    values = as_array(values)
    if type(values) is float:
        low = high = values
    elif must_not_wait(values):
        return
    else:
        low, high = float(np.min(values)), float(np.max(values))
    if not (low >= 0 and high <= 1):
        raise ValueError(f"{name} must lie from 0 to 1, but they span {low:g} to {high:g}.")
