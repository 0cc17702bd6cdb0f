/* Model versions: their names, their lives, and freeing what is no longer used. */
#include "store.h"

#include "fail.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void qog_store_init(qog_store *store, int64_t bytes_limit, int64_t view_limit) {
    *store = (qog_store){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .swept = PTHREAD_COND_INITIALIZER,
                         .bytes_limit = bytes_limit,
                         .view_limit = view_limit};
    qog_link_init(&store->models);
    qog_link_init(&store->idle);
    qog_link_init(&store->leases);
    qog_link_init(&store->spares);
    qog_link_init(&store->dead_models);
    qog_link_init(&store->dead_views);
}

bool qog_store_needs_sweep(const qog_store *store) {
    return !qog_list_empty(&store->dead_models) || !qog_list_empty(&store->dead_views);
}

void qog_store_sweep(qog_store *store) {
    qog_link models, views;
    pthread_mutex_lock(&store->lock);
    qog_list_move(&store->dead_models, &models);
    qog_list_move(&store->dead_views, &views);
    store->sweeping++;
    pthread_mutex_unlock(&store->lock);
    int64_t spare_bytes = 0;
    QOG_EACH(link, &views) {
        qog_stored_view *view = QOG_ITEM(link, qog_stored_view, in_queue);
        if (view->spare_until > 0) {
            spare_bytes += view->built.memory.bytes;
            qog_memory_free_spare(&view->built.memory);
        }
        qog_memory_free(&view->built.memory);
        free(view);
    }
    QOG_EACH(link, &models) {
        qog_stored_model_free(QOG_ITEM(link, qog_stored_model, in_store));
    }
    pthread_mutex_lock(&store->lock);
    store->bytes_spare -= spare_bytes;
    store->sweeping--;
    pthread_cond_broadcast(&store->swept);
    pthread_mutex_unlock(&store->lock);
}

static qog_status check_name(const char *name, size_t length) {
    if (!length || length >= QOG_NAME_BYTES)
        return QOG_FAIL(QOG_INVALID, "a model's name has %zu bytes; give it from 1 to %d", length,
                        QOG_NAME_BYTES - 1);
    for (size_t k = 0; name[k]; k++)
        if ((unsigned char)name[k] < ' ' || name[k] == '\x7f')
            return QOG_FAIL(QOG_INVALID, "a model's name has a control character; leave it out");
    return QOG_OK;
}

qog_status qog_name_check(const char *name) {
    QOG_TRY(check_name(name, strlen(name)));
    if (strchr(name, '@'))
        return QOG_FAIL(QOG_INVALID, "the name '%s' has an @, which marks a version; leave it out",
                        name);
    return QOG_OK;
}

qog_status qog_name_split(const char *text, char name[QOG_NAME_BYTES], int64_t *version) {
    size_t length = strcspn(text, "@");
    QOG_TRY(check_name(text, length));
    memcpy(name, text, length);
    name[length] = '\0';
    *version = 0;
    if (!text[length])
        return QOG_OK;
    const char *digits = text + length + 1;
    *version = digits[strspn(digits, "0123456789")] ? 0 : strtoll(digits, NULL, 10);
    if (!*version)
        return QOG_FAIL(QOG_INVALID, "'%s' is not a version; write %s@1, %s@2 and so on", digits,
                        name, name);
    return QOG_OK;
}

static bool copy_source(const qog_source *source, qog_stored_model *model) {
    qog_arena *arena = &model->arena;
    qog_named_param *params = qog_arena_allocate(arena, source->param_count, sizeof *params);
    qog_named_table *tables = qog_arena_allocate(arena, source->table_count, sizeof *tables);
    model->source = *source;
    model->source.text = qog_arena_string(arena, source->text);
    model->source.origin = qog_arena_string(arena, source->origin);
    model->source.params = params;
    model->source.tables = tables;
    model->source.table_count = 0;
    bool copied = params && tables && model->source.text && model->source.origin;
    for (size_t k = 0; copied && k < source->param_count; k++) {
        params[k].name = qog_arena_string(arena, source->params[k].name);
        params[k].value = qog_arena_string(arena, source->params[k].value);
        copied = params[k].name && params[k].value;
    }
    for (size_t k = 0; copied && k < source->table_count; k++) {
        tables[k].name = qog_arena_string(arena, source->tables[k].name);
        tables[k].table = qog_table_retain(source->tables[k].table);
        model->source.table_count++;
        copied = tables[k].name;
    }
    return copied;
}

