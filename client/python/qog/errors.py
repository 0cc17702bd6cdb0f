"""Exceptions, which carry the library's message, and warnings."""

import sys
import warnings
from types import FrameType


class Error(Exception):
    """The system or the device failed. `status` is the one that the programs exit with."""

    status = 1


class InvalidError(Error, ValueError):
    """Wrong usage or input."""

    status = 2


class NoServerError(Error, ConnectionError):
    """No server answers, or it went away."""

    status = 3


class NotFoundError(Error, LookupError):
    """There is no such model."""

    status = 4


class LimitError(Error):
    """Over a limit, or unsupported."""

    status = 5


class QogWarning(UserWarning):
    """Something was lost, or looks like a mistake."""


class Notice(QogWarning):
    """Something was assumed."""


def error_of(status: int, message: str) -> Error:
    kinds = {kind.status: kind for kind in (InvalidError, NoServerError, NotFoundError, LimitError)}
    return kinds.get(status, Error)(message)


def warn(message: str, category: type[QogWarning] = QogWarning) -> None:
    """Warns at the nearest line outside the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("qog", "contextlib"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
