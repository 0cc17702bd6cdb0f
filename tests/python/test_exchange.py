"""dimod, SciPy and NumPy read our files with the same energies, and we read theirs.

Usage: test_exchange.py FOLDER_OF_PROGRAMS [UNITTEST_ARGUMENT...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import dimod
import numpy as np
import scipy.io
import scipy.sparse
from dimod.serialization import coo

PROGRAMS = Path(sys.argv[1]).resolve()
SCRATCH = tempfile.TemporaryDirectory(prefix="qog-")
FOLDER = Path(SCRATCH.name)
ENVIRONMENT = {
    **os.environ,
    "QOG_SOCKET": str(FOLDER / "socket"),
    "OMP_WAIT_POLICY": "passive",
    **{f"XDG_{name}": str(FOLDER) for name in ("RUNTIME_DIR", "CACHE_HOME", "STATE_HOME")},
}


def run(*arguments):
    command = [PROGRAMS / "qogctl", *arguments]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)


def ctl(*arguments):
    done = run(*arguments)
    if done.returncode:
        raise AssertionError(f"qogctl {arguments} gave {done.returncode}: {done.stderr}")
    return done.stdout


def stop_server(server):
    server.terminate()
    if server.wait():
        raise AssertionError(f"qogd ended with {server.returncode}")


def setUpModule():
    unittest.addModuleCleanup(SCRATCH.cleanup)
    server = subprocess.Popen([PROGRAMS / "qogd", "--backend", "cpu"], env=ENVIRONMENT)
    unittest.addModuleCleanup(stop_server, server)
    while run("status").returncode:
        if server.poll() is not None:
            raise AssertionError("qogd did not start")
        time.sleep(0.02)


def write(name, contents):
    path = FOLDER / name
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def write_bqm(bqm, version=2):
    with bqm.to_file(version=version) as file:
        return write("m.bqm", file.read())


def export(name, *flags):
    ctl("export", "m", "-o", FOLDER / name, *flags)
    return FOLDER / name


def load(path, *flags):
    """Loads the model `m`. Returns some seeded states of its bits, and the server's results."""
    bits = json.loads(ctl("load", path, "--name", "m", "--json", *flags))["bits"]
    states = np.random.default_rng(bits).integers(0, 2, (24, bits))
    np.save(FOLDER / "states.npy", states)
    return states, json.loads(ctl("eval", "m", "--bits", f"@{FOLDER}/states.npy", "--json"))


def assert_energies(results, wanted, key="energy"):
    got = [result[key] for result in results]
    np.testing.assert_allclose(got, wanted, rtol=1e-12, atol=1e-12, equal_nan=False)


def quadratic_form(matrix, states):
    dense = matrix.toarray() if scipy.sparse.issparse(matrix) else matrix
    return np.einsum("si,ij,sj->s", states, dense.astype(float), states)


def random_bqm(labels, vartype, dtype=np.float64):
    rng = np.random.default_rng(len(labels))
    bqm = dimod.BinaryQuadraticModel(vartype, dtype=dtype)
    bqm.add_linear_from((label, rng.integers(-99, 99) / 8) for label in labels)
    for _ in range(2 * len(labels)):
        i, j = rng.choice(len(labels), 2, replace=False)
        bqm.add_quadratic(labels[i], labels[j], rng.integers(-99, 99) / 8)
    return bqm


def dimod_energies(bqm, states, labels):
    return bqm.energies((2 * states - 1 if bqm.vartype is dimod.SPIN else states, labels))


MODELS = [
    "binary x[9]\nminimize 3 + sum(i, j) (random(1, i, j) - 0.5) * 10^(i - j - 3) * x[i] * x[j]\n",
    "spin s[7]\nmaximize sum(i) s[i] * s[(i + 1) % 7] / 3 - 2 * s[0]\n",
    "binary unused[2]\ninteger k[3] in -2..4\nbinary last\nminimize sum(i) (k[i] - i)^2\n"
    "fits: sum(i) k[i] <= 5\n",
]


