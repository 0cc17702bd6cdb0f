"""Each solver, set up as well as its package allows, behind one call."""

import importlib
import multiprocessing
import os
import time
from typing import Any

import numpy as np
import qog

from .harness import Settings


class Searcher:
    """Making one puts the model into the solver's own form, which is not timed."""

    tunings: tuple[Any, ...] = (None,)
    """The settings to choose from, by a trial on each instance."""

    def search(self, effort: int, seed: int, tuning: Any) -> tuple[float, Any]:
        """The seconds, and the best samples. The effort starts at 1."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class Qog(Searcher):
    def __init__(self, model: qog.Model, settings: Settings) -> None:
        self.model = model

    def search(self, effort: int, seed: int, tuning: Any) -> tuple[float, Any]:
        with self.model.set(private=True) as own:  # with no pool of earlier answers, and no view
            began = time.perf_counter()
            report = own.solve(time=0.01 * effort, seed=seed)
            return time.perf_counter() - began, [report]


def read_ising(model: qog.Model) -> tuple[Any, Any]:
    """The sparse symmetric J, and h, of the energy s'Js / 2 + h's, where x = (s + 1) / 2."""
    with model.view("csr") as view:
        couplings = view.to_scipy() / 4
        return couplings, view.h.numpy() / 2 + couplings.sum(axis=1)


class Annealer(Searcher):
    """A serial one, which gets a run on each core. The time is that of the slowest run."""

    tunings: tuple[Any, ...] = (None, (1, 8), (1, 25))
    """Its own inverse temperatures, or the first and last over the typical field on a spin."""
    forked: "Annealer"

    def __init__(self, model: qog.Model, settings: Settings) -> None:
        os.environ["OMP_NUM_THREADS"] = "1"
        couplings, fields = read_ising(model)
        self.bits, self.threads = model.bits, settings.threads
        self.field = float(np.sqrt(((couplings.data**2).sum() + (fields**2).sum()) / self.bits))
        self.dense = couplings.nnz > self.bits**2 / 2
        self.load(fields, importlib.import_module("scipy.sparse").triu(couplings))
        Annealer.forked = self  # the packages' models cannot all be pickled
        self.pool = multiprocessing.get_context("fork").Pool(self.threads)

    def load(self, fields: Any, pairs: Any) -> None:
        raise NotImplementedError

    def anneal(self, sweeps: int, seed: int, betas: list[float] | None) -> Any:
        raise NotImplementedError

    @staticmethod
    def run_forked(*given: Any) -> tuple[float, list[bool]]:
        began = time.perf_counter()
        samples = Annealer.forked.anneal(*given)
        seconds, best = time.perf_counter() - began, samples.first.sample
        return seconds, [best[bit] > 0 for bit in range(len(best))]

    def search(self, effort: int, seed: int, tuning: Any) -> tuple[float, Any]:
        betas = tuning and [beta / self.field for beta in tuning]
        tasks = [(100 * effort, 1 + seed * self.threads + k, betas) for k in range(self.threads)]
        seconds, samples = zip(*self.pool.starmap(self.run_forked, tasks, 1), strict=True)
        return max(seconds), np.array(samples)

    def close(self) -> None:
        self.pool.close()
        self.pool.join()


class Dwave(Annealer):
    def load(self, fields: Any, pairs: Any) -> None:
        """Finding its own temperatures is slow Python, so that is done once; and not for a dense
        model, where it takes seconds and they are far too hot."""
        entries, dimod = (pairs.row, pairs.col, pairs.data), importlib.import_module("dimod")
        self.bqm = dimod.BQM.from_numpy_vectors(fields, entries, 0, "SPIN")
        self.sampler = importlib.import_module("dwave.samplers").SimulatedAnnealingSampler()
        if self.dense:
            self.tunings = self.tunings[1:]
        else:
            self.betas = self.sampler.sample(self.bqm, num_sweeps=2).info["beta_range"]

    def anneal(self, sweeps: int, seed: int, betas: list[float] | None) -> Any:
        betas = betas or self.betas
        return self.sampler.sample(self.bqm, num_sweeps=sweeps, beta_range=betas, seed=seed)


class OpenJij(Annealer):
    def load(self, fields: Any, pairs: Any) -> None:
        self.openjij = importlib.import_module("openjij")
        keys = zip(pairs.row.tolist(), pairs.col.tolist(), strict=True)
        terms = dict(enumerate(fields.tolist())), dict(zip(keys, pairs.data.tolist(), strict=True))
        self.bqm = self.openjij.BinaryQuadraticModel(*terms, 0, "SPIN", sparse=not self.dense)

    def anneal(self, sweeps: int, seed: int, betas: list[float] | None) -> Any:
        first, last = betas or (None, None)
        options = {"num_sweeps": sweeps, "seed": seed, "sparse": not self.dense}
        return self.openjij.SASampler().sample(self.bqm, beta_min=first, beta_max=last, **options)


class Bifurcation(Searcher):
    """Its pressure is made to rise over the whole run. By default it takes 1,000 steps."""

    tunings = (0.1, 0.25, 0.5, 0.75, 1.0)
    """The time step, of which the first is its own."""

    def __init__(self, model: qog.Model, settings: Settings, mode: str) -> None:
        self.torch = torch = importlib.import_module("torch")
        self.package = importlib.import_module("simulated_bifurcation")
        torch.set_float32_matmul_precision("high" if settings.gpu else "highest")  # tensor cores
        place = {"dtype": torch.float32, "device": "cuda" if settings.gpu else "cpu"}
        couplings, fields = read_ising(model)
        self.couplings = torch.asarray(couplings.toarray(), **place)
        self.fields = torch.asarray(fields, **place)
        self.ising = self.package.core.Ising(-self.couplings, self.fields, **place)
        self.options = {"agents": 1024 if settings.gpu else 16, "mode": mode, "verbose": False}

    def search(self, effort: int, seed: int, tuning: Any) -> tuple[float, Any]:
        """The time leaves out choosing the best agents."""
        steps = 50 * effort
        self.torch.manual_seed(seed)
        self.package.set_env(time_step=tuning, pressure_slope=1 / (tuning * steps))
        began = time.perf_counter()
        spins = self.ising.minimize(max_steps=steps, early_stopping=False, **self.options)
        spins[0, 0].item()  # waits for the GPU
        seconds, spins = time.perf_counter() - began, spins.double()
        pulls = self.couplings.double() @ spins / 2 + self.fields.double()[:, None]
        best = (spins * pulls).sum(dim=0).argmin()
        return seconds, (spins[:, best] > 0).cpu().numpy()[None]
