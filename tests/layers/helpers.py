import numpy as np

from minigan.backend import random_generator, to_device, to_host


def draws(device, seed=0):
    return random_generator(seed, to_device(np.zeros((), np.int64), device))


def normal(*shape, seed=0, dtype=np.float64):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def randomized(layer, seed=0):
    """No parameter is left at 0 or 1, where it could hide a mistake."""
    for index, array in enumerate(layer.params.values()):
        array[...] = normal(*array.shape, seed=seed + index + 1)
    return layer


def on_host(arrays):
    return {name: to_host(array).copy() for name, array in arrays.items()}


def assert_close(got, expected, tolerance=1e-12):
    """Equal shapes, and no error above `tolerance` times the largest expected value."""
    got, expected = to_host(got), to_host(expected)
    assert got.shape == expected.shape
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * abs(expected).max())
