# %% [markdown]
# # 5. MNIST and the conditional GAN
#
# The game is the same with 784 pixels in place of one number. To ask for a certain digit, `Join`
# appends its one-hot label to G's noise and to D's first features. No term of the loss says "obey
# the label". D sees real pictures only with their true labels, so a fine 3 that is labelled 7
# looks fake to it, and that reaches G through the pixels' gradient.

# %%
import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.study.metrics import read_digits
from minigan.study.signal import plot_signal

STEPS, JUDGED = (2, 20) if os.environ.get("MINIGAN_QUICK") else (6000, 5000)

folder = Path("runs", f"cgan-{STEPS}-steps")  # lesson 6 uses it too
run = mg.resume(folder) if folder.exists() else mg.train("cgan", steps=STEPS, out=folder)
print(run.gan.generator, run.gan.discriminator, sep="\n")

# %% [markdown]
# Does G obey? A classifier that comes with minigan reads the samples. Then we ask D about real
# pictures, with their own labels and with wrong ones.

# %%
asked = np.arange(JUDGED) % 10
read = read_digits(run.sample(JUDGED, label=asked)).digits
print(f"Label obeyed: {np.mean(read == asked):.1%}")

real, labels = run.examples.floats(slice(None)), run.examples.labels
right, wrong = (
    run.gan.discriminator.predict(*(mg.to_device(a, run.gan.device) for a in (real, told)))
    for told in (labels, (labels + 1) % 10)
)
print(f"D prefers the true label for {float((right > wrong).mean()):.1%} of real pictures")

# %% [markdown]
# On the left, each row has one label and each column one z, so a column shares a style. On the
# right is what G is told next: beside each fake, the pixels that D wants brighter (orange) and
# darker (blue).

# %%
samples = run.generate(np.tile(run.latents(10), (10, 1)), np.repeat(np.arange(10), 10))
figure, (grid, signal) = plt.subplots(1, 2, figsize=(11, 6.2), layout="constrained")
grid.imshow(mg.picture_grid(samples, 10), cmap="gray")
grid.set_axis_off()
grid.set_title(f"Samples after {run.step:,} steps")
plot_signal(run, signal)
signal.set_title("Fakes, and -dL/d(fake)")
figure.savefig("05_conditional_mnist.png")
print(f"Wrote 05_conditional_mnist.png. To replay the training: minigan report {folder}")

# %% [markdown]
# ## Questions
#
# 1. If only G were given the label, what would it do with it?
# 2. `Join`'s backward pass cuts the label's columns off the gradient. Where in `mg.trace(run)` can
#    you see that, and which weights learn from those columns all the same?
# 3. D often wants a black pixel darker still. Follow that gradient through G's last `Tanh`: how
#    much of it arrives?
# 4. Replay the training. Which comes first, things that look like digits or the right digits?
