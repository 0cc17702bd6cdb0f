/* Requests that make, find and drop model versions. */
#include "state.h"

#include "log.h"

#include <inttypes.h>
#include <stdio.h>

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

static qog_status check_latest(const qog_stored_model *model) {
    if (model->latest)
        return QOG_OK;
    return QOG_FAIL(QOG_NOT_FOUND, "%s@%" PRId64 " is no longer the latest; open '%s' again",
                    model->name, model->version, model->name);
}

qog_status qog_task_check_parent(const qog_task *task) {
    return task->parent ? check_latest(task->parent) : QOG_OK;
}

/* The process that asked, or 0 if it has gone. */
static int asker(const qog_task *task) {
    return qog_list_empty(&task->waiters)
               ? 0
               : QOG_ITEM(task->waiters.after, qog_session, in_task)->pid;
}

void qog_task_publish(qog_task *task) {
    qog_stored_model *model = task->model;
    qog_store_publish(task->store, model);
    qog_log("loaded %s@%" PRId64 ", of %" PRId64 " bits, for process %d", model->name,
            model->version, qog_checked_describe(model->checked)->bits, asker(task));
    qog_watch_announce(task->gateway, model, (qog_event){.kind = QOG_EVENT_VERSION});
}

void qog_gateway_drop(qog_gateway *gateway, qog_stored_model *model, int pid) {
    qog_log("dropped %s@%" PRId64 " for process %d", model->name, model->version, pid);
    qog_watch_announce(gateway, model, (qog_event){.kind = QOG_EVENT_DROP});
    qog_store_drop(&gateway->store, model);
}

/* Unless it was saved, the name changes last, once nothing can fail. */
static qog_status hand_over(qog_task *task, qog_session *session, qog_response *response) {
    qog_stored_model *model = task->model;
    qog_hold *pin;
    if (!model->listed)
        QOG_TRY(qog_task_check_parent(task));
    QOG_TRY(qog_session_hold(session, model, NULL, &pin));
    write_pin(pin, response);
    qog_status status = response->frame.heap.status;
    if (status == QOG_OK && task->view && task->view->model)
        status = qog_answer_view(task, session, response);
    if (status != QOG_OK) {
        qog_session_let_go(session, pin);
    } else if (*model->name && !model->listed) {
        qog_task_publish(task);
        response->body.pin->version = model->version;
    }
    return status;
}

qog_status qog_answer_model(qog_task *task, qog_session *session, qog_response *response) {
    qog_status status = hand_over(task, session, response);
    if (status == QOG_OK || !task->model->listed)
        return status;
    char cause[512];
    snprintf(cause, sizeof cause, "%s", qog_error_message());
    return QOG_FAIL(status, "%s@%" PRId64 " was saved, but cannot be opened: %s", task->model->name,
                    task->model->version, cause);
}

/* At first task->model is the version that the recipe changes, if any. */
static qog_status run_load(qog_task *task) {
    const Qog__Load *load = qog_task_request(task)->load;
    const qog_stored_model *parent = task->model;
    const char *name = !load->shared ? "" : parent ? parent->name : load->name;
    qog_source source;
    qog_status status = qog_source_read(&task->job, &task->frame, load->recipe, parent, &source);
    if (status == QOG_OK)
        status = qog_task_create_model(task, &source, name);
    qog_source_release(&source);
    QOG_TRY(status);
    if (load->view)
        QOG_TRY(qog_task_build(task));
    return qog_state_save(task);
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
    bool guarded = parent && load->if_latest;
    if (guarded)
        QOG_TRY(check_latest(parent));
    qog_task *task;
    QOG_TRY(qog_task_create(call, &loading, parent, &choice, &task));
    task->parent = guarded ? qog_store_retain(parent) : NULL;
    qog_task_start(task);
    return QOG_OK;
}

static qog_status give_pin(qog_session *session, qog_stored_model *model, qog_response *response) {
    qog_hold *pin;
    QOG_TRY(qog_session_hold(session, model, NULL, &pin));
    write_pin(pin, response);
    return QOG_OK;
}

/* The name may have gone to another version meanwhile. */
static qog_status run_wake(qog_task *task) {
    QOG_TRY(qog_state_wake(&task->job, task->store, task->model));
    qog_stored_model *model;
    pthread_mutex_lock(&task->store->lock);
    qog_status status = qog_store_find(task->store, qog_task_request(task)->open->name, &model);
    if (status == QOG_OK && !model->checked)
        status = QOG_FAIL(QOG_NOT_FOUND, "'%s' was replaced; use its latest version", model->name);
    if (status == QOG_OK) {
        qog_store_retain(model);
        qog_store_release(task->store, task->model);
        task->model = model;
    }
    pthread_mutex_unlock(&task->store->lock);
    return status;
}

static qog_status answer_wake(qog_task *task, qog_session *session, qog_response *response) {
    return give_pin(session, task->model, response);
}

qog_status qog_handle_open(qog_call *call) {
    static const qog_task_kind waking = {run_wake, answer_wake};
    qog_stored_model *model;
    QOG_TRY(qog_store_find(call->store, call->request->open->name, &model));
    return model->checked ? give_pin(call->session, model, call->response)
                          : qog_task_run(call, &waking, model, NULL);
}

static qog_status run_drop(qog_task *task) {
    return qog_state_drop(task, qog_task_request(task)->drop->name);
}

qog_status qog_handle_drop(qog_call *call) {
    static const qog_task_kind dropping = {run_drop, NULL};
    const char *name = call->request->drop->name;
    qog_gateway *gateway = call->session->gateway;
    qog_stored_model *model;
    QOG_TRY(qog_name_check(name));
    QOG_TRY(qog_store_find(call->store, name, &model));
    if (qog_state_is_kept(call->store))
        return qog_task_run(call, &dropping, NULL, NULL);
    qog_gateway_drop(gateway, model, call->session->pid);
    qog_gateway_tidy(gateway, call->session);
    return QOG_OK;
}
