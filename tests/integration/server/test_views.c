/* Views: their contents, their sharing, and which request finds which. */
#include "fixture.h"

#include <pthread.h>
#include <stdio.h>

static uint64_t id_of(qog_model *model, const qog_view_options *options) {
    qog_view *view = acquire(model, options);
    uint64_t id = qog_view_describe(view)->id;
    qog_view_release(view);
    return id;
}

static void every_layout_maps_in_both_ways_of_sharing(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 37, 3);
    for (int k = 0; k < 8; k++) {
        bool protect = k & 1;
        qog_view *view = acquire(model, VIEW(.layout = (qog_layout)(k / 2), .protect = protect));
        const qog_view_info *info = qog_view_describe(view);
        assert_int_equal(info->sharing, info->device < 0 ? QOG_SHARE_MEMFD
                                        : protect        ? QOG_SHARE_CUDA_FD
                                                         : QOG_SHARE_CUDA_IPC);
        assert_int_equal(info->h != NULL, k / 2 >= QOG_SYMMETRIC);
        assert_int_equal(info->row_start && info->column, k / 2 == QOG_CSR);
        assert_int_equal(info->built, !protect || info->device >= 0);
        assert_pattern(view, 3);
        qog_view_release(view);
    }
    qog_model_close(model);
}

static void a_view_can_be_mapped_twice_and_closed_once(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 1200, 1);
    for (int protect = 0; protect < 2; protect++) {
        qog_view *first = acquire(model, VIEW(.protect = protect));
        qog_view *second = acquire(model, VIEW(.protect = protect));
        assert_int_equal(qog_view_describe(first)->id, qog_view_describe(second)->id);
        assert_false(qog_view_describe(second)->built);
        assert_int_equal(status_now().leases, 2);
        qog_view_release(first);
        assert_pattern(second, 1);
        qog_view_release(second);
        assert_int_equal(status_now().leases, 0);
    }
    qog_model_close(model);
}

static void equal_requests_share_one_view(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 20, 1025);
    uint64_t narrow = id_of(model, VIEW(.dtype = QOG_I16));
    assert_int_equal(id_of(model, VIEW(.dtype = QOG_I16, .round = true)), narrow);
    uint64_t wide = id_of(model, VIEW(.dtype = QOG_I64, .round = true));
    assert_int_equal(id_of(model, VIEW(.dtype = QOG_I64)), wide);
    assert_int_equal(status_now().builds, 2);
    qog_model_close(model);

    /* 4098 needs two bytes, and is not a half. */
    model = load_pattern("p", 20, 2049);
    narrow = id_of(model, VIEW(.dtype = QOG_I16));
    assert_int_equal(id_of(model, VIEW(.dtype = QOG_AUTO)), narrow);
    qog_server_info before = status_now();
    assert_int_equal(before.views, 1);
    assert_int_equal(id_of(model, VIEW(.dtype = QOG_AUTO)), narrow);
    assert_int_equal(status_now().builds, before.builds);
    assert_int_not_equal(id_of(model, VIEW(.dtype = QOG_F16, .round = true)), narrow);
    qog_view *view;
    QOG_ASSERT_STATUS(qog_view_acquire(model, VIEW(.dtype = QOG_F16), &view), QOG_LIMIT);
    assert_null(view);
    qog_model_close(model);
}

enum { ASKERS = 8 };
static pthread_barrier_t starting_line;

typedef struct asker {
    pthread_t thread;
    qog_model *model;
    qog_view *view;
    char error[512];
} asker;

static void *ask(void *argument) {
    asker *self = argument;
    pthread_barrier_wait(&starting_line);
    if (qog_view_acquire(self->model, NULL, &self->view) != QOG_OK)
        snprintf(self->error, sizeof self->error, "%s", qog_error_message());
    return NULL;
}

