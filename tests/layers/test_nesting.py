"""Layers within layers, and subclasses: nothing is left out, and none goes around an override."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layers.helpers import assert_close, draws, normal, on_host

import minigan as mg
from minigan import strategies as ms

QUIET = {"progress": False, "preview_every": 0}
X = normal(6, 3, dtype=np.float32)


def generator(*middle):
    return mg.Sequential(mg.Dense(3, 3, rng=1), *middle, mg.Dense(3, 2, rng=2))


def discriminator(*middle):
    return mg.Sequential(mg.Dense(2, 3, rng=3), mg.Tanh(), *middle, mg.Dense(3, 1, rng=4))


@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_first_and_second_derivatives_of_nested_networks(data):
    x = data.draw(ms.vectors(2))
    network = data.draw(ms.nested_networks(2, classes=3))
    labels = data.draw(ms.labels(3, len(x)))
    assert mg.check_gradients(network, x, labels, points=2, inside=False).checked


@settings(max_examples=settings().max_examples // 5)
@given(D=ms.nested_networks(2, depth=1, classes=3), penalty=st.sampled_from([mg.R1R2, mg.WGANGP]))
def test_a_penalised_step_goes_through_nested_networks(D, penalty):
    gan = mg.GAN(generator(), D, latent=3, penalty=penalty(1.0))
    assert mg.check_steps(gan, normal(4, 2), np.arange(4) % 3, points=2).checked


def test_what_residual_and_skip_compute(device):
    inner, shortcut = mg.Dense(3, 2, rng=0), mg.Dense(3, 2, rng=1)
    long, short, x = inner.predict(X), shortcut.predict(X), mg.to_device(X, device)
    residual = mg.Residual(inner, shortcut=shortcut).to(device)
    assert list(residual.params) == ["body.0.W", "body.0.b", "shortcut.0.W", "shortcut.0.b"]
    assert_close(residual.predict(x), long + short, 1e-6)
    assert_close(mg.Residual(mg.Tanh()).predict(x), X + np.tanh(X), 1e-6)
    assert_close(mg.Skip(inner).predict(x), np.hstack([X, long]), 1e-6)
    with pytest.raises(ValueError, match="shortcut="):
        mg.Residual(inner).predict(x)
    with pytest.raises(ValueError, match="only once"):
        mg.Sequential(inner, mg.Skip(inner))


def test_branches_in_every_tool(device, tmp_path):
    def build():
        told = mg.Join(mg.OneHot(2)), mg.Dense(5, 3, rng=0), mg.Dropout(0.1)
        G = generator(mg.Residual(mg.BatchNorm(3), mg.Residual(*told)))
        D = discriminator(mg.Skip(mg.Dense(3, 2, rng=5), mg.Tanh()), mg.Dense(5, 3, rng=6))
        return mg.GAN(G, D, latent=3, penalty=mg.R1R2(1.0))

    data = {"data": normal(40, 2), "labels": np.arange(40) % 2, "device": device, "progress": False}
    whole = mg.train(build(), steps=6, batch_size=8, preview_every=0, **data)
    mg.train(build(), steps=3, batch_size=8, preview_every=0, out=tmp_path / "run", **data)
    run = mg.resume(tmp_path / "run", gan=build(), steps=6, **data)
    np.testing.assert_equal(on_host(run.gan.state()), on_host(whole.gan.state()))
    assert run.gan.generator.statistics["1.body.0.running_mean"].any()

    assert "1.body.1.body.1  Dense(5, 3)" in mg.summary(run)
    traced = mg.trace(run)
    rows = {layer.key: layer for layer in traced.g.through("D").layers}
    assert list(rows) == ["0", "1", "2.body.0", "2.body.1", "2", "3", "4"]
    assert_close(rows["2"].dx, rows["2"].dy[:, :3] + rows["2.body.0"].dx, 1e-6)
    assert traced.d.fate(traced.d.penalty) == "used"
    assert traced.d.penalty.second[2].grads["W"].any()
    if device == "cpu":
        assert "G.1.body.1.body.1" in mg.report(run).read_text("utf-8")


class Block(mg.Layer):
    """A user's parent, which leaves out what it is told to."""

    def __init__(self, *, gradients=True):
        self.inner, self.more, self.gradients = mg.Dense(3, 3, rng=0), [mg.BatchNorm(3)], gradients

    def forward(self, x):
        h, first = self.inner.forward(x)
        y, second = self.more[0].forward(h)
        return x + y, (first, second)

    def backward(self, dy, cache):
        dh, of_norm = self.more[0].backward(dy, cache[1])
        dx, of_inner = self.inner.backward(dh, cache[0])
        grads = mg.prefixed("inner", of_inner) | mg.prefixed("more.0", of_norm)
        return dy + dx, grads if self.gradients else {}


