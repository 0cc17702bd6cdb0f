"""What a way of building a matrix has to offer to be timed."""

from typing import Any

from . import fingerprint
from .harness import Settings
from .instances import Instance


class Builder:
    def start(self, settings: Settings) -> None:
        """Starts its device or its server. Like importing its library, that is not timed."""

    def prepare(self, instance: Instance) -> None:
        """Takes the tables to where the builder wants them. Only the cold time includes it."""
        self.instance = instance

    def build(self, weight: int) -> Any:
        """The finished matrix, with that weight on every constraint."""
        raise NotImplementedError

    def settle(self) -> None:
        """Waits until the last matrix has been given back, which is not timed."""

    def fingerprint(self, matrix: Any) -> int:
        return fingerprint.of_matrix(matrix, self.instance.bits)

    def details(self, matrix: Any) -> dict[str, Any]:
        """More keys for its row."""
        return {}

    def clear(self) -> None:
        """Gives back what it has cached, before the next instance."""
