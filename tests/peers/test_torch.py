"""Outputs and all gradients against PyTorch's autograd, on copied weights, in float32."""

import numpy as np
import pytest
from layers.helpers import assert_close, normal, randomized

import minigan as mg

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def assert_agree(torch, layer, shape, peer, device):
    """`peer(x, **params)` works on minigan's layouts."""
    x = normal(*shape, dtype=np.float32)
    leaves = {"x": x, **randomized(layer).params}
    leaves = {name: torch.tensor(array, requires_grad=True) for name, array in leaves.items()}
    expected = peer(**leaves)
    dy = normal(*expected.shape, seed=1, dtype=np.float32)
    expected.backward(torch.tensor(dy))
    y, cache = layer.to(device).forward(mg.to_device(x, device))
    dx, grads = layer.backward(mg.to_device(dy, device), cache)
    assert_close(y, expected.detach().numpy(), 1e-5)
    for name, gradient in {"x": dx, **grads}.items():
        assert gradient.dtype == np.float32
        assert_close(gradient, leaves[name].grad.numpy(), 1e-5)


def test_dense(torch, device):
    assert_agree(torch, mg.Dense(100, 33), (64, 100), lambda x, W, b: x @ W + b, device)


# The zeros that PyTorch must be given by hand are (left, right, top, bottom).
@pytest.mark.parametrize(
    ("size", "channels", "kernel", "stride", "padding", "zeros"),
    [
        ((8, 8), (3, 5), 4, 1, "same", (1, 2, 1, 2)),
        ((8, 8), (16, 3), 4, 1, "same", (1, 2, 1, 2)),
        ((7, 9), (3, 5), 4, 2, "same", (1, 2, 1, 2)),
        ((5, 7), (2, 3), (2, 3), 2, "same", (1, 1, 0, 1)),
        ((7, 8), (3, 5), 3, 2, "valid", (0, 0, 0, 0)),
        ((7, 8), (3, 5), 3, (2, 1), (2, 1), (1, 1, 2, 2)),
        ((32, 32), (32, 64), 4, 2, "same", (1, 1, 1, 1)),
    ],
)
def test_conv2d(torch, size, channels, kernel, stride, padding, zeros, device):
    F = torch.nn.functional

    def peer(x, W, b):
        padded = F.pad(x.permute(0, 3, 1, 2), zeros)
        return F.conv2d(padded, W.permute(3, 2, 0, 1), b, stride).permute(0, 2, 3, 1)

    layer = mg.Conv2D(*channels, kernel, stride=stride, padding=padding)
    assert_agree(torch, layer, (9, *size, channels[0]), peer, device)


@pytest.mark.parametrize(
    ("size", "channels", "kernel", "stride", "padding", "cropped"),
    [
        ((8, 8), (3, 5), 4, 1, "same", (1, 2, 1, 2)),
        ((8, 8), (3, 16), 4, 1, "same", (1, 2, 1, 2)),
        ((7, 9), (3, 5), 4, 2, "same", (1, 1, 1, 1)),
        ((5, 7), (2, 3), (2, 3), 2, "same", (0, 1, 0, 0)),
        ((7, 8), (3, 5), 3, 2, "valid", (0, 0, 0, 0)),
        ((7, 8), (3, 5), 3, (2, 1), (2, 1), (1, 1, 2, 2)),
        ((16, 16), (64, 32), 4, 2, "same", (1, 1, 1, 1)),
    ],
)
def test_conv_transpose2d(torch, size, channels, kernel, stride, padding, cropped, device):
    F = torch.nn.functional

    def peer(x, W, b):
        whole = F.conv_transpose2d(x.permute(0, 3, 1, 2), W.permute(3, 2, 0, 1), b, stride)
        return F.pad(whole, [-n for n in cropped]).permute(0, 2, 3, 1)

    layer = mg.ConvTranspose2D(*channels, kernel, stride=stride, padding=padding)
    assert_agree(torch, layer, (9, *size, channels[0]), peer, device)


@pytest.mark.parametrize("shape", [(64, 10), (9, 5, 7, 3), (32, 16, 16, 64)])
def test_batch_norm(torch, shape, device):
    def peer(x, gamma, beta):
        y = torch.nn.functional.batch_norm(x.movedim(-1, 1), None, None, gamma, beta, True)
        return y.movedim(1, -1)

    assert_agree(torch, mg.BatchNorm(shape[-1]), shape, peer, device)


@pytest.mark.parametrize("target", [0.0, 1.0])
def test_gradient_penalty(torch, target):
    layers = mg.Conv2D(2, 3, 3, padding=1), mg.Tanh(), mg.Flatten(), mg.Dense(60, 1), mg.Sigmoid()
    network, x = randomized(mg.Sequential(*layers)).astype(np.float64), normal(3, 4, 5, 2)
    p = {name: torch.tensor(w, requires_grad=True) for name, w in network.params.items()}
    given = torch.tensor(x, requires_grad=True)
    kernel = p["0.W"].permute(3, 2, 0, 1)
    hidden = torch.nn.functional.conv2d(given.movedim(3, 1), kernel, p["0.b"], padding=1).tanh()
    scores = (hidden.movedim(1, 3).flatten(1) @ p["3.W"] + p["3.b"]).sigmoid()
    (slope,) = torch.autograd.grad(scores.sum(), given, create_graph=True)
    expected = ((slope.flatten(1).norm(dim=1) - target) ** 2).mean()
    expected.backward()
    penalty, grads = mg.gradient_penalty(network, x, target=target)
    assert penalty == pytest.approx(expected.item(), rel=1e-10)
    for name, gradient in grads.items():
        assert_close(gradient, p[name].grad.numpy(), 1e-10)
