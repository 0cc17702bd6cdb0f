"""A model: one version of a checked recipe, which never changes."""

import ctypes
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _structs, reports
from ._convert import (
    FilePath,
    Listener,
    Number,
    choose_dtype,
    decode,
    encode,
    items,
    listening,
    number_of,
    whole,
)
from ._display import summary_html
from ._labels import Books, Labels, read_texts
from ._library import Handle, Resource, ask, call, lib
from ._samples import rows_of
from ._tables import read_squares
from ._to_dimod import label_bits, make_bqm
from ._tours import stops_of
from .array import Array
from .draft import Draft
from .errors import Error, InvalidError, warn
from .recipe import read_changes
from .results import Decoder, Result
from .solving import Report, SolveOptions, search
from .view import View, cut_rows, view_options, with_rows

if TYPE_CHECKING:
    from typing_extensions import Unpack

Answer = TypeVar("Answer")


def _remembered(read: Callable[["Model"], Answer]) -> Callable[["Model"], Answer]:
    """Before 3.12, cached_property has one lock for all objects, which a fork can leave held."""

    def recall(model: "Model") -> Answer:
        if read.__name__ not in model._known:
            model._known[read.__name__] = read(model)
        answer: Answer = model._known[read.__name__]
        return answer

    return recall


class Model(Resource):
    """Samples, wherever they are asked for, are rows of 0 and 1 or of -1 and +1 in any library's
    array; results; text such as "0110"; or a file's Path. A SampleSet, its rows, dicts and pandas
    objects are matched by `bit_labels`."""

    def __init__(
        self, handle: Handle, books: Books | None = None, problem: str | None = None
    ) -> None:
        super().__init__(handle)
        self._books, self._problem = books or {}, problem
        self._known: dict[str, Any] = {}
        self.name: str | None = decode(lib.model_name(handle)) or None
        """None for a private model."""
        self.version: int = lib.model_version(handle)
        self.bits: int = lib.model_bits(handle)
        self.sense: str = _structs.SENSES[lib.model_sense(handle)]

    def __enter__(self) -> "Model":
        return self

    def __repr__(self) -> str:
        name = f"{self.name}@{self.version}" if self.name else "(private)"
        return f"<qog.Model {name}, {self.bits} bits, {'closed' if self.closed else self.sense}>"

    def _repr_html_(self) -> str | None:
        try:
            return summary_html(self.describe(), self.best())
        except Error:
            return None

    def _summary(self, weigh: bool = False) -> Any:
        return ask(lib.model_describe, self._handle, weigh).read(_structs.model_summary)

    def describe(self, *, weigh: bool = False) -> reports.Summary:
        """With `weigh`, the weights and the offset are computed if nothing has needed them yet."""
        return reports.read_summary(self._summary(weigh), self._books)

    @property
    def offset(self) -> Number:
        summary = self._summary(weigh=True)
        return number_of(summary.info.contents.offset)

    def estimate_density(self) -> float:
        """The share of the pairs of bits that are coupled, estimated with no matrix."""
        density = ctypes.c_double()
        call(lib.model_estimate_density, self._handle, ctypes.byref(density))
        return density.value

    @_remembered
    def _read_structure(self) -> reports.Structure:
        answer = ask(lib.model_structure, self._handle)
        return reports.read_structure(answer.read(_structs.structure))

    @property
    def structure(self) -> reports.Structure:
        return self._read_structure()

    @property
    def one_hot_groups(self) -> list[NDArray[np.int64]]:
        """The sets of bits of which a feasible state has exactly one set."""
        starts, bits = self.structure.group_start, self.structure.group_bits
        exact = np.flatnonzero(self.structure.group_exact)
        return [bits[starts[group] : starts[group + 1]].copy() for group in exact]

    @_remembered
    def _label_bits(self) -> Labels:
        names = read_texts(ask(lib.model_label_bits, self._handle).read(_structs.labels))
        if not names:
            return tuple(range(self.bits))
        return label_bits(names, self.describe().variables, self.structure)

    @property
    def bit_labels(self) -> Labels:
        """What `to_bqm` and exports call each bit. With no labels, that is its number."""
        return self._label_bits()

    @_remembered
    def _find_tables(self) -> dict[str, bool]:
        """Each table's name, and whether its two axes are the same one."""
        summary = self._summary()
        info = summary.info.contents
        return {
            decode(table.name): table.rank == 2 and table.axes[0] == table.axes[1] != b""
            for table in items(info.tables, info.table_count)
        }

    def set(
        self,
        *,
        private: bool = False,
        maximize: bool = False,
        data: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> "Model":
        """Changes parameters and tables. That makes the name's next version from its latest, or
        from this one if it was opened as NAME@VERSION. With `private`, it makes a copy of this one.
        """
        given = {**(data or {}), **more}
        tables = self._find_tables()
        squares = [name for name, is_square in tables.items() if is_square]
        given = read_squares(given, squares, self._problem)
        changes = read_changes(self._handle, given, tables, maximize)
        shared = self.name is not None and not private
        handle = ask(lib.model_set, self._handle, changes.handle, shared, free=lib.model_close)
        kept = {place: book for place, book in self._books.items() if place[0] not in given}
        changed = Model(handle, kept | changes.books, self._problem)
        if given.keys() & tables.keys():
            before, after = self._summary(), changed._summary()
            known = reports.read_warnings(before.info.contents)
            for warning in reports.read_warnings(after.info.contents):
                if warning not in known:
                    warn(warning)
        return changed

    def _acquire(self, options: Any, copy: bool) -> View:
        handle = ask(lib.view_acquire, self._handle, ctypes.byref(options), free=lib.view_release)
        return View(handle, copy)

    def view(
        self,
        layout: str = "packed",
        dtype: Any = "f64",
        *,
        round: bool = False,
        protect: bool = True,
        copy: bool = False,
        rows: range | None = None,
    ) -> View:
        """Maps the matrix, read-only. Without `protect`, a stray write on a GPU spoils it for all.
        With `copy`, its arrays are writable memory of one's own, and hold no lease.
        With `rows`, it is a shard: only those rows are built."""
        return self._acquire(with_rows(view_options(layout, dtype, round, protect), rows), copy)

    def shards(self, count: int, layout: str = "packed") -> list[range]:
        """The `rows` of that many shards: with about equal cells if packed, and else equal rows."""
        return cut_rows(layout, self.bits, count)

    def table(
        self,
        name: str,
        dtype: Any = "f64",
        *,
        round: bool = False,
        copy: bool = False,
        rows: range | None = None,
    ) -> Array:
        """Maps one of the model's `data` or `let` tables, or some `rows` of its first axis."""
        options = _structs.view_options.from_buffer_copy(view_options("packed", dtype, round, True))
        options.layout, options.table = _structs.LAYOUTS.index("table"), encode(name)
        return self._acquire(with_rows(options, rows), copy).values

    def draft(self, layout: str = "upper", dtype: Any = "f64", *, round: bool = False) -> Draft:
        """A writable matrix that starts as this model's."""
        handle = self._handle
        return Draft(lib.model_server(handle), layout, dtype, model=handle.value, round=round)

    @_remembered
    def _decoder(self) -> Decoder:
        return Decoder(self._summary(), self._books)

    def _send(self, function: Any, samples: Any) -> Any:
        rows = rows_of(samples, self)
        return ask(function, self._handle, rows.ctypes.data, len(rows)).read(_structs.result_list)

    def _choose_best(self, answer: Any) -> Result:
        if not answer.count:
            raise InvalidError("there are no samples; give at least one")
        sense = _structs.SENSES.index(self.sense)
        order = functools.cmp_to_key(functools.partial(lib.result_compare, sense))
        return self._decoder().read(min(answer.results[: answer.count], key=order).contents)

    def evaluate(self, sample: Any) -> Result:
        """Recomputes one sample's energy, objective, violations and values from the model."""
        answer = self._send(lib.model_evaluate, sample)
        if answer.count > 1:
            raise InvalidError(f"there are {answer.count} samples; use decode() for several")
        return self._choose_best(answer)

    def decode(self, samples: Any) -> list[Result]:
        """Evaluates each sample, in order. Those of a SampleSet are in the order of its record."""
        return self._decoder().read_all(self._send(lib.model_evaluate, samples))

    def submit(self, samples: Any) -> Result:
        """Offers samples to this version's pool, and returns the best of them."""
        return self._choose_best(self._send(lib.model_submit, samples))

    def pool(self, count: int = 16) -> list[Result]:
        """The best solutions that anyone has submitted, feasible ones first."""
        answer = ask(lib.model_best, self._handle, whole("count", count))
        return self._decoder().read_all(answer.read(_structs.result_list))

    def best(self) -> Result | None:
        return next(iter(self.pool(1)), None)

    def solve(self, method: str | None = None, **options: "Unpack[SolveOptions]") -> Report:
        """Searches, and submits to the pool as it goes; so after Ctrl-C, best() has what it found.

        `start` is "best", or samples whose best is to be improved on. `start_tour` is a tour
        instead: its cities' numbers, a result, or a .tour file. `progress` is called up to 20 times
        a second, and may return False to end the search.
        """
        start = options.get("start")
        if isinstance(start, str) and start == "best":
            start = self.best()
        if isinstance(start, Result) and start.tour and not start.solution.size:
            start, options["start_tour"] = None, start
        if options.get("start_tour") is not None:
            options["start_tour"] = self._stops(options["start_tour"])
        if start is not None:
            start = self._choose_best(self._send(lib.model_evaluate, start)).solution
        return search(
            self._handle, self._decoder(), start, method, options, lambda rows: rows_of(rows, self)
        )

    def sweep(
        self,
        key: str,
        values: Iterable[Any],
        method: str | None = None,
        **options: "Unpack[SolveOptions]",
    ) -> Iterator[Report]:
        """Solves a private copy for each value of a parameter or table, as it is iterated."""
        start = options.get("start")
        wants_pool = isinstance(start, str) and start == "best"
        for value in values:
            with self.set(private=True, data={key: value}) as copy:
                if wants_pool:
                    options["start"] = self.best() if copy.bits == self.bits else None
                report = copy.solve(method, **options)
            yield report

    def to_bqm(self, vartype: Any = None, *, round: bool = False) -> Any:
        """The energy, offset included, as a dimod model over `bit_labels`. That is always to be
        minimised. It is SPIN if every bit is a spin, unless `vartype` says otherwise."""
        if vartype is None:
            kinds = {variable.kind for variable in self.describe().variables}
            vartype = "SPIN" if kinds == {"spin"} else "BINARY"
        with self.view("csr", round=round) as view:
            return make_bqm(view, self.bit_labels, vartype)

    def export(
        self,
        path: FilePath,
        format: str | None = None,
        *,
        dtype: Any = "auto",
        round: bool = False,
        progress: Listener | None = None,
    ) -> None:
        """Writes a file, which is replaced only once the new one is complete."""
        names = {"path": encode(path), "format": encode(format), "dtype": choose_dtype(dtype)}
        with listening(progress) as listener:
            options = _structs.export_options(round=round, listener=listener, **names)
            call(lib.model_export, self._handle, ctypes.byref(options))

    def write_solutions(self, path: FilePath, samples: Any) -> None:
        """Writes the CSV of `qog-solve -o`, which can be read back as samples."""
        answer = self._send(lib.model_evaluate, samples)
        with listening() as listener:
            options = _structs.solutions_options(path=encode(path), listener=listener)
            call(lib.solutions_write, answer.results, answer.count, ctypes.byref(options))

    def _stops(self, tour: Any) -> NDArray[np.int32]:
        shapes = [variable.shape for variable in self.describe().variables]
        if not shapes or len(shapes[0]) != 2 or shapes[0][0] != shapes[0][1]:
            raise InvalidError("the model's solutions are not tours; use a tour problem")
        return stops_of(tour, shapes[0][0])

    def evaluate_tour(self, tour: Any) -> Result:
        """Checks and measures a tour, given as `start_tour` is, with no search and no bits."""
        stops, free = self._stops(tour), lib.solve_report_free
        answer = ask(lib.model_evaluate_tour, self._handle, stops.ctypes.data, free=free)
        return self._decoder().read_all(answer.read(_structs.solve_report))[0]

    def read_tour(self, path: FilePath) -> list[int]:
        """The cities of a TSPLIB .tour file, from 0."""
        return [int(city) for city in self._stops(path)]

    def write_tour(self, path: FilePath, tour: Any) -> None:
        """Writes a result's tour, or the cities' numbers from 0, as a TSPLIB .tour file."""
        stops = self._stops(tour)
        length = encode(str(tour.objective)) if isinstance(tour, Result) else None
        with listening() as listener:
            call(lib.tour_write, stops.ctypes.data, stops.size, length, encode(path), listener)

    def plot_tour(self, path: FilePath, tour: Any, *, title: str | None = None) -> None:
        """Draws the route as SVG, over the model's coordinates."""
        stops = self._stops(tour)
        atlas = ask(lib.model_atlas, self._handle, free=lib.atlas_free)
        route = (stops.ctypes.data, stops.size, encode(title), encode(path))
        with listening() as listener:
            call(lib.atlas_plot, atlas, *route, listener)

    def overview(self, side: int | None = None) -> reports.Overview:
        """The matrix in at most `side` by `side` tiles, reduced on the server's device."""
        options = _structs.overview_options(side=whole("side", side))
        answer = ask(lib.model_overview, self._handle, ctypes.byref(options))
        return reports.read_overview(answer.read(_structs.overview))

    def plot(self, path: FilePath, *, pixels: int | None = None) -> None:
        """Draws the matrix as a PNG."""
        options = _structs.plot_options(path=encode(path), pixels=whole("pixels", pixels))
        call(lib.model_plot, self._handle, ctypes.byref(options))
