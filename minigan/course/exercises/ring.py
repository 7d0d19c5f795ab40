"""Curing a collapsed ring. The student gives settings, and the marker trains with them."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...backend import Array
from ...data import TOYS
from ...recipes import build_gan, prepare
from ...study.previews import plot_points
from ...training import Run, fit
from ..exercise import Answer, Case, Exercise, Results, Verdict, WrongForm

# The seed is fixed too: settings that worked in practice must not fail in the final marking.
FIXED: dict[str, Any] = {
    "steps": 1500,
    "decay_steps": 1500,
    "batch_size": 128,
    "g_hidden": (48, 48),
    "d_hidden": (48, 48),
    "seed": 0,
}
FREE = (
    *("objective", "penalty", "gamma", "spectral_norm", "instance_noise", "average"),
    *("g_lr", "d_lr", "beta1", "beta2", "schedule"),
)
CLOSE_ENOUGH = 0.7  # the share of samples that must lie on a mode


def try_ring(settings: dict[str, Any], picture: str | None = None) -> str:
    """Train as the marker does, and say how it went."""
    samples = _samples(_as_text(settings))
    if picture:
        plot_points(samples, _real()).savefig(picture)
    return _verdict(samples).lines[0]


def _as_text(settings: Any) -> str:
    if not isinstance(settings, dict):
        raise WrongForm("settings() should return a dictionary.")
    return json.dumps(settings, sort_keys=True, default=float)


@lru_cache(maxsize=8)
def _samples(text: str) -> Array:
    settings = json.loads(text)
    for name in sorted(settings.keys() - set(FREE)):
        raise ValueError(f"{name!r} is not yours to set. Choose from: {', '.join(FREE)}.")
    recipe, data = prepare("ring-classic", **FIXED, **settings)
    run = Run.start(build_gan(recipe, data), recipe, data)
    fit(run, progress=False)
    return run.sample(4000)


def _real() -> Array:
    return TOYS["ring"].sample(2000, np.random.default_rng(0))


def _verdict(samples: Array) -> Verdict:
    from ...study.metrics import mode_coverage

    modes, close = mode_coverage(samples, TOYS["ring"])
    share = 0.0 if modes < 6 else 0.25 if modes < 8 else 0.5 if close < CLOSE_ENOUGH else 1.0
    line = f"{modes} of 8 modes, with {close:.0%} of the samples on a mode."
    goal = f" Full marks need all 8, and {CLOSE_ENOUGH:.0%}." if share < 1 else ""
    return Verdict(share, [line + goal])


def _run(module: Any) -> Results:
    yield "settings", _as_text(module.settings())


@dataclass(frozen=True, kw_only=True)
class Ring(Exercise):
    def judge(self, seed: int, answers: list[Answer], submitted: str) -> Verdict:
        if answers[0].error:
            return Verdict(0, [answers[0].error])
        try:
            return _verdict(_samples(answers[0].results["settings"]))
        except (ValueError, TypeError) as error:
            return Verdict(0, [f"Your settings could not be trained: {error}"])


RING = Ring(name="ring", assignment=4, points=4, cases=lambda rng: [Case({})], run=_run)
