"""Milliseconds per training step for minigan and its peers, side by side.

    python tests/benchmarks/steps.py [--device gpu] [--peer torch-tuned] [RECIPE ...]

Every framework runs the same networks with the penalty on every step, in a process of its own.
"""

import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor

import click

import minigan as mg
from minigan.study.bench import bench, milliseconds

PEERS = "torch-eager", "torch-tuned", "jax"
RECIPES = (
    *("gaussian-classic", "mnist-classic", "cgan-classic", "dcgan-classic", "anime-classic"),
    *("mnist", "dcgan", "pix2pix", "cyclegan", "resnet"),
)


def time_recipes(framework, names, device):
    warnings.simplefilter("ignore")
    faces = mg.prepare("dcgan-classic", stand_in=True)[1]
    times = []
    for name in names:
        given = {"data": faces, "batch_size": 64} if name == "dcgan" else {}
        recipe, data = mg.prepare(name, stand_in=True, penalty_every=1, **given)
        if framework == "minigan":
            times.append(bench(recipe, data, device=device, layers=False).step_ms)
        elif framework == "jax" and recipe.game:
            times.append(None)  # the variants have no JAX peer
        elif framework == "jax":
            import jax_peer

            times.append(milliseconds(*jax_peer.make_step(recipe, data, device)))
        else:
            import torch_peer
            import torch_translation

            peer = torch_translation if data.other else torch_peer
            tuned = framework == "torch-tuned"
            times.append(milliseconds(*peer.make_step(recipe, data, device, tuned)))
    return times


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--device", type=click.Choice(["cpu", "gpu"]), default="cpu")
@click.option("--peer", "peers", type=click.Choice(PEERS), multiple=True, default=PEERS)
def main(names, device, peers):
    names, columns = names or RECIPES, {}
    for framework in "minigan", *peers:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            columns[framework] = process.submit(time_recipes, framework, names, device).result()
    print("| Recipe | minigan |", " | ".join(peers), "|\n|---|" + "---|" * len(columns))
    for name, (ours, *theirs) in zip(names, zip(*columns.values(), strict=True), strict=True):
        cells = [f"{ours:.3g}", *(f"{ms:.3g} ({ms / ours:.2f}x)" if ms else "-" for ms in theirs)]
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
