"""Tables from other libraries arrive as they are, and their labels come back as they were."""

import datetime
import enum
import unittest
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import qog
import scipy.sparse
from support import FOLDER, ITEMS, KNAPSACK, ServerTest, all_states

GRID = "data t[m, n]\nbinary x[m, n]\nminimize sum(i, j) t[i, j] * x[i, j]\n"
CELLS = np.array([[1, 0, 3], [0, 5, 100]])
Colour = enum.Enum("Colour", "RED")


class Twin:
    def __str__(self):
        return "twin"


LABELS = [
    1,
    "1",
    "1 (int)",
    (1, "a"),
    '[1,"a"]',
    frozenset([2]),
    None,
    "",
    "a\0b",
    "\udc80",
    "\xe9",
    "e\u0301",
]
LABELS += [datetime.date(2020, 1, 2), Colour.RED, Twin(), Twin(), 2.5]


class Tables(ServerTest):
    def arrived(self, table, dtype="f64"):
        return self.server.load(GRID, t=table).table("t", dtype).numpy()

    def test_any_type_and_order_of_array_arrives_whole(self):
        types = ["i1", "u1", "i2", ">u2", ">i4", "u4", "u8", "f2", ">f4", "g", object]
        tables = [*map(CELLS.astype, types), np.asfortranarray(CELLS), CELLS.tolist()]
        tables += [np.repeat(CELLS, 2, axis=1)[:, ::2], pd.DataFrame(CELLS).astype("Int64")]
        tables += [kind(CELLS) for kind in (scipy.sparse.csc_matrix, scipy.sparse.dok_array)]
        for table in tables:
            self.assert_same(self.arrived(table), CELLS)
        self.assert_same(self.arrived(CELLS > 2), CELLS > 2)
        for code in ("u1", "u2", "u4", "i8"):
            most = np.iinfo(code).max
            self.assert_same(self.arrived(np.array([[most]], code), "i64"), [[most]])
        self.assert_same(self.arrived([[Fraction(1, 4), Decimal("0.5")]]), [[0.25, 0.5]])

    def test_a_frame_of_integers_and_a_column_of_floats_keeps_both(self):
        self.assert_same(
            self.arrived(pd.DataFrame({"a": [1, 2], "b": [0.5, 3]})), [[1, 0.5], [2, 3]]
        )

    def test_what_is_not_a_table_of_numbers_is_refused_by_name(self):
        wrong = [[[1], [2, 3]], [["a"]], [[1j]], [[None]], np.ma.masked_equal(CELLS, 0), object()]
        wrong += [pd.DataFrame({"a": [1, None]}, dtype=object), {"a": [1, 2]}, [[2**70]]]
        for table in [*wrong, np.array([[2**63]], "u8")]:
            self.assertRaisesRegex(qog.Error, "table 't'", self.server.load, GRID, t=table)

    def test_frames_are_matched_by_label(self):
        cost = pd.DataFrame(CELLS, index=[20, 10], columns=["20", "10", "c"])
        source = GRID.replace("minimize", "data bonus[n]\nminimize sum(i, j) -bonus[j] * x[i, j] +")
        model = self.server.load(source, t=cost, bonus=pd.Series({"c": 4, "20": 2, "10": 0}))
        report = model.solve(solutions=1)
        self.assertEqual(report.objective, -4)
        self.assertEqual(report.labels["x"], ((20, 10), ("20", "10", "c")))
        self.assertEqual(report.to_pandas().loc[20, "c"], 1)
        self.assertEqual(report.to_dict()[10, "c"], 0)
        with self.assertRaisesRegex(qog.InvalidError, "label 'd'"):
            model.set(bonus={"d": 4, "20": 2, "10": 0})

    def test_any_hashable_label_comes_back_as_itself(self):
        worth = {label: k + 1 for k, label in enumerate(LABELS)}
        size = {label: int(k != 3) for k, label in enumerate(LABELS)}
        model = self.server.load(KNAPSACK, profit=worth, size=size).set(capacity=1)
        report = model.solve()
        self.assertEqual(report.chosen("take"), [LABELS[3], LABELS[-1]])
        for found in (
            report.labels["take"][0],
            model.bit_labels,
            model.describe().tables[0].labels[0],
        ):
            self.assertEqual(list(map(id, found[: len(LABELS)])), list(map(id, LABELS)))

    def test_labels_that_are_spelled_alike_are_still_matched_to_their_own_rows(self):
        worth = {label: k for k, label in enumerate(LABELS)}
        model = self.server.load(KNAPSACK, profit=worth, size=dict(reversed(worth.items())))
        self.assert_same(model.table("size").numpy(), range(len(LABELS)))

    def test_a_graph_has_the_cuts_that_networkx_gives_it(self):
        for seed, kind in enumerate((nx.Graph, nx.MultiGraph)):
            random, graph = np.random.default_rng(seed), kind()
            nodes = [(k % 2, k) for k in random.permutation(7).tolist()]
            graph.add_nodes_from(nodes)
            for u, v, weight in random.integers(0, 6, (14, 3)).tolist():
                graph.add_edge(nodes[u], nodes[v], **({"weight": weight - 2.5} if weight else {}))
            for result in self.server.load(graph, problem="maxcut").decode(all_states(7)):
                self.assertEqual(
                    result.objective, nx.cut_size(graph, result.chosen(), weight="weight")
                )
        self.assert_same(self.arrived(nx.DiGraph([("a", "b")])), [[0, 1], [0, 0]])
        self.assertRaisesRegex(qog.InvalidError, "not yet a problem", self.server.load, graph)

    def test_an_edge_that_weighs_nothing_is_an_edge_and_a_missing_one_is_not(self):
        graph = nx.MultiGraph(
            [(0, 1, {"weight": 0}), (2, 3, {"weight": 1}), (2, 3, {"weight": -1})]
        )
        for problem in ("independent-set", "clique", "vertex-cover"):
            model = self.server.load(graph, problem=problem)
            self.assertEqual([m.solve().objective for m in (model, model.set(edge=graph))], [2, 2])
        self.assertFalse(self.server.load(graph, problem="coloring", colors=1).solve().feasible)
        with self.assertRaisesRegex(qog.InvalidError, "no edge from"):
            self.server.load(nx.cycle_graph(4), problem="tsp")
        self.assertEqual(self.server.load(nx.complete_graph(4), problem="tsp").solve().objective, 4)

    def test_a_dict_of_pairs_is_a_square_table(self):
        model = self.server.load(problem="ising", J={("b", "a"): 2}, h={"a": 1, "b": 0})
        self.assertEqual(model.solve().to_dict("s"), {"a": -1, "b": 1})
        self.assertEqual(model.set(J={("b", "a"): -2}).solve().to_dict("s"), {"a": -1, "b": -1})

    def test_a_coupling_that_a_dict_has_in_both_orders_is_refused(self):
        with self.assertRaisesRegex(qog.InvalidError, "give the coupling once"):
            self.server.load(problem="ising", J={(0, 1): 1, (1, 0): 1})

    def test_an_integer_among_floats_is_not_rounded(self):
        rows = [[2**60 + 1, 0.5], [0, 1.0]]
        frame = pd.DataFrame({0: [2**60 + 1, 0], 1: [0.5, 1.0]})
        for table in (rows, frame, np.array(rows, object), {(0, 0): 2**60 + 1, (0, 1): 0.5}):
            self.assertRaisesRegex(qog.InvalidError, "no float holds", self.server.load, table)
        self.assertEqual(self.server.load([[2**60, 0.5], [0, 1e30]]).evaluate("10").energy, 2**60)

    def test_a_violation_names_the_users_own_nodes(self):
        model = self.server.load(nx.Graph([((0, 1), 7)]), problem="coloring", colors=1)
        self.assertEqual(model.evaluate([1, 1]).violations[0].labels, ((0, 1), 7, None))

    def test_a_number_is_a_parameter_or_a_table_as_the_source_declares(self):
        model = self.server.load(problem="knapsack", capacity=np.int32(10), penalty=50.5, **ITEMS)
        self.assertEqual(
            (model.solve().objective, model.describe().params), (20, {"penalty": 50.5})
        )
        self.assertEqual(model.set(capacity=7, penalty="auto").solve().objective, 15)
        self.assertRaisesRegex(qog.InvalidError, "capacty", model.set, capacty=7)

    def test_files_and_objects_mix_and_a_recipe_can_be_loaded_twice(self):
        path = FOLDER / "items.csv"
        path.write_text("item,kg\n3,7\n2,3\n1,4\n")
        profit = pd.Series([9, 6, 11], index=[1, 2, 3])
        recipe = qog.Recipe(KNAPSACK, profit=profit, data={"size": f"{path}:kg"})
        for version in (1, 2):
            model = self.server.load(recipe, "mixed")
            self.assertEqual((model.version, model.solve().chosen("take")), (version, [2, 3]))
        self.assertEqual(self.server.open("mixed").best().chosen("take"), ["2", "3"])
        self.assertEqual(self.server.load([[2]], maximize=True).solve().objective, 2)


