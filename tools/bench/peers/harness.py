"""What the suites share: settings, rows of figures, a private server, and other programs."""

import contextlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import qog

Row = dict[str, Any]
"""One measurement. With the key `skipped` or `failed` it has the reason in place of figures."""


@dataclass(frozen=True)
class Settings:
    bits: tuple[int, ...]
    consumers: tuple[int, ...]
    problems: tuple[str, ...]
    only: tuple[str, ...]
    runs: int
    patience: float
    gpu: bool
    threads: int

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


def tell(row: Row) -> Row:
    """Shows progress, since a whole run takes minutes."""
    shown = (f"{v:.4g}" if isinstance(v, float) else str(v) for v in row.values())
    print(*shown, sep="  ", file=sys.stderr, flush=True)
    return row


def free_host_bytes() -> int:
    lines = Path("/proc/meminfo").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("MemAvailable"))


@contextlib.contextmanager
def private_server(backend: str) -> Iterator[qog.Server]:
    """Child processes find it by the environment. Every compiler's cache starts empty."""
    with tempfile.TemporaryDirectory(prefix="qog-") as folder:
        caches = ("XDG_CACHE_HOME", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "NUMBA_CACHE_DIR")
        os.environ.update({name: f"{folder}/{name}" for name in caches})
        os.environ.update(QOG_SOCKET=f"{folder}/socket", XDG_RUNTIME_DIR=folder)
        with qog.connect(backend=backend, state_dir="none") as probe:
            # The default limit is half of the memory, but the peers take turns with the server.
            limit = probe.status().bytes_limit * 17 // 10
            probe.stop()
        server = qog.connect(backend=backend, state_dir="none", memory_limit=limit)
        try:
            yield server
        finally:
            server.stop(force=True)


def run_bench(settings: Settings, bits: int, *cases: str) -> list[Row]:
    """The rows of `qog-bench`, which has the limits that need C: a fill, and a bare mapping."""
    backend = "cuda" if settings.gpu else "cpu"
    flags = [f"--backend={backend}", f"--bits={bits}", f"--runs={settings.runs}", "--json"]
    done = subprocess.run(["qog-bench", *cases, *flags], capture_output=True, text=True)
    if not done.stdout:
        return [{"name": case.split("/")[1], "error": done.stderr.strip()} for case in cases]
    rows: list[Row] = json.loads(done.stdout)["cases"]
    return rows
