"""The suite `solve`: the best objective against time, as each solver is given more and more.

A time is that of one call, with the model already in the solver's own form. QoG's includes building
its view. The server evaluates every answer.
"""

import contextlib
import csv
import functools
import os
import statistics
import warnings
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import qog

from . import searchers
from .harness import Row, Settings, run_apart, start_server

GLASS, GLASS_SPINS = "complete-2000", 2000
FILES = ("gset/G22.txt", "gset/G39.txt", "gset/G55.txt", "orlib/biqmac/bqp500-1.sparse")
INSTANCES = {GLASS: None, **{Path(name).stem: name for name in FILES}}
SEEDS = 3
TRIAL_EFFORT = 4

Maker = Callable[[qog.Model, Settings], searchers.Searcher]
SOLVERS: dict[str, tuple[Maker, tuple[str, ...]]] = {
    "QoG": (searchers.Qog, ()),
    "dwave-samplers": (searchers.Dwave, ("dwave.samplers", "scipy")),
    "OpenJij": (searchers.OpenJij, ("openjij", "scipy")),
    **{
        f"simulated-bifurcation, {mode}": (
            functools.partial(searchers.Bifurcation, mode=mode),
            ("simulated_bifurcation", "scipy"),
        )
        for mode in ("ballistic", "discrete")
    },
}


def climb(model: qog.Model, searcher: searchers.Searcher, settings: Settings) -> Iterator[Row]:
    """Trials warm it up. Then the effort grows fourfold while a search would fit a quarter of the
    patience."""
    best = max if model.sense == "maximize" else min

    def search(effort: int, seed: int, tuning: Any) -> tuple[float, float]:
        seconds, samples = searcher.search(effort, seed, tuning)
        return seconds, best(result.objective for result in model.decode(samples))

    tuning = best(searcher.tunings, key=lambda tuning: search(TRIAL_EFFORT, SEEDS, tuning)[1])
    before = None
    for effort in (4**k for k in range(12)):
        runs = [search(effort, seed, tuning) for seed in range(min(SEEDS, settings.runs))]
        seconds, objective = map(statistics.median, zip(*runs, strict=True))
        yield {"tuning": tuning, "seconds": seconds, "objective": objective}
        if seconds + 4 * (seconds - (before or seconds)) > settings.patience / 4:
            return  # only the growth is scaled, since a call also has a fixed cost
        before = seconds


def load_instance(server: qog.Server, instance: str) -> tuple[qog.Model, float | None]:
    """With the best known value, if there is one."""
    if not (name := INSTANCES[instance]):
        signs = np.triu(np.random.default_rng(0).choice([-1, 1], (GLASS_SPINS, GLASS_SPINS)), 1)
        return server.load(signs + signs.T, problem="maxcut"), None
    folder = os.environ["QOG_DATA_DIR"]
    with Path(folder, "best_known.tsv").open() as file:
        known = {row["file"]: row["best_known"] for row in csv.DictReader(file, delimiter="\t")}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", qog.Notice)
        return server.load(Path(folder, name), private=True), float(known[name])


def measure(peer: str, instances: list[str], settings: Settings) -> Iterator[Row]:
    server = start_server(settings)
    for instance in instances:
        model, known = load_instance(server, instance)
        place = {"peer": peer, "instance": instance, "best_known": known, "sense": model.sense}
        with contextlib.closing(SOLVERS[peer][0](model, settings)) as searcher:
            yield from (place | point for point in climb(model, searcher, settings))


def run(settings: Settings) -> Generator[Row, None, None]:
    folder, instances = os.environ.get("QOG_DATA_DIR"), []
    for instance in settings.instances:
        if (name := INSTANCES[instance]) and not (folder and Path(folder, name).exists()):
            yield {"peer": instance, "skipped": f"there is no {name} under $QOG_DATA_DIR"}
        else:
            instances.append(instance)
    for peer, (_, needs) in SOLVERS.items():
        if instances and settings.wants(peer):
            yield from run_apart(peer, needs, measure, peer, instances, settings)
