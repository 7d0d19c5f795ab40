# %% [markdown]
# # 1. A Gaussian GAN, with the whole loop written out
#
# The data is numbers drawn from N(3, 0.5²). The generator G turns noise into numbers, and the
# discriminator D gives each number a logit: above 0 for "real", below for "fake".
# G never sees the data. All that it learns comes back through D.

# %%
import os

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.backend import choose_device

STEPS = 30 if os.environ.get("MINIGAN_QUICK") else 4000
BATCH, LATENT = 256, 4
device, rng = choose_device("auto"), np.random.default_rng(0)


def network(inputs):
    return mg.Sequential(
        mg.Dense(inputs, 32, rng=rng), mg.LeakyReLU(),
        mg.Dense(32, 32, rng=rng), mg.LeakyReLU(),
        mg.Dense(32, 1, rng=rng),
    ).to(device)  # fmt: skip


def normal(mean, std, *shape):
    return mg.to_device(rng.normal(mean, std, shape).astype(np.float32), device)


G, D = network(LATENT), network(1)
g_optimizer = mg.Adam(G, lr=3e-4, schedule=mg.LinearDecay(STEPS))
d_optimizer = mg.Adam(D, lr=3e-3, schedule=mg.LinearDecay(STEPS))

# %% [markdown]
# `forward` returns the output and a cache. `backward` takes the gradient at the output and that
# cache, and returns the gradient at the input and those of the parameters. Nothing else is kept,
# so there is nothing to zero, freeze or detach: a network learns only if we hand its gradients
# to its optimiser.

# %%
moments, z_fixed = {}, normal(0, 1, 5000, LATENT)
for step in range(STEPS + 1):
    if step in (0, STEPS // 30, STEPS):
        moments[step] = mg.to_host(G.predict(z_fixed))

    # D's step: say 1 for the real numbers and 0 for the fakes.
    real_logits, real_cache = D.forward(normal(3, 0.5, BATCH, 1))
    fake_logits, fake_cache = D.forward(G.predict(normal(0, 1, BATCH, LATENT)))
    real_loss, dreal_logits = mg.bce_with_logits(real_logits, 1.0)
    fake_loss, dfake_logits = mg.bce_with_logits(fake_logits, 0.0)
    _, real_grads = D.backward(dreal_logits, real_cache)
    _, fake_grads = D.backward(dfake_logits, fake_cache)
    d_optimizer.step({name: real_grads[name] + fake_grads[name] for name in real_grads})

    # G's step: have D say 1 for the fakes.
    fake, g_cache = G.forward(normal(0, 1, BATCH, LATENT))
    logits, d_cache = D.forward(fake)
    g_loss, dlogits = mg.bce_with_logits(logits, 1.0)
    dfake, _ = D.backward(dlogits, d_cache)  # through D, whose own gradients we throw away
    _, g_grads = G.backward(dfake, g_cache)
    g_optimizer.step(g_grads)

print(f"Losses: D {float(real_loss + fake_loss):.3f}, G {float(g_loss):.3f}")
print(f"Samples: mean {moments[STEPS].mean():.2f}, std {moments[STEPS].std():.2f}")

# %%
x = np.linspace(-1.5, 6, 200)
figure, panels = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
for axes, (step, samples) in zip(panels, moments.items(), strict=True):
    axes.plot(x, np.exp(-2 * (x - 3) ** 2) / np.sqrt(np.pi / 2), label="real")
    axes.hist(samples, x[::3], density=True, color="C1", alpha=0.6, label="fake")
    axes.set_title(f"step {step}")
panels[0].legend()
figure.savefig("01_gaussian.png")
print("Wrote 01_gaussian.png")

# %% [markdown]
# ## Questions
#
# 1. The losses end near 1.386 and 0.693. What is D saying then, and why is that success?
# 2. Give `d_optimizer` the gradients that G's step throws away. What does D learn, and what
#    happens to the samples?
# 3. Swap the two learning rates and try a few seeds. Which is more often wrong, the mean or the
#    std?
