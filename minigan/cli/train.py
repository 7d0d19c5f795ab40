from itertools import count
from pathlib import Path
from typing import Any

import click

from ..training import Callback, Run
from ..workflow import train
from .options import PATH, data_option, device_option, given, setting_options


class Announcer(Callback):
    def on_start(self, run: Run) -> None:
        device = run.gan.device.upper()
        click.echo(f"Training {run.name} on the {device}, in {run.path}. Ctrl-C saves and stops.")

    def on_end(self, run: Run) -> None:
        assert run.path
        click.echo(f"Saved step {run.step:,}, after {run.seconds:.1f} s of training.")
        if run.step < (run.settings.steps or 0):
            click.echo(f'To go on: minigan resume "{run.path}"')
        click.echo(f"The picture: {run.path / 'samples.png'}")


@click.command("train")
@click.argument("recipe")
@data_option
@click.option("--out", type=PATH, help="A new folder for the run.  [default: runs/RECIPE]")
@device_option()
@setting_options
def command(recipe: str, data: Path | None, out: Path | None, device: str, **changes: Any) -> None:
    """Train a recipe. Any of its settings can be changed."""
    folders = (Path("runs", recipe if n == 1 else f"{recipe}-{n}") for n in count(1))
    out = out or next(folder for folder in folders if not folder.exists())
    train(recipe, data, out=out, device=device, callbacks=[Announcer()], **given(changes))
