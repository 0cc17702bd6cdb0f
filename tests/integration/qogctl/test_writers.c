/* Each writer's file reads back as the same matrix, and a loss is told. */
#include "ctl.h"

#include "fail.h"

#include <math.h>
#include <qog/qog.h>
#include <string.h>

static const struct {
    const char *name, *file;
    bool keeps_offset, keeps_labels;
} formats[] = {{"whole", "m.csv", false, false},  {"compact", "m.txt", false, false},
               {"qbsolv", "m.qubo", true, false}, {"coo", "m.coo", false, false},
               {"mtx", "m.mtx.gz", false, false}, {"npy", "m.npy", false, false},
               {"bqm", "m.bqm", true, true},      {"bqpjson", "m.json", true, true},
               {"lp", "m.lp", true, true}};

typedef enum numbers { SMALL, DECIMALS, ANY_SIZE, KINDS } numbers;

static double draw_cell(unsigned short *seed, numbers kind) {
    double unit = 2 * erand48(seed) - 1;
    return kind == SMALL      ? round(unit * 99)
           : kind == DECIMALS ? round(unit * 1e5) / 1000
                              : ldexp(unit, (int)(erand48(seed) * 400) - 350);
}

static qog_model *load_upper(qog_server *server, int64_t n, const double *cells) {
    const qog_problem *qubo;
    qog_recipe *recipe;
    qog_model *model;
    QOG_ASSERT_OK(qog_problem_find("qubo", &qubo));
    QOG_ASSERT_OK(qog_recipe_create(qubo->source, NULL, &recipe));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "Q", 2, (int64_t[]){n, n}, QOG_F64, cells));
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "offset", -2.75));
    QOG_ASSERT_OK(qog_model_load(server, recipe, NULL, &model));
    qog_recipe_free(recipe);
    return model;
}

static void check_round_trip(qog_model *model, size_t format, const double *cells, int seed) {
    const char *path = qog_test_path(formats[format].file), *name = formats[format].name;
    int64_t n = qog_model_bits(model);
    qog_recipe *recipe;
    qog_model *back;
    qog_view *view;
    qog_export_options out = {sizeof out, path, name, .dtype = QOG_AUTO};
    qog_input_options in = {sizeof in, path, .format = name};
    qog_view_options upper = {sizeof upper, .layout = QOG_UPPER};
    QOG_ASSERT_OK(qog_model_export(model, &out));
    QOG_ASSERT_OK(qog_input_read(&in, &recipe));
    QOG_ASSERT_OK(qog_model_build(qog_model_server(model), recipe, NULL, &upper, &back, &view));
    assert_int_equal(qog_model_bits(back), n);
    assert_true(qog_view_describe(view)->offset.value ==
                (formats[format].keeps_offset ? -2.75 : 0));
    double *read = test_calloc((size_t)(n * n), sizeof *read);
    QOG_ASSERT_OK(qog_view_read(view, 0, (size_t)(n * n) * sizeof *read, read));
    for (int64_t k = 0; k < n * n; k++) {
        if (read[k] != cells[k])
            QOG_TEST_FAIL("%s, seed %d: cell %d is %a, not %a", name, seed, (int)k, read[k],
                          cells[k]);
    }
    test_free(read);
    qog_view_release(view);
    qog_model_close(back);
    qog_recipe_free(recipe);
}

/* The last model has more cells than a writer holds at once. Every other one has dense rows built,
 * which the sparse formats are then written from. */
static void random_matrices_come_back_bit_for_bit(void **state) {
    (void)state;
    enum { SEEDS = 19 };
    qog_server *server;
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    for (int number = 0; number < SEEDS; number++) {
        unsigned short seed[] = {(unsigned short)number, 77, (unsigned short)(991 * number)};
        int64_t n = number == SEEDS - 1 ? 300 : 1 + number * 5 % 23;
        double density = number == SEEDS - 1 ? 0.6 : (number % 4) / 3.0;
        double *cells = test_calloc((size_t)(n * n), sizeof *cells);
        for (int64_t k = 0; k < n * n; k++) {
            if (k / n <= k % n && erand48(seed) < density)
                cells[k] = draw_cell(seed, number == SEEDS - 1 ? DECIMALS : number % KINDS);
        }
        qog_model *model = load_upper(server, n, cells);
        qog_view *dense = NULL;
        qog_view_options rows = {sizeof rows, .layout = QOG_SYMMETRIC};
        if (number % 2)
            QOG_ASSERT_OK(qog_view_acquire(model, &rows, &dense));
        for (size_t format = 0; format < QOG_COUNT(formats); format++)
            check_round_trip(model, format, cells, number);
        qog_view_release(dense);
        qog_model_close(model);
        test_free(cells);
    }
    qog_server_close(server);
}

