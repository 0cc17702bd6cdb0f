"""Conversions to and from dimod keep every energy, and the sampler behaves as Ocean's do."""

import itertools
import pickle
import unittest
import warnings

import dimod
import dimod.testing
import numpy as np
import pandas
import qog
from support import FOLDER, ITEMS, KNAPSACK, ServerTest, all_states

LABELS = ["a", 0, (1, ("b", 2)), "0", frozenset([3]), 7, "end", 2.5]
SAMPLER = qog.Sampler(start="private", backend="cpu")


def tearDownModule():
    SAMPLER.close()


def draw_bqm(random):
    labels = [LABELS[k] for k in random.permutation(len(LABELS))[: random.integers(0, 7)]]
    draw = random.normal if random.random() < 0.5 else lambda: int(random.integers(-9, 10))
    bqm = dimod.BQM(str(random.choice(["SPIN", "BINARY"])))
    bqm.offset = draw()
    bqm.add_linear_from((label, draw()) for label in labels)
    pairs = (pair for pair in itertools.permutations(labels, 2) if random.random() < 0.3)
    bqm.add_quadratic_from((u, v, draw()) for u, v in pairs)
    return bqm


def draw_cqm(random, linear_penalties=False):
    makers = [dimod.Binary, dimod.Spin, lambda v: dimod.Integer(v, lower_bound=-1, upper_bound=2)]
    kinds = random.integers(0, random.integers(1, 4), 3)
    variables = [makers[kind](LABELS[k]) for k, kind in enumerate(kinds)]
    unit = random.choice([1, 0.5])

    def expression(products):
        terms = [*variables, *(variables[i] * variables[j] for i, j in products)]
        factors = (random.integers(-2, 3, len(terms) + 1) * unit).tolist()
        return dimod.quicksum(f * term for f, term in zip(factors, [*terms, 1], strict=True))

    cqm = dimod.CQM()
    cqm.set_objective(expression(random.integers(0, 3, (2, 2))))
    for k in range(random.integers(0, 3)):
        is_soft = kinds.max() < 2 and random.random() < 0.4  # dimod's rule: no integers
        soft = {"weight": 1.5, "penalty": "quadratic"} if is_soft else {}
        if linear_penalties and random.random() < 0.7:
            soft = {"weight": 0.75}
        left = expression(random.integers(0, 3, (int(random.random() < 0.3), 2)))
        sense = str(random.choice(["<=", ">=", "=="]))
        cqm.add_constraint(left, sense, float(random.integers(-1, 3)), ("row", k), **soft)
    return cqm


