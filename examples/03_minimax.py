# %% [markdown]
# # 3. Why the minimax loss starves G
#
# With p = sigmoid(logit), G can minimise log(1 - p), the minimax loss, or -log p, the
# non-saturating one. Both want p to rise. Their slopes at the logit are -p and p - 1, and all that
# reaches G is multiplied by that slope. Early on G is bad and D is sure of it, so p is near 0.

# %%
import copy
import os

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.backend import choose_device

HEAD_START, STEPS = (20, 20) if os.environ.get("MINIGAN_QUICK") else (300, 600)
OBJECTIVES = {"minimax": mg.Minimax(), "non-saturating": mg.NonSaturating()}
device = choose_device("auto")

logits = np.linspace(-20, 6, 53)
slopes = {}
for name, objective in OBJECTIVES.items():
    slopes[name] = abs(objective.generator_loss(logits[:, None])[1]) * len(logits)
    print(f"At a logit of -20 the {name} loss has a slope of {slopes[name][0, 0]:.2g}")

# %% [markdown]
# Let D train alone for a while, against a G whose samples lie near 0 while the data lies near 3.
# Then trace G's step under each loss. The networks are the same, so only the size changes.

# %%
settings, data = mg.prepare("gaussian-classic")
start = mg.build_gan(settings, data)
start.g_optimizer.lr = 0
mg.train(start, data, steps=HEAD_START, device=device, progress=False)

for name, objective in OBJECTIVES.items():
    start.objective = objective
    traced = mg.trace(start, data.floats(np.arange(128)))
    print(f"{name}: dL/d(fake) is {traced.g.per_sample(traced.dfake):.2g} per sample")

# %% [markdown]
# Now let both play on from there. G uses plain gradient descent, so its steps are as small as its
# gradient.


# %%
class Mean(mg.Callback):
    def __init__(self):
        self.values = []

    def on_log(self, run, row):
        self.values.append(run.sample(500).mean())


figure, (slope, signal, mean) = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
for name, objective in OBJECTIVES.items():
    G, D = copy.deepcopy(start.generator), copy.deepcopy(start.discriminator)
    optimizers = {"g_optimizer": mg.SGD(G, lr=0.005), "d_optimizer": mg.Adam(D, lr=1e-3)}
    gan = mg.GAN(G, D, latent=start.latent, objective=objective, average=False, **optimizers)
    means = Mean()
    run = mg.train(gan, data, steps=STEPS, device=device, callbacks=[means], progress=False)

    steps = [row["step"] for row in run.history]
    slope.semilogy(logits, slopes[name], label=name)
    signal.semilogy(steps, [row["g_signal"] for row in run.history])
    mean.plot(steps, means.values)
slope.set(title="Slope of G's loss", xlabel="D's logit for a fake")
signal.set(title="Gradient that reaches G, per sample", xlabel="step")
mean.set(title="Mean of G's samples (the data's is 3)", xlabel="step")
slope.legend()
figure.savefig("03_minimax.png")
print("Wrote 03_minimax.png")

# %% [markdown]
# ## Questions
#
# 1. The minimax G's gradient keeps falling although G stands still. Who is making it fall?
# 2. Give G `mg.Adam(G, lr=1e-3)`. Adam divides each gradient by its recent size: how much of the
#    problem does that hide, and at what logit would its `eps` of 1e-8 bring it back?
# 3. Where is the *non-saturating* loss flat, and why does that do no harm?
# 4. End D with `mg.Sigmoid()` and use `mg.bce`. In float32, what is 1 - sigmoid(20), and what
#    becomes of D's gradient for a fake that fools it that well?
