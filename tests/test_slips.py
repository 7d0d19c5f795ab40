"""What students get wrong in Python either works, or is named."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import minigan as mg

POINTS, LABELS = np.random.default_rng(0).standard_normal((20, 2)), [0, 1] * 10
QUIET = {"device": "cpu", "progress": False}


class Gain(mg.Layer):
    w = mg.Parameter()

    def __init__(self, start=(1, 1)):
        self.w = start

    def forward(self, x):
        return x * self.w, x

    def backward(self, dy, x):
        return dy * self.w, {"w": (dy * x).sum(axis=0)}


def network(*last):
    return mg.Sequential(mg.Join(mg.OneHot(2)), mg.Dense(4, 2, rng=0), *last)


def own_gan(layer=None, **options):
    return mg.GAN(network(layer or Gain()), network(mg.Dense(2, 1, rng=1)), latent=2, **options)


def test_an_own_conditional_gan_goes_the_whole_way(tmp_path):
    data = {"data": POINTS.tolist(), "labels": LABELS}
    first = mg.train(own_gan(), **data, steps=3, out=tmp_path, **QUIET)
    run = mg.load_run(tmp_path, gan=own_gan())
    assert_array_equal(run.sample(2, label=[0, 1]), first.sample(2, label=[0, 1]))
    assert "Gain" in str(mg.trace(run))
    assert mg.evaluate(run, n=50, **data).scores
    assert "built in Python" in mg.report(run).read_text(encoding="utf-8")
    assert mg.resume(tmp_path, gan=own_gan(), steps=4, **data, **QUIET).step == 4


@pytest.mark.parametrize("start", [[1.0, 1.0], np.array([1, 1]), np.ones(2)])
def test_a_parameter_of_any_type_learns(start):
    layer = Gain(start)
    mg.train(own_gan(layer), POINTS, LABELS, steps=2, **QUIET)
    assert (abs(layer.w - 1) < 0.01).all()
    assert (layer.w != 1).all()


def test_lists_give_what_arrays_give():
    def results(wrap):
        x, labels, G = wrap(POINTS), wrap(np.array(LABELS)), network()
        y, cache = G.forward(x, labels)
        yield from (y, G.predict(x, labels), G.backward(x, cache)[0])
        yield mg.Sequential(mg.ReLU()).predict(x)
        yield mg.bce_with_logits(wrap(POINTS[:, 0]), labels)[1]
        yield mg.softmax_cross_entropy(x, labels)[1]
        yield mg.discriminator_step(own_gan(), x, x, labels).loss
        yield mg.generator_step(own_gan(), x, labels).dfake
        yield mg.summary(G, x, labels)

    for found, wanted in zip(results(np.ndarray.tolist), results(np.array), strict=True):
        assert_array_equal(found, wanted)


def test_whole_numbers_do_not_round_the_targets():
    assert mg.squared_error(np.array([1, 2]), [0.5, 1.5])[0] == 0.25


@pytest.mark.parametrize("batch_size", [2, 5])
@pytest.mark.parametrize(
    "method, wrong, message",
    [
        ("forward", lambda self, x: x, "Mine.forward must return two things: y, cache"),
        ("backward", lambda self, dy, x: dy, "Mine.backward must return two things: dx, grads"),
        ("backward", lambda self, dy, x: (dy, None), "a dict"),
    ],
)
def test_a_broken_contract_is_named_before_anything_is_written(
    tmp_path, batch_size, method, wrong, message
):
    gan = own_gan(type("Mine", (Gain,), {method: wrong})())
    with pytest.raises(ValueError, match=message):
        mg.train(gan, POINTS, LABELS, steps=1, batch_size=batch_size, out=tmp_path, **QUIET)
    assert not any(tmp_path.iterdir())


class Forgetful(mg.Sequential):
    def __init__(self):
        self.first = mg.Dense(2, 2)


N = mg.Sequential(mg.Dense(2, 2))
PAIR = N.forward(POINTS)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: Forgetful().forward(POINTS), r"super\(\).__init__"),
        (lambda: network(Forgetful()), r"super\(\).__init__"),
        (lambda: N.forward(PAIR), "Unpack"),
        (lambda: N.backward(POINTS, PAIR), "y, cache ="),
        (lambda: N.backward(mg.squared_error(POINTS, 0.0), PAIR[1]), "Unpack"),
        (lambda: mg.bce_with_logits(PAIR, 1.0), "Unpack"),
        (lambda: mg.Dense(2, 2).forward(PAIR), "unpack"),
        (lambda: mg.Dense(2, 2).forward([[1.0, 2.0]]), "np.array"),
        (lambda: mg.ReLU().forward([[1.0, 2.0]]), "np.array"),
        (lambda: mg.Tanh().forward(PAIR), "unpack"),
        (lambda: network().predict(POINTS, 1), "each of its 20"),
        (lambda: mg.Adam(N).step(N.backward(POINTS, PAIR[1])), "gradients alone"),
        (lambda: mg.Adam(N.params), "network itself"),
        (lambda: own_gan(objective=mg.Hinge), r"Hinge\(\)"),
        (lambda: own_gan(objective="hinge"), r"Hinge\(\)"),
        (lambda: own_gan(g_optimizer=mg.Adam), r"Adam\(G\)"),
        (lambda: mg.GAN(N, network(mg.Dense(2, 1), mg.Sigmoid()), latent=2), "logits"),
        (lambda: mg.train("ring", callbacks=mg.Callback()), "list"),
        (lambda: mg.resume(mg.train("ring", steps=1, **QUIET)), "run.path"),
        (lambda: mg.evaluate(own_gan()), "run"),
        (lambda: mg.evaluate("nowhere"), "not a run"),
        (lambda: mg.diagnose("nowhere"), "not a run"),
    ],
)
def test_a_slip_is_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
