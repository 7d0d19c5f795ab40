"""GANs that are small enough to check often, and between them hold every kind of layer."""

import numpy as np

import minigan as mg


def dense_gan(seed=0, *, features=2, width=3, activation=mg.Tanh, conditional=False, **rules):
    """G takes its label at the input, and D takes its own further in."""
    rng, extra = np.random.default_rng(seed), 2 * conditional
    one_hot = [mg.Join(mg.OneHot(2))] * conditional
    embedded = [mg.Join(mg.Embedding(2, 2, rng=rng))] * conditional
    G = mg.Sequential(
        *one_hot, mg.Dense(2 + extra, width, rng=rng), activation(),
        mg.Dense(width, features, rng=rng),
    )  # fmt: skip
    D = mg.Sequential(
        mg.Dense(features, width, rng=rng), activation(),
        *embedded, mg.Dense(width + extra, 2, rng=rng), activation(),
        mg.Dense(2, 1, rng=rng),
    )  # fmt: skip
    return mg.GAN(G, D, latent=2, **rules)


def picture_gan(*, activation=mg.Tanh, batch_norm=False, **rules):
    """For 4x4 pictures of 2 channels, in 2 classes."""
    rng = np.random.default_rng(0)
    G = mg.Sequential(
        mg.Join(mg.Embedding(2, 2, rng=rng)), mg.Dense(4, 8, rng=rng), mg.Reshape(2, 2, 2),
        mg.BatchNorm(2), activation(), mg.Dropout(0.25),
        mg.ConvTranspose2D(2, 2, 4, stride=2, rng=rng), mg.Tanh(),
    )  # fmt: skip
    D = mg.Sequential(
        mg.RandomShift(1), mg.GaussianNoise(0.1), mg.Join(mg.Embedding(2, 1, rng=rng)),
        mg.SpectralNorm(mg.Conv2D(3, 2, 4, stride=2, rng=rng)),
        *[mg.BatchNorm(2)] * batch_norm, activation(),
        mg.ConvTranspose2D(2, 2, 4, stride=2, rng=rng), mg.Sigmoid(), mg.Upsample2D((1, 2)),
        mg.Flatten(), mg.Dropout(0.25), mg.SpectralNorm(mg.Dense(64, 1, rng=rng)),
    )  # fmt: skip
    return mg.GAN(G, D, latent=2, **rules)
