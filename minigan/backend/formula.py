"""`@elementwise`: write a formula in plain NumPy, and have it run in one pass over memory."""

from collections.abc import Callable
from functools import lru_cache, update_wrapper
from typing import Any

from .devices import Array, backends
from .program import Program


class Formula:
    """A function of NumPy ufuncs that runs as one GPU kernel, or in cache-sized CPU blocks.

    Positional arguments are arrays. The first sets the shape and type of the results; each other
    has that shape, one value per channel (the last axis), or a single value. Keyword arguments
    are constants. The plain function stays at `__wrapped__`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function

    def __call__(self, *arrays: Array, **constants: Any) -> Any:
        x = arrays[0]
        try:
            form: Any = type(x), x.shape, x.dtype
        except AttributeError:
            raise ValueError(
                f"An array belongs here, not a {type(x).__name__}. Use np.array(x) for a list or a "
                "number, and unpack what forward returns: y, cache = layer.forward(x)."
            ) from None
        return _runner(self._function, len(arrays), *form, **constants)(*arrays)

    def channel_sum(self, *arrays: Array, **constants: Any) -> Any:
        """The results summed over every axis but the last, without ever being stored."""
        program = _program(self._function, len(arrays), **constants)
        return backends[type(arrays[0])].run_summed(program, arrays, 1.0)

    def channel_mean(self, *arrays: Array, **constants: Any) -> Any:
        scale = arrays[0].shape[-1] / arrays[0].size
        program = _program(self._function, len(arrays), **constants)
        return backends[type(arrays[0])].run_summed(program, arrays, scale)

    def update_all(self, *arrays: list[Array] | Array, **constants: Any) -> None:
        """Run an in-place formula on all of a network's tensors at once.

        A list, as the first argument is, stands for its arrays laid end to end. Any other
        argument is a vector of that whole length, or a scalar array.
        """
        program = _program(self._function, len(arrays), **constants)
        backends[type(arrays[0][0])].run_on_lists(program, arrays)


# These caches are bounded, since a constant that keeps changing must not fill memory.
@lru_cache(maxsize=512)
def _program(function: Callable[..., Any], count: int, /, **constants: Any) -> Program:
    return Program(function, count, constants)


@lru_cache(maxsize=1024)
def _runner(
    function: Callable[..., Any], count: int, kind: Any, shape: Any, dtype: Any, /, **constants: Any
) -> Callable[..., Any]:
    """Choose once how to run on such arrays: on small ones, choosing is most of the work."""
    return backends[kind].runner(_program(function, count, **constants), shape, dtype)


def elementwise(function: Callable[..., Any]) -> Formula:
    """Decorate a function of NumPy ufuncs to make it a `Formula`."""
    return Formula(function)
