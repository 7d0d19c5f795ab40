import copy
import gc
import json

import numpy as np
import pytest
from click.testing import CliRunner

import minigan as mg
from minigan.cli import main
from minigan.study.trace import trace

RNG = np.random.default_rng(0)
REAL, Z = RNG.normal(size=(4, 2)), RNG.normal(size=(4, 3))


class Cube(mg.Layer):
    """Only forward and backward, and it writes into its argument."""

    def forward(self, x):
        before = x.copy()
        x **= 3
        return x, before

    def backward(self, dy, x):
        return 3 * x * x * dy, {}

    def __repr__(self):
        return "<script>$x_$"


def small_gan(*middle, **options):
    squash = mg.Tanh()  # one object in several places
    G = mg.Sequential(mg.Dense(3, 5, rng=1), squash, mg.Dense(5, 2, rng=2), squash)
    D = mg.Sequential(mg.Dense(2, 4, rng=3), *middle, squash, mg.Dense(4, 1, rng=4))
    return mg.GAN(G, D, latent=3, **options).astype(np.float64)


def finite_differences(loss, array):
    slopes = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        start = array[index]
        array[index] = start + 1e-6
        above = loss()
        array[index] = start - 1e-6
        slopes[index] = (above - loss()) / 2e-6
        array[index] = start
    return slopes


GANS = {
    "plain": lambda: small_gan(),
    "penalised": lambda: small_gan(objective=mg.Relativistic(), penalty=mg.R1R2(2.0)),
    "batch norm": lambda: small_gan(mg.BatchNorm(4)),
    "own layer": lambda: small_gan(Cube()),
}


@pytest.mark.parametrize("kind", GANS)
def test_traced_gradients_are_the_applied_ones_and_nothing_changes(kind):
    gan = GANS[kind]()
    before = copy.deepcopy(gan.state())
    traced = trace(gan, REAL, Z)
    assert all(np.array_equal(before[name], array) for name, array in gan.state().items())

    d, g = mg.discriminator_step(gan, REAL, Z), mg.generator_step(gan, Z, real=REAL)
    for step, result, network in (traced.d, d, gan.discriminator), (traced.g, g, gan.generator):
        assert step.loss == result.loss
        assert list(step.applied) == [step.player]
        for name, gradient in result.grads.items():
            assert np.array_equal(step.applied[step.player][name], gradient)
            assert np.array_equal(step.after[step.player][name], network.params[name])
    assert np.array_equal(traced.dfake, g.dfake) and np.array_equal(traced.fake, g.fake)
    assert traced.d.changed("G") == traced.g.changed("D") == []


@pytest.mark.parametrize("kind", GANS)
def test_each_layers_gradients_match_finite_differences(kind):
    gan = GANS[kind]()
    traced = trace(gan, REAL, Z)
    mg.discriminator_step(gan, REAL, Z)
    real_logits = gan.discriminator.forward(REAL)[0]
    layers = [*gan.generator.layers, *gan.discriminator.layers]
    notes = [*traced.g.through("G").layers, *traced.g.through("D").layers]
    for i, note in enumerate(notes):
        x = note.x.copy()

        def loss(x=x, rest=layers[i:]):
            logits = mg.Sequential(*rest).forward(x.copy())[0]
            return gan.objective.generator_loss(logits, real_logits)[0]

        if i:
            assert np.allclose(note.dx, finite_differences(loss, x), atol=1e-8)
        for name, gradient in note.grads.items():
            assert np.allclose(
                gradient, finite_differences(loss, layers[i].params[name]), atol=1e-8
            )


def test_the_penalty_is_kept_apart_from_the_loss():
    gan = GANS["penalised"]()
    step = trace(gan, REAL, Z).d
    without = trace(small_gan(objective=mg.Relativistic()), REAL, Z).d
    for ours, plain in zip(step.through("D").layers, without.through("D").layers, strict=True):
        assert np.array_equal(ours.dy, plain.dy)
    assert step.fate(step.penalty) == step.fate(step.through("D")) == "used"

    both = step.through("D")[0].x
    slope = finite_differences(lambda: gan.discriminator.forward(both)[0].sum(), both)
    assert np.allclose(step.penalty.slope[0].dx, slope, atol=1e-8)
    W = gan.discriminator.params["0.W"]
    dW = finite_differences(lambda: 2 * mg.gradient_penalty(gan.discriminator, both)[0], W)
    assert np.allclose(step.penalty.second[0].grads["W"] + step.penalty.curvature[0].grads["W"], dW)


def test_wgan_gps_own_forward_pass_is_not_the_losss():
    step = trace(small_gan(objective=mg.Wasserstein(), penalty=mg.WGANGP(10)), REAL, Z).d
    assert [made.batch for made in step.forward] == ["z", "real and fake"]
    assert step.penalty.slope[0].dx.shape == REAL.shape


@pytest.mark.parametrize(("objective", "size"), [(mg.Minimax(), 2.06e-9), (mg.NonSaturating(), 1)])
def test_the_signal_at_a_logit_of_minus_20(objective, size, device):
    gan = small_gan(objective=objective).astype(np.float32)
    gan.discriminator.params["2.W"][...], gan.discriminator.params["2.b"][...] = 0, -20
    traced = trace(gan.to(device), REAL, Z)
    top = traced.to_dict()["generator_step"]["backward"][0]["layers"][0]
    assert top["dy"] == pytest.approx(size, rel=0.01)
    assert f"mean logit -20, |dL/dlogit| {size:.3g} per sample" in traced.table()


