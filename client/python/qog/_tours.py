"""Tours as the C library takes them."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import encode, listening, to_host
from ._library import call, lib
from .errors import InvalidError
from .results import Result


def stops_of(tour: Any, cities: int) -> NDArray[np.int32]:
    """`tour` is the cities' numbers, a result, or the path of a TSPLIB file. The library checks
    that no city is repeated."""
    if isinstance(tour, str | os.PathLike):
        stops = np.empty(cities, np.int32)
        with listening() as listener:
            call(lib.tour_read, encode(tour), cities, listener, stops.ctypes.data)
        return stops
    if isinstance(tour, Result) and tour.tour is None:
        raise InvalidError("the result has no tour; give a feasible result of a tour problem")
    given = np.asarray(tour.tour if isinstance(tour, Result) else to_host(tour))
    if given.shape != (cities,):
        raise InvalidError(f"the tour has shape {given.shape}; give each of {cities} cities once")
    if given.dtype.kind not in "iuf" or not np.isin(given, np.arange(cities)).all():
        raise InvalidError(f"the tour has other values than 0 to {cities - 1}; give those")
    return np.ascontiguousarray(given, np.int32)
