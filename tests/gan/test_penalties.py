import numpy as np
import pytest
from gan.small_gans import dense_gan, picture_gan
from hypothesis import given
from hypothesis import strategies as st
from layers.helpers import draws, normal

import minigan as mg
from minigan import strategies as ms
from minigan import to_device, to_host
from minigan.study.checks import check_loss


def slope_sizes(network, x, h=1e-5):
    """‖dD/dx‖ for each sample, from the forward pass alone."""
    steps = h * np.eye(x.shape[1])
    slopes = [(network.predict(x + step) - network.predict(x - step)) / (2 * h) for step in steps]
    return np.linalg.norm(np.hstack(slopes), axis=1)


@given(x=ms.vectors(3), network=ms.dense_networks(3), target=st.sampled_from([0.0, 1.0, 0.3]))
def test_gradient_penalty(x, network, target):
    network.astype(np.float64)
    for name, w in network.params.items():
        w += 0.1 * normal(*w.shape) * name.endswith("b")  # off ReLU's kink, where all die
    penalty, _ = mg.gradient_penalty(network, x, target=target)
    assert penalty == pytest.approx(((slope_sizes(network, x) - target) ** 2).mean(), abs=1e-8)
    for name, w in network.params.items():
        original = w.copy()

        def at(values, name=name, w=w):
            w[...] = values
            penalty, grads = mg.gradient_penalty(network, x, target=target)
            return penalty, grads[name]

        assert check_loss(at, original).checked
        w[...] = original


@pytest.mark.parametrize(
    ("penalty", "formula"),
    [
        (mg.R1(3.0), lambda real, fake, between: 1.5 * real**2),
        (mg.R2(3.0), lambda real, fake, between: 1.5 * fake**2),
        (mg.R1R2(3.0, every=4), lambda real, fake, between: 6 * (real**2 + fake**2)),
        (mg.WGANGP(10.0, every=2), lambda real, fake, between: 20 * (between - 1) ** 2),
    ],
)
def test_values_in_the_step(penalty, formula, device):
    gan, real, z = dense_gan(penalty=penalty).astype(np.float64), normal(5, 2), normal(5, 2, seed=1)
    fake, along = gan.generator.predict(z), to_host(draws(device).random((5, 1), dtype=np.float64))
    points = real, fake, along * real + (1 - along) * fake
    expected = formula(*(slope_sizes(gan.discriminator, x) for x in points)).mean()
    arguments = gan.to(device), to_device(real, device), to_device(z, device)
    step = mg.discriminator_step(*arguments, rng=draws(device))
    assert float(step.penalty) == pytest.approx(expected, rel=1e-7)
    assert mg.discriminator_step(*arguments, penalize=False).penalty is None


def test_a_flat_discriminator_gives_no_nan(device):
    network = mg.Sequential(mg.Dense(2, 1, init=mg.initializers.zeros)).to(device)
    penalty, grads = mg.gradient_penalty(network, to_device(normal(3, 2), device), target=1)
    assert float(penalty) == pytest.approx(1) and not any(g.any() for g in grads.values())


def test_layers_without_a_second_pass_are_refused_when_the_gan_is_built():
    class Plain(mg.Layer):
        def forward(self, x):
            return x, None

    with pytest.raises(ValueError, match="BatchNorm mixes the samples"):
        picture_gan(batch_norm=True, penalty=mg.R1(1.0))
    with pytest.raises(ValueError, match="Plain has no double_backward"):
        dense_gan(activation=Plain, penalty=mg.R1(1.0))
