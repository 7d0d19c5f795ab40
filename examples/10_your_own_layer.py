# %% [markdown]
# # 10. Write and check your own layer
#
# A layer is two methods. `forward(x)` returns y and whatever the way back will need.
# `backward(dy, cache)` returns dx and a gradient for each of `params`.
#
# Ours is Snake, y = x + sin²(a x) / a, with a frequency `a` that each unit learns. This first try
# has a slip in it. Can you see it?

# %%
import os

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.backend import choose_device
from minigan.study.report import Snapshots
from minigan.study.signal import plot_flow, plot_signal

STEPS = 10 if os.environ.get("MINIGAN_QUICK") else 4000
device, rng = choose_device("auto"), np.random.default_rng(0)


class FirstTry(mg.Layer):
    a = mg.Parameter()

    def __init__(self, units):
        self.a = np.linspace(0.5, 2, units, dtype=np.float32)

    def forward(self, x):
        return x + np.sin(self.a * x) ** 2 / self.a, x

    def backward(self, dy, x):
        a = self.a
        dy_da = x * np.sin(2 * a * x) / a - np.sin(a * x) ** 2 / a**2
        return dy * (1 + np.sin(2 * a * x)), {"a": (dy * dy_da).mean(axis=0)}


# %% [markdown]
# A network with this layer would train, and nothing would look wrong. `check_gradients` nudges
# every input and parameter in float64 and compares.

# %%
x = mg.to_device(rng.normal(size=(8, 3)), device)
try:
    mg.check_gradients(FirstTry(3).to(device), x)
except AssertionError as diagnosis:
    print(diagnosis)

# %% [markdown]
# Every sample used the same `a`, so their gradients add. The loss has already divided by the
# batch size.


# %%
class Snake(FirstTry):
    def backward(self, dy, x):
        a = self.a
        dy_da = x * np.sin(2 * a * x) / a - np.sin(a * x) ** 2 / a**2
        return dy * (1 + np.sin(2 * a * x)), {"a": (dy * dy_da).sum(axis=0)}


print(mg.check_gradients(Snake(3).to(device), x))

# %% [markdown]
# A layer in a penalised D needs a second derivative too (lesson 9). For a function of each element
# alone, subclass `Activation` and give f, f' and f''. Then check the two whole steps, and train.


# %%
class Squareplus(mg.Activation):
    """A smooth ReLU."""

    def f(self, x):
        return (x + np.sqrt(x * x + 1)) / 2

    def df(self, x):
        return (1 + x / np.sqrt(x * x + 1)) / 2

    def d2f(self, x):
        return (x * x + 1) ** -1.5 / 2


G = mg.Sequential(mg.Dense(2, 32, rng=rng), Snake(32), mg.Dense(32, 1, rng=rng))
D = mg.Sequential(
    mg.Dense(1, 32, rng=rng), Squareplus(),
    mg.Dense(32, 32, rng=rng), Squareplus(),
    mg.Dense(32, 1, rng=rng),
)  # fmt: skip
rates = {"betas": (0, 0.99), "schedule": mg.LinearDecay(STEPS)}
gan = mg.GAN(
    G, D, latent=2, objective=mg.Relativistic(), penalty=mg.R1R2(0.03),
    g_optimizer=mg.Adam(G, lr=2e-3, **rates), d_optimizer=mg.Adam(D, lr=1e-2, **rates),
)  # fmt: skip
two_humps = rng.choice([-1.5, 1.5], (20_000, 1)) + rng.normal(0, 0.5, (20_000, 1))
print(mg.check_steps(gan, two_humps[:8]))

snapshots = Snapshots()
run = mg.train(gan, two_humps, steps=STEPS, device=device, callbacks=[snapshots])

# %% [markdown]
# Traces and plots work on your layers as on any other.

# %%
figure, (signal, flow) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
plot_signal(run, signal)
plot_flow(snapshots.signals, flow)
figure.savefig("10_your_own_layer.png")
print("Wrote 10_your_own_layer.png")

# %% [markdown]
# ## Questions
#
# 1. Train with `FirstTry`. Why does Adam hide this slip almost entirely, when SGD would not?
# 2. Drop the `/ 2` from `d2f`. Which check notices, and would it with `penalty=None`?
# 3. Put `Snake` into D. Read the refusal, and write the `double_backward` that it asks for.
# 4. Why does the check use float64, and a random dy rather than ones?
