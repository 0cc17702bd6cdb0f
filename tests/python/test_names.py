"""Each key of a program's JSON is an attribute of the package's answer, with the same value."""

import json
import unittest

import qog
from support import ITEMS, KNAPSACK, PROGRAMS, ServerTest, ctl, output_of


class Names(ServerTest):
    shared = True

    def test_the_status_and_the_devices(self):
        self.assert_agrees(self.server.status(), ctl("status"))
        self.assert_agrees(qog.devices(), ctl("devices"))

    def test_the_built_in_problems(self):
        self.assert_agrees(list(qog.problems().values()), ctl("problems"))

    def test_a_model_before_and_after_it_has_views(self):
        model = self.server.load(KNAPSACK + "integer spare in 0..5\n", "shown", **ITEMS)
        self.assert_agrees(model.describe(), ctl("show", "shown"))
        held = model.view(), model.view("upper", rows=range(1, 3)), model.table("size")
        shown = ctl("show", "shown")
        self.assertEqual(len(shown["views"]), len(held))
        self.assert_agrees(model.describe(), shown)

    def compare_searches(self, model, method):
        flags = ["--method", method, "--seed", "3", "--sweeps", "2", "--json"]
        told = json.loads(output_of([PROGRAMS / "qog-solve", model.name, *flags]))
        report = model.solve(method, seed=3, sweeps=2)
        self.assertEqual("".join(map(str, report.solution)) or None, told.pop("solution"))
        of_the_program = ("name", "version", "private", "ranks")
        self.assert_agrees(report, told, but=(*of_the_program, "seconds", "seconds_to_best"))

    def test_a_search(self):
        self.compare_searches(self.server.load(KNAPSACK, "sought", **ITEMS), "sa")

    def test_an_ant_colony(self):
        distance = [[abs(a - b) for b in range(5)] for a in range(5)]
        self.compare_searches(self.server.load(distance, "route", problem="tsp"), "aco")


if __name__ == "__main__":
    unittest.main()
