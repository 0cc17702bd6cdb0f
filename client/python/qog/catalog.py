"""The devices, formats, built-in problems and methods. Listing them needs no server."""

import itertools
from dataclasses import dataclass
from typing import Any

from . import _structs
from ._convert import decode, items
from ._library import ask, lib
from .reports import record_of


@dataclass(frozen=True)
class Device:
    backend: str
    index: int
    name: str
    uuid: str | None
    bytes: int
    capability: str | None
    """A CUDA device's compute capability, such as "9.0"."""


@dataclass(frozen=True)
class Format:
    name: str
    summary: str
    reads: bool
    writes: bool


@dataclass(frozen=True)
class Problem:
    name: str
    summary: str
    source: str


@dataclass(frozen=True)
class Method:
    name: str
    summary: str


def _rows(row_at: Any, struct: Any) -> list[Any]:
    addresses = itertools.takewhile(bool, map(row_at, itertools.count()))
    return [struct.from_address(address) for address in addresses]


def _read_device(device: Any) -> Device:
    capability = f"{device.major}.{device.minor}" if device.major else None
    return record_of(Device, device, capability=capability)


def devices() -> list[Device]:
    """The devices that this process can see: CUDA's, then OpenCL's, then the CPU."""
    answer = ask(lib.device_list_read).read(_structs.device_list)
    return list(map(_read_device, items(answer.devices, answer.count)))


def formats() -> dict[str, Format]:
    rows = _rows(lib.format_at, _structs.format_info)
    return {decode(row.name): record_of(Format, row) for row in rows}


def problems() -> dict[str, Problem]:
    rows = _rows(lib.problem_at, _structs.problem)
    return {decode(row.name): record_of(Problem, row) for row in rows}


def methods() -> dict[str, Method]:
    rows = _rows(lib.method_at, _structs.method)
    return {decode(row.name): record_of(Method, row) for row in rows}
