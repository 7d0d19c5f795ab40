"""One whole training step: draw, update D, update G."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from ..backend import (
    Array,
    backend_for,
    elementwise,
    increment,
    random_generator,
    to_device,
    training,
)
from ..backend.replay import Replay
from ..data import Dataset
from ..gan import GAN, DiscriminatorStep, GeneratorStep, discriminator_step, generator_step
from ..layers import Conv2D, ConvTranspose2D
from ..recipes import Plan
from .feed import Feed


@elementwise
def _count_finite(count: Array, poison: Array, d_loss: Array, g_loss: Array) -> None:
    """Count losses up to the first that is not finite, without the host having to look."""
    for loss in d_loss, g_loss:
        poison += loss - loss  # 0, or NaN from then on
        count += poison == 0


class Stepper:
    """Call it, inside `with stepper.running()`, to make the next step.

    With `replay`, change nothing between steps but the values in arrays. On a GPU, the arrays that
    a replayed step returns are overwritten by later steps.
    """

    def __init__(
        self, gan: GAN, data: Dataset, plan: Plan, *, step: int = 0, replay: bool = True
    ) -> None:
        self.gan, self.plan, self.step = gan, plan, step
        self.latest_penalty: Array | None = None
        self._feed = Feed(data, plan, gan)
        self._watch = [to_device(np.array(start, float), gan.device) for start in (2 * step, 0)]
        clock = to_device(np.array(step, np.int64), gan.device)
        whole = partial(_step, gan, plan, self._feed, clock, self._watch, gan.dtype)
        self._run = _replayed(whole, gan) if replay else whole

    def running(self) -> AbstractContextManager[None]:
        layers = [*self.gan.generator.walk(), *self.gan.discriminator.walk()]
        convolutions = any(isinstance(layer, Conv2D | ConvTranspose2D) for layer in layers)
        return training(self.gan.device, convolutions=convolutions)

    def __call__(self) -> tuple[DiscriminatorStep, GeneratorStep]:
        self._feed.prepare(self.step)
        penalty = self.gan.penalty
        d, g = self._run(penalty is not None and self.step % penalty.every == 0)
        self.step += 1
        if d.penalty is not None:
            self.latest_penalty = d.penalty
        return d, g

    def divergence(self) -> tuple[int, str] | None:
        """The first step with a loss that was not finite, and the network to blame."""
        good_steps, after_d_update = divmod(int(self._watch[0]), 2)
        if good_steps == self.step:
            return None
        # The loss before it was finite, so the cause is the one update that came in between.
        return good_steps + 1, "discriminator" if after_d_update else "generator"


def _step(
    gan: GAN, plan: Plan, feed: Feed, clock: Array, watch: list[Array], dtype: Any, penalize: bool
) -> tuple[DiscriminatorStep, GeneratorStep]:
    rng = random_generator(plan.seed, clock)
    z: Array = rng.standard_normal((gan.d_steps + 1, plan.batch_size, gan.latent), dtype=dtype)
    for i in range(gan.d_steps):
        real, labels = feed.next(rng)
        d = discriminator_step(gan, real, z[i], labels, rng=rng, penalize=penalize)
    g = generator_step(gan, z[gan.d_steps], labels, real=real, rng=rng)
    _count_finite(*watch, d.loss, g.loss)
    increment(clock)
    return d, g


def _replayed(step: Callable[[bool], Any], gan: GAN) -> Callable[[bool], Any]:
    """The step, with and without the penalty, in the quickest form that is safe."""
    if gan.device == "cpu":
        return Replay(step, {True, gan.penalty.every == 1} if gan.penalty else {False})
    if obstacle := _obstacle_to_replay(gan):
        logging.getLogger("minigan").warning(
            "Running without graph replay, which is slower: %s is not marked "
            "`replayable = True`.", obstacle,
        )  # fmt: skip
        return step
    graphs = [backend_for(gan.device).replayed(partial(step, case)) for case in (False, True)]
    return lambda penalize: graphs[penalize]()


def _obstacle_to_replay(gan: GAN) -> str | None:
    optimizers = gan.g_optimizer, gan.d_optimizer
    parts = [*gan.generator.walk(), *gan.discriminator.walk(), gan.objective, gan.penalty]
    for part in (*parts, *optimizers, *(optimizer.schedule for optimizer in optimizers)):
        if part is not None and not getattr(part, "replayable", False):
            return getattr(part, "__name__", type(part).__name__)
    return None
