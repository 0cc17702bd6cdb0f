"""What the suites share: settings, rows of figures, a process for each peer, and a server."""

import contextlib
import importlib.util
import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import qog

Row = dict[str, Any]
"""One measurement. With the key `skipped` or `failed` it has the reason in place of figures."""

CACHES = ("XDG_CACHE_HOME", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "NUMBA_CACHE_DIR")


@dataclass(frozen=True)
class Settings:
    bits: tuple[int, ...] = ()
    consumers: tuple[int, ...] = ()
    problems: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    runs: int = 15
    patience: float = 20
    gpu: bool = False
    threads: int = 1
    device_bytes: int = 0
    """How much of the device's memory a peer may take. They take turns, so it is nearly all."""

    @property
    def backend(self) -> str:
        return "cuda" if self.gpu else "cpu"

    def wants(self, peer: str) -> bool:
        """QoG always runs, since the others are checked against it."""
        chosen = (peer.lower().startswith(name.lower()) for name in self.only)
        return not self.only or peer.startswith("QoG") or any(chosen)


def missing(modules: Iterable[str]) -> str | None:
    """Why a peer that needs these modules cannot run, if it cannot."""
    for name in modules:
        with contextlib.suppress(ModuleNotFoundError):
            if importlib.util.find_spec(name):
                continue
        return f"{name} is not installed"
    return None


def free_host_bytes() -> int:
    lines = Path("/proc/meminfo").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("MemAvailable"))


def start_server(settings: Settings) -> qog.Server:
    """It ends with this connection."""
    limit = settings.device_bytes
    return qog.connect(start="joinable", backend=settings.backend, memory_limit=limit)


def exit_on_sigterm() -> None:
    """By an exception, so that children are stopped and figures are kept."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))


def _send_rows(results: Any, folder: str, work: Callable[..., Iterable[Row]], *given: Any) -> None:
    exit_on_sigterm()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers that
    os.environ.update({name: f"{folder}/{name}" for name in CACHES}, TMPDIR=folder)
    for row in work(*given):
        results.send(row)


def run_apart(
    peer: str, needs: Iterable[str], work: Callable[..., Iterable[Row]], *given: Any
) -> Iterator[Row]:
    """The rows of `work`, from a new process in which every compiler's cache starts empty."""
    if reason := missing(needs):
        yield {"peer": peer, "skipped": reason}
        return
    context = multiprocessing.get_context("spawn")
    results, far_end = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="qog-", ignore_cleanup_errors=True) as folder:
        worker = context.Process(target=_send_rows, args=(far_end, folder, work, *given))
        worker.start()
        far_end.close()
        try:
            while True:
                yield results.recv()
        except EOFError:
            worker.join()
        finally:
            worker.terminate()
            worker.join(2)
            worker.kill()  # it may be inside a long call
    if worker.exitcode:
        yield {"peer": peer, "failed": f"its process ended with {worker.exitcode}"}
