/* Which view a search works on. */
#include "solving.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static size_t count_views(qog_model *model, int64_t *leases) {
    qog_model_summary *summary;
    QOG_ASSERT_OK(qog_model_describe(model, false, &summary));
    size_t count = summary->view_count;
    if (leases)
        *leases = count ? summary->views[0]->leases : 0;
    qog_free(summary);
    return count;
}

static void expect_view(qog_model *model, qog_layout layout, qog_dtype dtype, size_t views) {
    qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = 3});
    assert_string_equal(qog_layout_name(report->layout), qog_layout_name(layout));
    assert_string_equal(qog_dtype_name(report->dtype), qog_dtype_name(dtype));
    assert_false(report->rounded);
    assert_int_equal(count_views(model, NULL), views);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static qog_model *build(const char *source, int n, qog_view_options options) {
    qog_model *model = load(server, NULL, source, n);
    qog_view *view;
    options.size = sizeof options;
    options.unmapped = true;
    QOG_ASSERT_OK(qog_view_acquire(model, &options, &view));
    qog_view_release(view);
    return model;
}

static void the_layout_follows_the_models_density(void **unused) {
    (void)unused;
    expect_view(load(server, NULL, ring_source, 3000), QOG_CSR, QOG_I8, 1);
    expect_view(load(server, NULL, glass_source, 200), QOG_SYMMETRIC, QOG_I8, 1);
    const char *band = "param n\nbinary x[n]\nminimize sum(i, d in 1..110) x[i] * x[(i + d) % n]\n";
    expect_view(load(server, NULL, band, 1500), QOG_SYMMETRIC, QOG_I8, 1);
    expect_view(load(server, NULL, band, 4000), QOG_CSR, QOG_I8, 1);
}

static void a_model_that_only_looks_dense_is_searched_as_sparse_each_time(void **unused) {
    (void)unused;
    const char *source = "spin s[300]\n"
                         "minimize sum(i, j where i < j and random(1, i, j) < 0.02) s[i] * s[j]\n";
    qog_model *model = load(server, "thin", source, 0);
    expect_view(model, QOG_CSR, QOG_I8, 2);
    QOG_ASSERT_OK(qog_model_open(server, "thin", &model));
    expect_view(model, QOG_CSR, QOG_I8, 2);
}

static void the_server_estimates_the_density_with_no_matrix(void **unused) {
    (void)unused;
    const struct {
        const char *source;
        double least, most;
    } cases[] = {{ring_source, 0.0019, 0.0041},
                 {glass_source, 0.99, 1},
                 {"param n\nbinary x[n]\nminimize sum(i) x[i]\n", 0, 0}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        qog_model *model = load(server, NULL, cases[k].source, 1000);
        double density;
        QOG_ASSERT_OK(qog_model_estimate_density(model, &density));
        if (!(density >= cases[k].least && density <= cases[k].most))
            QOG_TEST_FAIL("the density is %g for:\n%s", density, cases[k].source);
        assert_int_equal(count_views(model, NULL), 0);
        qog_model_close(model);
    }
}

static void a_view_that_exists_is_used_if_it_suits(void **unused) {
    (void)unused;
    qog_view_options dense = {.layout = QOG_SYMMETRIC, .dtype = QOG_F32, .protect = true};
    expect_view(build(ring_source, 100, dense), QOG_SYMMETRIC, QOG_F32, 1);
    expect_view(build(glass_source, 100, (qog_view_options){.layout = QOG_CSR}), QOG_CSR, QOG_F64,
                1);
    expect_view(build(ring_source, 100, (qog_view_options){0}), QOG_CSR, QOG_I8, 2);
    dense.dtype = QOG_I8;
    qog_view_options shard = {.layout = QOG_CSR, .shards = 2};
    expect_view(build(glass_source, 100, shard), QOG_SYMMETRIC, QOG_I8, 2);
    expect_view(build(ring_source, 4200, dense), QOG_CSR, QOG_I8, 2);
}

static void a_view_that_was_rounded_is_passed_over(void **unused) {
    (void)unused;
    const char *source =
        "binary x[30]\nminimize sum(i, j where i <= j) (random(1, i, j) - 0.5) * x[i] * x[j]\n";
    qog_view_options coarse = {.layout = QOG_SYMMETRIC, .dtype = QOG_F16, .round = true};
    expect_view(build(source, 0, coarse), QOG_SYMMETRIC, QOG_F64, 2);
}