class Conversions(ServerTest):
    def test_a_binary_model_keeps_its_energies_on_the_way_in_and_out(self):
        for seed in range(60):
            bqm = draw_bqm(np.random.default_rng(seed))
            model, labels = self.server.load(bqm), list(bqm.variables)
            states = all_states(len(labels)).astype(np.int8)
            values = 2 * states - 1 if bqm.vartype is dimod.SPIN else states
            expected = bqm.energies((values, labels)) if labels else [bqm.offset]
            samples = dimod.SampleSet.from_samples(
                (values[:, ::-1], labels[::-1]), bqm.vartype, expected, sort_labels=False
            )
            with self.subTest(seed=seed):
                energies = [result.energy for result in model.decode(samples)]
                np.testing.assert_allclose(energies, expected, atol=1e-12, equal_nan=False)
                back = model.to_bqm()
                self.assertEqual((back.vartype, list(back.variables)), (bqm.vartype, labels))
                energies = back.energies((values, labels)) if labels else [back.offset]
                np.testing.assert_allclose(energies, expected, atol=1e-12, equal_nan=False)

    def test_a_constrained_model_keeps_its_objective_feasibility_and_optimum(self):
        outcomes = set()
        for seed in range(60):
            cqm = draw_cqm(np.random.default_rng(seed))
            rows = list(dimod.ExactCQMSolver().sample_cqm(cqm).data())
            with self.subTest(seed=seed), warnings.catch_warnings():
                warnings.simplefilter("ignore", qog.QogWarning)
                outcomes.add(self.check_cqm(cqm, rows))
        self.assertEqual(outcomes, {True, False})

    def check_cqm(self, cqm, rows):
        model, feasible = self.server.load(cqm), [row.energy for row in rows if row.is_feasible]
        declared = model.describe().variables[0].bits
        states = np.pad(all_states(declared), [(0, 0), (0, model.bits - declared)])
        found = {
            (frozenset(r.to_dict().items()), r.objective, r.feasible) for r in model.decode(states)
        }
        expected = {(frozenset(r.sample.items()), r.energy, r.is_feasible) for r in rows}
        self.assertEqual(found, expected)
        if feasible and model.bits <= 24:
            self.assertEqual(model.solve("exact").energy, min(feasible))
        return bool(feasible)

    def test_a_linear_penalty_gives_each_state_dimods_energy_at_best(self):
        checked = 0
        for seed in range(50):
            cqm = draw_cqm(np.random.default_rng(seed), linear_penalties=True)
            with self.subTest(seed=seed), warnings.catch_warnings():
                warnings.simplefilter("ignore", qog.QogWarning)
                model = self.server.load(cqm)
                if model.bits > 10 or not cqm.num_soft_constraints():
                    continue
                least = {}
                for r in sorted(model.decode(all_states(model.bits)), key=lambda r: -r.energy):
                    if r.feasible:
                        least[frozenset(r.to_dict().items())] = (r.energy, r.objective)
                rows = dimod.ExactCQMSolver().sample_cqm(cqm).data()
                expected = {
                    frozenset(r.sample.items()): (r.energy, r.energy) for r in rows if r.is_feasible
                }
                self.assertEqual(least, expected)
                checked += 1
        self.assertGreater(checked, 8)
        cqm = dimod.CQM()
        cqm.add_constraint(0.1 * dimod.Binary("x") >= 0.1 * 3, weight=10)
        self.assertEqual(self.server.load(cqm).solve().objective, 2)

    def test_a_quadratic_model_and_a_dict_of_pairs_are_sources(self):
        k = dimod.Integer("k", upper_bound=9)
        self.assertEqual(self.server.load(k * k - 6 * k).solve().to_dict(), {"k": 3})
        pairs = {("b", "b"): -1, ("b", "a"): 2, ("a", "b"): -5, ("c", "c"): 4}
        best = self.server.load(pairs).solve()
        self.assertEqual((best.energy, best.to_dict()), (-4, {"a": 1, "b": 1, "c": 0}))
        self.assertEqual(self.server.load({(1, 1): 5, (0, 0): 7}).evaluate("10").energy, 7)
        self.assertRaisesRegex(qog.InvalidError, r"\(row, column\)", self.server.load, {"a": 1})

    def test_an_integer_with_no_bound_gets_a_warning(self):
        with self.assertWarnsRegex(qog.QogWarning, "'k' has no upper bound"):
            qog.Recipe(dimod.Integer("k"))

    def test_samples_with_labels_are_matched_by_them_in_any_order(self):
        model = self.server.load(dimod.BQM({"b": 1, "a": 2}, {}, 0, "BINARY"))
        row = {"a": 1, "b": 0}
        samples = dimod.SampleSet.from_samples(row, "BINARY", 2)
        frame = samples.to_pandas_dataframe().assign(note="text")
        for given in (pandas.Series(row), frame, samples.first, samples.samples(), [samples.first]):
            self.assertEqual(model.evaluate(given).energy, 2)
        self.assertEqual(model.evaluate(pandas.DataFrame([[0, 1]])).energy, 2)
        self.assertRaisesRegex(qog.InvalidError, "lack 'b'", model.evaluate, frame[["a", "energy"]])

    def test_a_violation_names_the_constraints_own_label(self):
        cqm = dimod.CQM()
        cqm.add_discrete("abc", label=("one", 1))
        self.assertEqual(self.server.load(cqm).evaluate("110").violations[0].labels, (("one", 1),))

    def test_what_no_qubo_holds_is_refused_with_the_remedy(self):
        x, y = dimod.Binaries("xy")
        for row, options, words in (
            (dimod.Real("r") <= 1, {}, "'r' is continuous"),
            (x / 3 + y <= 1, {"weight": 2}, "more than 6 decimals.*penalty='quadratic'"),
            (np.pi * x + y <= 2, {}, "^constraint 'c0_row'.* resolution=1e-4"),
        ):
            cqm = dimod.CQM()
            cqm.add_constraint(row, label="row", **options)
            self.assertRaisesRegex(qog.Error, words, self.server.load, cqm)
        self.assertFalse(self.server.load(cqm, resolution=0.01).solve().values["x"][0])

    def test_a_maximising_model_goes_out_with_its_slack_and_its_samples_come_back(self):
        model = self.server.load(KNAPSACK, **ITEMS)
        with self.assertWarns(qog.Notice):
            model.export(FOLDER / "sack.bqm")
        with open(FOLDER / "sack.bqm", "rb") as file:
            exported = dimod.BQM.from_file(file)
        self.assertTrue(exported.is_almost_equal(model.to_bqm()))
        samples = dimod.ExactSolver().sample(model.to_bqm("SPIN"))
        self.assert_same([r.energy for r in model.decode(samples)], samples.record.energy)
        best = model.submit(samples)
        self.assertEqual((best.objective, best.chosen("take")), (20, ["map", "rope", "tent"]))
        self.assertEqual(samples.first.energy, -20)

    def test_a_label_that_repeats_still_gives_each_bit_a_variable(self):
        frame = pandas.DataFrame(np.diag([1, 2]), ["a", "a"], ["a", "a"])
        self.assertEqual(list(self.server.load(frame).to_bqm().linear.values()), [1, 2])

    def test_samples_of_an_exported_file_are_matched_though_it_retyped_their_labels(self):
        model = self.server.load(dimod.BQM({"1": 1, "0": -2}, {}, 0, "BINARY"))
        self.assertEqual(model.evaluate({0: 1, 1: 0}).energy, -2)


