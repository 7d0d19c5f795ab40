# %% [markdown]
# # 6. Latent arithmetic
#
# The label tells a conditional G which digit to draw, so its noise z is left to say how. Nobody
# told it what the 100 numbers should mean, yet straight lines in z turn out to be smooth changes
# of style. This uses the run of lesson 5, and trains it if it is not there.

# %%
import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.study.latent import interpolate, slant, thickness

STEPS, SAMPLES = (2, 50) if os.environ.get("MINIGAN_QUICK") else (6000, 5000)

folder = Path("runs", f"cgan-{STEPS}-steps")
run = mg.resume(folder) if folder.exists() else mg.train("cgan", steps=STEPS, out=folder)

# %% [markdown]
# `thickness` measures a picture's ink, and `slant` how far it leans. The mean z of the boldest
# fifth of the samples, minus the mean z of the thinnest fifth, is a direction that means "bolder":
# all else cancels. We find both directions on 1s and 7s alone, and try them on other digits.

# %%
z = run.latents(SAMPLES)


def direction(measure):
    order = np.argsort(sum(measure(run.generate(z, digit)) for digit in (1, 7)))
    return z[order[-SAMPLES // 5 :]].mean(axis=0) - z[order[: SAMPLES // 5]].mean(axis=0)


bolder, leaning = direction(thickness), direction(slant)
for measure, step in (thickness, bolder), (slant, leaning):
    before, after = (measure(run.generate(latents, 3)).mean() for latents in (z, z + step))
    print(f"The mean {measure.__name__} of a 3 goes from {before:.3f} to {after:.3f}")

# %% [markdown]
# The third sheet walks from one z to another. It goes along an arc, which keeps the length that G
# was trained on; halfway along a straight line, z would be about 30% too short.

# %%
digits, amounts = [0, 2, 3, 4, 5, 6, 8, 9], np.linspace(-1, 1, 7)[:, None]
tame = run.latents(30, truncation=1)  # noise near 0 gives fewer oddities
first = tame[0]
left, *_, right = tame[np.argsort(tame @ (bolder + leaning))]  # two that look unlike
rows = {
    "z - bolder ... z + bolder": first + amounts * bolder,
    "z - leaning ... z + leaning": first + amounts * leaning,
    "from one z to another": interpolate(left, right, 7),
}
figure, panels = plt.subplots(1, 3, figsize=(12, 4.9), layout="constrained")
for axes, (title, latents) in zip(panels, rows.items(), strict=True):
    pictures = np.concatenate([run.generate(latents, digit) for digit in digits])
    axes.imshow(mg.picture_grid(pictures, len(latents)), cmap="gray")
    axes.set_title(title)
    axes.set_axis_off()
figure.savefig("06_latent_arithmetic.png")
print("Wrote 06_latent_arithmetic.png")

# %% [markdown]
# ## Questions
#
# 1. Draw `first + bolder + leaning`. Do the two effects add? What is the angle between the two
#    directions?
# 2. Why average a thousand latents, rather than subtract one thin sample's z from one bold one's?
# 3. Go ten times as far along `bolder`. Why does G owe you nothing there?
# 4. Average two *pictures*, and compare that with the picture halfway between their latents.
