from pathlib import Path

import click
import numpy as np

from ..study.previews import save_samples
from ..training import atomic_write, load_run
from .options import PATH, device_option, run_argument

MOST_IN_A_GRID = 10_000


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
    kind = out.suffix.lower()
    if kind not in (".png", ".npy"):
        raise ValueError(f"--out must end in .png or .npy, and {out} does not.")
    run = load_run(path, device=device)
    n = n if n is not None else 64 if run.examples.is_pictures else 2000
    if kind == ".png" and run.examples.is_pictures and n > MOST_IN_A_GRID:
        raise ValueError(f"A grid holds at most {MOST_IN_A_GRID:,} pictures. Save more as .npy.")
    samples = run.sample(n, label=label, seed=seed, truncation=truncation)
    out.parent.mkdir(parents=True, exist_ok=True)
    if kind == ".png":
        save_samples(run, samples, out)
    else:
        with atomic_write(out) as file:
            np.save(file, samples)
    click.echo(f"Wrote {out}")
