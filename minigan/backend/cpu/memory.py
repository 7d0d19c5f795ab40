"""Large arrays without page faults, which cost more than an elementwise pass over them."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

CACHE_LINE = 64

_spare: ContextVar[dict[int, list[memoryview]] | None] = ContextVar("spare", default=None)

# Once it has freed a block this large, glibc keeps smaller ones for reuse instead of handing them
# back to the system. That covers a block's temporaries. Other allocators take no notice.
np.empty(31 << 20, np.uint8)


@contextmanager
def recycling() -> Iterator[None]:
    """Every step makes arrays of the same sizes, so keep their memory from one to the next."""
    token = _spare.set({})
    try:
        yield
    finally:
        _spare.reset(token)


def empty(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    spare = _spare.get()
    if spare is None:
        return np.empty(shape, dtype)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    free = spare.setdefault(size, [])
    if not free:
        fresh = np.empty(size + CACHE_LINE, np.uint8)
        free.append(fresh[-fresh.ctypes.data % CACHE_LINE :][:size].data)
    memory = free.pop()
    array = np.frombuffer(memory, dtype)
    weakref.finalize(array, free.append, memory)  # views keep `array` alive
    return array.reshape(shape)
