"""A ResNet GAN, with spectral normalisation (Miyato et al. 2018), a projection discriminator
(Miyato and Koyama 2018) and self-attention (Zhang et al. 2019).

The game is `dcgan`'s, and the networks are new. Each block adds its layers' output to a
shortcut. Going back, the gradient takes both ways and the two add up, so however deep D is, some
of it reaches G along the shortcuts. Each of D's weights is divided by its largest gain, which
keeps that gradient in bounds.
"""

from itertools import pairwise
from math import prod
from typing import Any

from .. import layers as nn
from ..backend import Array
from ..gan import GAN
from ..layers import Grads, Layer, Sequential
from ..recipes.catalog import DCGAN_FOR_SYMBOLS
from ..recipes.parts import Parts

RECIPE = DCGAN_FOR_SYMBOLS.changed(
    name="resnet",
    about="residual blocks and spectral normalisation",
    steps=8000,
    batch_size=32,
    latent=32,
    slope=0,
    spectral_norm=True,
    gamma=0.7,
    lr=3e-3,
    schedule="linear",
)


class Projection(Layer):
    """y = x · e, where the given layers make the vector e from the network's condition.

    Added to D's usual score, it says how far the features x point the way of their label.
    """

    left_out_of_keys = "embedding"

    def __init__(self, *embedding: Layer) -> None:
        self.embedding = Sequential(*embedding)

    def forward(self, x: Array, condition: Array) -> tuple[Array, Any]:
        e, cache = self.embedding.forward(condition)
        return (x * e).sum(axis=1, keepdims=True), (x, e, cache)

    def input_gradient(self, dy: Array, cache: Any) -> Array:
        return dy * cache[1]  # each factor of a product gets dy times the other

    def parameter_gradients(self, dy: Array, cache: Any) -> Grads:
        return self.embedding.backward(dy * cache[0], cache[2], need_dx=False)[1]

    def double_backward(self, v: Array, dy: Array, cache: Any) -> tuple[Array, Grads, None]:
        # As in Dense: the layer and its usual gradients, both with v in place of x.
        grads = self.parameter_gradients(dy, (v, *cache[1:]))
        return (v * cache[1]).sum(axis=1, keepdims=True), grads, None

    def update_statistics(self, cache: Any) -> None:
        self.embedding.update_statistics(cache[2])


def generator(parts: Parts, channels: list[int], smallest: tuple[int, int]) -> Sequential:
    first = [*parts.first_layers(prod(smallest) * channels[0]), nn.Reshape(*smallest, channels[0])]
    G: list[Layer] = []
    for wide, narrow in pairwise(channels):
        block = nn.Residual(
            nn.BatchNorm(wide), nn.ReLU(), conv(parts, wide, narrow, 3),
            nn.BatchNorm(narrow), nn.ReLU(), *parts.up(narrow, narrow),
            shortcut=Sequential(conv(parts, wide, narrow, 1), nn.Upsample2D()),
        )  # fmt: skip
        G.append(block)
    if parts.recipe.attention:  # after the first block, while there are few pairs of pixels
        G.insert(1, nn.SelfAttention(channels[1], rng=parts.rng))
    ends = channels[-1], parts.shape[2]
    last = parts.up(*ends) if min(parts.shape[:2]) >= 16 else [conv(parts, *ends, 3)]
    return Sequential(*first, *G, nn.BatchNorm(channels[-1]), nn.ReLU(), *last, nn.Tanh())


def discriminator(parts: Parts, channels: list[int], smallest: tuple[int, int]) -> Sequential:
    recipe, act = parts.recipe, parts.activation

    def bounded(layer: Layer) -> Layer:
        return nn.SpectralNorm(layer) if recipe.spectral_norm else layer

    D = [bounded(parts.down(parts.shape[2], channels[0], 2 if min(parts.shape[:2]) >= 16 else 1))]
    for narrow, wide in pairwise(channels):
        block = nn.Residual(
            act(), bounded(parts.down(narrow, wide)), act(), bounded(conv(parts, wide, wide, 3)),
            shortcut=Sequential(nn.AvgPool2D(), bounded(conv(parts, narrow, wide, 1))),
        )  # fmt: skip
        D.append(block)
    if recipe.attention and recipe.penalty == "none":  # attention has no double_backward
        D.insert(-1, nn.SelfAttention(channels[-2], rng=parts.rng))
    D += [act(), nn.Flatten()]
    widths = [prod(smallest) * channels[-1], *recipe.d_hidden]
    for before, after in pairwise(widths):
        D += [bounded(parts.dense(before, after)), act()]
    score = bounded(parts.dense(widths[-1], 1))
    if recipe.conditional:
        embedding = bounded(parts.dense(parts.code_size, widths[-1]))
        code = parts.label(recipe.label_scale)[0].named_children()[""]  # what a Join would append
        score = nn.Residual(Projection(code, embedding), shortcut=score)
    # With every gain held at 1, D's logits would stay so small that it learnt slowly.
    return parts.guarded([*D, score, nn.Rescale(scale=8 if recipe.spectral_norm else 1)])


def conv(parts: Parts, inputs: int, outputs: int, kernel: int) -> Layer:
    return nn.Conv2D(inputs, outputs, kernel, **parts.options(kernel**2 * inputs * outputs))


def build(parts: Parts) -> GAN:
    halvings = max(1, min(parts.shape[:2]).bit_length() - 3)  # down to a side of 4 to 7
    channels = [parts.recipe.width * min(2**i, 8) for i in range(max(halvings, 2))]
    smallest = parts.smallest(halvings)
    G = generator(parts, channels[::-1], smallest)
    return parts.gan(G, discriminator(parts, channels, smallest))
