"""Building with QoG, from Python: until the view is mapped in this process."""

from typing import Any

from . import fingerprint
from .builder import Builder
from .harness import Settings, start_server
from .instances import Instance


class Qog(Builder):
    def __init__(self, layout: str, dtype: str) -> None:
        self.layout, self.dtype = layout, dtype

    def start(self, settings: Settings) -> None:
        self.server = start_server(settings)
        self.server.load("binary x\nminimize x").view(protect=False).close()

    def prepare(self, instance: Instance) -> None:
        super().prepare(instance)
        totals = {"knapsack": "capacity", "portfolio": "K"}
        more = {totals[instance.problem]: instance.total} if instance.total else {}
        self.model = self.server.load(problem=instance.problem, data=instance.tables | more)

    def build(self, weight: int) -> Any:
        """The new version of the model goes with its view, so that closing it is not timed."""
        names = ["lambda1", "lambda2"] if self.instance.problem == "assignment" else ["penalty"]
        model = self.model.set(data=dict.fromkeys(names, weight))
        return model.view(self.layout, self.dtype, protect=False), model

    def settle(self) -> None:
        """The server answers only once it has taken back what was released."""
        self.server.status()

    def fingerprint(self, matrix: Any) -> int:
        view, _ = matrix
        return fingerprint.of_matrix(view.Q, view.bits)

    def details(self, matrix: Any) -> dict[str, Any]:
        view, _ = matrix
        seconds = view.timing.device_seconds
        return {"dtype": str(view.dtype), "bytes": view.nbytes, "device_seconds": seconds}

    def clear(self) -> None:
        self.model.close()
        self.settle()
