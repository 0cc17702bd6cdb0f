/* Files through the server and back: the cost templates, tables with labels, and export. */
#include "ctl.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *write_conf(const char *type, const char *base, int seed) {
    return qog_test_write("m.conf",
                          qog_test_format("resources: 3\njobs: 4\ntype_costs: %s\nbase_costs: %s\n"
                                          "seed: %d\nlambda1: 3\nlambda2: 7\n",
                                          type, base, seed));
}

enum { JOBS = 4, BITS = 12, CELLS = BITS * (BITS + 1) / 2 };

/* The cells of the model's packed triangle, less those of the two constraints. */
static void read_costs(const char *conf, double costs[CELLS]) {
    CTL("build", conf);
    char *next = (char *)CTL("export", "m", "--to", "compact").out;
    for (int i = 0, cell = 0; i < BITS; i++) {
        for (int j = i; j < BITS; j++, next++) {
            int penalty = i == j ? -3 : i / JOBS == j / JOBS ? 6 : i % JOBS == j % JOBS ? 7 : 0;
            costs[cell++] = strtod(next, &next) - penalty;
        }
    }
    assert_string_equal(next, "");
}

static void templates_run_over_every_cell_of_the_triangle(void **state) {
    (void)state;
    static const struct {
        const char *type, *base;
        int step;
    } templates[] = {{"uniform", "2", 0}, {"ascending", "-5", 1}, {"descending", "0.25", -1}};
    for (size_t k = 0; k < sizeof templates / sizeof templates[0]; k++) {
        double costs[CELLS];
        read_costs(write_conf(templates[k].type, templates[k].base, 0), costs);
        for (int cell = 0; cell < CELLS; cell++)
            qog_test_assert_near(costs[cell],
                                 strtod(templates[k].base, NULL) + templates[k].step * cell,
                                 templates[k].type);
    }
}

static void random_costs_reach_the_base_and_follow_the_seed(void **state) {
    (void)state;
    double first[CELLS], again[CELLS], other[CELLS], real[CELLS];
    read_costs(write_conf("random", "3", 1), first);
    read_costs(write_conf("random", "3", 1), again);
    read_costs(write_conf("random", "3", 2), other);
    read_costs(write_conf("random", "0.5", 1), real);
    unsigned seen = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        assert_true(first[cell] >= 0 && first[cell] <= 3 && first[cell] == floor(first[cell]));
        assert_true(real[cell] > 0 && real[cell] < 0.5);
        seen |= 1U << (int)first[cell];
    }
    assert_int_equal(seen, 15);
    assert_memory_equal(first, again, sizeof first);
    assert_memory_not_equal(first, other, sizeof first);
}

static void costs_add_to_the_constraints_and_the_lost_offset_is_told(void **state) {
    (void)state;
    CTL("build", qog_test_write("p.csv", "1,3\n0,1,5\n2,1,0.5\n2,2,9\n"), "--set", "lambda1=1",
        "--set", "lambda2=1");
    qog_test_output output = CTL("export", "p");
    assert_string_equal(output.out, "-1,7,2\n0,-1,2.5\n0,0,8\n");
    QOG_ASSERT_CONTAINS(output.err,
                        "warning: the whole format has no place for the offset; add 1 ");
}

static void exported_cells_are_exact(void **state) {
    (void)state;
    const char *wholes = "9007199254740993,-1\n0,2\n";
    const char *reals = "0.1,0.30000000000000004\n0,-1e-300\n";
    CTL("load", qog_test_write("wholes.csv", wholes));
    CTL("load", qog_test_write("reals.csv", reals));
    assert_string_equal(CTL("export", "wholes").out, wholes);
    assert_string_equal(CTL("export", "reals").out, reals);
    assert_string_equal(CTL("export", "reals").err, "");
    CTL_REFUSED(5, "i32", "export", "reals", "--dtype", "i32");
    CTL("build", qog_test_path("reals.csv"), "--dtype", "i8", "--round");
    assert_string_equal(CTL("export", "reals").out, reals);
}

/* 400 bits make more cells than the writer takes from the view at once. */
static void a_matrix_survives_a_round_trip_through_each_writer(void **state) {
    (void)state;
    static const char *const ways[][2] = {
        {"whole", "a.csv"}, {"whole", "b.txt.gz"}, {"compact", "c.txt"}};
    CTL("load",
        qog_test_write(
            "m.qog", "binary x[400]\nminimize sum(i, j where i <= j) (i - j / 4) * x[i] * x[j]\n"));
    const char *wanted = CTL("export", "m", "--to", "compact").out;
    QOG_ASSERT_CONTAINS(wanted, ",298.5,298.25,299.25\n");
    for (size_t k = 0; k < sizeof ways / sizeof ways[0]; k++) {
        const char *path = qog_test_path(ways[k][1]);
        CTL("export", "m", "--to", ways[k][0], "-o", path);
        CTL("load", path, "--name", "back");
        assert_true(strcmp(CTL("export", "back", "--to", "compact").out, wanted) == 0);
    }
}

