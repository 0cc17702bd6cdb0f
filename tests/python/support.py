"""What the package's tests share: a folder and a server of their own, and plain oracles."""

import atexit
import itertools
import json
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import numpy as np
import qog

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("QOG_LIBRARY_DIR", ROOT / "build/lib")).resolve().parent / "bin"
BACKEND = os.environ.get("QOG_TEST_BACKEND", "cpu")

_scratch = tempfile.TemporaryDirectory(prefix="qog-")
atexit.register(_scratch.cleanup)
FOLDER = Path(_scratch.name)
os.environ.update(
    {f"XDG_{name}": str(FOLDER) for name in ("RUNTIME_DIR", "CACHE_HOME", "STATE_HOME")},
    QOG_SOCKET=str(FOLDER / "socket"),
    OMP_WAIT_POLICY="passive",
)

KNAPSACK = """
param capacity = 10
data profit[n]
data size[n]
binary take[n]
let load = sum(j) size[j] * take[j]
maximize sum(j) profit[j] * take[j]
fits: load <= capacity
"""
ITEMS = {
    "profit": {"map": 9, "rope": 6, "stove": 11, "tent": 5},
    "size": {"tent": 3, "stove": 7, "rope": 3, "map": 4},
}


class ServerTest(unittest.TestCase):
    """Each class has a server: a private one, or one on the socket if `shared`."""

    shared = False
    work_limit = None

    @classmethod
    def setUpClass(cls):
        start = "shared" if cls.shared else "private"
        cls.server = qog.connect(start=start, backend=BACKEND, work_limit=cls.work_limit)
        cls.addClassCleanup(cls.server.close)
        if cls.shared:
            cls.addClassCleanup(cls.server.stop, force=True)

    def leases(self):
        return self.server.status().leases

    def assert_same(self, found, expected):
        self.assertEqual(np.shape(found), np.shape(expected))
        np.testing.assert_array_equal(found, expected)

    def assert_agrees(self, found, told, but=(), where=""):
        """`told` is a program's JSON, and `but` lists the keys to pass over."""
        if isinstance(told, dict):
            for key in told.keys() - but:
                part = found[key] if isinstance(found, dict) else getattr(found, key)
                self.assert_agrees(part, told[key], where=f"{where}.{key}")
        elif isinstance(told, list):
            parts = (found.start, found.stop) if isinstance(found, range) else found
            for k, pair in enumerate(zip(parts, told, strict=True)):
                self.assert_agrees(*pair, where=f"{where}[{k}]")
        else:
            self.assertEqual(found, told, where)


def random_qubo(n, seed=1, density=1.0):
    """A square matrix, and the J and h that have its energies."""
    random = np.random.default_rng(seed)
    q = random.integers(-9, 10, (n, n)) * (random.random((n, n)) < density)
    return q, q + q.T - 2 * np.diag(np.diag(q)), np.diag(q)


def all_states(bits):
    return np.array(list(itertools.product((0, 1), repeat=bits)), np.uint8).reshape(2**bits, bits)


def python_command(code, *arguments):
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def output_of(command, **options):
    done = run(command, **options)
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def ctl(*arguments):
    return json.loads(output_of([PROGRAMS / "qogctl", *arguments, "--json"]))
