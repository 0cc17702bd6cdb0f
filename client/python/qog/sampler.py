"""A dimod sampler backed by QoG's solvers."""

import os
from typing import Any, ClassVar

import numpy as np

from ._convert import need, whole
from .catalog import methods
from .server import Server, connect
from .solving import Report

dimod = need("dimod")

_MOST_SOLUTIONS = 1024
_SAMPLING_METHODS = ("sa", "pt", "sqa")

# Ocean's names for the options of Model.solve, and those that it has no name for.
_RENAMED = {"num_sweeps": "sweeps", "time_limit": "time"}
_PASSED = ("seed", "target", "threads", "trotters", "temperature", "transverse_field", "progress")


def _info_of(report: Report) -> dict[str, Any]:
    names = ("method", "seed", "seconds", "seconds_to_best", "end", "optimal", "sweeps")
    return {name: getattr(report, name) for name in names}


class Sampler(dimod.Sampler):  # type: ignore[misc, name-defined]
    """Takes the place of any sampler in Ocean code.

    With no `server`, it connects on first use, and starts a private one if none answers. The
    keywords are those of `connect`.
    """

    parameters: ClassVar[dict[str, list[str]]] = {
        "method": ["methods"],
        **{name: [] for name in ("num_reads", "initial_states", *_RENAMED, *_PASSED)},
    }
    properties: ClassVar[dict[str, Any]] = {"methods": list(methods())}

    def __init__(self, server: Server | None = None, **connecting: Any) -> None:
        self._given, self._connecting = server, {"start": "fallback", **connecting}
        self._own: tuple[int, Server] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_own": None}

    def close(self) -> None:
        """Ends the connection that it made itself, if any."""
        self._own = None

    def _connect(self) -> Server:
        if self._given:
            return self._given
        own = self._own
        if own is None or own[0] != os.getpid():
            self._own = own = (os.getpid(), connect(**self._connecting))
        return own[1]

    def _read_options(self, given: dict[str, Any]) -> dict[str, Any]:
        known = self.remove_unknown_kwargs(**given)
        return {_RENAMED.get(name, name): value for name, value in known.items()}

    def sample(
        self,
        bqm: Any,
        *,
        method: str | None = None,
        num_reads: int | None = None,
        initial_states: Any = None,
        **parameters: Any,
    ) -> Any:
        """Anneals `num_reads` replicas for `num_sweeps` sweeps, 1,000 by default, and returns a
        sample from each. With `time_limit`, in seconds, or with a method other than sa, pt and sqa,
        it returns instead the best distinct solutions of one search, up to `num_reads` of them.
        """
        options, reads = self._read_options(parameters), whole("num_reads", num_reads) or 1
        labels = list(bqm.variables)
        if initial_states is not None:
            states, order = dimod.as_samples(initial_states, labels_type=dimod.variables.Variables)
            options["start"] = states[:, [order.index(label) for label in labels]]
        independent = options.get("time") is None and method in (None, *_SAMPLING_METHODS)
        if independent:
            method = method or "sa"
            options.update(replicas=reads, keep_samples=True, sweeps=options.get("sweeps") or 1000)
        else:
            options.update(solutions=min(reads, _MOST_SOLUTIONS))
        with self._connect().load(bqm) as model:
            report = model.solve(method, **options)
        rows = report.samples if len(report.samples) else [r.solution for r in report.results]
        bits = np.array(rows, np.int8) if labels else np.empty((reads, 0), np.int8)
        values = 2 * bits - 1 if bqm.vartype is dimod.SPIN else bits
        return dimod.SampleSet.from_samples_bqm((values, labels), bqm, info=_info_of(report))

    def sample_cqm(
        self,
        cqm: Any,
        *,
        method: str | None = None,
        num_reads: int | None = None,
        penalty: float | None = None,
        resolution: float | None = None,
        **parameters: Any,
    ) -> Any:
        """The best distinct solutions of one search, up to `num_reads` of them. `penalty` and
        `resolution` are for constraints whose numbers have more than six decimals."""
        settings = {"penalty": penalty, "resolution": resolution}
        data = {name: value for name, value in settings.items() if value is not None}
        options = self._read_options(parameters)
        options.update(solutions=min(whole("num_reads", num_reads) or 1, _MOST_SOLUTIONS))
        with self._connect().load(cqm, data=data) as model:
            report = model.solve(method, **options)
        values = np.array([result.values["x"] for result in report.results], np.int64)
        samples = (values, list(cqm.variables))
        return dimod.SampleSet.from_samples_cqm(samples, cqm, info=_info_of(report))
