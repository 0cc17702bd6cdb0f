/* What the OpenCL back end says and does on devices that are missing, lacking, tiny or broken. */
#include "fixture.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>

static void need_opencl(void) {
    if (!qog_test_has_opencl())
        skip();
}

/* The environment in which a program gets that device of mock_loader.c's. */
static const char *const *posing_as(const char *device) {
    static const char *settings[4];
    need_opencl();
    struct link_map *loader;
    assert_int_equal(dlinfo(dlopen("libOpenCL.so.1", RTLD_NOW), RTLD_DI_LINKMAP, &loader), 0);
    const char *path = getenv("LD_LIBRARY_PATH");
    settings[0] = qog_test_format("LD_LIBRARY_PATH=%s%s%s", qog_test_companion("mock"),
                                  path ? ":" : "", path ? path : "");
    settings[1] = qog_test_format("MOCK_REAL=%s", loader->l_name);
    settings[2] = qog_test_format("MOCK_DEVICE=%s", device);
    return settings;
}

static void start_with(qog_test_server_options options) {
    daemon_under_test = qog_test_server_start(&options);
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
}

static void start_on(const char *device, const char *const *flags) {
    start_with((qog_test_server_options){
        .backend = "opencl", .flags = flags, .environment = posing_as(device)});
}

static void assert_nothing_is_left(void) {
    AWAIT(status_now().bytes_used == 0);
    QOG_ASSERT_CONTAINS(qog_test_server_stop(&daemon_under_test), "mock: 0 buffers left");
}

static void assert_no_start(const char *program, const char *const *environment, const char *device,
                            qog_status status, const char *message) {
    qog_test_output output = qog_test_run(
        (qog_test_command){QOG_LIST(program, "--socket", qog_test_path("refused"), "--backend",
                                    "opencl", device ? "--device" : NULL, device),
                           environment, NULL});
    assert_int_equal(output.status, status);
    QOG_ASSERT_CONTAINS(output.err, message);
}

static void a_build_without_it_says_so(void **state) {
    (void)state;
    assert_no_start(qog_test_companion("qogd_without_opencl"), NULL, NULL, QOG_LIMIT,
                    "this build of QoG has no OpenCL back end");
}

static void no_loader_no_device_and_no_f64_are_told_apart(void **state) {
    (void)state;
    assert_no_start("qogd", posing_as("no-f64"), NULL, QOG_LIMIT, "lacks f64 arithmetic");
    assert_no_start("qogd", posing_as("tiny"), "99", QOG_INVALID, "there is no OpenCL device '99'");
    const char *folder = qog_test_folder();
    assert_no_start("qogd",
                    QOG_LIST(qog_test_format("OCL_ICD_VENDORS=%s", folder), "OCL_ICD_FILENAMES"),
                    NULL, QOG_LIMIT, "no OpenCL device was found");
    qog_test_write("libOpenCL.so.1", "");
    const char *path = getenv("LD_LIBRARY_PATH");
    assert_no_start(
        "qogd", QOG_LIST(qog_test_format("LD_LIBRARY_PATH=%s:%s", folder, path ? path : folder)),
        NULL, QOG_LIMIT, "no OpenCL loader is installed");
}

static const char *list_devices(const char *device) {
    return qog_test_run((qog_test_command){QOG_LIST("qogctl", "devices"), posing_as(device), NULL})
        .out;
}

static void a_device_is_listed_if_it_will_do_and_used_only_if_asked_for(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(list_devices("tiny"), "opencl 0  ");
    assert_false(qog_test_contains(list_devices("no-f64"), "opencl"));
    daemon_under_test = qog_test_server_start(
        &(qog_test_server_options){.backend = "auto", .environment = posing_as("tiny")});
    assert_false(qog_test_contains(qog_test_server_stop(&daemon_under_test), "on opencl"));
    start_on("tiny", QOG_LIST("--device", "0"));
    QOG_ASSERT_CONTAINS(qog_test_server_stop(&daemon_under_test), "on opencl");
}

static void listing_the_devices_changes_no_signal_handler(void **state) {
    (void)state;
    need_opencl();
    struct sigaction before, after;
    qog_device_list *list;
    sigaction(SIGFPE, NULL, &before);
    QOG_ASSERT_OK(qog_device_list_read(&list));
    qog_free(list);
    sigaction(SIGFPE, NULL, &after);
    assert_true(before.sa_handler == after.sa_handler);
}

static void a_view_may_be_larger_than_the_device(void **state) {
    (void)state;
    start_on("tiny", NULL);
    qog_model *model = load_pattern(NULL, 701, 3);
    qog_view *view = acquire(model, NULL);
    const qog_view_info *info = qog_view_describe(view);
    assert_true(info->geometry->bytes > 1 << 20 && info->timing->compiles > 0);
    assert_int_equal(info->sharing, QOG_SHARE_MEMFD);
    assert_pattern(view, 3);
    assert_in_range(status_now().bytes_used - info->geometry->bytes, 0, sysconf(_SC_PAGESIZE) - 1);
    qog_view_release(view);
    qog_model_close(model);
    assert_nothing_is_left();
}

