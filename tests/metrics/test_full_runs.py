"""What the recipes must reach at full length. Each run is trained once and shared."""

import tracemalloc
from functools import cache

import numpy as np
import pytest

import minigan as mg
from minigan.study import latent
from minigan.study.diagnoses import Diagnoses
from minigan.study.metrics import evaluate, read_digits

pytestmark = pytest.mark.slow
each_seed = pytest.mark.parametrize("seed", [0, 1, 2])


@cache
def trained(recipe, seed):
    length = {"epochs": 30} if recipe == "mnist-classic" else {}
    watcher = Diagnoses()
    run = mg.train(recipe, seed=seed, callbacks=[watcher], progress=False, **length)
    return run, evaluate(run), watcher.found


def score(recipe, seed, name):
    return trained(recipe, seed)[1].scores[name].generated


@each_seed
@pytest.mark.parametrize("recipe", ["gaussian", "ring", "grid", "mnist", "cgan"])
def test_no_false_alarm(recipe, seed):
    run, result, found = trained(recipe, seed)
    assert not found
    assert not result.flags
    if run.examples.is_pictures:
        assert (run.step - 1) * run.settings.batch_size * run.gan.d_steps <= 30 * 60_000


@each_seed
def test_cgan_obeys(seed):
    assert score("cgan", seed, "obedience") >= 0.99
    assert min(score("cgan", seed, "class_obedience")) >= 0.95


@each_seed
def test_cgan_is_good_at_half_its_length(seed):
    run = mg.train("cgan", steps=7000, seed=seed, progress=False)
    assert evaluate(run).scores["distance"].generated <= 0.45


@each_seed
def test_mnist_draws_every_digit_and_beats_the_classic_tenfold(seed):
    assert min(score("mnist", seed, "shares")) >= 0.08
    assert score("mnist", seed, "distance") <= 0.8
    assert score("mnist", seed, "distance") <= score("mnist-classic", seed, "distance") / 10


@pytest.mark.parametrize("recipe", ["ring-classic", "mnist-classic"])
def test_the_classics_are_diagnosed_when_they_collapse(recipe):
    def collapsed(seed):
        if recipe == "ring-classic":
            return score(recipe, seed, "modes") <= 6
        return min(score(recipe, seed, "shares")) < 0.02

    seeds = list(filter(collapsed, range(3)))
    assert seeds
    assert all("mode-collapse" in trained(recipe, seed)[2] for seed in seeds)


@pytest.mark.parametrize("measure", [latent.thickness, latent.slant])
def test_a_sweep_is_steady_and_keeps_the_class(measure):
    run = trained("cgan", 0)[0]
    sheets = [latent.sweep(run, measure, n=200, steps=5, seed=seed) for seed in range(10, 20, 2)]
    pictures = np.concatenate([sheet.pictures for sheet in sheets]).reshape(-1, 28, 28, 1)
    values, digits = measure(pictures).reshape(-1, 5), read_digits(pictures).digits.reshape(-1, 5)
    assert np.mean((np.diff(values) > 0).all(axis=1)) >= 0.9
    assert np.mean((digits == digits[:, 2:3]).all(axis=1)) >= 0.9


def test_ten_thousand_digits_fit_in_memory():
    run = mg.train("cgan", steps=1, progress=False)
    tracemalloc.start()
    try:
        result = evaluate(run, parzen=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.samples == 10_000
    assert result.scores["parzen"].real == pytest.approx(241.2, abs=0.05)
    assert peak < 700e6


def test_gaussian_lands_on_its_target():
    errors = [
        max(
            abs(score("gaussian", seed, "mean")[0] - 3),
            abs(score("gaussian", seed, "std")[0] - 0.5),
        )
        for seed in range(10)
    ]
    assert sum(error <= 0.05 for error in errors) >= 9


@pytest.mark.parametrize("recipe, modes, seeds", [("ring", 8, 5), ("grid", 24, 4)])
def test_the_mixtures_keep_their_modes(recipe, modes, seeds):
    assert sum(score(recipe, seed, "modes") >= modes for seed in range(5)) >= seeds
