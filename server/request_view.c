/* Requests for views: found at once, or built once for all who ask. */
#include "session.h"

#include "number.h"

#include <string.h>

qog_status qog_choice_read(const qog_call *call, const Qog__ViewChoice *wire,
                           qog_view_request *choice) {
    static const Qog__ViewChoice usual = QOG__VIEW_CHOICE__INIT;
    wire = wire ? wire : &usual;
    *choice = (qog_view_request){.layout = (qog_layout)wire->layout,
                                 .dtype = (qog_dtype)wire->dtype,
                                 .round = wire->round,
                                 .protect = wire->protect && call->session->gateway->has_gpu,
                                 .table = *wire->table ? wire->table : NULL,
                                 .has_rows = wire->rows != NULL,
                                 .shard = wire->shard,
                                 .shards = wire->shards};
    if (wire->rows)
        choice->rows = (qog_range){wire->rows->first, wire->rows->end};
    if (!qog_layout_name(choice->layout) || !qog_dtype_name(choice->dtype))
        return QOG_FAIL(QOG_INVALID, "the view's layout or element type is unknown; use the values "
                                     "in qog/types.h");
    if ((choice->layout == QOG_TABLE) != (choice->table != NULL))
        return QOG_FAIL(QOG_INVALID, "the table layout and a table's name go together; give both, "
                                     "or neither");
    return QOG_OK;
}

qog_status qog_task_keep_view(qog_task *task, qog_built *built) {
    if (qog_task_check(task) != QOG_OK) {
        qog_memory_free(&built->memory);
        return qog_task_check(task);
    }
    qog_stored_view *view;
    QOG_TRY(qog_stored_view_create(&task->choice, built, &view));
    bool is_matrix = task->model && task->choice.layout != QOG_TABLE;
    view->offset =
        is_matrix ? qog_checked_describe(task->model->checked)->offset : qog_number_from_whole(0);
    pthread_mutex_lock(&task->store->lock);
    task->store->builds += task->model != NULL;
    task->view = qog_store_add_view(task->store, task->model, &task->choice, view);
    bool is_new = task->view == view;
    task->built = is_new;
    pthread_mutex_unlock(&task->store->lock);
    if (!is_new)
        qog_store_sweep(task->store);
    return QOG_OK;
}

qog_status qog_task_build(qog_task *task) {
    qog_built built;
    QOG_TRY(qog_task_check(task));
    QOG_TRY(qog_checked_settle(task->model->checked, &task->choice));
    QOG_TRY(qog_checked_build(&task->job, task->model->checked, &task->choice, &built));
    return qog_task_keep_view(task, &built);
}

static qog_status lease(qog_session *session, qog_stored_view *view, bool built,
                        qog_response *response) {
    qog_heap *heap = &response->frame.heap;
    qog_memory *memory = &view->built.memory;
    Qog__Token token = QOG__TOKEN__INIT;
    token.view = view->id;
    token.instance = session->gateway->instance;
    token.geometry = qog_write_geometry(heap, &view->built.geometry);
    token.offset = qog_write_number(heap, &view->offset);
    token.timing = qog_write_timing(heap, &view->built.timing);
    token.built = built;
    token.sharing = memory->sharing;
    token.mapped_bytes = memory->bytes;
    token.gpu_uuid = qog_gateway_uuid(session->gateway);
    if (memory->sharing == QOG_SHARE_CUDA_IPC)
        token.ipc_handle = (ProtobufCBinaryData){sizeof memory->ipc_handle, memory->ipc_handle};
    else
        token.file = qog_outgoing_file(&response->frame, memory->descriptor, false);
    response->body.token = QOG_KEEP(heap, token);
    qog_hold *hold;
    QOG_TRY(heap->status);
    QOG_TRY(qog_session_hold(session, NULL, view, &hold));
    response->body.token->lease = hold->id;
    return QOG_OK;
}

qog_status qog_answer_view(qog_task *task, qog_session *session, qog_response *response) {
    bool built = task->built;
    task->built = false;
    return lease(session, task->view, built, response);
}

static const qog_task_kind building = {qog_task_build, qog_answer_view};

static bool is_same_choice(const qog_view_request *a, const qog_view_request *b) {
    return a->layout == b->layout && a->dtype == b->dtype && a->round == b->round &&
           a->protect == b->protect && a->has_rows == b->has_rows &&
           qog_range_equals(a->rows, b->rows) &&
           (!a->table || !b->table || strcmp(a->table, b->table) == 0);
}

qog_status qog_handle_acquire(qog_call *call) {
    const Qog__Acquire *acquire = call->request->acquire;
    qog_stored_model *model;
    qog_view_request choice;
    QOG_TRY(qog_session_pinned(call->session, acquire->pin, &model));
    QOG_TRY(qog_choice_read(call, acquire->view, &choice));
    QOG_TRY(qog_checked_settle(model->checked, &choice));
    qog_stored_view *view = qog_store_find_view(model, &choice);
    if (view)
        return lease(call->session, view, false, call->response);
    QOG_EACH(link, &call->session->gateway->tasks) {
        qog_task *task = QOG_ITEM(link, qog_task, in_gateway);
        if (task->kind == &building && task->model == model && !task->cancelled &&
            is_same_choice(&task->choice, &choice)) {
            qog_task_join(task, call->session);
            return QOG_OK;
        }
    }
    return qog_task_run(call, &building, model, &choice);
}
