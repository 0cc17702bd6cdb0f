"""The suite `solve`: the best objective against time, as each solver is given more and more.

A time is that of one call, after a first to warm up, with the model already in the solver's own
form. QoG's includes building its view. The server evaluates every answer.
"""

import csv
import importlib
import multiprocessing
import os
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import qog

from .harness import Row, Settings, missing, tell

FILES = ("gset/G22.txt", "gset/G39.txt", "gset/G55.txt", "orlib/biqmac/bqp500-1.sparse")
GLASS_SPINS = 2000
SEEDS = 3

Search = Callable[[int, int], tuple[float, Any]]
"""From an effort, which starts at 1, and a seed, to the seconds and the samples."""

_inherited: list[Callable[[int, int], Any]] = []
"""The search that forked workers run, which could not be pickled."""


def _time_forked(effort: int, seed: int) -> tuple[float, Any]:
    began = time.perf_counter()
    samples = _inherited[0](effort, seed)
    return time.perf_counter() - began, samples


def on_every_core(search: Callable[[int, int], Any], threads: int) -> Search:
    """A serial solver gets one run on each core. Starting the processes is not timed."""

    def side_by_side(effort: int, seed: int) -> tuple[float, Any]:
        _inherited[:] = [search]
        with multiprocessing.get_context("fork").Pool(threads) as pool:
            tasks = [(effort, 1 + seed * threads + k) for k in range(threads)]
            seconds, samples = zip(*pool.starmap(_time_forked, tasks, chunksize=1), strict=True)
        return max(seconds), np.array(samples)

    return side_by_side


def numbered_bqm(model: qog.Model) -> Any:
    bqm = model.to_bqm()
    bqm.relabel_variables_as_integers()
    return bqm


def best_bits(samples: Any) -> list[int]:
    best = samples.first.sample
    return [int(best[bit] > 0) for bit in range(len(best))]


def with_qog(model: qog.Model, settings: Settings) -> Search:
    def search(effort: int, seed: int) -> tuple[float, Any]:
        with model.set(private=True) as own:  # with no pool of earlier answers, and no view
            began = time.perf_counter()
            report = own.solve(time=0.01 * effort, seed=seed)
            return time.perf_counter() - began, [report]

    return search


def with_dwave(model: qog.Model, settings: Settings) -> Search:
    sampler = importlib.import_module("dwave.samplers").SimulatedAnnealingSampler()
    bqm = numbered_bqm(model).spin.copy()
    # Finding the temperatures is slow Python, so it is done once.
    betas = sampler.sample(bqm, num_sweeps=2).info["beta_range"]

    def search(effort: int, seed: int) -> Any:
        return best_bits(sampler.sample(bqm, num_sweeps=100 * effort, beta_range=betas, seed=seed))

    return on_every_core(search, settings.threads)


def with_openjij(model: qog.Model, settings: Settings) -> Search:
    openjij = importlib.import_module("openjij")
    spins, sparse = numbered_bqm(model).spin, model.estimate_density() < 0.5
    bqm = openjij.BinaryQuadraticModel(
        dict(spins.linear), dict(spins.quadratic), 0, "SPIN", sparse=sparse
    )

    def search(effort: int, seed: int) -> Any:
        sampler = openjij.SASampler()
        return best_bits(sampler.sample(bqm, num_sweeps=100 * effort, seed=seed, sparse=sparse))

    return on_every_core(search, settings.threads)


def with_bifurcation(mode: str) -> Callable[[qog.Model, Settings], Search]:
    def prepare(model: qog.Model, settings: Settings) -> Search:
        torch = importlib.import_module("torch")
        core = importlib.import_module("simulated_bifurcation.core")
        with model.view("symmetric") as view:
            couplings, linear = np.array(view.J.numpy()), np.array(view.h.numpy())
        # With x = (s + 1) / 2, in the package's convention: -s'Js / 2 + h's.
        fields = linear / 2 + couplings.sum(axis=1) / 4
        device = "cuda" if settings.gpu else "cpu"
        ising = core.Ising(-couplings / 4, fields, torch.float32, device)
        options = {"agents": 1024 if settings.gpu else 16, "mode": mode, "verbose": False}

        def search(effort: int, seed: int) -> tuple[float, Any]:
            torch.manual_seed(seed)
            began = time.perf_counter()
            spins = ising.minimize(max_steps=25 * effort, early_stopping=False, **options).cpu()
            return time.perf_counter() - began, (spins.T > 0).numpy()

        return search

    return prepare


SOLVERS = {
    "QoG": (with_qog, ()),
    "dwave-samplers": (with_dwave, ("dwave.samplers",)),
    "OpenJij": (with_openjij, ("openjij",)),
    "simulated-bifurcation, ballistic": (with_bifurcation("ballistic"), ("simulated_bifurcation",)),
    "simulated-bifurcation, discrete": (with_bifurcation("discrete"), ("simulated_bifurcation",)),
}


def climb(model: qog.Model, search: Search, settings: Settings) -> Iterator[Row]:
    """The effort grows fourfold for as long as a search would fit a quarter of the patience."""
    best = max if model.describe().sense == "maximize" else min
    search(1, 0)
    for effort in (4**k for k in range(12)):
        runs = [search(effort, seed) for seed in range(min(SEEDS, settings.runs))]
        seconds = statistics.median(seconds for seconds, _ in runs)
        found = [best(result.objective for result in model.decode(bits)) for _, bits in runs]
        yield {"seconds": seconds, "objective": statistics.median(found)}
        if 4 * seconds > settings.patience / 4:
            return


def load_instances(server: qog.Server) -> Iterator[tuple[str, qog.Model, float | None]]:
    """With the best known value, if there is one."""
    signs = np.triu(np.random.default_rng(0).choice([-1, 1], (GLASS_SPINS, GLASS_SPINS)), 1)
    yield f"complete graph of {GLASS_SPINS}", server.load(signs + signs.T, problem="maxcut"), None
    if not (folder := os.environ.get("QOG_DATA_DIR")):
        return
    with Path(folder, "best_known.tsv").open() as file:
        known = {row["file"]: row["best_known"] for row in csv.DictReader(file, delimiter="\t")}
    for name in FILES:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", qog.Notice)
            model = server.load(Path(folder, name), private=True)
        yield Path(name).stem, model, float(known[name])


def run(server: qog.Server, settings: Settings) -> list[Row]:
    chosen = {name: solver for name, solver in SOLVERS.items() if settings.wants(name)}
    absent = {name: reason for name, (_, needs) in chosen.items() if (reason := missing(needs))}
    if not os.environ.get("QOG_DATA_DIR"):
        absent["The public instances"] = "QOG_DATA_DIR is not set"
    rows = [tell({"peer": name, "skipped": reason}) for name, reason in absent.items()]
    for instance, model, known in load_instances(server):
        for name in (name for name in chosen if name not in absent):
            place = {"peer": name, "instance": instance, "best_known": known}
            place["sense"] = model.describe().sense
            points = climb(model, chosen[name][0](model, settings), settings)
            rows += [tell(place | point) for point in points]
    return rows
