"""Building an upper triangular matrix with Numba: parallel loops that write fresh memory."""

from typing import Any

import numba
import numpy as np

from .builder import Builder
from .instances import slack_weights

_parallel: Any = numba.njit(parallel=True)
_inline: Any = numba.njit(inline="always")
_rows: Any = numba.prange


def _shuffled(k: int, n: int) -> int:
    """Rows differ in length, so a thread takes them from the top and the bottom in turn."""
    return k // 2 if k % 2 == 0 else n - 1 - k // 2


def _zero(cells: Any, dirty: bool) -> None:
    for b in range(len(cells) if dirty else 0):
        cells[b] = 0


shuffled, zero = _inline(_shuffled), _inline(_zero)


def _assignment(matrix: Any, dirty: bool, weight: float, cost: Any) -> None:
    side = len(cost)
    for k in _rows(side * side):
        a = shuffled(np.int64(k), side * side)
        zero(matrix[a], dirty)
        r, j = divmod(a, side)
        matrix[a, a + 1 : (r + 1) * side] = 2 * weight
        matrix[a, a + side :: side] = weight
        matrix[a, a] = cost[r, j] - weight


def _tsp(matrix: Any, dirty: bool, weight: float, distance: Any) -> None:
    """Bit b is element b + 1, since the first is fixed at 1."""
    side = len(distance)
    for k in _rows(side * side - 1):
        a = shuffled(np.int64(k), side * side - 1)
        zero(matrix[a], dirty)
        t, i = divmod(a + 1, side)
        if t + 1 < side:
            matrix[a, (t + 1) * side - 1 : (t + 2) * side - 1] = distance[i]
        if t == 0:
            matrix[a, -side:] = distance[i]
        matrix[a, a + 1 : (t + 1) * side - 1] = 2 * weight
        matrix[a, a + side :: side] = 2 * weight
        beside_start = distance[0, i] if t == 1 or t == side - 1 else 0.0
        matrix[a, a] = 0.0 if t == 0 or i == 0 else beside_start - 2 * weight


def _qap(matrix: Any, dirty: bool, weight: float, flow: Any, distance: Any) -> None:
    side = len(flow)
    for k in _rows(side * side):
        a = shuffled(np.int64(k), side * side)
        zero(matrix[a, :a], dirty)
        i, site = divmod(a, side)
        matrix[a, a] = -2 * weight
        matrix[a, a + 1 : (i + 1) * side] = 2 * weight
        for j in range(i + 1, side):
            cells, factor, far = matrix[a, j * side :], 2 * flow[i, j], distance[site]
            for other in range(side):
                cells[other] = factor * far[other]
            cells[site] = 2 * weight


def _knapsack(
    matrix: Any, dirty: bool, weight: float, profit: Any, size: Any, capacity: float
) -> None:
    for k in _rows(len(size)):
        a = shuffled(np.int64(k), len(size))
        zero(matrix[a, :a], dirty)
        cells, sizes, factor = matrix[a, a:], size[a:], 2 * weight * size[a]
        for b in range(len(sizes)):
            cells[b] = factor * sizes[b]
        gain = profit[a] if a < len(profit) else 0.0
        cells[0] = weight * size[a] * (size[a] - 2 * capacity) - gain


def _portfolio(matrix: Any, dirty: bool, weight: float, cov: Any, mu: Any, count: float) -> None:
    for k in _rows(len(mu)):
        a = shuffled(np.int64(k), len(mu))
        zero(matrix[a, :a], dirty)
        cells, risks = matrix[a, a:], cov[a, a:]
        for b in range(len(risks)):
            cells[b] = risks[b] + 2 * weight
        cells[0] = (cov[a, a] - mu[a]) / 2 + weight * (1 - 2 * count)


class Numba(Builder):
    """With `lazy`, the zeros are the kernel's: pages that nothing writes are never made."""

    def __init__(self, lazy: bool) -> None:
        self.lazy = lazy
        loops = (_assignment, _tsp, _qap, _knapsack, _portfolio)
        self.loops = {loop.__name__[1:]: _parallel(loop) for loop in loops}

    def build(self, weight: int) -> Any:
        instance = self.instance
        tables = dict(instance.tables)
        if instance.problem == "knapsack":
            tables["size"] = np.concatenate((tables["size"], slack_weights(instance.total)))
        matrix = (np.zeros if self.lazy else np.empty)((instance.bits, instance.bits))
        total = [float(instance.total)] if instance.total else []
        self.loops[instance.problem](matrix, not self.lazy, float(weight), *tables.values(), *total)
        return matrix
