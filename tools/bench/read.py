#!/usr/bin/env python3
"""Times the reading of large text files beside scipy.io.mmread, and the loading of a large TSP.

Every result is checked before it is timed. Times are the least of several runs, and are CPU time
(user and system) on one thread, but for the TSP's wall time. It needs SciPy 1.12 or later.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from scipy.io import _fast_matrix_market

VARIABLES = 100_000
MOST_RATIO = 1.5
MOST_TSP_SECONDS = 0.1

# A child's peak memory starts from its parent's, so a small process stands between.
METER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, use = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(use.ru_utime + use.ru_stime, time.perf_counter() - start, use.ru_maxrss * 1024)
sys.exit(status != 0)
"""


@dataclass
class Use:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: float


@dataclass
class Row:
    format: str
    values: str
    entries: int
    seconds: float
    mmread_seconds: float
    mmread_ratio: float
    server_seconds: float
    peak_bytes: float  # of qogctl and the server together, less an idle server's


@dataclass
class Case:
    format: str
    path: Path
    bits: Path
    objective: float


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr.strip() or f"{command[0]} failed")
    return done.stdout


def meter(*command: object) -> Use:
    return Use(*map(float, run(sys.executable, "-S", "-c", METER, *command).split()))


def draw_matrix(entries: int, values: str) -> Any:
    """An upper triangle with no diagonal, by rows, as files have it."""
    random = np.random.default_rng(1)
    ends = random.integers(0, VARIABLES - 1, (2, entries))
    rows, columns = ends.min(axis=0), ends.max(axis=0) + 1
    order = np.argsort(rows * VARIABLES + columns)
    cells = random.integers(-99, 100, entries) if values == "whole" else random.normal(size=entries)
    return scipy.sparse.coo_array((cells, (rows[order], columns[order])), (VARIABLES, VARIABLES))


def write_cases(folder: Path, matrix: Any) -> list[Case]:
    """The three files have the same entries. `coo` counts from 0, so it has a bit more."""
    x = np.random.default_rng(2).integers(0, 2, VARIABLES)
    energy = float(matrix.data @ (x[matrix.row] & x[matrix.col]))
    cut = float(matrix.data @ (x[matrix.row] ^ x[matrix.col]))
    market = folder / "entries.mtx"
    scipy.io.mmwrite(market, matrix, symmetry="general")
    cases = []
    for name, header, first_bit, objective in [
        ("mtx", "", "", energy),
        ("gset", f"{VARIABLES} {matrix.nnz}\n", "", cut),
        ("coo", f"# vartype=BINARY\n{VARIABLES} {VARIABLES} 0\n", "0", energy),
    ]:
        case = Case(name, folder / f"entries.{name}", folder / f"bits.{name}", objective)
        case.bits.write_text(first_bit + "".join(map(str, x)))
        cases.append(case)
        if header:
            with market.open("rb") as source, case.path.open("wb") as target:
                while source.readline().startswith(b"%"):  # and then the line of sizes
                    pass
                target.write(header.encode())
                shutil.copyfileobj(source, target)
    return cases


@contextmanager
def server(qogctl: Path) -> Iterator[int]:
    pid = json.loads(run(qogctl, "start", "--backend", "cpu", "--state-dir", "none", "--json"))[
        "pid"
    ]
    try:
        yield pid
    finally:
        run(qogctl, "stop", "--force")


def use_so_far(pid: int) -> tuple[float, float]:
    """CPU seconds, and the most bytes that were resident."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11:13]
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), int(peak) * 1024


def check(qogctl: Path, case: Case) -> tuple[float, float]:
    """Returns what the load cost a new server. The entries' shared memory is counted there."""
    with server(qogctl) as pid:
        idle = use_so_far(pid)
        run(qogctl, "load", case.path, "--name", "m")
        loaded = use_so_far(pid)
        got = json.loads(run(qogctl, "eval", "m", "--bits", f"@{case.bits}", "--json"))["objective"]
    if not abs(got - case.objective) <= 1e-6:
        sys.exit(f"{case.format} gives the objective {got}, not {case.objective}")
    return loaded[0] - idle[0], loaded[1] - idle[1]


