"""The ant colony from Python, and tours as files."""

import unittest
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import qog
from support import FOLDER, ServerTest

N = 40
ORDER = np.random.default_rng(5).permutation(N)
ANGLES = 2 * np.pi * np.argsort(ORDER) / N
PLACES = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
DISTANCES = np.linalg.norm(PLACES[:, None] - PLACES, axis=2)
SHORTEST = 2 * N * np.sin(np.pi / N)
BLIND = {"alpha": 0, "beta": 0, "local_search": False, "ants": 3, "sweeps": 2}


class Tours(ServerTest):
    def test_a_tour_has_its_length_and_its_cities_own_labels(self):
        names = [("town", k) if k % 2 else 100 + k for k in range(N)]
        index = pd.Index(names, tupleize_cols=False)
        table = pd.DataFrame(DISTANCES, index, index)
        model = self.server.load(problem="tsp", name="ring", distance=table)
        self.assertEqual(model.describe().tour_table, "distance")
        report = model.solve(stagnation=3, candidates=10, rho=0.25)
        self.assertEqual((report.method, report.end), ("aco", "stagnation"))
        self.assertEqual((report.candidates, report.rho, report.solution.size), (10, 0.25, 0))
        self.assertAlmostEqual(report.objective, SHORTEST, 12)
        self.assertAlmostEqual(DISTANCES[report.tour, np.roll(report.tour, -1)].sum(), SHORTEST, 12)
        self.assertEqual(report.labels["tour"][0], tuple(names[city] for city in report.tour))
        self.assertEqual(model.best().tour, report.tour)

    def test_a_start_or_a_suggestion_is_taken_up(self):
        model = self.server.load(problem="tsp", distance=DISTANCES, private=True)
        self.assertGreater(model.solve(**BLIND).objective, 2 * SHORTEST)
        started = model.solve(start_tour=ORDER, **BLIND)
        model.write_tour(FOLDER / "ring.tour", started)
        self.assertEqual(model.read_tour(FOLDER / "ring.tour"), started.tour)
        for options in (
            {"start": started},
            {"start_tour": FOLDER / "ring.tour"},
            {"progress": lambda progress: progress.suggest_tour(ORDER)},
        ):
            self.assertAlmostEqual(model.solve(**options, **BLIND).objective, SHORTEST, 12)
        for wrong in (ORDER[1:], ORDER + 1, ORDER + 0.5, [0] * N):
            self.assertRaises(qog.InvalidError, model.solve, start_tour=wrong)

    def test_a_given_tour_is_measured_in_its_own_direction(self):
        uphill = np.random.default_rng(6).integers(1, 1000, (N, N))
        model = self.server.load(problem="tsp", distance=uphill, private=True)
        for tour in (ORDER, ORDER[::-1]):
            result = model.evaluate_tour(tour)
            self.assertEqual(result.objective, uphill[tour, np.roll(tour, -1)].sum())
            self.assertEqual(result.tour, np.roll(tour, -np.argmin(tour)).tolist())
        self.assertRaises(qog.InvalidError, model.evaluate_tour, [0] * N)

    def test_the_diagonal_needs_no_numbers(self):
        gapped = DISTANCES + np.diag(np.full(N, np.inf))
        pd.DataFrame(gapped).replace(np.inf, np.nan).to_csv(FOLDER / "gapped.csv")
        model = self.server.load(problem="tsp", distance=gapped, private=True)
        for same in (model, model.set(distance=FOLDER / "gapped.csv")):
            np.testing.assert_array_equal(same.table("distance"), DISTANCES)
        self.assertEqual(gapped[0, 0], np.inf)
        gapped[0, 1] = np.inf
        self.assertRaises(qog.InvalidError, model.set, distance=gapped)

    def test_distances_in_one_triangle_alone_get_a_warning(self):
        for half in np.triu(DISTANCES), np.tril(DISTANCES):
            with self.assertWarnsRegex(qog.QogWarning, "0 on one side of its diagonal"):
                self.server.load(problem="tsp", distance=half)
        self.assertEqual(self.server.load(DISTANCES, problem="tsp").describe().warnings, ())

    def test_a_route_is_drawn_as_well_formed_svg(self):
        source = qog.problems()["tsp"].source + "data display[n, 2]\n"
        model = self.server.load(source, distance=DISTANCES, display=PLACES, private=True)
        model.plot_tour(FOLDER / "ring.svg", ORDER, title="</svg> & \x01")
        picture = ET.parse(FOLDER / "ring.svg")
        self.assertEqual(picture.find("{*}text").text, "</svg> & \ufffd")
        self.assertEqual(len(picture.find("{*}polygon").get("points").split()), N)


if __name__ == "__main__":
    unittest.main()
