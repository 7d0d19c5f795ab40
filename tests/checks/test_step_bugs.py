"""Every layer is right here, and the step is wrong."""

from functools import partial

import numpy as np
import pytest
from gan.small_gans import dense_gan, picture_gan
from layers.helpers import normal, on_host

import minigan as mg
from minigan.study.checks import check_steps

REAL = normal(4, 2)


def g_step(gan, z, condition, *, real, rng, bug=None):
    G, D = gan.generator, gan.discriminator
    fake, g_cache = G.forward(z, condition, rng=rng)
    logits, d_cache = D.forward(fake, condition, rng=rng)
    loss, dlogits = mg.bce_with_logits(logits, 1.0)
    if bug == "D's error":
        dlogits = mg.bce_with_logits(logits, 0.0)[1]
    dfake, d_grads = D.backward(dlogits * (len(z) if bug == "no mean" else 1), d_cache)
    grads = G.backward(-dfake if bug == "ascent" else dfake, g_cache)[1]
    if bug != "no update":
        gan.g_optimizer.step({} if bug == "no gradients" else grads)
    if bug == "trains D":
        gan.d_optimizer.step(d_grads)
    if bug == "moves D's statistics":
        D.update_statistics(d_cache)
    return loss


def d_step(gan, real, z, condition, *, rng, bug=None):
    G, D = gan.generator, gan.discriminator
    fake, g_cache = G.forward(z, condition, rng=rng)
    real_logits, real_cache = D.forward(real, condition, rng=rng)
    fake_logits, fake_cache = D.forward(fake, condition, rng=rng)
    loss, dreal, dfake = gan.objective.discriminator_loss(real_logits, fake_logits)
    first = D.backward(dreal, fake_cache if bug == "overwritten cache" else real_cache)[1]
    second = D.backward(dfake, fake_cache)[1]
    gan.d_optimizer.step(second if bug == "one half" else {k: first[k] + second[k] for k in first})
    if bug == "moves G's statistics":
        G.update_statistics(g_cache)
    return loss


def test_steps_of_a_users_own_pass(device):
    assert check_steps(dense_gan().to(device), REAL, d_step=d_step, g_step=g_step).checked == 37


@pytest.mark.parametrize(
    ("step", "bug", "message"),
    [
        (g_step, "D's error", "G's step: the gradient of 0.0.W is wrong"),
        (g_step, "ascent", "The sign is wrong"),
        (g_step, "no mean", "too large by a constant factor of 3, the batch size"),
        (g_step, "no update", "called its optimiser 0 times"),
        (g_step, "no gradients", r"gradients for \[\]"),
        (g_step, "trains D", "changed discriminator/"),
        (g_step, "moves D's statistics", "changed discriminator/"),
        (d_step, "overwritten cache", "D's step: the gradient of .* is wrong"),
        (d_step, "one half", "D's step: the gradient of .* is wrong"),
        (d_step, "moves G's statistics", "changed generator/3.running_mean"),
    ],
)
def test_a_planted_bug_is_caught(step, bug, message, device):
    steps = {"d_step": None, "g_step": None, step.__name__: partial(step, bug=bug)}
    gan = picture_gan(batch_norm=True).to(device)
    with pytest.raises(AssertionError, match=message):
        check_steps(gan, normal(3, 4, 4, 2), np.array([0, 1, 1]), **steps)


def test_a_penalty_that_ignores_curvature_is_caught(monkeypatch):
    monkeypatch.setattr(mg.Tanh, "d2f", lambda self, y: None)
    with pytest.raises(AssertionError, match=r"D's step: the gradient of 0\.W"):
        check_steps(dense_gan(penalty=mg.R1(1.0)), REAL)


def test_the_gan_is_left_as_it_was(device):
    gan = dense_gan(clip=0.1).to(device)
    before = on_host(gan.state())
    check_steps(gan, REAL, points=2)
    np.testing.assert_equal(on_host(gan.state()), before)
    assert gan.dtype == np.float32 and "step" not in vars(gan.g_optimizer)