def time_mmread(path: Path, matrix: Any) -> float:
    start = time.process_time()
    read = scipy.io.mmread(path)
    seconds = time.process_time() - start
    if not np.array_equal(read.data, matrix.data):
        sys.exit("mmread does not give back the values that were written")
    return seconds


def measure_reading(qogctl: Path, folder: Path, entries: int, values: str, runs: int) -> list[Row]:
    matrix = draw_matrix(entries, values)
    cases = write_cases(folder, matrix)
    served = {case.format: check(qogctl, case) for case in cases}
    baselines = []
    uses: dict[str, list[Use]] = {case.format: [] for case in cases}
    with server(qogctl):
        for _ in range(runs):
            baselines.append(time_mmread(cases[0].path, matrix))
            for case in cases:
                uses[case.format].append(meter(qogctl, "load", case.path, "--name", "m"))
    return [
        Row(
            name,
            values,
            entries,
            seconds=(seconds := min(use.cpu_seconds for use in measured)),
            mmread_seconds=min(baselines),
            mmread_ratio=seconds / min(baselines),
            server_seconds=served[name][0],
            peak_bytes=max(use.peak_bytes for use in measured) + served[name][1],
        )
        for name, measured in uses.items()
    ]


def measure_tsp(qogctl: Path, path: Path, runs: int) -> float:
    with server(qogctl):
        model = json.loads(run(qogctl, "load", path, "--json"))
        if model["views"] or model["bits"] != 15112**2 - 1:
            sys.exit(f"loading {path} gives another model than its own, or builds a view")
        return min(meter(qogctl, "load", path).wall_seconds for _ in range(runs))


def print_report(rows: list[Row], tenths: list[Row], tsp_seconds: float | None) -> None:
    print(
        "format values    entries  qogctl  mmread  ratio  server     peak  over 1/10: time  memory"
    )
    for row, tenth in zip(rows, tenths, strict=True):
        print(
            f"{row.format:6} {row.values:6} {row.entries:10} {row.seconds:5.2f} s"
            f" {row.mmread_seconds:5.2f} s {row.mmread_ratio:6.2f}"
            f" {row.server_seconds:5.2f} s {row.peak_bytes / 1e6:5.0f} MB"
            f" {row.seconds / tenth.seconds:16.1f} {row.peak_bytes / tenth.peak_bytes:7.1f}"
            + (f"  over {MOST_RATIO}" if row.mmread_ratio > MOST_RATIO else "")
        )
    if tsp_seconds is None:
        print("d15112 is skipped, since $QOG_DATA_DIR does not have it")
    else:
        late = f", over {MOST_TSP_SECONDS * 1e3:.0f} ms" if tsp_seconds > MOST_TSP_SECONDS else ""
        print(f"qogctl load of d15112: {tsp_seconds * 1e3:.1f} ms{late}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--qogctl", type=Path, default=Path(__file__).parents[2] / "build/bin/qogctl"
    )
    parser.add_argument("--entries", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    flags = parser.parse_args()
    if flags.entries < 10 or flags.runs < 1 or not flags.qogctl.is_file():
        parser.error("it needs a built qogctl, 10 entries or more, and 1 run or more")
    _fast_matrix_market.PARALLELISM = 1
    tsp = Path(os.environ.get("QOG_DATA_DIR", "")) / "tsplib/d15112.tsp"
    rows, tenths = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["QOG_SOCKET"] = str(folder / "socket")
        os.environ["XDG_STATE_HOME"] = name
        tsp_seconds = measure_tsp(flags.qogctl, tsp, flags.runs) if tsp.is_file() else None
        for values in "whole", "real":
            tenths += measure_reading(flags.qogctl, folder, flags.entries // 10, values, flags.runs)
            rows += measure_reading(flags.qogctl, folder, flags.entries, values, flags.runs)
    if flags.json:
        print(
            json.dumps({"read": [asdict(row) for row in tenths + rows], "tsp_seconds": tsp_seconds})
        )
    else:
        print_report(rows, tenths, tsp_seconds)


if __name__ == "__main__":
    main()
