"""A hash of every cell of a QUBO, which is the same in every layout, type and library.

It is a wrapping sum of each cell's scrambled bits, times odd keys of its row and its column. Zeros
add nothing, and one wrong cell always changes it.
"""

import functools
import importlib
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

_BATCH_CELLS = 1 << 18
_C_TYPES = {"f8": "double", "f4": "float", "f2": "__half"}
_C_TYPES |= {"i8": "long long", "i4": "int", "i2": "short", "i1": "signed char"}
_SUM_ROWS = """
typedef unsigned long long word;
extern "C" __global__ void sum_rows(const CELL *cells, const long long *origins, const word *keys,
                                    long long bits, long long packed, word *sums) {
    long long row = blockIdx.x;
    word sum = 0;
    for (long long column = packed * row + threadIdx.x; column < bits; column += blockDim.x) {
        word cell = __double_as_longlong((double)READ(cells[origins[row] + column]) + 0.0);
        sum += (cell ^ cell >> 32) * keys[column];
    }
    atomicAdd(&sums[row], sum);
}
"""


def _keys(bits: int) -> Any:
    """Of the rows, and of the columns."""
    return np.random.default_rng(0).integers(0, 2**64, (2, bits), dtype=np.uint64) | np.uint64(1)


def _scrambled(values: Any) -> Any:
    words = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # adding 0 turns -0 into 0
    words ^= words >> np.uint64(32)
    return words


def _origins(cells: Any, bits: int) -> Any:
    """Where each row's column 0 is, or in a packed matrix would be."""
    rows = np.arange(bits, dtype=np.int64)
    if cells.ndim == 1:
        return rows * bits - rows * (rows + 1) // 2
    return rows * (cells.strides[0] // cells.itemsize)


def _sum_rows_on_host(cells: Any, keys: Any) -> Any:
    bits = len(keys)
    origins, step = _origins(cells, bits), max(_BATCH_CELLS // bits, 1)

    def sum_batch(first: int) -> Any:
        if cells.ndim == 2:
            return _scrambled(cells[first : first + step]) @ keys
        rows = enumerate(origins[first : first + step], first)
        return np.array([_scrambled(cells[at + row : at + bits]) @ keys[row:] for row, at in rows])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return np.concatenate(list(pool.map(sum_batch, range(0, bits, step))))


def write_kernel(dtype: Any) -> str:
    cell = _C_TYPES[dtype.str[1:]]
    half = "#include <cuda_fp16.h>\n#define READ __half2float"
    return f"{half if cell == '__half' else '#define READ'}\n#define CELL {cell}{_SUM_ROWS}"


@functools.cache
def _kernel(dtype: Any) -> Any:
    return importlib.import_module("cupy").RawKernel(write_kernel(dtype), "sum_rows")


def _sum_rows_on_gpu(array: Any, keys: Any) -> Any:
    """One kernel, which takes no memory and leaves CuPy's own still to be compiled."""
    cupy, bits = importlib.import_module("cupy"), len(keys)
    cells = array if isinstance(array, cupy.ndarray) else cupy.from_dlpack(array)
    sums = cupy.zeros(bits, np.uint64)
    tables = cupy.asarray(_origins(cells, bits)), cupy.asarray(keys)
    sizes = np.int64(bits), np.int64(cells.ndim == 1)
    _kernel(cells.dtype)((bits,), (256,), (cells, *tables, *sizes, sums))
    return sums.get()


def of_matrix(array: Any, bits: int) -> int:
    """A packed triangle, or a square, of which it covers the zeros below the diagonal too."""
    if tuple(array.shape) not in ((bits, bits), (bits * (bits + 1) // 2,)):
        raise ValueError(f"a matrix of {bits} bits cannot have the shape {array.shape}")
    row_keys, column_keys = _keys(bits)
    if array.__dlpack_device__()[0] == 1:
        return int(_sum_rows_on_host(np.from_dlpack(array), column_keys) @ row_keys)
    return int(_sum_rows_on_gpu(array, column_keys) @ row_keys)


def of_entries(bits: int, rows: Any, columns: Any, values: Any) -> int:
    """Each pair is listed once, in either order."""
    row_keys, column_keys = _keys(bits)
    places = row_keys[np.minimum(rows, columns)] * column_keys[np.maximum(rows, columns)]
    return int(_scrambled(values) @ places)
