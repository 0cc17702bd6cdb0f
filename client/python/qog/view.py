"""A view: one version of a model as memory, leased from the server and mapped with no copy."""

import ctypes
import functools
from typing import Any

import numpy as np

from . import _structs
from ._convert import NUMPY_TYPES, Number, choose, choose_dtype, need, number_of, whole
from ._library import Handle, Resource, call, lib, share
from .array import Array, copy_memory
from .errors import InvalidError, LimitError
from .reports import Timing, record_of

_MOST_NARROW_ENTRIES = 2**31 - 1


@functools.lru_cache(typed=True)
def view_options(layout: str, dtype: Any, round: bool, protect: bool) -> Any:
    """The answer is shared, so change only a copy."""
    code = choose("a layout", layout, _structs.LAYOUTS[:-1])
    return _structs.view_options(
        layout=code, dtype=choose_dtype(dtype), round=round, protect=protect
    )


def with_rows(options: Any, rows: range | None) -> Any:
    """The options for a shard, which are a copy."""
    if rows is None:
        return options
    if not isinstance(rows, range) or rows.step != 1:
        raise InvalidError(f"rows is {rows!r:.80}; give a range with a step of 1")
    chosen = _structs.view_options.from_buffer_copy(options)
    ends = whole("the first row", rows.start, 0), whole("the end of the rows", rows.stop, 0)
    chosen.rows = ctypes.pointer(_structs.row_range(*ends))
    return chosen


def cut_rows(layout: str, bits: int, count: int) -> list[range]:
    code = choose("a layout", layout, _structs.LAYOUTS[:-1])
    cut = _structs.row_range()
    shards = []
    for shard in range(whole("count", count)):
        call(lib.shard_rows, code, bits, shard, count, ctypes.byref(cut))
        shards.append(range(cut.first, cut.end))
    return shards


class Matrix(Resource):
    """What a view and a draft have in common. The energy is the matrix's value plus `offset`."""

    def __init__(self, handle: Handle, info: Any, writable: bool) -> None:
        self._geometry = _structs.geometry.from_buffer_copy(info.geometry.contents)
        self._address: int = info.values
        self._writable = writable
        self.layout: str = _structs.LAYOUTS[self._geometry.layout]
        self.dtype: np.dtype[Any] = NUMPY_TYPES[self._geometry.dtype]
        self.bits: int = self._geometry.bits
        self.rows: range = range(self._geometry.rows.first, self._geometry.rows.end)
        """The rows that it holds: all of them, unless it is a shard."""
        self.nbytes: int = self._geometry.bytes
        self.offset: Number = number_of(info.offset)
        self.device: int | None = None if info.device < 0 else info.device
        super().__init__(share(handle))

    def __repr__(self) -> str:
        place = "closed" if self.closed else "cpu" if self.device is None else f"cuda:{self.device}"
        rows = f"rows {self.rows.start}:{self.rows.stop} of " if self._geometry.is_shard else ""
        size = f"{rows}{self.bits} bits"
        return f"<qog.{type(self).__name__} {self.layout} {self.dtype}, {size}, {place}>"

    def _array(self, at: int, dtype: Any, shape: Any, steps: Any = (1,)) -> Array:
        place = (self._handle, self._address + at, self.device)
        return Array(*place, np.dtype(dtype), tuple(shape), tuple(steps), self._writable)

    def _expect(self, name: str, *layouts: str) -> None:
        if self.layout not in layouts:
            remedy = "; its sparse matrix is to_scipy(), to_cupy() or to_torch()"
            raise AttributeError(
                f"{name} belongs to the layout {' or '.join(layouts)}, not {self.layout}"
                + (remedy if self.layout == "csr" else "; ask for that layout")
            )

    @property
    def values(self) -> Array:
        """The cells, in any layout: Q, J, or the non-zeros of csr."""
        rank = self._geometry.rank
        return self._array(
            0, self.dtype, self._geometry.shape[:rank], self._geometry.strides[:rank]
        )

    @property
    def Q(self) -> Array:
        """The upper triangle: a vector if it is packed, and otherwise `rows` by n."""
        self._expect("Q", "packed", "upper")
        return self.values