/* The device writes the draft, and then reads the sealed copy of it. */
static void a_draft_is_sealed_and_built_again(void **state) {
    (void)state;
    start_on("itself", NULL);
    qog_model *model = load_pattern(NULL, 701, 3), *sealed;
    qog_draft *draft;
    QOG_ASSERT_OK(qog_draft_create(server, DRAFT(.model = model), &draft));
    QOG_ASSERT_OK(qog_draft_seal(draft, NULL, 0, &sealed));
    assert_true(fill_with_ones(-1, qog_draft_describe(draft)->values, 64));
    qog_view *view = acquire(sealed, NULL);
    assert_pattern(view, 3);
    qog_view_release(view);
    qog_draft_release(draft);
    qog_model_close(sealed);
    qog_model_close(model);
    assert_nothing_is_left();
}

/* One row is longer than a slab. The one value that i32 cannot hold is in a later row and strip. */
static void long_rows_are_written_and_checked_in_pieces(void **state) {
    (void)state;
    enum { ROWS = 3, WIDTH = 40001 };
    start_on("tiny", NULL);
    qog_model *model = load_source("let t[i in 0..2, j in 0..40000] = 3 * j - i +\n"
                                   "    (if i * j == 2 * 33333 then 5000000000 else 0)\n"
                                   "binary x\nminimize x\n",
                                   NULL);
    qog_view *view = acquire(model, VIEW(.layout = QOG_TABLE, .table = "t", .dtype = QOG_I64));
    const int64_t *values = qog_view_describe(view)->values;
    for (int64_t k = 0; k < (int64_t)ROWS * WIDTH; k++)
        assert_int_equal(values[k], 3 * (k % WIDTH) - k / WIDTH + (k == 113335 ? 5000000000 : 0));
    qog_view_release(view);
    QOG_ASSERT_STATUS(
        qog_view_acquire(model, VIEW(.layout = QOG_TABLE, .table = "t", .dtype = QOG_I32), &view),
        QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "element 113335 of table 't' is 5000099997");
    qog_model_close(model);
    assert_nothing_is_left();
}

static qog_status acquire_sum_of_tables(int tables, int64_t bytes) {
    int64_t count = bytes / 8;
    double *values = malloc((size_t)bytes);
    assert_non_null(values);
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &recipe));
    const char *declared = "", *sum = "0";
    for (int k = 0; k < tables; k++) {
        for (int64_t at = 0; at < count; at++)
            values[at] = 0.1 * (double)(at + k + 1);
        const char *name = qog_test_format("d%d", k);
        QOG_ASSERT_OK(qog_recipe_set_table(recipe, name, 1, &count, QOG_F64, values));
        declared = qog_test_format("%sdata %s[n]\n", declared, name);
        sum = qog_test_format("%s + %s[i]", sum, name);
    }
    free(values);
    QOG_ASSERT_OK(qog_recipe_set_source(
        recipe, qog_test_format("%slet t[i] = %s\nbinary x\nminimize x\n", declared, sum), NULL));
    qog_model *model = load_recipe(recipe, NULL);
    qog_view *view = NULL;
    qog_status status = qog_view_acquire(model, VIEW(.layout = QOG_TABLE, .table = "t"), &view);
    qog_view_release(view);
    qog_model_close(model);
    return status;
}

static void tables_that_the_device_cannot_hold_are_refused(void **state) {
    (void)state;
    start_on("tiny", NULL);
    QOG_ASSERT_STATUS(acquire_sum_of_tables(5, 300000), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(),
                        "a table needs 300 kB, but the OpenCL device's largest");
    QOG_ASSERT_STATUS(acquire_sum_of_tables(5, 250000), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "of the OpenCL device's 1.05 MB, 1 MB is in use");
    QOG_ASSERT_OK(acquire_sum_of_tables(5, 190000));
    assert_nothing_is_left();
}

/* Each number would be an argument. */
static void a_formula_may_have_more_values_than_a_kernel_has_parameters(void **state) {
    (void)state;
    enum { STEPS = 150, WIDTH = 300 };
    start_on("tiny", NULL);
    const char *source = "let t0[i in 0..299] = i / 301\n";
    for (int k = 1; k <= STEPS; k++)
        source = qog_test_format("%sparam p%d = %d.25\nlet t%d[i] = abs(t%d[i] * t0[i] + p%d)\n",
                                 source, k, k, k, k - 1, k);
    qog_model *model = load_source(qog_test_format("%sbinary x\nminimize x\n", source), NULL);
    qog_view *view = acquire(model, VIEW(.layout = QOG_TABLE, .table = "t150"));
    for (int i = 0; i < WIDTH; i++) {
        double x = i / 301.0, want = x;
        for (int k = 1; k <= STEPS; k++)
            want = want * x + (k + 0.25);
        assert_memory_equal((const double *)qog_view_describe(view)->values + i, &want,
                            sizeof want);
    }
    qog_view_release(view);
    qog_model_close(model);
}

