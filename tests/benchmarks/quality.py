"""Train recipes at full length on several seeds, and print the rows of docs/results.md.

python tests/benchmarks/quality.py RECIPE... [--seeds 3] [--epochs N] [--parzen] [--device gpu]
"""

import click
import numpy as np

import minigan as mg

COLUMNS = {
    "mean": ("Mean", lambda values: f"{values[0]:.2f}"),
    "std": ("Std", lambda values: f"{values[0]:.3f}"),
    "modes": ("Modes", str),
    "within_3_sigma": ("Within 3 sigma", "{:.0%}".format),
    "distance": ("Distance", "{:.3g}".format),
    "shares": ("Rarest digit", lambda values: f"{min(values):.1%}"),
    "obedience": ("Label obeyed", "{:.1%}".format),
    "class_obedience": ("Worst class", lambda values: f"{min(values):.1%}"),
    "precision": ("Precision", "{:.0%}".format),
    "recall": ("Recall", "{:.0%}".format),
    "parzen": ("Parzen", lambda value: f"{np.ravel(value)[0]:.0f}"),
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--seeds", default=3)
@click.option("--epochs", type=float)
@click.option("--conditional", is_flag=True, default=None)
@click.option("--parzen", is_flag=True, help="Train on the first 50,000 digits, as published.")
@click.option("--device", default="auto")
def main(names, seeds, parzen, device, **settings):
    digits = mg.load_mnist()
    data = (digits.images[:50_000], digits.labels[:50_000]) if parzen else ()
    settings = {name: value for name, value in settings.items() if value is not None}
    for name in names:
        runs = [
            mg.train(name, *data, seed=seed, device=device, progress=False, **settings)
            for seed in range(seeds)
        ]
        results = [mg.evaluate(run, parzen=parzen) for run in runs]
        print(f"{name}: {runs[0].step:,} steps in {runs[0].seconds:.1f} s")
        for key, (title, show) in COLUMNS.items():
            if key in results[0].scores:
                ours = ", ".join(show(result.scores[key].generated) for result in results)
                print(f"  {title}: {ours} (real: {show(results[0].scores[key].real)})")
        print("  Flags:", [list(result.flags) for result in results], flush=True)


if __name__ == "__main__":
    main()
