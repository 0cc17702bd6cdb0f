"""Times getting a built matrix into another process's PyTorch, against torch.multiprocessing.

Each time ends when the receiver has read the last cell. QoG's begins when the receiver asks for the
view, and torch.multiprocessing's when the sender puts a tensor with the same cells into a queue.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from typing import Any

import qog
import torch
import torch.multiprocessing

WARM_UPS = 3
GOAL = 2
STAGES = ("_map", "_dlpack", "_read")
WAYS = {
    "protected": "QoG, protected",
    "unprotected": "QoG, protect=False",
    "queue": "torch.multiprocessing.Queue",
    "simple_queue": "torch.multiprocessing.SimpleQueue",
}


def receive(orders: Any, queues: dict[str, Any]) -> None:
    model = qog.connect(start="never").open("handoff")
    for way in iter(orders.recv, None):
        orders.send("ready")
        began = time.monotonic()
        arrived = queues[way].get() if way in queues else model.view(protect=way == "protected").Q
        mapped = time.monotonic()
        tensor: Any = arrived if way in queues else torch.from_dlpack(arrived)
        wrapped = time.monotonic()
        cell = tensor[-1].item()
        ended = time.monotonic()
        del tensor, arrived  # or the next mapping would be free
        orders.send((began, mapped, wrapped, ended, cell))


def time_once(
    way: str, orders: Any, queues: dict[str, Any], tensor: Any, last: float
) -> tuple[float, ...]:
    """The whole time, and then that of each stage."""
    orders.send(way)
    orders.recv()
    sent = time.monotonic()
    if way in queues:
        queues[way].put(tensor)
    began, mapped, wrapped, ended, cell = orders.recv()
    if cell != last:
        raise SystemExit(f"{WAYS[way]} gave the cell {cell}, not {last}")
    start = sent if way in queues else began
    return ended - start, mapped - start, wrapped - mapped, ended - wrapped


def measure(server: qog.Server, bits: int, runs: int) -> dict[str, Any]:
    context = torch.multiprocessing.get_context("spawn")
    queues = {"queue": context.Queue(), "simple_queue": context.SimpleQueue()}
    orders, far_end = context.Pipe()
    model = server.load(f"binary x[{bits}]\nminimize (sum(i) x[i])^2 + sum(i) i * x[i]", "handoff")
    receiver = context.Process(target=receive, args=(far_end, queues), daemon=True)
    receiver.start()
    far_end.close()
    views = [model.view(protect=protect) for protect in (True, False)]
    tensor = torch.from_dlpack(views[0].Q).clone().share_memory_()
    spans: dict[str, list[tuple[float, ...]]] = {way: [] for way in WAYS}
    for _ in range(WARM_UPS + runs):
        for way in WAYS:  # they take turns, so that drift in the machine touches them alike
            spans[way].append(time_once(way, orders, queues, tensor, bits))
    orders.send(None)
    receiver.join()
    medians = {
        f"{way}{stage}_seconds": statistics.median(times[k] for times in spans[way][WARM_UPS:])
        for way in WAYS
        for k, stage in enumerate(("", *STAGES))
    }
    return {"device": server.status().device, "view_bytes": views[0].nbytes, **medians}


def show(figures: dict[str, Any]) -> None:
    print(f"{figures['device']}, {figures['view_bytes'] / 1e9:.2g} GB, PyTorch {torch.__version__}")
    for way, title in WAYS.items():
        seconds = figures[f"{way}_seconds"]
        stages = (f"{stage[1:]} {figures[f'{way}{stage}_seconds'] * 1e3:.3f}" for stage in STAGES)
        ratio = seconds / figures["protected_seconds"]
        print(f"{title:35}{seconds * 1e3:8.3f} ms{ratio:7.2f}   ({', '.join(stages)})")
    verdict = "met" if figures["speedup_ratio"] >= GOAL else "MISSED"
    print(f"protected against Queue: {figures['speedup_ratio']:.2f}, at least {GOAL}: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, help="default: 30,000 on a GPU, 5,000 on the CPU")
    parser.add_argument("--runs", type=int, default=41)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="qog-") as folder:
        os.environ.update(
            QOG_SOCKET=f"{folder}/socket", XDG_RUNTIME_DIR=folder, XDG_STATE_HOME=folder
        )
        server = qog.connect()
        try:
            bits = arguments.bits or (30000 if server.status().backend == "cuda" else 5000)
            figures = measure(server, bits, arguments.runs)
        finally:
            server.stop(force=True)
    figures["speedup_ratio"] = figures["queue_seconds"] / figures["protected_seconds"]
    if arguments.json:
        print(json.dumps(figures))
    else:
        show(figures)


if __name__ == "__main__":
    main()
