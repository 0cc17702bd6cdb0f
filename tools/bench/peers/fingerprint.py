"""A hash of every cell of a QUBO, which is the same in every layout, type and library.

It is a wrapping sum of each cell's scrambled bits, times odd keys of its row and its column. Zeros
add nothing, and one wrong cell always changes it.
"""

from typing import Any

import numpy as np

_WORD = 2**64


def _keys(xp: Any, bits: int) -> Any:
    keys = np.random.default_rng(0).integers(0, _WORD, (2, bits), dtype=np.uint64)
    return xp.asarray(keys | np.uint64(1))


def _scrambled(xp: Any, values: Any) -> Any:
    words = (values.astype(xp.float64) + 0.0).view(xp.uint64)  # adding 0 turns -0 into 0
    return words ^ (words >> xp.uint64(32))


def _namespace(array: Any) -> tuple[Any, Any, int]:
    """The library that can read the array where it is, the array in it, and cells for a batch."""
    if array.__dlpack_device__()[0] == 1:
        return np, np.from_dlpack(array), 1 << 16
    import cupy

    return cupy, cupy.from_dlpack(array), 1 << 25


def of_entries(bits: int, rows: Any, columns: Any, values: Any) -> int:
    """Each pair is listed once, in either order."""
    keys = _keys(np, bits)
    places = keys[0][np.minimum(rows, columns)] * keys[1][np.maximum(rows, columns)]
    return int((_scrambled(np, values) * places).sum())


def of_upper(array: Any) -> int:
    """It covers the zeros below the diagonal too."""
    xp, matrix, batch = _namespace(array)
    bits = len(matrix)
    keys, step, total = _keys(xp, bits), max(batch // bits, 1), 0
    for first in range(0, bits, step):
        sums = (_scrambled(xp, matrix[first : first + step]) * keys[1]).sum(axis=1)
        total += int((sums * keys[0][first : first + step]).sum())
    return total % _WORD


def of_packed(array: Any, bits: int) -> int:
    xp, cells, batch = _namespace(array)
    keys, total = _keys(xp, bits), 0
    rows = xp.arange(bits)
    starts = rows * bits - rows * (rows - 1) // 2
    for first in range(0, len(cells), batch):
        places = xp.arange(first, min(first + batch, len(cells)))
        row = xp.searchsorted(starts, places, side="right") - 1
        weights = keys[0][row] * keys[1][places - starts[row] + row]
        total += int((_scrambled(xp, cells[first : first + batch]) * weights).sum())
    return total % _WORD
