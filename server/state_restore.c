/* Finding the saved names when the server starts, and waking their models. */
#include "state.h"

#include "log.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* What a starting server spends on waking models, so that their faults show at once. */
enum { EAGER_BYTES = 16 << 20, EAGER_CLOCKS = CLOCKS_PER_SEC / 4 };

static qog_status check_recipe(const qog_job *job, qog_store *store, qog_stored_model *model,
                               qog_state_recipe *recipe) {
    const char *stem = model->saved.stem;
    QOG_TRY(qog_state_recipe_read(store->state, stem, recipe));
    for (size_t k = 0; k < recipe->source.table_count; k++)
        QOG_TRY(qog_state_table_read(job, store->state, stem, k, &recipe->tables[k]));
    qog_stored_model *awake;
    qog_status status = qog_stored_model_create(job, &recipe->source, model->name, &awake);
    /* That status would pass for a newer file's. */
    QOG_TRY(status == QOG_NOT_FOUND ? QOG_INVALID : status);
    status = qog_state_pool_read(store, model, qog_checked_describe(awake->checked)->bits);
    if (status == QOG_OK) {
        pthread_mutex_lock(&store->lock);
        qog_stored_model_fill(model, awake);
        pthread_mutex_unlock(&store->lock);
    }
    qog_stored_model_free(awake);
    return status;
}

/* A fault of the files takes the name away. After any other, the next request tries again. */
static qog_status give_up(const qog_job *job, qog_store *store, qog_stored_model *model,
                          qog_status status) {
    char cause[768];
    bool for_good = status == QOG_STATE_DAMAGED || status == QOG_STATE_NEWER;
    snprintf(cause, sizeof cause, "%s", qog_error_message());
    qog_error_set("cannot restore %s@%" PRId64 ": %s", model->name, model->version, cause);
    qog_state_await_turn(store->state);
    bool gone = model->saved.gone;
    if (!gone && (for_good || !(model->saved.reported || (job->cancelled && *job->cancelled)))) {
        qog_state_reject(store, model->saved.stem, status);
        model->saved.reported = true;
    }
    if (!gone && for_good) {
        model->saved.gone = true;
        pthread_mutex_lock(&store->lock);
        qog_store_drop(store, model);
        pthread_mutex_unlock(&store->lock);
    }
    sem_post(&store->state->turn);
    if (gone)
        return QOG_OK;
    return for_good ? QOG_FAIL(QOG_NOT_FOUND,
                               "cannot restore %s@%" PRId64 ": %s; load it again, and see `qogctl "
                               "status`",
                               model->name, model->version, cause)
                    : status;
}

qog_status qog_state_wake(const qog_job *job, qog_store *store, qog_stored_model *model) {
    qog_status status = QOG_OK;
    pthread_mutex_lock(&model->saved.lock);
    if (!model->checked) {
        qog_state_recipe recipe;
        status = check_recipe(job, store, model, &recipe);
        qog_state_recipe_free(&recipe);
    }
    pthread_mutex_unlock(&model->saved.lock);
    return status == QOG_OK ? QOG_OK : give_up(job, store, model, status);
}

typedef struct found {
    qog_stored_model *model; /* dormant */
    char replaces[QOG_STEM_BYTES];
    int64_t bytes;
} found;

static int64_t table_bytes(const qog_state *state, const char *stem, size_t count) {
    int64_t bytes = 0;
    struct stat file;
    for (size_t k = 0; k < count; k++)
        if (!fstatat(state->folder, qog_state_table_path(stem, QOG_STATE_LIVE, k).text, &file, 0))
            bytes += file.st_size;
    return bytes;
}

static qog_status find_version(const qog_state *state, const char *stem, found *version) {
    qog_state_recipe recipe;
    qog_status status = qog_state_recipe_read(state, stem, &recipe);
    if (status == QOG_OK)
        status = qog_stored_model_reserve(recipe.name, &version->model);
    if (status == QOG_OK) {
        version->model->version = recipe.version;
        snprintf(version->model->saved.stem, QOG_STEM_BYTES, "%s", stem);
        snprintf(version->replaces, QOG_STEM_BYTES, "%s", recipe.replaces);
        version->bytes = table_bytes(state, stem, recipe.source.table_count);
    }
    qog_state_recipe_free(&recipe);
    return status;
}

