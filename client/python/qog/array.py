"""An array in mapped memory, which other libraries take with no copy."""

import ctypes
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._library import Handle, ask, lib, share

if TYPE_CHECKING:
    Buffer = object
else:
    Buffer = lib.python_buffer_type()

_CPU, _CUDA = 1, 2  # as DLPack numbers them


class _Exposed:
    """The base of a NumPy array."""

    def __init__(self, array: "Array") -> None:
        self.array = array
        self.__array_interface__ = array._interface()


def copy_memory(address: int, nbytes: int, device: int | None, to_host: bool) -> tuple[Handle, int]:
    ordinal = -1 if device is None else device
    copied = ask(lib.copy_create, address, nbytes, ordinal, to_host, free=lib.copy_free)
    start = lib.copy_address(copied)
    return share(copied), start


class Array(Buffer):
    """Pass it to any library's `from_dlpack`. It also has `__cuda_array_interface__` on a GPU, and
    the buffer protocol on the CPU. It, and every array made from it, keeps the memory mapped.

    `device` is a CUDA ordinal, or None for the CPU. `strides` are in bytes.
    """

    def __init__(
        self,
        memory: Handle,
        address: int,
        device: int | None,
        dtype: np.dtype[Any],
        shape: tuple[int, ...],
        steps: tuple[int, ...],
        writable: bool,
    ) -> None:
        self._memory, self._address, self._device = memory, address, device
        self._dtype, self._shape, self._steps, self._writable = dtype, shape, steps, writable

    @property
    def address(self) -> int:
        return self._address

    @property
    def device(self) -> int | None:
        return self._device

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(step * self._dtype.itemsize for step in self._steps)

    @property
    def writable(self) -> bool:
        return self._writable

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def __repr__(self) -> str:
        place = "cpu" if self._device is None else f"cuda:{self._device}"
        access = "writable" if self._writable else "read-only"
        return f"<qog.Array {self._shape} {self._dtype} on {place}, {access}>"

    def __reduce__(self) -> Any:
        raise TypeError(
            "an array belongs to one process; map the view again there, or pass numpy()"
        )

    def copy(self, *, to_host: bool = False) -> "Array":
        """A writable array of one's own, with the same strides. It holds no lease."""
        last = sum(
            (length - 1) * step for length, step in zip(self._shape, self._steps, strict=True)
        )
        nbytes = (last + 1) * self._dtype.itemsize if self.size else 0
        memory, start = copy_memory(self._address, nbytes, self._device, to_host)
        device = None if to_host else self._device
        return Array(memory, start, device, self._dtype, self._shape, self._steps, True)

    def numpy(self) -> NDArray[Any]:
        """The memory itself on the CPU, and a copy from a GPU."""
        return np.asarray(_Exposed(self if self._device is None else self.copy(to_host=True)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self._device is not None:
            raise ValueError("the array is on a GPU, so NumPy needs a copy; allow one")
        array = self.numpy()
        return array.astype(dtype or self._dtype, copy=bool(copy) and self._device is None)

    def _buffer(self) -> NDArray[Any]:
        if self._device is not None:
            raise BufferError("the array is on a GPU; use from_dlpack, or numpy() for a copy")
        return self.numpy()

    def _interface(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self._shape,
            "typestr": self._dtype.str,
            "data": (self._address, not self._writable),
            "strides": self.strides,
        }

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._device is None:
            raise AttributeError("an array on the CPU has no __cuda_array_interface__")
        data = (self._address if self.size else 0, not self._writable)
        return {**self._interface(), "data": data, "stream": None}

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self._device is None else (_CUDA, self._device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        # Memory is complete before it is mapped, so no stream has anything to wait for.
        versioned = max_version is not None and max_version[0] >= 1
        if stream not in (None, -1) and self._device is None:
            raise BufferError("an array on the CPU has no streams; pass stream=None")
        if dl_device is None and not copy:
            return self._capsule(versioned, False)
        wanted = self.__dlpack_device__() if dl_device is None else tuple(map(int, dl_device))
        moves = wanted != self.__dlpack_device__()
        if moves and (copy is False or wanted != (_CPU, 0)):
            raise BufferError(
                f"the array is on DLPack device {self.__dlpack_device__()}, not {wanted}; take it "
                "where it is, then move it"
            )
        copied = moves or bool(copy)
        array = self.copy(to_host=moves) if copied else self
        return array._capsule(versioned, copied)

    def _capsule(self, versioned: bool, copied: bool) -> Any:
        # The unversioned capsule cannot say "read-only", but the mapping enforces it.
        described = _structs.python_array(
            address=self._address,
            device=-1 if self._device is None else self._device,
            rank=len(self._shape),
            shape=self._shape,
            strides=self._steps,
            real=self._dtype.kind == "f",
            bits=8 * self._dtype.itemsize,
            read_only=not self._writable,
            copied=copied,
        )
        return lib.python_capsule(self._memory, ctypes.byref(described), versioned)
