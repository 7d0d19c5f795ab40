"""A list of calls, written down as they are made, that becomes one flat Python function.

The calls of a backward pass are noted like any others: nothing is differentiated.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from operator import attrgetter, itemgetter
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import cpu
from ..cpu.compiler import define
from ..devices import backends

# None of these reveals a value, or gives a result whose shape depends on values.
FACTS = "shape", "dtype", "ndim", "size", "flags"
METHODS = "reshape", "astype", "copy", "sum", "random", "standard_normal", "integers"

_script: ContextVar["Script"] = ContextVar("script")


class StandIn(np.lib.mixins.NDArrayOperatorsMixin):
    """An array, or a random generator, that notes what is done with it and hides its values."""

    __cuda_array_interface__ = None  # like an array on a GPU, it counts as one but can't be read

    def __init__(self, name: str, held: Any) -> None:
        self.name, self.held = name, held

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return partial(_note, getattr(type(self.held), name), self)
        if name == "T":
            return _note(attrgetter("T"), self)
        if name in FACTS:
            return getattr(self.held, name)
        raise AttributeError(f"An array's {name} can't be replayed.")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        return _note(ufunc, *args, **kwargs) if method == "__call__" else NotImplemented

    def __getitem__(self, index: Any) -> Any:
        return _note(itemgetter(index), self)

    def __setitem__(self, index: Any, value: Any) -> None:
        _note(lambda x, new: x.__setitem__(index, new), self, value)

    def __len__(self) -> int:
        return len(self.held)

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("The step looks at an array's values.")

    __bool__ = __repr__ = __array__


class _Backend:
    """The CPU's primitives, noted. Convolutions hand theirs Python to run, so they are left out."""

    in_blocks = None
    xp = SimpleNamespace(asarray=lambda x: _note(np.asarray, x))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(_note, getattr(cpu, name))

    def runner(self, *details: Any) -> Callable[..., Any]:
        return partial(_note, cpu.runner(*details))


backends[StandIn] = _Backend()


def _note(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return _script.get().call(function, args, kwargs)


class Script:
    """In its source, c0, c1... are objects that it was given, and v1, v2... results of calls."""

    def __init__(self) -> None:
        self._constants: dict[str, Any] = {}
        self._lines: list[str] = []
        self._results = 0

    def stand_in(self, array: Any) -> StandIn:
        """The function will use `array` itself. Until then, a copy takes the changes."""
        return StandIn(self._constant(array), array.copy())

    def function_of(self, work: Callable[[], Any]) -> Callable[[], Any]:
        """Run `work`, whose arrays are stand-ins, and return a function that repeats its calls."""
        token = _script.set(self)
        try:
            self._lines.append(f"return {self._source(work())}")
        finally:
            _script.reset(token)
        body: list[str] = []
        needed: set[str] = set()
        for line in reversed(self._lines):  # memory that is freed early is reused while in cache
            spent = sorted(set(re.findall(r"\bv\d+", line)) - needed)
            body.append(f"{line}; del {', '.join(spent)}" if spent else line)
            needed.update(spent)
        return define("replayed", [], body[::-1], self._constants)

    def call(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        given = [*map(self._source, args), *(f"{k}={self._source(v)}" for k, v in kwargs.items())]
        result = self._wrap(function(*_held(args), **{k: _held(v) for k, v in kwargs.items()}))
        target = "" if result is None else f"{self._source(result)} = "
        self._lines.append(f"{target}{self._constant(function)}({', '.join(given)})")
        return result

    def _constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants[name] = value
        return name

    def _wrap(self, result: Any) -> Any:
        if result is None or type(result) is tuple:
            return result and tuple(map(self._wrap, result))
        self._results += 1
        return StandIn(f"v{self._results}", result)

    def _source(self, value: Any) -> str:
        match value:
            case StandIn():
                return value.name
            case np.ndarray():
                raise TypeError("An array was made outside the backend.")
            case dict():
                return "{" + ", ".join(f"{k!r}: {self._source(v)}" for k, v in value.items()) + "}"
            case list():
                return f"[{', '.join(map(self._source, value))}]"
            case tuple():
                kind = "" if type(value) is tuple else self._constant(type(value))
                return f"{kind}({''.join(f'{self._source(item)}, ' for item in value)})"
        return self._constant(value)


def _held(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_held, value))
    return value.held if isinstance(value, StandIn) else value
