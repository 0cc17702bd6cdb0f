"""Building with QoG, from Python: until the view is mapped in this process."""

from typing import Any

import qog

from . import fingerprint
from .builder import Builder
from .instances import Instance


class Qog(Builder):
    def __init__(self, layout: str, dtype: str) -> None:
        self.layout, self.dtype = layout, dtype
        self.server = qog.connect(start="never")
        self.server.load("binary x\nminimize x").view(protect=False).close()

    def prepare(self, instance: Instance) -> None:
        super().prepare(instance)
        totals = {"knapsack": "capacity", "portfolio": "K"}
        more = {totals[instance.problem]: instance.total} if instance.total else {}
        self.model = self.server.load(problem=instance.problem, data=instance.tables | more)

    def build(self, weight: int) -> Any:
        names = ["lambda1", "lambda2"] if self.instance.problem == "assignment" else ["penalty"]
        with self.model.set(data=dict.fromkeys(names, weight)) as model:
            return model.view(self.layout, self.dtype, protect=False)

    def fingerprint(self, matrix: Any) -> int:
        if self.layout == "upper":
            return fingerprint.of_upper(matrix.Q)
        return fingerprint.of_packed(matrix.Q, matrix.bits)

    def details(self, matrix: Any) -> dict[str, Any]:
        seconds = matrix.timing.device_seconds
        return {"dtype": str(matrix.dtype), "bytes": matrix.nbytes, "device_seconds": seconds}

    def clear(self) -> None:
        """The server frees the last view after it has answered, so ask it something more."""
        self.model.close()
        self.server.status()
