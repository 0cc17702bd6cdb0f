/* The gateway's life, and that of the tasks which it gives to workers. */
#include "state.h"

#include "clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Builds take turns on the device, so a long one delays the others but does not block them. */
enum { USUAL_BUILDERS = 32, MOST_BUILDERS = 256 };
static const double LONG_SECONDS = 0.5;

qog_status qog_gateway_create(const qog_gateway_options *options, qog_gateway **gateway) {
    qog_gateway *created = malloc(sizeof *created);
    if (!created) {
        qog_backend_close(options->backend);
        return QOG_NO_MEMORY();
    }
    const qog_backend_info *device = qog_backend_describe(options->backend);
    *created = (qog_gateway){.options = *options,
                             .device = device,
                             .has_gpu = strcmp(device->name, "cuda") == 0,
                             .pid = getpid()};
    if (getrandom(&created->instance, sizeof created->instance, GRND_NONBLOCK) < 0)
        created->instance = (uint64_t)time(NULL) << 32 | (uint64_t)created->pid;
    qog_link_init(&created->tasks);
    qog_link_init(&created->watchers);
    qog_store_init(&created->store, options->memory_limit, options->view_limit);
    qog_workers_options one = {.most = 1, .wake = options->wake, .context = options->context};
    qog_workers_options many = {MOST_BUILDERS,    options->spin,  options->wake,
                                options->context, USUAL_BUILDERS, LONG_SECONDS};
    qog_status status = qog_workers_create(many, &created->builders);
    if (status == QOG_OK)
        status = qog_workers_create(one, &created->sweeper);
    if (status != QOG_OK) {
        qog_gateway_free(created);
        return status;
    }
    qog_backend_set_ledger(options->backend, qog_store_ledger(&created->store));
    *gateway = created;
    return QOG_OK;
}

void qog_gateway_free(qog_gateway *gateway) {
    if (!gateway)
        return;
    qog_workers_free(gateway->builders);
    qog_workers_free(gateway->sweeper);
    qog_state_close(&gateway->store);
    QOG_EACH(link, &gateway->store.models) {
        qog_store_release(&gateway->store, QOG_ITEM(link, qog_stored_model, in_store));
    }
    qog_store_expire_spares(&gateway->store, INFINITY);
    qog_store_sweep(&gateway->store);
    qog_backend_close(gateway->options.backend); /* while its ledger still exists */
    free(gateway);
}

bool qog_gateway_busy(const qog_gateway *gateway) {
    return !qog_list_empty(&gateway->tasks);
}

const Qog__Request *qog_task_request(const qog_task *task) {
    return task->frame.body;
}

qog_status qog_task_pack(qog_task *task) {
    return qog_outgoing_pack(&task->response.frame, &task->response.body.base);
}

qog_status qog_task_check(const qog_task *task) {
    return task->cancelled ? QOG_FAIL(QOG_FAILED, "nobody waits for the answer; ask again")
                           : QOG_OK;
}

static void let_go(qog_task *task) {
    qog_store_release_view(task->store, task->view);
    qog_store_release(task->store, task->model);
    qog_store_release(task->store, task->parent);
    task->view = NULL;
    task->model = task->parent = NULL;
}

static void run(qog_work *work) {
    qog_task *task = QOG_ITEM(work, qog_task, work);
    qog_backend_enter(task->job.backend);
    task->status = task->kind->run(task);
    if (task->status != QOG_OK) {
        task->error = strdup(qog_error_message());
        qog_outgoing_free(&task->response.frame);
    }
    qog_incoming_free(&task->frame);
    if (task->status == QOG_OK || task->record)
        return;
    /* By the time that a client hears of its failure, the server is as it was. */
    pthread_mutex_lock(&task->store->lock);
    let_go(task);
    pthread_mutex_unlock(&task->store->lock);
    qog_store_sweep(task->store);
}

static qog_task *add_task(qog_gateway *gateway, const qog_task_kind *kind, const char *table) {
    size_t table_bytes = table ? strlen(table) + 1 : 0;
    qog_task *task = malloc(sizeof *task + table_bytes);
    if (!task)
        return NULL;
    *task = (qog_task){.work.run = run, .kind = kind, .gateway = gateway, .store = &gateway->store};
    task->job = (qog_job){.backend = gateway->options.backend,
                          .cancelled = &task->cancelled,
                          .work_limit = gateway->options.work_limit};
    task->choice.table = table ? memcpy(task + 1, table, table_bytes) : NULL;
    qog_response_init(&task->response);
    qog_link_init(&task->waiters);
    qog_list_append(&gateway->tasks, &task->in_gateway);
    return task;
}