class Orders(ServerTest):
    """Each cell of a table is made from its labels, so one that is out of place shows."""

    SOURCE = "data a[n]\ndata b[n]\ndata d[n, n]\nbinary x[n]\n"
    WORTH = {"A": 1, "B": 2, "C": 3}  # noqa: RUF012

    def vector(self, order):
        return {label: self.WORTH[label] for label in order}

    def square(self, order):
        return np.array([[10 * self.WORTH[i] + self.WORTH[j] for j in order] for i in order])

    def check(self, model):
        order = model.describe().variables[0].labels[0]
        for name in "ab":
            self.assertEqual(model.table(name).numpy().tolist(), [self.WORTH[k] for k in order])
        np.testing.assert_array_equal(model.table("d"), self.square(order))
        return model

    def test_a_header_alone_orders_the_rows_of_a_square_table_too(self):
        pd.DataFrame(self.square("ABC"), columns=list("ABC")).to_csv(FOLDER / "d.csv", index=False)
        tables = {"a": self.vector("CAB"), "b": [3, 1, 2], "d": FOLDER / "d.csv"}
        model = self.check(self.server.load(self.SOURCE, **tables))
        self.check(model.set(a=self.vector("BCA")))

    def test_tables_without_labels_keep_their_order_when_the_labels_are_shuffled(self):
        for d in self.square("ABC"), scipy.sparse.coo_array(self.square("ABC")):
            model = self.server.load(self.SOURCE, a=self.vector("ABC"), b=[[1], [2], [3]], d=d)
            self.check(self.check(model.set(a=self.vector("CAB"))).set(a=self.vector("BAC")))
            self.check(model.set(a=self.vector("CAB"), b=[3, 1, 2]))
            renamed = model.set(a={"P": 1, "Q": 2, "R": 3})
            np.testing.assert_array_equal(renamed.table("d"), self.square("ABC"))

    def test_a_dict_of_positions_agrees_with_the_arrays_beside_it(self):
        model = self.server.load(self.SOURCE, a={2: 3, 0: 1, 1: 2}, b=[1, 2, 3], d=np.eye(3))
        np.testing.assert_array_equal(model.table("a"), model.table("b"))

    def test_facilities_and_sites_have_labels_of_their_own(self):
        rooms, towns = ["lab", "shop", "store"], ["Ayr", "Bath", "Cork"]
        flow = pd.DataFrame([[0, 9, 1], [0, 0, 0], [0, 0, 0]], rooms, rooms)
        distance = pd.DataFrame([[0, 7, 8], [9, 0, 6], [5, 1, 0]], towns, towns)
        model = self.server.load(problem="qap", flow=flow, distance=distance)
        placed = {"lab": "Cork", "shop": "Bath", "store": "Ayr"}
        self.assertEqual(dict(model.solve("exact").chosen()), placed)
        self.assertRaisesRegex(qog.InvalidError, "differ in size", model.set, flow=np.eye(2))

    def test_ids_from_zero_are_matched_whichever_file_is_read_first(self):
        (FOLDER / "a.csv").write_text("id,v\n0,1\n1,2\n2,3\n")
        (FOLDER / "b.csv").write_text("id,v\n2,3\n0,1\n1,2\n")
        files = {name: FOLDER / f"{name}.csv" for name in "ab"}
        model = self.server.load("data a[n]\ndata b[n]\n", **files)
        np.testing.assert_array_equal(model.table("a"), model.table("b"))

    def test_positions_beside_shuffled_ids_get_a_warning(self):
        tables = {"a": [1, 2, 3], "b": [1, 2, 3], "d": np.eye(3)}
        model = self.server.load(self.SOURCE, **tables).set(a=pd.Series([1, 2, 3]))
        self.assertEqual(model.set(a=pd.Series([3, 1, 2], [2, 0, 1])).describe().warnings, ())
        with self.assertWarnsRegex(qog.QogWarning, "'b' has no labels.*'a', which starts 3, 1"):
            self.server.load(self.SOURCE, **tables).set(a=pd.Series([3, 1, 2], [3, 1, 2]))

    def test_a_new_table_without_labels_is_in_the_order_of_the_model(self):
        tables = {"a": self.vector("ABC"), "b": self.vector("CAB"), "d": self.square("ABC")}
        self.check(self.server.load(self.SOURCE, **tables).set(a=[1, 2, 3]))


if __name__ == "__main__":
    unittest.main()
