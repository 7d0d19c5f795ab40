import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers.helpers import draws

import minigan as mg
from minigan import strategies as ms
from minigan import to_device, to_host
from minigan.gan import OBJECTIVES
from minigan.study.checks import check_objective


def p(logits):
    return 1 / (1 + np.exp(-logits))


def cross_entropy(real, fake):
    return -np.log(p(real)) - np.log(1 - p(fake))


# D's loss and G's, for each pair of logits, as the papers write them.
FORMULAS = {
    "non-saturating": lambda r, f: (cross_entropy(r, f), -np.log(p(f))),
    "minimax": lambda r, f: (cross_entropy(r, f), np.log(1 - p(f))),
    "least-squares": lambda r, f: ((r - 1) ** 2 + f**2, (f - 1) ** 2),
    "hinge": lambda r, f: (np.maximum(0, 1 - r) + np.maximum(0, 1 + f), -f),
    "wasserstein": lambda r, f: (f - r, -f),
    "relativistic": lambda r, f: (-np.log(p(r - f)), -np.log(p(f - r))),
}
logit_pairs = ms.arrays(st.tuples(st.just(2), ms.sizes(9), st.just(1)), scale=2)


@pytest.mark.parametrize("name", OBJECTIVES)
@given(logits=logit_pairs)
def test_values_and_gradients(name, device, logits):
    objective, (real, fake) = OBJECTIVES[name](), to_device(logits, device)
    got = objective.discriminator_loss(real, fake)[0], objective.generator_loss(fake, real)[0]
    expected = [losses.mean() for losses in FORMULAS[name](*logits)]
    assert [float(loss) for loss in got] == pytest.approx(expected, rel=1e-8)
    assert check_objective(objective, real, fake).checked


@given(logits=logit_pairs, seed=ms.seeds())
def test_gradients_with_soft_labels(device, logits, seed):
    objective = mg.NonSaturating(soft_labels=0.2)
    assert check_objective(objective, *to_device(logits, device), seed=seed).checked


def test_soft_labels_fill_their_ranges_and_stay_inside(device):
    zeros = to_device(np.zeros((4096, 1)), device)
    _, *gradients = mg.Minimax(soft_labels=0.1).discriminator_loss(zeros, zeros, draws(device))
    real, fake = (0.5 - 4096 * to_host(gradient) for gradient in gradients)
    assert 0.9 <= real.min() < 0.901 and 0.999 < real.max() <= 1
    assert 0 <= fake.min() < 0.001 and 0.099 < fake.max() <= 0.1


@pytest.mark.parametrize("name", OBJECTIVES)
def test_extreme_logits_stay_finite_and_float32(name, device):
    logits = np.array([[17, -17, 100, -100, 1e4, -1e4]], np.float32).T
    objective, real, fake = OBJECTIVES[name](), *to_device(np.stack([logits, -logits]), device)
    for result in *objective.discriminator_loss(real, fake), *objective.generator_loss(fake, real):
        assert result.dtype == np.float32 and np.isfinite(to_host(result)).all()