class WholeBlock(Block):
    def update_statistics(self, cache):
        self.more[0].update_statistics(cache[1])


class ForgetfulBlock(Block):
    def update_statistics(self, cache):
        self.inner.update_statistics(cache[0])


def test_a_child_is_trained_averaged_saved_and_sampled_with_its_statistics(device, tmp_path):
    def build():
        return mg.GAN(generator(WholeBlock()), discriminator(), latent=3)

    assert mg.check_gradients(WholeBlock(), X).checked
    run = mg.train(build(), "ring", steps=5, out=tmp_path / "run", device=device, **QUIET)
    start, end = build().state(), mg.load_run(run.path, gan=build()).gan.state()
    for key in "generator/1.inner.W", "average/1.inner.W", "generator/1.more.0.running_mean":
        assert (start[key] != end[key]).all(), key
    z = run.latents(8)
    assert_close(run.generate(z[:1]), run.generate(z)[:1], 1e-5)


@pytest.mark.parametrize(
    "block, message",
    [
        (WholeBlock(gradients=False), "inner.W"),
        (Block(), r"more.0, BatchNorm\(3\), whose statistics would never move"),
        (ForgetfulBlock(), r"more.0, BatchNorm\(3\), would never move"),
    ],
)
def test_a_parent_that_leaves_a_child_out_is_told_which(block, message):
    with pytest.raises(AssertionError, match=message):
        mg.check_gradients(block, X)
    with pytest.raises(ValueError, match=message):
        mg.train(mg.GAN(generator(block), discriminator(), latent=3), "ring", steps=1, **QUIET)


def test_a_parent_keeps_arrays_of_its_own_and_one_name_for_a_child():
    block = Block()
    block.params["gain"], block.alias = np.ones(3, np.float32), block.inner
    assert list(block.params) == ["inner.W", "inner.b", "more.0.gamma", "more.0.beta", "gain"]
    assert block.astype(np.float64).params["gain"].dtype == block.alias.W.dtype == np.float64


class Tripled(mg.Sequential):
    def forward(self, x, condition=None, *, rng=None):
        y, cache = super().forward(x, condition, rng=rng)
        return 3 * y, cache

    def backward(self, dy, cache, **needs):
        return super().backward(3 * dy, cache, **needs)


class TripledTwice(Tripled):
    def double_backward(self, v, dy, cache):
        v, grads, dx = mg.Sequential.double_backward(self, v, 3 * dy, cache)
        return 3 * v, grads, dx


class Scaled(mg.Dense):
    def forward(self, x):
        return x @ (3 * self.W) + self.b, x

    def input_gradient(self, dy, x):
        return dy @ (3 * self.W).T

    def parameter_gradients(self, dy, x):
        return {"W": 3 * x.T @ dy, "b": dy.sum(axis=0)}


def test_predict_runs_an_overridden_forward_with_the_layers_in_inference():
    layers = mg.Dense(3, 2, rng=0), mg.BatchNorm(2), mg.Dropout()
    expected = 3 * mg.Sequential(*layers).predict(X)
    assert_close(Tripled(*layers).predict(X), expected, 1e-6)
    assert_close(mg.Sequential(Tripled(*layers)).predict(X[:1]), expected[:1], 1e-6)