class TheyReadOurs(unittest.TestCase):
    def test_each_matrix_format_gives_the_servers_energies(self):
        for source in MODELS:
            with self.subTest(source):
                states, results = load(write("m.qog", source))
                offset = json.loads(ctl("show", "m", "--json"))["offset"]
                bits = list(range(states.shape[1]))
                bqm = dimod.BinaryQuadraticModel.from_file(export("m.bqm").read_bytes())
                assert_energies(results, dimod_energies(bqm, states, bits))
                bqm = coo.loads(export("m.coo").read_text())
                self.assertEqual(sorted(bqm.variables), bits)
                assert_energies(results, dimod_energies(bqm, states, bits) + offset)
                for matrix in scipy.io.mmread(export("m.mtx")), np.load(export("m.npy")):
                    assert_energies(results, quadratic_form(matrix, states) + offset)

    def test_npy_is_wide_unless_a_type_is_asked_for(self):
        load(write("m.csv", "100,100\n0,-3\n"))
        for flag, name in ("auto", "float64"), ("i8", "int8"), ("f16", "float16"), ("i64", "int64"):
            matrix = np.load(export("m.npy", "--dtype", flag))
            self.assertEqual((matrix.dtype.name, matrix.tolist()), (name, [[100, 100], [0, -3]]))

    def test_lp_keeps_the_objective_and_each_violation(self):
        source = (
            "binary x[2, 2]\ninteger k in -3..4\n"
            "maximize 2.5 + sum(i, j) (i - 2 * j + 0.1) * x[i, j] * k - k^2 + 3 * x[0, 0]\n"
            "row: for (i) sum(j) x[i, j] == 1\nspan: -1 <= k + x[1, 1] <= 2\n"
            "curve: k * x[0, 1] + 0.5 * k^2 >= 1\nwish: k + x[1, 0] == 2 soft weight 0.25\n"
        )
        _, results = load(write("m.qog", source))
        cqm = dimod.lp.loads(export("m.lp").read_text())
        self.assertEqual(
            set(cqm.constraints), {"row(0)", "row(1)", "span.low", "span.high", "curve"}
        )
        self.assertEqual((cqm.lower_bound("k"), cqm.upper_bound("k")), (-3, 4))
        self.assertIs(cqm.vartype("x(1,0)"), dimod.BINARY)
        for result in results:
            values = result["values"]
            sample = {f"x({i},{j})": values["x"][i][j] for i in (0, 1) for j in (0, 1)}
            sample["k"] = values["k"]
            self.assertAlmostEqual(-cqm.objective.energy(sample), result["objective"])
            amounts = cqm.violations(sample, skip_satisfied=True).values()
            self.assertEqual(sorted(amounts), sorted(v["amount"] for v in result["violations"]))

    def test_awkward_labels_stay_in_their_place(self):
        labels = ["a b", "a_b", "End", "x\nBounds", "1e5", "e9", "info", "\\", "Zoë", "s.t.", '"']
        labels += ["free", "a+b", "x" * 300, "x" * 301, "bin", "semi", "sos", "", "c: d", "[1]x"]
        bqm = random_bqm(labels, "BINARY")
        states, results = load(write_bqm(bqm))
        self.assertEqual(dimod.BinaryQuadraticModel.from_file(export("b.bqm").read_bytes()), bqm)
        self.assertEqual(
            json.loads(export("m.json").read_text())["metadata"], {"variable_labels": labels}
        )
        cqm = dimod.lp.loads(export("m.lp").read_text())
        self.assertEqual((len(cqm.variables), cqm.variables[1]), (len(labels), "a_b"))
        assert_energies(results, cqm.objective.energies((states, list(cqm.variables))))


class WeReadTheirs(unittest.TestCase):
    def test_bqm_in_each_version_and_type(self):
        for version, vartype, dtype, labels in [
            (1, "SPIN", np.float64, ["b", (0, ("x", 1)), 7, "a"]),
            (1, "BINARY", np.float32, list(range(5))),
            (2, "SPIN", np.float32, [3, 1, 0, 2]),
            (2, "BINARY", np.float64, [f"v{k}" for k in range(1500)]),
        ]:
            with self.subTest(version=version, vartype=vartype):
                bqm = random_bqm(labels, vartype, dtype)
                bqm.offset = -2.5
                states, results = load(write_bqm(bqm, version))
                assert_energies(results, dimod_energies(bqm, states, labels))
                back = dimod.BinaryQuadraticModel.from_file(export("back.bqm").read_bytes())
                self.assertEqual(list(back.variables), labels)
                assert_energies(results, dimod_energies(back, states, labels))

    def test_coo_with_and_without_its_header(self):
        for vartype, problem in ("BINARY", "qubo"), ("SPIN", "ising"):
            bqm = random_bqm(range(8), vartype)
            for header, flags in (True, ()), (False, ("--problem", problem)):
                states, results = load(write("m.coo", coo.dumps(bqm, header)), *flags)
                assert_energies(results, dimod_energies(bqm, states, list(range(8))))

    def test_mtx_and_npy_of_each_kind(self):
        square = np.random.default_rng(5).integers(-4, 5, (6, 6))
        for matrix in square, square / 7 + square.T / 7, square - square.T:
            for stored in matrix, scipy.sparse.coo_array(matrix):
                scipy.io.mmwrite(FOLDER / "m.mtx", stored, precision=17)
                states, results = load(FOLDER / "m.mtx")
                assert_energies(results, quadratic_form(matrix, states))
        for matrix in square > 0, np.asfortranarray(square, ">i2"), (square / 8).astype("f2"):
            np.save(FOLDER / "m.npy", matrix)
            states, results = load(FOLDER / "m.npy")
            assert_energies(results, quadratic_form(matrix, states))

    def test_tables_keep_their_orientation(self):
        model = write(
            "t.qog", "data t[m, n]\nbinary x[m, n]\nminimize sum(i, j) t[i, j] * x[i, j]\n"
        )
        square = np.random.default_rng(6).integers(-9, 9, (4, 4))
        for table in square[:3], square - square.T, square + square.T:
            for stored in table, scipy.sparse.coo_array(table):
                scipy.io.mmwrite(FOLDER / "t.mtx", stored)
                states, results = load(model, "--data", f"t={FOLDER}/t.mtx")
                assert_energies(results, states @ table.ravel())

    def test_lp_with_integers_and_quadratic_constraints(self):
        a, b = dimod.Binaries("ab")
        k = dimod.Integer("k", lower_bound=-4, upper_bound=3)
        cqm = dimod.ConstrainedQuadraticModel()
        cqm.set_objective(1.5 * a - b + 3 * a * k - 0.25 * k * k + 7)
        cqm.add_constraint(a + b == 1, label="pick")
        cqm.add_constraint(2 * k - a + 1 <= 2, label="low")
        cqm.add_constraint(k * k + 3 * b * k >= 1, label="far")
        for result in load(write("m.lp", dimod.lp.dumps(cqm)))[1]:
            sample = dict(zip(result["labels"]["x"][0], result["values"]["x"], strict=True))
            self.assertAlmostEqual(cqm.objective.energy(sample), result["objective"])
            violations = {v["labels"][0]: v["amount"] for v in result["violations"]}
            self.assertEqual(violations, cqm.violations(sample, skip_satisfied=True))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
