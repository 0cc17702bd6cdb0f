"""The suite `build`: each peer builds the same instances, in a process of its own."""

import importlib
import multiprocessing
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import qog

from . import instances
from .builder import Builder
from .harness import Row, Settings, free_host_bytes, missing, run_bench, tell

BITS = (100, 1000, 10_000, 30_000, 100_000)
FIRST_WEIGHT = 200


@dataclass(frozen=True)
class Peer:
    name: str
    maker: str
    """A class, as MODULE.NAME in this package."""
    arguments: tuple[Any, ...] = ()
    needs: tuple[str, ...] = ()
    on_gpu: bool = False
    layout: str = "upper"
    bytes_per_cell: float = 8
    """At its peak."""
    problems: tuple[str, ...] = tuple(instances.MAKERS)

    def count_cells(self, problem: str, bits: int) -> float:
        return instances.count_couplings(problem, bits) if self.layout == "bqm" else bits**2


def list_peers(gpu: bool) -> list[Peer]:
    """The first is the one whose matrix the others must equal."""
    qog_class, arrays, kron = "build_qog.Qog", "build_arrays.Arrays", "build_arrays.Kronecker"
    reader = ("cupy",) if gpu else ()  # of the fingerprints
    cupy, torch, qap = ("cupy",), ("torch", *reader), ("qap",)
    numba, ocean = "build_numba.Numba", "build_ocean."
    peers = [
        Peer("QoG", qog_class, ("upper", "f64"), reader, gpu),
        Peer("QoG, packed", qog_class, ("packed", "f64"), reader, gpu, "packed", 4),
        Peer("QoG, packed and narrow", qog_class, ("packed", "auto"), reader, gpu, "packed", 4),
        Peer("CuPy", arrays, ("cupy", True), cupy, True, bytes_per_cell=8.5),
        Peer("CuPy, kron", kron, ("cupy", True), cupy, True, bytes_per_cell=24, problems=qap),
        Peer("PyTorch", arrays, ("torch", gpu), torch, gpu, bytes_per_cell=8.5),
        Peer("PyTorch, kron", kron, ("torch", gpu), torch, gpu, bytes_per_cell=16, problems=qap),
        Peer("Numba", numba, (False,), ("numba",)),
        Peer("Numba, lazy zeros", numba, (True,), ("numba",)),
        Peer("NumPy", arrays, ("numpy", False)),
        Peer("Dissertation's script", "build_arrays.Dissertation", problems=("assignment",)),
        Peer("dimod", ocean + "Dimod", (), ("dimod",), layout="bqm", bytes_per_cell=150),
        Peer("PyQUBO", ocean + "Pyqubo", (), ("pyqubo",), layout="bqm", bytes_per_cell=1000),
    ]
    return [peer for peer in peers if gpu or not peer.on_gpu]


def time_instance(builder: Builder, instance: instances.Instance, settings: Settings) -> Row:
    """Each warm build has a new weight, so that nothing can answer from a cache."""
    began = time.perf_counter()
    builder.prepare(instance)
    matrix = builder.build(FIRST_WEIGHT)
    cold = time.perf_counter() - began
    marks, warm = [builder.fingerprint(matrix)], list[float]()
    while not warm or (len(warm) < settings.runs and sum(warm) < settings.patience / 4):
        del matrix
        time.sleep(0.015 + instance.bits**2 * 1e-11)  # drivers clear freed memory meanwhile
        began = time.perf_counter()
        matrix = builder.build(FIRST_WEIGHT + 1 + len(warm))
        warm.append(time.perf_counter() - began)
        marks += [builder.fingerprint(matrix)] if len(warm) == 1 else []
    details = builder.details(matrix)
    del matrix
    builder.clear()
    times = {"cold_seconds": cold, "warm_seconds": statistics.median(warm)}
    return {**times, **details, "fingerprints": marks}


def find_obstacle(peer: Peer, problem: str, bits: int, device_bytes: int) -> str | None:
    """The portfolio's table is as large as its matrix, and is copied to where that is made."""
    table = 8 * bits**2 if problem == "portfolio" else 0
    matrix = peer.bytes_per_cell * peer.count_cells(problem, bits)
    if peer.on_gpu and matrix + table > device_bytes:
        return f"it needs {(matrix + table) / 1e9:.0f} GB on the GPU"
    host = 3 * table + (0 if peer.on_gpu else matrix)
    return f"it needs {host / 1e9:.0f} GB of memory" if host > 0.8 * free_host_bytes() else None


