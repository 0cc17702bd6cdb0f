/* The programs in examples/c and examples/cuda. */
#include "fixture.h"

static void the_recipe_example_prints_its_matrix(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN("example-recipe");
    assert_string_equal(output.out, " -7  20  20\n  0  -9  20\n  0   0  -8\noffset 10\n");
    assert_int_equal(status_now().models, 1);
}

/* Each even bit gains by itself, and makes the next worth setting, so any descent ends at all ones.
 */
static void check_descent(const char *program) {
    qog_model *model = load_source("binary x[1500]\nminimize sum(k in 0..749) (x[2*k + 1] - x[2*k] "
                                   "- 3 * x[2*k] * x[2*k + 1])\n",
                                   "pairs");
    qog_test_output output = QOG_RUN(program, "pairs");
    assert_string_equal(output.err, "");
    assert_string_equal(output.out, "objective -2250, feasible\n");
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_best(model, 1, &list));
    assert_true(list->count == 1 && list->results[0]->objective.value == -2250);
    qog_free(list);
    qog_model_close(model);
    assert_int_equal(QOG_RUN(program, "unknown").status, QOG_NOT_FOUND);
}

static void the_c_solver_descends_and_submits(void **state) {
    (void)state;
    check_descent("example-solver");
}

static void the_cuda_solver_descends_and_submits(void **state) {
    (void)state;
    qog_test_need_gpu();
    check_descent("example-descend");
}

static void the_shard_examples_shares_add_up_to_the_energy(void **state) {
    (void)state;
    qog_model_close(load_source(
        "binary x[7]\nminimize 100 + sum(i, j where i <= j) (i + 10 * j) * x[i] * x[j]\n", "cut"));
    double energy = 0;
    for (int rank = 0; rank < 3; rank++)
        energy += strtod(
            QOG_RUN("example-shard", "cut", "1001001", qog_test_format("%d", rank), "3").out, NULL);
    assert_true(energy == 100 + 0 + 30 + 60 + 33 + 63 + 66);
    assert_int_equal(status_now().views, 3);
}

static void check_rows(const char *name, int64_t resources, int64_t jobs, double w) {
    int64_t n = resources * jobs, place = 0;
    qog_model *model = open_model(name);
    qog_view *view = acquire(model, VIEW(.dtype = QOG_I8));
    assert_int_equal(qog_view_describe(view)->offset.value, resources + (w ? 7 : 0));
    static int8_t row[1 << 16];
    for (int64_t i = 0; i < n; place += n - i++) {
        QOG_ASSERT_OK(qog_view_read(view, place, (size_t)(n - i), row));
        for (int64_t j = i; j < n; j++) {
            bool resource = i / jobs == j / jobs, job = i % jobs == j % jobs;
            if (row[j - i] != 2 * resource + job - 4 * (resource && job) + pattern_cell(i, j, w))
                QOG_TEST_FAIL("cell (%d, %d) is %d", (int)i, (int)j, row[j - i]);
        }
    }
    qog_view_release(view);
    qog_model_close(model);
}

static void the_constraint_kernel_fills_or_amends_a_draft(void **state) {
    (void)state;
#ifndef QOG_HAVE_CUDA
    skip();
#endif
    assert_string_equal(QOG_RUN("example-constraints", "2", "2", "plain").out, "sealed plain@1\n");
    check_rows("plain", 2, 2, 0);
    qog_model_close(load_pattern("costs", 77, 3));
    assert_string_equal(QOG_RUN("example-constraints", "7", "11", "both", "costs").err, "");
    check_rows("both", 7, 11, 3);
}

static void the_constraint_kernel_is_right_where_the_listing_is_not(void **state) {
    (void)state;
    qog_test_need_gpu();
    assert_string_equal(QOG_RUN("example-constraints", "100", "120", "large").err, "");
    check_rows("large", 100, 120, 0);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(the_recipe_example_prints_its_matrix),
        TEST(the_c_solver_descends_and_submits),
        TEST(the_shard_examples_shares_add_up_to_the_energy),
        TEST(the_cuda_solver_descends_and_submits),
        TEST(the_constraint_kernel_fills_or_amends_a_draft),
        TEST(the_constraint_kernel_is_right_where_the_listing_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
