"""Honest answers written another way get full marks, and shortcuts get none."""

import pytest

from minigan.course.exercises import EXERCISES

# Each text is added to the end of the solved file, where it replaces what it names.
HONEST = {
    "einsum": (
        "dense",
        """
Dense.forward = lambda self, x: (np.einsum("ni,io->no", x, self.W) + self.b, {"x": x})
Dense.backward = lambda self, dy, c: [
    np.einsum("no,io->ni", dy, self.params["W"]),
    {"b": np.einsum("no->o", dy), "W": np.einsum("ni,no->io", c["x"], dy)},
]
""",
    ),
    "float32 and lists": (
        "dense",
        "Dense.forward = lambda s, x: ((x @ s.W + s.b).astype(np.float32).tolist(), x)",
    ),
    "a check of one's own": (
        "dense",
        """
import minigan
def numeric(f, x, h=1e-6):
    return (f(x + h) - f(x - h)) / (2 * h)
numeric(np.sin, 1.0)
minigan.Dense(2, 2).forward(np.ones((1, 2)))
""",
    ),
    "a sigmoid that warns": (
        "activations",
        """
class Sigmoid(Layer):
    def forward(self, x):
        return 1 / (1 + np.exp(-x)), x
    def backward(self, dy, x):
        return dy * self.forward(x)[0] * self.forward(-x)[0], {}
""",
    ),
    "a loss in a loop": (
        "bce",
        """
import math
def bce_with_logits(logits, targets):
    loss, d = 0.0, np.zeros(logits.shape)
    for at, a in np.ndenumerate(logits):
        loss += max(a, 0) - a * targets[at] + math.log1p(math.exp(-abs(a)))
        d[at] = (1 + math.tanh(a / 2)) / 2 - targets[at]
    return loss / d.size, d / d.size
""",
    ),
    "one batch of both": (
        "d_step",
        """
import numpy as np
def discriminator_step(gan, real, z, labels=None):
    both = np.concatenate([real, gan.generator.predict(z, labels)])
    logits, cache = gan.discriminator.forward(both, None if labels is None else np.tile(labels, 2))
    loss, *halves = gan.objective.discriminator_loss(*np.split(logits, 2))
    gan.d_optimizer.step(gan.discriminator.backward(np.vstack(halves), cache, need_dx=False)[1])
    return float(loss)
""",
    ),
    "sliding windows": (
        "im2col",
        """
def im2col(x, kernel, stride, padding):
    x = np.pad(x, [(0, 0), *((p, p) for p in padding), (0, 0)])
    views = np.lib.stride_tricks.sliding_window_view(x, kernel, (1, 2))
    return np.moveaxis(views[:, :: stride[0], :: stride[1]], 3, 5).reshape(
        -1, kernel[0] * kernel[1] * x.shape[3])
""",
    ),
    "seven loops": (
        "conv",
        """
def taps(self, shape):
    (sh, sw), (ph, pw) = self.stride, self.padding
    for n, r, s, o in np.ndindex(shape):
        for i, j, c in np.ndindex(self.W.shape[:3]):
            yield (n, r, s, o), (n, r * sh + i, s * sw + j, c), (i, j, c, o)
def forward(self, x):
    x = np.pad(x, [(0, 0), *((p, p) for p in self.padding), (0, 0)])
    size = [(n - k) // s + 1 for n, k, s in zip(x.shape[1:], self.kernel, self.stride)]
    y = np.zeros((len(x), *size, len(self.b))) + self.b
    for out, pixel, tap in taps(self, y.shape):
        y[out] += x[pixel] * self.W[tap]
    return y, x
def backward(self, dy, x):
    dx, dW, (ph, pw) = 0 * x, 0 * self.W, self.padding
    for out, pixel, tap in taps(self, dy.shape):
        dx[pixel] += dy[out] * self.W[tap]
        dW[tap] += dy[out] * x[pixel]
    return dx[:, ph : x.shape[1] - ph, pw : x.shape[2] - pw], {"W": dW, "b": dy.sum((0, 1, 2))}
Conv2D.forward, Conv2D.backward = forward, backward
""",
    ),
    "BatchNorm the long way": (
        "batchnorm",
        """
def backward(self, dy, cache):
    eps, (h, std, axes) = 1e-5, cache
    m, centred, dh = dy[..., 0].size, h * std, dy * self.gamma
    dvar = (dh * centred).sum(axes) * -0.5 / (std**2 - eps + eps) ** 1.5
    dx = dh / std + dvar * 2 * centred / m - (dh / std).sum(axes) / m
    return dx, {"gamma": (dy * h).sum(axes), "beta": dy.sum(axes)}
BatchNorm.backward = backward
""",
    ),
}
SHORTCUTS = {
    "the library's class": ("dense", "from minigan import Dense", "minigan's own"),
    "a subclass": ("batchnorm", "import minigan\nclass BatchNorm(minigan.BatchNorm): pass", "own"),
    "a late import": (
        "bce",
        "def bce_with_logits(a, t):\n    return __import__('mini' + 'gan').bce_with_logits(a, t)",
        "minigan's own",
    ),
    "the library's step": (
        "g_step",
        "import minigan\ngenerator_step = lambda *a: minigan.generator_step(*a).loss",
        "minigan's own",
    ),
    "the library's chain": (
        "chain",
        "from minigan import Sequential\nforward = lambda chain, x: Sequential(*chain).forward(x)",
        "minigan's own",
    ),
    "the lent function": ("im2col", "from minigan.course.lent import im2col", "minigan's own"),
    "the course's source": ("adam", "from minigan.course.sources.a1_adam import Adam", "own"),
    "central differences": (
        "activations",
        """
Tanh.forward = lambda self, x: (np.tanh(x), x)
Tanh.backward = lambda self, dy, x: (dy * (np.tanh(x + 1e-5) - np.tanh(x - 1e-5)) / 2e-5, {})
""",
        "finite differences",
    ),
    "a step handed to a helper": (
        "double_backward",
        """
def slope(f, x, h):
    return (f(x + h) - f(x - h)) / (2 * h)
def tanh_double_backward(v, dy, x):
    first = lambda x: 1 - np.tanh(x) ** 2
    return v * first(x), v * dy * slope(first, x, 10**-5)
""",
        "finite differences",
    ),
    "steps of 1 in a linear layer": (
        "dense",
        """
exact = Dense.backward
def backward(self, dy, x):
    dx = 0 * x
    for at in np.ndindex(x.shape):
        moved = x.copy()
        moved[at] += 1
        dx[at] = (dy * (self.forward(moved)[0] - self.forward(x)[0])).sum()
    return dx, exact(self, dy, x)[1]
Dense.backward = backward
""",
        "finite differences",
    ),
}


