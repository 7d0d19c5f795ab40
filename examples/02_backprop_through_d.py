# %% [markdown]
# # 2. Backprop through D, number by number
#
# One sample, nine parameters, and a pencil. G is `fake = 2 z - 1`. D has two ReLU units:
# `logit = 2 relu(x - 0.5) + 3 relu(-x) - 2`. D's learning rate is 0, so that it holds still.

# %%
import math

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.backend import choose_device

G = mg.Sequential(mg.Dense(1, 1))
D = mg.Sequential(mg.Dense(1, 2), mg.ReLU(), mg.Dense(2, 1))
G.params["0.W"][...], G.params["0.b"][...] = 2, -1
D.params["0.W"][...], D.params["0.b"][...] = [[1, -1]], [-0.5, 0]
D.params["2.W"][...], D.params["2.b"][...] = [[2], [3]], -2
gan = mg.GAN(G, D, latent=1, g_optimizer=mg.SGD(G, lr=0.1), d_optimizer=mg.SGD(D, lr=0))
gan.to(choose_device("auto"))

# %% [markdown]
# Work out G's step for z = 1 before you read on. Its loss is -log sigmoid(logit).

# %%
z = 1.0
fake = 2 * z - 1  # 1
hidden = [max(fake - 0.5, 0), max(-fake, 0)]  # 0.5 and 0: the second unit is off
logit = 2 * hidden[0] + 3 * hidden[1] - 2  # -1
p = 1 / (1 + math.exp(-logit))  # 0.269: D thinks that it is probably fake

dlogit = p - 1  # -0.731
dhidden = [2 * dlogit, 3 * dlogit]  # back through D's last weights
dgated = [dhidden[0], 0.0]  # a unit that was off passes nothing
dfake = 1 * dgated[0] - 1 * dgated[1]  # -1.462: back through D's first weights, and out of D
dW, db = z * dfake, dfake  # into G

# %% [markdown]
# `trace` runs the library's own two steps on a copy of the networks and notes every array.
# Find each of our numbers under "G's step, number by number". D's *weights* carried the gradient,
# but their own gradients were not needed, and the table shows them as skipped.

# %%
traced = mg.trace(gan, real=[[3.0]], z=[[z]])
print(traced)

assert np.allclose(traced.g.through("D")[2].dx, dhidden)
assert np.allclose(traced.dfake, dfake)
assert np.allclose(traced.g.applied["G"]["0.W"], dW)

# %% [markdown]
# So `dfake` is just the slope of G's loss, seen as a function of the sample. It is negative, and
# the update moves the fake to the right, towards the real sample. G does not know that there is
# one.

# %%
after = traced.g.after["G"]
moved = (after["0.W"] * z + after["0.b"]).item()
x = np.linspace(-1.5, 3.5, 251, dtype=np.float32)
loss = np.logaddexp(0, -mg.to_host(D.predict(mg.to_device(x[:, None], gan.device))))[:, 0]
near = np.array([fake - 0.45, fake + 0.45])

figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
axes.plot(x, loss, color="C2", label="G's loss, if its sample were x")
axes.plot(near, traced.g.loss + dfake * (near - fake), "k--", label=f"slope dfake = {dfake:.3f}")
axes.plot(fake, traced.g.loss, "o", color="C1", label="the fake")
axes.plot(moved, np.interp(moved, x, loss), "o", color="C1", mfc="white", label="after G's step")
axes.axvline(3, color="C0", label="the real sample")
axes.set(xlabel="x", ylabel="loss")
axes.legend(loc="upper right", framealpha=1)
figure.savefig("02_backprop_through_d.png")
print("Wrote 02_backprop_through_d.png")

# %% [markdown]
# ## Questions
#
# 1. Work through z = 0.625, which gives a fake of 0.25, and check it with `trace`. D is sure that
#    it is fake. What does G learn?
# 2. With z = 0, which way does the fake move? Is that towards the data?
# 3. Check D's step by hand. Why is there no `dx` for its first layer, when G's step has one?
