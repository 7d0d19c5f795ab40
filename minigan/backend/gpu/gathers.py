"""Kernels in which each thread fetches one pack of the output.

No two threads write to the same place, so they need no atomics and their results are repeatable.
Sizes are compiled in, which turns the divisions into multiplications.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import cupy as cp
import numpy as np

from ..columns import Window
from .kernels import blocks, c_type, dense, launch, pack_size

KERNEL = """
using T = {type}; constexpr int V = {pack}; using P = Pack<T, V>;
{constants}
extern "C" __global__ void {name}({parameters} P* out, unsigned size) {{
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  {body}
}}"""

IM2COL = """
  int c = i % C, kx = i / C % KW, ky = i / C / KW % KH;
  unsigned row = i / C / KW / KH, n = row / OW / OH;
  int px = row % OW * SW + kx - LEFT, py = row / OW % OH * SH + ky - TOP;
  bool inside = 0 <= px && px < W && 0 <= py && py < H;
  out[i] = inside ? x[((n * H + py) * W + px) * C + c] : P{};"""

COL2IM = """
  int c = i % C, px = i / C % W + LEFT, py = i / C / W % H + TOP;
  unsigned n = i / C / W / H;
  P sum = BIASED ? add[c] : P{};
  #pragma unroll
  for (int a = 0; a < (KH + SH - 1) / SH; a++)
    #pragma unroll
    for (int b = 0; b < (KW + SW - 1) / SW; b++) {
      int oy = py / SH - a, ky = py % SH + a * SH, ox = px / SW - b, kx = px % SW + b * SW;
      if (oy < 0 || oy >= OH || ky >= KH || ox < 0 || ox >= OW || kx >= KW) continue;
      P tap = columns[((((n * OH + oy) * OW + ox) * KH + ky) * KW + kx) * C + c];
      for (int j = 0; j < V; j++) sum.v[j] += tap.v[j];
    }
  out[i] = sum;"""

SHIFT = """
  unsigned n = i / C / W / H;
  int py = i / C / W % H - SIGN * offsets[2 * n], px = i / C % W - SIGN * offsets[2 * n + 1];
  bool inside = 0 <= px && px < W && 0 <= py && py < H;
  out[i] = inside ? x[((n * H + py) * W + px) * C + i % C] : P{};"""

MIRROR = "out[i] = x[draws[i / C / W / H] < 0.5f ? i + (W - 1 - 2 * (i / C % W)) * C : i];"
TAKE = "out[i] = x[index[i / C] * C + i % C];"
JOIN = """
  unsigned row = i / (A + B), column = i % (A + B);
  out[i] = column < A ? a[row * A + column] : b[row * B + column - A];"""
FILL = "for (int j = 0; j < V; j++) out[i].v[j] = value;"


def gather(
    name: str,
    body: str,
    out: Any,
    packed: dict[str, Any],
    others: dict[str, Any],
    lengths: dict[str, int],
    **constants: int,
) -> Any:
    """Fill `out`. `packed` arrays are read in packs, and `lengths` are counted in them too."""
    packed = {key: dense(array) for key, array in packed.items()}
    pack = pack_size([out.size, *lengths.values()] if lengths else [1], [out, *packed.values()])
    constants |= {key: length // pack for key, length in lengths.items()}
    parameters = [f"const P* __restrict__ {key}," for key in packed]
    for key, value in others.items():
        pointer = "" if isinstance(value, np.generic) else "*"
        parameters.append(f"const {c_type(value.dtype)}{pointer} {key},")
    source = KERNEL.format(
        name=name,
        type=c_type(out.dtype),
        pack=pack,
        constants=" ".join(f"constexpr int {key} = {value};" for key, value in constants.items()),
        parameters=" ".join(parameters),
        body=body,
    )
    size = out.size // pack
    grid = (blocks(size),)
    launch(name, source, grid, [*packed.values(), *others.values(), out, np.uint32(size)], [out])
    return out


def _geometry(window: Window) -> dict[str, int]:
    names = "H", "W", "KH", "KW", "SH", "SW", "TOP", "LEFT", "OH", "OW"
    return dict(zip(names, (value for pair in window for value in pair), strict=True))


def im2col(x: Any, window: Window) -> Any:
    (kh, kw), (oh, ow), c = window.kernel, window.positions, x.shape[3]
    out = cp.empty((len(x) * oh * ow, kh * kw * c), x.dtype)
    return gather("im2col", IM2COL, out, {"x": x}, {}, {"C": c}, **_geometry(window))


def col2im(columns: Any, window: Window, add: Any) -> Any:
    (kh, kw), (oh, ow) = window.kernel, window.positions
    c, biased = columns.shape[1] // (kh * kw), int(add is not None)
    out = cp.empty((len(columns) // (oh * ow), *window.size, c), columns.dtype)
    arrays = {"columns": columns, "add": add.astype(out.dtype, copy=False) if biased else columns}
    return gather("col2im", COL2IM, out, arrays, {}, {"C": c}, BIASED=biased, **_geometry(window))


def shift(x: Any, offsets: Any, sign: int) -> Any:
    (_, h, w, c), out, others = x.shape, cp.empty(x.shape, x.dtype), {"offsets": dense(offsets)}
    return gather("shift", SHIFT, out, {"x": x}, others, {"C": c}, H=h, W=w, SIGN=sign)


def mirror_half(x: Any, draws: Any) -> Any:
    (_, h, w, c), out = x.shape, cp.empty(x.shape, x.dtype)
    return gather("mirror", MIRROR, out, {"x": x}, {"draws": dense(draws)}, {"C": c}, H=h, W=w)


def take(x: Any, index: Any) -> Any:
    out = cp.empty((*index.shape, *x.shape[1:]), x.dtype)
    return gather("take", TAKE, out, {"x": x}, {"index": dense(index)}, {"C": x.size // len(x)})


def concatenate(parts: Sequence[Any], axis: int) -> Any:
    def join(a: Any, b: Any) -> Any:
        shape, theirs = list(a.shape), list(b.shape)
        shape[axis] = theirs[axis] = a.shape[axis] + b.shape[axis]
        if shape != theirs:
            raise ValueError(f"Arrays of shapes {a.shape} and {b.shape} can't be joined.")
        lengths = {"A": a.shape[-1], "B": b.shape[-1]} if axis else {"A": a.size, "B": b.size}
        arrays = {"a": a, "b": dense(b).astype(a.dtype, copy=False)}
        return gather("join", JOIN, cp.empty(shape, a.dtype), arrays, {}, lengths)

    return reduce(join, parts)


def filled_like(x: Any, value: float) -> Any:
    return gather("fill", FILL, cp.empty(x.shape, x.dtype), {}, {"value": np.float64(value)}, {})


def increment(counter: Any) -> None:
    gather("increment", "out[i].v[0] += 1;", counter, {}, {}, {})
