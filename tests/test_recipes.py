import numpy as np
import pytest

import minigan as mg
from minigan.anatomy import visits


def build(name, shape, **settings):
    pictures = np.zeros((4, *shape), np.uint8)
    recipe, data = mg.prepare(name, pictures, np.arange(4), width=2, **settings)
    return recipe, mg.Run.start(mg.build_gan(recipe, data), recipe, data)


@pytest.mark.parametrize("upsample", [False, True])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "size", [(28, 28), (32, 32), (48, 48), (64, 64), (96, 96), (128, 128), (32, 64)]
)
def test_dcgan_follows_the_datas_shape(size, channels, upsample):
    _, run = build("dcgan", (*size, channels), conditional=True, upsample=upsample)
    made = run.gan.generator.predict(run.latents(2), run.conditions(2))
    assert made.shape == (2, *size, channels)


@pytest.mark.parametrize("name", ["dcgan", "dcgan-classic", "anime-classic"])
def test_a_size_that_cannot_work_is_refused_with_the_nearest_that_do(name):
    with pytest.raises(ValueError, match="48 or 56"):
        build(name, (64, 64, 3), size=50)
    for size in 48, 56:
        assert build(name, (64, 64, 3), size=size)[1].examples.sample_shape == (size, size, 3)


def test_dcgan_mirrors_faces_but_not_digits():
    assert build("dcgan", (64, 64, 3))[0].flip
    assert not build("dcgan", (28, 28, 1))[0].flip
    assert build("dcgan", (28, 28, 1), flip=True)[0].flip


def test_dcgan_starts_without_a_checkerboard():
    def roughness(**settings):
        run = build("dcgan", (64, 64, 3), **settings)[1]
        x = run.gan.G.forward(run.latents(8))[0]
        return np.diff(x, axis=2).std() / x.std(axis=(0, 1, 2)).mean()

    assert roughness() < 0.5 < 1 < roughness(smooth=False)


def test_augmenting_changes_what_d_sees_in_training_only():
    plain, augmented = (build("dcgan", (8, 8, 3), augment=x, shift=0)[1] for x in (False, True))
    x, D = np.ones((2, 8, 8, 3), np.float32), augmented.gan.D
    assert np.array_equal(D.predict(x), plain.gan.D.predict(x))
    assert not np.allclose(D.forward(x, rng=np.random.default_rng(0))[0], D.predict(x))
    assert mg.check_steps(augmented.gan, augmented.batch(2), points=1).checked


def test_centred_networks_start_from_the_mean_picture():
    pictures = np.random.default_rng(0).integers(0, 128, (8, 4, 4, 1), np.uint8)
    recipe, data = mg.prepare("mnist", pictures)
    gan, mean = mg.build_gan(recipe, data), data.floats(slice(None)).mean(axis=0, keepdims=True)
    assert gan.G.predict(np.zeros((1, recipe.latent))) == pytest.approx(mean, abs=0.03)
    assert gan.D.predict(mean) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "name, settings, message",
    [
        ("gausian", {}, "Did you mean 'gaussian'"),
        ("ring", {"batchsize": 3}, "Did you mean 'batch_size'"),
        ("ring", {"steps": 0}, "steps must be a whole number"),
        ("ring", {"steps": 2.5}, "steps must be a whole number"),
        ("ring", {"steps": 5, "epochs": 1}, "not both"),
        ("ring", {"lr": float("nan")}, "g_lr must be a number"),
        ("ring", {"objective": "wgan"}, "one of non-saturating"),
        ("ring", {"g_hidden": (16384,) * 3}, "limit of 250,000,000 parameters"),
        ("ring", {"conditional": True}, "needs labels"),
        ("ring", {"networks": "dcgan"}, "for pictures"),
        ("ring", {"soft_labels": 0.1}, "Soft labels go with"),
        ("ring-classic", {"objective": "wasserstein"}, "bound on D's slope"),
        ("anime-classic", {}, "huggan/anime-faces"),
        ("anime-classic", {"data": np.zeros((2, 8, 8, 3), np.uint8), "penalty": "r1"}, "BatchNorm"),
        (
            "dcgan-classic",
            {"data": np.zeros((2, 8, 8, 3), np.uint8), "batch_size": 65536},
            "smaller",
        ),
    ],
)
def test_bad_settings_are_refused_with_their_cause(name, settings, message):
    with pytest.raises(ValueError, match=message):
        mg.train(name, **settings)


@pytest.mark.parametrize(("hidden", "features"), [((8, 6, 4), 8), ((8,), 16), ((), 16)])
def test_cgans_label_joins_d_scaled_and_before_a_hidden_layer(hidden, features):
    _, run = build("cgan", (4, 4, 1), d_hidden=hidden)
    batch = run.batch(4)
    for network, x, scale in (run.gan.G, batch.z, 1), (run.gan.D, batch.real, 12):
        (joined,) = (v for v in visits(network, x, batch.labels) if isinstance(v.layer, mg.Join))
        assert (joined.y[:, -4:] == scale * np.eye(4)[batch.labels]).all()
    assert joined.x.shape[1] == features
