"""Finding and loading the C libraries, calling them, and owning what they return."""

import ctypes
import os
from collections.abc import Callable, Iterable
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p, py_object
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .errors import InvalidError, error_of

_TYPES = {
    "p": c_void_p,
    "s": c_char_p,
    "i": c_int,
    "l": c_int64,
    "z": c_size_t,
    "d": c_double,
    "b": c_bool,
    "o": py_object,
    "v": None,
}

# Each function is NAME:ARGUMENTS:RESULT, with a letter for each type.
_LIBQOG = """
    version::s error_message::s free:p:v device_list_read:p:i
    server_connect:pp:i server_close:p:v server_started:p:b server_status:pp:i server_stop:pb:i
    server_watch:ps:i server_next_event:pdp:i
    recipe_create:ssp:i recipe_free:p:v recipe_source:p:s recipe_set_source:pss:i
    recipe_set_sense:pi:v recipe_set_param:pss:i recipe_set_table:psipip:i
    recipe_set_sparse:psiplpip:i recipe_set_labels:psip:i recipe_read_table:pssp:i
    recipe_pack:ppzp:i recipe_unpack:pzp:i
    input_read:pp:i input_read_changes:ppp:i input_name:ppz:v
    model_load:ppsp:i model_build:ppsppp:i model_open:psp:i model_close:p:v model_set:ppbp:i
    model_drop:ps:i model_list_read:pp:i model_name:p:s model_version:p:l model_bits:p:l
    model_sense:p:i model_server:p:p model_estimate_density:pp:i model_describe:pbp:i
    model_structure:pp:i model_label_bits:pp:i model_evaluate:ppzp:i model_submit:ppzp:i
    model_best:pzp:i model_export:pp:i model_overview:ppp:i model_plot:pp:i
    view_acquire:ppp:i view_describe:p:p view_release:p:v shard_rows:illlp:i
    copy_create:pzibp:i copy_address:p:p copy_free:p:v
    draft_create:ppp:i draft_describe:p:p draft_seal:psdp:i draft_release:p:v
    model_read_samples:pspp:i samples_free:p:v solutions_write:pzp:i format_at:z:p problem_at:z:p
    points_read:sspp:i points_free:p:v
    tour_read:slpp:i tour_write:plssp:i model_atlas:pp:i atlas_free:p:v atlas_plot:pplssp:i
"""
_SOLVE = """
    model_solve:ppp:i solve_report_free:p:v result_compare:ipp:i method_at:z:p solve_suggest:pp:i
    solve_suggest_tour:pp:i model_evaluate_tour:ppp:i
"""
_GLUE = """
    python_share_drop:p:v python_interrupted:p:b python_solving:pp:b python_streaming:psd:b
    python_note:pis:v
"""
_GLUE_WITH_GIL = """
    python_share_create:pp:p python_capsule:ppb:o python_buffer_type::o python_raise::v
"""

PROTOTYPES = (
    ("libqog.so.0", ctypes.CDLL, _LIBQOG),
    ("libqog-solve.so.0", ctypes.CDLL, _SOLVE),
    ("libqog-python.so", ctypes.CDLL, _GLUE),
    ("libqog-python.so", ctypes.PyDLL, _GLUE_WITH_GIL),
)

# A build may leave this library out, so it is loaded on first use.
_CLUSTER = (
    "points_cluster:pppp:i cluster_report_free:p:v cluster_write:ppp:i cluster_files_check:p:i"
)
CLUSTER_PROTOTYPES = (("libqog-cluster.so.0", ctypes.CDLL, _CLUSTER),)


def _find_folder() -> str:
    """An empty answer leaves the search to the system's loader."""
    package = Path(__file__).resolve().parent
    folders = (package / "_prefix/lib", package / "../../../build/lib")
    found = (str(folder.resolve()) for folder in folders if (folder / "libqog-python.so").exists())
    given = os.environ.get("QOG_LIBRARY_DIR")
    return os.path.abspath(given) if given else next(found, "")


_FOLDER = _find_folder()


def load(libraries: Iterable[tuple[str, type[ctypes.CDLL], str]]) -> SimpleNamespace:
    functions = {}
    for file, loader, prototypes in libraries:
        library = loader(os.path.join(_FOLDER, file))
        for prototype in prototypes.split():
            name, arguments, result = prototype.split(":")
            functions[name] = function = library[f"qog_{name}"]
            function.argtypes = [_TYPES[letter] for letter in arguments]  # type: ignore[misc]
            function.restype = _TYPES[result]
    return SimpleNamespace(**functions)


try:
    lib = load(PROTOTYPES)
except (OSError, AttributeError) as failure:
    raise ImportError(
        f"cannot load QoG's libraries: {failure}; install or build the package again, or name "
        "their folder in QOG_LIBRARY_DIR"
    ) from None


def address_of(function: Any) -> int | None:
    return ctypes.cast(function, c_void_p).value


class Handle(c_void_p):
    """A pointer that is freed with its last reference, so never under a call that is using it."""

    def __init__(self, free: Callable[[int], None], value: int | None = None) -> None:
        self.free = free
        super().__init__(value)

    def __del__(self) -> None:
        if self.value:
            self.free(self.value)

    def read(self, struct: Any) -> Any:
        """What it points to. That keeps the handle alive."""
        contents = struct.from_address(self.value)
        contents.owner = self
        return contents


def share(handle: Handle) -> Handle:
    """Moves memory to a handle that DLPack tensors can also hold."""
    shared = Handle(lib.python_share_drop)
    memory, handle.value = handle.value, None
    shared.value = lib.python_share_create(memory, handle.free)
    if not shared.value:
        handle.value = memory
        raise MemoryError
    return shared


def call(function: Any, *arguments: Any) -> None:
    """Calls a function that gives a status. It runs without the GIL."""
    try:
        status = function(*arguments)
    finally:
        lib.python_raise()
    if status:
        raise error_of(status, lib.error_message().decode(errors="replace"))


def ask(function: Any, *arguments: Any, free: Any = lib.free) -> Handle:
    """Calls a function whose last argument receives something to free."""
    answer = Handle(free)
    try:
        call(function, *arguments, ctypes.byref(answer))
        return answer
    finally:
        del answer  # or a traceback would keep it


class Resource:
    """Closes at the end of a `with` block, or when it is collected."""

    def __init__(self, handle: Handle) -> None:
        self._held: Handle | None = handle

    @property
    def _handle(self) -> Handle:
        handle = self._held
        if handle is None:
            kind = type(self).__name__.lower()
            raise InvalidError(f"the {kind} is closed; use it before closing it, or get another")
        return handle

    @property
    def closed(self) -> bool:
        return self._held is None

    def close(self) -> None:
        """Models, views and arrays that came from it stay usable."""
        self._held = None

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError(
            f"a {type(self).__name__.lower()} belongs to one connection; pass the model's name, "
            "and open it from a new connection"
        )
