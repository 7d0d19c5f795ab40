"""Forward passes against independent references."""

import math

import numpy as np
import pytest
from hypothesis import given
from layers import plain
from layers.helpers import assert_close, draws, normal, randomized
from PIL import Image

import minigan as mg
from minigan import initializers, to_device, to_host
from minigan import strategies as ms


def forward(layer, x, device, **extras):
    layer = layer.astype(x.dtype if x.dtype.kind == "f" else np.float64).to(device)
    return to_host(layer.forward(to_device(x, device), **extras)[0])


@given(x=ms.vectors(), outputs=ms.sizes())
def test_dense(device, x, outputs):
    layer = randomized(mg.Dense(x.shape[1], outputs))
    expected = np.zeros((len(x), outputs)) + layer.b
    for n, i, j in np.ndindex(*x.shape, outputs):
        expected[n, j] += x[n, i] * float(layer.W[i, j])
    assert_close(forward(layer, x, device), expected)


@pytest.mark.parametrize(
    ("layer", "function"),
    [
        (mg.ReLU(), lambda x: max(x, 0.0)),
        (mg.LeakyReLU(), lambda x: x if x > 0 else 0.2 * x),
        (mg.Tanh(), math.tanh),
        (mg.Sigmoid(), lambda x: 1 / (1 + math.exp(-x))),
    ],
)
def test_activations(layer, function, device):
    x = np.linspace(-30, 30, 121).reshape(11, 11)
    np.testing.assert_allclose(forward(layer, x, device), np.vectorize(function)(x), rtol=1e-13)


def test_the_sigmoid_keeps_its_tails_in_float32(device):
    x = to_device(np.array([[-1e4, -100, -20, 20, 100, 1e4]], np.float32), device)
    y, cache = mg.Sigmoid().forward(x)
    dx = to_host(mg.Sigmoid().backward(np.ones_like(x), cache)[0])[0]
    np.testing.assert_allclose(to_host(y)[0], [0, 0, 2.0611536e-9, 1, 1, 1], 1e-5, 1e-40)
    np.testing.assert_allclose(dx, [0, 0, 2.0611536e-9, 2.0611536e-9, 0, 0], 1e-5, 1e-40)


@given(x=ms.batches(min_batch=2))
def test_batch_norm(device, x):
    layer = randomized(mg.BatchNorm(x.shape[-1]))
    expected = plain.batch_norm(x, layer.gamma, layer.beta)
    assert_close(forward(layer, x, device), expected, 1e-10)


@given(x=ms.pictures())
def test_upsampling(device, x):
    expected = np.kron(x, np.ones((1, 2, 3, 1)))
    assert_close(forward(mg.Upsample2D((2, 3)), x, device), expected)


@given(x=ms.pictures(), seed=ms.seeds())
def test_shifts(device, x, seed):
    y, offsets = mg.RandomShift(4).forward(to_device(x, device), draws(device, seed))
    assert_close(y, plain.shifted(x, to_host(offsets)))


def test_shifts_cover_their_whole_range(device):
    x = to_device(np.zeros((1000, 1, 1, 1)), device)
    offsets = to_host(mg.RandomShift(2).forward(x, draws(device))[1])
    assert set(map(tuple, offsets + 2)) == set(np.ndindex(5, 5))


@given(x=ms.pictures(), seed=ms.seeds())
def test_colours_change_in_saturation_then_contrast_then_brightness(device, x, seed):
    y, drawn = mg.RandomColour().forward(to_device(x, device), draws(device, seed))
    saturation, contrast, brightness = to_host(drawn)
    for axes, factor in (3, 2 * saturation), ((1, 2, 3), contrast + 0.5):
        mean = x.mean(axis=axes, keepdims=True)
        x = mean + factor * (x - mean)
    assert_close(y, x + brightness - 0.5)


def test_a_cut_out_is_one_rectangle_of_up_to_half_of_each_side(device):
    cut = forward(mg.RandomCutout(), np.ones((500, 8, 16, 2)), device, rng=draws(device)) == 0
    heights, widths = cut.any(axis=(2, 3)).sum(axis=1), cut.any(axis=(1, 3)).sum(axis=1)
    assert (cut.sum(axis=(1, 2, 3)) == 2 * heights * widths).all()
    assert (set(heights), set(widths)) == ({2, 3, 4}, {4, 5, 6, 7, 8})
    assert cut.any(axis=0).all()


def test_dropout_and_noise_have_the_stated_sizes(device):
    x = np.ones((200, 200), np.float32)
    y = forward(mg.Dropout(0.25), x, device, rng=draws(device))
    assert np.unique(y) == pytest.approx([0, 4 / 3])
    assert (y == 0).mean() == pytest.approx(0.25, abs=0.01)
    y = forward(mg.GaussianNoise(0.3), x, device, rng=draws(device))
    assert (y.mean(), y.std()) == pytest.approx((1, 0.3), abs=0.01)


