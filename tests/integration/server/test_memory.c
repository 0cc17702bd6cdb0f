/* The memory limit, eviction, and what stays out of host memory. */
#include "fixture.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* A packed view of 2,000 bits takes 16 MB, so this limit holds two. */
enum { BITS = 2000 };
static const char *const room_for_two[] = {"--memory-limit", "45MB", NULL};

static bool was_built(qog_model *model) {
    qog_view *view = acquire(model, VIEW(.unmapped = true));
    bool built = qog_view_describe(view)->built;
    qog_view_release(view);
    return built;
}

static void the_least_recently_used_view_is_evicted_and_rebuilt(void **state) {
    (void)state;
    start_server(room_for_two);
    qog_model *a = load_pattern("a", BITS, 1), *b = load_pattern("b", BITS, 2),
              *c = load_pattern("c", BITS, 3);
    assert_true(was_built(a) && was_built(b) && !was_built(a) && was_built(c) && !was_built(a));
    qog_server_info info = status_now();
    assert_true(info.views == 2 && info.bytes_limit == 45000000 && info.bytes_used <= 45000000);
    qog_view *view = acquire(b, NULL);
    assert_true(qog_view_describe(view)->built);
    assert_pattern(view, 2);
    qog_view_release(view);
    qog_model_close(a);
    qog_model_close(b);
    qog_model_close(c);
}

static void allow_no_more_descriptors(pid_t pid) {
    struct rlimit limit;
    struct stat link;
    assert_int_equal(prlimit(pid, RLIMIT_NOFILE, NULL, &limit), 0);
    limit.rlim_cur = 0;
    while (lstat(qog_test_format("/proc/%d/fd/%d", (int)pid, (int)limit.rlim_cur), &link) == 0)
        limit.rlim_cur++;
    assert_int_equal(prlimit(pid, RLIMIT_NOFILE, &limit, NULL), 0);
}

/* A view on the CPU takes a descriptor, so with none to spare the system refuses it. */
static void a_refusal_within_the_limit_evicts_and_tries_again(void **state) {
    (void)state;
    daemon_under_test = qog_test_server_start(NULL);
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    qog_model *a = load_pattern("a", 20, 1), *b = load_pattern("b", 20, 2);
    assert_true(was_built(a));
    allow_no_more_descriptors(daemon_under_test.process.pid);
    qog_view *view = acquire(b, NULL), *refused;
    assert_pattern(view, 2);
    qog_server_info before = status_now();
    assert_int_equal(before.views, 1);
    QOG_ASSERT_STATUS(qog_view_acquire(a, NULL, &refused), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "the system refused");
    assert_int_equal(status_now().bytes_used, before.bytes_used);
    qog_view_release(view);
    qog_model_close(a);
    qog_model_close(b);
}

static void a_leased_view_is_never_evicted(void **state) {
    (void)state;
    start_server(room_for_two);
    qog_model *a = load_pattern("a", BITS, 1), *b = load_pattern("b", BITS, 2);
    qog_view *first = acquire(a, NULL), *second = acquire(b, NULL), *third;
    QOG_ASSERT_STATUS(qog_view_acquire(a, VIEW(.dtype = QOG_I64), &third), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "limit of 45 MB");
    QOG_ASSERT_CONTAINS(qog_error_message(), qog_test_format("process %d;", (int)getpid()));
    qog_view_release(second);
    qog_view_release(acquire(a, VIEW(.dtype = QOG_I64)));
    assert_pattern(first, 1);
    qog_view_release(first);
    qog_model_close(a);
    qog_model_close(b);
}

static void a_model_too_large_leaves_the_server_as_it_was(void **state) {
    (void)state;
    start_server(room_for_two);
    qog_model *kept = load_pattern("p", BITS, 1), *model;
    assert_true(was_built(kept));
    qog_server_info before = status_now();
    qog_recipe *recipe = pattern_recipe(10000, 1);
    qog_view *view;
    QOG_ASSERT_STATUS(qog_model_build(server, recipe, "p", NULL, &model, &view), QOG_LIMIT);
    QOG_ASSERT_STATUS(qog_model_build(server, recipe, "q", NULL, &model, &view), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "needs 40");
    QOG_ASSERT_CONTAINS(qog_error_message(), "--memory-limit");
    assert_true(!model && !view);
    qog_server_info after = status_now();
    assert_true(after.models == 1 && after.views == 1 && after.bytes_used == before.bytes_used);
    model = load_recipe(recipe, "p");
    assert_int_equal(qog_model_version(model), 2);
    qog_model_close(model);
    qog_model_close(kept);
}

/* In kB; -1 on a system that does not say. */
static int64_t anonymous_memory(int64_t pid) {
    const char *line =
        strstr(qog_test_read(qog_test_format("/proc/%d/status", (int)pid), NULL), "RssAnon:");
    return line ? strtoll(line + strlen("RssAnon:"), NULL, 10) : -1;
}

static void read_through(const qog_view *view) {
    static char piece[1 << 16];
    int64_t bytes = qog_view_describe(view)->geometry->bytes;
    for (int64_t at = 0; at + (int64_t)sizeof piece <= bytes; at += sizeof piece)
        QOG_ASSERT_OK(qog_view_read(view, at, sizeof piece, piece));
}

