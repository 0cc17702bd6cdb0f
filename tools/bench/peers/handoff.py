"""The suite `handoff`: getting one built matrix into the PyTorch of other processes.

A time starts when the sender starts to send or, where there is no sender, when the first consumer
starts to ask. It ends when the last consumer has read the last cell. The consumers are running and
have their contexts.
"""

import functools
import importlib
import os
import statistics
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

from . import handoff_ways
from .handoff_ways import Way
from .harness import Row, Settings, free_host_bytes, run_apart, start_server

CONSUMERS = (1, 4, 16, 64)
CONSUMER_BYTES = {"cuda": 7 * 10**8, "cpu": 10**8}  # on the host and on the device, at most
SPARE_MATRICES = 5  # the two views, and the copies of the sender and of one consumer
QUEUES = ("Queue", "SimpleQueue")


def list_ways(gpu: bool) -> dict[str, Callable[[Any], Way]]:
    view, queue = handoff_ways.View, handoff_ways.Queue
    return {
        "QoG, protected": functools.partial(view, protect=True),
        "QoG, protect=False": functools.partial(view, protect=False),
        "A bare mapping": handoff_ways.BareIpc if gpu else handoff_ways.BareMmap,
        **{
            f"torch.multiprocessing, {kind}": functools.partial(queue, kind=kind) for kind in QUEUES
        },
        **({"Pinned host memory": handoff_ways.Pinned} if gpu else {}),
        "A file": handoff_ways.File,
    }


def add_up(tensor: Any) -> int:
    """Every cell's bits, with wrapping."""
    return int(tensor.view(importlib.import_module("torch").int64).sum())


def consume(orders: Any, queues: dict[str, Any], ways: dict[str, Way], device: str) -> None:
    importlib.import_module("torch").empty(1, device=device).cpu()
    for way in ways.values():
        way.join()
    for name in iter(orders.recv, None):
        way = ways[name]
        orders.send("ready")
        received = way.receive(orders, queues)
        began = time.monotonic()
        taken = way.take(received)
        cell = way.read_last(taken)
        orders.send((began, time.monotonic(), cell))
        while orders.recv() == "add up":  # and so no unmapping slows those that are still at it
            orders.send(add_up(way.as_tensor(taken)))
        way.release(taken)
        del taken, received  # or the next mapping would be free
        orders.send("done")


class Crowd:
    """The sender and its consumers."""

    def __init__(self, tensor: Any, ways: dict[str, Way]) -> None:
        self.context = importlib.import_module("torch.multiprocessing").get_context("forkserver")
        self.context.set_forkserver_preload(["torch", __name__])
        self.tensor, self.ways = tensor, ways
        self.last, self.total = tensor[-1].item(), add_up(tensor)
        self.members: list[tuple[Any, dict[str, Any]]] = []

    def grow(self, count: int) -> None:
        while len(self.members) < count:
            queues = {kind: getattr(self.context, kind)() for kind in QUEUES}
            orders, far_end = self.context.Pipe()
            given = (far_end, queues, self.ways, self.tensor.device.type)
            self.context.Process(target=consume, args=given, daemon=True).start()
            far_end.close()
            self.members.append((orders, queues))

    def ask(self, order: str, count: int | None = None) -> list[Any]:
        for orders, _ in self.members[:count]:
            orders.send(order)
        return [orders.recv() for orders, _ in self.members[:count]]

    def time_once(self, name: str, thorough: bool = False) -> float | None:
        """None if a consumer's last cell is wrong, or with `thorough` any cell of the first's."""
        way = self.ways[name]
        way.reset()
        self.ask(name)
        start = time.monotonic()
        way.publish(self.tensor)
        for orders, queues in self.members:
            way.deliver(self.tensor, orders, queues)
        began, ended, cells = zip(*(orders.recv() for orders, _ in self.members), strict=True)
        right = set(cells) == {self.last} and (
            not thorough or self.ask("add up", 1) == [self.total]
        )
        self.ask("release")
        return max(ended) - (start if way.sent else min(began)) if right else None


def time_ways(crowd: Crowd, names: list[str], settings: Settings) -> Iterator[Row]:
    """After a checked run each, they take turns, so that any drift touches them alike."""
    wrong = {name for name in names if crowd.time_once(name, thorough=True) is None}
    spans: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(settings.runs):
        for name, times in spans.items():
            if name not in wrong and sum(times) < settings.patience / 4:
                seconds = crowd.time_once(name)
                wrong.add(name) if seconds is None else times.append(seconds)
    for name, times in spans.items():
        if name in wrong:
            yield {"peer": name, "failed": "a consumer got other cells"}
        else:
            yield {"peer": name, "seconds": statistics.median(times), "runs": len(times)}


def measure(settings: Settings, bits: int) -> Iterator[Row]:
    size, each = 4 * bits * (bits + 1), CONSUMER_BYTES[settings.backend]
    room = min(free_host_bytes(), settings.device_bytes) - SPARE_MATRICES * size
    if room < each:
        yield {"peer": "Every way", "size": bits, "skipped": "there is too little memory"}
        return
    # On the CPU, sharing by name saves a connection for each descriptor.
    importlib.import_module("torch.multiprocessing").set_sharing_strategy("file_system")
    server = start_server(settings)
    os.environ["QOG_SOCKET"] = server.status().socket
    source = f"binary x[{bits}]\nminimize (sum(i) x[i])^2 + sum(i) i * x[i]"
    model = server.load(source, handoff_ways.MODEL)
    views = [model.view(protect=protect) for protect in (True, False)]
    tensor = importlib.import_module("torch").from_dlpack(views[0].Q).clone().share_memory_()
    makers = list_ways(settings.gpu)
    crowd = Crowd(tensor, {name: makers[name](tensor) for name in makers if settings.wants(name)})
    for count in settings.consumers or CONSUMERS:
        place, fitting = {"size": bits, "bytes": size, "consumers": count}, []
        for name, way in crowd.ways.items():
            if count * (each + size * (way.copies and settings.gpu)) < room:
                fitting.append(name)
            else:
                yield {"peer": name, **place, "skipped": "there is too little memory"}
        if fitting:
            crowd.grow(count)
            for row in time_ways(crowd, fitting, settings):
                yield {"peer": row["peer"]} | place | row
    for orders, _ in crowd.members:
        orders.send(None)


def run(settings: Settings) -> Generator[Row, None, None]:
    for bits in settings.bits or (10_000,):
        yield from run_apart("Every way", ["torch"], measure, settings, bits)