static void a_view_over_the_memory_limit_gives_way_to_a_narrower_one(void **unused) {
    (void)unused;
    qog_server *small;
    qog_connect_options options = {.size = sizeof options,
                                   .start = QOG_START_PRIVATE,
                                   .arguments = QOG_LIST("--memory-limit", "28M")};
    QOG_ASSERT_OK(qog_server_connect(&options, &small));
    const char *source = "param n\nbinary x[n]\nminimize sum(i, j where i <= j) (sin(i + 2 * j) - "
                         "0.1) * x[i] * x[j]\n";
    qog_model *model = load(small, NULL, source, 2000);
    qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = 1, .replicas = 1});
    assert_true(report->rounded);
    assert_int_equal(report->dtype, QOG_F32);
    assert_true(report->results[0]->energy.value < 0);
    qog_solve_report_free(report);
    qog_model_close(model);

    model = load(small, NULL, source, 6000);
    QOG_ASSERT_STATUS(qog_model_solve(model, NULL, &report), QOG_LIMIT);
    qog_model_close(model);
    qog_server_close(small);
}

static int64_t count_compiles(void) {
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    int64_t compiles = info->compiles;
    qog_free(info);
    return compiles;
}

static void a_graph_of_middling_size_waits_for_no_compile(void **unused) {
    (void)unused;
    qog_test_need_gpu();
    int64_t before = count_compiles();
    qog_input_options input = {.size = sizeof input, .path = qog_test_data("gset/G22.txt")};
    qog_recipe *recipe;
    qog_model *model;
    QOG_ASSERT_OK(qog_input_read(&input, &recipe));
    QOG_ASSERT_OK(qog_model_load(server, recipe, NULL, &model));
    qog_recipe_free(recipe);
    expect_view(model, QOG_CSR, QOG_I8, 1);
    assert_int_equal(count_compiles(), before);
}

/* Returns once the solver holds its lease and catches Ctrl-C. */
static qog_test_process start_solver(qog_model *model, const char *seed, int64_t leases) {
    qog_test_process process = qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST("qog-solve", "pair", "--time", "200", "--seed", seed, "--json")});
    for (int tries = 0; tries < 12000; tries++, usleep(5000)) {
        int64_t held;
        count_views(model, &held);
        const char *status = qog_test_read(qog_test_format("/proc/%d/status", process.pid), NULL);
        const char *caught = strstr(status, "SigCgt:");
        if (held == leases && caught && strtoull(caught + 7, NULL, 16) >> (SIGINT - 1) & 1)
            return process;
    }
    QOG_TEST_FAIL("the solver never took lease %d", (int)leases);
}

static void two_processes_share_one_view_and_answer_ctrl_c(void **unused) {
    (void)unused;
    qog_model *model = load(server, "pair", ring_source, 2000);
    qog_test_process solvers[2];
    solvers[0] = start_solver(model, "1", 1);
    solvers[1] = start_solver(model, "2", 2);
    assert_int_equal(count_views(model, NULL), 1);
    double best = 0;
    for (int k = 0; k < 2; k++) {
        kill(solvers[k].pid, SIGINT);
        const json_t *answer = qog_test_answer(qog_test_wait(&solvers[k]));
        assert_string_equal(qog_test_string(answer, "end"), "cancelled");
        assert_true(qog_test_number(answer, "objective") >
                    1400); /* random states have about 1,000 */
        best = qog_test_number(answer, "objective") > best ? qog_test_number(answer, "objective")
                                                           : best;
    }
    qog_result_list *pool;
    QOG_ASSERT_OK(qog_model_best(model, 1, &pool));
    assert_true(pool->results[0]->objective.value == best);
    qog_free(pool);
    qog_model_close(model);
}

int test_views(void) {
    const struct CMUnitTest views[] = {
        cmocka_unit_test(the_layout_follows_the_models_density),
        cmocka_unit_test(a_model_that_only_looks_dense_is_searched_as_sparse_each_time),
        cmocka_unit_test(the_server_estimates_the_density_with_no_matrix),
        cmocka_unit_test(a_view_that_exists_is_used_if_it_suits),
        cmocka_unit_test(a_view_that_was_rounded_is_passed_over),
        cmocka_unit_test(a_view_over_the_memory_limit_gives_way_to_a_narrower_one),
        cmocka_unit_test(a_graph_of_middling_size_waits_for_no_compile),
        cmocka_unit_test(two_processes_share_one_view_and_answer_ctrl_c),
    };
    return cmocka_run_group_tests(views, NULL, NULL);
}
