/* Views: leasing, reading and releasing them. */
#include "lease.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

struct qog_view {
    qog_lease lease;
};

/* A view on its way. */
typedef struct order {
    Qog__ViewChoice choice;
    Qog__Range rows;
    qog_access access;
    qog_view *view;
    qog_incoming reply;
} order;

static qog_status prepare(qog_server *server, const qog_view_options *options, order *wanted) {
    qog_view_options chosen = {0};
    *wanted = (order){.choice = QOG__VIEW_CHOICE__INIT, .rows = QOG__RANGE__INIT};
    QOG_TRY(qog_options_read(options, &chosen, sizeof chosen));
    wanted->choice.layout = chosen.layout;
    wanted->choice.dtype = chosen.dtype;
    wanted->choice.round = chosen.round;
    wanted->choice.protect = chosen.protect;
    if (chosen.table)
        wanted->choice.table = (char *)chosen.table;
    if (chosen.rows) {
        wanted->rows.first = chosen.rows->first;
        wanted->rows.end = chosen.rows->end;
        wanted->choice.rows = &wanted->rows;
    }
    wanted->choice.shard = chosen.shard;
    wanted->choice.shards = chosen.shards;
    wanted->access = chosen.unmapped ? QOG_UNMAPPED : QOG_READ_ONLY;
    wanted->view = malloc(sizeof *wanted->view);
    return wanted->view ? qog_lease_prepare(&wanted->view->lease, server, wanted->access)
                        : QOG_NO_MEMORY();
}

static qog_status finish(order *wanted, qog_status status, qog_view **view) {
    qog_incoming_free(&wanted->reply);
    *view = status == QOG_OK ? wanted->view : NULL;
    if (status != QOG_OK)
        free(wanted->view);
    return status;
}

qog_status qog_view_acquire(qog_model *model, const qog_view_options *options, qog_view **view) {
    order wanted;
    Qog__Acquire acquire = QOG__ACQUIRE__INIT;
    acquire.pin = model->pin;
    acquire.view = &wanted.choice;
    qog_status status = prepare(model->server, options, &wanted);
    if (status == QOG_OK)
        status = qog_server_call(model->server, &QOG_REQUEST(ACQUIRE, acquire, &acquire), NULL,
                                 &wanted.reply);
    if (status == QOG_OK)
        status = qog_lease_begin(&wanted.view->lease, &wanted.reply, wanted.access);
    return finish(&wanted, status, view);
}

static qog_status adopt_both(qog_server *server, order *wanted, qog_model **model) {
    qog_status status = qog_lease_begin(&wanted->view->lease, &wanted->reply, wanted->access);
    if (status != QOG_OK) {
        qog_model_adopt(server, &wanted->reply, NULL);
        return status;
    }
    status = qog_model_adopt(server, &wanted->reply, model);
    if (status != QOG_OK)
        qog_lease_end(&wanted->view->lease);
    return status;
}

qog_status qog_model_build(qog_server *server, const qog_recipe *recipe, const char *name,
                           const qog_view_options *options, qog_model **model, qog_view **view) {
    order wanted;
    Qog__Load load = QOG__LOAD__INIT;
    load.view = &wanted.choice;
    if (model)
        *model = NULL;
    qog_status status = prepare(server, options, &wanted);
    if (status == QOG_OK)
        status = qog_model_send(server, recipe, name, load, &wanted.reply);
    if (status == QOG_OK)
        status = adopt_both(server, &wanted, model);
    return finish(&wanted, status, view);
}

const qog_view_info *qog_view_describe(const qog_view *view) {
    return &view->lease.info;
}

qog_status qog_view_read(const qog_view *view, int64_t at, size_t bytes, void *host) {
    const qog_lease *lease = &view->lease;
    if (!lease->address)
        return QOG_FAIL(QOG_INVALID, "the view is not mapped; acquire it without `unmapped`");
    if (at < 0 || at > lease->geometry.bytes || bytes > (size_t)(lease->geometry.bytes - at))
        return QOG_FAIL(QOG_INVALID,
                        "%zu bytes from place %" PRId64 " are outside the view's %" PRId64
                        "; read within its geometry",
                        bytes, at, lease->geometry.bytes);
    const char *start = (const char *)lease->address + at;
    if (!bytes)
        return QOG_OK;
    if (lease->gpu)
        return qog_gpu_read(lease->gpu, start, bytes, host);
    /* Reading the file takes no page faults, and adds nothing to this process's resident size. */
    size_t done = 0;
    for (ssize_t step = 1; lease->descriptor >= 0 && bytes - done >= PAGE_BYTES && step > 0;) {
        step = pread(lease->descriptor, (char *)host + done, bytes - done, at + (off_t)done);
        done += step > 0 ? (size_t)step : 0;
    }
    memcpy((char *)host + done, start + done, bytes - done);
    return QOG_OK;
}

void qog_view_release(qog_view *view) {
    if (view)
        qog_lease_end(&view->lease);
    free(view);
}
