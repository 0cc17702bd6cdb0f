"""A connection to the server."""

import ctypes
import os
from collections.abc import Sequence
from typing import Any, Literal

from . import _structs
from ._convert import FilePath, choose, encode, encode_all, items, whole
from ._library import Handle, Resource, address_of, ask, call, lib
from .draft import Draft
from .errors import InvalidError, warn
from .events import Mailroom, Watch
from .model import Model
from .recipe import Recipe
from .reports import Status, Summary, read_status, read_summary, read_warnings
from .view import View, view_options


def _prepare(
    source: Any, name: str | None, private: bool, more: dict[str, Any]
) -> tuple[Recipe, bytes | None]:
    if isinstance(source, Recipe) and more:
        raise InvalidError(f"the recipe is complete already; give '{next(iter(more))}' to Recipe()")
    if private and name is not None:
        raise InvalidError("a private model has no name; leave out one of them")
    recipe = source if isinstance(source, Recipe) else Recipe(source, **more)
    return recipe, None if private else encode(recipe.name if name is None else name)


def _adopt(handle: Handle, recipe: Recipe) -> Model:
    model = Model(handle, recipe._tables.books, recipe._problem)
    summary = model._summary()
    for warning in read_warnings(summary.info.contents):
        warn(warning)
    return model


class Server(Resource):
    """Threads may share it; their requests take turns. A forked child has to connect again.

    The connection lasts until it, and every model, view and array from it, is closed or collected.
    """

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        self._mailroom = Mailroom()
        self.started: bool = lib.server_started(handle)
        """Whether connecting started the server."""

    def __enter__(self) -> "Server":
        return self

    def load(
        self, source: Any = None, /, name: str | None = None, *, private: bool = False, **more: Any
    ) -> Model:
        """Makes the next version of `name` from a Recipe, or from the arguments of one.

        The name defaults to a file's stem. With no name the model is private: no other connection
        sees it, and it goes when it is closed. No matrix is built.
        """
        recipe, chosen = _prepare(source, name, private, more)
        handle = ask(
            lib.model_load, self._handle, recipe._tables.handle, chosen, free=lib.model_close
        )
        return _adopt(handle, recipe)

    def build(
        self,
        source: Any = None,
        /,
        name: str | None = None,
        *,
        layout: str = "packed",
        dtype: Any = "f64",
        round: bool = False,
        protect: bool = True,
        private: bool = False,
        **more: Any,
    ) -> tuple[Model, View]:
        """load() and view() as one step: if the server refuses either, the name is as it was."""
        options = view_options(layout, dtype, round, protect)
        recipe, chosen = _prepare(source, name, private, more)
        model = Handle(lib.model_close)
        arguments = (recipe._tables.handle, chosen, ctypes.byref(options), ctypes.byref(model))
        view = ask(lib.model_build, self._handle, *arguments, free=lib.view_release)
        return _adopt(model, recipe), View(view)

    def open(self, name: str) -> Model:
        """NAME for its latest version, or NAME@VERSION. Its labels are text."""
        return Model(ask(lib.model_open, self._handle, encode(name), free=lib.model_close))

    def drop(self, name: str) -> None:
        """Removes the name. Models and views that are open keep working."""
        call(lib.model_drop, self._handle, encode(name))

    def models(self) -> list[Summary]:
        """Each name's latest version."""
        answer = ask(lib.model_list_read, self._handle).read(_structs.model_list)
        return [read_summary(summary, {}) for summary in items(answer.models, answer.count)]

    def draft(self, bits: int, layout: str = "upper", dtype: Any = "f64") -> Draft:
        """A writable matrix of zeros."""
        return Draft(self._handle, layout, dtype, bits=whole("bits", bits, least=0))

    def watch(self, name: str | None = None) -> Watch:
        """Events about one model, or about all of them."""
        return Watch(self._handle, self._mailroom, name)

    def status(self) -> Status:
        return read_status(ask(lib.server_status, self._handle).read(_structs.server_info))

    def stop(self, *, force: bool = False) -> None:
        """Returns once the server has gone. Unless forced, it is refused while leases are held."""
        call(lib.server_stop, self._handle, force)


def connect(
    socket: FilePath | None = None,
    *,
    start: Literal["never", "shared", "fallback", "private", "joinable"] = "shared",
    backend: str | None = None,
    device: int | str | None = None,
    memory_limit: int | str | None = None,
    work_limit: float | None = None,
    state_dir: FilePath | None = None,
    arguments: Sequence[str] = (),
) -> Server:
    """Connects at `socket`, else at $QOG_SOCKET, else in the user's private runtime folder.

    If no server answers, "shared" starts one that stays, and "fallback" a private one that ends
    with the connection. "private" always starts such a one, and "joinable" one that other processes
    can reach at `status().socket`. The other arguments are qogd's flags, for a server that is
    started. A shared one keeps its models over restarts, unless `state_dir` is "none".
    """
    flags = {
        "backend": backend,
        "device": device,
        "memory-limit": memory_limit,
        "work-limit": work_limit,
        "state-dir": state_dir and os.fsdecode(state_dir),
    }
    given = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    options = _structs.connect_options(
        socket=encode(socket),
        start=choose("a way to start a server", start, _structs.STARTS),
        arguments=encode_all([*given, *arguments]),
        interrupted=address_of(lib.python_interrupted),
    )
    return Server(ask(lib.server_connect, ctypes.byref(options), free=lib.server_close))
