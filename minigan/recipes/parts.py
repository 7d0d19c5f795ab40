"""The pieces that recipes' networks and games are built from."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .. import initializers
from ..backend import Array
from ..data import Dataset
from ..gan import GAN, OBJECTIVES, R1, R1R2, R2, WGANGP, Game
from ..layers import (
    Conv2D,
    ConvTranspose2D,
    Dense,
    Flatten,
    GaussianNoise,
    Join,
    Layer,
    LeakyReLU,
    OneHot,
    RandomColour,
    RandomCutout,
    RandomShift,
    ReLU,
    Rescale,
    Sequential,
    SpectralNorm,
    Upsample2D,
)
from ..optim import SGD, Adam, CosineDecay, LinearDecay, Optimizer, RMSprop
from .settings import Recipe
from .units import mean_and_std

MOST_PARAMETERS = 250_000_000
TOY_SPREAD = math.sqrt(2)  # the ring's std, which the toy recipes are tuned for
MOST_STDS = 16  # between a condition's extremes, so that a rare tag does not become huge
INITIALIZERS = {
    "glorot": initializers.glorot,
    "he": initializers.he,
    "normal": initializers.normal(0.02),
    "fan-in": initializers.fan_in_uniform,
}
PENALTIES = {"r1": R1, "r2": R2, "r1r2": R1R2, "wgan-gp": WGANGP}
SCHEDULES = {"linear": LinearDecay, "cosine": CosineDecay}


def _standardising(mean: Any, unit: Any) -> Layer:
    """A constant column, whose unit is 0, is ignored."""
    return Rescale(subtract=mean, scale=1 / np.where(unit > 0, unit, np.inf))


class Parts:
    """Layers, optimisers and rules as a recipe sets them, sized to the data."""

    def __init__(self, recipe: Recipe, data: Dataset) -> None:
        self.recipe, self.data, self.shape = recipe, data, data.sample_shape
        self.rng, self.parameters = np.random.default_rng(recipe.seed), 0
        self.classes = self.code_size = 0
        self.in_own_units = not data.is_pictures and data.toy is None  # a user's points
        if recipe.conditional:
            if data.labels is None:
                raise ValueError(
                    "A conditional GAN needs labels, and this data has none. Put the pictures of "
                    "each class in a sub-folder, or choose a recipe that is not conditional."
                )
            self.classes = len(data.class_names) if data.labels.ndim == 1 else 0
            self.code_size = self.classes or data.labels[0].size

    def options(self, weights: int, init: Any = None) -> dict[str, Any]:
        self.parameters += weights
        if self.parameters > MOST_PARAMETERS:
            raise ValueError(
                f"The networks would pass the limit of {MOST_PARAMETERS:,} parameters. "
                "Choose a smaller size or width."
            )
        return {"init": init or INITIALIZERS[self.recipe.init], "rng": self.rng}

    def dense(self, inputs: int, outputs: int) -> Layer:
        bias = INITIALIZERS["fan-in"] if self.recipe.init == "fan-in" else initializers.zeros
        return Dense(inputs, outputs, bias_init=bias, **self.options(inputs * outputs))

    def down(self, inputs: int, outputs: int, stride: int = 2) -> Layer:
        return Conv2D(inputs, outputs, 4, stride=stride, **self.options(16 * inputs * outputs))

    def up(self, inputs: int, outputs: int, init: Any = None) -> list[Layer]:
        options = self.options(16 * inputs * outputs, init)
        if self.recipe.upsample:
            return [Upsample2D(), Conv2D(inputs, outputs, 3, **options)]
        if self.recipe.smooth:
            options["init"] = initializers.smoothed(options["init"])
        return [ConvTranspose2D(inputs, outputs, 4, stride=2, **options)]

    def activation(self) -> Layer:
        return LeakyReLU(self.recipe.slope) if self.recipe.slope else ReLU()

    def label(self, scale: float = 1) -> list[Layer]:
        if not self.code_size or self.data.labels is None:
            return []
        if self.classes:
            self.options(self.classes**2)
            # A lone 1 is faint beside hundreds of features, and its weights would learn slowly.
            louder = [Rescale(scale=scale)] if scale != 1 else []
            return [Join(OneHot(self.classes), *louder)]
        channels = self.data.labels.reshape(-1, self.data.labels.shape[-1])
        mean, std = mean_and_std(channels)
        unit = np.maximum(std, np.ptp(channels, 0) / MOST_STDS)
        return [Join(_standardising(mean, unit), Flatten())]

    def first_layers(self, outputs: int) -> list[Layer]:
        return [*self.label(), self.dense(self.recipe.latent + self.code_size, outputs)]

    def last_layers(self, inputs: int) -> list[Layer]:
        """D's dense part, from a flat vector to the logit."""
        hidden, join_at = self.recipe.d_hidden, self.recipe.label_after
        if self.code_size and not hidden:
            hidden = (128,)  # with no layer after it, a label could only shift the logit
        if self.code_size and join_at >= len(hidden):
            raise ValueError(f"label_after must be below D's {len(hidden)} hidden layers.")
        layers: list[Layer] = []
        for index, (before, after) in enumerate(pairwise([inputs, *hidden, 1])):
            if index == join_at:
                layers += self.label(self.recipe.label_scale)
                before += self.code_size
            layers += [self.dense(before, after), self.activation()]
        return layers[:-1]

    def mean_picture(self) -> Array:
        return self.data.floats(slice(None, None, len(self.data) // 2000 + 1)).mean(axis=0)

    def smallest(self, halvings: int) -> tuple[int, int]:
        """The pictures' size after some halvings, which must be exact."""
        (height, width, _), factor = self.shape, 2**halvings
        if height % factor or width % factor:
            below = min(height, width) // factor * factor
            nearest = " or ".join(str(size) for size in (below, below + factor) if size)
            raise ValueError(
                f"These networks can't make {height}x{width} pictures. Set the size to {nearest}."
            )
        return height // factor, width // factor

    def guarded(self, discriminator: list[Layer]) -> Sequential:
        """D's layers, with the spectral normalisation, noise and changes that are asked for."""
        recipe, layers = self.recipe, list(discriminator)
        if recipe.spectral_norm:
            layers = [
                SpectralNorm(x) if "W" in x.params and not x.named_children() else x for x in layers
            ]
        if recipe.instance_noise:
            layers.insert(0, GaussianNoise(recipe.instance_noise))
        if recipe.augment:
            layers = [RandomColour(), RandomCutout(), *layers]
        if recipe.shift:
            layers.insert(0, RandomShift(round(recipe.shift * min(self.shape[:2]))))
        if self.in_own_units:
            mean, std = mean_and_std(self.data.samples)
            layers.insert(0, _standardising(mean, std / TOY_SPREAD))
        return Sequential(*layers)

    def rules(self) -> dict[str, Any]:
        """The recipe's objective and penalty, as keywords for a game."""
        recipe, penalty = self.recipe, None
        softness = {"soft_labels": recipe.soft_labels} if recipe.soft_labels else {}
        if recipe.penalty != "none":
            usual = 10.0 if recipe.penalty == "wgan-gp" else 1.0
            weight = usual if recipe.gamma is None else recipe.gamma
            kind = PENALTIES[recipe.penalty]
            penalty = kind(weight, recipe.penalty_every, rescaled=self.in_own_units)
        return {"objective": OBJECTIVES[recipe.objective](**softness), "penalty": penalty}

    def optimizer(self, network: Layer, lr: float, updates_a_step: int = 1) -> Optimizer:
        recipe, schedule = self.recipe, None
        if recipe.schedule != "constant":
            steps = updates_a_step * (recipe.decay_steps or recipe.steps or 0)
            schedule = SCHEDULES[recipe.schedule](steps)
        if recipe.optimizer == "sgd":
            return SGD(network, lr=lr, momentum=recipe.beta1, schedule=schedule)
        if recipe.optimizer == "rmsprop":
            return RMSprop(network, lr=lr, decay=recipe.beta2, schedule=schedule)
        return Adam(network, lr=lr, betas=(recipe.beta1, recipe.beta2), schedule=schedule)

    def gan(self, generator: Sequential, discriminator: Sequential, kind: type[GAN] = GAN) -> GAN:
        recipe = self.recipe
        return kind(
            generator,
            discriminator,
            latent=recipe.latent,
            g_optimizer=self.optimizer(generator, recipe.g_lr),
            d_optimizer=self.optimizer(discriminator, recipe.d_lr, recipe.d_steps),
            d_steps=recipe.d_steps,
            clip=recipe.clip,
            average=recipe.average,
            **self.rules(),
        )

    def game[AnyGame: Game](
        self, kind: type[AnyGame], used: Sequence[str] = ("G",), **networks: Layer
    ) -> AnyGame:
        """A game of these networks by the recipe's rules. Those named D... learn at D's rate.

        `used` are the ones that are wanted after training, and so are averaged.
        """
        recipe = self.recipe
        if recipe.d_steps > 1:
            raise ValueError(
                f"{recipe.name} makes each of its moves once a step: leave d_steps at 1."
            )
        rates = {name: recipe.d_lr if name[0] == "D" else recipe.g_lr for name in networks}
        optimizers = {name: self.optimizer(networks[name], lr) for name, lr in rates.items()}
        game = kind(
            networks,
            latent=0 if hasattr(kind, "translate") else recipe.latent,
            optimizer=optimizers,
            averaged=used if recipe.average else (),
            **self.rules(),
        )
        game.clips = {name: recipe.clip for name in networks if name[0] == "D" and recipe.clip}
        return game
