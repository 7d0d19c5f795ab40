"""The named recipes. A "-classic" one is a well-known tutorial's set-up, weaknesses included."""

from typing import Any

from .settings import Recipe

# What the recommended recipes start from.
_STABLE: dict[str, Any] = {
    "objective": "relativistic",
    "penalty": "r1r2",
    "beta1": 0.0,
    "beta2": 0.99,
    "average": True,
}
_TOY = _STABLE | {"gamma": 0.1, "penalty_every": 2, "schedule": "linear"}

_gaussian_classic = Recipe(
    name="gaussian-classic",
    about="one Gaussian, with plain cross-entropy",
    default_data="gaussian",
    steps=1000,
    latent=4,
    g_hidden=(32, 32),
    d_hidden=(32, 32),
    init="fan-in",
    g_lr=1e-3,
    d_lr=1e-3,
)
_ring_classic = _gaussian_classic.changed(
    name="ring-classic",
    about="8 Gaussians on a ring; drops modes",
    default_data="ring",
    steps=10_000,
    batch_size=256,
    g_hidden=(64, 64, 64),
    d_hidden=(64, 64, 64),
)
_grid_classic = _ring_classic.changed(
    name="grid-classic", about="25 Gaussians on a grid; drops modes", default_data="grid"
)
_mnist_classic = Recipe(
    name="mnist-classic",
    about="digits from dense networks, with soft labels",
    default_data="mnist",
    epochs=100,
    g_hidden=(128, 256, 512),
    d_hidden=(512, 256, 128),
    soft_labels=0.1,
)
_cgan_classic = _mnist_classic.changed(
    name="cgan-classic",
    about="digits on request; the label joins D near its end",
    conditional=True,
    d_hidden=(512, 256, 128, 64),
    label_after=3,
)
_dcgan_classic = Recipe(
    name="dcgan-classic",
    about="a small DCGAN for 64x64 faces",
    networks="dcgan-classic",
    size=64,
    channels=3,
    width=64,
    slope=0.2,
    steps=15_000,
    batch_size=64,
)
_anime_classic = _dcgan_classic.changed(
    name="anime-classic",
    about="a large DCGAN for 64x64 faces, with BatchNorm in D",
    networks="anime-classic",
    g_lr=3e-4,
    d_lr=1e-4,
)

_gaussian = _gaussian_classic.changed(
    **_TOY,
    name="gaussian",
    about="one Gaussian, N(3, 0.5^2)",
    steps=6000,
    latent=16,
    g_lr=3e-4,
    d_lr=3e-3,
)
_ring = _ring_classic.changed(
    **_TOY,
    name="ring",
    about="8 Gaussians on a ring, or points of your own",
    g_lr=2e-3,
    d_lr=4e-3,
)
_grid = _ring.changed(
    name="grid", about="25 Gaussians on a grid", default_data="grid", steps=15_000, gamma=0.03
)
_mnist = _mnist_classic.changed(
    **_STABLE,
    name="mnist",
    about="digits from dense networks",
    epochs=30,
    slope=0.2,
    batch_norm=True,
    centre=True,
    gamma=0.4,  # with less, G neglects the hardest digits
    penalty_every=4,
    g_lr=8e-3,
    d_lr=4e-3,
    schedule="linear",
)
_cgan = _mnist.changed(
    name="cgan",
    about="digits on request",
    conditional=True,
    g_hidden=(64, 256, 512),
    label_after=1,
    label_scale=12,
    slope=0,
    objective="non-saturating",  # the labels keep the modes apart, and it saves a pass through D
    gamma=0.2,
    g_lr=6e-3,
    d_lr=2e-3,
)
_dcgan = Recipe(
    **_STABLE,
    name="dcgan",
    about="convolutional networks for pictures of your own",
    default_data="mnist",
    networks="dcgan",
    slope=0.2,
    smooth=True,
    steps=30_000,
    batch_size=32,
    gamma=0.2,
    penalty_every=4,
    g_lr=1e-3,
    d_lr=1e-3,
    flip=True,
    shift=0.125,
)

# What `dcgan` becomes on small grey pictures, which are often symbols that must not be mirrored.
DCGAN_FOR_SYMBOLS = _dcgan.changed(
    steps=4000,
    batch_size=128,
    d_hidden=(128,),
    smooth=False,
    gamma=1,
    lr=2e-3,
    flip=False,
    shift=0,
)

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in (
        *(_gaussian, _ring, _grid, _mnist, _cgan, _dcgan),
        *(_gaussian_classic, _ring_classic, _grid_classic, _mnist_classic, _cgan_classic),
        *(_dcgan_classic, _anime_classic),
    )
}
