"""A dimod sampler backed by QoG's solvers."""

import os
from typing import Any, ClassVar

import numpy as np

from ._convert import is_a, need, whole
from .catalog import methods
from .errors import InvalidError, NoServerError
from .model import Model
from .server import Server, connect
from .solving import Report

dimod = need("dimod")

_MOST_SOLUTIONS = 1024
_SAMPLING_METHODS = ("sa", "pt", "sqa")

# Ocean's names for the options of Model.solve, and those that it has no name for.
_RENAMED = {"num_sweeps": "sweeps", "time_limit": "time", "energy_threshold": "target"}
_PASSED = ("seed", "target", "threads", "trotters", "temperature", "transverse_field", "progress")


def _info_of(report: Report) -> dict[str, Any]:
    names = ("method", "seed", "seconds", "seconds_to_best", "end", "optimal", "sweeps")
    return {name: getattr(report, name) for name in names}


def _check_kind(model: Any, kind: str, others: str) -> None:
    if not is_a(model, "dimod", kind):
        raise TypeError(f"the model is a {type(model).__name__}; give a {kind}, or use {others}")


class Sampler(dimod.Sampler):  # type: ignore[misc, name-defined]
    """Takes the place of any sampler in Ocean code.

    With no `server`, it connects on first use, and starts a private one if none answers. The
    keywords are those of `connect`.
    """

    parameters: ClassVar[dict[str, list[str]]] = {
        "method": ["methods"],
        **{name: [] for name in ("num_reads", "initial_states", "timeout", *_RENAMED, *_PASSED)},
    }
    properties: ClassVar[dict[str, Any]] = {
        "methods": [name for name in methods() if name != "aco"]
    }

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

    def _load(self, source: Any, **data: Any) -> Model:
        """A server that it found may have stopped since the last call."""
        try:
            return self._connect().load(source, data=data)
        except NoServerError:
            if self._own is None:
                raise
        self.close()
        return self._connect().load(source, data=data)

    def _read_options(self, given: dict[str, Any]) -> dict[str, Any]:
        known = self.remove_unknown_kwargs(**given)
        options = {_RENAMED.get(k, k): value for k, value in known.items() if value is not None}
        if "timeout" in options:  # In milliseconds, as Ocean's tabu sampler takes it.
            options.setdefault("time", options.pop("timeout") / 1000)
        return options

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
        sample from each. With a time limit, a target, or a method other than sa, pt and sqa, it
        returns instead the best distinct solutions of one search, up to `num_reads` of them.

        The search starts from the best of `initial_states`, whose number is the default of
        `num_reads`.
        """
        _check_kind(bqm, "BinaryQuadraticModel", "sample_cqm, sample_qubo or sample_ising")
        options, reads = self._read_options(parameters), whole("num_reads", num_reads) or 1
        labels = list(bqm.variables)
        if initial_states is not None:
            states, order = dimod.as_samples(initial_states, labels_type=dimod.variables.Variables)
            for label in (label for label in labels if label not in order):
                raise InvalidError(f"initial_states lacks {label!r}; give every variable a value")
            options["start"] = states[:, [order.index(label) for label in labels]]
            reads = reads if num_reads else len(states)
        independent = not options.keys() & {"time", "target"} and method in (
            None,
            *_SAMPLING_METHODS,
        )
        if independent:
            method = method or "sa"
            options.update(replicas=reads, keep_samples=True, sweeps=options.get("sweeps", 1000))
        else:
            options.update(solutions=min(reads, _MOST_SOLUTIONS))
        with self._load(bqm) as model:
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
        _check_kind(cqm, "ConstrainedQuadraticModel", "sample")
        if parameters.get("initial_states") is not None:
            raise InvalidError("sample_cqm takes no initial_states; leave them out")
        settings = {"penalty": penalty, "resolution": resolution}
        data = {name: value for name, value in settings.items() if value is not None}
        options = self._read_options(parameters)
        options.update(solutions=min(whole("num_reads", num_reads) or 1, _MOST_SOLUTIONS))
        with self._load(cqm, **data) as model:
            report = model.solve(method, **options)
        # Results that differ only in the integers of linear penalties are one sample.
        rows = dict.fromkeys(tuple(result.values["x"]) for result in report.results)
        samples = (np.array(list(rows), np.int64), list(cqm.variables))
        return dimod.SampleSet.from_samples_cqm(samples, cqm, info=_info_of(report))
