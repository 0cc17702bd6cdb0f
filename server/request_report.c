/* Requests that only ask: the status, summaries of models, and a model's structure or algebra. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

qog_status qog_handle_status(qog_call *call) {
    const qog_gateway *gateway = call->session->gateway;
    const qog_store *store = call->store;
    qog_server_info info = {.version = qog_version(),
                            .socket = gateway->options.socket,
                            .backend = gateway->device->name,
                            .device = gateway->device->device,
                            .reason = gateway->device->reason,
                            .pid = gateway->pid,
                            .models = store->name_count,
                            .views = store->view_count,
                            .leases = store->lease_count,
                            .bytes_used = store->bytes_used,
                            .bytes_limit = store->bytes_limit,
                            .builds = store->builds,
                            .compiles = qog_backend_compiles(gateway->options.backend),
                            .threads = gateway->device->threads,
                            .state_dir = qog_state_is_kept(store) ? store->state->path : ""};
    if (store->state) {
        info.warning_count = store->state->warning_count;
        info.warnings = (const char *const *)store->state->warnings;
    }
    call->response->body.server = qog_write_server(&call->response->frame.heap, &info);
    return QOG_OK;
}

static Qog__ViewSummary *write_view(qog_heap *heap, qog_store *store, const qog_stored_view *view) {
    int64_t *holders = qog_arena_allocate(&heap->arena, (size_t)view->leases, sizeof *holders);
    if (!holders) {
        qog_heap_note(heap, QOG_NO_MEMORY());
        return NULL;
    }
    int64_t count = 0;
    for (qog_link *link = store->leases.after; count < view->leases; link = link->after) {
        const qog_hold *lease = QOG_ITEM(link, qog_hold, in_store);
        if (lease->view == view)
            holders[count++] = lease->pid;
    }
    return qog_write_view(heap, &(qog_view_summary){&view->built.geometry, view->table,
                                                    view->built.memory.sharing, view->leases,
                                                    &view->built.timing, holders});
}

/* Summaries are written on a worker, since labels may be many. */
static Qog__ModelSummary *write_summary(qog_task *task, qog_stored_model *model) {
    qog_heap *heap = &task->response.frame.heap;
    Qog__ModelSummary summary = QOG__MODEL_SUMMARY__INIT;
    size_t count = 0;
    pthread_mutex_lock(&task->store->lock);
    summary.name = model->name;
    summary.version = model->version;
    QOG_EACH(link, &model->views) {
        count++;
    }
    summary.views = qog_heap_list(heap, count, &summary.n_views);
    qog_link *link = model->views.after;
    for (size_t k = 0; k < summary.n_views; k++, link = link->after)
        summary.views[k] = write_view(heap, task->store, QOG_ITEM(link, qog_stored_view, in_model));
    pthread_mutex_unlock(&task->store->lock);
    summary.info = qog_write_info(&task->response, qog_checked_describe(model->checked));
    return QOG_KEEP(heap, summary);
}

static qog_status pack_summaries(qog_task *task, qog_stored_model *const *models, size_t count) {
    Qog__Reply *body = &task->response.body;
    body->summaries = qog_heap_list(&task->response.frame.heap, count, &body->n_summaries);
    for (size_t k = 0; k < count && body->summaries; k++)
        body->summaries[k] = write_summary(task, models[k]);
    return qog_task_pack(task);
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(qog_stored_model *const *)a)->name, (*(qog_stored_model *const *)b)->name);
}

/* One that cannot be woken has been reported, and is left out of the list. */
static void wake_all(qog_task *task) {
    qog_store *store = task->store;
    pthread_mutex_lock(&store->lock);
    for (qog_link *link = store->models.after; link != &store->models && !task->cancelled;) {
        qog_stored_model *model = qog_store_retain(QOG_ITEM(link, qog_stored_model, in_store));
        if (model->latest && !model->checked) {
            pthread_mutex_unlock(&store->lock);
            qog_state_wake(&task->job, store, model);
            pthread_mutex_lock(&store->lock);
        }
        link = link->after;
        qog_store_release(store, model);
    }
    pthread_mutex_unlock(&store->lock);
}

