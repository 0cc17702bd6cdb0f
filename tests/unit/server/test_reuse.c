/* Spare memory, on a back end that stands in for a GPU: the CPU's, with views that stay mapped. */
#include "support.h"

#include "engine.h"
#include "log.h"
#include "session.h"

#include <math.h>
#include <unistd.h>

/* A view of SIDE bits takes just under a UNIT, and the limit has room for eight of them. */
enum { SIDE = 360, UNIT = 1 << 20, LIMIT = 8 * UNIT + UNIT / 2, MOST_SPARES = 4 };

static struct {
    qog_backend_ops ops;
    qog_gateway *gateway;
    qog_store *store;
    atomic_int made, alive; /* allocations */
    int capacity;           /* the device refuses any more of them */
    double reminder;        /* the seconds that the gateway last asked for */
} rig;

static qog_status create(qog_memory *memory) {
    rig.made++;
    return ++rig.alive > rig.capacity ? QOG_FAIL(QOG_LIMIT, "the device is full")
                                      : qog_cpu_ops.create(memory);
}

static qog_status publish(qog_memory *memory) {
    memory->reusable = memory->use != QOG_USE_DRAFT;
    memory->huge = memory->bytes > 2L * UNIT;
    return QOG_OK;
}

static void discard(qog_memory *memory) {
    rig.alive--;
    qog_cpu_ops.free(memory);
}

static void wake(void *context) {
    (void)context;
}

static void remind(void *context, double seconds) {
    (void)context;
    rig.reminder = seconds;
}

/* Only with `poison` does the CPU write every cell, as a GPU does. */
static int set_up(void **state) {
    (void)state;
    qog_gateway_options options = {
        .socket = "", .memory_limit = LIMIT, .view_limit = 100, .wake = wake, .remind = remind};
    QOG_ASSERT_OK(qog_backend_open(&(qog_backend_options){.name = "cpu", .debug = "poison"},
                                   &options.backend));
    rig.ops = qog_cpu_ops;
    rig.ops.create = create;
    rig.ops.publish = publish;
    rig.ops.free = discard;
    options.backend->ops = &rig.ops;
    QOG_ASSERT_OK(qog_gateway_create(&options, &rig.gateway));
    rig.store = &rig.gateway->store;
    rig.made = rig.alive = 0;
    rig.capacity = 100;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    qog_gateway_free(rig.gateway);
    return rig.alive;
}

static void finish_tasks(void) {
    while (qog_gateway_busy(rig.gateway)) {
        usleep(1000);
        qog_gateway_collect(rig.gateway);
    }
}

/* Makes a version whose cells above the diagonal are all `weight`. Only its view holds it. */
static qog_status try_build(int bits, int weight, qog_view_request request,
                            qog_stored_view **view) {
    qog_job job = {.backend = rig.gateway->options.backend};
    qog_source source = {
        .text = qog_test_format("binary x[%d]\nminimize sum(i, j where i < j) %d * x[i] * x[j]",
                                bits, weight),
        .origin = "m.qog"};
    qog_stored_model *model;
    qog_built built;
    QOG_ASSERT_OK(qog_stored_model_create(&job, &source, "", &model));
    qog_store_add_model(rig.store, model);
    qog_status status = qog_checked_build(&job, model->checked, &request, &built);
    if (status == QOG_OK) {
        QOG_ASSERT_OK(qog_stored_view_create(&request, &built, view));
        qog_store_add_view(rig.store, model, &request, *view);
    }
    qog_store_release(rig.store, model);
    return status;
}

static qog_stored_view *build(int bits, int weight) {
    qog_stored_view *view = NULL;
    QOG_ASSERT_OK(try_build(bits, weight, (qog_view_request){.layout = QOG_UPPER}, &view));
    const double *cells = view->built.memory.address;
    for (int k = 0; k < bits * bits; k++)
        if (cells[k] != (k / bits < k % bits ? weight : 0))
            QOG_TEST_FAIL("cell %d is %g", k, cells[k]);
    return view;
}

/* Nothing here looks at the clock, so a spare lasts until a test has the gateway tidy up. */
static void let_go(qog_stored_view *view) {
    qog_store_release_view(rig.store, view);
    qog_store_sweep(rig.store);
}

static void leave_spares(int count) {
    qog_stored_view *views[LIMIT / UNIT];
    for (int k = 0; k < count; k++)
        views[k] = build(SIDE, k + 1);
    for (int k = 0; k < count; k++)
        let_go(views[k]);
}

static void assert_nothing_is_left(void) {
    assert_int_equal(rig.alive, 0);
    assert_int_equal(rig.store->bytes_used, 0);
    assert_int_equal(rig.store->bytes_spare, 0);
    assert_int_equal(rig.store->view_count, 0);
}

static void the_next_build_of_that_size_takes_a_spare(void **state) {
    (void)state;
    qog_stored_view *view = build(SIDE, 1);
    int64_t bytes = view->built.memory.bytes;
    for (int weight = 2; weight < 5; weight++) {
        let_go(view);
        assert_int_equal(rig.store->bytes_used, 0);
        assert_int_equal(rig.store->bytes_spare, bytes);
        view = build(SIDE, weight);
        assert_int_equal(rig.store->bytes_used, bytes);
        assert_int_equal(rig.store->bytes_spare, 0);
    }
    assert_int_equal(rig.made, 1);
    let_go(view);
}

