"""Assignment 2: the two players' losses and steps."""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...backend import Array
from ...gan import GAN, Minimax, NonSaturating, discriminator_step, generator_step
from ...layers import Embedding, Join, OneHot, Sequential
from ...optim import SGD
from ..exercise import Case, Exercise, Results, both_passes, numbers, returned, sizes
from .basics import NETWORKS, in_a_row, tiny_network

CLASSES = 3
ALL_BUT_THE_STEPS = (
    *(*NETWORKS, "minigan.backend", "minigan.losses", "minigan.optim"),
    *("minigan.gan.model", "minigan.gan.objectives", "minigan.gan.penalties"),
)


def _objective_cases(rng: np.random.Generator) -> Iterator[Case]:
    for n, scale, hint in [
        (1, 1, "Which target, 0 or 1, does each term use, and with which sign?"),
        (sizes(rng, 1)[0], 2, "One sample works. Each term is a mean over its own batch."),
        (4, 500, "The logits are huge here. Work with logits, never with probabilities."),
    ]:
        real, fake = scale * numbers(rng, n, 1), scale * numbers(rng, n, 1)
        yield Case({"loss": "discriminator_loss", "real_logits": real, "fake_logits": fake}, hint)
        for loss in "minimax_loss", "non_saturating_loss":
            yield Case({"loss": loss, "fake_logits": fake}, hint)


def _run_objective(module: Any, loss: str, **logits: Array) -> Results:
    gradients = [f"d{name}" for name in logits]
    value, *given = returned(getattr(module, loss)(*logits.values()), "loss", *gradients)
    yield loss, value
    for name, array in zip(gradients, given, strict=True):
        yield f"{loss}'s {name}", array


def _step_cases(rng: np.random.Generator, *, real: bool) -> Iterator[Case]:
    for (n, latent, width), labelled, objective, hint in [
        ((1, 1, 1), False, "non-saturating", ""),
        (sizes(rng, 3), False, "non-saturating", "The objective's gradient already holds 1/N."),
        (sizes(rng, 3), False, "minimax", "This GAN has another objective. Use gan.objective."),
        (sizes(rng, 3), True, "non-saturating", "Every forward pass needs the labels."),
    ]:
        values = {"objective": objective, "width": width, "seed": int(rng.integers(1000))}
        values["z"] = numbers(rng, n, latent)
        values |= {"real": numbers(rng, n, width)} if real else {}
        yield Case(values | ({"labels": rng.integers(CLASSES, size=n)} if labelled else {}), hint)


def _run_step(
    module: Any, objective: str, width: int, seed: int, z: Array, real: Array = None,
    labels: Array = None,
) -> Results:  # fmt: skip
    join, code = ([], 0) if labels is None else ([Join(OneHot(CLASSES))], CLASSES)
    G = Sequential(*join, *tiny_network((z.shape[1] + code, 5, width), seed))
    D = Sequential(*join, *tiny_network((width + code, 4, 1), seed + 1))
    # With plain descent at a rate of 1, how far a weight moves is the gradient that was applied.
    gan = GAN(
        G, D, latent=z.shape[1], g_optimizer=SGD(G, lr=1), d_optimizer=SGD(D, lr=1),
        objective=Minimax() if objective == "minimax" else NonSaturating(), average=False,
    )  # fmt: skip
    before = {"G": in_a_row(G.params, G.params), "D": in_a_row(D.params, D.params)}
    if real is None:
        learner, other, loss = "G", "D", module.generator_step(gan, z, labels)
    else:
        learner, other, loss = "D", "G", module.discriminator_step(gan, real, z, labels)
    moved = {n: before[n] - in_a_row(net.params, net.params) for n, net in (("G", G), ("D", D))}
    yield "the loss", loss
    yield f"the gradient that {learner} was given", moved[learner]
    if moved[other].any():
        yield f"{other}'s weights changed in {learner}'s step. Only {learner} may learn here."


def _conditioning_cases(rng: np.random.Generator) -> Iterator[Case]:
    width, features, classes = sizes(rng, 3)
    for labels, shape, hint in [
        (np.array([1]), (1, 1, 2), "x comes first in y, and the label's row after it."),
        (rng.permutation(classes), (width, features, classes), "Where does dy split in two?"),
        (np.array([1, 1, 0]), (1, 1, 2), "A label comes twice here, and both samples count."),
        (rng.integers(classes, size=9), (width, features, classes), ""),
    ]:
        n, (w, f, c) = len(labels), shape
        values = {"x": numbers(rng, n, w), "labels": labels, "W": numbers(rng, c, f)}
        yield Case(values | {"dy": numbers(rng, n, w + f)}, hint)


def _run_conditioning(module: Any, x: Array, labels: Array, W: Array, dy: Array) -> Results:
    return both_passes(module.JoinLabel(*W.shape), x, dy, labels, W=W)


class LibraryJoinLabel(Embedding):
    """`Join(Embedding(...))`, with its table under the exercise's name."""

    def forward(self, x: Array, condition: Array = None) -> tuple[Array, Any]:
        table = Embedding(*self.W.shape)
        table.W = self.W
        join = Join(table)
        y, cache = join.forward(x, condition)
        return y, (join, cache)

    def backward(self, dy: Array, cache: Any) -> tuple[Array, dict[str, Array]]:
        dx, grads = cache[0].backward(dy, cache[1])
        return dx, {"W": grads["0.W"]}


LIBRARY = SimpleNamespace(
    discriminator_loss=NonSaturating().discriminator_loss,
    minimax_loss=Minimax().generator_loss,
    non_saturating_loss=NonSaturating().generator_loss,
    discriminator_step=lambda *arguments: discriminator_step(*arguments).loss,
    generator_step=lambda *arguments: generator_step(*arguments).loss,
    JoinLabel=LibraryJoinLabel,
)
_exercise = partial(Exercise, assignment=2, reference=LIBRARY)

EXERCISES = [
    _exercise(
        name="objectives", points=4, cases=_objective_cases, run=_run_objective, needs=("a1_bce",)
    ),
    _exercise(
        name="d_step",
        points=6,
        cases=partial(_step_cases, real=True),
        run=_run_step,
        may_call=ALL_BUT_THE_STEPS,
        hints={
            "the gradient that D was given": "Do the real and the fake half both count, each "
            "with its own cache, in a single update?"
        },
    ),
    _exercise(
        name="g_step",
        points=8,
        cases=partial(_step_cases, real=False),
        run=_run_step,
        may_call=ALL_BUT_THE_STEPS,
        hints={
            "the gradient that G was given": "G's output is D's input. Which of D's gradients "
            "is the one that G needs? Do you update G exactly once?"
        },
    ),
    _exercise(name="conditioning", points=3, cases=_conditioning_cases, run=_run_conditioning),
]
