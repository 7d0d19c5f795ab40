"""A chain of layers, and the chain rule."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..backend import Array, Random
from ..guards import as_array, checked_pair, like_weights
from .base import Grads, Layer, call, prefixed
from .second_order import LaterSweeps, all_sweeps, sweep_chain
from .tree import require_distinct_layers


class Cache(NamedTuple):
    """What `forward` hands to `backward`: an entry for each layer, and where it came from."""

    network: Layer
    version: int
    output_shape: tuple[int, ...]
    entries: list[Any]


class Sequential(Layer):
    """Layers applied in order. It follows the layer contract itself, so networks nest."""

    left_out_of_keys = "layers"

    def __init__(self, *layers: Layer) -> None:
        require_distinct_layers(layers)
        self.layers = layers

    @cached_property
    def layers(self) -> Sequence[Layer]:
        raise ValueError(f"{type(self).__name__}.__init__ must call super().__init__(*layers).")

    def forward(
        self, x: Array, condition: Array | None = None, *, rng: Random | None = None
    ) -> tuple[Array, Cache]:
        x, condition, entries = like_weights(x, self._first_weights()[1]), as_array(condition), []
        for layer in self.layers:
            pair = call(layer.forward, x, condition=condition, rng=rng)
            y, entry = checked_pair(pair, layer, "forward")
            x = _in_type_of(x, y)
            entries.append(entry)
        return x, Cache(self, self.version, x.shape, entries)

    def backward(
        self, dy: Array, cache: Cache, *, need_dx: bool = True, need_grads: bool = True
    ) -> tuple[Array, Grads]:
        """The chain rule: each layer's dx is the dy of the layer before it.

        What is not needed is skipped, and comes back as None or {}.
        """
        dy, grads = as_array(dy), Grads()
        self._check(cache, dy)
        first = 0 if need_dx else self._first_weights()[0]
        for i in reversed(range(first, len(self.layers))):
            layer, entry, goes_on = self.layers[i], cache.entries[i], need_dx or i > first
            pair = call(layer.backward, dy, entry, need_dx=goes_on, need_grads=need_grads)
            dx, own = checked_pair(pair, layer, "backward")
            dy = _in_type_of(dy, dx)
            grads |= prefixed(str(i), own) if own and need_grads else {}
        return (dy if need_dx else None), grads

    def penalty_sweeps(self, dy: Array, cache: Cache) -> tuple[Array, LaterSweeps]:
        """dx, and the rest of `double_backward`, which waits for v: see second_order.py."""
        self._check(cache, dy)
        return sweep_chain(self.layers, cache.entries, dy)

    double_backward = all_sweeps

    def update_statistics(self, cache: Cache) -> None:
        if getattr(cache, "network", None) is self:
            for layer, entry in zip(self.layers, cache.entries, strict=True):
                layer.update_statistics(entry)
        elif self.statistics:
            self._check(cache, None)

    def _first_weights(self) -> tuple[int, Array | None]:
        """Where the first layer that learns stands, and one of its parameters."""
        for i, layer in enumerate(self.layers):
            own = (w for part in layer.walk() for w in vars(part).get("params", {}).values())
            for weights in own if type(layer).params is Layer.params else layer.params.values():
                return i, weights
        return len(self.layers), None

    def _check(self, cache: Cache, dy: Array) -> None:
        if getattr(cache, "network", None) is not self:
            raise ValueError("This cache did not come from this network's y, cache = forward(x).")
        if cache.version != self.version:
            raise ValueError(
                "This cache is from before the network's parameters were updated, so its "
                "gradients would be wrong. Call forward() again."
            )
        if dy.shape != cache.output_shape:
            raise ValueError(f"dy has shape {dy.shape}, but the output had {cache.output_shape}.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.layers))})"


def _in_type_of(given: Array, result: Array) -> Array:
    """Undo a slip into float64, which a factor such as np.sqrt(2.0) is enough to cause."""
    if result is None or result.dtype is given.dtype or given.dtype.kind != "f":
        return result
    return result.astype(given.dtype, copy=False)
