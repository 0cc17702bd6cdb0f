/* A view that has gone leaves its GPU memory to the next build, unless a process may still read it.
 */
#include "fixture.h"

enum { BITS = 900, MOST_TRIES = 200 };

typedef struct handle {
    uint8_t bytes[64];
} handle;

static bool is_same(handle a, handle b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

/* Builds a new model, checks every cell, and lets all of it go. */
static handle build_once(int64_t bits, double w, const qog_view_options *options) {
    qog_model *model = load_pattern(NULL, bits, w);
    qog_view *view = acquire(model, options);
    assert_pattern(view, w);
    handle used;
    memcpy(used.bytes, qog_view_describe(view)->ipc_handle, sizeof used.bytes);
    qog_model_close(model);
    qog_view_release(view);
    assert_int_equal(status_now().bytes_used, 0);
    return used;
}

static bool is_on_gpu(void) {
    return !is_same(build_once(BITS, 1, NULL), (handle){0});
}

static void successive_builds_are_right_in_any_layout_and_sharing(void **state) {
    (void)state;
    static const qog_layout layouts[] = {QOG_PACKED, QOG_UPPER, QOG_SYMMETRIC, QOG_CSR};
    for (int k = 0; k < 16; k++)
        build_once(100 - k, k + 1, VIEW(.layout = layouts[k % 4], .protect = k / 4 % 2));
}

/* A spare lasts only a moment, which a busy machine may miss. */
static void the_next_build_of_that_size_takes_the_memory(void **state) {
    (void)state;
    if (!is_on_gpu())
        skip();
    int tries = 0;
    while (tries < MOST_TRIES && !is_same(build_once(BITS, 2, NULL), build_once(BITS, 3, NULL)))
        tries++;
    assert_true(tries < MOST_TRIES);
}

/* The mapping outlives its lease here, as it does when the server hangs up on a client. */
static void memory_is_not_reused_after_a_lease_was_cut_off(void **state) {
    (void)state;
    if (!is_on_gpu())
        skip();
    for (int round = 0; round < 3; round++) {
        qog_model *model = load_pattern("p", BITS, 1);
        qog_test_process holder = spawn_peer("hold", "p");
        await_peer(&holder);
        qog_view *view = acquire(model, VIEW(.unmapped = true));
        handle held;
        memcpy(held.bytes, qog_view_describe(view)->ipc_handle, sizeof held.bytes);
        kill_peer(&holder);
        AWAIT(status_now().leases == 1);
        QOG_ASSERT_OK(qog_model_drop(server, "p"));
        qog_model_close(model);
        qog_view_release(view);
        assert_false(is_same(build_once(BITS, 2, NULL), held));
    }
}

static void a_spare_gives_way_to_a_build_of_another_size(void **state) {
    (void)state;
    start_server(QOG_LIST("--memory-limit", "14MB"));
    for (int k = 0; k < 4; k++)
        build_once(k % 2 ? 1400 : 1550, k + 1, NULL);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(successive_builds_are_right_in_any_layout_and_sharing),
        TEST(the_next_build_of_that_size_takes_the_memory),
        TEST(memory_is_not_reused_after_a_lease_was_cut_off),
        BARE_TEST(a_spare_gives_way_to_a_build_of_another_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
