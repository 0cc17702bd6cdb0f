/* Soak cases about what one client maps and names: no view or id may reach another's bytes. */
#include "soak.h"

#include <unistd.h>

enum { GPU_BLOCK_BYTES = 2 << 20 };

qog_status soak_map_twice(soak *run) {
    int64_t wrong = 0;
    for (int round = 1; round <= 2 * run->rounds; round++) {
        const qog_view_options *options = SOAK_VIEW(.protect = round % 2);
        int closed = round / 2 % 2;
        QOG_TRY(soak_load(run->server, NULL, SOAK_BITS, round, &run->model));
        QOG_TRY(qog_view_acquire(run->model, options, &run->views[0]));
        QOG_TRY(qog_view_acquire(run->model, options, &run->views[1]));
        qog_view_release(run->views[closed]);
        run->views[closed] = NULL;
        wrong += soak_weight(run->views[!closed]) != round;
        soak_let_go(run);
    }
    QOG_TRY(soak_want_none("wrong_views", wrong));
    return soak_finish_empty(run);
}

qog_status soak_map_at_once(soak *run) {
    int64_t wrong = 0;
    double seconds = 0;
    for (int round = 1; round <= run->rounds; round++) {
        QOG_TRY(soak_load_slow(run, round, &run->model));
        QOG_TRY(qog_view_acquire(run->model, SOAK_VIEW(.protect = round % 2 == 0), &run->views[0]));
        wrong += soak_weight(run->views[0]) != round;
        seconds = qog_view_describe(run->views[0])->timing->device_seconds;
        soak_let_go(run);
    }
    report_figure("build_seconds", seconds);
    return soak_want_none("wrong_views", wrong);
}

static bool is_unknown(qog_line *line, uint64_t id) {
    return qog_line_ask(line, QOG_ASKING(RELEASE, release, Held, .id = id)) == QOG_NOT_FOUND &&
           qog_line_ask(line, QOG_ASKING(ACQUIRE, acquire, Acquire, .pin = id)) == QOG_NOT_FOUND &&
           qog_line_ask(line, QOG_ASKING(SEAL, seal, Seal, .lease = id)) == QOG_NOT_FOUND;
}

/* Releases a lease twice, and tries ids that are only other connections'. */
static qog_status misuse_ids(soak *run, uint64_t *instance, int64_t *accepted) {
    qog_line *line = &run->line;
    qog_line_close(line);
    QOG_TRY(qog_line_dial(line, run->socket));
    *accepted += !is_unknown(line, 0) + !is_unknown(line, 1) + !is_unknown(line, 2) +
                 !is_unknown(line, UINT64_MAX);
    QOG_TRY(qog_line_ask(line, QOG_ASKING(OPEN, open, Named, .name = "p")));
    uint64_t pin = line->reply->pin->id;
    QOG_TRY(qog_line_ask(line, QOG_ASKING(ACQUIRE, acquire, Acquire, .pin = pin)));
    uint64_t lease = line->reply->token->lease;
    *accepted += line->reply->token->instance == *instance;
    *instance = line->reply->token->instance;
    QOG_TRY(qog_line_ask(line, QOG_ASKING(RELEASE, release, Held, .id = lease)));
    *accepted += !is_unknown(line, lease);
    return QOG_OK;
}

static qog_status lease_new_model(soak *run, int weight) {
    QOG_TRY(soak_load(run->server, "p", SOAK_BITS, weight, &run->model));
    return qog_view_acquire(run->model, SOAK_VIEW(.protect = true), &run->views[0]);
}

/* The next server gives out the same numbers as the last. */
static qog_status outlive_server(soak *run, int weight, int64_t *accepted) {
    qog_model *old_model = run->model;
    qog_view *old_view = run->views[0];
    run->model = NULL;
    run->views[0] = NULL;
    qog_status status = soak_kill_server(run);
    if (status == QOG_OK)
        status = soak_start_server(run);
    if (status == QOG_OK)
        status = lease_new_model(run, weight);
    if (status == QOG_OK)
        *accepted += qog_view_acquire(old_model, NULL, &run->views[1]) != QOG_NO_SERVER;
    qog_view_release(old_view);
    qog_model_close(old_model);
    return status;
}

qog_status soak_use_stale_ids(soak *run) {
    int64_t accepted = 0, harmed = 0;
    uint64_t instance = 0;
    QOG_TRY(lease_new_model(run, 1));
    for (int round = 1; round <= run->rounds + 1; round++) {
        qog_server_info info;
        if (round > 1)
            QOG_TRY(outlive_server(run, round, &accepted));
        QOG_TRY(misuse_ids(run, &instance, &accepted));
        QOG_TRY(soak_read_status(run, &info));
        harmed += info.leases != 1 || soak_weight(run->views[0]) != round;
    }
    QOG_TRY(soak_want_none("wrong_ids_accepted", accepted));
    return soak_want_none("leases_harmed", harmed);
}

/* Counts the bytes that are not zero in the rest of the block that the mapping exposes. */
static qog_status count_strays(const qog_view *view, int64_t *strays) {
    const qog_view_info *info = qog_view_describe(view);
    int64_t block = info->device < 0 ? sysconf(_SC_PAGESIZE) : GPU_BLOCK_BYTES;
    qog_copy *copy;
    QOG_TRY(qog_copy_create(info->values, (size_t)block, info->device, true, &copy));
    const uint8_t *bytes = qog_copy_address(copy);
    *strays += (uintptr_t)info->values % (uintptr_t)block != 0;
    for (int64_t at = info->geometry->bytes; at < block; at++)
        *strays += bytes[at] != 0;
    qog_copy_free(copy);
    return QOG_OK;
}

static qog_status fill_views(soak *run, int64_t bits, int first_weight) {
    for (int k = 0; k < SOAK_VIEWS; k++) {
        qog_model_close(run->model);
        run->model = NULL;
        QOG_TRY(soak_load(run->server, NULL, bits, first_weight + k, &run->model));
        QOG_TRY(qog_view_acquire(run->model, SOAK_VIEW(.protect = k % 4 == 3), &run->views[k]));
    }
    return QOG_OK;
}

qog_status soak_keep_tiny_views(soak *run) {
    int64_t wrong = 0, strays = 0;
    for (int round = 1; round <= run->rounds; round++) {
        QOG_TRY(fill_views(run, 30, 1)); /* these leave their bytes in the memory that is freed */
        soak_let_go(run);
        QOG_TRY(fill_views(run, 3, round * SOAK_VIEWS));
        for (int k = 0; k < SOAK_VIEWS; k++) {
            wrong += soak_weight(run->views[k]) != round * SOAK_VIEWS + k;
            QOG_TRY(count_strays(run->views[k], &strays));
        }
        soak_let_go(run);
    }
    report_figure("views", SOAK_VIEWS);
    QOG_TRY(soak_want_none("wrong_views", wrong));
    QOG_TRY(soak_want_none("stray_bytes", strays));
    return soak_finish_empty(run);
}