@pytest.mark.parametrize("case", [Tripled, TripledTwice, Scaled])
def test_a_penalty_is_that_of_the_subclass(case, device):
    def layers(last=mg.Dense):
        first = mg.Dense(2, 5, rng=0), mg.Tanh(), mg.Dropout(0.2), mg.Dense(5, 5, rng=1), mg.ReLU()
        return *first, last(5, 1, rng=2)

    D = (mg.Sequential(*layers(Scaled)) if case is Scaled else case(*layers())).astype(np.float64)
    plain, x = mg.Sequential(*layers()).astype(np.float64), normal(6, 2)
    expected, its_grads = mg.gradient_penalty(plain, x, rng=draws("cpu"))
    if device == "cpu":
        penalty, grads = mg.gradient_penalty(D, x, rng=draws("cpu"))
        assert penalty == pytest.approx(9 * expected, rel=1e-12)
        for key, gradient in grads.items():
            np.testing.assert_allclose(gradient, 9 * its_grads[key], rtol=1e-5, atol=1e-6)
    gan = mg.GAN(generator(), D, latent=3, penalty=mg.R1(1.0)).astype(np.float64).to(device)
    assert mg.check_steps(gan, x, g_step=None, points=2, tolerance=1e-5).checked
    assert mg.trace(gan, x).d.penalty.value > 0


def test_double_backward_is_not_inherited_past_a_change():
    class Cubed(mg.Tanh):
        def f(self, x):
            return np.tanh(x) ** 3

    class Mended(Cubed):
        def d2f(self, y):
            return y

    class Wide(mg.Dense):
        def __init__(self):
            super().__init__(9, 9)

    kinds = Scaled(2, 2), Tripled(), Cubed(), Mended(), Wide(), TripledTwice()
    assert [hasattr(k, "double_backward") for k in kinds] == [False] * 3 + [True] * 3


@pytest.mark.parametrize("kind", [mg.Conv2D, mg.ConvTranspose2D, mg.InstanceNorm])
def test_an_overridden_half_is_called(kind):
    class Blocked(kind):
        def input_gradient(self, dy, cache):
            return 0 * super().input_gradient(dy, cache)

    network = mg.Sequential(Blocked(2) if kind is mg.InstanceNorm else Blocked(2, 2, 3))
    y, cache = network.forward(normal(2, 4, 4, 2))
    assert not network.backward(y, cache)[0].any()


def test_a_half_that_nothing_would_call_is_refused():
    with pytest.raises(TypeError, match="Override backward"):
        type("Mine", (mg.BatchNorm,), {"input_gradient": lambda self, dy, cache: dy})


def test_a_network_follows_changes_made_after_it_was_built():
    network = mg.Sequential(mg.Dense(3, 3, rng=0), mg.Tanh())
    network.layers[1].backward = lambda dy, cache: (0 * dy, {})
    y, cache = network.forward(X)
    assert not network.backward(y, cache)[0].any()
    network.layers = (*network.layers, mg.Join(mg.OneHot(2)), mg.Dense(5, 1))
    assert network.predict(X, np.arange(6) % 2).shape == (6, 1) and "3.W" in network.params


def test_a_penalty_that_is_set_later_is_applied_or_refused():
    gan, real = mg.GAN(generator(), discriminator(), latent=3), normal(6, 2)
    gan.penalty = mg.R1(1.0)
    assert mg.discriminator_step(gan, real, X).penalty > 0
    gan = mg.GAN(generator(), discriminator(mg.BatchNorm(3)), latent=3)
    gan.penalty = mg.R1(1.0)
    with pytest.raises(ValueError, match="BatchNorm mixes"):
        mg.discriminator_step(gan, real, X)


