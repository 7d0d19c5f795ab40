# %% [markdown]
# # 4. Mode collapse, and its cure
#
# The data is 25 small clusters on a grid. Nothing in G's loss asks for all of them: each fake is
# only pushed up D's slope, from where it is. A cluster with no fakes near it pulls on nothing, and
# a steep D walls each fake into the cluster that it has found.
#
# `grid-classic` uses plain cross-entropy. `grid` has the same networks, but compares each fake with
# a real partner, penalises D's slope, lets the rates fall, and samples from an average of G.

# %%
import os

import matplotlib.pyplot as plt

import minigan as mg
from minigan.study.metrics import mode_coverage
from minigan.study.signal import plot_signal

STEPS = 10 if os.environ.get("MINIGAN_QUICK") else 10_000


class Modes(mg.Callback):
    """A cluster counts as covered when it holds a fifth of its fair share of the samples."""

    def __init__(self):
        self.covered = {}

    def on_preview(self, run):
        self.covered[run.step] = mode_coverage(run.sample(5000), run.examples.toy)[0]


results = {}
for recipe in "grid-classic", "grid":
    modes = Modes()
    run = mg.train(recipe, steps=STEPS, callbacks=[modes])  # on the GPU if there is one
    results[recipe] = run, modes.covered
    print(f"{recipe}: {modes.covered[STEPS]} of 25 modes")

# %% [markdown]
# The colour is D's verdict, and each arrow is the push that a fake gets in G's next step.
# The classic D knows which clusters are missing: it paints them blue. But hardly any fake is on a
# slope that leads there. The penalised D is pale and smooth.

# %%
figure, panels = plt.subplots(1, 3, figsize=(15, 5.2), layout="constrained")
panels[2].set_prop_cycle(color=["tab:red", "tab:green"])
for axes, (recipe, (run, covered)) in zip(panels, results.items(), strict=False):
    plot_signal(run, axes)
    axes.set_xlabel(recipe)
    panels[2].plot(list(covered), list(covered.values()), "o-", label=recipe)
panels[2].set(xlabel="step", ylabel="modes covered", ylim=(0, 26))
panels[2].legend()
figure.savefig("04_mode_collapse.png")
print("Wrote 04_mode_collapse.png")

# %% [markdown]
# ## Questions
#
# 1. Which change matters most? Train `grid` with `penalty="none"`, then with
#    `objective="non-saturating"`, then with `average=False`, on more than one `seed`.
# 2. Raise `gamma`, the penalty's weight, to 3. What does a D that must stay flat fail to see?
# 3. Could you have told from the losses in `run.history` that modes were missing?
# 4. G is continuous and its noise is one connected cloud. What must it always put between the
#    clusters?
