from pathlib import Path

import click
import numpy as np

from ..study.previews import save_samples
from ..training import atomic_write, load_run, output_path
from .options import PATH, device_option, run_argument

MOST_IN_A_GRID, MOST_IN_A_PLOT = 10_000, 1_000_000


@click.command("sample")
@run_argument
@click.option("-n", type=int, help="How many.  [default: 64 pictures, or 2,000 points]")
@click.option("--label", help="A class, by its name or number.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--truncation", type=float, help="Redraw noise beyond this; try 1.")
@click.option(
    "--out", type=PATH, required=True, help=".png: a grid or plot; .npy: float32 samples."
)
@device_option("cpu")
def command(
    path: Path, n: int | None, label: str | None, seed: int, truncation: float | None, out: Path,
    device: str,
) -> None:  # fmt: skip
    """Draw samples from a run."""
    run = load_run(path, device=device)
    kind = output_path(out, ".png", ".npy", data=[run.examples.source]).suffix.lower()
    n = n if n is not None else 64 if run.examples.is_pictures else 2000
    most = MOST_IN_A_GRID if run.examples.is_pictures else MOST_IN_A_PLOT
    if kind == ".png" and n > most:
        raise ValueError(f"A picture holds at most {most:,} samples. Save more as .npy.")
    samples = run.sample(n, label=label, seed=seed, truncation=truncation)
    out.parent.mkdir(parents=True, exist_ok=True)
    if kind == ".png":
        save_samples(run, samples, out)
    else:
        with atomic_write(out) as file:
            np.save(file, samples)
    click.echo(f"Wrote {out}")