def test_the_slope_is_in_the_units_of_x_unless_a_penalty_is_rescaled():
    plain, x = discriminator().astype(np.float64), normal(6, 2)
    D, expected = (
        mg.Sequential(mg.Rescale(scale=10.0), plain),
        mg.gradient_penalty(plain, 10 * x)[0],
    )
    assert mg.gradient_penalty(D, x)[0] == pytest.approx(100 * expected)
    for rescaled, factor in (False, 100), (True, 1):
        gan = mg.GAN(generator(), D, latent=3, penalty=mg.R1(2.0, rescaled=rescaled))
        step = mg.discriminator_step(gan, x, X, update=False)
        assert step.penalty == pytest.approx(factor * expected)
        assert mg.check_steps(gan, x, g_step=None, points=2).checked


class Centre(mg.Layer):
    mean, calls = mg.Statistic(), mg.Statistic()

    def __init__(self, momentum):
        self.mean, self.calls, self.momentum = np.zeros(2, np.float32), np.zeros(()), momentum

    def forward(self, x):
        return x - x.mean(axis=0), x.mean(axis=0)

    def backward(self, dy, cache):
        return dy - dy.mean(axis=0), {}

    def predict(self, x):
        return x - self.mean

    def update_statistics(self, cache):
        self.mean += (1 - self.momentum) * (cache - self.mean)
        self.calls += 1


@pytest.mark.parametrize("momentum", [0.5, 0.999])
def test_any_layers_statistics_are_fitted_before_sampling(momentum):
    G = mg.Sequential(generator(), mg.Rescale(scale=0.2, add=3.3), Centre(momentum))
    run = mg.train(mg.GAN(G, discriminator(), latent=3), "ring", steps=3, batch_size=256, **QUIET)
    assert abs(run.sample(4000).mean(axis=0)).max() < 0.05
    assert run.generator().layers[2].calls == G.layers[2].calls == 3


def test_samples_follow_weights_that_are_edited_in_place():
    gan = mg.GAN(generator(mg.BatchNorm(3)), discriminator(), latent=3)
    run = mg.train(gan, "ring", steps=1, **QUIET)
    before = run.sample(5)
    gan.average.params["2.b"][...] += 7
    assert_close(run.sample(5), before + 7, 1e-6)
    gan.average.params["0.b"][...] += 7  # which BatchNorm takes out again, once it is fitted anew
    assert_close(run.sample(5), before + 7, 1e-5)


def test_an_override_with_keywords_gets_what_its_parent_would():
    class Logged(mg.Sequential):
        def forward(self, *given, **named):
            return super().forward(*given, **named)

        def backward(self, *given, **named):
            return super().backward(*given, **named)

    class Quiet(mg.Dense):
        def forward(self, x, **named):
            return super().forward(x, **named)

    G = Logged(mg.Join(mg.OneHot(2)), Quiet(5, 3), mg.Dropout(), mg.BatchNorm(3), mg.Dense(3, 2))
    gan, labels = mg.GAN(G, mg.Sequential(Logged(discriminator())), latent=3), np.arange(20) % 2
    run = mg.train(gan, normal(20, 2), labels, steps=2, batch_size=4, **QUIET)
    assert (run.sample(3, label=0) != run.sample(3, label=1)).all()
    assert mg.check_gradients(G, X, labels[:6], points=2).checked


def test_children_that_compare_equal_are_still_two():
    @dataclass
    class Part(mg.Dense):
        def __post_init__(self):
            super().__init__(3, 3)

    block = WholeBlock()
    block.a, block.b = Part(), Part()
    assert {"a.W", "b.W"} <= block.params.keys()
    assert mg.check_gradients(mg.Sequential(block.a, block.b), X).checked


def test_a_penalty_finds_each_layers_slope_once_at_any_depth(monkeypatch):
    made, plain = [], mg.Dense.input_gradient
    monkeypatch.setattr(
        mg.Dense, "input_gradient", lambda self, *given: made.append(self) or plain(self, *given)
    )
    deep, short, last = mg.Dense(3, 3, rng=0), mg.Dense(3, 6, rng=1), mg.Dense(6, 1, rng=2)
    block = mg.Residual(mg.Skip(mg.Sequential(deep, mg.ReLU())), shortcut=short)
    mg.gradient_penalty(mg.Sequential(block, last), np.ones((2, 3), np.float32))
    assert made == [last, short, deep]
