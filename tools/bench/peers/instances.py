"""Random instances of five built-in problems, which every builder is given.

All numbers are whole, or for the portfolio multiples of 1/64, so every cell is exact in a double
whatever the order of the arithmetic, and two right matrices are equal bit for bit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Tables = dict[str, Any]


@dataclass(frozen=True)
class Instance:
    problem: str
    bits: int
    tables: Tables
    """Under the names of the built-in model."""
    side: int = 0
    """Of the square array of bits, if there is one."""
    total: int = 0
    """The knapsack's capacity, or the number of assets to hold."""


def slack_weights(capacity: int) -> list[int]:
    """Powers of two, and last what is left, as the log encoding has them."""
    powers = [1 << k for k in range(capacity.bit_length() - 1)]
    return [*powers, capacity - sum(powers)]


def _symmetric(random: np.random.Generator, side: int) -> Any:
    upper = np.triu(random.integers(1, 100, (side, side)), 1)
    return (upper + upper.T).astype(float)


def _assignment(random: np.random.Generator, bits: int) -> Instance:
    side = math.isqrt(bits)
    cost = random.integers(1, 100, (side, side)).astype(float)
    return Instance("assignment", side**2, {"cost": cost}, side)


def _tsp(random: np.random.Generator, bits: int) -> Instance:
    """The model fixes its first bit."""
    side = math.isqrt(bits)
    return Instance("tsp", side**2 - 1, {"distance": _symmetric(random, side)}, side)


def _qap(random: np.random.Generator, bits: int) -> Instance:
    side = math.isqrt(bits)
    tables = {"flow": _symmetric(random, side), "distance": _symmetric(random, side)}
    return Instance("qap", side**2, tables, side)


def _knapsack(random: np.random.Generator, bits: int) -> Instance:
    capacity = 4 * bits
    items = bits - len(slack_weights(capacity))
    profit, size = random.integers(1, 50, (2, items)).astype(float)
    return Instance("knapsack", bits, {"profit": profit, "size": size}, total=capacity)


def _portfolio(random: np.random.Generator, bits: int) -> Instance:
    """The covariance comes from a few factors, and is as large as the matrix."""
    factors = random.integers(-8, 9, (bits, 4)) / 8
    tables = {"cov": factors @ factors.T, "mu": random.integers(0, 64, bits) / 32}
    return Instance("portfolio", bits, tables, total=bits // 10)


MAKERS: dict[str, Callable[[np.random.Generator, int], Instance]] = {
    "assignment": _assignment,
    "tsp": _tsp,
    "qap": _qap,
    "knapsack": _knapsack,
    "portfolio": _portfolio,
}


def make(problem: str, bits: int) -> Instance:
    """It has about that many bits, and is the same in every process."""
    return MAKERS[problem](np.random.default_rng(bits), bits)


def count_couplings(problem: str, bits: int) -> float:
    """About how many cells are not zero."""
    return 2 * math.pow(bits, 1.5) if problem in ("assignment", "tsp") else bits**2 / 2
