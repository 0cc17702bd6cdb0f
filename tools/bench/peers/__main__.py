"""Runs QoG beside its peers, and writes peers.json, peers.md and peers.png."""

import argparse
import contextlib
import importlib.metadata
import json
import os
import signal
import sys
from pathlib import Path

import qog

from . import building, handoff, instances, report, solving
from .harness import Row, Settings, missing, private_server

SUITES = {"build": building.run, "handoff": handoff.run, "solve": solving.run}
PACKAGES = ("numpy", "numba", "cupy-cuda12x", "cupy-cuda13x", "torch", "dimod", "pyqubo")
SOLVERS = ("dwave-samplers", "openjij", "simulated-bifurcation")


def counts(text: str) -> tuple[int, ...]:
    return tuple(sorted(int(word) for word in text.split(",")))


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/compare", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="build, handoff or solve (all three)")
    add("-o", "--output", type=Path, default=Path("build/peers"), help="a folder (build/peers)")
    add("--backend", choices=("auto", "cuda", "cpu"), default="auto")
    add("--bits", type=counts, default=(), help="sizes (build: 100 to 100000; handoff: 10000)")
    add("--consumers", type=counts, default=(), help="for handoff (1,4,16,64)")
    add("--problem", action="append", choices=instances.MAKERS, help="for build (all five)")
    add("--peer", action="append", default=[], help="only QoG and the peers whose names start so")
    add("--runs", type=int, default=15, help="the most for a median (15)")
    add("--patience", type=float, default=20, help="seconds past which a case is skipped (20)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(SUITES)}")
    if min(arguments.bits, default=100) < 100:
        parser.error("--bits has a size under 100; give larger ones")
    if min(arguments.runs, *arguments.consumers, arguments.patience) <= 0:
        parser.error("--runs, --consumers and --patience must be above 0")
    return arguments


def find_versions() -> dict[str, str]:
    versions = {"qog": qog.__version__}
    for name in (*PACKAGES, *SOLVERS):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def main() -> int:
    arguments = read_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the server is stopped
    folder: Path = arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    suites: dict[str, list[Row]] = {}
    with private_server(arguments.backend) as server:
        status, threads = server.status(), len(os.sched_getaffinity(0))
        facts = {"device": status.device, "threads": threads, "versions": find_versions()}
        settings = Settings(
            bits=arguments.bits,
            consumers=arguments.consumers,
            problems=tuple(arguments.problem or instances.MAKERS),
            only=tuple(arguments.peer),
            runs=arguments.runs,
            patience=arguments.patience,
            gpu=status.backend == "cuda",
            threads=threads,
        )
        for name in arguments.suites or SUITES:
            suites[name] = SUITES[name](server, settings)
            (folder / "peers.json").write_text(json.dumps(facts | suites, indent=1) + "\n")
    tables = "\n".join(report.write_markdown(facts, suites))
    (folder / "peers.md").write_text(tables)
    print(tables)
    if reason := missing(["matplotlib"]):
        print(f"No chart: {reason}", file=sys.stderr)
    else:
        report.draw_chart(f"{status.device}, {threads} threads", suites, folder / "peers.png")
    return any("failed" in row for rows in suites.values() for row in rows)


if __name__ == "__main__":
    sys.exit(main())
