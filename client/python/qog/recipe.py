"""A recipe: model source, named tables and parameter values, from files or from objects."""

import ctypes
import numbers
import os
import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _structs
from ._convert import (
    NUMPY_TYPES,
    Listener,
    decode,
    encode,
    encode_all,
    is_a,
    listening,
    need,
    to_host,
    whole,
)
from ._labels import Books, write_labels
from ._library import Handle, ask, call, lib
from ._quadratic import Program, read_bqm
from ._tables import numbers_of, read_squares, table_of
from .errors import Error, InvalidError


def _setting_of(value: Any) -> str | None:
    """A number, or "auto", as the text of a parameter."""
    if isinstance(value, str):
        return value if re.fullmatch(r"auto|[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value) else None
    if getattr(value, "shape", None) == ():
        value = np.asarray(to_host(value)).item()
    if isinstance(value, numbers.Integral):
        return str(int(value))
    is_real = isinstance(value, numbers.Number) and not isinstance(value, complex)
    return repr(float(value)) if is_real else None


def _is_file(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and _setting_of(value) is None


def _declared_tables(source: str) -> list[str]:
    return re.findall(r"^[ \t]*data\s+(\w+)", source, re.MULTILINE)


def _declarations(source: str) -> list[tuple[str, list[str]]]:
    """Each table that has axes, with their sizes."""
    lines = "\n".join(re.findall(r"^[ \t]*data\s[^#\n]*", source, re.MULTILINE))
    found = re.findall(r"(\w+)\s*\[([^\]]*)\]", lines)
    return [(name, [size.strip() for size in sizes.split(",")]) for name, sizes in found]


def _declared_squares(source: str) -> list[str]:
    return [name for name, axes in _declarations(source) if axes == axes[:1] * 2]


def _settings_in(data: Mapping[str, Any], tables: Collection[str]) -> dict[str, str]:
    texts = {key: _setting_of(value) for key, value in data.items() if key not in tables}
    return {key: text for key, text in texts.items() if text is not None}


def _read_input(
    data: Mapping[str, Any], listener: Any, model: Handle | None, **fields: Any
) -> Handle:
    """Reads an input, or changes to a model, with those of `data` that are files."""
    files = (f"{key}={os.fspath(value)}" for key, value in data.items() if _is_file(value))
    settings = (f"{key}={text}" for key, text in fields.pop("settings", {}).items())
    options = _structs.input_options(
        data=encode_all(files), settings=encode_all(settings), listener=listener, **fields
    )
    if model:
        return ask(lib.input_read_changes, ctypes.byref(options), model, free=lib.recipe_free)
    return ask(lib.input_read, ctypes.byref(options), free=lib.recipe_free)


class Tables:
    """A C recipe, and the objects that its labels stand for."""

    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self.books: Books = {}

    @property
    def source(self) -> str:
        return decode(lib.recipe_source(self.handle) or b"")

    def fill(self, data: Mapping[str, Any], tables: Collection[str]) -> None:
        """Adds all but files. A number is a parameter, unless its name is among `tables`."""
        settings = _settings_in(data, tables)
        for key, value in data.items():
            if key in settings:
                call(lib.recipe_set_param, self.handle, encode(key), encode(settings[key]))
            elif not _is_file(value):
                self._set_table(key, value)

    def _set_table(self, name: str, value: Any) -> None:
        table = table_of(name, value)
        values, rank = numbers_of(name, table.values), len(table.shape)
        head = (self.handle, encode(name), rank, (ctypes.c_int64 * rank)(*table.shape))
        tail = (NUMPY_TYPES.index(values.dtype), values.ctypes.data)
        if values.shape != (table.shape if table.subscripts is None else (len(table.subscripts),)):
            raise InvalidError(f"a cell of table '{name}' holds several numbers; give it one")
        if table.subscripts is None:
            call(lib.recipe_set_table, *head, *tail)
        else:
            subscripts = np.ascontiguousarray(table.subscripts, np.int64)
            call(lib.recipe_set_sparse, *head, values.size, subscripts.ctypes.data, *tail)
        for axis, labels in enumerate(table.labels):
            if labels is not None:
                self.set_labels(name, axis, labels)

    def set_labels(self, table: str, axis: int, labels: Sequence[Hashable]) -> None:
        texts = write_labels(labels)
        call(lib.recipe_set_labels, self.handle, encode(table), axis, encode_all(texts))
        self.books[table, axis] = dict(zip(texts, labels, strict=True))


def read_changes(
    model: Handle, data: Mapping[str, Any], tables: Collection[str], maximize: bool
) -> Tables:
    if maximize or any(map(_is_file, data.values())):
        with listening() as listener:
            changes = Tables(_read_input(data, listener, model, maximize=maximize))
    else:  # with nothing to read, the server need not describe the model
        changes = Tables(ask(lib.recipe_create, None, None, free=lib.recipe_free))
    changes.fill(data, tables)
    return changes


def _from_file(data: Mapping[str, Any], listener: Any, **fields: Any) -> Tables:
    # Some readers need the settings, and only the source tells which numbers are tables instead.
    settings = _settings_in(data, ())
    made = Tables(_read_input(data, listener, None, settings=settings, **fields))
    tables = _declared_tables(made.source)
    if settings.keys() & tables:
        settings = _settings_in(data, tables)
        made = Tables(_read_input(data, listener, None, settings=settings, **fields))
    return made


def _from_text(source: str, data: Mapping[str, Any], listener: Any) -> Tables:
    made = Tables(ask(lib.recipe_create, encode(source), b"<source>", free=lib.recipe_free))
    for key, value in data.items():
        if _is_file(value):
            call(lib.recipe_read_table, made.handle, encode(key), encode(value), listener)
    return made


def _from_cqm(cqm: Any, data: Mapping[str, Any], listener: Any) -> Tables:
    program = Program(cqm)
    with open(os.memfd_create("qog-program"), "wb") as file:
        file.write(program.write_lp())
        file.flush()
        path = f"/proc/self/fd/{file.fileno()}"
        try:
            made = _from_file(data, listener, path=path.encode(), format=b"lp")
        except Error as failure:
            message = re.sub(rf"^{path}[:\d]* ", "", str(failure)).replace("--set ", "")
            raise type(failure)(message) from None
    source, tables = program.complete(made.source, "resolution" in data)
    call(lib.recipe_set_source, made.handle, encode(source), b"<constrained model>")
    made.fill(tables, tables)
    for name, axes in _declarations(source):
        if "n" in axes:
            made.set_labels(name, axes.index("n"), program.variables)
    made.books["", 0] = program.rows
    return made


def _from_object(source: Any, problem: str | None, data: dict[str, Any], listener: Any) -> Tables:
    """Moves the object into `data`, as its problem's first table."""
    given: dict[str, Any] = {}
    if is_a(source, "dimod", "BinaryQuadraticModel"):
        own, given = read_bqm(source)
        if problem not in (None, own):
            raise InvalidError(f"this dimod model is the problem '{own}'; leave out `problem`")
        problem = own
    elif problem is None and is_a(source, "networkx", "Graph"):
        raise InvalidError("a graph is not yet a problem; give one, such as problem='maxcut'")
    made = Tables(_read_input(data, listener, None, problem=encode(problem or "qubo")))
    for key, value in (given or {_declared_tables(made.source)[0]: source}).items():
        if key in data:
            raise InvalidError(f"'{key}' is given twice, as the source and by name; leave one out")
        data[key] = value
    return made


class Recipe:
    """All that the server needs for a model. Making one needs no server, and copies the tables.

    `source` is a file in any format; source text, which has more than one line; one of dimod's
    quadratic or constrained models; or the first table of `problem`, which is "qubo" by default.

    Other keywords, and `data` for names that clash with these, give parameters and tables. A table
    is an array, a sparse matrix, a pandas object, a dict, a networkx graph, or "FILE[:COLUMN,...]".

    `progress` hears the share of a file that has been read, and may return False to give up.
    """

    def __init__(
        self,
        source: Any = None,
        /,
        *,
        problem: str | None = None,
        format: str | None = None,
        instance: int | None = None,
        maximize: bool = False,
        progress: Listener | None = None,
        data: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> None:
        given = {**(data or {}), **more}
        is_text = isinstance(source, str) and "\n" in source
        is_path = isinstance(source, str | os.PathLike) and not is_text
        if is_a(source, "dimod", "QuadraticModel"):
            source = need("dimod").CQM.from_quadratic_model(source)
        is_cqm = is_a(source, "dimod", "ConstrainedQuadraticModel")
        if not is_path and (format is not None or instance is not None):
            raise InvalidError("`format` and `instance` describe a file; leave them out")
        if problem is not None and (is_text or is_cqm):
            raise InvalidError("the source is a whole model already; leave out `problem`")
        with listening(progress) as listener:
            if is_text:
                made = _from_text(source, given, listener)
            elif is_cqm:
                made = _from_cqm(source, given, listener)
            elif is_path or source is None:
                names = {
                    "path": encode(source),
                    "format": encode(format),
                    "problem": encode(problem),
                }
                made = _from_file(given, listener, instance=whole("instance", instance), **names)
            else:
                made = _from_object(source, problem, given, listener)
        given = read_squares(given, _declared_squares(made.source), problem)
        made.fill(given, _declared_tables(made.source))
        if maximize:
            lib.recipe_set_sense(made.handle, _structs.SENSES.index("maximize"))
        self._tables, self._problem = made, problem
        self.name: str | None = _stem_of(source) if is_path else None
        """The default name for its model: a file's stem."""

    @property
    def source(self) -> str:
        return self._tables.source

    def to_bytes(self) -> bytes:
        """As qog_recipe_pack gives them. They hold labels as text; pickling keeps the objects."""
        size = ctypes.c_size_t()
        call(lib.recipe_pack, self._tables.handle, None, 0, ctypes.byref(size))
        room = ctypes.create_string_buffer(size.value)
        call(lib.recipe_pack, self._tables.handle, room, len(room), ctypes.byref(size))
        return room.raw

    @classmethod
    def from_bytes(cls, packed: bytes | bytearray | memoryview) -> "Recipe":
        octets = np.frombuffer(packed, np.uint8)
        handle = ask(lib.recipe_unpack, octets.ctypes.data, octets.size, free=lib.recipe_free)
        recipe = cls.__new__(cls)
        recipe._tables, recipe._problem, recipe.name = Tables(handle), None, None
        return recipe

    def __getstate__(self) -> tuple[bytes, Books, str | None, str | None]:
        return self.to_bytes(), self._tables.books, self._problem, self.name

    def __setstate__(self, state: tuple[bytes, Books, str | None, str | None]) -> None:
        self._tables = Recipe.from_bytes(state[0])._tables
        self._tables.books, self._problem, self.name = state[1:]


def _stem_of(path: Any) -> str:
    name = ctypes.create_string_buffer(256)
    lib.input_name(ctypes.byref(_structs.input_options(path=encode(path))), name, len(name))
    return decode(name.value)
