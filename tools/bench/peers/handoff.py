"""The suite `handoff`: getting one built matrix into the PyTorch of other processes.

A time starts when the consumers are told to ask, or when the sender starts to send. It ends when
the last consumer has read the last cell. The consumers are running and have their contexts.
"""

import importlib
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import qog

from .harness import Row, Settings, free_host_bytes, missing, run_bench, tell

CONSUMERS = (1, 4, 16, 64)
WARM_UPS = 2
CONTEXT_BYTES = 10**9  # of a process with PyTorch, on the host and on the device, at most
VIEWS = {"QoG, protected": True, "QoG, protect=False": False}
QUEUE, SIMPLE_QUEUE = "torch.multiprocessing, Queue", "torch.multiprocessing, SimpleQueue"
PINNED, FILE = "Pinned host memory", "A file"


def pin(torch: Any, tensor: Any) -> None:
    """Shared memory that the GPU can copy at full speed."""
    torch.cuda.check_error(
        torch.cuda.cudart().cudaHostRegister(tensor.data_ptr(), tensor.nbytes, 0)
    )


def consume(orders: Any, queues: dict[str, Any], staging: Any, path: str) -> None:
    """`staging` is None on the CPU."""
    torch = importlib.import_module("torch")
    model = qog.connect(start="never").open("handoff")
    device = "cpu" if staging is None else "cuda"
    torch.zeros(1, device=device)
    if staging is not None:
        pin(torch, staging)
    for way in iter(orders.recv, None):
        orders.send("ready")
        arrived = queues[way].get() if way in queues else orders.recv()
        began = time.monotonic()
        if way in VIEWS:
            arrived = model.view(protect=VIEWS[way]).Q
        elif way == PINNED:
            arrived = staging.to(device)
        elif way == FILE:
            arrived = torch.from_numpy(np.load(path, mmap_mode="c")).to(device)
        mapped = time.monotonic()
        tensor = torch.from_dlpack(arrived) if way in VIEWS else arrived
        cell = tensor[-1].item()
        orders.send((began, mapped, time.monotonic(), cell))
        orders.recv()  # so that no unmapping slows those that are still at it
        del tensor, arrived  # or the next mapping would be free
        orders.send("done")


class Crowd:
    """The sender and its consumers."""

    def __init__(self, view: qog.View, path: str, gpu: bool) -> None:
        self.torch: Any = importlib.import_module("torch")
        self.context = importlib.import_module("torch.multiprocessing").get_context("spawn")
        self.tensor = self.torch.from_dlpack(view.Q).clone().share_memory_()
        self.last, self.path = self.tensor[-1].item(), path
        self.staging: Any = self.tensor.cpu().share_memory_() if gpu else None
        if gpu:
            pin(self.torch, self.staging)
        self.members: list[tuple[Any, dict[str, Any], Any]] = []

    def grow(self, count: int) -> None:
        while len(self.members) < count:
            queues = {QUEUE: self.context.Queue(), SIMPLE_QUEUE: self.context.SimpleQueue()}
            orders, far_end = self.context.Pipe()
            arguments = (far_end, queues, self.staging, self.path)
            process = self.context.Process(target=consume, args=arguments, daemon=True)
            process.start()
            far_end.close()
            self.members.append((orders, queues, process))

    def ask_all(self, order: str) -> list[Any]:
        for orders, _, _ in self.members:
            orders.send(order)
        return [orders.recv() for orders, _, _ in self.members]

    def time_once(self, way: str) -> tuple[float, float]:
        """Until the last consumer has the memory, and until it has read the cell."""
        if way == PINNED:
            self.staging[-1] = 0
        self.ask_all(way)
        start = time.monotonic()
        if way == PINNED:
            self.staging.copy_(self.tensor)
        elif way == FILE:
            host = self.tensor if self.staging is None else self.staging.copy_(self.tensor)
            np.save(self.path, host.numpy())
        for orders, queues, _ in self.members:
            queues[way].put(self.tensor) if way in queues else orders.send("go")
        began, mapped, ended, cells = zip(*(m[0].recv() for m in self.members), strict=True)
        self.ask_all("release")
        if set(cells) != {self.last}:
            raise SystemExit(f"{way} gave the cells {set(cells)}, not {self.last}")
        start = min(began) if way in VIEWS else start  # nobody has to send a view
        return max(mapped) - start, max(ended) - start

    def close(self) -> None:
        for orders, _, _ in self.members:
            orders.send(None)
        for _, _, process in self.members:
            process.join()


def time_ways(crowd: Crowd, ways: list[str], settings: Settings) -> Iterator[Row]:
    """They take turns, so that drift in the machine touches them alike."""
    spans: dict[str, list[tuple[float, float]]] = {way: [] for way in ways}
    for _ in range(WARM_UPS + settings.runs):
        for way, times in spans.items():
            if len(times) <= WARM_UPS or sum(whole for _, whole in times) < settings.patience / 4:
                times.append(crowd.time_once(way))
    for way, times in spans.items():
        mapped, whole = map(statistics.median, zip(*times[WARM_UPS:], strict=True))
        yield {"peer": way, "seconds": whole, "mapped_seconds": mapped}


def measure(server: qog.Server, settings: Settings, bits: int, path: str) -> Iterator[Row]:
    source = f"binary x[{bits}]\nminimize (sum(i) x[i])^2 + sum(i) i * x[i]"
    model = server.load(source, "handoff")
    views = [model.view(protect=protect) for protect in VIEWS.values()]
    size, device_bytes = views[0].nbytes, server.status().bytes_limit
    copies = [way for way in (PINNED, FILE) if settings.gpu or way == FILE]
    ways = [way for way in (*VIEWS, QUEUE, SIMPLE_QUEUE, *copies) if settings.wants(way)]
    crowd, spare = Crowd(views[0], path, settings.gpu), free_host_bytes()
    for count in sorted(settings.consumers or CONSUMERS):
        place = {"size": bits, "bytes": size, "consumers": count}
        room = min(spare, device_bytes) - count * CONTEXT_BYTES - 3 * size
        copies_fit = not settings.gpu or room > count * size
        fitting = [way for way in ways if room > 0 and (copies_fit or way not in copies)]
        for way in (way for way in ways if way not in fitting):
            yield {"peer": way, **place, "skipped": "there is too little memory"}
        if fitting:
            crowd.grow(count)
            yield from ({**row, **place} for row in time_ways(crowd, fitting, settings))
    crowd.close()
    server.drop("handoff")


def run(server: qog.Server, settings: Settings) -> list[Row]:
    if reason := missing(["torch"]):
        return [tell({"peer": "Every way", "skipped": reason})]
    rows: list[Row] = []
    for bits in settings.bits or (10_000,):
        with tempfile.TemporaryDirectory(prefix="qog-") as folder:
            rows += map(tell, measure(server, settings, bits, str(Path(folder, "matrix.npy"))))
        (case,) = run_bench(settings, bits, "handoff/large")
        bare = (
            {"skipped": case["error"]} if case["error"] else {"seconds": case["bare_map_seconds"]}
        )
        rows.append(tell({"peer": "A bare mapping", "size": bits, "consumers": 1, **bare}))
    return rows
