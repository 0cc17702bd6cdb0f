/* Who keeps what alive: leases, pins, connections and forks. */
#include "fixture.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* A view that takes far longer than a test, in slices that are short on either back end. */
static qog_model *load_slow(void) {
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    bool on_gpu = strcmp(info->backend, "cuda") == 0;
    qog_free(info);
    return load_source(qog_test_format("binary x[%d]\nminimize sum(i, j, k in 0..%d where i <= j) "
                                       "sin(i * j + k) * x[i] * x[j]\n",
                                       on_gpu ? 12000 : 3000, on_gpu ? 100000 : 5000),
                       "slow");
}

/* Returns once the build that the peer waits for is under way. */
static qog_test_process start_slow_build(void) {
    start_server(QOG_LIST("--work-limit", "0"));
    qog_model_close(load_slow());
    qog_test_process waiter = spawn_peer("hold", "slow");
    AWAIT(status_now().bytes_used > 30000000 || has_ended(waiter.pid));
    usleep(200000);
    if (has_ended(waiter.pid))
        QOG_TEST_FAIL("the slow build failed: %s", qog_test_wait(&waiter).err);
    return waiter;
}

static void leases_end_when_their_client_is_killed(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 50, 1);
    qog_test_process holder = spawn_peer("hold", "p");
    qog_view *view = acquire(model, NULL);
    assert_int_equal(await_peer(&holder), qog_view_describe(view)->id);
    qog_view_release(view);
    qog_model_close(model);
    QOG_ASSERT_OK(qog_model_drop(server, "p"));
    assert_true(status_now().leases == 1 && status_now().bytes_used > 0);
    kill_peer(&holder);
    AWAIT(status_now().leases == 0 && status_now().bytes_used == 0);
}

static void a_build_ends_with_its_last_waiter_and_blocks_nobody(void **state) {
    (void)state;
    qog_test_process waiter = start_slow_build();
    qog_model *model = load_pattern(NULL, 20, 1);
    qog_view *view = acquire(model, NULL);
    assert_pattern(view, 1);
    qog_view_release(view);
    qog_model_close(model);
    kill_peer(&waiter);
    AWAIT(status_now().bytes_used < 30000000);
    assert_true(status_now().builds == 1 && status_now().views == 0);
}

static void work_past_the_limit_is_refused(void **state) {
    (void)state;
    start_server(QOG_LIST("--work-limit", "0.2"));
    qog_model *model = load_slow();
    qog_view *view;
    QOG_ASSERT_STATUS(qog_view_acquire(model, NULL, &view), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "--work-limit");
    qog_model_close(model);
}

static void a_view_outlives_its_model_and_its_connection_handle(void **state) {
    (void)state;
    qog_server *other;
    qog_model *model;
    qog_view *view;
    qog_recipe *recipe = pattern_recipe(40, 2);
    QOG_ASSERT_OK(qog_server_connect(NULL, &other));
    QOG_ASSERT_OK(qog_model_build(other, recipe, NULL, NULL, &model, &view));
    qog_recipe_free(recipe);
    qog_server_close(other);
    qog_model_close(model);
    assert_true(status_now().leases == 1 && status_now().models == 0);
    assert_pattern(view, 2);
    qog_view_release(view);
    qog_server_info info = status_now();
    assert_true(info.leases == 0 && info.views == 0 && info.bytes_used == 0);
}

static int count_sockets(void) {
    int count = 0;
    struct stat file;
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        count += fstat(descriptor, &file) == 0 && S_ISSOCK(file.st_mode);
    return count;
}

static void a_forked_child_neither_uses_nor_keeps_the_connection(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 10, 1);
    qog_view *view = acquire(model, VIEW(.unmapped = true));
    pid_t child = fork();
    if (child == 0) {
        qog_server_info *info;
        bool refused = qog_server_status(server, &info) == QOG_NO_SERVER &&
                       strstr(qog_error_message(), "forked");
        int sockets = count_sockets();
        qog_view_release(view);
        qog_model_close(model);
        qog_server_close(server);
        _exit(refused ? sockets : 255);
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), count_sockets() - 1);
    assert_int_equal(status_now().leases, 1);
    qog_view_release(view);
    qog_model_close(model);
}

static void a_dead_server_is_reported_and_handles_still_close(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 10, 1);
    qog_view *view = acquire(model, VIEW(.protect = true)), *second;
    qog_test_server_kill(&daemon_under_test);
    assert_pattern(view, 1);
    for (int attempt = 0; attempt < 2; attempt++) {
        QOG_ASSERT_STATUS(qog_view_acquire(model, NULL, &second), QOG_NO_SERVER);
        QOG_ASSERT_CONTAINS(qog_error_message(), "gone away");
    }
    qog_error_set("ours");
    qog_view_release(view);
    qog_model_close(model);
    assert_string_equal(qog_error_message(), "ours");
}

static void stopping_cancels_builds_and_tells_their_waiters(void **state) {
    (void)state;
    qog_test_process waiter = start_slow_build();
    assert_null(strstr(qog_test_server_stop(&daemon_under_test), "unfinished"));
    QOG_ASSERT_CONTAINS(qog_test_wait(&waiter).err, "the server is stopping");
}

static void a_client_with_no_room_for_a_descriptor_keeps_its_connection(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 10, 1);
    qog_view *held = acquire(model, VIEW(.protect = true)), *view;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    qog_status status = qog_view_acquire(model, VIEW(.protect = true), &view);
    setrlimit(RLIMIT_NOFILE, &limit);
    QOG_ASSERT_STATUS(status, QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "ulimit -n");
    assert_int_equal(status_now().leases, 1);
    qog_view_release(held);
    qog_model_close(model);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(leases_end_when_their_client_is_killed),
        BARE_TEST(a_build_ends_with_its_last_waiter_and_blocks_nobody),
        BARE_TEST(work_past_the_limit_is_refused),
        TEST(a_view_outlives_its_model_and_its_connection_handle),
        TEST(a_forked_child_neither_uses_nor_keeps_the_connection),
        TEST(a_dead_server_is_reported_and_handles_still_close),
        BARE_TEST(stopping_cancels_builds_and_tells_their_waiters),
        TEST(a_client_with_no_room_for_a_descriptor_keeps_its_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
