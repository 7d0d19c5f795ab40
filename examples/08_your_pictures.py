# %% [markdown]
# # 8. A DCGAN on your own pictures
#
# Set `PICTURES` to a folder or a zip: a few thousand pictures of one kind of thing, such as faces,
# in any sizes and formats. At 64x64 that wants a GPU, or patience. Left as it is, the lesson draws
# some small pictures of its own, and takes a minute or two.

# %%
import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageColor, ImageDraw

import minigan as mg
from minigan.study.signal import plot_signal

PICTURES = os.environ.get("MINIGAN_PICTURES")  # or write it here: "path/to/faces"
SIZE, STEPS, DRAWN = (64, 5000, 0) if PICTURES else (16, 2500, 1000)
if os.environ.get("MINIGAN_QUICK"):
    SIZE, STEPS, DRAWN = 16, 2, 64

if not PICTURES:
    PICTURES, rng = Path("runs", f"{DRAWN}-balls"), np.random.default_rng(0)
    PICTURES.mkdir(parents=True, exist_ok=True)
    for i in range(DRAWN):
        picture = Image.new("RGB", (64, 64), "#202840")
        colour = ImageColor.getrgb(f"hsv({rng.integers(360)}, 70%, 100%)")
        centre, radius = rng.uniform(22, 42, 2), rng.uniform(10, 20)
        ImageDraw.Draw(picture).ellipse([*(centre - radius), *(centre + radius)], colour)
        picture.save(PICTURES / f"{i}.png")

# %% [markdown]
# Each picture is turned upright, cropped to a square and resized. Read what was loaded and what was
# skipped before you spend an hour on it.

# %%
data = mg.load_images(PICTURES, size=SIZE)
print(data.describe())

# %% [markdown]
# G doubles a small picture with transposed convolutions until it has the data's size, and D halves
# it again. D's first layer shifts all that it sees at random, so that it can't learn a small data
# set by heart; the gradient is shifted back on its way to G. Ctrl-C saves the run, and running
# this again goes on from there.

# %%
folder = Path("runs", f"dcgan-{data.fingerprint()}-{STEPS}-steps")
run = mg.resume(folder) if folder.exists() else mg.train("dcgan", data, steps=STEPS, out=folder)
print(mg.summary(run.generator(), mg.to_device(run.latents(1), run.gan.device)))

# %% [markdown]
# Is it new work, or a copy? `evaluate` finds the training pictures nearest to some samples.

# %%
scores = mg.evaluate(run, n=min(len(data), 2000))
print(scores)

figure, panels = plt.subplots(1, 3, figsize=(14, 5.2), layout="constrained")
panels[0].imshow(mg.picture_grid(run.sample(64)))
panels[1].imshow(mg.picture_grid(np.concatenate(scores.nearest), scores.nearest.shape[1]))
plot_signal(run, panels[2])
titles = "Samples", "A sample, then its nearest real pictures", "Fakes, and -dL/d(fake)"
for axes, title in zip(panels, titles, strict=True):
    axes.set_title(title)
    axes.set_axis_off()
figure.savefig("08_your_pictures.png")
print(f"Wrote 08_your_pictures.png. To replay the training: minigan report {folder}")

# %% [markdown]
# ## Questions
#
# 1. Replay the training. In which order do colour, layout and edges arrive?
# 2. Train on 50 of the pictures, with and without `shift=0`. What do the nearest pictures show?
# 3. `dcgan` mirrors half of the real pictures. For which data would you turn `flip` off? Why does
#    the same worry not apply to the shifts?
