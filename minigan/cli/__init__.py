"""The command line: argument parsing and printing, nothing else. Each command has a file."""

import importlib
import io
import logging
import pkgutil
import sys
from typing import Any

import click
from tqdm.contrib.logging import logging_redirect_tqdm

OUT_OF_MEMORY = "There is not enough memory. Try a lower --batch-size, --size, --width or -n."


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [m.name for m in pkgutil.iter_modules(__path__) if m.name != "options"]

    def get_command(self, ctx: click.Context, name: str) -> Any:
        if name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{__name__}.{name}").command

    def invoke(self, ctx: click.Context) -> Any:
        """A user's mistake gets a sentence or two, never a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except (ValueError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(f"{OUT_OF_MEMORY} ({error})") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="minigan")
@click.pass_context
def main(ctx: click.Context) -> None:
    """GANs from scratch. Start with: minigan train cgan --epochs 5"""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a Windows console can't show every name
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("minigan")
    log.setLevel(logging.INFO)
    log.addHandler(handler := logging.StreamHandler())
    ctx.call_on_close(lambda: log.removeHandler(handler))
    ctx.with_resource(logging_redirect_tqdm([log]))  # so that a message does not break the bar
