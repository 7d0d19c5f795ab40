"""An elementwise formula written down as a list of operations, for a backend to run."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np


def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type of a formula's results, when its first argument has this one."""
    return dtype if dtype.kind == "f" else np.dtype(np.float32)


class Operation(NamedTuple):
    result: str
    ufunc: np.ufunc
    operands: tuple[str, ...]


class Program:
    """Found by calling the formula once on stand-ins that note each ufunc applied to them."""

    def __init__(self, formula: Callable[..., Any], arrays: int, constants: dict[str, Any]) -> None:
        self.name = formula.__name__.strip("_<>")
        self.plain = partial(formula, **constants)
        self.inputs = [f"a{i}" for i in range(arrays)]
        self.constants: dict[str, float] = {}
        self.compiled: dict[Any, Any] = {}  # for the backends to fill
        self._seen: dict[tuple[np.ufunc, tuple[str, ...]], str] = {}

        terms = [Term(self, name) for name in self.inputs]
        returned = formula(*terms, **constants)
        several = returned if isinstance(returned, tuple) else [returned]
        self.results = [term.name for term in several if term is not None]
        # Inputs that the formula changed in place, each with the name of its new value.
        self.updates = {a: t.name for a, t in zip(self.inputs, terms, strict=True) if t.name != a}

        needed = {*self.results, *self.updates.values()}
        self.operations: list[Operation] = []
        for (ufunc, operands), result in reversed(self._seen.items()):
            if result in needed:
                needed.update(operands)
                self.operations.insert(0, Operation(result, ufunc, operands))

    def note(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> "Term":
        names = tuple(self._name(operand) for operand in operands)
        return Term(self, self._seen.setdefault((ufunc, names), f"t{len(self._seen)}"))

    def _name(self, operand: Any) -> str:
        if isinstance(operand, Term):
            return operand.name
        name = next((c for c, value in self.constants.items() if value == operand), None)
        name = name or f"c{len(self.constants)}"
        self.constants[name] = float(operand)
        return name


class Term(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name = program, name

    def __array_ufunc__(self, ufunc: np.ufunc, _: str, *operands: Any, out: Any = None) -> Any:
        if out:
            out[0][...] = ufunc(*operands)
            return out[0]
        # Leave out what a constant of 0 or 1 makes needless, such as half of BCE at target 1.
        terms = [operand for operand in operands if isinstance(operand, Term)]
        number = next((n for n in operands if not isinstance(n, Term)), None)
        if ufunc is np.multiply and number == 0:
            return 0.0
        if (ufunc, number) in ((np.multiply, 1), (np.add, 0)) or (
            ufunc is np.subtract and operands[0] is self and number == 0
        ):
            return Term(self.program, terms[0].name)
        return self.program.note(ufunc, operands)

    def __setitem__(self, _: object, value: Any) -> None:
        if not isinstance(value, Term):
            value = self.program.note(np.positive, (value,))
        self.name = value.name

    def __bool__(self) -> bool:
        raise TypeError("An elementwise formula can branch on its constants, not on its arrays.")
