"""The CPU replays a small step, but only when that changes nothing except its speed."""

import cProfile
import pstats
import random
import sys

import numpy as np
import pytest
from numpy.testing import assert_equal

import minigan as mg
from minigan.backend import cpu, primitives
from minigan.backend.replay import rehearsed
from minigan.layers import dense
from minigan.training import Stepper

STEPS = 12
PICTURES = np.random.default_rng(0).integers(0, 256, (40, 8, 8, 1), np.uint8)
DIGITS = {
    "data": PICTURES,
    "labels": np.arange(40) % 3,
    "g_hidden": (12,),
    "d_hidden": (12, 8, 6, 4),
}
REPLAYED = [
    *((f"{toy}{kind}", {}) for toy in ("gaussian", "ring", "grid") for kind in ("", "-classic")),
    ("gaussian", {"objective": "wasserstein", "penalty": "wgan-gp", "d_steps": 2}),
    ("gaussian", {"objective": "hinge", "penalty": "r1", "schedule": "cosine"}),
    ("gaussian-classic", {"objective": "least-squares", "clip": 0.1, "instance_noise": 0.1}),
    ("gaussian-classic", {"objective": "minimax", "optimizer": "sgd", "spectral_norm": True}),
    ("cgan-classic", DIGITS | {"optimizer": "rmsprop", "batch_size": 6}),
    ("cgan", DIGITS | {"batch_size": 6, "flip": True}),
]


def stepper_for(name="gaussian-classic", *, replay=True, **settings):
    recipe, data = mg.prepare(name, **settings)
    return Stepper(mg.build_gan(recipe, data), data, recipe, replay=replay)


def advance(stepper, steps=STEPS):
    with stepper.running():
        return [stepper() for _ in range(steps)]


@pytest.mark.parametrize("name, settings", REPLAYED)
def test_a_replay_gives_the_same_bits_without_the_layers(name, settings, monkeypatch):
    plain, quick = (stepper_for(name, replay=replay, **settings) for replay in (False, True))
    expected, found = advance(plain, 270), advance(quick, STEPS)  # past the feed's first plan
    monkeypatch.delattr(mg.Dense, "forward")
    found += advance(quick, 270 - STEPS)
    for wanted, got in zip(expected[::13], found[::13], strict=True):
        assert_equal([step._asdict() for step in got], [step._asdict() for step in wanted])
    assert_equal(quick.gan.state(), plain.gan.state())


def test_a_replay_notices_divergence_at_the_same_step():
    steppers = [stepper_for(replay=replay) for replay in (False, True)]
    for stepper in steppers:
        advance(stepper)
        stepper.gan.generator.params["0.W"][0, 0] = np.nan
        advance(stepper)
    assert [stepper.divergence() for stepper in steppers] == [(STEPS + 1, "generator")] * 2


class Counting(mg.ReLU):
    replayable = True  # a promise about GPUs only
    calls = 0

    def forward(self, x):
        assert type(x) is np.ndarray
        Counting.calls += 1
        return super().forward(x)


def test_a_users_layer_runs_on_every_step(monkeypatch):
    monkeypatch.setattr(Counting, "calls", 0)
    G = mg.Sequential(mg.Dense(2, 4), Counting(), mg.Dense(4, 1))
    recipe, data = mg.prepare("gaussian-classic")
    advance(Stepper(mg.GAN(G, mg.Sequential(mg.Dense(1, 1)), latent=2), data, recipe))
    assert Counting.calls == 2 * STEPS


@pytest.mark.parametrize(
    "owner, name", [(mg.Dense, "forward"), (dense, "matmul"), (cpu, "concatenate")]
)
def test_a_patched_function_sees_every_step(owner, name, monkeypatch):
    original, calls = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or original(*a, **k))
    stepper = stepper_for()
    advance(stepper)
    calls.clear()
    advance(stepper, 1)
    assert calls


@pytest.mark.parametrize("module", ["copy_of_layers", "abc_gan", "minigan_extras", "__main__"])
def test_a_users_file_is_not_taken_for_a_library_by_its_name(module, monkeypatch):
    names = {"__name__": module, "calls": []}
    exec("def forward(self, x):\n calls.append(x)\n return x, x", names)
    monkeypatch.setattr(mg.ReLU, "forward", names["forward"])
    advance(stepper_for())
    assert len(names["calls"]) == 8 * STEPS


def edit(monkeypatch, line):
    """As if a reader had added a line to Dense.forward in their copy of minigan."""
    names = vars(dense) | {"LOG": [], "COUNT": 0, "random": random, "sys": sys}
    exec(f"def forward(self, x):\n {line}\n return matmul(x, self.W, add=self.b), x", names)
    monkeypatch.setattr(mg.Dense, "forward", names["forward"])
    return names