class View(Matrix):
    """Its lease ends once it, and every array that came from it, is closed or collected."""

    def __init__(self, handle: Handle, copy: bool = False) -> None:
        info = _structs.view_info.from_address(lib.view_describe(handle))
        self.id: int = info.id
        self.built: bool = info.built
        """Whether this request built it, rather than finding it."""
        self.sharing: str = _structs.SHARINGS[info.sharing]
        self._timing = _structs.timing.from_buffer_copy(info.timing.contents)
        super().__init__(handle, info, copy)
        if copy:
            self._held, self._address = copy_memory(self._address, self.nbytes, self.device, False)

    def __enter__(self) -> "View":
        return self

    @property
    def timing(self) -> Timing:
        return record_of(Timing, self._timing)

    @property
    def J(self) -> Array:
        """The couplings, `rows` by n, in padded rows. The energy is h'x + x'Jx/2 + offset."""
        self._expect("J", "symmetric")
        return self.values

    @property
    def padded(self) -> Array:
        """J with the zeros that pad its rows. JAX takes only arrays like this, with no gaps."""
        self._expect("padded", "symmetric")
        width = self._geometry.strides[0]
        return self._array(0, self.dtype, (len(self.rows), width), (width, 1))

    @property
    def h(self) -> Array:
        """The linear terms of its rows, always in float64."""
        self._expect("h", "symmetric", "csr")
        return self._array(self._geometry.h_at, np.float64, (len(self.rows),))

    @property
    def row_start(self) -> Array:
        self._expect("row_start", "csr")
        return self._array(self._geometry.row_start_at, np.int64, (len(self.rows) + 1,))

    @property
    def column(self) -> Array:
        self._expect("column", "csr")
        return self._array(self._geometry.column_at, np.int32, self._geometry.shape[:1])

    def _parts(self, library: str, types: str) -> tuple[Array, Array, Array]:
        if self.layout != "csr":
            raise InvalidError(f"the view is {self.layout}, not sparse; ask for the layout csr")
        if _structs.DTYPES[self._geometry.dtype] not in types.split():
            raise LimitError(
                f"{library} has no sparse matrices of {self.dtype}; use one of {types}"
            )
        return self.values, self.column, self.row_start

    def _index_type(self) -> str:
        """Each library wants both index arrays in one type. The row starts are the fewer."""
        return "int32" if self._geometry.shape[0] <= _MOST_NARROW_ENTRIES else "int64"

    def _assemble(self, kind: Any, values: Any, *indices: Any) -> Any:
        column, row_start = (array.astype(self._index_type(), copy=False) for array in indices)
        matrix = kind((values, column, row_start), shape=(len(self.rows), self.bits), copy=False)
        matrix.has_canonical_format = True  # or the library may try to sort it in place
        return matrix

    def to_scipy(self) -> Any:
        """The J of a csr view as a csr_array: on the mapping on the CPU, and a copy from a GPU."""
        parts = self._parts("SciPy", "f64 f32 i64 i32 i16 i8")
        return self._assemble(need("scipy.sparse").csr_array, *(part.numpy() for part in parts))

    def to_cupy(self) -> Any:
        """The J of a csr view as a csr_matrix on the mapping."""
        parts = self._parts("CuPy", "f64 f32")
        if self.device is None:
            raise LimitError("the view is on the CPU; use to_scipy(), or a server with a GPU")
        cupy, sparse = need("cupy"), need("cupyx.scipy.sparse")
        with cupy.cuda.Device(self.device):
            return self._assemble(sparse.csr_matrix, *map(cupy.from_dlpack, parts))

    def to_torch(self) -> Any:
        """The J of a csr view as a sparse CSR tensor on the mapping."""
        parts = self._parts("PyTorch", " ".join(_structs.DTYPES))
        torch = need("torch")
        values, *indices = map(torch.from_dlpack, parts)
        column, row_start = (array.to(getattr(torch, self._index_type())) for array in indices)
        size = (len(self.rows), self.bits)
        return torch.sparse_csr_tensor(
            row_start, column, values, size, device=values.device, check_invariants=False
        )
