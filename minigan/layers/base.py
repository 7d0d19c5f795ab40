"""The layer contract. A layer owns its parameters and keeps nothing from a call.

y, cache = layer.forward(x)
dx, grads = layer.backward(dy, cache)     # dy is dL/dy, dx is dL/dx
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..backend import Array, is_array, to_device

Grads = dict[str, Array]


class Parameter:
    """Declaring `W = Parameter()` in a layer makes `self.W` mean `self.params["W"]`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, layer: Any, owner: type) -> Array:
        return self if layer is None else layer.params[self.name]

    def __set__(self, layer: Any, value: Array) -> None:
        if not is_array(value) or value.dtype.kind != "f":  # whole numbers can't take small steps
            value = value.astype(np.float32) if is_array(value) else np.array(value, np.float32)
        layer.params[self.name] = value


class Statistic(Parameter):
    """The same for `self.statistics`: state that is saved, but has no gradient."""

    def __get__(self, layer: Any, owner: type) -> Array:
        return self if layer is None else layer.statistics[self.name]

    def __set__(self, layer: Any, value: Array) -> None:
        layer.statistics[self.name] = value


class Replayable:
    """Replay on a GPU repeats a step's kernels without running its Python again.

    That is right only for code that depends on nothing on the host, so each class of a user's
    must say `replayable = True` for itself; it is not inherited.
    """

    replayable = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.replayable = vars(cls).get("replayable", cls.__module__.startswith("minigan."))


class Layer(Replayable):
    """Write `forward`, and either `backward` or its two halves.

    With the halves, `input_gradient` and `parameter_gradients`, a network can skip the one that
    nobody needs. A `forward` with an argument called `rng` or `condition` is handed the network's.
    To sit in a penalised discriminator, a layer also needs `double_backward`: see `LinearMap`.
    """

    version = 0  # counts an optimiser's updates, so that a cache from before one can be refused

    @cached_property
    def params(self) -> dict[str, Array]:
        return {}

    @cached_property
    def statistics(self) -> dict[str, Array]:
        return {}

    def forward(self, x: Array, *args: Any, **kwargs: Any) -> tuple[Array, Any]:
        """The training pass: y, and whatever `backward` will need."""
        raise NotImplementedError(f"{type(self).__name__} needs a forward(x) method.")

    def backward(self, dy: Array, cache: Any) -> tuple[Array, Grads]:
        """dx, and a gradient for each key of `params`."""
        return self.input_gradient(dy, cache), self.parameter_gradients(dy, cache)

    def input_gradient(self, dy: Array, cache: Any) -> Array:
        raise NotImplementedError(f"{type(self).__name__} needs a backward(dy, cache) method.")

    def parameter_gradients(self, dy: Array, cache: Any) -> Grads:
        return {}

    def predict(self, x: Array, *args: Any, **kwargs: Any) -> Array:
        """Inference: running statistics, no dropout, no cache."""
        return checked_pair(self.forward(x, *args, **kwargs), self, "forward")[0]

    def update_statistics(self, cache: Any) -> None:
        """The only place where `statistics` move."""

    def walk(self) -> Iterator["Layer"]:
        """This layer and every layer inside it."""
        yield self
        for value in vars(self).values():
            for part in value if isinstance(value, list | tuple) else [value]:
                if isinstance(part, Layer):
                    yield from part.walk()

    def to(self, device: str) -> Self:
        """Move the layer's arrays to "cpu" or "gpu", in place."""
        return self._convert(lambda array: to_device(array, device))

    def astype(self, dtype: Any) -> Self:
        """Change the type of the layer's floating-point arrays, in place."""
        return self._convert(lambda a: a.astype(dtype, copy=False) if a.dtype.kind == "f" else a)

    def _convert(self, convert: Callable[[Array], Array]) -> Self:
        done: dict[int, tuple[Array, Array]] = {}  # `self.W` and `params["W"]` must stay one array
        for layer in list(self.walk()):
            own = vars(layer)
            for holder in (own, own.get("params", {}), own.get("statistics", {})):
                for name, value in holder.items():
                    if is_array(value):
                        if id(value) not in done:
                            new = convert(value)
                            done[id(value)] = done[id(new)] = value, new
                        holder[name] = done[id(value)][1]
            layer.version += 1
        return self

    def __repr__(self) -> str:
        return type(self).__name__


class LinearMap(Layer):
    """A layer that is y = A x + c, with no parameters. Give it `apply`, the product with A."""

    def apply(self, v: Array, cache: Any, /) -> Array:
        raise NotImplementedError

    def double_backward(self, v: Array, dy: Array, cache: Any) -> tuple[Array, Grads, Array | None]:
        """The backward pass of `backward`, for a gradient penalty P.

        `backward` turned dy into dx. Given v = dP/d(dx), return dP/d(dy), P's gradients for the
        parameters that `backward` used, and dP/dx (None if `backward` is locally blind to x).
        Having this method also promises that the layer treats each sample on its own.
        """
        return self.apply(v, cache), {}, None  # dx = Aᵀ dy, so dP/d(dy) = A v


def whole_number(value: Any, name: str, *, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def checked_pair(result: Any, layer: Layer, method: str) -> tuple[Array, Any]:
    """A lone array of two samples would unpack too, and go wrong far from its cause."""
    paired = isinstance(result, tuple) and len(result) == 2
    if paired and (method == "forward" or isinstance(result[1], Mapping)):
        return result
    wanted = "y, cache" if method == "forward" else "dx, grads (a dict, or {} for no parameters)"
    raise ValueError(f"{type(layer).__name__}.{method} must return two things: {wanted}.")


def as_array(values: Any) -> Array:
    """Lists become arrays. A pair that was meant to be unpacked is refused."""
    if not isinstance(values, list | tuple):
        return values
    if isinstance(values, tuple) and any(hasattr(part, "ndim") for part in values):
        raise ValueError(
            "This is a tuple where one array belongs. Unpack it first, as in "
            "y, cache = layer.forward(x) or loss, dy = bce_with_logits(y, 1)."
        )
    return np.asarray(values)


def expect_shape(layer: Layer, x: Array, *shape: int | str) -> None:
    """Refuse an x with other axes than `shape`, or another size in the last."""
    if isinstance(x, list | tuple):
        raise ValueError(
            f"{layer!r} takes an array, not a {type(x).__name__}. Use np.array(x) for a list, and "
            "unpack what forward returns: y, cache = layer.forward(x)."
        )
    if x.ndim != len(shape) or (type(shape[-1]) is int and x.shape[-1] != shape[-1]):
        wanted = ", ".join(map(str, shape))
        raise ValueError(f"{layer!r} takes an input of shape ({wanted}), not {x.shape}.")