static void a_format_keeps_the_offset_and_the_labels_or_warns(void **state) {
    (void)state;
    CTL("load", qog_test_write("m.csv", ",Ann,Bo\nAnn,1,2\nBo,0,-3\n"), "--set", "offset=7");
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        const char *path = qog_test_path(formats[k].file);
        const char *notes = CTL("export", "m", "-o", path, "--to", formats[k].name).err;
        assert_int_equal(qog_test_contains(notes, "no place for the offset; add 7"),
                         !formats[k].keeps_offset);
        assert_int_equal(qog_test_contains(notes, "no place for labels"), !formats[k].keeps_labels);
        CTL("load", path, "--name", "back");
        json_t *result = CTL_JSON("eval", "back", "--bits", "01");
        assert_true(qog_test_number(result, "energy") == (formats[k].keeps_offset ? 4 : -3));
        assert_string_equal(qog_test_member(result, "labels"),
                            formats[k].keeps_labels ? "{\"x\":[[\"Ann\",\"Bo\"]]}" : "{}");
        CTL_REFUSED(1, "free some space", "export", "m", "--to", formats[k].name, "-o",
                    "/dev/full");
    }
}

static void coo_has_no_exponents(void **state) {
    (void)state;
    CTL("load",
        qog_test_write("m.csv", "-1.25e-7,1.5e20,0.0005\n0,0,1234567890123456.5\n0,0,0.1\n"));
    assert_string_equal(
        CTL("export", "m", "--to", "coo").out,
        "# vartype=BINARY\n0 0 -0.000000125\n0 1 150000000000000000000\n0 2 0.0005\n"
        "1 1 0\n1 2 1234567890123456.5\n2 2 0.1\n");
}

static void whole_numbers_past_53_bits_are_kept_or_the_loss_is_told(void **state) {
    (void)state;
    const char *cells = "1,-9007199254740993\n0,0\n";
    CTL("load", qog_test_write("big.csv", cells));
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        const char *path = qog_test_path(formats[k].file);
        const char *notes = CTL("export", "big", "-o", path, "--to", formats[k].name).err;
        CTL("load", path, "--name", "back");
        if (strcmp(formats[k].name, "bqm") == 0)
            QOG_ASSERT_CONTAINS(notes, "rounds whole numbers past 2^53");
        else
            assert_string_equal(CTL("export", "back").out, cells);
    }
}

static void a_sparse_model_is_written_without_a_dense_view(void **state) {
    (void)state;
    CTL("load",
        qog_test_write("ring.qog", "binary x[70000]\nminimize sum(i) x[i] * x[(i + 1) % 70000]\n"));
    const char *text = CTL("export", "ring", "--to", "mtx").out;
    QOG_ASSERT_CONTAINS(text, "\n70000 70000 70000\n1 2 1\n1 70000 1\n2 3 1\n");
    QOG_ASSERT_CONTAINS(text, "\n69999 70000 1\n");
    json_t *views = json_object_get(CTL_JSON("show", "ring"), "views");
    assert_int_equal(json_array_size(views), 1);
    assert_string_equal(qog_test_member(json_array_get(views, 0), "layout"), "\"csr\"");
}

static void bits_that_are_not_a_labelled_vector_are_named_after_their_elements(void **state) {
    (void)state;
    const char *source = "data c[n]\ninteger k[n] in 0..2\nbinary b\nminimize sum(i) c[i] * k[i]\n"
                         "most: sum(i) 2 * k[i] + b <= 3\n";
    CTL("load", qog_test_write("m.qog", source),
        qog_test_format("--data=c=%s", qog_test_write("c.csv", "Ann,1\nBo,2\n")));
    QOG_ASSERT_CONTAINS(CTL("export", "m", "--to", "bqpjson").out,
                        "[\"k[Ann].0\", \"k[Ann].1\", \"k[Bo].0\", \"k[Bo].1\", \"b\", "
                        "\"most.slack.0\", \"most.slack.1\"]");
}

