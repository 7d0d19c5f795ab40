"""Layers that send x down two ways. What is used twice collects the gradients of both uses."""

from typing import Any

from ..backend import Array, Random, concatenate
from .base import Grads, Layer, prefixed
from .second_order import LaterSweeps, all_sweeps, sweep_layer
from .sequential import Sequential


class _TwoWays(Layer):
    """y = merge(shortcut(x), body(x)). `split` is the backward pass of `merge`."""

    def __init__(self, body: Sequential, shortcut: Sequential) -> None:
        self.body, self.shortcut = body, shortcut

    def merge(self, short: Array, long: Array) -> Array:
        raise NotImplementedError

    def split(self, dy: Array, channels: int) -> tuple[Array, Array]:
        raise NotImplementedError

    def forward(
        self, x: Array, condition: Array | None = None, *, rng: Random | None = None
    ) -> tuple[Array, Any]:
        long, long_cache = self.body.forward(x, condition, rng=rng)
        short, short_cache = self.shortcut.forward(x, condition, rng=rng)
        return self.merge(short, long), (short_cache, long_cache, short.shape[-1])

    def backward(
        self, dy: Array, cache: Any, *, need_dx: bool = True, need_grads: bool = True
    ) -> tuple[Array, Grads]:
        dshort, dlong = self.split(dy, cache[2])
        needs = {"need_dx": need_dx, "need_grads": need_grads}
        short_dx, short_grads = self.shortcut.backward(dshort, cache[0], **needs)
        long_dx, long_grads = self.body.backward(dlong, cache[1], **needs)
        return (short_dx + long_dx if need_dx else None), _keyed(short_grads, long_grads)

    def penalty_sweeps(self, dy: Array, cache: Any) -> tuple[Array, LaterSweeps]:
        dshort, dlong = self.split(dy, cache[2])
        short_dx, short_sweeps = sweep_layer(self.shortcut, dshort, cache[0])
        long_dx, long_sweeps = sweep_layer(self.body, dlong, cache[1])

        def later_sweeps(v: Array) -> tuple[Array, Grads, Any]:
            # dx was a sum, so both ways get the same v. What they pass on merges as y did.
            short, short_grads, short_curved = short_sweeps(v)
            long, long_grads, long_curved = long_sweeps(v)
            curved = [dx for dx in (short_curved, long_curved) if dx is not None]
            dx = sum(curved[1:], curved[0]) if curved else None
            return self.merge(short, long), _keyed(short_grads, long_grads), dx

        return short_dx + long_dx, later_sweeps

    double_backward = all_sweeps

    def update_statistics(self, cache: Any) -> None:
        self.shortcut.update_statistics(cache[0])
        self.body.update_statistics(cache[1])

    def __repr__(self) -> str:
        shortcut = [f"shortcut={layer!r}" for layer in self.shortcut.layers]
        return f"{type(self).__name__}({', '.join([*map(repr, self.body.layers), *shortcut])})"


def _keyed(shortcut: Grads, body: Grads) -> Grads:
    return prefixed("body", body) | prefixed("shortcut", shortcut)


class Residual(_TwoWays):
    """y = shortcut(x) + layers(x). With no shortcut, the gradient has a way past the layers."""

    def __init__(self, *layers: Layer, shortcut: Layer | None = None) -> None:
        super().__init__(
            Sequential(*layers), Sequential() if shortcut is None else Sequential(shortcut)
        )

    def merge(self, short: Array, long: Array) -> Array:
        if short.shape != long.shape:
            raise ValueError(
                f"Residual can't add its layers' {long.shape} to the shortcut's {short.shape}. "
                "Give it a shortcut= that changes the shape too, such as a 1x1 convolution."
            )
        return short + long

    def split(self, dy: Array, channels: int) -> tuple[Array, Array]:
        return dy, dy


class Skip(_TwoWays):
    """Append layers(x) to x's channels. Nested, it is a U-Net."""

    def __init__(self, *layers: Layer) -> None:
        super().__init__(Sequential(*layers), Sequential())

    def merge(self, short: Array, long: Array) -> Array:
        if short.shape[:-1] != long.shape[:-1]:
            raise ValueError(
                f"Skip can't append its layers' {long.shape} to their input's {short.shape}: only "
                "the channels may differ."
            )
        return concatenate([short, long], axis=-1)

    def split(self, dy: Array, channels: int) -> tuple[Array, Array]:
        return dy[..., :channels], dy[..., channels:]
