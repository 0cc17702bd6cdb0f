"""Bits, from whatever holds them: arrays, text, files, results and dimod's samples."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._convert import array_of, encode, is_a, listening, need, to_host
from ._labels import spell
from ._library import ask, lib
from .errors import InvalidError

if TYPE_CHECKING:
    from .model import Model


def _read(text: str, model: "Model") -> NDArray[Any]:
    with listening() as listener:
        answer = ask(
            lib.model_read_samples, model._handle, encode(text), listener, free=lib.samples_free
        )
    samples = answer.read(_structs.samples)
    return array_of(samples.rows, samples.count * model.bits).reshape(samples.count, model.bits)


def _columns(variables: Sequence[Hashable], labels: Sequence[Hashable]) -> list[int]:
    """Where each bit stands among the variables. A file may have turned "3" into 3."""
    places = {variable: k for k, variable in enumerate(variables)}
    spelled: dict[Hashable, int] = {spell(variable): k for k, variable in enumerate(variables)}
    tries = ((places, labels), (spelled, map(spell, labels)), (places, range(len(labels))))
    for known, keys in tries:
        columns = [known.get(key, -1) for key in keys]
        if -1 not in columns and len(set(columns)) == len(labels):
            return columns
    missing = next(label for label in labels if label not in places)
    raise InvalidError(
        f"the samples lack {missing!r}; give a value for each of `bit_labels`, or a plain array"
    )


def _labelled(samples: Any) -> tuple[Any, Sequence[Hashable]] | None:
    """The values and their columns' labels, if the samples have any."""
    if is_a(samples, "dimod", "SampleSet"):
        return samples.record.sample, samples.variables
    if is_a(samples, "dimod.views.samples", "SamplesArray"):
        return need("dimod").as_samples(samples) if len(samples) else None
    if is_a(samples, "pandas", "DataFrame", "Series"):
        return samples, samples.axes[-1].tolist()
    if isinstance(samples, tuple) and hasattr(samples, "sample"):  # A row of a SampleSet.
        samples = samples.sample
    return (list(samples.values()), list(samples)) if isinstance(samples, Mapping) else None


def _gather(samples: Any, model: "Model") -> Any:
    if isinstance(samples, str | os.PathLike):
        return _read(samples if isinstance(samples, str) else f"@{os.fspath(samples)}", model)
    if labelled := _labelled(samples):
        values, variables = labelled
        # A frame's other columns may hold anything, so it is cut before it is given one type.
        table = values if hasattr(values, "iloc") else np.asarray(values)
        return table.take(_columns(variables, model.bit_labels), axis=table.ndim - 1)
    if (
        isinstance(samples, list | tuple)
        and samples
        and not isinstance(samples[0], int | float | np.generic)
    ):
        return np.concatenate([rows_of(sample, model) for sample in samples])
    return to_host(samples)


def rows_of(samples: Any, model: "Model") -> NDArray[np.uint8]:
    """A row of 0 and 1 for each sample."""
    rows, bits = np.asarray(_gather(samples, model)), model.bits
    if rows.shape == (0,) and bits:
        rows = rows.reshape(0, bits)
    if rows.ndim not in (1, 2) or rows.shape[-1] != bits or rows.dtype.kind not in "biuf":
        raise InvalidError(
            f"the samples are {rows.dtype.name} with shape {rows.shape}; give one or more rows of "
            f"{bits} bits"
        )
    ones = rows == 1
    if not ((ones | (rows == 0)).all() or (rows.dtype.kind != "u" and (ones | (rows == -1)).all())):
        raise InvalidError("the samples are not bits; give only 0 and 1, or only -1 and +1")
    return np.ascontiguousarray(np.atleast_2d(ones), np.uint8)
