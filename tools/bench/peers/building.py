"""The suite `build`: each peer builds the same instances, in a process of its own."""

import importlib
import json
import subprocess
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from . import instances
from .builder import Builder
from .harness import Row, Settings, free_host_bytes, run_apart

BITS = (100, 1000, 10_000, 30_000, 100_000)
FIRST_WEIGHT = 200
FILL, KERNEL = "A fill", "Dissertation's kernel"

Known = dict[tuple[str, int], list[str]]
"""The fingerprints of QoG's matrices, by problem and size."""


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
        return instances.count_couplings(problem, bits) if self.layout == "sparse" else bits**2


def list_peers(gpu: bool) -> list[Peer]:
    """The first is the one whose matrix the others must equal."""
    qog, arrays, kron = "build_qog.Qog", "build_arrays.Arrays", "build_arrays.Kronecker"
    reader = ("cupy",) if gpu else ()  # of the fingerprints
    cupy, torch, qap = ("cupy",), ("torch", *reader), ("qap",)
    numba, ocean = "build_numba.Numba", "build_ocean."
    return [
        Peer("QoG", qog, ("upper", "f64"), reader, gpu),
        Peer("QoG, packed", qog, ("packed", "f64"), reader, gpu, "packed", 4),
        Peer("QoG, packed and narrow", qog, ("packed", "auto"), reader, gpu, "packed", 4),
        Peer("CuPy", arrays, ("cupy", True), cupy, True, bytes_per_cell=8.05),
        Peer("CuPy, kron", kron, ("cupy", True), cupy, True, bytes_per_cell=16, problems=qap),
        Peer("PyTorch", arrays, ("torch", gpu), torch, gpu, bytes_per_cell=8.05),
        Peer("PyTorch, kron", kron, ("torch", gpu), torch, gpu, bytes_per_cell=16, problems=qap),
        Peer("Numba", numba, (False,), ("numba",)),
        Peer("Numba, lazy zeros", numba, (True,), ("numba",)),
        Peer("NumPy", arrays, ("numpy", False)),
        Peer("Dissertation's script", "build_arrays.Dissertation", problems=("assignment",)),
        Peer("dimod", ocean + "Dimod", (), ("dimod",), layout="sparse", bytes_per_cell=150),
        Peer("PyQUBO", ocean + "Pyqubo", (), ("pyqubo",), layout="sparse", bytes_per_cell=1000),
    ]


def list_names() -> list[str]:
    return [*(peer.name for peer in list_peers(gpu=True)), FILL, KERNEL]


