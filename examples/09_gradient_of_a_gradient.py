# %% [markdown]
# # 9. The gradient of a gradient
#
# A slope penalty is P = mean ‖g‖², where g = dD/dx comes out of a backward pass. To train on P we
# need dP/dW, so we backpropagate through that backward pass. There is no magic in it: a backward
# pass is a chain of products like any other. Take D(x) = tanh(x W + b) U.

# %%
import os

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.backend import choose_device

STEPS = 10 if os.environ.get("MINIGAN_QUICK") else 3000
device, rng = choose_device("auto"), np.random.default_rng(0)

D = mg.Sequential(mg.Dense(2, 3, rng=rng), mg.Tanh(), mg.Dense(3, 1, rng=rng))
D.astype(np.float64).to(device)
W, b, U = D.params["0.W"], D.params["0.b"], D.params["2.W"]
x = mg.to_device(rng.normal(size=(5, 2)), device)

# Sweep 1, forward.
h = np.tanh(x @ W + b)

# Sweep 2, backward from ones: the slope.
dh = np.ones_like(h[:, :1]) @ U.T
da = dh * (1 - h * h)
g = da @ W.T
P = (g * g).sum() / len(x)

# Sweep 3: backward through sweep 2, so its lines in reverse. v_q stands for dP/dq.
v_g = 2 * g / len(x)
dW_direct, v_da = v_g.T @ da, v_g @ W
v_dh, v_h = v_da * (1 - h * h), v_da * dh * -2 * h  # da depends on dh, and also on h
dU = v_dh.sum(axis=0)[:, None]

# Sweep 4: h came from sweep 1, so backward through that as usual.
v_a = v_h * (1 - h * h)
dW, db = dW_direct + x.T @ v_a, v_a.sum(axis=0)

# %% [markdown]
# The library makes the same four sweeps through any network. A nudge to one weight agrees with
# both, and shows how wrong the answer is without sweep 4.

# %%
penalty, grads = mg.gradient_penalty(D, x)
for ours, theirs in (P, penalty), (dW, grads["0.W"]), (db, grads["0.b"]), (dU, grads["2.W"]):
    assert np.allclose(mg.to_host(ours), mg.to_host(theirs))

W[0, 0] += 1e-7
print(f"By nudging      {float(mg.gradient_penalty(D, x)[0] - P) / 1e-7:.5f}")
print(f"Four sweeps     {float(dW[0, 0]):.5f}")
print(f"Without sweep 4 {float(dW_direct[0, 0]):.5f}")

# %% [markdown]
# What is it for? Train D alone on 20 real and 20 fake points, with the real ones mostly on the
# right. Left free, D learns the points by heart, and its slope at a fake, which is all that G would
# be told, swings wildly in size and sign. With the penalty D keeps little but the trend.

# %%
points = np.concatenate([rng.normal(mean, 1, (20, 1)) for mean in (0.7, -0.7)])
both, line = mg.to_device(points, device), np.linspace(points.min(), points.max(), 400)[:, None]
figure, panels = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for axes, weight in zip(panels, (0, 0.3), strict=True):
    D = mg.Sequential(
        mg.Dense(1, 32, rng=1),
        mg.Tanh(),
        mg.Dense(32, 32, rng=2),
        mg.Tanh(),
        mg.Dense(32, 1, rng=3),
    ).to(device)
    optimizer = mg.Adam(D, lr=0.01, betas=(0.9, 0.999), schedule=mg.LinearDecay(STEPS))
    for _ in range(STEPS):
        logits, cache = D.forward(both)
        _, dreal, dfake = mg.NonSaturating().discriminator_loss(logits[:20], logits[20:])
        _, grads = D.backward(np.concatenate([dreal, dfake]), cache)
        anywhere = rng.uniform(points.min(), points.max(), (64, 1))
        _, extra = mg.gradient_penalty(D, mg.to_device(anywhere, device))
        optimizer.step({name: grads[name] + weight * extra[name] for name in grads})

    logits, cache = D.forward(both)
    slopes = mg.to_host(D.backward(np.ones_like(logits), cache)[0])[20:]
    print(f"Weight {weight}: slopes at the fakes from {slopes.min():.2f} to {slopes.max():.2f}")
    axes.plot(line, mg.to_host(D.predict(mg.to_device(line, device))), color="C2")
    axes.plot(points[:20], mg.to_host(logits)[:20], "o", label="real")
    axes.plot(points[20:], mg.to_host(logits)[20:], "o", label="fake")
    axes.set(title=f"The penalty's weight is {weight}", xlabel="x", ylabel="D's logit")
panels[1].legend()
figure.savefig("09_gradient_of_a_gradient.png")
print("Wrote 09_gradient_of_a_gradient.png")

# %% [markdown]
# ## Questions
#
# 1. Put ReLU in place of tanh. Which sweep vanishes, and what is `db` then?
# 2. Why does P never depend on the last layer's bias?
# 3. Why is there no such thing as one sample's slope when D has BatchNorm?
# 4. Penalise the slope at `both` alone, as R1 and R2 do. Where does D hide its slope now? Why is
#    that harder in a GAN, whose fakes are new at every step?
# 5. Find sweeps 2 and 3 in `mg.trace("gaussian", latent=1, g_hidden=[2], d_hidden=[2],
#    batch_size=2)`.
