"""A table of a network's layers, shapes and parameter counts."""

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
    a, b, c, d = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(f"{i:>{a}}  {n:<{b}}  {s:<{c}}  {p:>{d}}".rstrip() for i, n, s, p in rows)
