/* Matrices and tables whose right values are known: the dissertation's, and some plain ones. */
#include "example.h"
#include "session.h"

#include <math.h>
#include <string.h>

#define ASSIGNMENT_RULES                              \
    "one_job: for (r) sum(j) x[r, j] == 1 weight 1\n" \
    "one_resource: for (j) sum(r) x[r, j] <= 1 weight 1\n"

static qog_model *load(const session *open, qog_recipe *recipe) {
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(open->server, recipe, NULL, &model));
    qog_recipe_free(recipe);
    return model;
}

static qog_recipe *recipe_of(const char *source) {
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(source, NULL, &recipe));
    return recipe;
}

static qog_recipe *with_square(qog_recipe *recipe, int64_t n, const double *values) {
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "q", 2, (int64_t[]){n, n}, QOG_F64, values));
    return recipe;
}

/* The dissertation has integer and double matrices. */
static void assert_matrix(qog_model *model, int64_t n, const double *packed, double offset) {
    oracle want = oracle_create(n);
    want.offset = offset;
    for (int64_t place = 0; place < triangle_size(n); place++)
        want.cells[place] = packed[place];
    for (qog_layout layout = QOG_PACKED; layout <= QOG_CSR; layout++) {
        qog_view_options options = {.layout = layout, .dtype = layout % 2 ? QOG_I32 : QOG_F64};
        QOG_ASSERT_OK(oracle_check(&want, model, options));
    }
    oracle_free(&want);
    qog_model_close(model);
}

static void figure_4_3_is_costs_plus_one_constraint(void **state) {
    qog_recipe *recipe =
        recipe_of("data q[3, 3]\nbinary x[1, 3]\n"
                  "minimize sum(i, j) q[i, j] * x[0, i] * x[0, j]\n" ASSIGNMENT_RULES);
    with_square(recipe, 3, (double[]){0, 1, 2, 0, 3, 4, 0, 0, 5});
    assert_matrix(load(*state, recipe), 3, (double[]){-1, 3, 4, 2, 6, 4}, 1);
}

static void figure_4_18_is_both_constraints(void **state) {
    assert_matrix(load(*state, recipe_of("binary x[2, 2]\n" ASSIGNMENT_RULES)), 4,
                  (double[]){-1, 2, 1, 0, -1, 0, 1, -1, 2, -1}, 2);
}

static void table_2_2_lists_the_energies_of_the_and_gate(void **state) {
    static const double energies[16] = {0,  -10, 10, 10, 10, 10, 30, 40,
                                        10, 10,  30, 40, 30, 40, 60, 80};
    qog_recipe *recipe =
        recipe_of("data q[n, n]\nbinary x[n]\nminimize sum(i, j) q[i, j] * x[i] * x[j]\n");
    with_square(recipe, 4, (double[]){10, 10, 10, 10, 0, 10, 10, 10, 0, 0, 10, 10, 0, 0, 0, -10});
    qog_model *model = load(*state, recipe);
    uint8_t samples[16][4];
    for (int row = 0; row < 16; row++)
        for (int bit = 0; bit < 4; bit++)
            samples[row][bit] = row >> (3 - bit) & 1;
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_evaluate(model, samples[0], 16, &list));
    assert_int_equal(list->count, 16);
    for (int row = 0; row < 16; row++)
        assert_true(list->results[row]->energy.value == energies[row]);
    qog_free(list);
    assert_matrix(model, 4, (double[]){10, 10, 10, 10, 10, 10, 10, 10, 10, -10}, 0);
}

/* The caller frees the values. */
static double *read_table(qog_model *model, const char *name, int64_t rows, int64_t columns) {
    qog_view_options options = {.size = sizeof options, .layout = QOG_TABLE, .table = name};
    qog_view *view;
    QOG_ASSERT_OK(qog_view_acquire(model, &options, &view));
    const qog_geometry *g = qog_view_describe(view)->geometry;
    assert_true(g->rank == 2 && g->shape[0] == rows && g->shape[1] == columns);
    assert_true(g->dtype == QOG_F64 && g->strides[0] == columns && g->strides[1] == 1);
    double *values = allocate(rows * columns, sizeof *values);
    QOG_ASSERT_OK(qog_view_read(view, 0, (size_t)(rows * columns) * sizeof *values, values));
    qog_view_release(view);
    return values;
}

