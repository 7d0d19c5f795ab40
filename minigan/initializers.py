"""First values for weights. An initialiser is `f(rng, shape, fan_in, fan_out) -> array`."""

import math
from collections.abc import Callable

import numpy as np

from .backend import Array

Initializer = Callable[[np.random.Generator, tuple[int, ...], int, int], Array]
Seed = np.random.Generator | int | None


def glorot(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int, fan_out: int) -> Array:
    """U(±√(6 / (fan_in + fan_out))), Keras's default."""
    limit = math.sqrt(6 / (fan_in + fan_out))
    return rng.uniform(-limit, limit, shape)


def he(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int, fan_out: int) -> Array:
    """N(0, 2 / fan_in), which keeps the size of activations through ReLUs."""
    return rng.normal(0, math.sqrt(2 / fan_in), shape)


def fan_in_uniform(
    rng: np.random.Generator, shape: tuple[int, ...], fan_in: int, fan_out: int
) -> Array:
    """U(±1 / √fan_in), PyTorch's default."""
    return rng.uniform(-1, 1, shape) / math.sqrt(fan_in)


def zeros(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int, fan_out: int) -> Array:
    return np.zeros(shape)


def normal(std: float = 0.02) -> Initializer:
    """N(0, std²); the DCGAN paper used 0.02."""
    return lambda rng, shape, fan_in, fan_out: rng.normal(0, std, shape)


def smoothed(init: Initializer) -> Initializer:
    """For a 4x4 transposed convolution at stride 2: mix the channels, and upsample bilinearly.

    Wholly random kernels draw a checkerboard, which G would spend its first steps unlearning.
    """

    def smooth(rng: np.random.Generator, shape: tuple[int, ...], *fans: int) -> Array:
        if len(shape) != 4 or shape[:2] != (4, 4):
            raise ValueError(f"smoothed is for 4x4 kernels, not for weights of shape {shape}.")
        noise, tent = init(rng, shape, *fans), np.array([1, 3, 3, 1]) / 4
        return 2 * np.outer(tent, tent)[:, :, None, None] * noise[0, 0] + 0.2 * noise

    return smooth


def first_values(
    init: Initializer, rng: Seed, shape: tuple[int, ...], fan_in: int, fan_out: int
) -> Array:
    values = init(np.random.default_rng(rng), shape, fan_in, fan_out)
    return np.ascontiguousarray(values, np.float32)