RANDOM = mg.Dropout(), mg.GaussianNoise(1), mg.RandomShift(1), mg.RandomColour(), mg.RandomCutout()


@pytest.mark.parametrize("layer", RANDOM, ids=repr)
def test_random_layers_rest_in_predict_and_need_an_rng_in_forward(layer):
    x = normal(2, 3, 3, 1)
    assert_close(layer.predict(x), x, 0)
    with pytest.raises(ValueError, match="rng="):
        layer.forward(x)


def test_labels_are_looked_up_and_joined_at_every_pixel(device):
    labels, x, table = np.array([2, 0, 2]), normal(3, 2, 4, 1), mg.Embedding(3, 2, rng=0)
    rows = table.W[labels]
    assert_close(forward(table, labels, device), rows)
    for encoder, code in (table, rows), (mg.OneHot(3), np.eye(3)[labels]):
        y = forward(mg.Join(encoder), x, device, condition=to_device(labels, device))
        assert_close(y[..., :1], x)
        assert_close(y[..., 1:], np.tile(code[:, None, None], (1, 2, 4, 1)))


@pytest.mark.parametrize("label", [-1, 10, 2.5, math.nan])
@pytest.mark.parametrize("make", [lambda: mg.OneHot(10), lambda: mg.Embedding(10, 2)])
def test_a_label_that_is_no_class_is_refused(make, label, device):
    with pytest.raises(ValueError, match="not a class: use 0 to 9"):
        make().to(device).forward(to_device(np.array([3, label]), device))


def test_spectral_norm_follows_the_largest_singular_value(device):
    layer = mg.SpectralNorm(mg.Dense(5, 3, rng=0)).astype(np.float64).to(device)
    W = normal(5, 3)
    layer.params["W"][...] = to_device(W, device)
    for _ in range(100):
        layer.update_statistics(None)
    assert_close(forward(layer, np.eye(5), device), W / np.linalg.svd(W)[1][0], 1e-9)


def test_rescale(device):
    x, layer = normal(3, 2), mg.Rescale(scale=[2, 4], subtract=[1, -1], add=0.5)
    assert_close(forward(layer, x, device), (x - [1, -1]) * [2, 4] + 0.5)


@pytest.mark.parametrize(
    ("init", "std", "uniform"),
    [
        (initializers.glorot, lambda fan_in, fan_out: (2 / (fan_in + fan_out)) ** 0.5, True),
        (initializers.he, lambda fan_in, fan_out: (2 / fan_in) ** 0.5, False),
        (initializers.fan_in_uniform, lambda fan_in, fan_out: (3 * fan_in) ** -0.5, True),
        (initializers.normal(0.02), lambda fan_in, fan_out: 0.02, False),
    ],
)
def test_initializers(init, std, uniform):
    for layer, fans in [
        (mg.Dense(300, 100, init=init, rng=0), (300, 100)),
        (mg.Conv2D(80, 40, 3, init=init, rng=0), (720, 360)),
    ]:
        W = layer.W / std(*fans)
        assert layer.W.dtype == np.float32 and not layer.b.any()
        assert (W.mean(), W.std()) == pytest.approx((0, 1), abs=0.02)
        assert (abs(W).max() <= 3**0.5 + 1e-6) == uniform


@pytest.mark.parametrize(
    ("recipe", "counts"),
    [("dcgan-classic", [2_314_307, 167_105]), ("anime-classic", [6_065_603, 405_441])],
)
def test_classic_networks_have_the_published_sizes(recipe, counts):
    gan = mg.build_gan(*mg.prepare(recipe, stand_in=True))
    networks = gan.generator, gan.discriminator
    assert [sum(w.size for w in network.params.values()) for network in networks] == counts


@pytest.mark.parametrize("init", [initializers.glorot, initializers.he])
def test_a_smoothed_kernel_is_bilinear_upsampling_and_a_fifth_of_the_usual_one(init):
    usual, smooth = (
        mg.ConvTranspose2D(1, 1, 4, stride=2, init=each, rng=0)
        for each in (init, initializers.smoothed(init))
    )
    x = normal(1, 5, 5, 1)
    upsampled = Image.fromarray(np.float32(x[0, :, :, 0])).resize((10, 10), Image.BILINEAR)
    rest = (smooth.predict(x) - usual.predict(x) / 5)[0, :, :, 0] / (2 * usual.W[0, 0, 0, 0])
    assert rest[1:-1, 1:-1] == pytest.approx(np.array(upsampled)[1:-1, 1:-1], abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "kernel"), [(mg.Dense, ()), (mg.ConvTranspose2D, (1,)), (mg.ConvTranspose2D, (3,))]
)
def test_smoothing_refuses_weights_that_are_no_4x4_kernel(kind, kernel):
    with pytest.raises(ValueError, match="for 4x4 kernels"):
        kind(4, 4, *kernel, init=initializers.smoothed(initializers.glorot))
