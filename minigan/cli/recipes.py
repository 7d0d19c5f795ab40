import click

from ..recipes import RECIPES


@click.command("recipes")
def command() -> None:
    """List the recipes."""
    for name, recipe in RECIPES.items():
        length = f"{recipe.steps:,} steps" if recipe.steps else f"{recipe.epochs:g} epochs"
        click.echo(f"{name:<17} {length:>12}  {recipe.about}")
    click.echo("\nA -classic recipe is a well-known tutorial's set-up, weaknesses included.")
