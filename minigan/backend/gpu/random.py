"""Random numbers with no state: a hash of the seed, the step, the draw and the element."""

from typing import Any

import cupy as cp
import numpy as np

from .gathers import gather

# SplitMix64's finaliser. The step is read on the device, so each replay draws afresh.
HASH = """
  auto mix = [](unsigned long long z) {
    z += 0x9e3779b97f4a7c15ull;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
  };
  unsigned long long bits = mix(mix(mix(mix(seed) + *step) + draw) + i * 0x9e3779b97f4a7c15ull);
  float u = (bits >> 40) * 0x1p-24f, w = (bits & 0xffffff) * 0x1p-24f;
  out[i].v[0] = """


class Generator:
    """The part of numpy.random.Generator that layers need."""

    def __init__(self, seed: int, step: Any) -> None:
        self._seed, self._step, self._draws = np.int64(seed), step, 0

    def random(self, size: Any, dtype: Any = np.float64) -> Any:
        return self._draw("uniform", "u;", size, dtype)

    def standard_normal(self, size: Any, dtype: Any = np.float64) -> Any:
        return self._draw("gaussian", "sqrtf(-2 * logf(1 - u)) * cospif(2 * w);", size, dtype)

    def integers(self, low: int, high: int, size: Any) -> Any:
        bounds = {"low": np.int64(low), "high": np.int64(high)}
        return self._draw("integers", "low + T(bits % (high - low));", size, np.int64, **bounds)

    def _draw(self, name: str, value: str, size: Any, dtype: Any, **extra: Any) -> Any:
        self._draws += 1
        key = {"seed": self._seed, "step": self._step, "draw": np.int64(self._draws)}
        return gather(name, HASH + value, cp.empty(size, dtype), {}, key | extra, {})
