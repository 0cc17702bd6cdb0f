"""Building an upper triangular matrix by hand with NumPy, CuPy or PyTorch.

Each problem is written once, in what the three have in common. Blocks are assigned through strided
views, dense cells are written in one pass straight into the result, and what does not depend on the
weight is made beforehand. The tables of distances and flows are 0 on their diagonals.
"""

import importlib
from typing import Any

import numpy as np

from .builder import Builder
from .harness import Settings
from .instances import Instance, slack_weights


class Arrays(Builder):
    def __init__(self, library: str, gpu: bool) -> None:
        self.library, self.gpu = library, gpu
        self.xp: Any = importlib.import_module(library)
        self.kind: dict[str, Any] = {"dtype": self.xp.float64}
        if library == "torch":  # a default device would slow every call
            self.kind["device"] = "cuda" if gpu else "cpu"

    def start(self, settings: Settings) -> None:
        self.xp.zeros(1, **self.kind)
        self.wait()

    def wait(self) -> None:
        if self.library == "cupy":
            self.xp.cuda.runtime.deviceSynchronize()
        elif self.library == "torch" and self.gpu:
            self.xp.cuda.synchronize()

    def prepare(self, instance: Instance) -> None:
        """Few launches suit a GPU, and short bands the CPU's cache."""
        super().prepare(instance)
        tables, side, n = dict(instance.tables), instance.side, instance.bits
        if side:
            tables["later"] = np.triu(np.ones((side, side)), 1)
            tables["own"] = tables["later"] - np.identity(side)
        if instance.problem == "knapsack":
            slack = slack_weights(instance.total)
            tables["size"] = np.concatenate((tables["size"], slack))
            tables["profit"] = np.pad(tables["profit"], (0, len(slack)))
        self.tables = {name: self.xp.asarray(table, **self.kind) for name, table in tables.items()}
        self.step = min(max(n // 8, 2048) if self.gpu else 256, n)
        if not side and self.library != "torch":
            self.below = self.xp.tri(self.step, k=-1, dtype=bool)

    def build(self, weight: int) -> Any:
        matrix = getattr(self, self.instance.problem)(float(weight), **self.tables)
        self.wait()
        return matrix

    def clear(self) -> None:
        self.tables, self.below = {}, None
        if self.library == "cupy":
            self.xp.get_default_memory_pool().free_all_blocks()
        elif self.library == "torch" and self.gpu:
            self.xp.cuda.empty_cache()

    def diagonal(self, array: Any, first: int = 0, second: int = 1, offset: int = 0) -> Any:
        """A writable view, whose last axis runs along the diagonal of those two."""
        view = array.diagonal(offset, first, second)
        if self.library == "numpy":
            view.flags.writeable = True
        return view

    def blocks(self) -> Any:
        return self.xp.zeros((self.instance.side,) * 4, **self.kind)

    def square(self, blocks: Any) -> Any:
        return blocks.reshape(self.instance.side**2, -1)

    def set_groups(self, blocks: Any, in_columns: Any, in_rows: Any) -> None:
        """The cells of two bits in one column of the square of bits, and of two in one row."""
        self.diagonal(blocks, 1, 3)[...] = in_columns[:, :, None]
        self.diagonal(blocks, 0, 2)[...] = in_rows[:, :, None]

    def assignment(self, weight: float, cost: Any, later: Any, own: Any) -> Any:
        blocks = self.blocks()
        self.set_groups(blocks, weight * later, 2 * weight * later)
        matrix = self.square(blocks)
        self.xp.subtract(cost.reshape(-1), weight, out=self.diagonal(matrix))
        return matrix

    def tsp(self, weight: float, distance: Any, later: Any, own: Any) -> Any:
        blocks = self.blocks()
        self.diagonal(blocks, 0, 2, offset=1)[...] = distance[:, :, None]
        blocks[0, :, -1, :] = distance.T
        self.set_groups(blocks, 2 * weight * later, 2 * weight * own)
        matrix = self.square(blocks)
        linear = self.diagonal(matrix)[1:]
        linear += matrix[0, 1:]  # the first bit is fixed at 1
        return matrix[1:, 1:]

    def qap(self, weight: float, flow: Any, distance: Any, later: Any, own: Any) -> Any:
        """Each band of facilities is one product, from its first block on the diagonal onwards."""
        side, pairs = len(flow), 2 * flow * later
        matrix, bands = self.bands(max(self.step // side, 1) * side)
        blocks = matrix.reshape((side,) * 4)
        for band in bands:
            first, end = band.start // side, band.stop // side
            factors, cells = pairs[first:end, None, first:, None], blocks[first:end, :, first:]
            self.xp.multiply(factors, distance[:, None, :], out=cells)
        self.set_groups(blocks, 2 * weight * later, 2 * weight * own)
        return matrix

    def bands(self, step: int) -> tuple[Any, list[slice]]:
        """A matrix that is zero to the left of each band of rows. A CPU gets zeros for nothing."""
        n = self.instance.bits
        matrix = (self.xp.empty if self.gpu else self.xp.zeros)((n, n), **self.kind)
        bands = [slice(first, first + step) for first in range(0, n, step)]
        for band in bands[1:] if self.gpu else ():
            matrix[band, : band.start] = 0
        return matrix, bands

    def clear_below(self, square: Any) -> None:
        if self.library == "torch":
            square.triu_()
        else:
            self.xp.copyto(square, 0.0, where=self.below[: len(square), : len(square)])

    def knapsack(self, weight: float, profit: Any, size: Any) -> Any:
        doubled = 2 * weight * size[:, None]
        matrix, bands = self.bands(self.step)
        for band in bands:
            self.xp.multiply(doubled[band], size[band.start :], out=matrix[band, band.start :])
            self.clear_below(matrix[band, band])
        self.diagonal(matrix)[...] = weight * size * (size - 2 * self.instance.total) - profit
        return matrix

    def portfolio(self, weight: float, cov: Any, mu: Any) -> Any:
        """Risk and gain count half each."""
        matrix, bands = self.bands(self.step)
        for band in bands:
            self.xp.add(cov[band, band.start :], 2 * weight, out=matrix[band, band.start :])
            self.clear_below(matrix[band, band])
        linear = (cov.diagonal() - mu) / 2 + weight * (1 - 2 * self.instance.total)
        self.diagonal(matrix)[...] = linear
        return matrix


class Kronecker(Arrays):
    """A QAP as textbooks write it: a product for the objective, and one for each constraint."""

    def qap(self, weight: float, flow: Any, distance: Any, later: Any, own: Any) -> Any:
        xp, same = self.xp, later - own
        matrix = xp.kron(2 * flow * later, distance)
        matrix += xp.kron(2 * weight * later, same)
        matrix += xp.kron(same, 2 * weight * own)
        return matrix


class Dissertation(Builder):
    """The method of the dissertation's script: each row of blocks grows by concatenation."""

    def build(self, weight: int) -> Any:
        side, cost = self.instance.side, self.instance.tables["cost"]
        matrix = np.zeros((side * side, side * side))
        for resource in range(side):
            strip = np.triu(np.full((side, side), 2.0 * weight), 1)
            strip += np.diag(cost[resource] - weight)
            for _ in range(resource + 1, side):
                strip = np.concatenate((strip, weight * np.identity(side)), axis=1)
            matrix[resource * side : (resource + 1) * side, resource * side :] = strip
        return matrix