def time_instance(builder: Builder, instance: instances.Instance, settings: Settings) -> Row:
    """Each warm build has a new weight, so that nothing can answer from a cache."""
    began = time.perf_counter()
    builder.prepare(instance)
    matrix = builder.build(FIRST_WEIGHT)
    cold = time.perf_counter() - began
    marks, warm, spent = [builder.fingerprint(matrix)], list[Row](), 0.0
    while len(warm) < settings.runs and spent < settings.patience / 4:
        del matrix
        builder.settle()
        began = time.perf_counter()
        matrix = builder.build(FIRST_WEIGHT + 1 + len(warm))
        seconds = time.perf_counter() - began
        spent += seconds
        warm.append({"warm_seconds": seconds, **builder.details(matrix)})
        marks += [builder.fingerprint(matrix)] if len(warm) == 1 else []
    del matrix
    builder.clear()
    median = sorted(warm, key=lambda run: run["warm_seconds"])[(len(warm) - 1) // 2]
    return {"cold_seconds": cold, **median, "fingerprints": [f"{mark:016x}" for mark in marks]}


def find_obstacle(peer: Peer, problem: str, bits: int, device_bytes: int) -> str | None:
    """The portfolio's table is as large as its matrix, and is copied to where that is made."""
    table = 8 * bits**2 if problem == "portfolio" else 0
    matrix = peer.bytes_per_cell * peer.count_cells(problem, bits)
    if peer.on_gpu and matrix + table > device_bytes:
        return f"it needs {(matrix + table) / 1e9:.0f} GB on the GPU"
    host = 3 * table + (0 if peer.on_gpu else matrix)
    return f"it needs {host / 1e9:.0f} GB of memory" if host > 0.8 * free_host_bytes() else None


def find_growing_seconds(peer: Peer, row: Row) -> float:
    """The part of a case's time that grows with its cells, if the case is large enough to tell."""
    if peer.layout == "sparse":
        return float(row["cold_seconds"] * (row["size"] >= 1000))
    if row["problem"] == "portfolio" and row["size"] >= 10_000 and peer.on_gpu:
        return float(row["cold_seconds"])  # which is the sending of its table
    return float(row["warm_seconds"] * (row["size"] >= 1000 and not peer.on_gpu))


def measure(peer: Peer, settings: Settings, known: Known) -> Iterator[Row]:
    module, name = peer.maker.split(".")
    builder = getattr(importlib.import_module(f".{module}", __package__), name)(*peer.arguments)
    builder.start(settings)
    for problem in (problem for problem in settings.problems if problem in peer.problems):
        seconds_per_cell = 0.0
        for size in settings.bits or BITS:
            row: Row = {"peer": peer.name, "problem": problem, "size": size, "layout": peer.layout}
            cells = peer.count_cells(problem, size)
            obstacle = find_obstacle(peer, problem, size, settings.device_bytes)
            if not obstacle and seconds_per_cell * cells > settings.patience:
                obstacle = f"it would take about {seconds_per_cell * cells:.0f} s"
            if not obstacle and (problem, size) not in known and not peer.name.startswith("QoG"):
                obstacle = "QoG built no matrix to check it against"
            if obstacle:
                yield row | {"skipped": obstacle}
                continue
            instance = instances.make(problem, size)
            row |= {"bits": instance.bits} | time_instance(builder, instance, settings)
            seconds_per_cell = find_growing_seconds(peer, row) / cells
            yield row


def check(row: Row, known: Known) -> Row:
    """QoG's rows come first. One that differs from them loses its figures."""
    marks = row.get("fingerprints")
    if marks is None or known.setdefault((row["problem"], row["size"]), marks) == marks:
        return row
    place = {name: row[name] for name in ("peer", "problem", "size", "layout")}
    return place | {"failed": "its matrix differs from QoG's"}


def measure_limits(settings: Settings, size: int) -> Iterator[Row]:
    """From qog-bench, which checks the kernel's matrix itself. A fill suits every problem."""
    ways = [(f"{FILL}, {layout}", layout, "fill_seconds") for layout in ("upper", "packed")]
    ways += [(KERNEL, "packed", "dissertation_seconds")] * ("assignment" in settings.problems)
    ways = [way for way in ways if settings.wants(way[0])]
    cases = {"upper": ("assignment-upper", 8), "packed": ("assignment-f64", 4)}
    fitting = {cases[layout] for _, layout, _ in ways}
    names = [
        f"build/{name}" for name, cell in fitting if cell * size**2 < settings.device_bytes / 2
    ]
    flags = [f"--backend={settings.backend}", f"--bits={size}", f"--runs={settings.runs}", "--json"]
    found: dict[str, Row] = {}
    if names:
        done = subprocess.run(["qog-bench", *names, *flags], capture_output=True, text=True)
        try:
            found = {case["name"]: case for case in json.loads(done.stdout)["cases"]}
        except (ValueError, KeyError):
            found = {name: {"error": done.stderr.strip() or "no report"} for name, _ in fitting}
    for peer, layout, key in ways:
        row = {"peer": peer, "size": size, "layout": layout}
        row |= {"problem": "assignment"} if peer == KERNEL else {}
        if not (case := found.get(cases[layout][0])):
            yield row | {"skipped": "qog-bench takes at most half of the memory"}
        elif case["error"]:
            yield row | {"failed": case["error"]}
        else:
            yield row | {"bits": case["bits"], "warm_seconds": case[key]}


def run(settings: Settings) -> Generator[Row, None, None]:
    known: Known = {}
    for peer in list_peers(settings.gpu):
        if not settings.wants(peer.name) or not set(peer.problems) & set(settings.problems):
            continue
        if peer.on_gpu and not settings.gpu:
            yield {"peer": peer.name, "skipped": "there is no GPU"}
            continue
        for row in run_apart(peer.name, peer.needs, measure, peer, settings, known):
            yield check(row, known)
    for size in settings.bits or BITS:
        yield from measure_limits(settings, size)