def fates(traced, step):
    passes = traced.to_dict()[step]["backward"]
    return [[layer["fate"] for layer in made["layers"] if layer["fate"]] for made in passes]


def test_what_is_used_dropped_and_skipped():
    traced = trace(GANS["batch norm"](), REAL, Z)
    assert fates(traced, "discriminator_step") == [["used"] * 3] * 2
    assert fates(traced, "generator_step") == [["skipped", "dropped", "skipped"], ["used"] * 2]


def test_steps_with_bugs_are_shown_as_they_are():
    def forgets_the_real_half(gan, real, z, condition, rng):
        D = gan.discriminator
        (a, real_cache), (b, fake_cache) = D.forward(real), D.forward(gan.generator.predict(z))
        _, dreal, dfake = gan.objective.discriminator_loss(a, b)
        _, grads = D.backward(dreal, real_cache)
        _, grads = D.backward(dfake, fake_cache)
        gan.d_optimizer.step(grads)

    def climbs_and_trains_d(gan, z, condition, real, rng):
        fake, g_cache = gan.generator.forward(z)
        logits, d_cache = gan.discriminator.forward(fake)
        dfake, d_grads = gan.discriminator.backward(
            gan.objective.generator_loss(logits)[1], d_cache
        )
        dfake *= -1
        gan.g_optimizer.step(
            {k: 2 * g for k, g in gan.generator.backward(dfake, g_cache)[1].items()}
        )
        gan.d_optimizer.step(d_grads)

    traced = trace(small_gan(), REAL, Z, d_step=forgets_the_real_half, g_step=climbs_and_trains_d)
    assert fates(traced, "discriminator_step") == [["dropped"] * 2, ["used"] * 2]
    assert fates(traced, "generator_step") == [["used"] * 2, ["altered"] * 2]
    assert np.array_equal(traced.dfake, -traced.g.through("D")[0].dx)
    assert traced.g.changed("D") and traced.g.loss > 0


def test_dead_and_saturated_units():
    gan = small_gan(mg.ReLU())
    gan.discriminator.params["0.b"][...] = [-50, 50, 50, 0]
    _, relu, tanh, _ = trace(gan, REAL, Z).d.through("D").layers
    assert relu.dead == 0.25 and relu.saturated == np.mean(relu.x <= 0)
    assert tanh.dead == 0.5


def test_a_tiny_network_prints_every_number():
    G, D = mg.Sequential(mg.Dense(1, 1)), mg.Sequential(mg.Dense(1, 1))
    G.params["0.W"][...], D.params["0.W"][...] = 2, 3
    traced = trace(mg.GAN(G, D, latent=1, d_optimizer=mg.SGD(D, lr=0)), [[1.0]], [[0.0]])
    assert "dy = [[-0.5]]\n  D.0 Dense(1, 1)\n    dx = [[-1.5]]" in str(traced)
    assert "db (used) = [-1.5]" in str(traced)
    assert "number by number" not in str(trace("ring"))


def test_names_stay_text_and_broken_numbers_are_shown(tmp_path):
    gan = small_gan(Cube())
    traced = trace(gan, REAL, Z)
    assert "<script>" not in traced._repr_html_() and "&lt;script&gt;" in traced._repr_html_()
    traced.figure().savefig(tmp_path / "trace.png", dpi=30)
    gan.generator.params["0.W"][...] = np.nan
    broken = trace(gan, REAL, Z)
    assert "nan" in str(broken)
    assert json.loads(broken.to_json())["generator_step"]["loss"] is None
    broken.figure().savefig(tmp_path / "broken.png", dpi=30)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["rnig"], {}, "neither a run's folder nor"),
        ([small_gan()], {}, "needs a batch of real"),
        ([small_gan(), REAL, Z[:2]], {}, "z must have shape"),
        ([small_gan(), REAL.astype(np.uint8)], {}, "must be floats"),
        ([small_gan(), REAL], {"gamma": 1}, "Only a recipe's"),
        (["ring"], {"batch_size": 10**9}, "at most 4,096"),
    ],
)
def test_mistakes_are_named(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        trace(*arguments, **options)


def test_a_convolutional_conditional_recipe():
    pictures = RNG.integers(0, 256, (8, 8, 8, 3), np.uint8)
    options = {"conditional": True, "width": 2, "spectral_norm": True, "batch_size": 4}
    traced = trace("dcgan", data=pictures, labels=np.arange(8) % 2, **options)
    assert traced.dfake.shape == (4, 8, 8, 3)
    assert set(fates(traced, "discriminator_step")[0]) == {"used"}


def test_the_command_prefers_a_run_to_the_recipe_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "ring, untrained" in CliRunner().invoke(main, ["trace", "ring"]).output
    mg.train("ring", steps=2, out="ring", progress=False, preview_every=0)
    result = CliRunner().invoke(main, ["trace", "ring", "--json", "--out", "new/trace.png"])
    assert json.loads(result.stdout)["title"].startswith("ring at step 2")
    assert (tmp_path / "new/trace.png").is_file()


def test_a_trace_frees_its_copy_without_waiting_for_the_garbage_collector():
    def networks():
        return sum(type(thing) is mg.Sequential for thing in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = networks()
        trace("gaussian", batch_size=2)
        assert networks() == before
    finally:
        gc.enable()
