"""The examples run, and so does the code in the manual. PyTorch's are in test_libraries.py."""

import re
import sys
import unittest

from support import FOLDER, ROOT, ServerTest, output_of, python_command


def run_example(name):
    return output_of([sys.executable, ROOT / "examples/python" / name]).splitlines()


class Examples(ServerTest):
    shared = True

    def test_the_sweep_finds_weights_that_are_too_small_and_enough(self):
        verdicts = [line.partition(": ")[2] for line in run_example("penalty_sweep.py")[1:]]
        self.assertEqual((verdicts[0], verdicts[-1]), ("too small", "enough"))

    def test_samples_from_ocean_decode_to_the_optimum(self):
        self.assertEqual(run_example("dwave_round_trip.py")[-1], "profit 20: map rope tent")

    def test_the_manuals_code_prints_what_its_comments_say(self):
        blocks = re.findall("```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        code = "".join(block for block in blocks if "torch" not in block and "cupy" not in block)
        promised = re.findall(r"print\(.*\)  +# (.*)", code)
        self.assertGreater(len(promised), 2)
        self.assertEqual(output_of(python_command(code), cwd=FOLDER).splitlines(), promised)


if __name__ == "__main__":
    unittest.main()