enum { SINES = 10000 };

static void read_sines(double sines[SINES]) {
    qog_model *model =
        load_source("let t[i in 0..9999] = sin(i / 7)\nbinary x\nminimize x\n", NULL);
    qog_view *view = acquire(model, VIEW(.layout = QOG_TABLE, .table = "t"));
    QOG_ASSERT_OK(qog_view_read(view, 0, SINES * sizeof *sines, sines));
    qog_view_release(view);
    qog_model_close(model);
}

/* A fused multiply-add would change some of their last bits. */
static void sines_have_the_same_bytes_as_on_the_cpu(void **state) {
    double got[SINES], want[SINES];
    need_opencl();
    start_with((qog_test_server_options){.backend = "opencl", .debug = "offload"});
    read_sines(got);
    end_server(state);
    start_with((qog_test_server_options){.backend = "cpu"});
    read_sines(want);
    assert_memory_equal(got, want, sizeof want);
}

/* The values lie around the tie between 1 and the next half, closer than a float can tell. */
static void a_double_is_rounded_to_a_half_only_once(void **state) {
    (void)state;
    start_on("itself", NULL);
    qog_model *model = load_source(
        "let t[i in 0..299] = 1 + 1 / 2048 + (i - 150) / 1e12\nbinary x\nminimize x\n", NULL);
    qog_view *view =
        acquire(model, VIEW(.layout = QOG_TABLE, .table = "t", .dtype = QOG_F16, .round = true));
    const uint16_t *halves = qog_view_describe(view)->values;
    for (int i = 0; i < 300; i++)
        assert_int_equal(halves[i], 0x3c00 + (i > 150));
    qog_view_release(view);
    qog_model_close(model);
}

static void assert_pattern_fails(qog_status status, const char *message) {
    qog_model *model = load_pattern(NULL, 701, 3);
    qog_view *view;
    QOG_ASSERT_STATUS(qog_view_acquire(model, NULL, &view), status);
    QOG_ASSERT_CONTAINS(qog_error_message(), message);
    qog_model_close(model);
}

static void the_memory_for_copying_counts_against_the_host_limit(void **state) {
    (void)state;
    start_on("tiny", QOG_LIST("--host-limit", "16M"));
    assert_pattern_fails(QOG_LIMIT, "copying from the device needs 33.6 MB of host memory");
    assert_nothing_is_left();
}

static void a_full_device_fails_only_the_build(void **state) {
    (void)state;
    start_on("full", NULL);
    assert_pattern_fails(QOG_LIMIT, "the OpenCL device had no memory left");
    assert_nothing_is_left();
}

static void a_broken_device_ends_the_server(void **state) {
    (void)state;
    start_on("broken", NULL);
    assert_pattern_fails(QOG_FAILED, "restart the server");
    assert_int_equal(qog_test_wait(&daemon_under_test.process).status, 1);
}

/* A processor would take many minutes over it. A GPU may be done first, and so the name is dropped.
 */
static void a_build_stops_when_its_client_goes(void **state) {
    (void)state;
    /* No poison, which would touch all of the view. */
    start_with(
        (qog_test_server_options){.backend = "opencl",
                                  .debug = "",
                                  .flags = QOG_LIST("--work-limit", "0", "--memory-limit", "8G"),
                                  .environment = posing_as("itself")});
    const char *slow = qog_test_write(
        "slow.qog",
        "binary x[10000]\n"
        "minimize sum(i, j where i < j) (sum(k in 0..3599) random(i, j, k)) * x[i] * x[j]\n");
    qog_test_process client = qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST("qogctl", "build", slow, "--dtype", "f16", "--round")});
    AWAIT(status_now().compiles > 0);
    kill_peer(&client);
    qog_model_drop(server, "slow");
    assert_nothing_is_left();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_build_without_it_says_so),
        BARE_TEST(no_loader_no_device_and_no_f64_are_told_apart),
        BARE_TEST(a_device_is_listed_if_it_will_do_and_used_only_if_asked_for),
        BARE_TEST(listing_the_devices_changes_no_signal_handler),
        BARE_TEST(a_view_may_be_larger_than_the_device),
        BARE_TEST(a_draft_is_sealed_and_built_again),
        BARE_TEST(long_rows_are_written_and_checked_in_pieces),
        BARE_TEST(tables_that_the_device_cannot_hold_are_refused),
        BARE_TEST(a_formula_may_have_more_values_than_a_kernel_has_parameters),
        BARE_TEST(sines_have_the_same_bytes_as_on_the_cpu),
        BARE_TEST(a_double_is_rounded_to_a_half_only_once),
        BARE_TEST(the_memory_for_copying_counts_against_the_host_limit),
        BARE_TEST(a_full_device_fails_only_the_build),
        BARE_TEST(a_broken_device_ends_the_server),
        BARE_TEST(a_build_stops_when_its_client_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
