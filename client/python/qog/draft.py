"""A draft: a writable matrix for your own code to fill or amend, then seal as a model."""

import ctypes
from typing import TYPE_CHECKING, Any

from . import _structs
from ._convert import choose, choose_dtype, encode
from ._library import ask, lib
from .view import Matrix

if TYPE_CHECKING:
    from .model import Model


class Draft(Matrix):
    """Write to `Q` through any library's `from_dlpack`. In `upper`, both triangles count."""

    def __init__(self, server: Any, layout: str, dtype: Any, **fields: Any) -> None:
        code = choose("a draft's layout", layout, _structs.LAYOUTS[:2])
        options = _structs.draft_options(layout=code, dtype=choose_dtype(dtype), **fields)
        handle = ask(lib.draft_create, server, ctypes.byref(options), free=lib.draft_release)
        self._draft = handle.value
        super().__init__(handle, _structs.draft_info.from_address(lib.draft_describe(handle)), True)

    def __enter__(self) -> "Draft":
        return self

    def seal(self, name: str | None = None, *, constant: float = 0) -> "Model":
        """Waits for this process's GPU work, then copies the draft into a model over x[n], which
        minimises the matrix's value plus `offset` plus `constant`. With no name it is private."""
        from .model import Model

        held = self._handle  # so that another thread's close() does not free the draft meanwhile
        sealed = ask(
            lib.draft_seal, self._draft, encode(name), float(constant), free=lib.model_close
        )
        del held
        return Model(sealed)