@pytest.mark.parametrize(
    "line",
    [
        "print(x.shape)",
        "sys.stdout.write('.')",
        "import logging; logging.getLogger('minigan').warning('here')",
        "if (x > 3.9).sum(): print('large')",
        "if float(x[0, 0]) > 1: x = x * 0.5",
        "x = x * (1 + 0.1 * len(x[x > 1]) / x.size)",
        "LOG.append(x)",
        "global COUNT; COUNT += 1",
        "self.calls = getattr(self, 'calls', 0) + 1; x = x * (0.5 if self.calls > 9 else 1)",
        "vars(self).setdefault('seen', []).append(x)",
        "self.last = x",
        "x = x + np.random.normal(size=x.shape).astype(x.dtype)",
        "if np.random.rand() < 0.05: x = -x",
        "if random.random() < 0.05: x = -x",
        "y = np.zeros(x.shape, x.dtype); y += x; x = y",
        "x = np.where(x > 1, x / 2, x)",
    ],
)
def test_a_line_added_to_the_source_works_on_every_step(line, monkeypatch, capsys, caplog):
    outcomes = []
    for replay in False, True:
        names, stepper = edit(monkeypatch, line), stepper_for(replay=replay)
        random.seed(1)
        np.random.seed(1)  # noqa: NPY002 (it is what the added lines draw from)
        caplog.clear()
        advance(stepper)
        layer = stepper.gan.generator.layers[0]
        kept = [getattr(layer, name, None) for name in ("seen", "last")]
        said = capsys.readouterr().out, caplog.text
        outcomes.append([stepper.gan.state(), said, names["LOG"], names["COUNT"], kept])
    assert_equal(*outcomes)


def test_a_print_added_to_a_primitive_works_on_every_step(monkeypatch, capsys):
    names = dict(vars(primitives))
    exec(
        "def matmul(a, b, *, add=None):\n print()\n return backends[type(a)].matmul(a, b, add)",
        names,
    )
    monkeypatch.setattr(dense, "matmul", names["matmul"])
    advance(stepper_for(replay=False), 1)
    each = capsys.readouterr().out
    advance(stepper_for())
    assert capsys.readouterr().out == each * STEPS != ""


def test_a_debugger_attached_in_mid_run_reaches_the_layers():
    stepper, seen, before = stepper_for(), set(), sys.gettrace()
    advance(stepper)
    sys.settrace(lambda frame, *_: seen.add(frame.f_code))
    try:
        advance(stepper, 1)
    finally:
        sys.settrace(before)
    assert mg.Dense.forward.__code__ in seen


def test_a_profiler_sees_every_step():
    stepper = stepper_for()
    with cProfile.Profile() as profile:
        advance(stepper)
    assert pstats.Stats(profile).get_stats_profile().func_profiles["generator_step"].ncalls == "12"


def test_a_users_callback_may_change_anything():
    class Freeze(mg.Callback):
        def on_log(self, run, row):
            if run.step == 5:
                run.gan.g_optimizer = mg.SGD(run.gan.generator, lr=0)
                self.weights = {name: w.copy() for name, w in run.gan.generator.params.items()}

    freeze = Freeze()
    options = {"device": "cpu", "progress": False, "steps": STEPS, "log_every": 1}
    run = mg.train("gaussian-classic", callbacks=[freeze], **options)
    assert_equal(dict(run.gan.generator.params), freeze.weights)


def test_a_hook_set_on_a_plain_callback_counts_as_the_users():
    callback, weights = mg.Callback(), []

    def freeze(run, row):
        if run.step >= 5:
            run.gan.g_optimizer.eps = 1e30
            weights.append(run.gan.generator.params["0.W"].copy())

    callback.on_log = freeze
    options = {"device": "cpu", "progress": False, "steps": STEPS, "log_every": 1}
    mg.train("gaussian-classic", callbacks=[callback], **options)
    assert_equal(weights[-1], weights[0])


class Annealing(mg.R1):
    def __call__(self, network, *rest):
        network.layers[1].slope /= 2
        return super().__call__(network, *rest)


@pytest.mark.parametrize("first", [0, 1])
def test_a_users_penalty_reaches_the_steps_that_it_sits_out(first):
    recipe, data = mg.prepare("gaussian-classic", slope=0.5)
    gans = [mg.build_gan(recipe, data) for _ in range(2)]
    for gan, replay in zip(gans, (False, True), strict=True):
        gan.penalty = Annealing(1.0, every=4)
        advance(Stepper(gan, data, recipe, step=first, replay=replay))
    assert gans[1].discriminator.layers[1].slope == 0.5 / 8
    assert_equal(gans[1].state(), gans[0].state())


def test_train_replays_with_its_own_callbacks(tmp_path, monkeypatch):
    replays = []

    def counted(step):
        function = rehearsed(step)
        return lambda: replays.append(step) or function()

    monkeypatch.setattr("minigan.backend.replay.rehearsed", counted)
    mg.train("gaussian-classic", steps=STEPS, out=tmp_path, device="cpu", progress=False)
    assert len(replays) == STEPS - 2


def test_a_cache_from_before_replayed_training_is_refused():
    stepper = stepper_for()
    y, cache = stepper.gan.generator.forward(np.ones((2, 4)))
    advance(stepper)
    with pytest.raises(ValueError, match="before the network's parameters were updated"):
        stepper.gan.generator.backward(y, cache)
