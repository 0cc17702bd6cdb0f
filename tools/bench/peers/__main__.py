"""Runs QoG beside its peers, and writes peers.json, peers.md and peers.png."""

import argparse
import contextlib
import importlib.metadata
import json
import os
import sys
from pathlib import Path
from typing import Any

import qog

from . import building, handoff, instances, report, solving
from .harness import Row, Settings, exit_on_sigterm, missing

SUITES = {"build": building.run, "handoff": handoff.run, "solve": solving.run}
PACKAGES = ("numpy", "numba", "cupy-cuda12x", "cupy-cuda13x", "torch", "dimod", "pyqubo")
SOLVERS = ("dwave-samplers", "openjij", "simulated-bifurcation")
DEVICE_SHARE = 0.97


def counts(text: str) -> tuple[int, ...]:
    return tuple(sorted({int(word) for word in text.split(",")}))


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/compare", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="build, handoff or solve (all three)")
    add("-o", "--output", type=Path, default=Path("build/peers"), help="a folder (build/peers)")
    add("--backend", choices=("auto", "cuda", "cpu"), default="auto")
    add("--bits", type=counts, default=(), help="sizes (build: 100 to 100000; handoff: 10000)")
    add("--consumers", type=counts, default=(), help="for handoff (1,4,16,64)")
    add("--problem", action="append", choices=instances.MAKERS, help="for build (all five)")
    add("--instance", action="append", choices=solving.INSTANCES, help="for solve (all five)")
    add("--peer", action="append", default=[], help="only QoG and the peers whose names start so")
    add("--runs", type=int, default=15, help="the most for a median (15)")
    add("--patience", type=float, default=20, help="seconds past which a case is skipped (20)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(SUITES)}")
    names = [*building.list_names(), *handoff.list_ways(gpu=True), *solving.SOLVERS]
    for word in arguments.peer:
        if not any(name.lower().startswith(word.lower()) for name in names):
            families = "; ".join(dict.fromkeys(name.partition(",")[0] for name in names))
            parser.error(f"no peer's name starts with {word}; choose from {families}")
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


def survey(arguments: argparse.Namespace) -> tuple[Settings, dict[str, Any]]:
    """What to measure, and the facts that head the report."""
    with qog.connect(start="private", backend=arguments.backend) as server:
        status = server.status()
    settings = Settings(
        bits=arguments.bits,
        consumers=arguments.consumers,
        problems=tuple(dict.fromkeys(arguments.problem or instances.MAKERS)),
        instances=tuple(dict.fromkeys(arguments.instance or solving.INSTANCES)),
        only=tuple(arguments.peer),
        runs=arguments.runs,
        patience=arguments.patience,
        gpu=status.backend == "cuda",
        threads=len(os.sched_getaffinity(0)),
        device_bytes=int(2 * status.bytes_limit * DEVICE_SHARE),  # the default limit is half
    )
    return settings, {
        "command": ["tools/compare", *sys.argv[1:]],
        "device": status.device,
        "threads": settings.threads,
        "versions": find_versions(),
    }


def tell(row: Row) -> None:
    """Shows progress, since a whole run takes minutes."""
    figures = (value for key, value in row.items() if key != "fingerprints")
    shown = (f"{value:.6g}" if isinstance(value, float) else str(value) for value in figures)
    print(*shown, sep="  ", file=sys.stderr, flush=True)


def replace(path: Path, text: str) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(text)
    partial.replace(path)


def present(facts: dict[str, Any], suites: dict[str, list[Row]], folder: Path) -> None:
    tables = "\n".join(report.write_markdown(facts, suites))
    replace(folder / "peers.md", tables)
    print(tables, flush=True)
    if reason := missing(["matplotlib"]):
        print(f"No chart: {reason}", file=sys.stderr)
    else:
        title = f"{facts['device']}, {facts['threads']} threads"
        report.draw_chart(title, suites, folder / "peers.png")


def compare(arguments: argparse.Namespace) -> int:
    """A run that is stopped keeps what it had measured."""
    folder: Path = arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    settings, facts = survey(arguments)
    suites: dict[str, list[Row]] = {}
    try:
        for name in dict.fromkeys(arguments.suites or SUITES):
            with contextlib.closing(SUITES[name](settings)) as rows:
                for row in rows:
                    tell(row)
                    suites.setdefault(name, []).append(row)
                    replace(folder / "peers.json", json.dumps(facts | suites, indent=1) + "\n")
    finally:
        if suites:
            present(facts, suites, folder)
    return any("failed" in row for rows in suites.values() for row in rows)


def main() -> int:
    exit_on_sigterm()
    try:
        return compare(read_arguments())
    except KeyboardInterrupt:
        return 130
    except (qog.Error, OSError) as error:
        print(f"tools/compare: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
