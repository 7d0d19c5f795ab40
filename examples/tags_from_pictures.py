# %% [markdown]
# # Tags from pictures: a condition that is not a class
#
# A conditional GAN turned round: the picture is the condition, and the sample is a vector of 13
# tags (the digit, odd, thick, slanted). No loss compares G's tags with the right ones. G learns
# only from D, which asks whether a picture and a tag vector belong together.

# %%
import os

import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.study.latent import slant, thickness

QUICK = bool(os.environ.get("MINIGAN_QUICK"))
STEPS, PICTURES = (20, 500) if QUICK else (8000, 60_000)
LATENT, TAGS = 8, 13

train, test = mg.load_mnist(), mg.load_mnist("test")
pictures, digits = train.images[:PICTURES], train.labels[:PICTURES]

# %% [markdown]
# "Thick" is more ink than the median training picture of that digit has. "Slanted" is leaning to
# the right more than the median of them all.

# %%
usual_ink = np.array([np.median(thickness(pictures[digits == k])) for k in range(10)])
usual_slant = np.median(slant(pictures))


def true_tags(pictures, digits):
    traits = digits % 2, thickness(pictures) > usual_ink[digits], slant(pictures) > usual_slant
    return np.column_stack([np.eye(10)[digits], *traits]).astype(np.float32)


# %% [markdown]
# `Join` sends the condition through layers of its own and appends the result to its input.
# Real tags are exactly 0 or 1 and G's never are. The slope penalty stops D from winning on that.

# %%
rng = np.random.default_rng(0)


def network(inputs, outputs):
    return mg.Sequential(
        mg.Join(
            mg.Rescale(subtract=-1.0, scale=0.5), mg.Flatten(),
            mg.Dense(784, 128, rng=rng), mg.LeakyReLU(),
        ),
        mg.Dense(inputs + 128, 256, rng=rng), mg.LeakyReLU(),
        mg.Dense(256, 128, rng=rng), mg.LeakyReLU(),
        mg.Dense(128, outputs, rng=rng),
    )  # fmt: skip


def adam(network):
    return mg.Adam(network, lr=1e-3, betas=(0.5, 0.99), schedule=mg.LinearDecay(STEPS))


G, D = network(LATENT, TAGS), network(TAGS, 1)
gan = mg.GAN(
    G, D, latent=LATENT, objective=mg.Relativistic(), penalty=mg.R1R2(0.3),
    g_optimizer=adam(G), d_optimizer=adam(D),
)  # fmt: skip
run = mg.train(gan, true_tags(pictures, digits), labels=pictures, steps=STEPS)

# %% [markdown]
# Now one draw for each test picture, which neither network has seen.

# %%
tags = run.sample(len(test), label=test.floats(slice(None)))
read, truth = tags[:, :10].argmax(axis=1), true_tags(test.images, test.labels)
accuracy = {"digit": np.mean(read == test.labels)}
for column, name in enumerate(["odd", "thick", "slanted"], start=10):
    accuracy[name] = np.mean((tags[:, column] > 0.5) == truth[:, column])
for name, share in accuracy.items():
    print(f"{name:8} {share:.1%}")

# %%
WORDS = ("even", "odd"), ("thin", "thick"), ("straight", "slanted")
figure, grid = plt.subplots(2, 8, figsize=(11, 4), layout="constrained")
for i, axes in enumerate(grid.flat):
    parity, *style = (pair[int(tag > 0.5)] for pair, tag in zip(WORDS, tags[i, 10:], strict=True))
    axes.imshow(test.images[i], cmap="gray")
    axes.set_title(f"{read[i]}, {parity}\n{', '.join(style)}", fontsize=10)
    axes.axis("off")
figure.savefig("tags_from_pictures.png")
print("Wrote tags_from_pictures.png")
