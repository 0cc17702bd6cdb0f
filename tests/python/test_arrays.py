"""Views and drafts as arrays: the protocols, and the leases that arrays keep."""

import ctypes
import pickle
import threading
import unittest

import numpy as np
import qog
from support import ServerTest, all_states, random_qubo

Q, J, H = random_qubo(37)
TYPES = {"f64": "f8", "f32": "f4", "f16": "f2", "i64": "i8", "i32": "i4", "i16": "i2", "i8": "i1"}

CAPSULES = ctypes.PyDLL(None)
CAPSULES.PyCapsule_GetPointer.restype = ctypes.c_void_p
TAKEN = b"used_dltensor_versioned"


def open_capsule(capsule):
    """The 64-bit words of a DLManagedTensorVersioned: version, context, deleter, flags, data."""
    address = CAPSULES.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor_versioned")
    return (ctypes.c_uint64 * 5).from_address(address)


class Arrays(ServerTest):
    def setUp(self):
        self.model = self.server.load(Q)

    def test_every_protocol_gives_the_mapping_itself_in_every_type(self):
        for name, code in TYPES.items():
            array = self.model.view("symmetric", name).J
            for take in (np.from_dlpack, np.asarray, lambda a: np.asarray(memoryview(a))):
                found = take(array)
                self.assertEqual((found.ctypes.data, found.dtype), (array.address, np.dtype(code)))
                self.assertFalse(found.flags.writeable)
                self.assert_same(found, J)

    def test_every_layout_holds_the_matrix(self):
        upper = np.triu(J) + np.diag(H)
        self.assert_same(self.model.view().Q.numpy(), upper[np.triu_indices(37)])
        self.assert_same(self.model.view("upper", np.int16).Q.numpy(), upper)
        symmetric = self.model.view("symmetric", "auto")
        self.assertEqual(symmetric.dtype, np.int8)
        self.assert_same(symmetric.h.numpy(), H)
        padded = symmetric.padded.numpy()
        self.assertTrue(padded.flags.c_contiguous)
        self.assert_same(padded, np.pad(J, [(0, 0), (0, padded.shape[1] - 37)]))
        self.assert_same(self.model.table("Q", "i32").numpy(), Q)
        with self.assertRaisesRegex(AttributeError, "h belongs to the layout symmetric or csr"):
            _ = self.model.view().h

    def test_shards_stack_up_to_the_matrix(self):
        def cut(layout):
            return [self.model.view(layout, rows=rows) for rows in self.model.shards(5, layout)]

        upper = np.triu(J) + np.diag(H)
        packed = np.concatenate([np.from_dlpack(view.Q) for view in cut("packed")])
        self.assert_same(packed, upper[np.triu_indices(37)])
        self.assert_same(np.vstack([np.from_dlpack(view.Q) for view in cut("upper")]), upper)
        self.assert_same(np.vstack([np.from_dlpack(view.J) for view in cut("symmetric")]), J)
        self.assert_same(np.vstack([view.padded.numpy() for view in cut("symmetric")])[:, :37], J)
        self.assert_same(np.vstack([view.to_scipy().toarray() for view in cut("csr")]), J)
        self.assert_same(np.concatenate([view.h.numpy() for view in cut("csr")]), H)
        self.assert_same(self.model.table("Q", rows=range(3, 9)).numpy(), Q[3:9])

    def test_a_shard_says_which_rows_it_holds(self):
        view = self.model.view("csr", rows=range(4, 4), copy=True)
        self.assertEqual((view.rows.start, view.to_scipy().shape), (4, (0, 37)))
        self.assertIn("rows 4:4 of 37 bits", repr(view))
        self.assertEqual(self.model.view().rows, range(37))
        self.assertCountEqual([v.rows for v in self.model.describe().views], [range(4, 4), None])
        for rows in (range(0, 8, 2), (0, 8), range(-1, 8), range(38), range(5, 4)):
            with self.assertRaises(qog.InvalidError):
                self.model.view(rows=rows)

    def test_csr_shares_its_values_and_columns_with_scipy(self):
        for density in (0, 0.01, 0.3):
            q, j, h = random_qubo(50, density=density)
            view = self.server.load(q).view("csr", "f32")
            matrix = view.to_scipy()
            self.assert_same(matrix.toarray(), j)
            self.assert_same((matrix.T @ matrix).toarray(), j.T @ j)
            self.assert_same(view.h.numpy(), h)
            if density:
                self.assertEqual(matrix.data.ctypes.data, view.values.address)
                self.assertEqual(matrix.indices.ctypes.data, view.column.address)
        with self.assertRaisesRegex(qog.LimitError, "SciPy has no sparse matrices of float16"):
            self.model.view("csr", "f16").to_scipy()

    def test_an_array_keeps_its_lease_whatever_is_closed(self):
        takers = (np.from_dlpack, np.asarray, memoryview, lambda array: array)
        for take in takers:
            with self.server.load(Q) as model, model.view("symmetric") as view:
                held = take(view.J)
            del model, view
            self.assertEqual(self.leases(), 1)
            self.assert_same(np.asarray(held), J)
            del held
            self.assertEqual(self.leases(), 0)

    def test_an_array_outlives_its_connection_and_then_ends_a_private_server(self):
        with qog.connect(start="private", backend="cpu") as server:
            process = f"/proc/{server.status().pid}/stat"
            held = np.from_dlpack(server.load(Q).view("symmetric").J)
        self.assert_same(held, J)
        open(process).close()
        del held
        self.assertRaises(FileNotFoundError, open, process)

    def test_a_capsule_that_nobody_takes_gives_its_lease_back(self):
        for version, name in ((None, "dltensor"), ((0, 8), "dltensor"), ((1, 2), "_versioned")):
            capsule = self.model.view().Q.__dlpack__(max_version=version)
            self.assertIn(f'{name}"', repr(capsule))
            self.assertEqual(self.leases(), 1)
            del capsule
            self.assertEqual(self.leases(), 0)

    def test_an_unversioned_capsule_holds_the_same_array(self):
        array = self.model.view("symmetric", "i16").J

        class Old:
            __dlpack_device__ = array.__dlpack_device__

            def __dlpack__(self, stream=None):
                return array.__dlpack__(stream=stream)

        self.assert_same(np.from_dlpack(Old()), J)

    def test_a_deleter_runs_on_another_thread_without_the_gil(self):
        capsule = self.model.view().Q.__dlpack__(max_version=(1, 0))
        tensor = open_capsule(capsule)
        CAPSULES.PyCapsule_SetName(ctypes.py_object(capsule), TAKEN)
        del capsule
        self.assertEqual(self.leases(), 1)
        deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(tensor[2])
        thread = threading.Thread(target=deleter, args=[ctypes.addressof(tensor)])
        thread.start()
        thread.join()
        self.assertEqual(self.leases(), 0)

    def test_a_capsule_says_whether_it_is_read_only_or_a_copy(self):
        array = self.model.view().Q
        for copy, flags in ((None, 1), (False, 1), (True, 2)):
            capsule = array.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=copy)
            self.assertEqual(open_capsule(capsule)[3], flags)
            self.assertEqual(open_capsule(capsule)[4] == array.address, not copy)
        self.assertRaises(BufferError, array.__dlpack__, dl_device=(2, 0))
        self.assertRaises(BufferError, array.__dlpack__, stream=5)
        self.assertFalse(hasattr(array, "__cuda_array_interface__"))

    def test_a_copy_is_writable_and_holds_no_lease(self):
        view = self.model.view("symmetric", copy=True)
        own = [view.J.numpy(), self.model.view("symmetric").J.copy().numpy()]
        self.assertEqual(self.leases(), 0)
        self.assert_same(view.h.numpy(), H)
        for array in own:
            array += 1
            self.assert_same(array, J + 1)
        self.assert_same(self.model.view("symmetric").J.numpy(), J)

    def test_a_view_cannot_be_made_writable_or_pickled(self):
        view = self.model.view()
        self.assertRaises(ValueError, view.Q.numpy().setflags, write=True)
        for thing in (view, view.Q, self.model, self.server):
            self.assertRaisesRegex(TypeError, "belongs to one", pickle.dumps, thing)
        view.close()
        self.assertRaisesRegex(qog.InvalidError, "the view is closed", lambda: view.Q)

    def test_a_draft_becomes_a_model_and_later_writes_do_not_reach_it(self):
        q = random_qubo(5)[0]
        with self.server.draft(5, dtype="i32") as draft:
            cells = np.asarray(draft.Q)
            cells[:] = q
            model = draft.seal("drafted", constant=3)
            cells[:] = 0
        with model.draft("packed") as second:
            second.Q.numpy()[0] += 100
            amended = second.seal()
        self.assertEqual((model.name, amended.name), ("drafted", None))
        for x in all_states(5).astype(int):
            self.assertEqual(model.evaluate(x).energy, x @ q @ x + 3)
            self.assertEqual(amended.evaluate(x).energy, x @ q @ x + 3 + 100 * x[0])


if __name__ == "__main__":
    unittest.main()
