"""Tables from NumPy, SciPy, pandas, networkx and the array libraries."""

import numbers
import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import NUMPY_TYPES, is_a, need, to_host
from .errors import InvalidError, LimitError


@dataclass
class Table:
    """With `subscripts`, a row for each value, it is sparse."""

    values: Any
    shape: tuple[int, ...]
    labels: tuple[Sequence[Hashable] | None, ...] = ()
    subscripts: Any = None


def _unbox(name: str, array: NDArray[Any]) -> NDArray[Any]:
    for index, cell in np.ndenumerate(array):
        if isinstance(cell, complex) or not isinstance(cell, numbers.Number | np.bool_):
            raise InvalidError(
                f"table '{name}' has {cell!r:.40} at {list(index)}; give a number in every cell"
            )
    exact = all(isinstance(cell, numbers.Integral) for cell in array.flat)
    try:
        typed = array.astype(np.int64 if exact else np.float64)
    except OverflowError:
        raise LimitError(f"table '{name}' has a number past 64 bits; scale it down") from None
    for cell, kept in zip(array.flat, typed.flat, strict=True):
        if isinstance(cell, numbers.Integral) and int(cell) != int(kept):
            raise InvalidError(
                f"table '{name}' mixes floats with {cell}, which no float holds; give only "
                "integers, or only floats"
            )
    return typed


def numbers_of(name: str, values: Any) -> NDArray[Any]:
    """Row-major, and in a type of the server's that holds every value."""
    if is_a(values, "numpy.ma", "MaskedArray") and values.mask.any():
        raise InvalidError(f"table '{name}' has masked cells; fill them")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidError(
            f"the rows of table '{name}' differ in length; make them agree"
        ) from None
    kind, size = array.dtype.kind, array.dtype.itemsize
    is_frame = is_a(values, "pandas", "DataFrame")
    may_be_mixed = isinstance(values, list | tuple) or (is_frame and len(set(values.dtypes)) > 1)
    if kind == "f" and may_be_mixed and (np.abs(array) >= np.float64(2**53)).any():
        array = _unbox(name, np.array(values.astype(object) if is_frame else values, object))
    elif kind == "O" or (kind == "u" and size == 8 and array.max(initial=0) >= np.uint64(2**63)):
        array = _unbox(name, array.astype(object))
    elif kind not in "biuf":
        raise InvalidError(f"table '{name}' holds {array.dtype.name}; give real numbers")
    elif array.dtype not in NUMPY_TYPES:
        wider = f"f{min(size, 8)}" if kind == "f" else f"i{min(size * (1 + (kind == 'u')), 8)}"
        array = array.astype(wider)
    return np.require(array, requirements=("C", "A"))


def _from_graph(graph: Any, weighted: bool = True) -> Table:
    nodes = list(graph)
    places = {node: k for k, node in enumerate(nodes)}
    edges = [(places[u], places[v], w) for u, v, w in graph.edges(data="weight", default=1)]
    if not graph.is_directed():
        edges += [(v, u, weight) for u, v, weight in edges if u != v]
    if not weighted:
        edges = list(dict.fromkeys((u, v, 1) for u, v, _ in edges))
    ends = [edge[:2] for edge in edges]
    return Table([edge[2] for edge in edges], (len(nodes),) * 2, (nodes, nodes), ends)


def _in_order(keys: Iterable[Any]) -> list[Any]:
    """Keys from 0 to n - 1 are positions, as they are in an array beside them."""
    labels = list(dict.fromkeys(keys))
    return sorted(labels) if set(labels) == set(range(len(labels))) else labels


def _from_pairs(name: str, cells: Mapping[Any, Any]) -> Table:
    """A square table from {(row, column): value}, as Ocean writes a QUBO."""
    if not all(isinstance(key, tuple) and len(key) == 2 for key in cells):
        raise InvalidError(f"table '{name}' is square; give each key of its dict as (row, column)")
    labels = _in_order(label for key in cells for label in key)
    places = {label: k for k, label in enumerate(labels)}
    ends = [(places[row], places[column]) for row, column in cells]
    return Table(list(cells.values()), (len(labels),) * 2, (labels, labels), ends)


def _refuse_reversed(couplings: Mapping[Any, Any]) -> None:
    """Ocean adds the two orders of a pair, and the problem counts them once."""
    for u, v in couplings:
        if u != v and (v, u) in couplings:
            raise InvalidError(f"J has both {(u, v)!r} and {(v, u)!r}; give the coupling once")


def _graph_for(problem: str | None, graph: Any) -> Table:
    """In a table, a missing edge looks like one that weighs 0. Some problems tell them apart."""
    if problem in ("coloring", "independent-set", "clique", "vertex-cover"):
        return _from_graph(graph, weighted=False)
    if problem == "tsp":
        for u, v in need("networkx").non_edges(graph):
            raise InvalidError(
                f"the graph has no edge from {u!r} to {v!r}, which would count as a distance of 0; "
                "give every pair a weight, as networkx.floyd_warshall_numpy does"
            )
    return _from_graph(graph)


def _without_gaps(name: str, distances: Any) -> Table:
    """A tour never uses the diagonal, where NaN or an infinity is a custom."""
    table = table_of(name, distances)
    values = numbers_of(name, table.values)
    if table.subscripts is not None or values.ndim != 2 or np.isfinite(values.diagonal()).all():
        return table
    values = values.copy()
    np.fill_diagonal(values, 0)
    return Table(values, table.shape, table.labels)


def read_squares(
    data: Mapping[str, Any], squares: Collection[str], problem: str | None
) -> dict[str, Any]:
    """`data`, with a table for each dict or graph that is given for a square one."""
    read = dict(data)
    for name in (name for name in data if name in squares):
        if isinstance(data[name], Mapping):
            read[name] = _from_pairs(name, data[name])
            if problem == "ising":
                _refuse_reversed(data[name])
        elif is_a(data[name], "networkx", "Graph"):
            read[name] = _graph_for(problem, data[name])
        elif problem == "tsp" and not isinstance(data[name], str | os.PathLike):
            read[name] = _without_gaps(name, data[name])
    return read


def _from_sparse(value: Any) -> Table:
    if is_a(value, "torch", "Tensor"):
        entries = value.detach().to_sparse_coo().coalesce()
        return Table(
            to_host(entries.values()), tuple(value.shape), (), to_host(entries.indices()).T
        )
    entries = value.tocoo()
    axes = getattr(entries, "coords", None) or (entries.row, entries.col)
    return Table(entries.data, entries.shape, (), np.stack(axes, axis=1))


def table_of(name: str, value: Any) -> Table:
    if isinstance(value, Table):
        return value
    if is_a(value, "networkx", "Graph"):
        return _from_graph(value)
    if is_a(value, "pandas", "DataFrame", "Series"):
        return Table(value, value.shape, tuple(axis.tolist() for axis in value.axes))
    if is_a(value, "torch", "Tensor") and "sparse" in str(value.layout):
        return _from_sparse(value)
    value = to_host(value)
    if is_a(value, "scipy.sparse", "spmatrix", "sparray"):
        return _from_sparse(value)
    if isinstance(value, Mapping):
        labels = _in_order(value)
        return Table([value[label] for label in labels], (len(labels),), (labels,))
    array = numbers_of(name, value)
    return Table(array, array.shape)
