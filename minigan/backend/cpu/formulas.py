"""Running an elementwise formula on blocks that stay in the cache."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..program import Program
from .memory import empty
from .threads import blas_is_held, share

BLOCK = 1 << 17  # elements
THREADED = 1 << 19  # below this many, waking a thread costs more than it saves


@lru_cache(maxsize=64)
def _filled(shape: tuple[int, ...], value: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.full(shape, value, dtype)


def column_sums(x: NDArray[Any]) -> NDArray[Any]:
    """x.sum(axis=0), several times sooner."""
    return _filled(x.shape[:1], 1.0, x.dtype).dot(x)


def _compile(program: Program, given: np.dtype[Any]) -> Callable[..., Any]:
    """The program as Python that writes its results straight into r0, r1... when given them."""
    dtype = given if given.kind == "f" else np.dtype(np.float32)
    names: dict[str, Any] = {c: np.array(value, dtype) for c, value in program.constants.items()}
    names |= {"np": np, "filled": _filled, "dtype": dtype}
    outputs = [f"r{i}" for i in range(len(program.results))]
    unwritten = dict(zip(outputs, program.results, strict=True)) | program.updates
    lines = []
    for index, (result, ufunc, operands) in enumerate(program.operations):
        later = {name for other in program.operations[index + 1 :] for name in other.operands}
        later.update(unwritten.values())
        names[ufunc.__name__], arguments = ufunc, list(operands)
        if ufunc in (np.maximum, np.minimum) and operands[1] in program.constants:
            # NumPy vectorises these two only when both sides are arrays.
            arguments[1] = f"filled({operands[0]}.shape, {operands[1]}.item(), dtype)"
        target = next((t for t, v in unwritten.items() if v == result and t not in later), None)
        if target:
            del unwritten[target]
            arguments.append(f"out={target}")
        lines.append(f"{result} = {target or '_'} = {ufunc.__name__}({', '.join(arguments)})")
        lines += [f"del {name}" for name in set(operands) - later if name.startswith("t")]
    lines += [
        f"{target} = np.positive({value}, out={target})" for target, value in unwritten.items()
    ]
    lines.append(f"return {', '.join(outputs)}")
    parameters = ", ".join([*program.inputs, *(f"{r}=None" for r in outputs)])
    exec(f"def {program.name}_({parameters}):\n " + "\n ".join(lines), names)
    program.compiled[given] = names[f"{program.name}_"]
    return program.compiled[given]


def _function(program: Program, dtype: np.dtype[Any]) -> Callable[..., Any]:
    return program.compiled.get(dtype) or _compile(program, dtype)


def _blocks(arrays: Sequence[NDArray[Any]]) -> list[list[NDArray[Any]]]:
    """Matching pieces of the arrays, as rows long enough for NumPy's inner loop to pay."""
    shape = arrays[0].shape
    width = 1 if len(shape) == 1 else shape[-1] * (shape[-2] if len(shape) > 2 else 1)
    rows, step = arrays[0].size // width, max(BLOCK // width, 1)
    starts = range(0, rows, step)
    pieces = []
    for array in arrays:
        if array.shape == shape:
            matrix = array.reshape(rows, width)
            pieces.append([matrix[start : start + step] for start in starts])
        elif array.size == 1 or array.shape == shape[-1:]:
            pieces.append([np.tile(array.ravel(), width // array.size)] * len(starts))
        else:
            raise ValueError(f"Arrays of shapes {shape} and {array.shape} do not match.")
    return [list(block) for block in zip(*pieces, strict=True)]


def _share(work: Callable[[Sequence[Any]], Any], blocks: Sequence[Any], size: int) -> list[Any]:
    # While BLAS's own threads are spinning, only much longer work gains from ours.
    return (
        share(work, blocks) if size >= THREADED * (1 if blas_is_held() else 8) else [work(blocks)]
    )


def run(program: Program, arrays: Sequence[NDArray[Any]]) -> Any:
    first = arrays[0]
    if not first.ndim:  # arithmetic on NumPy's scalars is several times quicker than ufuncs
        return program.plain(*(arrays if program.updates else [array[()] for array in arrays]))
    function = _function(program, first.dtype)
    if first.size <= BLOCK or program.updates:
        return function(*arrays)
    dtype = first.dtype if first.dtype.kind == "f" else np.float32
    results = [empty(first.shape, dtype) for _ in program.results]
    blocks = _blocks([*arrays, *results])
    _share(lambda mine: [function(*block) for block in mine], blocks, first.size)
    return results[0] if len(results) == 1 else tuple(results)


def run_summed(program: Program, arrays: Sequence[NDArray[Any]], scale: float) -> Any:
    first = arrays[0]
    function, single = _function(program, first.dtype), len(program.results) == 1

    def work(blocks: Sequence[Any]) -> NDArray[Any]:
        sums = np.zeros((len(program.results), blocks[0][0].shape[1]))
        for block in blocks:
            values = function(*block) if program.operations else block[0]
            sums += [column_sums(value) for value in ([values] if single else values)]
        return sums

    totals: Any = sum(_share(work, _blocks(arrays), first.size))
    totals = totals.reshape(len(totals), -1, first.shape[-1]).sum(axis=1)
    totals = (scale * totals).astype(first.dtype)
    return totals[0] if single else tuple(totals)


def run_on_lists(program: Program, arrays: Sequence[Any]) -> None:
    tensors = arrays[0]
    dtype, size = tensors[0].dtype, sum([tensor.size for tensor in tensors])
    function = _function(program, dtype)
    arrays = [a if type(a) is list or a.ndim else np.asarray(a, dtype) for a in arrays]
    if size <= BLOCK // 8:  # so small that each call costs more than its arithmetic
        joined = [np.concatenate(a, None) if type(a) is list else a for a in arrays]
        function(*joined)
        for name, targets, values in zip(program.inputs, arrays, joined, strict=True):
            if name in program.updates and type(targets) is list:
                end = 0
                for target in targets:
                    target.ravel()[...] = values[end : (end := end + target.size)]
        return
    blocks, end = [], 0
    for i, tensor in enumerate(tensors):
        part = slice(end, end := end + tensor.size)
        flat = [a[i].ravel() if type(a) is list else a[part] if a.ndim else a for a in arrays]
        for start in range(0, tensor.size, BLOCK // 2):
            blocks.append([a[start : start + BLOCK // 2] if a.ndim else a for a in flat])
    _share(lambda mine: [function(*block) for block in mine], blocks, size)
