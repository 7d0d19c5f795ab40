"""Weights carry over from Keras unchanged, and "same" and "valid" mean what they do there."""

import numpy as np
import pytest
from layers.helpers import assert_close, normal, randomized

import minigan as mg

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def keras(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_BACKEND", "jax")
        patch.setenv("JAX_PLATFORMS", "cpu")
        patch.setenv("KERAS_HOME", str(tmp_path_factory.mktemp("keras")))
        return pytest.importorskip("keras")


def assert_agree(layer, peer, x):
    import jax

    def run(x, weights):
        return peer.stateless_call(weights, [], x)[0]

    peer.build(x.shape)
    weights = list(randomized(layer).params.values())
    assert [w.shape for w in weights] == [tuple(w.shape) for w in peer.weights]
    expected, backward = jax.vjp(run, x, weights)
    y, cache = layer.forward(x)
    assert_close(y, np.asarray(expected), 1e-5)
    dy = normal(*y.shape, seed=1, dtype=np.float32)
    (dx, grads), (peer_dx, peer_grads) = layer.backward(dy, cache), backward(dy)
    for got, wanted in zip([dx, grads["W"], grads["b"]], [peer_dx, *peer_grads], strict=True):
        assert_close(got, np.asarray(wanted), 1e-5)


def test_dense(keras):
    assert_agree(mg.Dense(5, 3), keras.layers.Dense(3), normal(4, 5, dtype=np.float32))


@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize(("kernel", "stride"), [(4, 1), (4, 2), (3, 2), ((2, 5), (3, 2)), (1, 2)])
@pytest.mark.parametrize(
    ("kind", "name"), [(mg.Conv2D, "Conv2D"), (mg.ConvTranspose2D, "Conv2DTranspose")]
)
def test_convolutions(keras, kind, name, kernel, stride, padding):
    peer = getattr(keras.layers, name)(3, kernel, strides=stride, padding=padding)
    layer = kind(2, 3, kernel, stride=stride, padding=padding)
    assert_agree(layer, peer, normal(2, 7, 8, 2, dtype=np.float32))


def test_batch_norm_momentum_and_inference(keras):
    layer, x = randomized(mg.BatchNorm(3, momentum=0.8)), 2 + normal(4, 2, 2, 3, dtype=np.float32)
    peer = keras.layers.BatchNormalization(momentum=0.8, epsilon=1e-5)
    peer.build(x.shape)
    peer.set_weights([*layer.params.values(), *layer.statistics.values()])
    y, cache = layer.forward(x)
    layer.update_statistics(cache)
    assert_close(y, np.asarray(peer(x, training=True)), 1e-5)
    assert_close(layer.predict(x), np.asarray(peer(x, training=False)), 1e-5)
