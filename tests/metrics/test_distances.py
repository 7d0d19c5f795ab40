import numpy as np
import pytest

from minigan import load_mnist
from minigan.study import metrics
from minigan.study.metrics import distances


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_nearest_equals_brute_force_across_blocks(monkeypatch, offset):
    monkeypatch.setattr(distances, "BLOCK_VALUES", 40)
    a, b = ((x + offset).astype(np.float32) for x in (normal(20, 5), normal(33, 5, seed=1)))
    every = np.linalg.norm(a[:, None] - b, axis=2)
    found, indices = distances.nearest(a, b, 3)
    assert np.array_equal(indices, every.argsort(axis=1)[:, :3])
    assert found == pytest.approx(np.sort(every)[:, :3], rel=1e-4)


def test_frechet_distance_equals_its_definition():
    a, b = normal(200, 4) @ normal(4, 4, seed=1), normal(300, 4, seed=2) @ normal(4, 4, seed=3) + 1
    A, B = np.cov(a.T), np.cov(b.T)
    roots = np.sqrt(np.linalg.eigvals(A @ B).real)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(A + B) - 2 * roots.sum()
    assert metrics.frechet_distance(a, b) == pytest.approx(expected)
    assert metrics.frechet_distance(a, a) == pytest.approx(0, abs=1e-8)
    assert metrics.frechet_distance(a * 0, a) == pytest.approx(a.mean(0) @ a.mean(0) + np.trace(A))


def test_sliced_wasserstein_is_exact_on_a_line():
    a = normal(100, 1)
    assert metrics.sliced_wasserstein(a, a[::-1] + 0.25) == pytest.approx(0.25)


def test_precision_and_recall_tell_a_missing_half_from_a_wrong_half():
    one = normal(400, 2)
    both = normal(400, 2, seed=1) + 50 * (np.arange(400) % 2)[:, None]
    assert metrics.precision_recall(one, both) == pytest.approx((1, 0.5), abs=0.06)
    assert metrics.precision_recall(both, one) == pytest.approx((0.5, 1), abs=0.06)


def test_patch_distance_grows_with_noise():
    a, b = np.split(load_mnist("test").floats(slice(200)), 2)
    scores = [metrics.patch_distance(a + std * normal(*a.shape), b) for std in (0, 0.3, 1)]
    assert scores[0] < scores[1] < scores[2]


def test_parzen_equals_the_mixture_density():
    centres, test, sigma = normal(7, 3), normal(5, 3, seed=1), 0.7
    squares = ((test[:, None] - centres) ** 2).sum(axis=2)
    logs = np.log(np.exp(-squares / (2 * sigma**2)).mean(axis=1) / (2 * np.pi * sigma**2) ** 1.5)
    result = metrics.parzen_log_likelihood(centres, test, sigma=sigma)
    assert result == pytest.approx((logs.mean(), logs.std() / np.sqrt(5)))


def test_parzen_is_finite_far_from_every_sample():
    mean, _ = metrics.parzen_log_likelihood([[0.0]], [[100.0]], sigma=0.1)
    assert mean == pytest.approx(-5e5 - np.log(0.1 * np.sqrt(2 * np.pi)))


def test_parzen_of_real_digits_is_the_known_figure():
    result = metrics.mnist_parzen(load_mnist().images[:10_000])
    assert result.mean == pytest.approx(241.2, abs=0.05)
    assert result.error == pytest.approx(2.1, abs=0.05)
    assert result.sigma == pytest.approx(0.1668, abs=1e-4)


@pytest.mark.parametrize(
    ("samples", "sigma", "message"),
    [([[0]], 0, "sigma"), ([[0, 1]], 1, "2 values"), ([], 1, "one row"), ([[np.nan]], 1, "NaN")],
)
def test_parzen_refuses(samples, sigma, message):
    with pytest.raises(ValueError, match=message):
        metrics.parzen_log_likelihood(samples, [[0.0]], sigma=sigma)
