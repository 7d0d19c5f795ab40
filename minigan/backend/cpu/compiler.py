"""An elementwise formula as straight-line Python, with one NumPy call for each operation."""

import operator
from collections.abc import Callable
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..program import Program, float_type

# On NumPy's scalars an operator is ten times quicker than its ufunc.
OPERATORS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: operator.pow,
    np.equal: operator.eq,
}


@lru_cache(maxsize=64)
def filled(shape: int | tuple[int, ...], value: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array of one value, which is shared and so must not be written to."""
    return np.full(shape, value, dtype)


def for_scalars(program: Program) -> Callable[..., Any]:
    """The program for arguments with no axes."""
    if not program.updates:
        return lambda *arrays: program.plain(*[array[()] for array in arrays])
    names: dict[str, Any] = dict(program.constants)
    lines = [f"to_{name} = {name}" for name in program.updates]
    lines += [f"{name} = {name}[()]" for name in program.inputs]
    for result, ufunc, operands in program.operations:
        names[ufunc.__name__] = OPERATORS.get(ufunc, ufunc)
        lines.append(f"{result} = {ufunc.__name__}({', '.join(operands)})")
    lines += [f"to_{name}[()] = {value}" for name, value in program.updates.items()]
    lines.append(f"return {', '.join(program.results)}")
    return define(program.name, program.inputs, lines, names)


def for_arrays(
    program: Program, dtype: np.dtype[Any], whole: tuple[bool, ...] = ()
) -> Callable[..., Any]:
    """The program for arrays. It writes its results straight into r0, r1... when given them.

    If all inputs have the results' type, `whole` may say which have their shape too. What is made
    from those is overwritten once it is spent, which keeps the cache warm.
    """
    if (dtype, whole) not in program.compiled:
        program.compiled[dtype, whole] = _compile(program, float_type(dtype), whole)
    return program.compiled[dtype, whole]


def _compile(program: Program, dtype: np.dtype[Any], whole: tuple[bool, ...]) -> Callable[..., Any]:
    names: dict[str, Any] = {c: np.array(value, dtype) for c, value in program.constants.items()}
    names |= {"positive": np.positive, "filled": filled, "dtype": dtype}
    outputs = [f"r{i}" for i in range(len(program.results))]
    unwritten = dict(zip(outputs, program.results, strict=True)) | program.updates
    full, scratch, lines = set(compress(program.inputs, whole)), set(), []
    for index, (result, ufunc, operands) in enumerate(program.operations):
        later = {name for other in program.operations[index + 1 :] for name in other.operands}
        later.update(unwritten.values())
        spent = sorted(name for name in set(operands) - later if name.startswith("t"))
        names[ufunc.__name__], arguments = ufunc, list(operands)
        extreme = ufunc in (np.maximum, np.minimum)
        if extreme and operands[1] in program.constants:
            # NumPy vectorises these two only when both sides are arrays.
            names[f"plain_{operands[1]}"] = program.constants[operands[1]]
            arguments[1] = f"filled({operands[0]}.shape, plain_{operands[1]}, dtype)"

        out = next((t for t, v in unwritten.items() if v == result and t not in later), None)
        if out:
            del unwritten[out]
        if full.intersection(operands) and f"{'f' * ufunc.nin}->f" in ufunc.types:
            full.add(result)
            if not out:
                out = next((name for name in spent if name in scratch), None)
                scratch.add(result)
        if out:  # by position is quicker, where NumPy allows it
            arguments.append(f"out={out}" if extreme else out)
        lines.append(f"{result} = {out or result} = {ufunc.__name__}({', '.join(arguments)})")
        lines += [f"del {name}" for name in spent]
    lines += [f"{target} = positive({value}, out={target})" for target, value in unwritten.items()]
    parameters = [*program.inputs, *(f"{r}=None" for r in outputs)]
    lines.append(f"return {', '.join(outputs)}")
    return define(program.name, parameters, lines, names)


def define(
    name: str, parameters: list[str], lines: list[str], names: dict[str, Any]
) -> Callable[..., Any]:
    """A function with these lines as its body, and `names` as its globals."""
    names["__name__"] = __name__
    exec(f"def {name}_({', '.join(parameters)}):\n " + "\n ".join(lines), names)
    return names.pop(f"{name}_")
