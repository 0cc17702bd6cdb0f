/* That work follows a model's structure, and that its weights and sums are what the manual says.
 *
 * The large models here have 1e10 pairs of bits, so the work limit refuses any plan that walks
 * them. It goes by an estimate, not by a clock. */
#include "harness.h"

#include "fail.h"

#include <unistd.h>

enum { N = 100000 };

static const table *ring(void) {
    static int64_t keys[N];
    static double ones[N], next[N], group[N];
    static table tables[] = {{"edge", 2, {N, N}, ones, N, .keys = keys},
                             {"next", 1, {N}, .values = next},
                             {"group", 1, {N}, .values = group},
                             {0}};
    for (int64_t k = 0; k < N; k++) {
        keys[k] = k * N + (k + 1) % N;
        ones[k] = 1;
        next[k] = (double)((k + 7) % N);
        group[k] = (double)(k % (N / 4));
    }
    return tables;
}

static void a_sparse_model_is_built_by_its_nonzeros(void **state) {
    static const struct {
        const char *statement;
        int pairs;
    } models[] = {
        {"minimize sum(i, j) edge[i, j] * x[i] * x[j]", N},
        {"for (i, j where i < j and (edge[i, j] != 0 or edge[j, i] != 0)) x[i] + x[j] <= 1", N},
        {"let both[i, j] = max(edge[i, j], edge[j, i])\nminimize sum(i, j) both[i, j] * (x[i] - "
         "x[j])^2",
         N},
        {"minimize sum(s) (sum(r) edge[r, s] * x[r] + x[s])^2", N},
        {"minimize sum(i, j, k) edge[i, k] * edge[k, j] * x[i] * x[j]", N},
        {"minimize sum(i) x[i] * x[next[i]]", N},
        {"for (g in 0..max(i) group[i]) sum(i where group[i] == g) x[i] == 1", N / 4 * 6},
        {"minimize sum(i, j where abs(i - j) <= 2) x[i] * x[j]", 2 * N - 3},
        {"minimize sum(i, j where i < j) (if i // 2 == j // 2 then 2 else if j == i + 5 then 1 "
         "else 0) * x[i] * x[j]",
         N / 2 + N - 5},
        {"for (a in 0..n // 4 - 1) sum(b in 0..3) x[4 * a + b] == 1", N / 4 * 6},
    };
    harness *h = *state;
    h->job.work_limit = 1.0 / qog_backend_describe(h->job.backend)->threads;
    for (size_t k = 0; k < QOG_COUNT(models); k++) {
        const char *source = qog_test_format(
            "data edge[n, n]\ndata next[n]\ndata group[n]\nbinary x[n]\n%s", models[k].statement);
        if (harness_load(h, source, ring()) != QOG_OK || harness_build(h, QOG_CSR) != QOG_OK)
            QOG_TEST_FAIL("%s: %s", models[k].statement, qog_error_message());
        assert_int_equal(h->built.geometry.shape[0], 2 * models[k].pairs);
    }
    QOG_ASSERT_OK(
        harness_load(h, "binary x[100000]\nminimize sum(i, j) (i + j) % 7 * x[i] * x[j]", NULL));
    QOG_ASSERT_STATUS(harness_build(h, QOG_CSR), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "over the work limit");
}

static void missing_edges_cost_no_search_in_each_cell(void **state) {
    harness *h = *state;
    h->job.work_limit = 0.05 / qog_backend_describe(h->job.backend)->threads;
    QOG_ASSERT_OK(
        harness_load(h,
                     "data edge[n, n]\ndata next[n]\ndata group[n]\nbinary x[n]\n"
                     "for (u, v where u < v and edge[u, v] == 0) x[u] + x[v] <= 1 weight 3",
                     ring()));
    enum { ROWS = 200 };
    qog_view_request request = {.dtype = QOG_I8, .has_rows = true, .rows = {0, ROWS}};
    QOG_ASSERT_OK(qog_checked_build(&h->job, h->model, &request, &h->built));
    int8_t cells[4];
    assert_int_equal(pread(h->built.memory.descriptor, cells, sizeof cells, N), sizeof cells);
    assert_memory_equal(cells, ((int8_t[]){0, 0, 3, 3}), sizeof cells);
}

