from pathlib import Path
from typing import Any

import click

from ..study.trace import trace
from ..training import load_run, output_path
from ..training.store import SETTINGS
from .options import PATH, data_option, given, json_option, setting_options


@click.command("trace")
@click.argument("what", metavar="RECIPE|RUN")
@json_option
@click.option("--out", type=PATH, help="Also save the trace as a figure: .png, .svg or .pdf.")
@data_option
@setting_options
def command(what: str, as_json: bool, out: Path | None, **changes: Any) -> None:
    """Follow the gradient through one step of D and one of G.

    A run is left as it is, and takes only --batch-size and --seed. Tiny networks get every number
    printed:

    \b
      minigan trace gaussian-classic --latent 1 --g-hidden 2 --d-hidden 2 --batch-size 2 --seed 2
    """
    if out:
        source = load_run(what).examples.source if Path(what, SETTINGS).is_file() else ""
        source = str(changes["data"].absolute()) if changes["data"] else source
        output_path(out, ".png", ".svg", ".pdf", data=[source])
    traced = trace(what, **given(changes))
    click.echo(traced.to_json() if as_json else traced)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        traced.figure().savefig(out)
        click.echo(f"Wrote {out}", err=True)
