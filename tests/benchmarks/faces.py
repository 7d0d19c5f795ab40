"""How near a run's pictures are to real ones, and whether they are copies, by DINOv2.

    python tests/benchmarks/faces.py PICTURES RUN... [--trained-on N]

The patch distance of `minigan evaluate` sees texture and not shape. This is the Fréchet distance in
the features of facebook/dinov2-small at 84x84, so it is like FID on another scale. It
compares 1,000 samples with the last 2,500 of `shuffled(PICTURES)`. With --trained-on, the runs
learnt the first N of those, and so are scored against pictures that they never saw.
"""

from functools import cache

import click
import numpy as np
import torch
from transformers import AutoModel

import minigan as mg
from minigan.study.metrics import frechet_distance

SAMPLES, REFERENCE = 1000, 2500


def shuffled(pictures):
    data = mg.load_data(pictures)
    return data.samples[np.random.default_rng(0).permutation(len(data))]


@cache
def network():
    return AutoModel.from_pretrained("facebook/dinov2-small")


@torch.inference_mode()
def features(pictures):
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
    parts = []
    for batch in torch.from_numpy(pictures).permute(0, 3, 1, 2).split(50):
        larger = torch.nn.functional.interpolate(batch / 255, size=84, mode="bilinear")
        parts.append(network()((larger - mean) / std).pooler_output)
    return torch.cat(parts).double().numpy()


def nearer_to_training(pictures, training, unseen):
    """The share whose nearest picture, mirrored or not, is a training one. Copies give 100%."""
    x, nearest = torch.from_numpy(pictures).flatten(1).float(), []
    for real in training, unseen[: len(training)]:
        both = torch.from_numpy(np.concatenate([real, real[:, :, ::-1]])).flatten(1).float()
        nearest.append(torch.cdist(x, both).min(dim=1).values)
    return float((nearest[0] < nearest[1]).float().mean()), *(d.median() for d in nearest)


@click.command(help=__doc__)
@click.argument("pictures")
@click.argument("runs", nargs=-1)
@click.option("--trained-on", default=0)
def main(pictures, runs, trained_on):
    real = shuffled(pictures)
    training, rest = real[:trained_on], real[trained_on:]
    reference = features(rest[-REFERENCE:])
    for name in runs:
        samples = np.round((mg.load_run(name).sample(SAMPLES, seed=0) + 1) * 127.5).astype(np.uint8)
        print(f"{name}: {frechet_distance(features(samples), reference):.2f}")
        if trained_on:
            share, own, other = nearer_to_training(samples, training, rest)
            print(f"  {share:.0%} nearest to a training picture ({own:.0f} against {other:.0f})")


if __name__ == "__main__":
    main()
