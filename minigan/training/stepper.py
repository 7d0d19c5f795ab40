"""One whole training step: draw, update D, update G."""

import logging
from contextlib import AbstractContextManager
from functools import partial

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

    On a GPU the step is replayed, so the arrays that it returns are overwritten by later steps.
    """

    def __init__(
        self, gan: GAN, data: Dataset, plan: Plan, *, step: int = 0, replay: bool = True
    ) -> None:
        self.gan, self.plan, self.step = gan, plan, step
        self.latest_penalty: Array | None = None
        self._feed, self._dtype = Feed(data, plan, gan), gan.dtype
        self._clock = to_device(np.array(step, np.int64), gan.device)
        self._watch = [to_device(np.array(start, float), gan.device) for start in (2 * step, 0)]
        obstacle = _obstacle_to_replay(gan) if gan.device == "gpu" else None
        if obstacle:
            logging.getLogger("minigan").warning(
                "Running without graph replay, which is slower: %s is not marked "
                "`replayable = True`.", obstacle,
            )  # fmt: skip
        wrap = backend_for(gan.device).replayed if replay and not obstacle else lambda step: step
        self._variants = [wrap(partial(self._step, penalize)) for penalize in (False, True)]

    def running(self) -> AbstractContextManager[None]:
        layers = [*self.gan.generator.walk(), *self.gan.discriminator.walk()]
        convolutions = any(isinstance(layer, Conv2D | ConvTranspose2D) for layer in layers)
        return training(self.gan.device, convolutions=convolutions)

    def __call__(self) -> tuple[DiscriminatorStep, GeneratorStep]:
        self._feed.prepare(self.step)
        penalty = self.gan.penalty
        d, g = self._variants[penalty is not None and self.step % penalty.every == 0]()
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

    def _step(self, penalize: bool) -> tuple[DiscriminatorStep, GeneratorStep]:
        gan, rng = self.gan, random_generator(self.plan.seed, self._clock)
        z: Array = rng.standard_normal(
            (gan.d_steps + 1, self.plan.batch_size, gan.latent), dtype=self._dtype
        )
        for i in range(gan.d_steps):
            real, labels = self._feed.next(rng)
            d = discriminator_step(gan, real, z[i], labels, rng=rng, penalize=penalize)
        g = generator_step(gan, z[gan.d_steps], labels, real=real, rng=rng)
        _count_finite(*self._watch, d.loss, g.loss)
        increment(self._clock)
        return d, g


def _obstacle_to_replay(gan: GAN) -> str | None:
    optimizers = gan.g_optimizer, gan.d_optimizer
    parts = [*gan.generator.walk(), *gan.discriminator.walk(), gan.objective, gan.penalty]
    for part in (*parts, *optimizers, *(optimizer.schedule for optimizer in optimizers)):
        if part is not None and not getattr(part, "replayable", False):
            return getattr(part, "__name__", type(part).__name__)
    return None
