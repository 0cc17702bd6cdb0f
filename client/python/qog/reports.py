"""What the server says about itself and its models. Names are those of qogctl's JSON."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._convert import Number, array_of, decode, items, number_of
from ._labels import Axes, Books, Labels, read_texts

Record = TypeVar("Record")


def record_of(kind: type[Record], struct: Any, /, **given: Any) -> Record:
    """Takes each field that is not given from the struct's field of that name.

    Empty text is None in a field that may be None.
    """
    for item in (item for item in fields(kind) if item.name not in given):  # type: ignore[arg-type]
        value = getattr(struct, item.name)
        if isinstance(value, _structs.number):
            value = number_of(value)
        elif isinstance(value, bytes):
            value = None if not value and item.type == str | None else decode(value)
        given[item.name] = value
    return kind(**given)


def place_of(report: Any) -> dict[str, Any]:
    """Where a search or a clustering ran: its `backend`, and its `device` if that is a GPU."""
    on_gpu = report.device >= 0
    return {"backend": "cuda" if on_gpu else "cpu", "device": report.device if on_gpu else None}


@dataclass(frozen=True)
class Status:
    version: str
    socket: str
    backend: str
    device: str
    reason: str | None
    pid: int
    models: int
    views: int
    leases: int
    bytes_used: int
    bytes_limit: int
    builds: int
    compiles: int
    threads: int
    state_dir: str | None
    warnings: tuple[str, ...]
    uuid: str | None


@dataclass(frozen=True)
class Timing:
    seconds: float
    device_seconds: float
    compile_seconds: float
    compiles: int


@dataclass(frozen=True)
class Shape:
    """A table, or an array of variables. An axis with no labels has None."""

    name: str
    shape: tuple[int, ...]
    axes: tuple[str, ...]
    labels: tuple[Labels | None, ...] = field(repr=False)


@dataclass(frozen=True)
class Variable(Shape):
    kind: str
    encoding: str | None
    first_bit: int
    bits: int


@dataclass(frozen=True)
class Constraint:
    """`rule` and `weight` are None until the model has been weighed."""

    name: str
    soft: bool
    form: str
    rule: str | None
    varies: bool
    weight: Number | None


@dataclass(frozen=True)
class ViewSummary:
    layout: str
    dtype: str
    bytes: int
    table: str | None
    sharing: str
    protected: bool
    leases: int
    timing: Timing
    holders: tuple[int, ...]
    rows: range | None
    """None unless it is a shard."""


@dataclass(frozen=True)
class Summary:
    """A model's version. `offset` is None until it has been weighed."""

    name: str | None
    version: int
    bits: int
    sense: str
    offset: Number | None
    variables: tuple[Variable, ...]
    constraints: tuple[Constraint, ...]
    params: dict[str, Number | str]
    tables: tuple[Shape, ...]
    views: tuple[ViewSummary, ...]
    warnings: tuple[str, ...]
    tour_table: str | None
    """Its table of distances, if it is exactly a tour problem; or else None, and the obstacle."""
    tour_obstacle: str | None

    @property
    def weights(self) -> dict[str, Number | None] | None:
        """By constraint; None until it has been weighed."""
        if self.offset is None:
            return None
        return {constraint.name: constraint.weight for constraint in self.constraints}


@dataclass(frozen=True, eq=False)
class Structure:
    """What each bit stands for, and the groups, slack and quotas, as in qog_structure."""

    bit_element: NDArray[np.int64]
    bit_weight: NDArray[np.int64]
    group_start: NDArray[np.int64]
    group_bits: NDArray[np.int64]
    group_exact: NDArray[np.bool_]
    group_constraint: NDArray[np.int32]
    slack_first_bit: NDArray[np.int64]
    slack_width: NDArray[np.int64]
    slack_constant: NDArray[np.int64]
    slack_start: NDArray[np.int64]
    term_bit: NDArray[np.int64]
    term_weight: NDArray[np.int64]
    slack_constraint: NDArray[np.int32]
    quota_start: NDArray[np.int64]
    quota_bits: NDArray[np.int64]
    quota_total: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Overview:
    """The upper triangle in tiles of `span` cells a side, and each tile's extreme cells."""

    span: int
    nonzeros: int
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def _shape_fields(array: Any, axes: Axes) -> dict[str, Any]:
    return {
        "name": decode(array.name),
        "shape": tuple(array.shape[: array.rank]),
        "axes": tuple(map(decode, array.axes[: array.rank])),
        "labels": axes.labels_of(array),
    }


