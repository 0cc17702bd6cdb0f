"""qog.cluster."""

import json
import shutil
import sys
import unittest

import numpy as np
import pandas as pd
import qog
from support import FOLDER, PROGRAMS, ServerTest, output_of

TRUTH = np.repeat([0, 1, 2], [40, 30, 20])
POINTS = np.random.default_rng(1).normal(size=(90, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[TRUTH]


class Clustering(ServerTest):
    def test_an_array_in_any_order_gives_labels_and_trajectories(self):
        found = qog.cluster(np.asfortranarray(POINTS), server=self.server, tracks=10)
        np.testing.assert_array_equal(found.labels, TRUTH)
        np.testing.assert_array_equal(found.sizes, [40, 30, 20])
        np.testing.assert_allclose(found.centers, [[0, 0], [12, 0], [0, 12]], atol=1)
        np.testing.assert_array_equal(found.trajectories[0], POINTS[found.tracked])
        np.testing.assert_array_equal(found.trajectories[-1], found.ends[found.tracked])
        self.assertEqual(found.trajectories.shape, (found.frames + 1, 10, 2))
        self.assertAlmostEqual(sum(found.stages.values()), found.seconds)
        self.assertEqual(self.leases(), 0)

    def test_a_frame_a_file_and_the_program_agree(self):
        frame = pd.DataFrame(POINTS, [f"p{k}" for k in range(90)], ["x", "y"]).assign(note="text")
        source, labels, plot = (FOLDER / name for name in ("in.csv", "out.csv", "out.png"))
        frame.to_csv(source)
        found = qog.cluster(frame, columns=["x", "y"], output=labels, plot=plot)
        self.assertEqual(
            pd.read_csv(labels, index_col="point").cluster.to_dict(),
            dict(zip(frame.index, TRUTH, strict=True)),
        )
        self.assertEqual(plot.read_bytes()[1:4], b"PNG")
        with self.assertRaisesRegex(qog.InvalidError, "is an input"):
            qog.cluster(source, server=self.server, output=f"{FOLDER}/./in.csv")
        with self.assertWarnsRegex(qog.Notice, "leaving out column"):
            read = qog.cluster(source, server=self.server)
        told = json.loads(output_of([PROGRAMS / "qog-cluster", source, "--json"]))
        self.assertEqual((read.columns, read.rows), (("x", "y"), tuple(frame.index)))
        self.assertEqual(found.sigma, told["sigma"])
        self.assert_agrees(read, told, but=("seconds", "stages", "centers"))
        np.testing.assert_allclose(read.centers, told["centers"], atol=1e-6)
        with self.assertRaisesRegex(qog.InvalidError, "'note' does not hold numbers"):
            qog.cluster(frame, server=self.server)

    def test_bad_points_are_refused_and_progress_can_cancel(self):
        for points, cause in (
            ([[0, 1], [2, np.nan], [4, 5]], "point 1 has nan"),
            (POINTS + 1j, "real numbers"),
            (np.ma.masked_less(POINTS, 0), "full table"),
            ([], "too few points"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(qog.InvalidError, cause):
                qog.cluster(points, server=self.server)
        with self.assertRaisesRegex(qog.Error, "interrupted"):
            qog.cluster(POINTS, server=self.server, progress=lambda done: False)

    def test_without_its_library_the_package_loads_and_says_so(self):
        bare = FOLDER / "bare"
        ignore = shutil.ignore_patterns("*cluster*")
        shutil.copytree(PROGRAMS.parent / "lib", bare, symlinks=True, ignore=ignore)
        script = "import qog\ntry: qog.cluster([1, 2, 3])\nexcept qog.LimitError as e: print(e)"
        command = ["env", f"QOG_LIBRARY_DIR={bare}", sys.executable, "-c", script]
        self.assertIn("clustering is not built", output_of(command))


if __name__ == "__main__":
    unittest.main()
