"""The soft constraints of a dimod model, as statements and tables.

The language charges for the square of a violation v. dimod's linear penalty charges for v itself,
and for a whole v that is the least of t + max(v - t, 0)^2 over whole t from 0. So such a row is
scaled to whole numbers, and gets an integer t for each side on which it can be broken.
"""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from ._tables import Table
from .errors import LimitError

_NAMES = {"==": "equal", "<=": "at_most", ">=": "at_least"}
_SIDES = {"==": ("over", "under"), "<=": ("over",), ">=": ("under",)}
_DECIMALS = 6
_NOISE = Decimal("1e-15")  # Of a float's arithmetic, as in 0.1 * 3.


@dataclass(frozen=True)
class SoftRow:
    """`terms` is the left side less the right. Its keys, and those of `bounds`, are places in x."""

    label: Hashable
    terms: dict[tuple[int, ...], Decimal]
    weight: Decimal
    bounds: dict[int, tuple[float, float]]

    def make_whole(self) -> "SoftRow":
        """The row in its smallest whole numbers, with the weight of one unit."""
        scaled = {key: bias.scaleb(_DECIMALS) for key, bias in self.terms.items()}
        if not all(b.is_finite() and abs(b - round(b)) <= abs(b) * _NOISE for b in scaled.values()):
            raise LimitError(
                f"soft constraint {self.label!r} has a linear penalty and numbers with more than "
                f"{_DECIMALS} decimals; round them, or add it with penalty='quadratic'"
            )
        unit = Decimal(math.gcd(*map(round, scaled.values())) or 1)
        terms = {key: round(bias) / unit for key, bias in scaled.items()}
        return replace(self, terms=terms, weight=self.weight * unit.scaleb(-_DECIMALS))

    def most_excess(self, side: str) -> int:
        """A bound on t. The square pays for the last unit of a violation."""
        sign, most = 1 if side == "over" else -1, 0
        for key, bias in self.terms.items():
            corners = itertools.product(*(map(int, self.bounds[place]) for place in key))
            most += max(sign * int(bias) * math.prod(corner) for corner in corners)
        return max(most - 1, 0)


class SoftGroup:
    """Rows of one sense and one penalty, over n variables."""

    def __init__(self, sense: str, penalty: str, rows: list[SoftRow], n: int) -> None:
        linear = penalty == "linear"
        self._sense, self._name = sense, f"{'linear' if linear else 'soft'}_{_NAMES[sense]}"
        self._sides = _SIDES[sense] if linear else ()
        rows = [row.make_whole() for row in rows] if linear else rows
        tables: dict[str, Any] = {
            "bound": {row.label: -row.terms[()] for row in rows},
            "weight": [row.weight for row in rows],
        }
        for rank, table in enumerate("AQ", 1):
            cells = {
                (r, *key): bias
                for r, row in enumerate(rows)
                for key, bias in row.terms.items()
                if len(key) == rank
            }
            if cells or rank == 1:
                shape = (len(rows), *[n] * rank)
                tables[table] = Table(list(cells.values()), shape, (), list(cells))
        for side in self._sides:
            tables[f"most_{side}"] = [row.most_excess(side) for row in rows]
        self.tables = {f"{self._name}_{table}": cells for table, cells in tables.items()}

    def extend(self, source: str, has_resolution: bool) -> str:
        """The source with these rows. What the objective uses has to be declared above it."""
        name, rows = self._name, f"{self._name}_rows"
        head = f"data {name}_bound[{rows}], {name}_weight[{rows}], {name}_A[{rows}, n]\n"
        body, price = f"sum(j) {name}_A[r, j] * x[j]", ""
        if f"{name}_Q" in self.tables:
            head += f"data {name}_Q[{rows}, n, n]\n"
            body += f" + sum(i, j) {name}_Q[r, i, j] * x[i] * x[j]"
        for side in self._sides:
            head += f"data {name}_most_{side}[{rows}]\n"
            head += f"integer {name}_{side}[r in 0..{rows}-1] in 0..{name}_most_{side}[r]\n"
            body += f" {'-' if side == 'over' else '+'} {name}_{side}[r]"
            price += f"sum(r) {name}_weight[r] * {name}_{side}[r] + "
        options = f"weight {name}_weight[r] soft"
        if has_resolution and self._sense != "==" and not self._sides:
            options += " resolution resolution"
        source = source.replace("\nminimize ", f"\n{head}\nminimize {price}", 1)
        return f"{source}\n{name}: for (r) {body} {self._sense} {name}_bound[r] {options}\n"