def _read_variable(variable: Any, axes: Axes) -> Variable:
    kind = _structs.KINDS[variable.kind]
    encoding = _structs.ENCODINGS[variable.encoding] if kind == "integer" else None
    shape = _shape_fields(variable.array.contents, axes)
    return record_of(
        Variable, variable, kind=kind, encoding=encoding, bits=variable.bit_count, **shape
    )


def _read_view(view: Any) -> ViewSummary:
    geometry, sharing = view.geometry.contents, _structs.SHARINGS[view.sharing]
    return record_of(
        ViewSummary,
        view,
        layout=_structs.LAYOUTS[geometry.layout],
        dtype=_structs.DTYPES[geometry.dtype],
        bytes=geometry.bytes,
        sharing=sharing,
        protected=sharing != "cuda_ipc",
        timing=record_of(Timing, view.timing.contents),
        holders=tuple(view.holders[: view.leases]),
        rows=range(geometry.rows.first, geometry.rows.end) if geometry.is_shard else None,
    )


def read_warnings(info: Any) -> list[str]:
    return read_texts(_structs.labels(info.warning_count, info.warnings))


def read_status(info: Any) -> Status:
    return record_of(Status, info, warnings=tuple(read_warnings(info)))


def read_summary(summary: Any, books: Books) -> Summary:
    info = summary.info.contents
    axes = Axes(info, books)
    unknown = {} if info.weighed else {"rule": None, "weight": None}
    constraints = items(info.constraints, info.constraint_count)
    return Summary(
        name=decode(summary.name) or None,
        version=summary.version,
        bits=info.bits,
        sense=_structs.SENSES[info.sense],
        offset=number_of(info.offset) if info.weighed else None,
        variables=tuple(
            _read_variable(v, axes) for v in items(info.variables, info.variable_count)
        ),
        constraints=tuple(record_of(Constraint, row, **unknown) for row in constraints),
        params={
            decode(param.name): "auto" if param.automatic else number_of(param.value)
            for param in items(info.params, info.param_count)
        },
        tables=tuple(Shape(**_shape_fields(t, axes)) for t in items(info.tables, info.table_count)),
        views=tuple(map(_read_view, items(summary.views, summary.view_count))),
        warnings=tuple(read_warnings(info)),
        tour_table=decode(info.tour_table) or None,
        tour_obstacle=decode(info.tour_obstacle) or None,
    )


def read_structure(structure: Any) -> Structure:
    arrays: dict[str, NDArray[Any]] = {}

    def take(count: int, *names: str) -> None:
        arrays.update({name: array_of(getattr(structure, name), count) for name in names})

    def take_lists(count: int, start: str, *names: str) -> None:
        arrays[start] = (
            array_of(getattr(structure, start), count + 1) if count else np.zeros(1, "i8")
        )
        take(int(arrays[start][-1]), *names)

    take(structure.bits, "bit_element", "bit_weight")
    take(structure.group_count, "group_exact", "group_constraint")
    take_lists(structure.group_count, "group_start", "group_bits")
    take(structure.slack_count, "slack_first_bit", "slack_width", "slack_constant")
    take_lists(structure.slack_count, "slack_start", "term_bit", "term_weight")
    take(structure.slack_count, "slack_constraint")
    take(structure.quota_count, "quota_total")
    take_lists(structure.quota_count, "quota_start", "quota_bits")
    arrays["group_exact"] = arrays["group_exact"].astype(bool)
    for array in arrays.values():
        array.flags.writeable = False  # the model hands the same ones to every caller
    return Structure(**arrays)


def read_overview(overview: Any) -> Overview:
    side = overview.side
    low, high = (
        array_of(p, side * side).reshape(side, side) for p in (overview.low, overview.high)
    )
    return Overview(overview.span, overview.nonzeros, low, high)
