/* Overviews: their numbers against a plain oracle, and which view they read. */
#include "fixture.h"

#include <math.h>

#define SIDE(tiles) (&(qog_overview_options){sizeof(qog_overview_options), tiles})

typedef double cell_rule(int64_t i, int64_t j);

/* One cell in three is not zero, so that neighbouring tiles differ. */
static double scattered_cell(int64_t i, int64_t j) {
    return (i * j + j) % 3 == 1 ? (double)((i * 37 + j * j) % 201 - 100) : 0;
}

static double fractional_cell(int64_t i, int64_t j) {
    return scattered_cell(i, j) * 0.1;
}

static qog_model *load_scattered(int bits, const char *factor) {
    return load_source(
        qog_test_format("binary x[%d]\nminimize sum(i, j where i <= j and (i * j + j) %% 3 == 1) "
                        "((i * 37 + j * j) %% 201 - 100) * %s * x[i] * x[j]\n",
                        bits, factor),
        NULL);
}

static void assert_tile(const qog_overview *overview, cell_rule *cell, int64_t row, int64_t column,
                        int64_t *nonzeros) {
    double low = 0, high = 0;
    int64_t span = overview->span, tile = row * overview->side + column;
    for (int64_t i = row * span; i < (row + 1) * span; i++) {
        for (int64_t j = column * span; j < (column + 1) * span; j++) {
            double value = i <= j && j < overview->bits ? cell(i, j) : 0;
            low = fmin(low, value);
            high = fmax(high, value);
            *nonzeros += value != 0;
        }
    }
    if (overview->low[tile] != low || overview->high[tile] != high)
        QOG_TEST_FAIL("tile (%d, %d) of %d has %g and %g, not %g and %g", (int)row, (int)column,
                      (int)overview->side, overview->low[tile], overview->high[tile], low, high);
}

static void assert_overview(qog_model *model, cell_rule *cell, int64_t most) {
    qog_overview *overview;
    QOG_ASSERT_OK(qog_model_overview(model, SIDE(most), &overview));
    int64_t bits = qog_model_bits(model), span = overview->span, side = overview->side;
    assert_int_equal(overview->bits, bits);
    assert_true(side <= most && (span - 1) * most < bits);
    assert_true((side - 1) * span < bits && bits <= side * span);
    int64_t nonzeros = 0;
    for (int64_t tile = 0; tile < side * side; tile++)
        assert_tile(overview, cell, tile / side, tile % side, &nonzeros);
    assert_int_equal(overview->nonzeros, nonzeros);
    qog_free(overview);
}

static qog_geometry only_view(qog_model *model) {
    qog_model_summary *summary;
    QOG_ASSERT_OK(qog_model_describe(model, false, &summary));
    assert_int_equal(summary->view_count, 1);
    qog_geometry geometry = *summary->views[0]->geometry;
    qog_free(summary);
    return geometry;
}

static void every_layout_and_type_gives_the_same_tiles(void **state) {
    (void)state;
    for (int k = 0; k < 2 * QOG_AUTO; k++) {
        qog_model *model = load_scattered(301, "1");
        qog_view_release(
            acquire(model, VIEW(.layout = (qog_layout)(k % 4), .dtype = (qog_dtype)(k % QOG_AUTO),
                                .protect = k % 3 == 0, .unmapped = true)));
        static const int64_t sides[] = {1, 7, 100, 301, QOG_MAX_OVERVIEW_SIDE};
        for (size_t s = 0; s < QOG_COUNT(sides); s++)
            assert_overview(model, scattered_cell, sides[s]);
        assert_int_equal(status_now().builds, k + 1);
        qog_model_close(model);
    }
    assert_int_equal(status_now().bytes_used, 0);
}

static void a_dense_model_gets_the_narrowest_packed_view(void **state) {
    (void)state;
    qog_model *model = load_scattered(1600, "1");
    assert_overview(model, scattered_cell, 300);
    qog_geometry view = only_view(model);
    assert_true(view.layout == QOG_PACKED && view.dtype == QOG_I8);
    assert_int_equal(status_now().leases, 0);
    qog_model_close(model);
}

static void a_rounded_view_is_passed_over(void **state) {
    (void)state;
    qog_model *model = load_scattered(90, "0.1");
    qog_view_release(acquire(model, VIEW(.dtype = QOG_I8, .round = true, .unmapped = true)));
    assert_overview(model, fractional_cell, 40);
    assert_overview(model, fractional_cell, 90);
    assert_int_equal(status_now().builds, 2);
    qog_model_close(model);
}

static void a_lone_cell_survives_among_a_million_bits(void **state) {
    (void)state;
    qog_model *model = load_source(
        "binary x[1000000]\nminimize sum(i) 5 * x[i] - 0.25 * x[123456] * x[999999]\n", NULL);
    qog_overview *overview;
    QOG_ASSERT_OK(qog_model_overview(model, SIDE(100), &overview));
    assert_true(overview->side == 100 && overview->nonzeros == 1000001);
    for (int tile = 0; tile < 100 * 100; tile++) {
        assert_true(overview->high[tile] == (tile / 100 == tile % 100 ? 5 : 0));
        assert_true(overview->low[tile] == (tile == 12 * 100 + 99 ? -0.25 : 0));
    }
    qog_free(overview);
    assert_int_equal(only_view(model).layout, QOG_CSR);
    qog_model_close(model);
}

static void what_cannot_be_reduced_is_refused(void **state) {
    (void)state;
    start_server(QOG_LIST("--memory-limit", "20MB"));
    qog_model *model = load_scattered(20000, "1");
    qog_overview *overview;
    QOG_ASSERT_STATUS(qog_model_overview(model, SIDE(-1), &overview), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_model_overview(model, SIDE(QOG_MAX_OVERVIEW_SIDE + 1), &overview),
                      QOG_INVALID);
    QOG_ASSERT_STATUS(qog_model_overview(model, NULL, &overview), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "--memory-limit");
    assert_null(overview);
    assert_int_equal(status_now().views, 0);
    qog_model_close(model);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(every_layout_and_type_gives_the_same_tiles),
        TEST(a_dense_model_gets_the_narrowest_packed_view),
        TEST(a_rounded_view_is_passed_over),
        TEST(a_lone_cell_survives_among_a_million_bits),
        BARE_TEST(what_cannot_be_reduced_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