static void data_and_let_tables_can_be_mapped(void **state) {
    const int64_t n = 257, m = 33;
    example made = {0};
    example_begin(&made, 0,
                  "data a[n, m]\ndata s[n, m]\nbinary x[n]\n"
                  "let mixed[j, i] = a[i, j] // 7 + (a[i, j] - i) % 5 * s[i, j]\n"
                  "    + round(a[i, j] / 2) + max(k) a[i, k]\n");
    const double *a = example_table(&made, "a", n, m, -100, 100, 1);
    const double *s = example_sparse(&made, "s", n, m, 1, 9);
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(((session *)*state)->server, made.recipe, NULL, &model));
    double *dense = read_table(model, "s", n, m), *mixed = read_table(model, "mixed", m, n);
    assert_memory_equal(dense, s, (size_t)(n * m) * sizeof *s);
    for (int64_t i = 0; i < n; i++) {
        double most = -INFINITY;
        for (int64_t j = 0; j < m; j++)
            most = fmax(most, a[i * m + j]);
        for (int64_t j = 0; j < m; j++) {
            double value = a[i * m + j], shifted = value - (double)i;
            double rest = shifted - 5 * floor(shifted / 5);
            assert_true(mixed[j * n + i] ==
                        floor(value / 7) + rest * s[i * m + j] + round(value / 2) + most);
        }
    }
    free(dense);
    free(mixed);
    qog_model_close(model);
    example_free(&made);
}

static double *random_table(const session *open, int64_t side) {
    qog_model *model =
        load(open, recipe_of(qog_test_format("param n = %d\nbinary x[n]\n"
                                             "let r[i in 0..n-1, j in 0..n-1] = random(5, i, j)\n",
                                             (int)side)));
    double *values = read_table(model, "r", side, side);
    qog_model_close(model);
    return values;
}

static void random_is_even_and_depends_only_on_its_arguments(void **state) {
    enum { SIDE = 200, CORNER = 33, BINS = 10 };
    double *values = random_table(*state, SIDE);
    int counts[BINS] = {0};
    for (int place = 0; place < SIDE * SIDE; place++) {
        assert_true(values[place] >= 0 && values[place] < 1);
        counts[(int)(values[place] * BINS)]++;
    }
    /* 4,000 a bin, with a standard deviation of 60. */
    for (int bin = 0; bin < BINS; bin++)
        assert_in_range(counts[bin], 3700, 4300);
    session cpu = session_open(TARGET_CPU, NULL);
    double *corner = random_table(&cpu, CORNER);
    for (int64_t row = 0; row < CORNER; row++)
        assert_memory_equal(corner + row * CORNER, values + row * SIDE, CORNER * sizeof *corner);
    session_close(&cpu);
    free(corner);
    free(values);
}

static void the_maths_functions_agree_with_the_c_library(void **state) {
    static const struct {
        const char *name;
        double (*function)(double);
    } functions[] = {{"abs", fabs},   {"sqrt", sqrt},   {"exp", exp},   {"log", log},
                     {"log2", log2},  {"log10", log10}, {"sin", sin},   {"cos", cos},
                     {"tan", tan},    {"asin", asin},   {"acos", acos}, {"atan", atan},
                     {"tanh", tanh},  {"floor", floor}, {"ceil", ceil}, {"round", round},
                     {"trunc", trunc}};
    const int64_t count = QOG_COUNT(functions), points = 63;
    const char *source = "binary x\nlet t[f in 0..16, p in 0..62] =";
    for (int64_t f = 0; f < count; f++)
        source = qog_test_format("%s\n    if f == %d then %s((p + 1) / 64) else", source, (int)f,
                                 functions[f].name);
    qog_model *model = load(*state, recipe_of(qog_test_format("%s 0\n", source)));
    double *values = read_table(model, "t", count, points);
    for (int64_t f = 0; f < count; f++) {
        for (int64_t p = 0; p < points; p++) {
            double want = functions[f].function((double)(p + 1) / 64), got = values[f * points + p];
            if (!(fabs(got - want) <= 1e-15 * fabs(want)))
                QOG_TEST_FAIL("%s gave %.17g, not %.17g", functions[f].name, got, want);
        }
    }
    free(values);
    qog_model_close(model);
}

int main(int count, char **arguments) {
    target_choose(count, arguments);
    const struct CMUnitTest tests[] = {
        SESSION_TEST(figure_4_3_is_costs_plus_one_constraint, "offload"),
        SESSION_TEST(figure_4_18_is_both_constraints, NULL),
        SESSION_TEST(table_2_2_lists_the_energies_of_the_and_gate, "offload"),
        SESSION_TEST(data_and_let_tables_can_be_mapped, "offload"),
        SESSION_TEST(random_is_even_and_depends_only_on_its_arguments, "offload"),
        SESSION_TEST(the_maths_functions_agree_with_the_c_library, "offload"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
