from pathlib import Path
from typing import Any

import click

from ..study.trace import trace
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
    if out and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--out must end in .png, .svg or .pdf, and {out} does not.")
    traced = trace(what, **given(changes))
    click.echo(traced.to_json() if as_json else traced)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        traced.figure().savefig(out)
        click.echo(f"Wrote {out}", err=True)
