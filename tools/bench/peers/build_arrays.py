"""Building an upper triangular matrix by hand with NumPy, CuPy or PyTorch.

Each problem is written once, in what the three have in common: blocks are assigned through a view
with four axes, and dense cells are written in one pass, straight into the result.
"""

import importlib
from typing import Any

import numpy as np

from .builder import Builder
from .instances import Instance, slack_weights


class Arrays(Builder):
    def __init__(self, library: str, gpu: bool) -> None:
        self.library, self.gpu = library, gpu
        self.xp: Any = importlib.import_module(library)
        if library == "torch":
            self.xp.set_default_dtype(self.xp.float64)
            self.xp.set_default_device("cuda" if gpu else "cpu")
        self.xp.zeros(1)
        self.wait()

    def wait(self) -> None:
        if self.library == "cupy":
            self.xp.cuda.runtime.deviceSynchronize()
        elif self.library == "torch" and self.gpu:
            self.xp.cuda.synchronize()

    def prepare(self, instance: Instance) -> None:
        super().prepare(instance)
        self.tables = {name: self.xp.asarray(table) for name, table in instance.tables.items()}
        self.each = self.xp.arange(instance.side or instance.bits)

    def build(self, weight: int) -> Any:
        matrix = getattr(self, self.instance.problem)(float(weight), **self.tables)
        self.wait()
        return matrix

    def clear(self) -> None:
        self.tables = {}
        if self.library == "cupy":
            self.xp.get_default_memory_pool().free_all_blocks()
        elif self.library == "torch" and self.gpu:
            self.xp.cuda.empty_cache()

    def later(self) -> Any:
        """Ones above the diagonal."""
        return self.xp.triu(self.xp.ones((self.instance.side,) * 2), 1)

    def blocks(self) -> Any:
        return self.xp.zeros((self.instance.side,) * 4)

    def square(self, blocks: Any) -> Any:
        return blocks.reshape(self.instance.side**2, -1)

    def add_permutation(self, blocks: Any, weight: float) -> None:
        each, pairs = self.each, 2 * weight * self.later()
        blocks[:, each, :, each] += pairs
        blocks[each, :, each, :] = pairs - 2 * weight * self.xp.eye(len(each))

    def assignment(self, weight: float, cost: Any) -> Any:
        each, later, blocks = self.each, self.later(), self.blocks()
        blocks[:, each, :, each] = weight * later
        blocks[each, :, each, :] = 2 * weight * later
        matrix, diagonal = self.square(blocks), self.xp.arange(len(each) ** 2)
        matrix[diagonal, diagonal] = cost.reshape(-1) - weight
        return matrix

    def tsp(self, weight: float, distance: Any) -> Any:
        each, blocks = self.each, self.blocks()
        blocks[each[:-1], :, each[1:], :] = distance
        blocks[0, :, -1, :] = distance.T
        self.add_permutation(blocks, weight)
        matrix, rest = self.square(blocks), self.xp.arange(1, len(each) ** 2)
        matrix[rest, rest] += matrix[0, 1:]  # the first bit is fixed at 1
        return matrix[1:, 1:]

    def qap(self, weight: float, flow: Any, distance: Any) -> Any:
        """A GPU is best off with one launch, and a CPU with leaving the zeros alone."""
        pairs = 2 * self.xp.triu(flow, 1)[:, None, :, None]
        blocks = self.xp.empty((len(flow),) * 4) if self.gpu else self.blocks()
        if self.gpu:
            self.xp.multiply(pairs, distance[None, :, None, :], out=blocks)
        for i in range(0 if self.gpu else len(flow)):
            self.xp.multiply(pairs[i, :, i:], distance[:, None, :], out=blocks[i, :, i:])
        self.add_permutation(blocks, weight)
        return self.square(blocks)

    def bands(self) -> tuple[Any, list[slice]]:
        """A matrix that is zero below bands of rows. Few launches suit a GPU, the cache a CPU."""
        n = self.instance.bits
        step = max(n // 8, 2048) if self.gpu else 256
        matrix = self.xp.empty((n, n)) if self.gpu else self.xp.zeros((n, n))
        bands = [slice(first, first + step) for first in range(0, n, step)]
        for band in bands[1:] if self.gpu else ():
            matrix[band, : band.start] = 0
        return matrix, bands

    def knapsack(self, weight: float, profit: Any, size: Any) -> Any:
        capacity, xp = self.instance.total, self.xp
        slack = xp.asarray(np.array(slack_weights(capacity), dtype=float))
        a = xp.concatenate((size, slack))
        doubled = 2 * weight * a[:, None]
        matrix, bands = self.bands()
        for band in bands:
            xp.multiply(doubled[band], a[band.start :], out=matrix[band, band.start :])
            matrix[band, band] = xp.triu(matrix[band, band])
        linear = weight * a * (a - 2 * capacity)
        linear[: len(profit)] -= profit
        matrix[self.each, self.each] = linear
        return matrix

    def portfolio(self, weight: float, cov: Any, mu: Any) -> Any:
        """Risk and gain count half each."""
        matrix, bands = self.bands()
        for band in bands:
            self.xp.add(cov[band, band.start :], 2 * weight, out=matrix[band, band.start :])
            matrix[band, band] = self.xp.triu(matrix[band, band])
        linear = (cov[self.each, self.each] - mu) / 2 + weight * (1 - 2 * self.instance.total)
        matrix[self.each, self.each] = linear
        return matrix


class Kronecker(Arrays):
    """A QAP as textbooks write it."""

    def qap(self, weight: float, flow: Any, distance: Any) -> Any:
        xp, pairs = self.xp, 2 * weight * self.later()
        same = xp.eye(len(flow))
        matrix = xp.kron(2 * xp.triu(flow, 1), distance)
        matrix += xp.kron(pairs, same)
        matrix += xp.kron(same, pairs - 2 * weight * same)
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