static void a_failed_export_leaves_the_old_file(void **state) {
    (void)state;
    const char *path = qog_test_write("kept.csv", "old");
    CTL("load", "tests/cases/stiff.qog");
    CTL_REFUSED(5, "f32", "export", "stiff", "-o", path, "--dtype", "f32");
    CTL_REFUSED(2, "use one of whole, compact", "export", "stiff", "-o", path, "--to", "gset");
    CTL_REFUSED(5, "cannot be written", "export", "stiff", "-o", qog_test_path("m.mps"));
    CTL_REFUSED(1, "free some space", "export", "stiff", "-o", "/dev/full");
    assert_string_equal(qog_test_read(path, NULL), "old");
}

static void tables_are_matched_by_label_and_results_carry_the_labels(void **state) {
    (void)state;
    const char *items = qog_test_write("items.csv", "item;profit\nmap;5\nrope;6,5\ntent;7\n");
    const char *sizes = qog_test_write("sizes.csv", "tent,9\nmap,1\nrope,2\n");
    const char *const *load = QOG_LIST("qogctl", "load", "--problem", "knapsack", "--data",
                                       qog_test_format("profit=%s:profit", items), "--data",
                                       qog_test_format("size=%s", sizes), "--data",
                                       qog_test_format("capacity=%s", qog_test_write("c", "9")));
    qog_test_succeed(load);
    json_t *best = qog_test_ground_state("knapsack");
    assert_string_equal(qog_test_member(best, "values"), "{\"take\":[1,1,0]}");
    assert_string_equal(qog_test_member(best, "labels"),
                        "{\"take\":[[\"map\",\"rope\",\"tent\"]]}");
    qog_test_write("sizes.csv", "tint,9\nmap,1\nrope,2\n");
    qog_test_output output = qog_test_run((qog_test_command){.arguments = load});
    assert_int_equal(output.status, 2);
    QOG_ASSERT_CONTAINS(output.err, "'tint'");
}

static void a_changed_table_of_keys_takes_its_axes_from_the_model(void **state) {
    (void)state;
    CTL("load", "examples/models/roster.qog", "--data=cost=examples/models/roster-cost.csv",
        "--data=demand=examples/models/roster-demand.csv",
        "--data=leave=examples/models/roster-leave.csv");
    assert_null(strstr(CTL("show", "roster", "--bits").out, "works[Bo, Mon]"));
    CTL("set", "roster",
        qog_test_format("--data=leave=%s", qog_test_write("leave.csv", "Dana,Wed,1\n")));
    const char *bits = CTL("show", "roster", "--bits").out;
    QOG_ASSERT_CONTAINS(bits, "works[Bo, Mon]");
    assert_null(strstr(bits, "works[Dana, Wed]"));
}

/* The slow one has opened the model by the time that it opens its table, which is a pipe. */
static void a_set_that_another_overtakes_keeps_both_changes(void **state) {
    (void)state;
    CTL("load", qog_test_write("race.qog", "param k = 1\ndata gain[2] = 1\nbinary x[2]\n"
                                           "minimize k * sum(i) gain[i] * x[i]\n"));
    const char *pipe = qog_test_path("gain.csv");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    qog_test_process slow = qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST("qogctl", "set", "race", qog_test_format("--data=gain=%s", pipe))});
    FILE *table = fopen(pipe, "we");
    assert_non_null(table);
    assert_string_equal(CTL("set", "race", "k=5").err, "");
    fputs("2\n3\n", table);
    fclose(table);
    assert_string_equal(qog_test_wait(&slow).err, "");
    assert_string_equal(CTL("export", "race").out, "10,0\n0,15\n");
}

static void standard_input_is_an_input(void **state) {
    (void)state;
    qog_test_output output = qog_test_run((qog_test_command){
        QOG_LIST("qogctl", "build", "-", "--maximize"), .input = "tests/cases/and-gate.qubo"});
    assert_int_equal(output.status, 0);
    assert_string_equal(qog_test_member(qog_test_ground_state("stdin"), "objective"), "80");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(templates_run_over_every_cell_of_the_triangle),
        QOG_WITH_SERVER(random_costs_reach_the_base_and_follow_the_seed),
        QOG_WITH_SERVER(costs_add_to_the_constraints_and_the_lost_offset_is_told),
        QOG_WITH_SERVER(exported_cells_are_exact),
        QOG_WITH_SERVER(a_matrix_survives_a_round_trip_through_each_writer),
        QOG_WITH_SERVER(a_failed_export_leaves_the_old_file),
        QOG_WITH_SERVER(tables_are_matched_by_label_and_results_carry_the_labels),
        QOG_WITH_SERVER(a_changed_table_of_keys_takes_its_axes_from_the_model),
        QOG_WITH_SERVER(a_set_that_another_overtakes_keeps_both_changes),
        QOG_WITH_SERVER(standard_input_is_an_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