def measure(peer: Peer, settings: Settings, device_bytes: int) -> Iterator[Row]:
    module, name = peer.maker.split(".")
    builder = getattr(importlib.import_module(f".{module}", __package__), name)(*peer.arguments)
    for problem in (problem for problem in settings.problems if problem in peer.problems):
        seconds_per_cell = 0.0
        for size in settings.bits or BITS:
            row: Row = {"peer": peer.name, "problem": problem, "size": size, "layout": peer.layout}
            cells = peer.count_cells(problem, size)
            obstacle = find_obstacle(peer, problem, size, device_bytes)
            if not obstacle and seconds_per_cell * cells > settings.patience:
                obstacle = f"it would take about {seconds_per_cell * cells:.0f} s"
            if obstacle:
                yield row | {"skipped": obstacle}
                continue
            instance = instances.make(problem, size)
            row |= {"bits": instance.bits} | time_instance(builder, instance, settings)
            slow = peer.layout == "bqm"  # there the cold time grows too, and is no compiling
            if size >= 1000 and not peer.on_gpu:
                seconds_per_cell = row["cold_seconds" if slow else "warm_seconds"] / cells
            yield row


def work(peer: Peer, settings: Settings, device_bytes: int, results: Any) -> None:
    for row in measure(peer, settings, device_bytes):
        results.send(row)


def run_peer(peer: Peer, settings: Settings, device_bytes: int) -> Iterator[Row]:
    if reason := missing(peer.needs):
        yield {"peer": peer.name, "skipped": reason}
        return
    context = multiprocessing.get_context("spawn")
    results, far_end = context.Pipe(duplex=False)
    worker = context.Process(target=work, args=(peer, settings, device_bytes, far_end))
    worker.daemon = True
    worker.start()
    far_end.close()
    try:
        while True:
            yield results.recv()
    except EOFError:
        worker.join()
    if worker.exitcode:
        yield {"peer": peer.name, "failed": f"its process ended with {worker.exitcode}"}


def check(row: Row, known: dict[tuple[str, int], Any]) -> Row:
    """QoG's rows come first. A peer's is kept only if it has one of those to be held against."""
    marks = row.pop("fingerprints", None)
    if marks is None:
        return row
    key = (row["problem"], row["size"])
    place = {name: row[name] for name in ("peer", "problem", "size", "layout")}
    if key not in known and not row["peer"].startswith("QoG"):
        return place | {"skipped": "QoG built no matrix to check it against"}
    same = known.setdefault(key, marks) == marks
    return row if same else place | {"failed": "its matrix differs from QoG's"}


def measure_limits(settings: Settings, size: int) -> Iterator[Row]:
    """qog-bench checks the dissertation's kernel itself. A fill suits every problem."""
    cases = run_bench(settings, size, "build/assignment-f64", "build/assignment-upper")
    for case in cases:
        layout = "upper" if case["name"].endswith("upper") else "packed"
        ways = {f"A fill, {layout}": "fill_seconds"}
        ways |= {"Dissertation's kernel": "dissertation_seconds"} if layout == "packed" else {}
        for name, key in ways.items():
            row = {"peer": name, "problem": "assignment", "size": size, "layout": layout}
            if case["error"]:
                yield row | {"skipped": case["error"]}
            else:
                yield row | {"bits": case["bits"], "warm_seconds": case[key]}


def run(server: qog.Server, settings: Settings) -> list[Row]:
    device_bytes, rows = server.status().bytes_limit, []
    known: dict[tuple[str, int], Any] = {}
    for peer in (peer for peer in list_peers(settings.gpu) if settings.wants(peer.name)):
        rows += [tell(check(row, known)) for row in run_peer(peer, settings, device_bytes)]
    for size in sorted({size for _, size in known}) if settings.wants("A fill") else ():
        rows += map(tell, measure_limits(settings, size))
    return rows
