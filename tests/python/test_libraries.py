"""Array libraries compute on the mapping itself, on the device that QOG_TEST_BACKEND names.

On the CPU, a library that is not installed is skipped. Name a class to run it alone.
"""

import contextlib
import ctypes
import gc
import importlib
import importlib.util
import os
import signal
import subprocess
import sys
import time
import unittest

import numpy as np
import qog
from support import BACKEND, PROGRAMS, ROOT, ServerTest, output_of, python_command, random_qubo, run

ON_GPU = BACKEND == "cuda"
REQUIRED = ON_GPU and os.environ.get("QOG_REQUIRE_GPU") == "1"
Q, J, H = random_qubo(100)
UPPER = np.triu(J) + np.diag(H)
X = np.random.default_rng(2).integers(0, 2, 100)
TYPES = ("float64", "float32", "float16", "int64", "int32", "int16", "int8")
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def has(module):
    return REQUIRED or importlib.util.find_spec(module) is not None


def needs(module):
    return unittest.skipUnless(has(module), f"{module} is not installed")


class Library:
    """What every library must do. `take` imports an array, and `fetch` brings one to NumPy."""

    types = TYPES

    def setUp(self):
        self.model = self.server.load(Q)

    def couplings(self, view):
        return view.J

    def test_an_array_has_the_mappings_own_pointer_and_type(self):
        for dtype in self.types:
            for protect in (True, False):
                with self.subTest(dtype=dtype, protect=protect):
                    array = self.couplings(self.model.view("symmetric", dtype, protect=protect))
                    taken = self.take(array)
                    self.assertEqual(array.device is not None, ON_GPU)
                    self.assertEqual(self.address(taken), array.address)
                    self.assertEqual(str(taken.dtype).removeprefix("torch."), dtype)
                    self.assertEqual(tuple(taken.shape), array.shape)

    def test_transpose_trace_and_product_are_right(self):
        view = self.model.view("symmetric")
        j, h = self.take(self.couplings(view))[:, :100], self.take(view.h)
        upper = self.take(self.model.view("upper").Q)
        self.assert_same(self.fetch(upper.T), UPPER.T)
        self.assertEqual(float(upper.trace()), np.trace(UPPER))
        self.assert_same(self.fetch(upper.T @ j), UPPER.T @ J)
        self.assert_same(self.fetch(j @ h), J @ H)

    def test_an_array_keeps_its_lease_until_it_goes(self):
        with self.server.load(Q, "leased") as model, model.view("upper") as view:
            taken = self.take(view.Q)
        watched = self.server.open("leased")
        self.assert_same(self.fetch(taken), UPPER)
        self.assertEqual(watched.describe().views[0].leases, 1)
        del taken
        deadline = time.monotonic() + 20  # JAX may let go later, on a thread of its own
        while watched.describe().views[0].leases and time.monotonic() < deadline:
            gc.collect()
        self.assertEqual(watched.describe().views[0].leases, 0)

    def test_its_arrays_serve_as_tables_and_samples(self):
        model = self.server.load(self.take(self.model.table("Q")))
        x = self.take(self.server.load(np.diag(X)).view("symmetric").h)
        self.assertEqual(model.submit(x).energy, X @ Q @ X)

    def test_exit_is_clean_with_a_live_array(self):
        code = f"""
            import qog, {self.module} as library
            model = qog.connect(start="private", backend="{BACKEND}").load([[7]])
            view = model.view("upper", "f32")
            kept = [library.from_dlpack(view.Q)]
            kept.append(kept)
            print(float(kept[0][0, 0]))
        """
        self.assertEqual(output_of(python_command(code)), "7.0\n")


class Writable:
    def test_a_copy_takes_writes_that_the_view_does_not_see(self):
        shared = self.model.view("symmetric")
        for array in (self.model.view("symmetric", copy=True).J, shared.J.copy()):
            own = self.take(array)
            own += 1
            self.assertEqual(self.address(own), array.address)
            self.assert_same(array.numpy(), J + 1)
        self.assert_same(shared.J.numpy(), J)

    def test_a_draft_takes_writes_and_is_sealed(self):
        with self.model.draft() as draft:
            cells = self.take(draft.Q)
            cells += 1
            sealed = draft.seal()
        self.assertEqual(sealed.evaluate(X).energy, X @ (UPPER + 1) @ X)