/* Whether the entry is a version to restore. What is not ours is left alone. */
static bool visit(qog_store *store, const char *entry, found *version) {
    char stem[QOG_STEM_BYTES];
    if (qog_state_split(entry, QOG_STATE_SCRAP, stem))
        qog_state_remove(store->state, stem);
    if (qog_state_split(entry, QOG_STATE_ASIDE, stem)) {
        qog_error_set("%s was set aside by an earlier server", entry);
        qog_state_report(store, "remove it once it is of no more use", "");
    }
    if (!qog_state_split(entry, QOG_STATE_LIVE, stem))
        return false;
    qog_status status = find_version(store->state, stem, version);
    if (status != QOG_OK)
        qog_state_reject(store, stem, status);
    return status == QOG_OK;
}

static int by_name_then_latest(const void *first, const void *second) {
    const qog_stored_model *a = ((const found *)first)->model, *b = ((const found *)second)->model;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = (a->version < b->version) - (a->version > b->version);
    return order ? order : strcmp(a->saved.stem, b->saved.stem);
}

/* A server that was killed between two renames leaves a version beside its successor. */
static void settle_rival(qog_store *store, const found *later, const qog_stored_model *model) {
    const char *stem = model->saved.stem;
    if (strcmp(later->replaces, stem) == 0) {
        qog_state_rename(store->state, stem, QOG_STATE_LIVE, QOG_STATE_SCRAP);
        qog_state_remove(store->state, stem);
        return;
    }
    qog_error_set("two folders hold '%s', and %s" QOG_STATE_LIVE " is used", model->name,
                  later->model->saved.stem);
    qog_state_reject(store, stem, QOG_STATE_DAMAGED);
}

static void restore_all(qog_gateway *gateway, found *versions, size_t count) {
    qog_store *store = &gateway->store;
    qog_job job = {.backend = gateway->options.backend, .work_limit = gateway->options.work_limit};
    int64_t bytes = 0;
    clock_t start = clock();
    qsort(versions, count, sizeof *versions, by_name_then_latest);
    for (size_t k = 0; k < count; k++) {
        qog_stored_model *model = versions[k].model;
        qog_store_add_model(store, model);
        if (k && strcmp(model->name, versions[k - 1].model->name) == 0) {
            settle_rival(store, &versions[k - 1], model);
            continue;
        }
        qog_store_name(store, model);
        if (bytes + versions[k].bytes <= EAGER_BYTES && clock() - start < EAGER_CLOCKS) {
            bytes += versions[k].bytes;
            qog_state_wake(&job, store, model);
        }
    }
    for (size_t k = 0; k < count; k++)
        qog_store_release(store, versions[k].model);
    qog_store_sweep(store);
}

qog_status qog_gateway_restore(qog_gateway *gateway, const char *choice) {
    qog_store *store = &gateway->store;
    if (!choice)
        return QOG_OK;
    QOG_TRY(qog_state_open(store, choice, gateway->options.socket));
    if (!qog_state_is_kept(store))
        return QOG_OK;
    struct dirent **entries;
    int entry_count = scandirat(store->state->folder, ".", &entries, NULL, alphasort);
    if (entry_count < 0)
        return QOG_FAIL(QOG_FAILED, "cannot read %s: %s; give another --state-dir",
                        store->state->path, strerror(errno));
    found *versions = calloc((size_t)entry_count + 1, sizeof *versions);
    size_t count = 0;
    for (int k = 0; k < entry_count; k++) {
        count += versions && visit(store, entries[k]->d_name, &versions[count]);
        free(entries[k]);
    }
    free(entries);
    if (!versions)
        return QOG_NO_MEMORY();
    restore_all(gateway, versions, count);
    free(versions);
    qog_log("keeping state in %s, which holds %" PRId64 " model%s", store->state->path,
            store->name_count, store->name_count == 1 ? "" : "s");
    return QOG_OK;
}
