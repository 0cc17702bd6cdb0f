/* Requests that make, find and drop model versions. */
#include "session.h"

static void write_pin(const qog_hold *hold, qog_response *response) {
    const qog_model_info *info = qog_checked_describe(hold->model->checked);
    Qog__Pin pin = QOG__PIN__INIT;
    pin.id = hold->id;
    pin.name = hold->model->name;
    pin.version = hold->model->version;
    pin.bits = info->bits;
    pin.sense = info->sense;
    response->body.pin = QOG_KEEP(&response->frame.heap, pin);
}

qog_status qog_task_create_model(qog_task *task, const qog_source *source, const char *name) {
    qog_stored_model *model;
    QOG_TRY(qog_stored_model_create(&task->job, source, name, &model));
    pthread_mutex_lock(&task->store->lock);
    qog_store_add_model(task->store, model);
    qog_store_release(task->store, task->model);
    task->model = model;
    pthread_mutex_unlock(&task->store->lock);
    return QOG_OK;
}

/* The name changes last, once nothing can fail. */
qog_status qog_answer_model(qog_task *task, qog_session *session, qog_response *response) {
    qog_stored_model *model = task->model;
    qog_hold *pin;
    QOG_TRY(qog_session_hold(session, model, NULL, &pin));
    write_pin(pin, response);
    qog_status status = response->frame.heap.status;
    if (status == QOG_OK && task->view && task->view->model)
        status = qog_answer_view(task, session, response);
    if (status != QOG_OK) {
        qog_session_let_go(session, pin);
    } else if (*model->name) {
        qog_store_publish(task->store, model);
        response->body.pin->version = model->version;
        qog_watch_announce(task->gateway, model, (qog_event){.kind = QOG_EVENT_VERSION});
    }
    return status;
}

/* At first task->model is the version that the recipe changes, if any. */
static qog_status run_load(qog_task *task) {
    const Qog__Load *load = qog_task_request(task)->load;
    const qog_stored_model *parent = task->model;
    const char *name = !load->shared ? "" : parent ? parent->name : load->name;
    qog_source source;
    qog_status status = qog_source_read(&task->job, &task->frame, load->recipe,
                                        parent ? &parent->source : NULL, &source);
    if (status == QOG_OK)
        status = qog_task_create_model(task, &source, name);
    qog_source_release(&source);
    return status == QOG_OK && load->view ? qog_task_build(task) : status;
}

qog_status qog_handle_load(qog_call *call) {
    static const qog_task_kind loading = {run_load, qog_answer_model};
    const Qog__Load *load = call->request->load;
    qog_stored_model *parent = NULL;
    qog_view_request choice = {0};
    if (load->parent)
        QOG_TRY(qog_session_pinned(call->session, load->parent, &parent));
    else if (load->shared)
        QOG_TRY(qog_name_check(load->name));
    if (load->view)
        QOG_TRY(qog_choice_read(call, load->view, &choice));
    return qog_task_run(call, &loading, parent, &choice);
}

qog_status qog_handle_open(qog_call *call) {
    qog_stored_model *model;
    qog_hold *pin;
    QOG_TRY(qog_store_find(call->store, call->request->open->name, &model));
    QOG_TRY(qog_session_hold(call->session, model, NULL, &pin));
    write_pin(pin, call->response);
    return QOG_OK;
}

qog_status qog_handle_drop(qog_call *call) {
    const char *name = call->request->drop->name;
    qog_gateway *gateway = call->session->gateway;
    qog_stored_model *model;
    QOG_TRY(qog_name_check(name));
    QOG_TRY(qog_store_find(call->store, name, &model));
    qog_watch_announce(gateway, model, (qog_event){.kind = QOG_EVENT_DROP});
    qog_store_drop(call->store, model);
    qog_gateway_tidy(gateway, call->session);
    return QOG_OK;
}
