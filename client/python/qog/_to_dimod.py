"""A model's matrix as one of dimod's, with a label for each bit."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ._convert import need
from ._labels import Labels
from .reports import Structure, Variable
from .view import View


def label_bits(names: Sequence[str], variables: Sequence[Variable], structure: Structure) -> Labels:
    """Where an export names a bit by its element's label alone, this gives the label itself."""
    labels: list[Hashable] = list(names)
    declared = [variable for variable in variables if variable.kind not in ("slack", "auxiliary")]
    axis = declared[0].labels[0] if len(declared) == 1 and len(declared[0].shape) == 1 else None
    if axis:
        elements = structure.bit_element[: declared[0].bits]
        for bit in np.flatnonzero(np.bincount(elements)[elements] == 1):
            labels[bit] = axis[elements[bit]]
    return tuple(labels if len(set(labels)) == len(labels) else names)


def make_bqm(view: View, labels: Labels, vartype: Any) -> Any:
    dimod = need("dimod")
    columns = view.column.numpy()
    rows = np.repeat(np.arange(view.bits, dtype=np.int32), np.diff(view.row_start.numpy()))
    upper = rows < columns
    pairs = (rows[upper], columns[upper], view.values.numpy()[upper])
    bqm = dimod.BinaryQuadraticModel.from_numpy_vectors(
        np.array(view.h), pairs, float(view.offset), "BINARY", variable_order=list(labels)
    )
    return bqm.change_vartype(vartype)
