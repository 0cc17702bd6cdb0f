"""Plain values on their way to C and back."""

import ctypes
import importlib
import operator
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._library import address_of, lib
from .errors import InvalidError, Notice, QogWarning, warn

Number: TypeAlias = int | float
FilePath: TypeAlias = str | os.PathLike[str]
Listener: TypeAlias = Callable[[float], bool | None]

# In the order of _structs.DTYPES.
NUMPY_TYPES = tuple(np.dtype(code) for code in ("f8", "f4", "f2", "i8", "i4", "i2", "i1"))
_SHORT_NAMES = {known.name: _structs.DTYPES[index] for index, known in enumerate(NUMPY_TYPES)}


def encode(text: FilePath | None) -> bytes | None:
    if text is None:
        return None
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError(f"{text!r:.80} has a NUL character; remove it")
    return encoded


def encode_all(texts: Iterable[str]) -> Any:
    """An array that ends with NULL."""
    encoded = [*map(encode, texts), None]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def number_of(number: Any) -> Number:
    return int(number.text) if number.whole else float(number.value)


def whole(name: str, value: int | None, least: int = 1, bits: int = 63) -> int:
    """None gives 0. ctypes would wrap a number that is too large around."""
    if value is not None and not least <= operator.index(value) < 2**bits:
        raise InvalidError(f"{name} is {value}; give a number from {least} to {2**bits - 1}")
    return operator.index(value or 0)


def positive(name: str, value: float | None) -> float:
    if value is not None and not value > 0:
        raise InvalidError(f"{name} is {value}; give a number above 0")
    return value or 0


def choose(what: str, name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise InvalidError(f"{name!r} is not {what}; use one of {', '.join(names)}")
    return names.index(name)


def choose_dtype(dtype: Any) -> int:
    """Takes the programs' names, in which i8 is one byte, and NumPy's and PyTorch's types."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    return choose("an element type", _SHORT_NAMES.get(name, name), _structs.DTYPES)


def items(pointers: Any, count: int) -> list[Any]:
    return [pointers[k].contents for k in range(count)]


def array_of(pointer: Any, count: int) -> NDArray[Any]:
    """A copy."""
    copied = np.empty(count, pointer._type_)
    ctypes.memmove(copied.ctypes.data, pointer, copied.nbytes)
    return copied


def is_a(value: object, module: str, *names: str) -> bool:
    """isinstance, for a library that need not be imported."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in names)


def need(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as absence:
        raise ModuleNotFoundError(
            f"this call needs {module}, and {absence.name} is not installed; install it",
            name=absence.name,
        ) from absence


def to_host(value: Any) -> Any:
    """Brings a PyTorch tensor or a CuPy array to NumPy, and leaves anything else as it is."""
    if is_a(value, "torch", "Tensor"):
        tensor = value.detach().cpu()
        return (tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor).numpy()
    on_gpu = is_a(value, "cupy", "ndarray") or is_a(
        value, "cupyx.scipy.sparse", "spmatrix", "sparray"
    )
    return value.get() if on_gpu else value


def goes_on(answer: object) -> bool:
    """A callback that returns nothing does not cancel."""
    return answer is None or bool(answer)


@contextmanager
def listening(progress: Listener | None = None) -> Iterator[Any]:
    """Gives a qog_listener, whose notes become warnings."""
    notes: list[tuple[int, bytes]] = []
    audience = _structs.python_audience(note=lambda *note: notes.append(note))
    if progress:
        audience.progress = lambda done: goes_on(progress(done))
    yield ctypes.pointer(
        _structs.listener(
            context=ctypes.addressof(audience),
            note=address_of(lib.python_note),
            progress=address_of(lib.python_streaming),
        )
    )
    for kind, message in notes:
        warn(message.decode(errors="replace"), QogWarning if kind else Notice)