static void concurrent_askers_cause_one_build(void **state) {
    (void)state;
    qog_model_close(load_pattern("p", 2000, 1));
    asker askers[ASKERS];
    pthread_barrier_init(&starting_line, NULL, ASKERS);
    for (int k = 0; k < ASKERS; k++) {
        /* Half of them share a connection. */
        qog_server *own = NULL;
        if (k % 2)
            QOG_ASSERT_OK(qog_server_connect(NULL, &own));
        QOG_ASSERT_OK(qog_model_open(own ? own : server, "p", &askers[k].model));
        qog_server_close(own);
        pthread_create(&askers[k].thread, NULL, ask, &askers[k]);
    }
    for (int k = 0; k < ASKERS; k++)
        pthread_join(askers[k].thread, NULL);
    int builders = 0;
    for (int k = 0; k < ASKERS; k++) {
        if (!askers[k].view)
            QOG_TEST_FAIL("asker %d has no view: %s", k, askers[k].error);
        builders += qog_view_describe(askers[k].view)->built;
    }
    qog_server_info info = status_now();
    assert_true(builders == 1 && info.builds == 1 && info.views == 1 && info.leases == ASKERS);
    assert_pattern(askers[0].view, 1);
    for (int k = 0; k < ASKERS; k++) {
        qog_view_release(askers[k].view);
        qog_model_close(askers[k].model);
    }
}

static void a_write_through_a_protected_view_fails_in_the_writer(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 30, 1);
    qog_view *view = acquire(model, VIEW(.protect = true));
    qog_test_process writer = spawn_peer("write", "p");
    assert_int_equal(await_peer(&writer), false);
    qog_test_wait(&writer);
    assert_pattern(view, 1);
    assert_int_equal(status_now().builds, 1);
    qog_view_release(view);
    qog_view_release(acquire(model, VIEW(.layout = QOG_UPPER)));
    qog_model_close(model);
}

static void a_table_is_a_view_too(void **state) {
    (void)state;
    qog_model *model = load_source("let a[i in 0..1, j in 0..2] = 10 * i + j\nlet b[i in 0..1] = "
                                   "-i\nbinary x\nminimize a[1, 1] * x + b[1]\n",
                                   NULL);
    qog_view *view = acquire(model, VIEW(.layout = QOG_TABLE, .table = "a", .dtype = QOG_I32));
    int32_t cells[6];
    QOG_ASSERT_OK(qog_view_read(view, 0, sizeof cells, cells));
    assert_memory_equal(cells, ((int32_t[]){0, 1, 2, 10, 11, 12}), sizeof cells);
    assert_int_not_equal(id_of(model, VIEW(.layout = QOG_TABLE, .table = "b", .dtype = QOG_I32)),
                         qog_view_describe(view)->id);
    qog_view_release(view);
    qog_model_close(model);
}

static void wrong_requests_are_refused(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 4, 1);
    qog_view *view;
    char byte;
    QOG_ASSERT_STATUS(qog_view_acquire(model, &(qog_view_options){0}, &view), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_view_acquire(model, VIEW(.layout = 9), &view), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_view_acquire(model, VIEW(.layout = QOG_TABLE), &view), QOG_INVALID);
    view = acquire(model, VIEW(.unmapped = true));
    assert_null(qog_view_describe(view)->values);
    assert_int_equal(status_now().leases, 1);
    QOG_ASSERT_STATUS(qog_view_read(view, 0, 1, &byte), QOG_INVALID);
    qog_view_release(view);
    view = acquire(model, NULL);
    QOG_ASSERT_STATUS(qog_view_read(view, qog_view_describe(view)->geometry->bytes, 1, &byte),
                      QOG_INVALID);
    QOG_ASSERT_STATUS(qog_view_read(view, -1, 1, &byte), QOG_INVALID);
    qog_view_release(view);
    qog_model_close(model);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(every_layout_maps_in_both_ways_of_sharing),
        TEST(a_view_can_be_mapped_twice_and_closed_once),
        TEST(equal_requests_share_one_view),
        TEST(concurrent_askers_cause_one_build),
        TEST(a_write_through_a_protected_view_fails_in_the_writer),
        TEST(a_table_is_a_view_too),
        TEST(wrong_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
