"""Distances between sets of vectors. All work in blocks, so memory stays near the input's size."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data import to_floats

BLOCK_VALUES = 1 << 22


def as_floats(samples: NDArray[Any]) -> NDArray[Any]:
    """Bytes are pictures, and go to [-1, 1]. Other numbers keep their values."""
    if samples.dtype == np.uint8:
        return to_floats(samples)
    return samples.astype(np.result_type(samples, np.float32), copy=False)


def as_rows(samples: NDArray[Any]) -> NDArray[Any]:
    return as_floats(samples).reshape(len(samples), -1)


def standardized(points: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
    """In stds from the mean of `like`, so that no column's units drown the others."""
    mean, std = like.mean(axis=0, dtype=float), like.std(axis=0, dtype=float)
    return (points - mean) / np.where(std > 0, std, 1)


def squared_distances(a: NDArray[Any], b: NDArray[Any]) -> Iterator[tuple[slice, NDArray[Any]]]:
    """For each block of `b`: its slice, and the (len(a), block) squared distances to it."""
    a = as_rows(a)
    centre = a.mean(axis=0)  # far from the origin, |a|² - 2ab + |b|² would lose its digits
    a = a - centre
    a_squared = np.einsum("ij,ij->i", a, a)[:, None]
    length = max(BLOCK_VALUES // max(a.shape), 1)
    for start in range(0, len(b), length):
        part = slice(start, start + length)
        rows = as_rows(b[part]) - centre
        block = a @ (-2 * rows).T
        block += a_squared
        block += np.einsum("ij,ij->i", rows, rows)
        yield part, np.maximum(block, 0, out=block)


def nearest(a: NDArray[Any], b: NDArray[Any], k: int = 1) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each of `a`, the distances to its k nearest in `b` and their indices, nearest first."""
    rows, squares, indices = np.arange(len(a)), np.empty((len(a), 0)), np.empty((len(a), 0), int)
    for part, block in squared_distances(a, b):
        for _ in range(min(k, block.shape[1])):  # for a small k, quicker than partitioning
            best = block.argmin(axis=1)
            squares = np.column_stack([squares, block[rows, best]])
            indices = np.column_stack([indices, part.start + best])
            block[rows, best] = np.inf
        kept = rows[:, None], squares.argsort(axis=1, kind="stable")[:, :k]
        squares, indices = squares[kept], indices[kept]
    return np.sqrt(squares), indices


def frechet_distance(a: NDArray[Any], b: NDArray[Any]) -> float:
    """|mean(a) - mean(b)|² + tr(A + B - 2 √(AB)), where A and B are the covariances."""
    if min(len(a), len(b)) < 2:
        raise ValueError("A Frechet distance needs at least 2 samples on each side.")
    A, B = (np.atleast_2d(np.cov(x, rowvar=False)) for x in (a, b))
    values, vectors = np.linalg.eigh(A)
    root = vectors * np.sqrt(np.maximum(values, 0))
    # AB has the eigenvalues of the symmetric rootᵀ B root, which need no matrix square root.
    shared = np.sqrt(np.maximum(np.linalg.eigvalsh(root.T @ B @ root), 0)).sum()
    shift = a.mean(axis=0, dtype=np.float64) - b.mean(axis=0, dtype=np.float64)
    return max(float(shift @ shift + np.trace(A) + np.trace(B) - 2 * shared), 0.0)


def precision_recall(fake: NDArray[Any], real: NDArray[Any], *, k: int = 3) -> tuple[float, float]:
    """The share of `fake` that lies among the real vectors, and of `real` among the fake ones.

    "Among" is inside the ball around one of them that reaches its k-th nearest neighbour.
    """
    fake_reach, real_reach = (nearest(x, x, k + 1)[0][:, -1] ** 2 for x in (fake, real))
    precise, recalled = np.zeros(len(fake), bool), np.zeros(len(real), bool)
    for part, block in squared_distances(fake, real):
        precise |= (block <= real_reach[part].astype(block.dtype)).any(axis=1)
        recalled[part] = (block <= fake_reach[:, None].astype(block.dtype)).any(axis=0)
    return float(precise.mean()), float(recalled.mean())


def sliced_wasserstein(a: NDArray[Any], b: NDArray[Any], *, directions: int = 128) -> float:
    """How far one set must move to become the other, on average along fixed random directions.

    In one dimension it is the exact Wasserstein distance.
    """
    if a.shape != b.shape:
        raise ValueError(f"The two sets must have one shape, not {a.shape} and {b.shape}.")
    a, b = as_rows(a), as_rows(b)
    lines = np.random.default_rng(0).standard_normal((directions, a.shape[1]), np.float32)
    lines /= np.linalg.norm(lines, axis=1, keepdims=True)
    return float(abs(np.sort(lines @ a.T) - np.sort(lines @ b.T)).mean(dtype=np.float64))


def spread(samples: NDArray[Any]) -> float:
    """The root mean square difference between the values of two samples."""
    return float(np.sqrt(2 * as_rows(samples).var(axis=0, ddof=1, dtype=np.float64).mean()))


def sibling_distance(samples: NDArray[Any]) -> float:
    """The median root mean square difference between a sample and the one most like it."""
    rows = as_rows(samples)
    sibling = nearest(rows, rows, 2)[1]
    other = np.where(sibling[:, 0] == np.arange(len(rows)), sibling[:, 1], sibling[:, 0])
    return float(np.median(np.sqrt(np.square(rows - rows[other]).mean(axis=1))))
