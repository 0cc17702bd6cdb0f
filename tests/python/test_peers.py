"""The comparison with peers runs, and notices a peer whose matrix is wrong."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import qog
from support import FOLDER, ROOT

sys.path.append(str(ROOT / "tools/bench"))
from peers import building, fingerprint, harness, searchers, solving


def compare(*arguments):
    """The JSON and the Markdown of a run."""
    paths = {
        "PATH": f"{Path(os.environ['QOG_LIBRARY_DIR']).parent / 'bin'}:{os.environ['PATH']}",
        "PYTHONPATH": f"{ROOT / 'client/python'}:{ROOT / 'tools/bench'}",
        "QOG_DATA_DIR": "",
    }
    output = Path(FOLDER, "peers")
    command = [sys.executable, "-m", "peers", "--backend=cpu", "--runs=1", "-o", output, *arguments]
    subprocess.run(command, env=os.environ | paths, check=True, stdout=subprocess.DEVNULL)
    return json.loads((output / "peers.json").read_text()), (output / "peers.md").read_text()


class Peers(unittest.TestCase):
    def test_numpy_and_dimod_build_the_same_five_matrices_as_qog(self):
        peers = ["--peer=numpy", "--peer=dimod", "--peer=dissertation", "--peer=a fill"]
        figures, tables = compare("build", "--bits=300", *peers)
        timed = [row["peer"] for row in figures["build"] if row.get("warm_seconds", 0) > 0]
        for name in "QoG", "QoG, packed", "QoG, packed and narrow", "NumPy", "dimod":
            self.assertEqual(timed.count(name), 5, name)
        for name in "Dissertation's script", "Dissertation's kernel", "A fill, upper":
            self.assertEqual(timed.count(name), 1, name)
        self.assertRegex(tables, r"## Building qap[^#]*\| dimod \| [\d.]+ m?s \(")

    def test_a_fingerprint_follows_every_cell_and_not_the_layout(self):
        n = 300
        matrix = np.triu(np.random.default_rng(1).integers(-9, 9, (n, n)))
        rows, columns = np.triu_indices(n)
        right = fingerprint.of_matrix(matrix.astype(float), n)
        self.assertEqual(fingerprint.of_matrix(matrix[rows, columns].astype(np.int8), n), right)
        self.assertEqual(fingerprint.of_entries(n, columns, rows, matrix[rows, columns]), right)
        for place in (0, 0), (5, 299), (299, 299), (299, 0):
            wrong = matrix.astype(float)
            wrong[place] += 2**-40
            self.assertNotEqual(fingerprint.of_matrix(wrong, n), right)

    def test_a_peer_with_another_matrix_fails_and_loses_its_figures(self):
        def row(peer, size, *marks):
            place = {"peer": peer, "problem": "qap", "size": size, "layout": "upper"}
            return building.check(place | {"warm_seconds": 1, "fingerprints": marks}, known)

        known = {}
        self.assertIn("warm_seconds", row("QoG", 100, 1, 2))
        self.assertIn("warm_seconds", row("NumPy", 100, 1, 2))
        self.assertEqual({"failed", "warm_seconds"} & set(row("NumPy", 100, 1, 3)), {"failed"})

    def test_a_peer_is_not_timed_with_nothing_to_check_it_against(self):
        peer = building.Peer("NumPy", "build_arrays.Arrays", ("numpy", False))
        settings = harness.Settings(bits=(100, 200), problems=("qap",), runs=1)
        rows = building.measure(peer, settings, {("qap", 100): []})
        self.assertEqual(["skipped" in row for row in rows], [False, True])

    def test_a_peer_that_dies_is_a_failure(self):
        self.assertEqual(
            list(harness.run_apart("Frail", (), os._exit, 3)),
            [{"peer": "Frail", "failed": "its process ended with 3"}],
        )

    def test_an_annealer_is_given_the_same_problem(self):
        matrix = np.triu(np.random.default_rng(2).integers(-9, 10, (10, 10)))
        states = np.array(list(itertools.product((0, 1), repeat=10)))
        least = ((states @ matrix) * states).sum(axis=1).min()
        settings = harness.Settings(runs=1, patience=1e-6)
        with qog.connect(start="private", backend="cpu") as server:
            model = server.load(matrix)
            with contextlib.closing(searchers.Dwave(model, settings)) as searcher:
                couplings, fields = searchers.read_ising(model)
                (point,) = solving.climb(model, searcher, settings)
        spins = 2 * states - 1
        energies = ((spins @ couplings) * spins).sum(axis=1) / 2 + spins @ fields
        self.assertEqual(np.ptp(energies - ((states @ matrix) * states).sum(axis=1)), 0)
        self.assertEqual(point["objective"], least)

    def test_a_missing_peer_is_skipped_by_name(self):
        self.assertEqual(
            list(harness.run_apart("Absent", ("numpy", "no_such.package"), print)),
            [{"peer": "Absent", "skipped": "no_such.package is not installed"}],
        )


if __name__ == "__main__":
    unittest.main()
