/* The CPU's shortcuts change no cell: matches that are computed apart, tables that are read once
 * for many cells, zeros that are not stored, and rows that are cut into strips. */
#include "harness.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

/* More rows than a band has, and more columns than a strip. */
enum { ROWS = 35, COLUMNS = 17003, SIDE = 40, LONG = COLUMNS + 99, TEAMS = 50 };

static double small[SIDE][SIDE], wide[2][LONG], real[2][LONG], team[COLUMNS];

static const table tables[] = {{"small", 2, {SIDE, SIDE}, .values = small[0]},
                               {"wide", 2, {2, LONG}, .values = wide[0]},
                               {"real", 2, {2, LONG}, .values = real[0]},
                               {"team", 1, {COLUMNS}, .values = team},
                               {0}};

static void make_tables(void) {
    for (int k = 0; k < SIDE * SIDE; k++)
        small[k / SIDE][k % SIDE] = k * 37 % 101 - 50;
    for (int k = 0; k < 2 * LONG; k++) {
        wide[k / LONG][k % LONG] = k * 7919 % 100003;
        real[k / LONG][k % LONG] = k % 1009 / 8.0;
    }
    /* Team 3 is so large that its rows are not worth a shortcut. */
    for (int k = 0; k < COLUMNS; k++)
        team[k] = k % 3 ? k * k % TEAMS : 3;
}

/* The text of a formula in i and j, and the same in C. */
#define FORMULAS(X)                                                                          \
    X(alone, "if i == j % 40 then 7 else 0", i == j % 40 ? 7 : 0)                            \
    X(crossing, "(i == j % 40) + 2 * (i == j // 500) + 4 * (j == 16383 + i % 3)",            \
      (i == j % 40) + 2 * (i == j / 500) + 4 * (j == 16383 + i % 3))                         \
    X(to_zero, "if i != j % 40 and i != j // 500 then j % 100 else 0",                       \
      i != j % 40 && i != j / 500 ? j % 100 : 0)                                             \
    X(either, "if i != j % 40 or j < 9000 then i else -1", i != j % 40 || j < 9000 ? i : -1) \
    X(by_data, "if team[i] == team[j] then small[i, j % 40] else 0",                         \
      team[i] == team[j] ? small[i][j % 40] : 0)                                             \
    X(far_apart, "if 65536 * i == 32768 * (j % 64) then 1 else 2", 2 * i == j % 64 ? 1 : 2)  \
    X(product, "small[i // 4, j // 500] * small[i, j % 37] + 9 * (i == j % 37)",             \
      small[i / 4][j / 500] * small[i][j % 37] + 9 * (i == j % 37))                          \
    X(periods, "small[i, j // 30 % 40] - small[i % 2, (j * j) % 39]",                        \
      small[i][j / 30 % 40] - small[i % 2][j * j % 39])                                      \
    X(in_order, "wide[i % 2, j] - real[i // 3 % 2, j + 99]",                                 \
      wide[i % 2][j] - real[i / 3 % 2][j + 99])                                              \
    X(with_gaps, "wide[i // 5 % 2, j + j // 700]", wide[i / 5 % 2][j + j / 700])             \
    X(swapped, "wide[1, j + (j % 512 == 7) - (j % 512 == 8)] + i",                           \
      wide[1][j + (j % 512 == 7) - (j % 512 == 8)] + i)                                      \
    X(halves, "(if i == j % 40 then 0.5 else 0) + (if i == j // 500 then 0.25 else 0)",      \
      0.5 * (i == j % 40) + 0.25 * (i == j / 500))

#define DEFINE(name, text, formula)            \
    static double name(int64_t i, int64_t j) { \
        return (double)(formula);              \
    }
FORMULAS(DEFINE) /* NOLINT(bugprone-integer-division) */

static qog_status build(harness *h, const char *formula, qog_dtype dtype) {
    const char *source = qog_test_format(
        "data small[s, s]\ndata wide[2, l]\ndata real[2, l]\ndata team[n]\nbinary x\n"
        "let t[i in 0..%d, j in 0..%d] = %s\n",
        ROWS - 1, COLUMNS - 1, formula);
    QOG_ASSERT_OK(harness_load(h, source, tables));
    qog_memory_free(&h->built.memory);
    qog_view_request request = {.layout = QOG_TABLE, .dtype = dtype, .table = "t"};
    return qog_checked_build(&h->job, h->model, &request, &h->built);
}

static void assert_cells(harness *h, const char *text, double (*formula)(int64_t, int64_t)) {
    const qog_geometry *g = &h->built.geometry;
    void *cells =
        mmap(NULL, (size_t)g->bytes, PROT_READ, MAP_PRIVATE, h->built.memory.descriptor, 0);
    assert_ptr_not_equal(cells, MAP_FAILED);
    for (int64_t i = 0; i < ROWS; i++)
        for (int64_t j = 0; j < COLUMNS; j++)
            if (qog_dtype_read(g->dtype, cells, i * COLUMNS + j) != formula(i, j))
                QOG_TEST_FAIL("%s in %s is wrong at %" PRId64 ", %" PRId64, text,
                              qog_dtype_name(g->dtype), i, j);
    munmap(cells, (size_t)g->bytes);
}

