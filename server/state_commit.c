/* Changing a name: first on the disk, where one rename decides, and then in memory. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static qog_stored_model *retain_latest(qog_store *store, const char *name) {
    qog_stored_model *latest;
    pthread_mutex_lock(&store->lock);
    latest = qog_store_find(store, name, &latest) == QOG_OK ? qog_store_retain(latest) : NULL;
    pthread_mutex_unlock(&store->lock);
    return latest;
}

static void release(qog_store *store, qog_stored_model *model) {
    pthread_mutex_lock(&store->lock);
    qog_store_release(store, model);
    pthread_mutex_unlock(&store->lock);
}

/* Gives the file of a table that has not changed a second name, instead of writing it again. */
static bool link_table(qog_store *store, const qog_stored_model *model, size_t place) {
    const qog_named_table *table = &model->source.tables[place];
    qog_state_path written = {""};
    qog_stored_model *latest;
    pthread_mutex_lock(&store->lock);
    /* A changed recipe keeps its tables in their places. */
    if (qog_store_find(store, model->name, &latest) == QOG_OK &&
        place < latest->source.table_count && latest->source.tables[place].table == table->table)
        written = qog_state_table_path(latest->saved.stem, QOG_STATE_LIVE, place);
    pthread_mutex_unlock(&store->lock);
    int folder = store->state->folder;
    return *written.text &&
           linkat(folder, written.text, folder,
                  qog_state_table_path(model->saved.stem, QOG_STATE_SCRAP, place).text, 0) == 0;
}

static qog_status write_tables(qog_task *task) {
    const qog_state *state = task->store->state;
    const qog_stored_model *model = task->model;
    if (mkdirat(state->folder, qog_state_path_format("%s" QOG_STATE_SCRAP, model->saved.stem).text,
                0700))
        return qog_state_failure(state, "save", model->name, errno);
    for (size_t k = 0; k < model->source.table_count; k++)
        if (!link_table(task->store, model, k))
            QOG_TRY(qog_state_table_write(&task->job, state, model, k));
    return QOG_OK;
}

/* From here on a client that gives up hears the outcome instead. */
static qog_status commit(qog_task *task) {
    pthread_mutex_lock(&task->store->lock);
    qog_status status = qog_task_check(task);
    if (status == QOG_OK)
        status = qog_task_check_parent(task);
    task->committed = status == QOG_OK;
    pthread_mutex_unlock(&task->store->lock);
    return status;
}

/* Returns an errno value, with the folder as it was. */
static int rename_for_good(const qog_state *state, const char *stem, const char *before,
                           const char *after) {
    int error = qog_state_rename(state, stem, before, after);
    if (error)
        return error;
    error = qog_state_sync(state, ".");
    if (error)
        qog_state_rename(state, stem, after, before);
    return error;
}

static qog_status replace(qog_task *task, qog_stored_model *former) {
    const qog_state *state = task->store->state;
    qog_stored_model *model = task->model;
    const char *stem = model->saved.stem;
    QOG_TRY(commit(task));
    pthread_mutex_lock(&task->store->lock);
    model->version = former ? former->version + 1 : 1;
    pthread_mutex_unlock(&task->store->lock);
    int error = qog_state_recipe_write(state, model, former ? former->saved.stem : "");
    if (!error)
        error = qog_state_sync(state, qog_state_path_format("%s" QOG_STATE_SCRAP, stem).text);
    if (!error)
        error = rename_for_good(state, stem, QOG_STATE_SCRAP, QOG_STATE_LIVE);
    if (error)
        return qog_state_failure(state, "save", model->name, error);
    if (former) {
        former->saved.gone = true;
        qog_state_rename(state, former->saved.stem, QOG_STATE_LIVE, QOG_STATE_SCRAP);
        qog_state_remove(state, former->saved.stem);
    }
    return QOG_OK;
}

static void conclude_save(qog_task *task) {
    qog_task_publish(task);
    sem_post(&task->store->state->turn);
}

static qog_status save_recipe(qog_task *task) {
    qog_state *state = task->store->state;
    qog_state_await_turn(state);
    qog_stored_model *former = retain_latest(task->store, task->model->name);
    qog_status status = replace(task, former);
    release(task->store, former);
    if (status == QOG_OK)
        task->conclude = conclude_save;
    else
        sem_post(&state->turn);
    return status;
}

qog_status qog_state_save(qog_task *task) {
    qog_stored_model *model = task->model;
    if (!qog_state_is_kept(task->store) || !*model->name)
        return QOG_OK;
    qog_state_new_stem(model->name, model->saved.stem);
    qog_status status = write_tables(task);
    if (status == QOG_OK)
        status = save_recipe(task);
    if (status != QOG_OK)
        qog_state_remove(task->store->state, model->saved.stem);
    return status;
}

static void conclude_drop(qog_task *task) {
    qog_session *session =
        qog_list_empty(&task->waiters) ? NULL : QOG_ITEM(task->waiters.after, qog_session, in_task);
    qog_gateway_drop(task->gateway, task->model, session ? session->pid : 0);
    qog_store_release(task->store, task->model);
    task->model = NULL;
    sem_post(&task->store->state->turn);
    if (!session)
        return;
    /* The reply waits until the memory is free. */
    qog_task_leave(session);
    qog_gateway_tidy(task->gateway, session);
    if (!session->task)
        qog_task_join(task, session);
}

static qog_status remove_latest(qog_task *task, const char *name) {
    const qog_state *state = task->store->state;
    task->model = retain_latest(task->store, name);
    if (!task->model)
        return QOG_NOT_FOUND;
    QOG_TRY(commit(task));
    qog_saved *saved = &task->model->saved;
    saved->gone = true;
    int error = rename_for_good(state, saved->stem, QOG_STATE_LIVE, QOG_STATE_SCRAP);
    if (error && error != ENOENT) {
        saved->gone = false;
        return qog_state_failure(state, "drop", name, error);
    }
    qog_state_remove(state, saved->stem);
    return QOG_OK;
}

qog_status qog_state_drop(qog_task *task, const char *name) {
    qog_state_await_turn(task->store->state);
    qog_status status = remove_latest(task, name);
    if (status == QOG_OK)
        task->conclude = conclude_drop;
    else
        sem_post(&task->store->state->turn);
    return status;
}