qog_status qog_task_create(qog_call *call, const qog_task_kind *kind, qog_stored_model *model,
                           const qog_view_request *choice, qog_task **task) {
    qog_task *created = add_task(call->session->gateway, kind, choice ? choice->table : NULL);
    if (!created)
        return QOG_NO_MEMORY();
    if (choice) {
        const char *table = created->choice.table;
        created->choice = *choice;
        created->choice.table = table;
    }
    created->model = model ? qog_store_retain(model) : NULL;
    created->frame = *call->frame;
    *call->frame = (qog_incoming){0};
    qog_task_join(created, call->session);
    *task = created;
    return QOG_OK;
}

void qog_task_start(qog_task *task) {
    qog_workers_give(task->gateway->builders, &task->work);
}

qog_status qog_task_run(qog_call *call, const qog_task_kind *kind, qog_stored_model *model,
                        const qog_view_request *choice) {
    qog_task *task;
    QOG_TRY(qog_task_create(call, kind, model, choice, &task));
    qog_task_start(task);
    return QOG_OK;
}

qog_status qog_task_run_pinned(qog_call *call, const qog_task_kind *kind, uint64_t pin) {
    qog_stored_model *model;
    QOG_TRY(qog_session_pinned(call->session, pin, &model));
    return qog_task_run(call, kind, model, NULL);
}

void qog_task_join(qog_task *task, qog_session *session) {
    session->task = task;
    qog_list_append(&task->waiters, &session->in_task);
}

void qog_task_leave(qog_session *session) {
    qog_task *task = session->task;
    if (!task)
        return;
    session->task = NULL;
    qog_link_remove(&session->in_task);
    if (qog_list_empty(&task->waiters))
        task->cancelled = true;
}

static qog_status sweep(qog_task *task) {
    qog_store_sweep(task->store);
    return QOG_OK;
}

void qog_gateway_tidy(qog_gateway *gateway, qog_session *waiter) {
    static const qog_task_kind sweeping = {sweep, NULL};
    double now = qog_clock_seconds();
    double due = qog_store_expire_spares(&gateway->store, now);
    if (due > 0)
        gateway->options.remind(gateway->options.context, due - now);
    if (!qog_store_needs_sweep(&gateway->store) || (gateway->sweeps && !waiter))
        return;
    qog_task *task = add_task(gateway, &sweeping, NULL);
    if (!task)
        return; /* the next request tries again */
    if (waiter)
        qog_task_join(task, waiter);
    gateway->sweeps++;
    qog_workers_give(gateway->sweeper, &task->work);
}

static void refuse(qog_task *task) {
    task->status = QOG_FAIL(QOG_LIMIT,
                            "the server is at its limit of %d long builds and evaluations at once; "
                            "ask again when some have ended",
                            MOST_BUILDERS);
    task->error = strdup(qog_error_message());
    qog_incoming_free(&task->frame);
}

static void end(qog_task *task) {
    if (task->work.refused)
        refuse(task);
    if (task->conclude)
        task->conclude(task);
    if (task->record && task->record > task->model->announced) {
        task->model->announced = task->record;
        qog_watch_announce(task->gateway, task->model, task->event);
    }
    QOG_EACH(link, &task->waiters) {
        qog_session *session = QOG_ITEM(link, qog_session, in_task);
        qog_status status = task->status;
        if (status != QOG_OK && task->error)
            qog_error_set("%s", task->error);
        else if (status != QOG_OK)
            status = QOG_NO_MEMORY();
        else if (task->kind->answer)
            status = task->kind->answer(task, session, &task->response);
        qog_task_leave(session);
        qog_session_reply(session, status, &task->response);
        qog_response_init(&task->response);
    }
    let_go(task);
    qog_link_remove(&task->in_gateway);
    qog_outgoing_free(&task->response.frame);
    free(task->error);
    free(task);
}

void qog_gateway_collect(qog_gateway *gateway) {
    pthread_mutex_lock(&gateway->store.lock);
    for (qog_work *work; (work = qog_workers_take(gateway->builders));)
        end(QOG_ITEM(work, qog_task, work));
    for (qog_work *work; (work = qog_workers_take(gateway->sweeper)); gateway->sweeps--)
        end(QOG_ITEM(work, qog_task, work));
    qog_gateway_tidy(gateway, NULL);
    pthread_mutex_unlock(&gateway->store.lock);
}

void qog_gateway_abandon(qog_gateway *gateway, qog_status status) {
    QOG_EACH(link, &gateway->tasks) {
        qog_task *task = QOG_ITEM(link, qog_task, in_gateway);
        while (!qog_list_empty(&task->waiters)) {
            qog_session *session = QOG_ITEM(task->waiters.after, qog_session, in_task);
            qog_response response;
            qog_response_init(&response);
            qog_task_leave(session);
            qog_session_reply(session, status, &response);
        }
    }
}
