"""dimod's binary and constrained models, as source and tables."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from ._labels import Book
from ._tables import Table
from .errors import InvalidError, LimitError


def read_bqm(bqm: Any) -> tuple[str, dict[str, Any]]:
    """The built-in problem that it is, and that problem's data."""
    labels = list(bqm.variables)
    n = len(labels)
    linear, (rows, columns, pairs), offset = bqm.to_numpy_vectors(variable_order=labels)
    ends = np.sort(np.stack([rows, columns], axis=1), axis=1)
    numbered = all(type(label) is int and label == k for k, label in enumerate(labels))
    axes = () if numbered else (labels,)
    if bqm.vartype.name == "SPIN":
        return "ising", {"J": Table(pairs, (n, n), axes, ends), "h": linear, "offset": offset}
    diagonal = np.stack([np.arange(n)] * 2, axis=1)
    cells = Table(np.concatenate([linear, pairs]), (n, n), axes, np.concatenate([diagonal, ends]))
    return "qubo", {"Q": cells, "offset": offset}


class Program:
    """A constrained model. Its hard part goes through the LP reader, which chooses how its rows are
    penalised. That format has neither spins nor soft constraints, so they are added afterwards."""

    def __init__(self, cqm: Any) -> None:
        self._cqm = cqm
        self.variables = list(cqm.variables)
        self._places = {label: k for k, label in enumerate(self.variables)}
        self._kinds = [cqm.vartype(label).name for label in self.variables]
        self._soft = {label: row for label, row in cqm.constraints.items() if row.lhs.is_soft()}
        if not self.variables:
            raise InvalidError("the constrained model has no variables; add one")
        if "REAL" in self._kinds:
            label = self.variables[self._kinds.index("REAL")]
            raise InvalidError(f"variable {label!r} is continuous; make it a bounded integer")
        hard = (label for label in cqm.constraints if label not in self._soft)
        self.rows: Book = {
            f"c{k}_" + re.sub("[^A-Za-z0-9]", "_", str(label)[:40]): label
            for k, label in enumerate(hard)
        }

    def _factors(self, label: Hashable) -> list[tuple[tuple[int, ...], int]]:
        place = self._places[label]
        return [((place,), 2), ((), -1)] if self._kinds[place] == "SPIN" else [((place,), 1)]

    def _expand(self, model: Any) -> dict[tuple[int, ...], Decimal]:
        """In decimals, so that short numbers stay short when they are added."""
        terms: dict[tuple[int, ...], Decimal] = defaultdict(Decimal)
        terms[()] = _decimal(model.offset)
        for label, bias in model.iter_linear():
            for key, scale in self._factors(label):
                terms[key] += scale * _decimal(bias)
        for u, v, bias in model.iter_quadratic():
            for first, scale in self._factors(u):
                for second, other in self._factors(v):
                    terms[first + second] += scale * other * _decimal(bias)
        return terms

    def _lines(self) -> Iterator[str]:
        cqm = self._cqm
        terms = self._expand(cqm.objective)
        # The reader numbers variables as it meets them.
        linear = "".join(f" {terms.get((k,), 0):+} v{k}" for k in range(len(self.variables)))
        products = _products(terms, 2)
        yield f"Minimize\n obj:{linear}{products}{' / 2' if products else ''} {terms[()]:+}"
        yield "Subject To"
        for name, label in self.rows.items():
            row = cqm.constraints[label]
            terms = self._expand(row.lhs)
            linear = "".join(f" {bias:+} v{key[0]}" for key, bias in terms.items() if len(key) == 1)
            bound = _decimal(row.rhs) - terms[()]
            sense = row.sense.value.replace("==", "=")
            yield f" {name}:{linear or ' 0 v0'}{_products(terms, 1)} {sense} {bound}"
        yield "Bounds"
        for k, (label, kind) in enumerate(zip(self.variables, self._kinds, strict=True)):
            low = 0 if kind == "SPIN" else _decimal(cqm.lower_bound(label))
            yield f" {low} <= v{k} <= {_decimal(cqm.upper_bound(label))}"
        yield "General"
        yield from (f" v{k}" for k in range(len(self.variables)))
        yield "End\n"

    def write_lp(self) -> bytes:
        with localcontext(Context(prec=34)):
            return "\n".join(self._lines()).encode()

    def complete(self, source: str, has_resolution: bool) -> tuple[str, dict[str, Any]]:
        """Given the source that the reader made: the whole source, and the tables that it adds."""
        tables: dict[str, Any] = {}
        if "SPIN" in self._kinds:
            source = re.sub(r"\bx\[", "coded[", source)
            source += "\ndata is_spin[n]\nlet x[j] = (1 + is_spin[j]) * coded[j] - is_spin[j]\n"
            tables["is_spin"] = [kind == "SPIN" for kind in self._kinds]
        for sense, name in (("==", "soft_equal"), ("<=", "soft_at_most"), (">=", "soft_at_least")):
            rows = {label: row for label, row in self._soft.items() if row.sense.value == sense}
            if rows:
                tables |= self._soft_tables(name, rows)
                options = " resolution resolution" if has_resolution and sense != "==" else ""
                source += _soft_statement(name, sense, f"{name}_Q" in tables, options)
        return source, tables

    def _soft_tables(self, name: str, rows: dict[Hashable, Any]) -> dict[str, Any]:
        linear, products, places = [], [], self._places
        for r, (label, row) in enumerate(rows.items()):
            if row.lhs.penalty() != "quadratic":
                raise LimitError(
                    f"soft constraint {label!r} has a linear penalty, which no QUBO holds in "
                    "general; add it with penalty='quadratic'"
                )
            linear += [(r, places[v], bias) for v, bias in row.lhs.iter_linear()]
            products += [(r, places[u], places[v], b) for u, v, b in row.lhs.iter_quadratic()]
        n = len(places)
        tables = {
            f"{name}_A": _sparse(linear, (len(rows), n)),
            f"{name}_bound": {
                label: _decimal(row.rhs) - _decimal(row.lhs.offset) for label, row in rows.items()
            },
            f"{name}_weight": [row.lhs.weight() for row in rows.values()],
        }
        return tables | ({f"{name}_Q": _sparse(products, (len(rows), n, n))} if products else {})


def _decimal(value: Any) -> Decimal:
    return Decimal(repr(float(value)))


def _products(terms: dict[tuple[int, ...], Decimal], scale: int) -> str:
    pairs = ((key, bias * scale) for key, bias in terms.items() if len(key) == 2)
    text = "".join(f" {bias:+} v{i} {'^ 2' if i == j else f'* v{j}'}" for (i, j), bias in pairs)
    return f" + [{text} ]" if text else ""


def _sparse(entries: list[Any], shape: tuple[int, ...]) -> Table:
    return Table([entry[-1] for entry in entries], shape, (), [entry[:-1] for entry in entries])


def _soft_statement(name: str, sense: str, quadratic: bool, options: str) -> str:
    tables = f"data {name}_bound[{name}_rows]\ndata {name}_weight[{name}_rows]\n"
    tables += f"data {name}_A[{name}_rows, n]\n"
    body = f"sum(j) {name}_A[r, j] * x[j]"
    if quadratic:
        tables += f"data {name}_Q[{name}_rows, n, n]\n"
        body += f" + sum(i, j) {name}_Q[r, i, j] * x[i] * x[j]"
    price = f"weight {name}_weight[r] soft{options}"
    return f"\n{tables}{name}: for (r) {body} {sense} {name}_bound[r] {price}\n"