@dimod.testing.load_sampler_bqm_tests(SAMPLER)
class Sampler(unittest.TestCase):
    bqm = dimod.generators.ran_r(3, 10, seed=4).relabel_variables(dict(enumerate(LABELS[2:5])))
    lowest = dimod.ExactSolver().sample(bqm).first.energy

    def test_it_has_the_interface_of_a_sampler(self):
        dimod.testing.assert_sampler_api(SAMPLER)
        with self.assertWarns(dimod.exceptions.SamplerUnknownArgWarning):
            SAMPLER.sample(self.bqm, chain_strength=2)

    def test_it_gives_as_many_reads_as_asked_and_a_seed_repeats_them(self):
        first, again = (SAMPLER.sample(self.bqm, num_reads=70, num_sweeps=3, seed=5) for _ in "12")
        self.assertEqual((len(first), first.info["sweeps"]), (70, 3))
        self.assertEqual(first.record.sample.tolist(), again.record.sample.tolist())
        self.assertGreater(len(first.aggregate()), 1)
        self.assertEqual(SAMPLER.sample(self.bqm, num_reads=20, seed=1).first.energy, self.lowest)

    def test_a_search_gives_the_best_distinct_solutions(self):
        found = SAMPLER.sample(self.bqm, method="exact", num_reads=5)
        every = sorted(dimod.ExactSolver().sample(self.bqm).record.energy)
        self.assertEqual(found.record.energy.tolist(), every[:5])

    def test_an_initial_state_is_matched_by_label(self):
        bqm = dimod.generators.ran_r(1, 60, seed=1)
        good = SAMPLER.sample(bqm, num_reads=8, seed=1).first
        start = dict(reversed(list(good.sample.items())))
        kept = SAMPLER.sample(bqm, initial_states=start, num_sweeps=1, temperature=1e-6)
        self.assertLessEqual(kept.first.energy, good.energy)

    def test_oceans_keywords_have_their_meaning(self):
        states = SAMPLER.sample(self.bqm, num_reads=3, num_sweeps=1)
        self.assertEqual(len(SAMPLER.sample(self.bqm, initial_states=states, num_sweeps=1)), 3)
        self.assertEqual(SAMPLER.sample(self.bqm, method="tabu", timeout=5).info["end"], "time")
        found = SAMPLER.sample(self.bqm, method="tabu", energy_threshold=self.lowest, timeout=1e5)
        self.assertEqual((found.info["end"], found.first.energy), ("target", self.lowest))

    def test_a_wrong_argument_is_refused_with_the_remedy(self):
        self.assertRaisesRegex(TypeError, "use sample_cqm", SAMPLER.sample, dimod.CQM())
        self.assertRaisesRegex(TypeError, "use sample$", SAMPLER.sample_cqm, self.bqm)
        for words, options in (("is 0", {"num_sweeps": 0}), ("lacks", {"initial_states": {3: 1}})):
            self.assertRaisesRegex(qog.InvalidError, words, SAMPLER.sample, self.bqm, **options)

    def test_it_goes_on_after_the_server_that_it_found_has_stopped(self):
        with qog.connect(backend="cpu", state_dir="none") as server:
            sampler = qog.Sampler(backend="cpu")
            try:
                sampler.sample(self.bqm, num_sweeps=1)
            finally:
                server.stop()
        with sampler:
            self.assertEqual(sampler.sample(self.bqm, method="exact").first.energy, self.lowest)

    def test_it_samples_constrained_models_and_survives_pickling(self):
        cqm = dimod.generators.random_knapsack(6, seed=2)
        best = dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible).first
        with pickle.loads(pickle.dumps(SAMPLER)) as sampler:
            found = sampler.sample_cqm(cqm).first
        self.assertEqual((found.energy, found.is_feasible), (best.energy, True))


if __name__ == "__main__":
    unittest.main()