qog_status qog_stored_model_reserve(const char *name, qog_stored_model **model) {
    qog_stored_model *created = malloc(sizeof *created);
    if (!created)
        return QOG_NO_MEMORY();
    *created =
        (qog_stored_model){.references = 1, .version = 1, .saved.lock = PTHREAD_MUTEX_INITIALIZER};
    snprintf(created->name, sizeof created->name, "%s", name);
    qog_link_init(&created->views);
    *model = created;
    return QOG_OK;
}

qog_status qog_stored_model_create(const qog_job *job, const qog_source *source, const char *name,
                                   qog_stored_model **model) {
    qog_stored_model *created;
    QOG_TRY(qog_stored_model_reserve(name, &created));
    qog_checked *checked = NULL;
    qog_status status =
        copy_source(source, created) ? qog_checked_create(job, source, &checked) : QOG_NO_MEMORY();
    if (status != QOG_OK) {
        qog_stored_model_free(created);
        return status;
    }
    created->checked = checked;
    qog_pool_init(&created->pool, qog_checked_describe(checked));
    *model = created;
    return QOG_OK;
}

void qog_stored_model_fill(qog_stored_model *dormant, qog_stored_model *awake) {
    dormant->source = awake->source;
    dormant->arena = awake->arena;
    dormant->checked = awake->checked;
    qog_pool_init(&dormant->pool, qog_checked_describe(dormant->checked));
    awake->source = (qog_source){0};
    awake->arena = (qog_arena){0};
    awake->checked = NULL;
}

void qog_stored_model_free(qog_stored_model *model) {
    free(model->saved.waiting.bytes);
    qog_pool_clear(&model->pool);
    qog_checked_free(model->checked);
    for (size_t k = 0; k < model->source.table_count; k++)
        qog_table_release(model->source.tables[k].table);
    qog_arena_free(&model->arena);
    free(model);
}

void qog_store_add_model(qog_store *store, qog_stored_model *model) {
    qog_list_append(&store->models, &model->in_store);
}

qog_stored_model *qog_store_retain(qog_stored_model *model) {
    model->references++;
    return model;
}

void qog_store_release(qog_store *store, qog_stored_model *model) {
    if (!model || --model->references)
        return;
    QOG_EACH(link, &model->views) {
        qog_stored_view *view = QOG_ITEM(link, qog_stored_view, in_model);
        qog_store_evict(store, view);
        qog_store_keep_spare(store, view);
    }
    qog_link_remove(&model->in_store);
    qog_list_append(&store->dead_models, &model->in_store);
}

/* Version 0 is the latest. */
static qog_stored_model *find(qog_store *store, const char *name, int64_t version) {
    QOG_EACH(link, &store->models) {
        qog_stored_model *model = QOG_ITEM(link, qog_stored_model, in_store);
        if (model->listed && (version ? model->version == version : model->latest) &&
            strcmp(model->name, name) == 0)
            return model;
    }
    return NULL;
}

static void retire(qog_store *store, qog_stored_model *model) {
    model->latest = false;
    store->name_count--;
    qog_store_release(store, model);
}

void qog_store_name(qog_store *store, qog_stored_model *model) {
    model->listed = model->latest = true;
    store->name_count++;
    qog_store_retain(model);
}

void qog_store_publish(qog_store *store, qog_stored_model *model) {
    qog_stored_model *former = find(store, model->name, 0);
    model->version = former ? former->version + 1 : 1;
    qog_store_name(store, model);
    if (former)
        retire(store, former);
}

qog_status qog_store_find(qog_store *store, const char *text, qog_stored_model **model) {
    char name[QOG_NAME_BYTES];
    int64_t version;
    QOG_TRY(qog_name_split(text, name, &version));
    *model = find(store, name, version);
    if (*model)
        return QOG_OK;
    const qog_stored_model *latest = find(store, name, 0);
    if (!latest)
        return QOG_FAIL(QOG_NOT_FOUND, "there is no model '%s'; `qogctl list` shows the names",
                        name);
    return QOG_FAIL(QOG_NOT_FOUND, "'%s' %s; use the latest, %s@%" PRId64, text,
                    version > latest->version ? "does not exist yet"
                                              : "was replaced, and freed once nobody held it",
                    name, latest->version);
}

void qog_store_drop(qog_store *store, qog_stored_model *model) {
    QOG_EACH(link, &store->models) {
        qog_stored_model *other = QOG_ITEM(link, qog_stored_model, in_store);
        other->listed &= strcmp(other->name, model->name) != 0;
    }
    retire(store, model);
}