static void host_memory_does_not_grow_with_the_matrix(void **state) {
    (void)state;
    int64_t pids[] = {getpid(), status_now().pid}, used[2][2];
    if (anonymous_memory(pids[0]) < 0)
        skip();
    for (int round = 0; round < 2; round++) {
        qog_model *model = load_pattern(NULL, round ? 6000 : 2000, 1); /* 144 MB and 16 MB */
        qog_view *view = acquire(model, NULL);
        read_through(view);
        for (int k = 0; k < 2; k++)
            used[round][k] = anonymous_memory(pids[k]);
        qog_view_release(view);
        qog_model_close(model);
    }
    for (int k = 0; k < 2; k++)
        if (used[1][k] - used[0][k] > 32000)
            QOG_TEST_FAIL("the %s grew by %d kB", k ? "server" : "client",
                          (int)(used[1][k] - used[0][k]));
}

static void visit(void) {
    qog_server *own;
    qog_model *model;
    qog_view *view;
    qog_recipe *recipe = pattern_recipe(8, 1);
    QOG_ASSERT_OK(qog_server_connect(NULL, &own));
    QOG_ASSERT_OK(qog_server_watch(own, NULL));
    QOG_ASSERT_OK(qog_model_build(own, recipe, "p", VIEW(.protect = true), &model, &view));
    QOG_ASSERT_OK(qog_model_drop(own, "p"));
    qog_recipe_free(recipe);
    qog_model_close(model);
    qog_view_release(view);
    qog_server_close(own);
}

static void visits_leave_no_descriptors_behind(void **state) {
    (void)state;
    visit();
    int64_t pid = status_now().pid;
    int ours = qog_test_count_files(getpid()), theirs = qog_test_count_files(pid);
    for (int round = 0; round < 50; round++)
        visit();
    assert_int_equal(qog_test_count_files(getpid()), ours);
    AWAIT(qog_test_count_files(pid) <= theirs);
    assert_int_equal(status_now().bytes_used, 0);
}

enum { RIVALS = 4, RIVAL_BITS = 999 };

/* Any version that the name has by now must have the cells of one single weight. */
static bool contend_once(qog_server *own, const qog_recipe *recipe, int round) {
    const char *name = round % 3 ? "a" : "b";
    qog_model *model = NULL;
    qog_view *view = NULL;
    double first = 0, last = 0;
    qog_status status =
        round % 4 ? qog_model_open(own, name, &model) : qog_model_load(own, recipe, name, &model);
    if (status == QOG_OK)
        status = qog_view_acquire(model, VIEW(.layout = (qog_layout)(round % 2)), &view);
    if (status == QOG_OK && round % 7 == 0)
        qog_model_drop(own, name);
    if (status == QOG_OK)
        status = qog_view_read(view, 0, sizeof first, &first);
    if (status == QOG_OK)
        status = qog_view_read(view,
                               qog_view_describe(view)->geometry->shape[0] *
                                       qog_view_describe(view)->geometry->strides[0] * 8 -
                                   8,
                               sizeof last, &last);
    qog_view_release(view);
    qog_model_close(model);
    double w = first / pattern_cell(0, 0, 1);
    return status == QOG_OK ? w >= 1 && last == pattern_cell(RIVAL_BITS - 1, RIVAL_BITS - 1, w)
                            : status == QOG_NOT_FOUND || status == QOG_LIMIT;
}

static void *contend(void *recipe) {
    qog_server *own;
    bool sound = qog_server_connect(NULL, &own) == QOG_OK;
    for (int round = 0; sound && round < 40; round++)
        sound = contend_once(own, recipe, round);
    qog_server_close(own);
    return sound ? recipe : NULL;
}

static void the_account_balances_after_clients_contend_for_memory(void **state) {
    (void)state;
    start_server(QOG_LIST("--memory-limit", "20M"));
    pthread_t threads[RIVALS];
    for (int k = 0; k < RIVALS; k++)
        pthread_create(&threads[k], NULL, contend, pattern_recipe(RIVAL_BITS, k + 1));
    for (int k = 0; k < RIVALS; k++) {
        void *recipe;
        pthread_join(threads[k], &recipe);
        assert_non_null(recipe);
        qog_recipe_free(recipe);
    }
    assert_true(status_now().builds > 2);
    qog_model_drop(server, "a");
    qog_model_drop(server, "b");
    AWAIT(status_now().bytes_used == 0);
    assert_true(status_now().views == 0 && status_now().leases == 0);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        BARE_TEST(the_least_recently_used_view_is_evicted_and_rebuilt),
        BARE_TEST(a_refusal_within_the_limit_evicts_and_tries_again),
        BARE_TEST(a_leased_view_is_never_evicted),
        BARE_TEST(a_model_too_large_leaves_the_server_as_it_was),
        TEST(host_memory_does_not_grow_with_the_matrix),
        TEST(visits_leave_no_descriptors_behind),
        BARE_TEST(the_account_balances_after_clients_contend_for_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
