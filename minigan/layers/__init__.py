"""Forward and backward mathematics, a file for each family of layers."""

from .activations import Activation, LeakyReLU, ReLU, Sigmoid, Tanh
from .base import Grads, Layer, LinearMap, Parameter, Statistic
from .conditioning import Embedding, Join, OneHot
from .convolution import Conv2D, ConvTranspose2D
from .dense import Dense
from .noise import Dropout, GaussianNoise, RandomShift
from .normalization import BatchNorm, Rescale
from .sequential import Cache, Sequential
from .shapes import Flatten, Reshape, Upsample2D
from .spectral import SpectralNorm
from .summary import summary

__all__ = [
    "Activation",
    "BatchNorm",
    "Cache",
    "Conv2D",
    "ConvTranspose2D",
    "Dense",
    "Dropout",
    "Embedding",
    "Flatten",
    "GaussianNoise",
    "Grads",
    "Join",
    "Layer",
    "LeakyReLU",
    "LinearMap",
    "OneHot",
    "Parameter",
    "RandomShift",
    "ReLU",
    "Rescale",
    "Reshape",
    "Sequential",
    "Sigmoid",
    "SpectralNorm",
    "Statistic",
    "Tanh",
    "Upsample2D",
    "summary",
]