static void check(harness *h, const char *text, double (*formula)(int64_t, int64_t),
                  qog_dtype dtype) {
    QOG_ASSERT_OK(build(h, text, dtype));
    assert_cells(h, text, formula);
}

#define CHECK(name, text, formula) check(*state, text, name, dtype);

static void every_cell_is_right_in_poisoned_memory(void **state) {
    qog_dtype dtype = QOG_F64;
    FORMULAS(CHECK)
}

static void every_cell_is_right_where_zeros_are_not_stored(void **state) {
    harness *h = *state;
    qog_backend_close(h->job.backend);
    QOG_ASSERT_OK(qog_backend_open(&(qog_backend_options){.name = "cpu"}, &h->job.backend));
    qog_dtype dtype = QOG_AUTO;
    FORMULAS(CHECK)
}

static double one(int64_t i, int64_t j) {
    return i == j % SIDE ? 1 : 2;
}

/* If nothing matched, the first would be 1,002 where it matches, and the second infinite. */
static void a_value_that_no_cell_has_is_not_refused(void **state) {
    const char *large = "if i != j % 40 then 2 + 1000 * (abs(i - j % 40) < 1) else 1";
    check(*state, large, one, QOG_I8);
    check(*state, large, one, QOG_AUTO);
    assert_int_equal(((harness *)*state)->built.geometry.dtype, QOG_I8);
    check(*state, "if i != j % 40 then 2 * (i - j % 40) / (i - j % 40) else 1", one, QOG_F64);
}

static void one_matching_cell_that_does_not_fit_is_refused(void **state) {
    const char *formula = "if j == 16500 + i then (if i == 33 then 128 else 127) else 0";
    assert_int_equal(build(*state, formula, QOG_I8), QOG_LIMIT);
    const char *cell = qog_test_format("element %d of table 't' is 128", 33 * COLUMNS + 16533);
    assert_non_null(strstr(qog_error_message(), cell));
    QOG_ASSERT_OK(build(*state, formula, QOG_AUTO));
    assert_int_equal(((harness *)*state)->built.geometry.dtype, QOG_I16);
}

static void one_real_among_many_decides_the_narrowest_type(void **state) {
    static const struct {
        const char *value;
        qog_dtype narrowest;
    } cases[] = {{"-128", QOG_I8},       {"128", QOG_I16},       {"0.5", QOG_F16},
                 {"2^-24", QOG_F16},     {"2^-25", QOG_F32},     {"1 + 2^-10", QOG_F16},
                 {"1 + 2^-11", QOG_F32}, {"1 + 2^-24", QOG_F64}, {"2^-150", QOG_F64}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        /* The other cells rule out the types that would give the value away. */
        int scale = cases[k].narrowest == QOG_F64 ? 1001 : cases[k].narrowest == QOG_F32 ? 1 : 8;
        const char *formula = qog_test_format(
            "if i * j == 29 * 9001 then %s else %d * real[0, j %% 99]", cases[k].value, scale);
        QOG_ASSERT_OK(build(*state, formula, QOG_AUTO));
        assert_int_equal(((harness *)*state)->built.geometry.dtype, cases[k].narrowest);
    }
}

/* A symmetric table is read once for both orders. This one is checked by several threads. */
static void one_unequal_pair_makes_a_table_asymmetric(void **state) {
    enum { N = 600 };
    static const int places[][2] = {{0, 0}, {0, N - 1}, {64, 63}, {300, 580}, {N - 1, N - 2}};
    static double a[N][N];
    for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
        for (int at = 0; at < N * N; at++)
            a[at / N][at % N] = 1 + at / N * (at % N) % 97;
        a[places[k][0]][places[k][1]] += 1000;
        QOG_ASSERT_OK(harness_load(
            *state, "data a[n, n]\nbinary x[n]\nminimize sum(i, j) a[i, j] * x[i] * x[j]",
            (table[]){{"a", 2, {N, N}, .values = a[0]}, {0}}));
        QOG_ASSERT_OK(harness_build(*state, QOG_UPPER));
        const double *cells = harness_values(*state);
        for (int i = 0; i < N; i++)
            for (int j = i + 1; j < N; j++)
                assert_true(cells[i * N + j] == a[i][j] + a[j][i]);
    }
}

int main(void) {
    make_tables();
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(every_cell_is_right_in_poisoned_memory),
        HARNESS_TEST(every_cell_is_right_where_zeros_are_not_stored),
        HARNESS_TEST(a_value_that_no_cell_has_is_not_refused),
        HARNESS_TEST(one_matching_cell_that_does_not_fit_is_refused),
        HARNESS_TEST(one_real_among_many_decides_the_narrowest_type),
        HARNESS_TEST(one_unequal_pair_makes_a_table_asymmetric),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
