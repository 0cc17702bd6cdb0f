"""Building with dimod and PyQUBO, which make a sparse model rather than a matrix."""

import importlib
from typing import Any

import numpy as np

from . import fingerprint
from .builder import Builder
from .instances import Instance, slack_weights


class Dimod(Builder):
    """Objectives go in as NumPy arrays, and equalities by dimod's own compiled method.

    One over all bits is expanded with NumPy instead, which is two to four times as fast.
    """

    def __init__(self) -> None:
        self.dimod: Any = importlib.import_module("dimod")

    def build(self, weight: int) -> Any:
        return getattr(self, self.instance.problem)(weight, **self.instance.tables)

    def fingerprint(self, matrix: Any) -> int:
        order = sorted(matrix.variables)
        linear, (rows, columns, values), _ = matrix.to_numpy_vectors(order, sort_labels=False)
        each = np.arange(len(order))
        parts = ((each, rows), (each, columns), (linear, values))
        return fingerprint.of_entries(len(order), *map(np.concatenate, parts))

    def from_pairs(self, linear: Any, first: Any, second: Any, values: Any) -> Any:
        pairs = tuple(part.ravel() for part in np.broadcast_arrays(first, second, values))
        return self.dimod.BQM.from_numpy_vectors(linear, pairs, 0, "BINARY")

    def grid(self) -> Any:
        return np.arange(self.instance.side**2).reshape(self.instance.side, -1)

    def require_one(self, model: Any, groups: Any, weight: int) -> Any:
        for group in groups.tolist():
            model.add_linear_equality_constraint([(bit, 1) for bit in group], weight, -1)
        return model

    def assignment(self, weight: int, cost: Any) -> Any:
        x, (r, s) = self.grid(), np.triu_indices(len(cost), 1)
        return self.require_one(self.from_pairs(cost.ravel(), x[r], x[s], weight), x, weight)

    def tsp(self, weight: int, distance: Any) -> Any:
        x = self.grid()
        following = np.roll(x, -1, axis=0)[:, None, :]
        model = self.from_pairs(np.zeros(x.size), x[:, :, None], following, distance)
        self.require_one(model, np.concatenate((x, x.T)), weight).fix_variable(0, 1)
        return model

    def from_triangle(self, linear: Any, above: Any) -> Any:
        model = self.dimod.BQM(len(linear), "BINARY")
        model.add_linear_from_array(linear)
        model.add_quadratic_from_dense(above)
        return model

    def qap(self, weight: int, flow: Any, distance: Any) -> Any:
        x = self.grid()
        model = self.from_triangle(np.zeros(x.size), np.kron(2 * np.triu(flow), distance))
        return self.require_one(model, np.concatenate((x, x.T)), weight)

    def knapsack(self, weight: int, profit: Any, size: Any) -> Any:
        capacity = self.instance.total
        size = np.concatenate((size, slack_weights(capacity)))
        linear = weight * size * (size - 2 * capacity)
        linear[: len(profit)] -= profit
        return self.from_triangle(linear, np.triu(np.outer(2 * weight * size, size), 1))

    def portfolio(self, weight: int, cov: Any, mu: Any) -> Any:
        linear = (cov.diagonal() - mu) / 2 + weight * (1 - 2 * self.instance.total)
        return self.from_triangle(linear, np.triu(cov + 2 * weight, 1))


class Pyqubo(Builder):
    """The weight is a placeholder, so only the cold time includes compiling the expression.

    The result is a dict over numbered bits, which it makes twice as fast as a dimod model.
    """

    def __init__(self) -> None:
        self.pyqubo: Any = importlib.import_module("pyqubo")

    def prepare(self, instance: Instance) -> None:
        super().prepare(instance)
        fixed = [1] if instance.problem == "tsp" else []
        x = [*fixed, *(self.pyqubo.Binary(str(bit)) for bit in range(instance.bits))]
        tables = {name: table.tolist() for name, table in instance.tables.items()}
        objective, penalty = getattr(self, f"write_{instance.problem}")(x, **tables)
        self.model = (objective + self.pyqubo.Placeholder("weight") * penalty).compile()

    def build(self, weight: int) -> Any:
        return self.model.to_qubo(index_label=True, feed_dict={"weight": weight})[0]

    def fingerprint(self, matrix: Any) -> int:
        rows, columns = np.array(self.model.variables, dtype=int)[np.array(list(matrix))].T
        values = np.array(list(matrix.values()))
        return fingerprint.of_entries(self.instance.bits, rows, columns, values)

    def clear(self) -> None:
        self.model = None

    def rows(self, x: list[Any]) -> list[list[Any]]:
        side = self.instance.side
        return [x[first : first + side] for first in range(0, len(x), side)]

    def permutation(self, x: list[Any]) -> Any:
        rows = self.rows(x)
        return sum((sum(line) - 1) ** 2 for line in [*rows, *zip(*rows, strict=True)])

    def write_assignment(self, x: list[Any], cost: Any) -> tuple[Any, Any]:
        rows = self.rows(x)
        loads = [sum(column) for column in zip(*rows, strict=True)]
        pairs = sum(0.5 * load * (load - 1) for load in loads)
        objective = sum(_dot(*both) for both in zip(cost, rows, strict=True))
        return objective, sum((sum(row) - 1) ** 2 for row in rows) + pairs

    def write_tsp(self, x: list[Any], distance: Any) -> tuple[Any, Any]:
        rows = self.rows(x)
        legs = zip(rows, [*rows[1:], rows[0]], strict=True)
        length = sum(_form(distance, here, there) for here, there in legs)
        return length, self.permutation(x)

    def write_qap(self, x: list[Any], flow: Any, distance: Any) -> tuple[Any, Any]:
        rows = self.rows(x)
        pairs = ((i, j) for i in range(len(rows)) for j in range(i))
        cost = sum(2 * flow[i][j] * _form(distance, rows[i], rows[j]) for i, j in pairs)
        return cost, self.permutation(x)

    def write_knapsack(self, x: list[Any], profit: Any, size: Any) -> tuple[Any, Any]:
        capacity = self.instance.total
        load = _dot([*size, *slack_weights(capacity)], x)
        return -_dot(profit, x[: len(profit)]), (load - capacity) ** 2

    def write_portfolio(self, x: list[Any], cov: Any, mu: Any) -> tuple[Any, Any]:
        return 0.5 * (_form(cov, x, x) - _dot(mu, x)), (sum(x) - self.instance.total) ** 2


def _dot(numbers: list[float], bits: list[Any]) -> Any:
    return sum(number * bit for number, bit in zip(numbers, bits, strict=True) if number)


def _form(table: list[list[float]], left: list[Any], right: list[Any]) -> Any:
    return sum(bit * _dot(row, right) for row, bit in zip(table, left, strict=True))