class NumPy(ServerTest):
    def test_every_way_to_the_host_gives_the_cells(self):
        view = self.server.load(Q).view("symmetric", "f32")
        for found in (view.J.numpy(), np.array(view.J), view.J.copy(to_host=True).numpy()):
            self.assert_same(found, J)
        self.assert_same(self.server.load(Q).view("csr").to_scipy().toarray(), J)

    @unittest.skipUnless(ON_GPU, "it needs a GPU")
    def test_a_gpus_array_reaches_numpy_only_as_a_copy(self):
        array = self.server.load(Q).view("symmetric").J
        self.assertEqual(array.__dlpack_device__()[0], 2)
        self.assertRaises(BufferError, memoryview, array)
        self.assertRaises(BufferError, array.__dlpack__, dl_device=(1, 0), copy=False)
        self.assert_same(np.from_dlpack(array, device="cpu"), J)

    def test_a_search_runs_on_the_servers_device_beside_a_protected_view(self):
        model = self.server.load(Q)
        view = model.view("symmetric", "f32")
        report = model.solve("sa", sweeps=50, seed=1)
        x = report.solution.astype(int)
        self.assertEqual((report.energy, report.device), (x @ Q @ x, view.device))


@needs("torch")
class PyTorch(Library, Writable, ServerTest):
    module = "torch"

    def take(self, array):
        return importlib.import_module("torch").from_dlpack(array)

    def address(self, tensor):
        self.assertEqual(tensor.is_cuda, ON_GPU)
        return tensor.data_ptr()

    def fetch(self, tensor):
        return tensor.cpu().numpy()

    def test_csr_shares_its_values_and_columns(self):
        q, j, _ = random_qubo(100, density=0.1)
        view = self.server.load(q).view("csr")
        matrix = view.to_torch()
        self.assertEqual(self.address(matrix.values()), view.values.address)
        self.assertEqual(self.address(matrix.col_indices()), view.column.address)
        self.assert_same(self.fetch(matrix @ self.take(view.h)), j @ np.diag(q))
        self.assert_same(self.server.load(matrix).table("Q").numpy(), j)

    def test_a_tensor_can_be_taken_on_any_stream_and_as_a_copy(self):
        import torch

        array = self.model.view("symmetric", torch.float32).J
        with torch.cuda.stream(torch.cuda.Stream()) if ON_GPU else contextlib.nullcontext():
            own = torch.from_dlpack(array, copy=True)
            own += 1
            self.assert_same(self.fetch(own - torch.from_dlpack(array)), np.ones_like(J))


@needs("cupy")
@unittest.skipUnless(ON_GPU, "it needs a GPU")
class CuPy(Library, Writable, ServerTest):
    module = "cupy"

    def take(self, array):
        return importlib.import_module("cupy").from_dlpack(array)

    def address(self, array):
        return array.data.ptr

    def fetch(self, array):
        return array.get()

    def test_the_cuda_array_interface_gives_the_mapping_and_keeps_it(self):
        import cupy

        array = self.model.view("symmetric", "f32").J
        taken, address = cupy.asarray(array), array.address
        del array
        self.assertEqual((taken.data.ptr, taken.dtype), (address, np.float32))
        self.assert_same(taken.get(), J)

    def test_csr_shares_its_values_and_columns(self):
        q, j, _ = random_qubo(100, density=0.1)
        view = self.server.load(q).view("csr")
        matrix = view.to_cupy()
        self.assertEqual(matrix.data.data.ptr, view.values.address)
        self.assertEqual(matrix.indices.data.ptr, view.column.address)
        self.assert_same((matrix @ self.take(view.h)).get(), j @ np.diag(q))
        self.assert_same(self.server.load(matrix).table("Q").numpy(), j)


@needs("jax")
class Jax(Library, ServerTest):
    module = "jax.numpy"

    def take(self, array):
        import jax

        jax.config.update("jax_enable_x64", True)
        return jax.numpy.from_dlpack(array)

    def couplings(self, view):
        return view.padded

    def address(self, array):
        return array.unsafe_buffer_pointer()

    def fetch(self, array):
        return np.array(array)


class Writes(ServerTest):
    shared = True

    def check_write(self, library):
        view = self.server.load(Q, "target").view("upper")
        code = f"""
            import resource, qog, {library} as library
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            cells = library.from_dlpack(qog.connect(start="never").open("target").view("upper").Q)
            print(float(cells[0, 1]), flush=True)
            cells += 1
            print(float(cells[0, 1]), flush=True)
        """
        done = run(python_command(code))
        self.assertEqual(done.stdout, f"{UPPER[0, 1]:.1f}\n", done.stderr)
        self.assert_same(view.Q.numpy(), UPPER)
        self.assert_same(self.server.load(-Q).view("upper").Q.numpy(), -UPPER)
        self.assertEqual(self.leases(), 1)
        return done

    @unittest.skipIf(ON_GPU, "NumPy has no GPU arrays")
    def test_numpy_refuses_a_write(self):
        self.assertIn("read-only", self.check_write("numpy").stderr)

    @needs("torch")
    def test_a_write_from_pytorch_fails_in_the_writer_alone(self):
        done = self.check_write("torch")
        self.assertTrue("CUDA" in done.stderr if ON_GPU else done.returncode == -signal.SIGSEGV)

    @needs("cupy")
    @unittest.skipUnless(ON_GPU, "it needs a GPU")
    def test_a_write_from_cupy_fails_in_the_writer_alone(self):
        self.assertRegex(self.check_write("cupy").stderr, "CUDA(Runtime|Driver)Error")


