"""Sharing blocks of work among the cores."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from .memory import empty

Job = TypeVar("Job")
Result = TypeVar("Result")

BLOCK_ROWS = 1024  # fewer, and a product spends its time packing the weights
BLOCK_FLOATS = 1 << 18  # fewer, and the threads spend their time waiting for the interpreter

BUFFER = 1024

_held = contextvars.ContextVar("held", default=False)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@cache
def thread_count() -> int:
    """As many as BLAS has, so that the user's OMP_NUM_THREADS and the like limit us too."""
    return max((blas["num_threads"] for blas in _blas().info()), default=os.cpu_count() or 1)


@cache
def _pool(_process: int) -> ThreadPoolExecutor:  # a forked process has lost its parent's threads
    return ThreadPoolExecutor(thread_count(), "minigan")


@contextmanager
def short_buffers() -> Iterator[None]:
    """NumPy copies rows shorter than its buffer into it, which only slows rows like ours."""
    before = np.setbufsize(BUFFER)
    try:
        yield
    finally:
        np.setbufsize(before)


@contextmanager
def own_threads() -> Iterator[None]:
    """Hold BLAS to one thread, since its idle ones would spin on the cores that ours need."""
    if _held.get():
        yield
        return
    thread_count()  # read before it is lowered
    token = _held.set(True)
    try:
        with _blas().limit(limits=1), short_buffers():
            yield
    finally:
        _held.reset(token)


def blas_is_held() -> bool:
    return _held.get()


def share(work: Callable[[Sequence[Job]], Result], jobs: Sequence[Job]) -> list[Result]:
    """Deal the jobs out to the threads, always in the same way, so that sums are repeatable."""
    threads = min(thread_count(), len(jobs))
    pool = _pool(os.getpid())
    others = [
        pool.submit(contextvars.copy_context().run, work, jobs[i::threads])
        for i in range(1, threads)
    ]
    try:
        mine = work(jobs[::threads])
    finally:
        wait(others)
    return [mine, *(other.result() for other in others)]


def in_blocks(
    work: Callable[..., tuple[Any, Any]], batches: Sequence[NDArray[Any]], columns: tuple[int, int]
) -> tuple[Any, Any]:
    n, (rows, width) = len(batches[0]), columns
    size = max(BLOCK_ROWS // rows, BLOCK_FLOATS // (rows * width), 1)
    if (size >= n and n * rows * width < 2 * BLOCK_FLOATS) or n == 1:
        each, total = work(*batches)
        return (None if each is None else np.ascontiguousarray(each)), total
    rounds = -(-n // (size * thread_count()))
    size = -(-n // (rounds * thread_count()))  # an equal share for every thread
    joined: Any = None  # made by whichever thread first learns its shape
    first = threading.Lock()

    def run(starts: Sequence[int]) -> Any:
        nonlocal joined
        total = None
        for start in starts:
            each, part = work(*(batch[start : start + size] for batch in batches))
            if each is not None:
                with first:
                    if joined is None:
                        joined = empty((n, *each.shape[1:]), each.dtype)
                joined[start : start + size] = each
            total = part if total is None else np.add(total, part, out=total)
        return total

    with own_threads():
        total, *parts = share(run, range(0, n, size))
    for part in parts if total is not None else ():
        total += part
    return joined, total
