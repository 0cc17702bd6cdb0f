"""Running libqog-solve."""

import ctypes
import numbers
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._convert import Number, array_of, encode, goes_on, positive, whole
from ._library import Handle, address_of, ask, call, lib
from ._tours import stops_of
from .errors import InvalidError
from .reports import place_of, record_of
from .results import Decoder, Result


@dataclass(frozen=True)
class Progress:
    """`done` runs from 0 to 1."""

    method: str
    seconds: float
    done: float
    best: Result | None
    suggest: Callable[[Any], None] = field(repr=False, compare=False)
    """Hands the search samples that were found elsewhere. Call it before the callback returns."""
    suggest_tour: Callable[[Any], None] = field(repr=False, compare=False)
    """The same for `aco`, with a tour."""


@dataclass(frozen=True, eq=False)
class Report(Result):
    """A search's best result, and how the search went. `results` has all of them, best first."""

    results: tuple[Result, ...] = field(repr=False)
    method: str
    seed: int
    seconds: float
    seconds_to_best: float = field(repr=False)
    end: str
    optimal: bool
    replicas: int = field(repr=False)
    sweeps: int = field(repr=False)
    trotters: int = field(repr=False)
    layout: str = field(repr=False)
    dtype: str = field(repr=False)
    rounded: bool = field(repr=False)
    backend: str = field(repr=False)
    device: int | None = field(repr=False)
    samples: NDArray[np.uint8] = field(repr=False)
    """With `keep_samples`, a row of bits for each replica."""
    ants: int = field(repr=False)
    candidates: int = field(repr=False)
    alpha: float = field(repr=False)
    beta: float = field(repr=False)
    rho: float = field(repr=False)
    local_search: bool = field(repr=False)

    @property
    def length(self) -> Number | None:
        """That of the tour, if `aco` found it."""
        return self.objective if self.ants else None


class SolveOptions(TypedDict, total=False):
    """The flags of qog-solve. None leaves a choice to the library."""

    time: float | None
    target: float | None
    seed: int | None
    replicas: int | None
    sweeps: int | None
    trotters: int | None
    solutions: int | None
    threads: int | None
    keep_samples: bool
    temperature: float | None
    transverse_field: float | None
    ants: int | None
    candidates: int | None
    alpha: float | None
    beta: float | None
    rho: float | None
    local_search: bool | None
    stagnation: int | None
    start: Any
    start_tour: Any
    progress: Callable[[Progress], bool | None] | None


def _exact_target(target: Any) -> Any:
    if isinstance(target, numbers.Integral) and (nearest := int(float(target))) != int(target):
        raise InvalidError(f"target is {target}, which no float holds; the nearest is {nearest}")
    return target


def _write_options(method: str | None, options: SolveOptions) -> Any:
    given: dict[str, Any] = dict.fromkeys(SolveOptions.__annotations__)
    for name in options.keys() - given.keys():
        raise TypeError(f"solve() has no option '{name}'; use one of {', '.join(given)}")
    given.update(options)
    seed = int.from_bytes(os.urandom(4), "little") if given["seed"] is None else given["seed"]
    counts = ("replicas", "sweeps", "trotters", "solutions", "ants", "candidates", "stagnation")
    return _structs.solve_options(
        method=encode(method),
        seconds=positive("time", given["time"]),
        has_target=given["target"] is not None,
        target=_exact_target(given["target"] or 0),
        seed=whole("seed", seed, least=0, bits=64),
        threads=whole("threads", given["threads"], bits=31),
        keep_samples=bool(given["keep_samples"]),
        temperature=positive("temperature", given["temperature"]),
        transverse_field=positive("transverse_field", given["transverse_field"]),
        has_alpha=given["alpha"] is not None,
        alpha=given["alpha"] or 0,
        has_beta=given["beta"] is not None,
        beta=given["beta"] or 0,
        rho=positive("rho", given["rho"]),
        no_local_search=given["local_search"] is not None and not given["local_search"],
        progress=address_of(lib.python_solving),
        **{name: whole(name, given[name]) for name in counts},
    )


def _read_report(report: Any, decoder: Decoder) -> Report:
    results = tuple(decoder.read_all(report))
    count, bits = report.sample_count, results[0].solution.size
    return record_of(
        Report,
        report,
        results=results,
        end=_structs.ENDS[report.end],
        layout=_structs.LAYOUTS[report.layout],
        dtype=_structs.DTYPES[report.dtype],
        samples=array_of(report.samples, count * bits).reshape(count, bits),
        **place_of(report),
        **vars(results[0]),
    )


def search(
    model: Handle,
    decoder: Decoder,
    start: NDArray[np.uint8] | None,
    method: str | None,
    options: SolveOptions,
    rows_of: Callable[[Any], NDArray[np.uint8]],
) -> Report:
    listener = options.get("progress")
    searcher = threading.get_ident()
    current: list[int] = []  # The address of the progress, while its callback runs.

    def check_listening() -> None:
        if not current or threading.get_ident() != searcher:
            raise InvalidError("the search is not listening; suggest from inside its callback")

    def suggest(samples: Any) -> None:
        check_listening()
        for row in rows_of(samples):
            call(lib.solve_suggest, current[0], row.ctypes.data)

    def suggest_tour(tour: Any) -> None:
        check_listening()
        cities = _structs.solve_progress.from_address(current[0]).cities
        stops = stops_of(tour, cities) if cities else None
        call(lib.solve_suggest_tour, current[0], None if stops is None else stops.ctypes.data)

    def tell(address: int) -> bool:
        progress = _structs.solve_progress.from_address(address)
        best = decoder.read(progress.best.contents) if progress.best else None
        told = record_of(Progress, progress, best=best, suggest=suggest, suggest_tour=suggest_tour)
        current.append(address)
        try:
            return listener is None or goes_on(listener(told))
        finally:
            current.clear()

    audience = _structs.python_audience(progress=tell) if listener else _structs.python_audience()
    written = _write_options(method, options)
    written.context = ctypes.addressof(audience)
    written.start = None if start is None else start.ctypes.data
    tour = options.get("start_tour")
    written.start_tour = None if tour is None else tour.ctypes.data
    answer = ask(lib.model_solve, model, ctypes.byref(written), free=lib.solve_report_free)
    return _read_report(answer.read(_structs.solve_report), decoder)
