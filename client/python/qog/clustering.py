"""Running libqog-cluster, which is loaded on the first call."""

import ctypes
import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._convert import (
    FilePath,
    Listener,
    array_of,
    decode,
    encode,
    encode_all,
    is_a,
    items,
    listening,
    positive,
    to_host,
    whole,
)
from ._library import CLUSTER_PROTOTYPES, ask, call, lib, load
from .errors import InvalidError, LimitError
from .reports import place_of, record_of
from .server import Server, connect


@dataclass(frozen=True, eq=False)
class Clustering:
    """Names are those of qog-cluster's JSON. Clusters count from 0, for the largest."""

    clusters: int
    sigma: float
    sizes: NDArray[np.int64]
    labels: NDArray[np.int64] = field(repr=False)
    centers: NDArray[np.float64] = field(repr=False)
    ends: NDArray[np.float64] = field(repr=False)
    columns: tuple[str, ...] | None
    rows: tuple[str, ...] | None = field(repr=False)
    points: int = field(repr=False)
    dimensions: int = field(repr=False)
    duplicates: int = field(repr=False)
    time_step: float = field(repr=False)
    mass: float = field(repr=False)
    basis: int = field(repr=False)
    states: int = field(repr=False)
    frames: int
    settled: bool
    tracked: NDArray[np.int64] = field(repr=False)
    trajectories: NDArray[np.float64] = field(repr=False)
    """By frame, from the start; then by tracked point; then by axis."""
    backend: str = field(repr=False)
    device: int | None = field(repr=False)
    seconds: float = field(repr=False)
    stages: dict[str, float] = field(repr=False)


@functools.cache
def _library() -> SimpleNamespace:
    try:
        return load(CLUSTER_PROTOTYPES)
    except OSError as failure:
        raise LimitError(
            f"clustering is not built ({failure}); install libopenblas-dev and liblapacke-dev, "
            "and build QoG again with QOG_CLUSTER on"
        ) from None


def _read_file(path: FilePath, columns: Sequence[str | int] | None) -> Any:
    picks = None if columns is None else ",".join(map(str, columns))
    with listening() as listener:
        handle = ask(lib.points_read, encode(path), encode(picks), listener, free=lib.points_free)
    return handle.read(_structs.points)


def _wrap_table(table: Any, columns: Sequence[str | int] | None) -> Any:
    names = {}
    if is_a(table, "pandas", "DataFrame"):
        table = table if columns is None else table[list(columns)]
        for name, dtype in table.dtypes.items():
            if dtype.kind not in "biuf":
                raise InvalidError(f"column {name!r} does not hold numbers; pick the other columns")
        names["columns"] = encode_all(map(str, table.columns))
        names["rows"] = encode_all(map(str, table.index))
        table = table.to_numpy(np.float64, na_value=np.nan)
    elif columns is not None:
        raise InvalidError("an array's columns have no names; slice it instead")
    array = np.asarray(to_host(table))
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or np.ma.is_masked(table):
        raise InvalidError("the points are not a full table of real numbers; give a row for each")
    array = np.ascontiguousarray(array[:, None] if array.ndim == 1 else array, np.float64)
    points = _structs.points(
        count=len(array), dimensions=array.shape[1], values=array.ctypes.data, **names
    )
    points.owner = array
    return points


def _read_report(report: Any, points: Any) -> Clustering:
    def places(pointer: Any, *shape: int) -> NDArray[np.float64]:
        cells = int(np.prod(shape)) * report.dimensions
        return array_of(pointer, cells).reshape(*shape, report.dimensions)

    def names(pointer: Any, count: int) -> tuple[str, ...] | None:
        return tuple(map(decode, pointer[:count])) if pointer else None

    stages = items(report.stages, report.stage_count)
    return record_of(
        Clustering,
        report,
        points=report.count,
        sizes=array_of(report.sizes, report.clusters),
        labels=array_of(report.labels, report.count),
        centers=places(report.centers, report.clusters),
        ends=places(report.ends, report.count),
        columns=names(points.columns, points.dimensions),
        rows=names(points.rows, points.count),
        tracked=array_of(report.tracked, report.tracks),
        trajectories=places(report.trajectories, report.frames + 1, report.tracks),
        stages={decode(stage.name): stage.seconds for stage in stages},
        **place_of(report),
    )


def cluster(
    points: Any,
    *,
    server: Server | None = None,
    columns: Sequence[str | int] | None = None,
    sigma: float | None = None,
    components: int | None = None,
    pca: bool = False,
    basis: int | None = None,
    frames: int | None = None,
    time_step: float | None = None,
    mass: float | None = None,
    threads: int | None = None,
    tracks: int | None = None,
    output: FilePath | None = None,
    trajectories: FilePath | None = None,
    plot: FilePath | None = None,
    progress: Listener | None = None,
) -> Clustering:
    """Groups the rows of an array, a DataFrame or a file by dynamic quantum clustering.

    The keywords are the flags of qog-cluster. A DataFrame's coordinates are all its columns, or
    those in `columns`. With no `server` it uses the one that runs, or else a private one.
    """
    library = _library()
    paths = {"labels": output, "trajectories": trajectories, "plot": plot}
    files = _structs.cluster_files(**{name: encode(path) for name, path in paths.items()})
    call(library.cluster_files_check, ctypes.byref(files))
    is_file = isinstance(points, str | os.PathLike)
    for path in filter(None, paths.values()):
        if is_file and all(map(os.path.isfile, (path, points))) and os.path.samefile(path, points):
            raise InvalidError(f"{path} is an input, and would be lost; write to another file")
    picks = columns.split(",") if isinstance(columns, str) else columns
    table = _read_file(points, picks) if is_file else _wrap_table(points, picks)
    needed = table.count if trajectories else _structs.CLUSTER_PLOT_TRACKS if plot else 0
    options = _structs.cluster_options(
        sigma=positive("sigma", sigma),
        components=whole("components", components),
        pca=pca,
        basis=whole("basis", basis),
        frames=whole("frames", frames),
        time_step=positive("time_step", time_step),
        mass=positive("mass", mass),
        tracks=whole("tracks", tracks) or needed,
        threads=whole("threads", threads, bits=31),
    )
    connection = (connect(start="fallback") if server is None else server)._handle
    with listening(progress) as listener:
        options.listener = listener
        arguments = connection, ctypes.byref(table), ctypes.byref(options)
        report = ask(library.points_cluster, *arguments, free=library.cluster_report_free)
    call(library.cluster_write, ctypes.byref(table), report, ctypes.byref(files))
    return _read_report(report.read(_structs.cluster_report), table)
