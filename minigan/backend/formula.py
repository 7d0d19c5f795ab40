"""`@elementwise`: write a formula in plain NumPy, and have it run in one pass over memory."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from .devices import Array, backend_of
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
        self._programs: dict[Any, Program] = {}

    def __call__(self, *arrays: Array, **constants: Any) -> Any:
        return backend_of(arrays[0]).run(self._program(arrays, constants), arrays)

    def channel_sum(self, *arrays: Array, **constants: Any) -> Any:
        """The results summed over every axis but the last, without ever being stored."""
        return backend_of(arrays[0]).run_summed(self._program(arrays, constants), arrays, 1.0)

    def channel_mean(self, *arrays: Array, **constants: Any) -> Any:
        scale = arrays[0].shape[-1] / arrays[0].size
        return backend_of(arrays[0]).run_summed(self._program(arrays, constants), arrays, scale)

    def update_all(self, *arrays: list[Array] | Array, **constants: Any) -> None:
        """Run an in-place formula on all of a network's tensors at once.

        A list, as the first argument is, stands for its arrays laid end to end. Any other
        argument is a vector of that whole length, or a scalar array.
        """
        backend_of(arrays[0][0]).run_on_lists(self._program(arrays, constants), arrays)

    def _program(self, arrays: tuple[Any, ...], constants: dict[str, Any]) -> Program:
        key = (len(arrays), *constants.items())
        program = self._programs.get(key)
        if program is None:
            if len(self._programs) >= 256:  # a constant that keeps changing must not fill memory
                self._programs.clear()
            program = self._programs[key] = Program(self._function, len(arrays), constants)
        return program


def elementwise(function: Callable[..., Any]) -> Formula:
    """Decorate a function of NumPy ufuncs to make it a `Formula`."""
    return Formula(function)
