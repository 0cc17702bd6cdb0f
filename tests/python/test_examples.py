"""The examples run. PyTorch's is in test_libraries.py."""

import sys
import unittest

from support import ROOT, ServerTest, output_of


def run_example(name):
    return output_of([sys.executable, ROOT / "examples/python" / name]).splitlines()


class Examples(ServerTest):
    shared = True

    def test_the_sweep_finds_weights_that_are_too_small_and_enough(self):
        verdicts = [line.partition(": ")[2] for line in run_example("penalty_sweep.py")[1:]]
        self.assertEqual((verdicts[0], verdicts[-1]), ("too small", "enough"))

    def test_samples_from_ocean_decode_to_the_optimum(self):
        self.assertEqual(run_example("dwave_round_trip.py")[-1], "profit 20: map rope tent")


if __name__ == "__main__":
    unittest.main()
