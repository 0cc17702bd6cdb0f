"""Solutions as the server evaluated them, in the model's own variables and labels."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import Number, array_of, decode, items, need, number_of
from ._labels import Axes, Labels
from .errors import InvalidError


@dataclass(frozen=True)
class Violation:
    """A broken instance of a hard constraint. An index with no label has None."""

    constraint: str
    index: tuple[int, ...]
    labels: Labels
    amount: float


@dataclass(frozen=True, eq=False)
class Result:
    """`energy` is what solvers minimise. `objective` is the model's own, with no hard penalties.

    `values` has an array for each variable, of integers, and for each `let` over variables, of
    floats. `labels` has each array's labels by axis. `solution` has a 0 or 1 for each bit.
    A result of `aco` has only the array `tour`, and no bits.
    """

    energy: Number
    objective: Number
    feasible: bool
    violation_count: int
    violations: tuple[Violation, ...] = field(repr=False)
    values: Mapping[str, NDArray[Any]] = field(repr=False)
    labels: Mapping[str, tuple[Labels | None, ...]] = field(repr=False)
    solution: NDArray[np.uint8] = field(repr=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.solution.astype(dtype or np.uint8, copy=bool(copy))

    def _axes(self, name: str) -> list[Any]:
        if name not in self.values:
            raise InvalidError(
                f"there is no variable '{name}'; use one of {', '.join(self.values)}"
            )
        pairs = zip(self.labels[name], self.values[name].shape, strict=True)
        return [labels or range(length) for labels, length in pairs]

    def to_dict(self, name: str = "x") -> dict[Hashable, Number]:
        """Each element by its label or position; or, unless it is a vector, by a tuple of those."""
        axes = self._axes(name)
        elements = np.ndenumerate(self.values[name])
        return {_key(axes, index): value.item() for index, value in elements}

    def chosen(self, name: str = "x") -> list[Hashable]:
        """The keys of the elements that are above 0."""
        axes = self._axes(name)
        return [_key(axes, index) for index in np.argwhere(self.values[name] > 0).tolist()]

    def to_pandas(self, name: str = "x") -> Any:
        """A DataFrame for two axes, and otherwise a Series."""
        pandas = need("pandas")
        axes = [pandas.Index(list(axis)) for axis in self._axes(name)]
        values = self.values[name]
        if len(axes) == 2:
            return pandas.DataFrame(values, *axes)
        if len(axes) > 2:
            axes = [pandas.MultiIndex.from_product([axis.to_flat_index() for axis in axes])]
        return pandas.Series(values.ravel(), *axes, name=name)

    @property
    def tour(self) -> list[int] | None:
        """The cities in order, from 0, if the model has a `let tour` and this is feasible."""
        stops = self.values.get("tour")
        if stops is None or stops.ndim != 1 or not self.feasible:
            return None
        return [int(stop) for stop in stops]


def _key(axes: list[Any], index: Any) -> Hashable:
    parts: Labels = tuple(axis[k] for axis, k in zip(axes, index, strict=True))
    return parts[0] if len(parts) == 1 else parts


class Decoder:
    """Reads one model's results."""

    def __init__(self, summary: Any, books: Any) -> None:
        info = summary.info.contents
        self._axes = Axes(info, books)
        variables = items(info.variables, info.variable_count)
        self._variables = {decode(variable.array.contents.name) for variable in variables}
        self._summary = summary
        self._first: Any = variables[0].array if variables else None

    def _violation(self, violation: Any) -> Violation:
        index = tuple(violation.index[: violation.rank])
        labels = self._axes.labels_at(index, violation.labels)
        return Violation(decode(violation.constraint), index, labels, violation.amount)

    def read(self, result: Any) -> Result:
        values, labels = {}, {}
        for entry in items(result.values, result.values_count):
            array = entry.array.contents
            name = decode(array.name)
            cells = array_of(entry.values, entry.count).reshape(array.shape[: array.rank])
            values[name] = cells.astype(np.int64) if name in self._variables else cells
            if result.solution or name != "tour" or not array.labels[0]:
                labels[name] = self._axes.labels_of(array)
            else:  # The ant colony's stops bear their cities' labels.
                cities = self._axes.labels_of(self._first.contents)[1] or ()
                labels[name] = (tuple(cities[int(city)] for city in cells),)
        return Result(
            number_of(result.energy),
            number_of(result.objective),
            result.feasible,
            result.violation_count,
            tuple(map(self._violation, items(result.violations, result.violations_listed))),
            values,
            labels,
            array_of(result.solution, result.bits),
        )

    def read_all(self, answer: Any) -> list[Result]:
        return [self.read(result) for result in items(answer.results, answer.count)]
