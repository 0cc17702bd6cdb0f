/* The request for an overview, which reads the smallest view that serves, or builds one. */
#include "session.h"

#include "overview.h"

#include <inttypes.h>
#include <stdio.h>

/* Whether it has every cell, and each reads as the double nearest to the model's. */
static bool serves(const qog_stored_view *view) {
    const qog_built *built = &view->built;
    return built->geometry.layout != QOG_TABLE && !built->geometry.is_shard &&
           (!built->rounded || built->geometry.dtype == QOG_F64 || view->is_auto[true]);
}

static qog_stored_view *smallest_view(qog_stored_model *model) {
    qog_stored_view *smallest = NULL;
    QOG_EACH(link, &model->views) {
        qog_stored_view *view = QOG_ITEM(link, qog_stored_view, in_model);
        if (serves(view) &&
            (!smallest || view->built.geometry.bytes < smallest->built.geometry.bytes))
            smallest = view;
    }
    return smallest;
}

/* Sparseness is an estimate, so a refusal of one layout leaves the other to try. */
static qog_status build_cheapest(qog_task *task) {
    double density;
    QOG_TRY(qog_checked_density(&task->job, task->model->checked, &density));
    bool sparse = qog_density_prefers_lists(density);
    task->choice = (qog_view_request){sparse ? QOG_CSR : QOG_PACKED, QOG_AUTO, .round = true};
    qog_status status = qog_task_build(task);
    if (status != QOG_LIMIT)
        return status;
    char refusal[1024];
    snprintf(refusal, sizeof refusal, "%s", qog_error_message());
    task->choice.layout = sparse ? QOG_PACKED : QOG_CSR;
    status = qog_task_build(task);
    return status == QOG_LIMIT ? QOG_FAIL(status, "%s", refusal) : status;
}

static qog_status pack_overview(qog_task *task, const qog_overview *overview) {
    qog_outgoing *frame = &task->response.frame;
    size_t bytes = (size_t)(overview->side * overview->side) * sizeof(double);
    Qog__Overview wire = QOG__OVERVIEW__INIT;
    wire.bits = overview->bits;
    wire.span = overview->span;
    wire.side = overview->side;
    wire.nonzeros = overview->nonzeros;
    wire.low = qog_outgoing_blob(frame, overview->low, bytes);
    wire.high = qog_outgoing_blob(frame, overview->high, bytes);
    task->response.body.overview = QOG_KEEP(&frame->heap, wire);
    return qog_task_pack(task);
}

static qog_status run_overview(qog_task *task) {
    if (!task->view)
        QOG_TRY(build_cheapest(task));
    const qog_built *built = &task->view->built;
    qog_arena arena = {0};
    qog_overview overview;
    qog_status status =
        qog_overview_compute(&task->job, &built->memory, &built->geometry,
                             qog_task_request(task)->overview->side, &arena, &overview);
    if (status == QOG_OK)
        status = pack_overview(task, &overview);
    qog_arena_free(&arena);
    return status;
}

qog_status qog_handle_overview(qog_call *call) {
    static const qog_task_kind reducing = {run_overview, NULL};
    const Qog__OverviewChoice *choice = call->request->overview;
    if (choice->side < 1 || choice->side > QOG_MAX_OVERVIEW_SIDE)
        return QOG_FAIL(QOG_INVALID,
                        "an overview cannot have a side of %" PRId64 "; ask for 1 to %d tiles",
                        choice->side, QOG_MAX_OVERVIEW_SIDE);
    qog_stored_model *model;
    qog_task *task;
    QOG_TRY(qog_session_pinned(call->session, choice->pin, &model));
    QOG_TRY(qog_task_create(call, &reducing, model, NULL, &task));
    qog_stored_view *view = smallest_view(model);
    task->view = view ? qog_store_hold_view(call->store, view) : NULL;
    qog_task_start(task);
    return QOG_OK;
}
