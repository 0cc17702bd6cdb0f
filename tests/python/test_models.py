"""The package does what the programs do, and agrees with them."""

import html.parser
import itertools
import json
import os
import pickle
import unittest
import warnings

import numpy as np
import qog
from support import (
    FOLDER,
    ITEMS,
    KNAPSACK,
    PROGRAMS,
    ROOT,
    ServerTest,
    all_states,
    ctl,
    output_of,
    python_command,
    random_qubo,
    run,
)

MODELS = ROOT / "examples/models"


class Models(ServerTest):
    shared = True

    def test_the_main_job_is_a_few_lines(self):
        flow, distance = np.random.default_rng(2).integers(0, 9, (2, 4, 4))
        with qog.connect() as server:
            model = server.load(ROOT / "client/problems/qap.qog", flow=flow, distance=distance)
            self.assertIsNone(model.best())
            grid = np.arange(16).reshape(4, 4)
            self.assert_same(model.one_hot_groups, [*grid, *grid.T])
            model.submit(np.eye(4).ravel())
            report = model.solve(time=2)
        costs = {p: (flow * distance[np.ix_(p, p)]).sum() for p in itertools.permutations(range(4))}
        self.assertEqual(report.objective, min(costs.values()))
        self.assertEqual(costs[tuple(report.values["x"].argmax(axis=1))], report.objective)
        self.assertEqual(ctl("best", "qap")["objective"], report.objective)
        self.assertEqual((self.server.started, server.started), (True, False))

    def test_a_result_is_what_qogctl_reports(self):
        model = self.server.load(KNAPSACK, "sack", **ITEMS)
        result, told = model.evaluate("10100000"), ctl("eval", "sack", "--bits", "10100000")
        for key in ("energy", "objective", "feasible", "violation_count"):
            self.assertEqual(getattr(result, key), told[key])
        self.assertEqual({k: v.tolist() for k, v in result.values.items()}, told["values"])
        self.assertEqual(result.violations, (qog.Violation("fits", (), (), 1),))
        self.assertEqual(pickle.loads(pickle.dumps(result)).chosen("take"), ["map", "stove"])
        summary, shown = model.describe(weigh=True), ctl("show", "sack")
        for key in ("name", "version", "bits", "sense", "offset"):
            self.assertEqual(getattr(summary, key), shown[key])
            self.assertEqual(getattr(model, key), shown[key])
        self.assertEqual(summary.params, {"capacity": 10})
        self.assertEqual([v.kind for v in summary.variables], ["binary", "slack"])
        self.assertEqual(model.structure.term_weight.tolist(), [4, 3, 7, 3])

    def test_the_structure_lists_quotas(self):
        found = self.server.load("binary x[2, 3]\nfor (i) sum(j) x[i, j] == 2").structure
        lists = [found.quota_start, found.quota_bits, found.quota_total]
        self.assertEqual([a.tolist() for a in lists], [[0, 3, 6], [0, 1, 2, 3, 4, 5], [2, 2]])

    def test_whole_energies_keep_every_digit(self):
        model = self.server.load([[2**62 + 1]])
        self.assertEqual(model.evaluate([1]).energy, 2**62 + 1)

    def test_samples_come_in_every_form(self):
        model = self.server.load(KNAPSACK, **ITEMS)
        bits = np.array([1, 1, 0, 1, 0, 0, 0, 0])
        path = FOLDER / "solution.csv"
        model.write_solutions(path, bits)
        by_label = dict(reversed(list(zip(model.bit_labels, bits, strict=True))))
        forms = [bits, 2.0 * bits - 1, bits == 1, "11010000", path, f"@{path}", by_label]
        for form in [*forms, model.evaluate(bits), bits.tolist(), [bits]]:
            self.assert_same(model.evaluate(form).solution, bits)
        self.assertEqual([result.energy for result in model.decode(forms)], [-20] * len(forms))
        self.assertEqual(model.decode([]), [])
        wrong = (
            bits[1:],
            bits * 2,
            bits * 0.5,
            bits * 257,
            [-1, 0] * 4,
            [bits] * 2,
            {"map": 1},
            None,
        )
        for sample in wrong:
            self.assertRaises(qog.InvalidError, model.evaluate, sample)

    def test_the_pool_keeps_the_best_and_a_search_starts_from_it(self):
        q = random_qubo(9)[0]
        model, states = self.server.load(q), all_states(9).astype(int)
        energies = sorted(np.einsum("si,ij,sj->s", states, q, states))
        self.assertEqual(model.submit(states).energy, energies[0])
        self.assertEqual([result.energy for result in model.pool(5)], energies[:5])
        self.assertEqual(model.solve("sa", sweeps=1, replicas=1, start="best").energy, energies[0])
        report = model.solve("exact", solutions=4)
        self.assertEqual([result.energy for result in report.results], energies[:4])
        self.assertEqual((report.optimal, report.end, report.device), (True, "complete", None))

    def test_a_seed_gives_what_it_gives_qog_solve(self):
        model = self.server.load(random_qubo(80)[0], "seeded")
        flags = ["--method=sqa", "--seed=7", "--sweeps=2", "--replicas=3", "--trotters=4", "--json"]
        told = json.loads(output_of([PROGRAMS / "qog-solve", "seeded", *flags]))
        report = model.solve("sqa", seed=7, sweeps=2, replicas=3, trotters=4, keep_samples=True)
        self.assertEqual("".join(map(str, report.solution)), told["solution"])
        self.assertEqual((report.seed, report.trotters, report.samples.shape), (7, 4, (3, 80)))
        self.assertEqual(model.solve(time=1e5, target=0).end, "target")
        self.assertRaisesRegex(qog.InvalidError, "no float holds", model.solve, target=2**53 + 1)

    def test_set_makes_versions_that_watches_hear_of(self):
        with self.server.watch("heard") as one, self.server.watch() as every:
            first = self.server.load(KNAPSACK, "heard", **ITEMS)
            self.server.load([[1]], "other")
            second = first.set(capacity=3)
            self.assertEqual([r.objective for r in second.sweep("capacity", [4, 7])], [9, 15])
            second.submit("010000")
            self.assertIn(("heard", 2), [(m.name, m.version) for m in self.server.models()])
            self.assertEqual(self.server.open("heard@1").bits, first.bits)
            self.server.drop("heard")
            events = [(e.kind, e.version, e.objective) for e in itertools.islice(one, 4)]
            self.assertEqual(
                events[:3], [("version", 1, None), ("version", 2, None), ("solution", 2, 6)]
            )
            self.assertEqual((events[3][0], one.wait(0)), ("drop", None))
            self.assertEqual([next(every).name, next(every).name], ["heard", "other"])
        self.assertEqual(list(one), [])

    def test_a_refused_build_leaves_the_name_as_it_was(self):
        model, view = self.server.build([[300]], "built", layout="upper", dtype="i16")
        self.assertEqual((view.built, view.Q.numpy().tolist()), (True, [[300]]))
        self.assertEqual([(v.layout, v.leases) for v in model.describe().views], [("upper", 1)])
        self.assertEqual(model.describe().views[0].holders, (os.getpid(),))
        self.assertRaises(qog.LimitError, self.server.build, [[300]], "built", dtype="i8")
        self.assertEqual(self.server.open("built").version, 1)

    def test_files_go_in_and_out(self):
        model = self.server.load(MODELS / "teams.qog", days=MODELS / "teams.csv")
        self.assertEqual((model.name, model.solve().objective), ("teams", 84))
        shares = []
        model.export(FOLDER / "teams.bqm", progress=shares.append)
        self.assertEqual(shares[-1], 1)
        self.assertEqual(self.server.load(FOLDER / "teams.bqm", private=True).solve().energy, 84)
        with self.assertWarnsRegex(qog.QogWarning, "no place for") as caught:
            model.export(FOLDER / "teams.mtx")
        self.assertEqual(caught.filename, __file__)
        tour = self.server.load(ROOT / "tests/cases/triangle.tsp").solve().tour
        self.assertIn(tour, ([0, 1, 2], [0, 2, 1]))

    def test_an_overview_and_a_plot_show_the_matrix(self):
        _, j, h = random_qubo(6)
        model = self.server.load(np.triu(j) + np.diag(h), "drawn")
        tiles = (np.triu(j) + np.diag(h)).reshape(3, 2, 3, 2)
        self.assert_same(model.overview(3).high, tiles.max(axis=(1, 3), initial=0))
        model.plot(FOLDER / "ours.png")
        output_of([PROGRAMS / "qogctl", "plot", "drawn", "-o", FOLDER / "theirs.png"])
        self.assertEqual((FOLDER / "ours.png").read_bytes(), (FOLDER / "theirs.png").read_bytes())

    def test_the_lists_are_those_of_the_programs(self):
        self.assertEqual(self.server.status().pid, ctl("status")["pid"])
        self.assertEqual(qog.devices()[-1].backend, "cpu")
        self.assertEqual(
            qog.problems()["tsp"].source, (ROOT / "client/problems/tsp.qog").read_text()
        )
        self.assertEqual((qog.formats()["gset"].reads, qog.formats()["gset"].writes), (True, False))
        self.assertIn("exact", qog.methods())
        self.assertIn(qog.__version__, output_of([PROGRAMS / "qogctl", "--version"]))

    def test_a_started_server_has_its_models_again(self):
        for version in 1, 2:
            with qog.connect(FOLDER / "saver", backend="cpu", state_dir=FOLDER / "kept") as server:
                status, model = server.status(), server.load("binary x\nminimize x", "m")
                server.stop()
            self.assertEqual(model.version, version)
            self.assertEqual((status.state_dir, status.warnings), (str(FOLDER / "kept"), ()))

    def test_an_exception_carries_the_message_and_the_status_of_the_programs(self):
        with self.assertRaises(qog.NotFoundError) as caught:
            self.server.open("absent")
        done = run([PROGRAMS / "qogctl", "show", "absent"])
        self.assertIn(str(caught.exception), done.stderr)
        self.assertEqual(caught.exception.status, done.returncode)
        self.assertRaises(qog.NoServerError, qog.connect, FOLDER / "nobody", start="never")
        self.assertRaisesRegex(qog.InvalidError, ":2:", self.server.load, "binary x\nminimize y")

    def test_numbers_and_names_that_c_would_misread_are_refused(self):
        model = self.server.load([[1]])
        for options in ({"sweeps": 2**64 + 1}, {"threads": 2**32 + 1}, {"seed": -1}, {"time": 0}):
            self.assertRaises(qog.InvalidError, model.solve, "sa", **options)
        self.assertRaisesRegex(TypeError, "no option 'seconds'", model.solve, seconds=1)
        self.assertRaisesRegex(qog.InvalidError, "NUL", self.server.load, [[1]], "a\0b")
        self.assertRaisesRegex(qog.InvalidError, "not a layout", model.view, "lower")

    def test_a_models_warnings_are_pythons(self):
        with self.assertWarnsRegex(qog.QogWarning, "never"):
            self.server.load("binary x[2]\nnever: for (i where i > 5) x[i] == 1")

    def test_a_recipe_travels_as_bytes_and_as_a_pickle(self):
        recipe = qog.Recipe(KNAPSACK, profit={1: 7, (2, 3): 5}, size=[1, 1])
        packed = recipe.to_bytes()
        copies = (qog.Recipe.from_bytes(packed), pickle.loads(pickle.dumps(recipe)))
        for copy, labels in zip(copies, (("1", "[2,3]"), (1, (2, 3))), strict=True):
            best = self.server.load(copy).solve()
            self.assertEqual((best.objective, best.labels["take"]), (12, (labels,)))
        self.assertRaisesRegex(qog.InvalidError, "cut short", qog.Recipe.from_bytes, packed[:-1])

    def test_a_notebook_shows_labels_as_text(self):
        label, tags, texts = "<script>a&b</script>", set(), []
        model = self.server.load(KNAPSACK, "<b>", profit={label: 7}, size=[1])
        model.solve()
        parser = html.parser.HTMLParser()
        parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
        parser.feed(model._repr_html_())
        self.assertEqual(tags, {"div", "table", "tr", "th", "td"})
        self.assertLessEqual({label, "<b>", "take", "fits", "maximize", "7"}, set(texts))

    def test_no_cpp_library_is_loaded_that_could_shadow_anothers(self):
        needed = output_of(["ldd", *(PROGRAMS.parent / "lib").glob("libqog*.so")])
        self.assertIn("libc.so", needed)
        self.assertNotIn("libstdc++", needed)

    def test_only_numpy_is_imported(self):
        code = """
            import sys, qog
            qog.connect().load([[-1]]).solve()
            print(*{"scipy", "pandas", "networkx", "dimod", "torch", "numpy"} & set(sys.modules))
        """
        self.assertEqual(output_of(python_command(code)), "numpy\n")


if __name__ == "__main__":
    warnings.simplefilter("error", qog.QogWarning)
    unittest.main()