static void another_size_or_use_gets_new_memory(void **state) {
    (void)state;
    leave_spares(1);
    qog_stored_view *smaller = build(SIDE - 9, 1), *larger = build(SIDE + 9, 1), *protected = NULL;
    QOG_ASSERT_OK(
        try_build(SIDE, 1, (qog_view_request){.layout = QOG_UPPER, .protect = true}, &protected));
    qog_memory draft;
    QOG_ASSERT_OK(qog_memory_create_draft(rig.gateway->options.backend,
                                          protected->built.memory.bytes, &draft));
    assert_int_equal(rig.made, 5);
    qog_memory_free(&draft);
    let_go(smaller);
    let_go(larger);
    let_go(protected);
}

static void a_view_whose_version_lives_is_no_spare(void **state) {
    (void)state;
    qog_stored_view *idle = build(SIDE, 1);
    qog_stored_model *model = qog_store_retain(idle->model);
    let_go(idle);
    let_go(build(SIDE, 2));
    assert_int_equal(rig.made, 2);
    qog_store_release(rig.store, model);
}

static void a_refused_build_frees_the_spare_that_it_took(void **state) {
    (void)state;
    qog_view_request narrow = {.layout = QOG_UPPER, .dtype = QOG_I8};
    qog_stored_view *view = NULL;
    QOG_ASSERT_OK(try_build(SIDE, 1, narrow, &view));
    let_go(view);
    QOG_ASSERT_STATUS(try_build(SIDE, 1000, narrow, &view), QOG_LIMIT);
    assert_int_equal(rig.made, 1);
    assert_nothing_is_left();
}

/* The test decides whether the next build comes in time. */
static void build_huge(int bits, bool in_time) {
    assert_true(rig.store->passed_over.until > 0);
    rig.store->passed_over.until = in_time ? INFINITY : 0;
    let_go(build(bits, 2));
}

static void a_huge_view_becomes_a_spare_only_in_a_loop(void **state) {
    (void)state;
    let_go(build(2 * SIDE, 1));
    assert_nothing_is_left();
    build_huge(2 * SIDE, false);
    assert_nothing_is_left();
    build_huge(2 * SIDE - 9, true);
    assert_nothing_is_left();
    for (int round = 0; round < 3; round++) {
        build_huge(2 * SIDE - 9, true);
        assert_int_equal(rig.made, 4);
        assert_int_equal(rig.alive, 1);
    }
}

static void only_the_newest_four_are_kept(void **state) {
    (void)state;
    qog_stored_view *oldest = build(SIDE - 9, 1), *views[MOST_SPARES];
    for (int k = 0; k < MOST_SPARES; k++)
        views[k] = build(SIDE, 1);
    int64_t bytes = views[0]->built.memory.bytes;
    let_go(oldest);
    for (int k = 0; k < MOST_SPARES; k++)
        let_go(views[k]);
    assert_int_equal(rig.alive, MOST_SPARES);
    assert_int_equal(rig.store->bytes_spare, MOST_SPARES * bytes);
    assert_int_equal(rig.store->bytes_used, 0);
}

static void spares_give_way_before_idle_views_under_the_limit(void **state) {
    (void)state;
    qog_stored_view *idle = build(SIDE - 9, 1);
    qog_stored_model *model = qog_store_retain(idle->model);
    let_go(idle);
    leave_spares(MOST_SPARES);
    qog_stored_view *large = build(2 * SIDE + 9, 1);
    assert_int_equal(rig.alive, 2);
    assert_int_equal(rig.store->view_count, 2);
    assert_int_equal(rig.store->bytes_spare, 0);
    let_go(large);
    qog_store_release(rig.store, model);
}

static void spares_give_way_when_the_device_is_full(void **state) {
    (void)state;
    leave_spares(1);
    rig.capacity = 1;
    let_go(build(SIDE - 9, 1));
    assert_int_equal(rig.alive, 1);
}

static void a_spare_expires_with_no_further_request(void **state) {
    (void)state;
    leave_spares(2);
    do {
        rig.reminder = 0;
        qog_gateway_collect(rig.gateway);
        finish_tasks();
        assert_true(rig.reminder >= 0 && rig.reminder < 1);
        usleep((useconds_t)(rig.reminder * 1e6));
    } while (rig.reminder > 0);
    assert_nothing_is_left();
}

static void drop_reply(void *context, qog_outgoing *frame) {
    (void)context;
    qog_outgoing_free(frame);
}

static void only_a_lease_that_was_released_leaves_a_spare(void **state) {
    (void)state;
    static const qog_outlet outlet = {.reply = drop_reply};
    for (int released = 0; released < 2; released++) {
        qog_stored_view *view = build(SIDE, 1);
        qog_session *session;
        qog_hold *lease;
        QOG_ASSERT_OK(qog_session_open(rig.gateway, 1, &outlet, NULL, &session));
        QOG_ASSERT_OK(qog_session_hold(session, NULL, view, &lease));
        if (released)
            qog_session_let_go(session, lease);
        qog_session_close(session);
        finish_tasks();
        let_go(view);
        assert_int_equal(rig.alive, released);
        assert_int_equal(rig.store->bytes_used, 0);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    qog_log_silence();
    const struct CMUnitTest tests[] = {
        TEST(the_next_build_of_that_size_takes_a_spare),
        TEST(another_size_or_use_gets_new_memory),
        TEST(a_view_whose_version_lives_is_no_spare),
        TEST(a_refused_build_frees_the_spare_that_it_took),
        TEST(a_huge_view_becomes_a_spare_only_in_a_loop),
        TEST(only_the_newest_four_are_kept),
        TEST(spares_give_way_before_idle_views_under_the_limit),
        TEST(spares_give_way_when_the_device_is_full),
        TEST(a_spare_expires_with_no_further_request),
        TEST(only_a_lease_that_was_released_leaves_a_spare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
