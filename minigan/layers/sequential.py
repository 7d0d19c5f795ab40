"""A chain of layers, and the chain rule."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from ..backend import Array, Random, device_of, to_host
from .base import Grads, Layer, as_array, checked_pair


class Link(NamedTuple):
    """One layer of a network, with what the network needs to know to call it."""

    prefix: str  # "0." makes the layer's "W" the network's "0.W"
    layer: Layer
    extras: tuple[str, ...]  # which of "condition" and "rng" its forward takes
    halves: bool  # can it give dx and its parameters' gradients separately?


class Cache(NamedTuple):
    """What `forward` hands to `backward`: one entry for each of the network's `links`."""

    network: "Sequential"
    version: int
    output_shape: tuple[int, ...]
    entries: list[Any]


class Sequential(Layer):
    """Layers applied in order. It follows the layer contract itself, so networks nest."""

    def __init__(self, *layers: Layer) -> None:
        for layer in layers:
            if not isinstance(layer, Layer):
                raise ValueError(
                    f"Sequential takes layers, as in Sequential(ReLU()): got {layer!r}."
                )
        self.layers = layers
        self.links = list(_links(layers, ""))
        learning = [i for i, link in enumerate(self.links) if link.layer.params]
        if len({id(self.links[i].layer) for i in learning}) < len(learning):
            raise ValueError("A layer with parameters can stand only once in a network.")
        self._first_learning = learning[0] if learning else len(self.links)

    @cached_property
    def links(self) -> list[Link]:
        """Reached only if `__init__` has not set them."""
        raise ValueError(f"{type(self).__name__}.__init__ must call super().__init__(*layers).")

    def forward(
        self, x: Array, condition: Array | None = None, *, rng: Random | None = None
    ) -> tuple[Array, Cache]:
        x, given, entries = self._accept(x), {"condition": as_array(condition), "rng": rng}, []
        dtype = x.dtype
        for _, layer, extras, _ in self.links:
            pair = layer.forward(x, **{e: given[e] for e in extras}) if extras else layer.forward(x)
            x, entry = checked_pair(pair, layer, "forward")
            entries.append(entry)
            if x.dtype is not dtype:
                x = _narrowed(x, dtype)
        return x, Cache(self, self.version, x.shape, entries)

    def backward(
        self, dy: Array, cache: Cache, *, need_dx: bool = True, need_grads: bool = True
    ) -> tuple[Array, Grads]:
        """The chain rule: each layer's dx is the dy of the layer before it.

        What is not needed is skipped, and comes back as None or {}.
        """
        dy = as_array(dy)
        self.check_cache(cache, dy)
        grads: Grads = {}
        last = 0 if need_dx else self._first_learning
        for i in range(len(self.links) - 1, last - 1, -1):
            (prefix, layer, _, halves), entry, dtype = self.links[i], cache.entries[i], dy.dtype
            if halves:
                own = layer.parameter_gradients(dy, entry) if need_grads else {}
                dy = layer.input_gradient(dy, entry) if need_dx or i > last else None
            else:
                dy, own = checked_pair(layer.backward(dy, entry), layer, "backward")
            if need_grads:
                for name in own:
                    grads[prefix + name] = own[name]
            if dy is not None and dy.dtype is not dtype:
                dy = _narrowed(dy, dtype)
        return (dy if need_dx else None), grads

    def predict(self, x: Array, condition: Array | None = None) -> Array:
        x, condition = self._accept(x), as_array(condition)
        for _, layer, extras, _ in self.links:
            given = {"condition": condition} if "condition" in extras else {}
            x = _narrowed(layer.predict(x, **given), x.dtype)
        return x

    def update_statistics(self, cache: Cache) -> None:
        if cache.network is not self:
            self.check_cache(cache)
        for i in self._with_statistics:
            self.links[i].layer.update_statistics(cache.entries[i])

    @property
    def params(self) -> Any:
        """Every layer's parameters, under keys such as "0.W". Write into the arrays in place."""
        own = {p + name: a for p, layer, _, _ in self.links for name, a in layer.params.items()}
        return MappingProxyType(own)

    @property
    def statistics(self) -> Any:
        own = {p + name: a for p, layer, _, _ in self.links for name, a in layer.statistics.items()}
        return MappingProxyType(own)

    @cached_property
    def conditional(self) -> bool:
        return any("condition" in link.extras for link in self.links)

    @cached_property
    def keeps_samples_apart(self) -> bool:
        """Is each output known to depend on its own sample alone? BatchNorm's does not."""
        return all(hasattr(link.layer, "double_backward") for link in self.links)

    @cached_property
    def _with_statistics(self) -> list[int]:
        methods = [type(link.layer).update_statistics for link in self.links]
        return [i for i, method in enumerate(methods) if method is not Layer.update_statistics]

    def check_cache(self, cache: Cache, dy: Array | None = None) -> None:
        if type(cache) is not Cache or cache.network is not self:
            raise ValueError(
                "This cache did not come from this network's forward(), as in y, cache = "
                "network.forward(x)."
            )
        if cache.version != self.version:
            raise ValueError(
                "This cache is from before the network's parameters were updated, so its "
                "gradients would be wrong. Call forward() again."
            )
        if dy is not None and dy.shape != cache.output_shape:
            raise ValueError(f"dy has shape {dy.shape}, but the output had {cache.output_shape}.")

    def _accept(self, x: Array) -> Array:
        """x in the parameters' type, so that a float64 input can't double the cost of it all."""
        x = as_array(x)
        if len(self.links) == self._first_learning:
            return x
        weights = next(iter(self.links[self._first_learning].layer.params.values()))
        if type(x) is not type(weights):
            if device_of(x) != device_of(weights):
                raise ValueError(
                    f"The network is on the {device_of(weights).upper()} and its input is not. "
                    f"Use minigan.to_device(x, {device_of(weights)!r})."
                )
            x = to_host(x) if device_of(x) == "cpu" else x
        return x if x.dtype is weights.dtype or x.dtype.kind != "f" else x.astype(weights.dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.layers))})"


def _links(layers: tuple[Layer, ...], outer: str) -> Iterator[Link]:
    for index, layer in enumerate(layers):
        prefix = f"{outer}{index}."
        if type(layer) is Sequential:
            yield from _links(layer.layers, prefix)
        else:
            takes = inspect.signature(layer.forward).parameters
            extras = tuple(name for name in ("condition", "rng") if name in takes)
            yield Link(prefix, layer, extras, type(layer).backward is Layer.backward)


def _narrowed(x: Array, dtype: Any) -> Array:
    """Undo a slip into float64, which a factor such as np.sqrt(2.0) is enough to cause."""
    return x.astype(dtype, copy=False) if dtype.kind == "f" else x
