import numpy as np
import pytest

import minigan as mg
from minigan.recipes import Plan
from minigan.study import latent


def strokes(width, lean):
    y, x = np.indices((16, 24)) - np.array([7.5, 11.5])[:, None, None]
    ink = np.exp(-(((x + lean[:, None, None] * y) / width[:, None, None]) ** 2))
    return (2 * ink - 1)[..., None].astype(np.float32)


class Pen(mg.Layer):
    """A generator whose directions are known: z[0] widens a stroke and z[1] tilts it."""

    def forward(self, x):
        return strokes(np.exp(0.4 + 0.15 * x[:, 0] + 0.4 * x[:, -1]), 0.15 * x[:, 1]), None


@pytest.fixture(scope="module")
def run():
    G = mg.Sequential(mg.Join(mg.OneHot(2)), mg.Dense(8, 8), Pen())
    G.params["1.W"][...] = np.eye(8)
    D = mg.Sequential(mg.Flatten(), mg.Dense(16 * 24, 1, rng=0))
    data = mg.load_data(strokes(np.ones(4), np.zeros(4)), [0, 1, 0, 1])
    return mg.Run.start(mg.GAN(G, D, latent=6), Plan(steps=1), data)


@pytest.mark.parametrize("paper", [1, -1])
def test_the_measures_on_dark_and_light_paper(paper):
    pictures = paper * strokes(np.array([1.0, 2.0, 2.0]), np.array([-0.3, 0.0, 0.5]))
    assert latent.slant(pictures) == pytest.approx([-0.3, 0, 0.5], abs=0.01)
    assert latent.thickness(pictures) * 24 / np.sqrt(np.pi) == pytest.approx([1, 2, 2], rel=0.01)
    assert latent.slant(pictures * 0) == pytest.approx([0, 0, 0])


def test_the_known_directions_are_found(run):
    for measure, axis, sign in ("thickness", 0, 1), (lambda x: -latent.slant(x), 1, -1):
        found = latent.find_direction(run, measure, n=500)
        assert found == pytest.approx(sign * np.eye(6)[axis], abs=0.03)


def test_a_sweep_changes_one_measure_steadily_and_directions_add(run):
    pictures = latent.sweep(run, "slant", n=4, steps=5).pictures.reshape(20, 16, 24, 1)
    assert np.diff(latent.slant(pictures).reshape(4, 5)) == pytest.approx(0.15, abs=0.02)
    assert np.diff(latent.thickness(pictures).reshape(4, 5)) == pytest.approx(0, abs=0.005)
    (row,) = latent.sweep(run, np.eye(6)[0] - np.eye(6)[1], n=1).pictures
    assert (np.diff(latent.thickness(row)) > 0).all()
    assert (np.diff(latent.slant(row)) < 0).all()


def test_the_four_groups_and_their_arithmetic(run):
    a, b, c, d = map(latent.average, latent.four_groups(run, size=20, n=600).values())
    assert np.sign([a, b, c, d])[:, :2].tolist() == [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    assert (b + c - a)[:2] == pytest.approx(d[:2], abs=0.3)
    pictures = latent.arithmetic(run, n=1).pictures[:, 0]
    assert latent.slant(pictures[-1:]) == pytest.approx(latent.slant(pictures[3:4]), abs=0.05)


def test_picked_samples_give_a_direction(run):
    pictures, z = latent.numbered(run, label=0).pictures.reshape(100, 16, 24, 1), run.latents(100)
    order = latent.slant(pictures).argsort()
    assert latent.direction_between(z[order[-10:]], z[order[:10]])[1] > 0.9


def test_the_same_noise_goes_across_classes(run):
    pictures = latent.across_classes(run, n=3).pictures
    assert latent.slant(pictures[:, 0]) == pytest.approx(latent.slant(pictures[:, 1]), abs=0.01)
    assert (latent.thickness(pictures[:, 0]) < latent.thickness(pictures[:, 1])).all()


def test_the_sphere_keeps_the_length_and_the_line_does_not():
    a, b = 3 * np.eye(2)
    angles = np.linspace(0, np.pi / 2, 5)
    circle = 3 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert latent.interpolate(a, b, 5) == pytest.approx(circle, abs=1e-6)
    assert latent.interpolate(a, b, 3, spherical=False).tolist() == [[3, 0], [1.5, 1.5], [0, 3]]
    for end in a, -a, 0 * a:
        assert latent.interpolate(a, end, 3) == pytest.approx(np.array([a, (a + end) / 2, end]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: latent.find_direction(run, "slnt"), "Did you mean 'slant'"),
        (lambda run: latent.find_direction(run, np.mean), "one number for each"),
        (lambda run: latent.find_direction(run, lambda x: np.ones(len(x)), n=50), "no direction"),
        (lambda run: latent.find_direction(run, lambda x: x[:, 0, 0, 0] * np.nan, n=50), "NaN"),
        (lambda run: latent.sweep(run, np.ones(3)), r"shape \(6,\)"),
        (lambda run: latent.interpolation(run, n=10**9), "at most"),
        (lambda run: latent.average(np.ones((0, 6))), "A group"),
    ],
)
def test_mistakes_are_named(run, call, message):
    with pytest.raises(ValueError, match=message):
        call(run)