static qog_status run_list(qog_task *task) {
    qog_store *store = task->store;
    size_t count = 0;
    wake_all(task);
    pthread_mutex_lock(&store->lock);
    qog_stored_model **models = calloc((size_t)store->name_count + 1, sizeof *models);
    QOG_EACH(link, &store->models) {
        qog_stored_model *model = QOG_ITEM(link, qog_stored_model, in_store);
        if (models && model->latest && model->checked)
            models[count++] = qog_store_retain(model);
    }
    pthread_mutex_unlock(&store->lock);
    if (!models)
        return QOG_NO_MEMORY();
    qsort(models, count, sizeof *models, by_name);
    qog_status status = pack_summaries(task, models, count);
    pthread_mutex_lock(&store->lock);
    for (size_t k = 0; k < count; k++)
        qog_store_release(store, models[k]);
    pthread_mutex_unlock(&store->lock);
    free(models);
    return status;
}

qog_status qog_handle_list(qog_call *call) {
    static const qog_task_kind listing = {run_list, NULL};
    return qog_task_run(call, &listing, NULL, NULL);
}

static qog_status run_describe(qog_task *task) {
    if (qog_task_request(task)->describe->weigh)
        QOG_TRY(qog_checked_weigh(&task->job, task->model->checked));
    return pack_summaries(task, &task->model, 1);
}

qog_status qog_handle_describe(qog_call *call) {
    static const qog_task_kind describing = {run_describe, NULL};
    return qog_task_run_pinned(call, &describing, call->request->describe->pin);
}

static qog_status run_structure(qog_task *task) {
    qog_arena arena = {0};
    qog_structure structure;
    qog_status status = qog_checked_structure(&task->job, task->model->checked, &arena, &structure);
    if (status == QOG_OK) {
        task->response.body.structure = qog_write_structure(&task->response.frame, &structure);
        status = qog_task_pack(task);
    }
    qog_arena_free(&arena);
    return status;
}

qog_status qog_handle_structure(qog_call *call) {
    static const qog_task_kind structuring = {run_structure, NULL};
    return qog_task_run_pinned(call, &structuring, call->request->structure->id);
}

static qog_status run_density(qog_task *task) {
    task->job.thrifty = true;
    QOG_TRY(qog_checked_density(&task->job, task->model->checked, &task->response.body.density));
    return qog_task_pack(task);
}

qog_status qog_handle_density(qog_call *call) {
    static const qog_task_kind estimating = {run_density, NULL};
    return qog_task_run_pinned(call, &estimating, call->request->density->id);
}

static qog_status pack_algebra(void *context, const qog_algebra *algebra) {
    qog_task *task = context;
    task->response.body.algebra = qog_write_algebra(&task->response.frame, algebra);
    return qog_task_pack(task);
}

static qog_status run_algebra(qog_task *task) {
    return qog_checked_algebra(&task->job, task->model->checked, pack_algebra, task);
}

qog_status qog_handle_algebra(qog_call *call) {
    static const qog_task_kind listing = {run_algebra, NULL};
    return qog_task_run_pinned(call, &listing, call->request->algebra->id);
}

static qog_status pack_terms(void *context, const qog_algebra_page *page) {
    qog_task *task = context;
    task->response.body.terms = qog_write_terms(&task->response.frame, page);
    return qog_task_pack(task);
}

static qog_status run_terms(qog_task *task) {
    qog_algebra_place from = qog_read_place(qog_task_request(task)->terms->from);
    return qog_checked_terms(&task->job, task->model->checked, from, pack_terms, task);
}

qog_status qog_handle_terms(qog_call *call) {
    static const qog_task_kind paging = {run_terms, NULL};
    return qog_task_run_pinned(call, &paging, call->request->terms->pin);
}