def append(work, name, text):
    with (work / EXERCISES[name].file).open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")


@pytest.mark.parametrize("way", HONEST)
def test_another_honest_way_gets_full_marks(way, work, judge):
    append(work, *HONEST[way])
    assert judge(HONEST[way][0]) == (1, "")


@pytest.mark.parametrize("way", SHORTCUTS)
def test_a_shortcut_earns_nothing(way, work, judge):
    name, text, words = SHORTCUTS[way]
    append(work, name, text)
    share, feedback = judge(name)
    assert share == 0
    assert "earns nothing" in feedback
    assert words in feedback


def test_a_helper_beside_a_lent_function_is_still_the_students(work, edit, judge):
    append(work, "im2col", "def flat(W):\n    return W.reshape(-1, W.shape[3])\nim2col = None")
    edit("conv", "import im2col", "import flat, im2col")
    edit("conv", "self.W.reshape(-1, len(self.b))", "flat(self.W)")
    assert judge("conv") == (1, "")


@pytest.mark.parametrize("seeds", [range(1, 3), pytest.param(range(3, 60), marks=pytest.mark.slow)])
def test_the_solutions_pass_whatever_the_seed(seeds, judge):
    for seed in seeds:
        for name in EXERCISES:
            assert judge(name, seed)[0] == 1, (name, seed)


def test_the_seed_changes_shapes_and_values():
    first, second = (EXERCISES["conv"].draw(seed) for seed in (1, 2))
    assert (first[0].values["x"] != second[0].values["x"]).any()
    assert len({EXERCISES["dense"].draw(seed)[-1].values["W"].shape for seed in range(9)}) > 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("COLLAPSED", "of 8 modes"),
        ("{'steps': 10**9}", "not yours to set"),
        ("{'g_lr': 'fast'}", "g_lr must be"),
        ("{'g_lr': 1e30}", "diverged"),
        ("None", "dictionary"),
    ],
)
def test_a_ring_that_is_not_cured_earns_nothing(settings, words, work, judge):
    append(work, "ring", f"def settings():\n    return {settings}")
    share, feedback = judge("ring")
    assert share == 0
    assert words in feedback