static void a_model_with_no_bits_survives_the_formats_that_have_a_header(void **state) {
    (void)state;
    CTL("load", qog_test_write("none.qubo", "p qubo 0 0 0 0\n"));
    for (size_t k = 2; k < QOG_COUNT(formats); k++) {
        CTL("export", "none", "-o", qog_test_path(formats[k].file));
        assert_true(qog_test_number(CTL_JSON("build", qog_test_path(formats[k].file)), "bits") ==
                    0);
    }
}

/* Each has far more terms than a server of 3 MB can hold, in a different arrangement. */
static const char *const long_programs[] = {
    "binary x[400]\nminimize sum(i, j where i != j) (1 + (i + 3 * j) % 7) * x[i] * x[j] + 5",
    "param n = 40\nbinary x[n, n]\n"
    "minimize sum(t, i, j) (1 + i * j % 11) * x[t, i] * x[(t + 1) % n, j]\n"
    "once: for (t) sum(i) x[t, i] == 1\nfix x[0, 0] = 1",
    "spin s[200]\ninteger y[150] in -2..3\n"
    "maximize sum(i, j) (i - j) * s[i] * y[j] + sum(a, b) (a % 5) * s[a] * s[b]\n"
    "near: sum(j) (1 + j % 3) * y[j] == 40 soft weight 2",
    "binary x[300]\nminimize sum(i) x[i]\n"
    "many: for (a in 0..29, b in 0..29 where (a + b) % 3 != 0) sum(i where (i + a) % 4 == b % 4) "
    "(a + 1) * x[i] <= 30 + b\n"
    "few: for (a in 0..199) 3 <= sum(i) (1 + (i + a) % 2) * x[i] <= 20 + a soft weight 3",
    "binary x[200]\nminimize sum(i) x[i]\n"
    "wide: for (a in 0..2) sum(i, j where j < i) (1 + (i + a * j) % 3) * x[i] * x[j] == 0"};

static void an_lp_file_is_the_same_however_little_memory_the_server_has(void **state) {
    (void)state;
    const char *files[2][QOG_COUNT(long_programs)];
    for (int tight = 0; tight < 2; tight++) {
        qog_test_server server = qog_test_server_start(
            &(qog_test_server_options){.flags = QOG_LIST("--memory-limit", tight ? "3M" : "1G")});
        for (size_t k = 0; k < QOG_COUNT(long_programs); k++) {
            CTL("load", qog_test_write("m.qog", long_programs[k]));
            files[tight][k] = CTL("export", "m", "--to", "lp").out;
        }
        qog_test_server_stop(&server);
    }
    for (size_t k = 0; k < QOG_COUNT(long_programs); k++) {
        assert_true(strlen(files[0][k]) > 500000);
        assert_true(strcmp(files[0][k], files[1][k]) == 0);
    }
    /* Both orders of a pair are added, and the sum is doubled: 2 * ((1 + 6) + (1 + 4)). */
    QOG_ASSERT_CONTAINS(files[1][0], "+ 24 x(398)");
}

static void an_unknown_extension_gets_a_warning(void **state) {
    (void)state;
    CTL("load", qog_test_write("m.csv", "1,2\n0,3\n"));
    QOG_ASSERT_CONTAINS(CTL("export", "m", "-o", qog_test_path("m.npz")).err, "as CSV");
    assert_string_equal(CTL("export", "m", "-o", qog_test_path("m.tsv.gz")).err, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(random_matrices_come_back_bit_for_bit),
        QOG_WITH_SERVER(a_format_keeps_the_offset_and_the_labels_or_warns),
        QOG_WITH_SERVER(coo_has_no_exponents),
        QOG_WITH_SERVER(whole_numbers_past_53_bits_are_kept_or_the_loss_is_told),
        QOG_WITH_SERVER(a_sparse_model_is_written_without_a_dense_view),
        QOG_WITH_SERVER(bits_that_are_not_a_labelled_vector_are_named_after_their_elements),
        QOG_WITH_SERVER(a_model_with_no_bits_survives_the_formats_that_have_a_header),
        cmocka_unit_test(an_lp_file_is_the_same_however_little_memory_the_server_has),
        QOG_WITH_SERVER(an_unknown_extension_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
