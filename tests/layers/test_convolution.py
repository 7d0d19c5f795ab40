import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layers import plain
from layers.helpers import assert_close, normal, randomized

import minigan as mg
from minigan import strategies as ms
from minigan.backend import Window, col2im, im2col
from minigan.study.checks import check_gradients

LOOPS = {mg.Conv2D: plain.conv2d, mg.ConvTranspose2D: plain.conv_transpose2d}
both_kinds = pytest.mark.parametrize("kind", LOOPS)


def by_loops(layer, x):
    W, b = mg.to_host(layer.W), mg.to_host(layer.b)
    return LOOPS[type(layer)](x, W, b, layer.stride, layer.padding)


@both_kinds
@settings(max_examples=4 * settings().max_examples)
@given(data=st.data())
def test_forward_equals_plain_loops(kind, data):
    layer, x = data.draw(ms.convolutions(kind))
    layer = randomized(layer).astype(np.float64)
    assert_close(layer.forward(x)[0], by_loops(layer, x))


@both_kinds
@pytest.mark.parametrize(
    ("channels", "kernel", "stride", "padding"),
    [
        ((2, 3), (2, 3), 2, "same"),
        ((2, 3), 2, 3, "valid"),  # the stride passes the kernel
        ((8, 2), 4, 1, "same"),  # at stride 1, the side with few channels is the one unfolded
        ((2, 8), (3, 2), 1, "valid"),
        ((4, 1), 2, 1, 2),  # padding as wide as the kernel can't be split
    ],
)
def test_awkward_shapes(kind, channels, kernel, stride, padding, device):
    layer = randomized(kind(*channels, kernel, stride=stride, padding=padding))
    layer, x = layer.astype(np.float64).to(device), normal(2, 5, 7, channels[0])
    assert_close(layer.forward(mg.to_device(x, device))[0], by_loops(layer, x))
    assert check_gradients(layer, x, points=8).skipped == 0


@given(x=ms.pictures(), kernel=st.tuples(ms.sizes(), ms.sizes()), stride=ms.sizes(6))
def test_col2im_is_the_adjoint_of_im2col(x, kernel, stride):
    window = Window.over(x.shape[1:3], kernel, (stride, 2), "same")
    columns = im2col(x, window)
    c = normal(*columns.shape)
    assert np.vdot(columns, c) == pytest.approx(np.vdot(x, col2im(c, window)), abs=1e-11)


def test_an_even_kernel_pads_one_before_and_two_after():
    layer = mg.Conv2D(1, 1, 4)
    layer.W[...] = 1
    y = layer.predict(np.ones((1, 5, 5, 1), np.float32))
    assert y[0, 1, :, 0].tolist() == [12, 16, 16, 12, 8]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mg.Conv2D(1, 1, 0), "kernel_size"),
        (lambda: mg.Conv2D(1, 1, 3, stride=1.5), "stride"),
        (lambda: mg.Conv2D(1, 1, 3, padding="full"), "padding"),
        (lambda: mg.Conv2D(1, 1, 5, padding="valid").forward(normal(1, 4, 4, 1)), "does not fit"),
        (lambda: mg.Conv2D(3, 1, 3).forward(normal(1, 3, 8, 8)), "height, width, 3"),
        (lambda: mg.ConvTranspose2D(3, 1, 3).forward(normal(1, 3)), "height, width, 3"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