@needs("torch")
class Example(ServerTest):
    shared = True

    def test_the_manuals_first_lines_run_as_written(self):
        lines = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
        torch, shown = importlib.import_module("torch"), []

        def my_solver(j, h, groups, start):
            self.assertEqual((j.dtype, j.is_cuda, len(groups)), (torch.float32, ON_GPU, 6))
            return torch.eye(3, device=h.device).flatten()

        flow, distance = np.diag([1, 2, 3]), np.diag([1, 2, 3])
        names = {"qog": qog, "torch": torch, "my_solver": my_solver, "print": shown.append}
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(ROOT / "client/problems")
        exec(lines, {**names, "F": flow, "D": distance})
        self.assert_same(shown, [np.eye(3)[::-1]])

    def test_the_pytorch_solver_and_qog_solve_trade_solutions(self):
        model = self.server.load(random_qubo(300)[0], "traded")
        search = [PROGRAMS / "qog-solve", "traded", "--method=sa", "--sweeps=1", "--replicas=1"]
        output_of([*search, "--seed=1"])
        theirs = model.best().objective
        solver = [sys.executable, ROOT / "examples/python/torch_solver.py", "traded", "--time=0"]
        printed, ours = output_of(solver), model.best().objective
        self.assertLess(ours, theirs)
        self.assertEqual(printed, f"pool {theirs}, ours {ours}\n")
        resumed = output_of([*search, "--start=best"])
        self.assertLessEqual(int(resumed.split("objective")[1].split()[0]), ours)


# It waits for a line before each step, and answers with the memory in use: all of the device's, or
# on the CPU its own.
READER = """
    import sys, qog
    on_gpu = sys.argv[1] == "cuda"
    library = __import__("cupy" if on_gpu else "numpy")

    def used():
        if on_gpu:
            free, total = library.cuda.runtime.memGetInfo()
            return total - free
        return 1024 * int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])

    server, kept = qog.connect(start="never"), []
    for line in sys.stdin:
        if line.split():
            name, copy = line.split()
            kept.append(library.from_dlpack(server.open(name).view(copy=copy == "copy").Q))
        print(float(kept[-1][-1] if on_gpu else kept[-1].max()), used(), flush=True)
"""


class Sharing(ServerTest):
    shared = True

    def start_reader(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        reader = subprocess.Popen(python_command(READER, BACKEND), text=True, bufsize=1, **pipes)
        self.addCleanup(reader.communicate)
        return reader

    def tell(self, readers, line):
        for reader in readers:
            print(line, file=reader.stdin)
        return np.array([reader.stdout.readline().split() for reader in readers], float).T

    def test_readers_of_one_view_add_no_memory_beyond_their_contexts(self):
        bits, count = (30000, 8) if ON_GPU else (3000, 2)
        source = f"binary x[{bits}]\nminimize (sum(i) x[i])^2 + sum(i) i * x[i]"
        views = [self.server.build(source, "large")[1], self.server.build([[1]], "small")[1]]
        readers = [self.start_reader() for _ in range(count)]
        self.tell(readers, "small map")
        before = self.tell(readers, "")[1]
        self.assert_same(self.tell(readers, "large map")[0], [bits] * count)
        added = (self.tell(readers, "")[1] - before).max()
        self.assertEqual(self.leases(), 2 + 2 * count)
        copied = self.tell(readers[:1], "large copy")[1][0] - before[0]
        print(f"{count} readers of {views[0].nbytes} bytes added {added:.0f}; a copy, {copied:.0f}")
        self.assertLess(added, views[0].nbytes / 50)
        self.assertGreater(copied, views[0].nbytes * 0.9)


def why_no_gpu():
    """Asks the driver, not libqog: a fault in libqog must not turn into a skip."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "there is no CUDA driver"
    return "the CUDA driver finds no device" if driver.cuInit(0) else None


if __name__ == "__main__":
    if ON_GPU and (reason := why_no_gpu()):
        print(f"{'FAILED' if REQUIRED else 'skipped'}: it needs a GPU, and {reason}")
        sys.exit(1 if REQUIRED else 77)
    outcome = unittest.main(exit=False, verbosity=2).result
    skipped = len(outcome.skipped) >= outcome.testsRun
    sys.exit(1 if not outcome.wasSuccessful() else 77 if skipped else 0)
