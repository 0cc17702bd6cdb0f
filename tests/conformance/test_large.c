/* Every cell is right at 30,000 bits, and past 2^32 cells, where 32-bit indices would wrap.
 *
 * On the CPU the same models run at a twenty-fifth of the bits, unless QOG_TEST_FULL_SIZE is set.
 */
#include "example.h"
#include "session.h"

#include <inttypes.h>
#include <string.h>

enum { CHUNK_BYTES = 8 << 20, ROW_PADDING = 128 };

typedef struct large {
    example made;
    int64_t rows, columns;
    const double *a, *b, *c;
    /* Writes the cells (i, j) of the triangle, for j from i on, at row[j]. */
    void (*fill_row)(const struct large *model, int64_t i, double *row);
} large;

static int64_t scaled(int64_t side) {
    return the_target.kind == TARGET_CUDA || getenv("QOG_TEST_FULL_SIZE") ? side : side / 5;
}

static void fill_assignment_row(const large *model, int64_t i, double *row) {
    int64_t jobs = model->columns, n = model->rows * jobs, next_resource = (i / jobs + 1) * jobs;
    for (int64_t j = i; j < n; j++)
        row[j] = j < next_resource ? 2 * 3 : 0;
    for (int64_t j = i + jobs; j < n; j += jobs)
        row[j] = 5;
    row[i] = model->a[i] - 3;
}

/* A product of two vectors makes cells differ everywhere, so that a misplaced one shows. */
static void fill_busy_row(const large *model, int64_t i, double *row) {
    fill_assignment_row(model, i, row);
    for (int64_t j = i; j < model->rows * model->columns; j++)
        row[j] += model->b[i] * model->c[j] + (i == j ? 0 : model->b[j] * model->c[i]);
}

static large make_assignment(int64_t resources, int64_t jobs, bool busy) {
    large model = {.rows = scaled(resources), .columns = scaled(jobs)};
    model.fill_row = busy ? fill_busy_row : fill_assignment_row;
    example_begin(
        &model.made, 0,
        qog_test_format("data cost[m, n]\n%sbinary x[m, n]\n"
                        "minimize sum(r, j) cost[r, j] * x[r, j]%s\n"
                        "one_job: for (r) sum(j) x[r, j] == 1 weight 3\n"
                        "one_resource: for (j) sum(r) x[r, j] <= 1 weight 5\n",
                        busy ? "data b[m, n]\ndata c[m, n]\n" : "",
                        busy ? " + sum(r, j, s, k) b[r, j] * c[s, k] * x[r, j] * x[s, k]" : ""));
    model.a = example_table(&model.made, "cost", model.rows, model.columns, 0, 60, 1);
    if (busy) {
        model.b = example_table(&model.made, "b", model.rows, model.columns, -7, 7, 1);
        model.c = example_table(&model.made, "c", model.rows, model.columns, -7, 7, 1);
    }
    return model;
}

static void fill_qap_row(const large *model, int64_t bit, double *row) {
    int64_t n = model->rows, i = bit / n, k = bit % n;
    const double *flow = model->a, *distance = model->b;
    for (int64_t j = i; j < n; j++)
        for (int64_t l = 0; l < n; l++)
            row[j * n + l] = flow[i * n + j] * distance[k * n + l] +
                             flow[j * n + i] * distance[l * n + k] + (i == j) * 2e4 +
                             (k == l) * 6e4;
    row[bit] = flow[i * n + i] * distance[k * n + k] - 4e4;
}

static large make_qap(int64_t side) {
    large model = {.rows = scaled(side), .columns = scaled(side), .fill_row = fill_qap_row};
    example_begin(&model.made, 0,
                  "data flow[n, n]\ndata distance[n, n]\nbinary x[n, n]\n"
                  "minimize sum(i, j, k, l) flow[i, j] * distance[k, l] * x[i, k] * x[j, l]\n"
                  "one_site: for (i) sum(k) x[i, k] == 1 weight 1e4\n"
                  "one_facility: for (k) sum(i) x[i, k] == 1 weight 3e4\n");
    model.a = example_table(&model.made, "flow", model.rows, model.rows, 0, 999, 1);
    model.b = example_table(&model.made, "distance", model.rows, model.rows, 0, 999, 1);
    return model;
}

/* Both triangles. Bit (t, i) is coupled to the next and the last stop, and to city i at any stop.
 */
static void fill_round_trip_row(const large *model, int64_t bit, double *row) {
    int64_t stops = model->rows, cities = model->columns, t = bit / cities, i = bit % cities;
    for (int64_t u = 0; u < stops; u++)
        for (int64_t j = 0; j < cities; j++)
            row[u * cities + j] =
                ((t + 1) % stops == u ? model->a[i * cities + j] : 0) +
                ((u + 1) % stops == t ? model->a[j * cities + i] : 0) +
                (i != j || t == u ? 0 : model->b[t < u ? t * stops + u : u * stops + t]) +
                (t == u ? 2 * 3 : 0);
    row[bit] = -3;
}