/* The last item has no successor, and the flag that says so is a sparse table too. */
static void a_missing_entry_may_guard_a_subscript(void **state) {
    enum { ITEMS = 300 };
    static const char *const statements[] = {
        "sum(i, j where i > j and last[i] == 0 and clash[i + 1, j] == 0) x[i] * x[j]",
        "sum(i, j where i > j and last[i] == 0) (1 - sum(k) clash[i + 1, k] * (k == j)) * x[i] * "
        "x[j]"};
    int64_t keys[ITEMS];
    double ones[ITEMS];
    for (int k = 0; k < ITEMS; k++) {
        keys[k] = (ITEMS - 1) * ITEMS + k;
        ones[k] = 1;
    }
    const table tables[] = {{"last", 1, {ITEMS}, ones, 1, .keys = (int64_t[]){ITEMS - 1}},
                            {"clash", 2, {ITEMS, ITEMS}, ones, ITEMS, .keys = keys},
                            {0}};
    for (size_t k = 0; k < QOG_COUNT(statements); k++) {
        QOG_ASSERT_OK(harness_load(
            *state,
            qog_test_format("data last[n], clash[n, n]\nbinary x[n]\nminimize %s", statements[k]),
            tables));
        QOG_ASSERT_OK(harness_build(*state, QOG_UPPER));
        const double *cells = harness_values(*state);
        for (int j = 0; j < ITEMS; j++)
            for (int i = 0; i < ITEMS; i++)
                if (cells[j * ITEMS + i] != (j < i && i < ITEMS - 2))
                    QOG_TEST_FAIL("%s is wrong at %d, %d", statements[k], i, j);
    }
}

static void loading_does_no_work_for_each_bit(void **state) {
    harness *h = *state;
    h->job.work_limit = 1e-4;
    QOG_ASSERT_OK(harness_load(
        h, "param n = 1000000\nbinary x[n, n]\nfor (t) sum(i) x[t, i] == 1\nfix x[0, 0] = 1",
        NULL));
    assert_int_equal(qog_checked_describe(h->model)->bits, 999999999999);
}

static void indices_that_no_bit_depends_on_add_no_products(void **state) {
    harness *h = *state;
    QOG_ASSERT_OK(
        harness_load(h, "binary x[4]\nminimize (sum(i in 0..99, j in 0..99, q) x[q] + 1)^3", NULL));
    assert_int_equal(qog_checked_describe(h->model)->bits, 4 + 4);
}

static void each_structure_gets_its_own_small_weight(void **state) {
    static const struct {
        const char *constraints, *rule, *weight;
    } models[] = {
        /* The coefficients run from -3 to 5, and their sizes add up to 21. */
        {"for (i) sum(j) (j + 1) * x[i, j] <= 3", "packing", "4"},
        {"for (i) sum(j) x[i, j] >= 1", "covering", "6"},
        {"for (i) sum(j) x[i, j] == 1", "one-hot", "6"},
        {"for (i) sum(j) x[i, j] == 1\nfor (j) sum(i) x[i, j] <= 1", "permutation", "9"},
        {"for (i) sum(j) x[i, j] == 1\nfor (j) sum(i) x[i, j] <= 1 weight 1", "range", "22"},
        {"for (i) sum(j) (j + 1) * x[i, j] == 3", "range", "22"},
    };
    harness *h = *state;
    for (size_t k = 0; k < QOG_COUNT(models); k++) {
        QOG_ASSERT_OK(harness_load(
            h,
            qog_test_format("binary x[3, 3]\nminimize sum(i, j) (3 * i + j - 3) * x[i, j]\n%s",
                            models[k].constraints),
            NULL));
        assert_false(qog_checked_describe(h->model)->weighed);
        QOG_ASSERT_OK(qog_checked_weigh(&h->job, h->model));
        assert_string_equal(qog_checked_describe(h->model)->constraints[0]->rule, models[k].rule);
        assert_string_equal(qog_checked_describe(h->model)->constraints[0]->weight.text,
                            models[k].weight);
    }
}

/* Setting x[1, 1] adds at most (2 + 7) * 7 as the first of a pair, and (1 + 7) * 7 as the second.
 */
static void a_permutations_weight_holds_for_tables_of_either_sign(void **state) {
    static const double values[2][4] = {{5, 1, 2, 7}, {-5, -1, -2, -7}};
    harness *h = *state;
    for (int k = 0; k < 4; k++) {
        const char *source =
            qog_test_format("data a[n, n]\ndata b[n, n]\nbinary x[n, n]\n"
                            "%s sum(i, j, l, p) a[i, l] * b[j, p] * x[i, j] * x[l, p]\n"
                            "for (i) sum(j) x[i, j] == 1\nfor (j) sum(i) x[i, j] == 1",
                            k / 2 == k % 2 ? "minimize" : "maximize");
        table tables[] = {{"a", 2, {2, 2}, .values = values[k / 2]},
                          {"b", 2, {2, 2}, .values = values[k % 2]},
                          {0}};
        QOG_ASSERT_OK(harness_load(h, source, tables));
        QOG_ASSERT_OK(qog_checked_weigh(&h->job, h->model));
        assert_string_equal(qog_checked_describe(h->model)->constraints[0]->weight.text, "120");
    }
}

