"""Ctrl-C, threads, forks and exit. The long work outlasts any test, so none needs a clock."""

import contextlib
import os
import signal
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import qog
from support import FOLDER, ServerTest, python_command, random_qubo, run

Q, J, _ = random_qubo(40)
ENDLESS = "binary x[8000]\nminimize sum(i, j, k in 0..499 where i < j) sin(i * j + k) * x[i] * x[j]"


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def work_of(pid):
    """The process's CPU time, in ticks."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


class Lifetime(ServerTest):
    work_limit = 1e9

    def setUp(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.model = self.server.load(Q)
        self.pid = self.server.status().pid

    def busy(self):
        """A condition that holds once the server has done some more work."""
        before = work_of(self.pid)
        return lambda: work_of(self.pid) > before + 5

    @contextlib.contextmanager
    def interrupted_when(self, condition):
        """The thread that presses Ctrl-C can only run if the long call has released the GIL."""

        def press():
            wait_until(lambda: over.is_set() or condition())
            if not over.is_set():
                os.kill(os.getpid(), signal.SIGINT)

        thread, over = threading.Thread(target=press, daemon=True), threading.Event()
        self.addCleanup(over.set)
        with self.assertRaises(KeyboardInterrupt):
            thread.start()
            yield
        thread.join()

    def test_ctrl_c_ends_a_build_and_leaves_the_connection_and_its_leases(self):
        held, endless = self.model.view("symmetric"), self.server.load(ENDLESS)
        for call in (endless.view, endless.solve):
            with self.interrupted_when(self.busy()):
                call()
            self.assertEqual(self.leases(), 1)
        self.assert_same(held.J.numpy(), J)
        wait_until(lambda: self.server.status().bytes_used < 1 << 24)

    def test_ctrl_c_ends_a_search_whose_best_stays_in_the_pool(self):
        with self.interrupted_when(self.model.best):
            self.model.solve("sa", time=1e5, threads=1)
        self.assertLess(self.model.best().energy, 0)
        self.assertEqual(self.leases(), 0)

    def test_ctrl_c_ends_an_export_and_keeps_the_old_file(self):
        large = self.server.load("binary x[12000]\nminimize sum(i) x[i] * x[(i + 1) % 12000]")
        path = FOLDER / "large.csv.gz"
        path.write_text("old")
        with self.interrupted_when(self.leases):
            large.export(path, "whole")
        self.assertEqual([file.read_text() for file in FOLDER.glob("*large*")], ["old"])
        self.assertEqual(self.leases(), 0)

    def test_ctrl_c_ends_the_reading_of_a_file(self):
        path, flowing = FOLDER / "endless.coo", threading.Event()
        os.mkfifo(path)

        def feed():
            with contextlib.suppress(BrokenPipeError), open(path, "wb", buffering=0) as pipe:
                pipe.write(b"# vartype=BINARY\n0 0 1\n")
                while pipe.write(b"# more to come\n" * 100000):
                    flowing.set()

        threading.Thread(target=feed, daemon=True).start()
        with self.interrupted_when(flowing.is_set):
            self.server.load(path, format="coo")

    def test_ctrl_c_ends_a_watch(self):
        watch, began = self.server.watch(), time.monotonic()
        with self.interrupted_when(lambda: time.monotonic() > began + 0.02):
            next(watch)

    def test_another_threads_build_holds_up_neither_a_release_nor_ctrl_c(self):
        with qog.connect(start="private", backend="cpu", work_limit=1e9) as server:
            self.pid = server.status().pid
            held, endless = np.from_dlpack(server.load(Q).view().Q), server.load(ENDLESS)
            with ThreadPoolExecutor() as threads:
                busy, build = self.busy(), threads.submit(endless.view)
                wait_until(busy)
                del held
                with self.interrupted_when(self.busy()):
                    server.status()
                os.kill(self.pid, signal.SIGKILL)
                self.assertIsInstance(build.exception(), qog.NoServerError)

    def test_a_lease_that_ends_during_a_request_is_given_back_after_it(self):
        held, endless = [self.model.view()], self.server.load(ENDLESS)
        busy = self.busy()
        with self.interrupted_when(lambda: busy() and held.pop()):
            endless.view()
        self.assertEqual(self.leases(), 0)

    def test_a_signal_handler_cannot_deadlock_the_connection(self):
        endless = self.server.load(ENDLESS)

        def handle(*_):
            self.assertRaisesRegex(qog.InvalidError, "signal handler", self.server.status)
            raise KeyboardInterrupt

        signal.signal(signal.SIGINT, handle)
        with self.interrupted_when(self.busy()):
            endless.view()

    def test_a_callback_can_end_a_search_by_its_answer_or_its_exception(self):
        report = self.model.solve("sa", time=1e5, threads=1, progress=lambda at: at.best is None)
        self.assertEqual(report.end, "cancelled")
        with self.assertRaises(ZeroDivisionError):
            self.model.solve("sa", time=1e5, threads=1, progress=lambda at: 1 / 0)
        self.assertEqual(self.leases(), 0)

    def test_a_callback_can_suggest_solutions_but_only_while_it_runs(self):
        ring = self.server.load(
            "spin s[4000]\nmaximize sum(i) (1 - s[i] * s[(i + 1) % 4000]) / 2\n"
        )
        best, heard = np.arange(4000) % 2, []

        def suggest(at):
            at.suggest([np.zeros(4000), best])
            heard.append(at)
            return False

        report = ring.solve("sa", time=1e5, threads=1, progress=suggest)
        self.assertEqual(report.objective, 4000)
        self.assertRaisesRegex(qog.InvalidError, "inside its callback", heard[0].suggest, best)

    def test_threads_share_a_connection(self):
        def work(seed):
            q, j, _ = random_qubo(12, seed)
            with self.server.load(q) as model:
                held = [np.from_dlpack(model.view("symmetric").J) for _ in range(10)]
                x = model.solve("sa", sweeps=5, threads=1).solution.astype(int)
                return np.array_equal(held[-1], j) and model.best().energy == x @ q @ x

        with ThreadPoolExecutor(8) as threads:
            self.assertEqual(list(threads.map(work, range(24))), [True] * 24)
        self.assertEqual(self.leases(), 0)

    def test_watches_on_several_threads_each_hear_every_event(self):
        with ThreadPoolExecutor() as threads, self.server.watch() as first:
            heard = threads.submit(next, first)
            with self.server.watch("news") as second:
                self.server.load(Q, "news")
                self.assertEqual(next(second), heard.result())
            rest = threads.submit(list, first)
        self.assertEqual(rest.result(), [])

    def use_in_child(self, held):
        self.assert_same(held.pop(), J)
        self.assertRaisesRegex(qog.NoServerError, "forked", self.model.view)
        self.model.close()
        with qog.connect(start="private", backend="cpu") as server:
            self.assertLess(server.load(Q).solve("sa", sweeps=20, threads=2).energy, 0)

    def test_a_forked_child_reads_arrays_connects_again_and_leaves_its_parent_alone(self):
        held = [np.from_dlpack(self.model.view("symmetric").J)]
        self.model.solve("sa", sweeps=20, threads=2)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            status = 1
            try:
                self.use_in_child(held)
                status = 0
            finally:
                os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.assertEqual(self.leases(), 1)

    def test_exit_is_clean_with_live_arrays_a_running_search_and_a_late_deleter(self):
        code = """
            import ctypes, threading, numpy, qog
            server = qog.connect(start="private", backend="cpu")
            model = server.load(numpy.ones((60, 60)))
            view = model.view("symmetric")
            kept = [numpy.from_dlpack(view.J), memoryview(view.h), view.h.__dlpack__()]
            kept += [model.draft(), kept]

            # The C library runs this deleter after the interpreter has shut down.
            late = ctypes.py_object(model.view().Q.__dlpack__(max_version=(1, 0)))
            api = ctypes.pythonapi
            api.PyCapsule_GetPointer.restype = ctypes.POINTER(ctypes.c_void_p)
            tensor = api.PyCapsule_GetPointer(late, b"dltensor_versioned")
            api.PyCapsule_SetName(late, None)
            ctypes.CDLL(None)["__cxa_atexit"](ctypes.c_void_p(tensor[2]), tensor, None)

            search = {"method": "sa", "time": 1e5, "threads": 1}
            threading.Thread(target=model.solve, kwargs=search, daemon=True).start()
            while not model.best():
                pass
            print("leaving")
        """
        done = run(python_command(code))
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "leaving\n", ""))


if __name__ == "__main__":
    unittest.main()
