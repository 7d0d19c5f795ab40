"""Running an elementwise formula on blocks that stay in the cache."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..program import Program, float_type
from .compiler import filled, for_arrays, for_scalars
from .memory import empty
from .threads import blas_is_held, share

BLOCK = 1 << 17  # elements
THREADED = 1 << 19  # below this many, waking a thread costs more than it saves


def column_sums(x: NDArray[Any]) -> NDArray[Any]:
    """x.sum(axis=0), several times sooner."""
    return filled(len(x), 1.0, x.dtype).dot(x)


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


def _for_blocks(program: Program, arrays: Sequence[NDArray[Any]], dtype: Any) -> Callable[..., Any]:
    alike = all(array.dtype == float_type(dtype) for array in arrays)
    return for_arrays(program, dtype, tuple(alike and a.shape == arrays[0].shape for a in arrays))


def runner(program: Program, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Callable[..., Any]:
    if not shape:
        return for_scalars(program)
    if math.prod(shape) <= BLOCK or program.updates:
        return for_arrays(program, dtype)

    def run(*arrays: NDArray[Any]) -> Any:
        function = _for_blocks(program, arrays, dtype)
        results = [empty(shape, float_type(dtype)) for _ in program.results]
        blocks = _blocks([*arrays, *results])
        _share(lambda mine: [function(*block) for block in mine], blocks, arrays[0].size)
        return results[0] if len(results) == 1 else tuple(results)

    return run


def run_summed(program: Program, arrays: Sequence[NDArray[Any]], scale: float) -> Any:
    first = arrays[0]
    function, single = _for_blocks(program, arrays, first.dtype), len(program.results) == 1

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


def _end_to_end(tensors: list[NDArray[Any]], dtype: np.dtype[Any]) -> NDArray[Any]:
    parts = [tensor.tobytes() for tensor in tensors if tensor.dtype is dtype]
    if len(parts) < len(tensors):
        return np.concatenate(tensors, None)
    return np.frombuffer(bytearray().join(parts), dtype)  # the same, in half the time


def run_on_lists(program: Program, arrays: Sequence[Any]) -> None:
    tensors = arrays[0]
    dtype, size = tensors[0].dtype, sum([tensor.size for tensor in tensors])
    arrays = [a if type(a) is list or a.ndim else np.asarray(a, dtype) for a in arrays]
    if size <= BLOCK // 8:  # so small that each call costs more than its arithmetic
        joined = [_end_to_end(a, dtype) if type(a) is list else a for a in arrays]
        for_arrays(program, dtype)(*joined)
        for name in program.updates:
            place, end = program.inputs.index(name), 0
            for target in arrays[place] if type(arrays[place]) is list else ():
                target.ravel()[...] = joined[place][end : (end := end + target.size)]
        return
    jobs, end = [], 0
    for i, tensor in enumerate(tensors):
        part = slice(end, end := end + tensor.size)
        flat = [a[i].ravel() if type(a) is list else a[part] if a.ndim else a for a in arrays]
        function = _for_blocks(program, flat, dtype)
        for start in range(0, tensor.size, BLOCK // 2):
            jobs.append((function, [a[start : start + BLOCK // 2] if a.ndim else a for a in flat]))
    _share(lambda mine: [function(*block) for function, block in mine], jobs, size)
