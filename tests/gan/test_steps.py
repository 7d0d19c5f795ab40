"""The gradients that the two steps really apply, and what else the steps change."""

import numpy as np
import pytest
from gan.small_gans import dense_gan, picture_gan
from hypothesis import given, settings
from hypothesis import strategies as st
from layers.helpers import assert_close, draws, normal, on_host

import minigan as mg
from minigan import strategies as ms
from minigan import to_device
from minigan.gan import OBJECTIVES
from minigan.study.checks import check_steps

PENALTIES = [None, mg.R1(0.7), mg.R2(2.0), mg.R1R2(1.0, every=3), mg.WGANGP(10.0)]
PICTURES, LABELS = normal(3, 4, 4, 2), np.array([1, 0, 1])


def assert_proven(gan, real, labels=None, seed=0):
    result = check_steps(gan, real, labels, points=2, seed=seed)
    assert result.checked > 4 * result.skipped and result.error <= 1e-6


@pytest.mark.parametrize("penalty", PENALTIES, ids=lambda penalty: type(penalty).__name__)
@pytest.mark.parametrize("conditional", [False, True], ids=["plain", "conditional"])
@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=settings().max_examples // 6)
@given(
    real=ms.vectors(),
    width=ms.sizes(),
    activation=st.sampled_from([mg.Tanh, mg.LeakyReLU, mg.Sigmoid, mg.ReLU]),
    seed=ms.seeds(),
)
def test_dense_steps(objective, conditional, penalty, real, width, activation, seed):
    gan = dense_gan(
        seed,
        features=real.shape[1],
        width=width,
        activation=activation,
        conditional=conditional,
        objective=OBJECTIVES[objective](),
        penalty=penalty,
    )
    assert_proven(gan, real, np.arange(len(real)) % 2 if conditional else None, seed)


@pytest.mark.parametrize(
    "rules",
    [
        {"objective": mg.Relativistic(), "penalty": mg.R1R2(1.0)},
        {"objective": mg.Relativistic(), "penalty": mg.R1R2(1.0), "activation": mg.ReLU},
        {"objective": mg.Wasserstein(), "penalty": mg.WGANGP(10.0)},
        {"objective": mg.Wasserstein(), "clip": 0.01},
        {"objective": mg.Hinge(), "penalty": mg.R1(1.0), "activation": mg.LeakyReLU},
        {"objective": mg.LeastSquares(), "penalty": mg.R2(1.0)},
        {"objective": mg.Minimax(soft_labels=0.1)},
        {"objective": mg.NonSaturating(soft_labels=0.1), "batch_norm": True},
        {"objective": mg.Relativistic(), "batch_norm": True, "activation": mg.LeakyReLU},
    ],
    ids=lambda rules: "-".join([type(rules["objective"]).__name__, *list(rules)[1:]]),
)
def test_convolutional_steps(rules, device):
    assert_proven(picture_gan(**rules).to(device), PICTURES, LABELS)


def test_a_vector_as_the_condition_and_data_in_its_own_units(device):
    G = mg.Sequential(mg.Join(), mg.Dense(5, 2, rng=0), mg.Rescale(scale=[30, 0.1], add=5))
    D = mg.Sequential(
        mg.Rescale(scale=[1 / 30, 10], subtract=5), mg.Join(mg.Dense(3, 2, rng=1), mg.Tanh()),
        mg.Dense(4, 3, rng=2), mg.Tanh(), mg.Dense(3, 1, rng=3),
    )  # fmt: skip
    gan = mg.GAN(G, D, latent=2, penalty=mg.R1R2(1.0)).to(device)
    assert_proven(gan, normal(4, 2) * [30, 0.1] + 5, normal(4, 3))


def test_each_step_changes_all_of_its_own_state_and_none_of_the_other(device):
    gan = picture_gan(batch_norm=True, objective=mg.Relativistic()).astype(np.float64).to(device)
    real, z, labels = (to_device(a, device) for a in (PICTURES, normal(3, 2), LABELS))

    def changed_by(step):
        before = on_host(gan.state())
        step()
        return {k for k, after in on_host(gan.state()).items() if (after != before[k]).any()}

    by_d = changed_by(lambda: mg.discriminator_step(gan, real, z, labels, rng=draws(device)))
    by_g = changed_by(lambda: mg.generator_step(gan, z, labels, real=real, rng=draws(device)))
    assert {name.split("/")[0] for name in by_d} == {"discriminator", "d_optimizer"}
    assert {name.split("/")[0] for name in by_g} == {"generator", "g_optimizer", "average"}
    assert {"discriminator/4.running_var", "discriminator/3.u", "discriminator/3.W"} <= by_d
    assert {"generator/3.running_var", "generator/0.0.W"} <= by_g


def test_batch_norm_in_d_sees_real_and_fake_apart():
    D = mg.Sequential(mg.Dense(2, 3, rng=0), mg.BatchNorm(3), mg.Tanh(), mg.Dense(3, 1, rng=1))
    gan = mg.GAN(dense_gan().generator, D, latent=2).astype(np.float64)
    real, z = 5 + normal(4, 2), normal(4, 2, seed=1)
    expected = D.forward(real)[0], D.forward(gan.generator.forward(z)[0])[0]
    step = mg.discriminator_step(gan, real, z)
    assert_close(step.real_logits, expected[0])
    assert_close(step.fake_logits, expected[1])


def test_clipping_bounds_d(device):
    gan = dense_gan(objective=mg.Wasserstein(), clip=0.25).to(device)
    x = to_device(normal(4, 2, dtype=np.float32), device)
    mg.discriminator_step(gan, x, x)
    assert max(float(abs(w).max()) for w in gan.discriminator.params.values()) == 0.25


@pytest.mark.parametrize("start", [0, 100, 50_000])
def test_the_average_has_a_half_life_of_a_twentieth_of_the_run(start, device):
    gan = dense_gan().astype(np.float64).to(device)
    gan.g_optimizer.lr = 0.1
    gan.state()["g_optimizer/t"][...] = start
    expected = on_host(gan.generator.params)
    for t in range(start + 1, start + 6):
        mg.generator_step(gan, to_device(normal(4, 2, seed=t), device))
        keep = min(0.999, 0.5 ** (1 / (0.05 * t)))
        for name, w in on_host(gan.generator.params).items():
            expected[name] = keep * expected[name] + (1 - keep) * w
    for name, w in gan.average.params.items():
        assert_close(w, expected[name], 1e-10)


def test_each_fake_gets_its_real_partners_label_however_unbalanced():
    gan, labels = dense_gan(conditional=True).astype(np.float64), np.array([1, 1, 1, 1, 0, 1])
    real, z = normal(6, 2), normal(6, 2, seed=1)
    G, D = gan.generator, gan.discriminator
    expected = D.predict(real, labels), D.predict(G.predict(z, labels), labels)
    step = mg.discriminator_step(gan, real, z, labels)
    assert_close(step.real_logits, expected[0])
    assert_close(step.fake_logits, expected[1])
