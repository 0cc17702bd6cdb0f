"""What a way of building a matrix has to offer to be timed."""

from typing import Any

from . import fingerprint
from .instances import Instance


class Builder:
    """Making one imports its library and starts its device, neither of which is timed."""

    def prepare(self, instance: Instance) -> None:
        """Takes the tables to where the builder wants them. Only the cold time includes it."""
        self.instance = instance

    def build(self, weight: int) -> Any:
        """The finished matrix, with that weight on every constraint."""
        raise NotImplementedError

    def fingerprint(self, matrix: Any) -> int:
        return fingerprint.of_upper(matrix)

    def details(self, matrix: Any) -> dict[str, Any]:
        """More keys for its row."""
        return {}

    def clear(self) -> None:
        """Gives back what it has cached, before the next instance."""
