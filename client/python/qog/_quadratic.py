"""dimod's binary and constrained models, as source and tables."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from ._labels import Book
from ._soft import SoftGroup, SoftRow
from ._tables import Table
from .errors import InvalidError, warn

_NO_BOUND = 2**53 - 1  # dimod's default for an integer.


def read_bqm(bqm: Any) -> tuple[str, dict[str, Any]]:
    """The built-in problem that it is, and that problem's data."""
    labels = list(bqm.variables)
    n = len(labels)
    linear, (rows, columns, pairs), offset = bqm.to_numpy_vectors(variable_order=labels)
    ends = np.sort(np.stack([rows, columns], axis=1), axis=1)
    numbered = all(type(label) is int and label == k for k, label in enumerate(labels))
    axes = () if numbered else (labels,)
    if bqm.vartype.name == "SPIN":
        tables = {"J": Table(pairs, (n, n), axes, ends), "h": Table(linear, (n,), axes)}
        return "ising", {**tables, "offset": offset}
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
        for label in self.variables:
            if cqm.upper_bound(label) >= _NO_BOUND:
                warn(
                    f"integer {label!r} has no upper bound, so it takes 53 bits and the search is "
                    "unlikely to find a good value; give it an upper_bound"
                )
                break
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
        groups = defaultdict(list)
        with localcontext(Context(prec=34)):
            for label, row in self._soft.items():
                groups[row.sense.value, row.lhs.penalty()].append(self._read_soft(label, row))
            for (sense, penalty), rows in groups.items():
                group = SoftGroup(sense, penalty, rows, len(self.variables))
                source = group.extend(source, has_resolution)
                tables |= group.tables
        return source, tables

    def _read_soft(self, label: Hashable, row: Any) -> SoftRow:
        places, cqm = self._places, self._cqm
        terms: dict[tuple[int, ...], Decimal] = {(): _decimal(row.lhs.offset) - _decimal(row.rhs)}
        terms |= {(places[v],): _decimal(bias) for v, bias in row.lhs.iter_linear()}
        terms |= {(places[u], places[v]): _decimal(b) for u, v, b in row.lhs.iter_quadratic()}
        bounds = {places[v]: (cqm.lower_bound(v), cqm.upper_bound(v)) for v in row.lhs.variables}
        return SoftRow(label, terms, _decimal(row.lhs.weight()), bounds)


def _decimal(value: Any) -> Decimal:
    return Decimal(repr(float(value)))


def _products(terms: dict[tuple[int, ...], Decimal], scale: int) -> str:
    pairs = ((key, bias * scale) for key, bias in terms.items() if len(key) == 2)
    text = "".join(f" {bias:+} v{i} {'^ 2' if i == j else f'* v{j}'}" for (i, j), bias in pairs)
    return f" + [{text} ]" if text else ""