/* Its conditions come out alike in nearly all cells, which the GPU's kernel makes use of. */
static large make_round_trip(int64_t stops, int64_t cities) {
    large model = {
        .rows = scaled(stops), .columns = scaled(cities), .fill_row = fill_round_trip_row};
    example_begin(&model.made, 0,
                  "data step[n, n]\ndata again[m, m]\nbinary x[m, n]\n"
                  "minimize sum(t, i, j) step[i, j] * x[t, i] * x[(t + 1) % m, j] +\n"
                  "    sum(t, u, i where t < u) again[t, u] * x[t, i] * x[u, i]\n"
                  "one_city: for (t) sum(i) x[t, i] == 1 weight 3\n");
    model.a = example_table(&model.made, "step", model.columns, model.columns, 1, 50, 1);
    model.b = example_table(&model.made, "again", model.rows, model.rows, -50, -1, 1);
    return model;
}

static int64_t count_wrong(const void *stored, qog_dtype dtype, const double *want, int64_t count) {
    int64_t wrong = 0;
    if (dtype == QOG_I8)
        for (int64_t j = 0; j < count; j++)
            wrong += ((const int8_t *)stored)[j] != want[j];
    else
        for (int64_t j = 0; j < count; j++)
            wrong += ((const double *)stored)[j] != want[j];
    return wrong;
}

static int64_t row_place(const qog_geometry *g, int64_t i) {
    return g->layout == QOG_PACKED ? triangle_place(g->bits, i, i) : i * g->strides[0];
}

/* Returns how many cells of those rows are right. It runs on many threads, so it cannot assert. */
static int64_t count_right(const large *model, const qog_view *view, int64_t first, int64_t end,
                           char *stored, double *row) {
    const qog_geometry *g = qog_view_describe(view)->geometry;
    int64_t size = (int64_t)qog_dtype_size(g->dtype), start = row_place(g, first);
    int64_t length = row_place(g, end) - start, right = 0;
    if (qog_view_read(view, start * size, (size_t)(length * size), stored) != QOG_OK) {
        print_error("%s\n", qog_error_message());
        return 0;
    }
    for (int64_t i = first; i < end; i++) {
        int64_t from = g->layout == QOG_PACKED ? i : 0;
        model->fill_row(model, i, row);
        if (g->layout == QOG_SYMMETRIC)
            row[i] = 0;
        else
            memset(row + from, 0, (size_t)(i - from) * sizeof *row);
        right += g->bits - from -
                 count_wrong(stored + (row_place(g, i) - start) * size, g->dtype, row + from,
                             g->bits - from);
    }
    return right;
}

static void assert_every_cell(const session *open, large model, qog_view_options options) {
    options.size = sizeof options;
    qog_model *handle;
    qog_view *view;
    QOG_ASSERT_OK(qog_model_build(open->server, model.made.recipe, NULL, &options, &handle, &view));
    int64_t n = model.rows * model.columns, right = 0;
    assert_int_equal(qog_model_bits(handle), n);
    int64_t step = CHUNK_BYTES / (n * (int64_t)qog_dtype_size(options.dtype) + ROW_PADDING);
#pragma omp parallel reduction(+ : right)
    {
        char *stored = malloc(CHUNK_BYTES);
        double *row = malloc((size_t)n * sizeof *row);
#pragma omp for schedule(dynamic)
        for (int64_t i = 0; i < n; i += step)
            if (stored && row)
                right += count_right(&model, view, i, i + step < n ? i + step : n, stored, row);
        free(stored);
        free(row);
    }
    qog_view_release(view);
    qog_model_close(handle);
    example_free(&model.made);
    int64_t cells = options.layout == QOG_PACKED ? triangle_size(n) : n * n;
    print_message("%" PRId64 " bits: %" PRId64 " of %" PRId64 " cells are right\n", n, right,
                  cells);
    assert_int_equal(right, cells);
}

static void assignment_is_right_at_30000_bits(void **state) {
    assert_every_cell(*state, make_assignment(150, 200, false), (qog_view_options){0});
}

static void qap_is_right_at_30000_bits(void **state) {
    assert_every_cell(*state, make_qap(173), (qog_view_options){.protect = true});
}

static void rare_conditions_are_right_on_both_sides_of_the_diagonal(void **state) {
    assert_every_cell(*state, make_round_trip(151, 199), (qog_view_options){0});
    assert_every_cell(*state, make_round_trip(1009, 29),
                      (qog_view_options){.layout = QOG_SYMMETRIC, .dtype = QOG_I8});
}

static void packed_is_right_past_2_to_the_32_cells(void **state) {
    assert_every_cell(*state, make_assignment(301, 311, true), (qog_view_options){.dtype = QOG_I8});
}

static void upper_is_right_past_2_to_the_32_cells(void **state) {
    assert_every_cell(*state, make_assignment(257, 263, true),
                      (qog_view_options){.layout = QOG_UPPER, .dtype = QOG_I8, .protect = true});
}

/* The last rows' entries have keys, and places, that need more than 32 bits. */
static void scatter_is_right_past_2_to_the_32_cells(void **state) {
    assert_every_cell(*state, make_assignment(301, 311, false),
                      (qog_view_options){.dtype = QOG_I8});
}

int main(int count, char **arguments) {
    target_choose(count, arguments);
    const struct CMUnitTest tests[] = {
        SESSION_TEST(assignment_is_right_at_30000_bits, NULL),
        SESSION_TEST(qap_is_right_at_30000_bits, NULL),
        SESSION_TEST(rare_conditions_are_right_on_both_sides_of_the_diagonal, "gather"),
        SESSION_TEST(packed_is_right_past_2_to_the_32_cells, NULL),
        SESSION_TEST(upper_is_right_past_2_to_the_32_cells, NULL),
        SESSION_TEST(scatter_is_right_past_2_to_the_32_cells, "scatter"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
