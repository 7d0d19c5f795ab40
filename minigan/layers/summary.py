"""A table of a network's layers, shapes and parameter counts."""

from collections.abc import Sequence

from ..backend import Array
from .base import as_array
from .sequential import Sequential


def summary(network: Sequential, x: Array, condition: Array | None = None) -> str:
    """Describe `network` by sending the batch x through it."""
    x = as_array(x)
    rows = [("", "Layer", "Output", "Parameters"), ("", "(input)", str(x.shape[1:]), "")]
    for prefix, layer, _, _ in network.links:
        x = Sequential(layer).predict(x, condition)
        count = sum(array.size for array in layer.params.values())
        rows.append((prefix[:-1], repr(layer), str(x.shape[1:]), f"{count:,}" if count else ""))
    rows.append(("", "Total", "", f"{sum(array.size for array in network.params.values()):,}"))
    return "\n".join(aligned(rows, "><<>"))


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """A table's lines. `sides` has a < or > for each column, to set it left or right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  ".join(map(format, row, styles)).rstrip() for row in rows]
