"""QoG: compile algebra into a QUBO matrix on the GPU, and map it into any array library.

with qog.connect() as server:
    model = server.load(problem="qap", flow=F, distance=D)
    J = torch.from_dlpack(model.view("symmetric", "f32").J)
    print(model.solve(time=2).values["x"])

The public names are those in `__all__`, and `Sampler`. The modules that hold them may change.
"""

from typing import TYPE_CHECKING, Any

from ._library import lib as _lib
from .array import Array
from .catalog import Device, Format, Method, Problem, devices, formats, methods, problems
from .clustering import Clustering, cluster
from .draft import Draft
from .errors import (
    Error,
    InvalidError,
    LimitError,
    NoServerError,
    NotFoundError,
    Notice,
    QogWarning,
)
from .events import Event, Watch
from .model import Model
from .recipe import Recipe
from .reports import (
    Constraint,
    Overview,
    Shape,
    Status,
    Structure,
    Summary,
    Timing,
    Variable,
    ViewSummary,
)
from .results import Result, Violation
from .server import Server, connect
from .solving import Progress, Report
from .view import View

if TYPE_CHECKING:
    from .sampler import Sampler as Sampler

__version__: str = _lib.version().decode()

# Without Sampler, which needs dimod.
__all__ = [
    "Array", "Clustering", "Constraint", "Device", "Draft", "Error", "Event", "Format",
    "InvalidError", "LimitError", "Method", "Model", "NoServerError", "NotFoundError", "Notice",
    "Overview", "Problem", "Progress", "QogWarning", "Recipe", "Report", "Result", "Server",
    "Shape", "Status", "Structure", "Summary", "Timing", "Variable", "View", "ViewSummary",
    "Violation", "Watch", "cluster", "connect", "devices", "formats", "methods", "problems",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name != "Sampler":
        raise AttributeError(f"module 'qog' has no attribute {name!r}")
    from .sampler import Sampler

    return Sampler
