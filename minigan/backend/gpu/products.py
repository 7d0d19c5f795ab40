"""Matrix products through cuBLASLt, since CuPy's own can't be captured in a graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import cupy as cp
import numpy as np
from nvmath.bindings import cublas
from nvmath.bindings import cublasLt as lt

from .graph import submit
from .kernels import THREADS, c_type, dense, launch

MOST_WORKSPACE = 32 << 20
DATA_TYPES = {np.dtype(np.float32): 0, np.dtype(np.float64): 1}  # cudaDataType_t

# cuBLAS gives each row of a matrix-vector product a few threads, which is slow for D's last layer.
ROW_DOT = """
extern "C" __global__ void row_dot(const T* a, const T* b, const T* add, T* out, unsigned k) {
  __shared__ T shares[THREADS];
  unsigned t = threadIdx.x;
  T sum = 0;
  #pragma unroll 8
  for (unsigned j = t; j < k; j += THREADS) sum += a[size_t(blockIdx.x) * k + j] * b[j];
  for (int half = THREADS / 2; half; half /= 2) {
    if (half <= t && t < 2 * half) shares[t] = sum;
    __syncthreads();
    if (t < half) sum += shares[t + half];
  }
  if (t == 0) out[blockIdx.x] = BIASED ? sum + *add : sum;
}"""

_tf32 = ContextVar("tf32", default=False)


@contextmanager
def tensor_cores() -> Iterator[None]:
    """Let float32 products round their inputs to TF32's 10 bits, which is several times faster."""
    token = _tf32.set(True)
    try:
        yield
    finally:
        _tf32.reset(token)


@cache
def _handle() -> int:
    return lt.create()


def _set(setter: Any, target: int, attribute: int, value: np.generic) -> None:
    buffer = np.array(value)
    setter(target, attribute, buffer.ctypes.data, buffer.nbytes)


@cache
class _Plan:
    """cuBLAS is column-major, where our row-major a @ b is bᵀ aᵀ.

    The algorithm is cuBLAS's first suggestion, never the winner of a race, so runs are repeatable.
    """

    def __init__(
        self, m: int, k: int, n: int, turned: tuple[bool, bool], dtype: Any, tf32: bool, bias: bool
    ) -> None:
        kind, types, names = DATA_TYPES[dtype], cublas.ComputeType, lt.MatmulDescAttribute
        single = types.COMPUTE_32F_FAST_TF32 if tf32 else types.COMPUTE_32F
        self.description = lt.matmul_desc_create(types.COMPUTE_64F if kind else single, kind)
        self.set(names.TRANSA, np.int32(turned[1]))
        self.set(names.TRANSB, np.int32(turned[0]))
        if bias:
            self.set(names.EPILOGUE, np.uint32(lt.Epilogue.BIAS))
        shapes = (k, n) if turned[1] else (n, k), (m, k) if turned[0] else (k, m), (n, m)
        self.layouts = [lt.matrix_layout_create(kind, *shape, shape[0]) for shape in shapes]
        self.scalars = np.array([1, 0], dtype)

        wishes, wish = lt.matmul_preference_create(), lt.MatmulPreferenceAttribute
        setter = lt.matmul_preference_set_attribute
        _set(setter, wishes, wish.MAX_WORKSPACE_BYTES, np.uint64(MOST_WORKSPACE))
        _set(setter, wishes, wish.MIN_ALIGNMENT_A_BYTES, np.uint32(16))
        _set(setter, wishes, wish.MIN_ALIGNMENT_B_BYTES, np.uint32(16))
        self.choice, found = np.zeros(12, np.uint64), np.zeros((), np.int32)
        lt.matmul_algo_get_heuristic(
            _handle(), self.description, *self.layouts, self.layouts[2], wishes, 1,
            self.choice.ctypes.data, found.ctypes.data,
        )  # fmt: skip
        lt.matmul_preference_destroy(wishes)
        self.workspace_bytes = int(self.choice[8])  # it follows the algorithm's 64 bytes

    def set(self, attribute: int, value: np.generic) -> None:
        _set(lt.matmul_desc_set_attribute, self.description, attribute, value)


def _operand(x: Any, dtype: Any) -> tuple[Any, bool]:
    """The matrix as cuBLAS can read it, and whether it is stored transposed."""
    turned = x.flags.f_contiguous and not x.flags.c_contiguous
    x = dense(x.T if turned else x).astype(dtype, copy=False)
    return (x.copy() if x.data.ptr % 16 else x), turned


def matmul(a: Any, b: Any, add: Any) -> Any:
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"Matrices of shapes {a.shape} and {b.shape} can't be multiplied.")
    (m, k), n, dtype = a.shape, b.shape[1], np.result_type(a.dtype, b.dtype, np.float32)
    (a, a_turned), (b, b_turned) = _operand(a, dtype), _operand(b, dtype)
    bias = [] if add is None else [_operand(add, dtype)[0]]
    if not m * k * n:
        return cp.zeros((m, n), dtype) + sum(bias)
    if n == 1 and not a_turned and m <= 4096:
        out = cp.empty((m, 1), dtype)
        sizes = f"constexpr int THREADS = {THREADS}, BIASED = {len(bias)};"
        source = f"using T = {c_type(dtype)}; {sizes}{ROW_DOT}"
        launch("row_dot", source, (m,), [a, b, *(bias or [b]), out, np.uint32(k)], [out])
        return out
    plan = _Plan(m, k, n, (a_turned, b_turned), dtype, _tf32.get(), bool(bias))
    out, workspace = cp.empty((m, n), dtype), cp.empty(plan.workspace_bytes, np.uint8)

    def start() -> None:
        if bias:
            plan.set(lt.MatmulDescAttribute.BIAS_POINTER, np.uint64(bias[0].data.ptr))
        one, (first, second, result) = plan.scalars.ctypes.data, plan.layouts
        lt.matmul(
            _handle(), plan.description, one, b.data.ptr, first, a.data.ptr, second,
            one + dtype.itemsize, out.data.ptr, result, out.data.ptr, result,
            plan.choice.ctypes.data, workspace.data.ptr, workspace.size,
            cp.cuda.get_current_stream().ptr,
        )  # fmt: skip

    submit(start, [a, b, *bias], [out, workspace])
    return out
