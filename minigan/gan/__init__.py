"""Objectives, penalties and the two steps. Read steps.py first."""

from .model import GAN
from .objectives import (
    OBJECTIVES,
    Hinge,
    LeastSquares,
    Minimax,
    NonSaturating,
    Objective,
    Relativistic,
    Wasserstein,
)
from .penalties import R1, R1R2, R2, WGANGP, Penalty, gradient_penalty
from .steps import DiscriminatorStep, GeneratorStep, discriminator_step, generator_step

__all__ = [
    "GAN",
    "OBJECTIVES",
    "R1",
    "R1R2",
    "R2",
    "WGANGP",
    "DiscriminatorStep",
    "GeneratorStep",
    "Hinge",
    "LeastSquares",
    "Minimax",
    "NonSaturating",
    "Objective",
    "Penalty",
    "Relativistic",
    "Wasserstein",
    "discriminator_step",
    "generator_step",
    "gradient_penalty",
]