static void offsets_and_energies_are_exact_past_64_bits(void **state) {
    harness *h = *state;
    QOG_ASSERT_OK(
        harness_load(h, "binary x\nminimize x\nc: x == 4000000001 weight 1000000007", NULL));
    qog_result result;
    QOG_ASSERT_OK(qog_checked_evaluate(&h->job, h->model, (uint8_t[]){1}, &h->arena, &result));
    assert_string_equal(qog_checked_describe(h->model)->offset.text,
                        "16000000120000000057000000007");
    assert_string_equal(result.energy.text, "16000000112000000000000000001");
}

static void an_overflow_that_was_let_through_counts_as_rounding(void **state) {
    harness *h = *state;
    QOG_ASSERT_OK(harness_load(
        h, "binary x[200]\nminimize sum(i, j) (i + 4000000001) * (j + 4000000001) * x[i] * x[j]",
        NULL));
    QOG_ASSERT_STATUS(harness_build(h, QOG_PACKED), QOG_LIMIT);
    QOG_ASSERT_OK(
        qog_checked_build(&h->job, h->model, &(qog_view_request){.round = true}, &h->built));
    assert_true(h->built.rounded);
}

static void listed_cells_count_as_rounded_only_if_one_changes(void **state) {
    harness *h = *state;
    static const struct {
        const char *pair, *single;
        qog_layout layout;
        bool rounded;
    } cases[] = {{"2048", "0.5", QOG_PACKED, false},
                 {"2049", "1", QOG_PACKED, true},
                 {"1", "2049", QOG_UPPER, true},
                 {"0.25", "2049", QOG_CSR, false},
                 {"0.1", "1", QOG_CSR, true},
                 {"3", "0.1", QOG_SYMMETRIC, false},
                 {"1", "9007199254740993", QOG_CSR, true}};
    for (size_t k = 0; k < sizeof cases / sizeof cases[0]; k++) {
        const char *source = qog_test_format("binary x[300]\nminimize %s * x[1] * x[7] + %s * x[2]",
                                             cases[k].pair, cases[k].single);
        QOG_ASSERT_OK(harness_load(h, source, NULL));
        qog_view_request request = {.layout = cases[k].layout, .dtype = QOG_F16, .round = true};
        qog_built built;
        QOG_ASSERT_OK(qog_checked_build(&h->job, h->model, &request, &built));
        qog_memory_free(&built.memory);
        assert_int_equal(built.rounded, cases[k].rounded);
    }
}

/* Added to the penalty one at a time, each tenth would be rounded the same way. */
static void a_large_weight_rounds_the_objective_only_once(void **state) {
    enum { TERMS = 60 };
    static const double zeros[TERMS];
    const char *source = "data at[m]\nbinary x[2]\nx[0] + x[1] == 1 weight 2^40\nminimize 0";
    for (int k = 0; k < TERMS; k++)
        source = qog_test_format("%s + 0.1 * x[0] * x[at[%d]]", source, k);
    QOG_ASSERT_OK(
        harness_load(*state, source, (table[]){{"at", 1, {TERMS}, .values = zeros}, {0}}));
    QOG_ASSERT_OK(harness_build(*state, QOG_PACKED));
    assert_true(harness_values(*state)[0] == TERMS / 10.0 - 0x1p40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(a_sparse_model_is_built_by_its_nonzeros),
        HARNESS_TEST(missing_edges_cost_no_search_in_each_cell),
        HARNESS_TEST(a_missing_entry_may_guard_a_subscript),
        HARNESS_TEST(loading_does_no_work_for_each_bit),
        HARNESS_TEST(indices_that_no_bit_depends_on_add_no_products),
        HARNESS_TEST(each_structure_gets_its_own_small_weight),
        HARNESS_TEST(a_permutations_weight_holds_for_tables_of_either_sign),
        HARNESS_TEST(offsets_and_energies_are_exact_past_64_bits),
        HARNESS_TEST(an_overflow_that_was_let_through_counts_as_rounding),
        HARNESS_TEST(listed_cells_count_as_rounded_only_if_one_changes),
        HARNESS_TEST(a_large_weight_rounds_the_objective_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
