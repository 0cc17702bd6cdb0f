/* A version's views: which request each answers, and who holds it. */
#include "store.h"

#include "fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOLDERS_NAMED = 6 };

static bool answers(const qog_stored_view *view, const qog_view_request *request) {
    const qog_built *built = &view->built;
    if (built->geometry.layout != request->layout || view->protect != request->protect ||
        strcmp(view->table, request->table ? request->table : "") != 0)
        return false;
    if (built->geometry.is_shard != request->has_rows ||
        (request->has_rows && !qog_range_equals(built->geometry.rows, request->rows)))
        return false;
    /* No type is narrower than i8. */
    if (request->dtype == QOG_AUTO)
        return view->is_auto[request->round] ||
               (built->geometry.dtype == QOG_I8 && !built->rounded);
    return built->geometry.dtype == request->dtype && (request->round || !built->rounded);
}

qog_stored_view *qog_store_find_view(qog_stored_model *model, const qog_view_request *request) {
    QOG_EACH(link, &model->views) {
        qog_stored_view *view = QOG_ITEM(link, qog_stored_view, in_model);
        if (answers(view, request))
            return view;
    }
    return NULL;
}

qog_status qog_stored_view_create(const qog_view_request *request, qog_built *built,
                                  qog_stored_view **view) {
    const char *table = request->table ? request->table : "";
    size_t table_bytes = strlen(table) + 1;
    qog_stored_view *created = malloc(sizeof *created + table_bytes);
    if (!created) {
        qog_memory_free(&built->memory);
        return QOG_NO_MEMORY();
    }
    *created = (qog_stored_view){.protect = request->protect, .built = *built};
    memcpy(created->table, table, table_bytes);
    qog_link_init(&created->in_model);
    qog_link_init(&created->in_queue);
    *view = created;
    return QOG_OK;
}

qog_stored_view *qog_store_add_view(qog_store *store, qog_stored_model *model,
                                    const qog_view_request *request, qog_stored_view *view) {
    view->id = ++store->last_view;
    if (request->draft)
        return qog_store_hold_view(store, view);
    qog_view_request outcome = *request;
    outcome.dtype = view->built.geometry.dtype;
    outcome.round = view->built.rounded;
    qog_stored_view *equal = qog_store_find_view(model, &outcome);
    if (equal) {
        qog_list_append(&store->dead_views, &view->in_queue);
        view = equal;
    } else {
        view->model = model;
        qog_list_append(&model->views, &view->in_model);
        store->view_count++;
    }
    if (request->dtype == QOG_AUTO)
        view->is_auto[request->round] = view->is_auto[outcome.round] = true;
    return qog_store_hold_view(store, view);
}

qog_stored_view *qog_store_hold_view(qog_store *store, qog_stored_view *view) {
    if (view->holds++)
        return view;
    qog_link_remove(&view->in_queue);
    store->bytes_held += view->built.memory.bytes;
    if (view->model)
        qog_store_retain(view->model);
    return view;
}

void qog_store_release_view(qog_store *store, qog_stored_view *view) {
    if (!view || --view->holds)
        return;
    store->bytes_held -= view->built.memory.bytes;
    qog_list_append(view->model ? &store->idle : &store->dead_views, &view->in_queue);
    qog_store_release(store, view->model);
}

void qog_store_evict(qog_store *store, qog_stored_view *view) {
    qog_link_remove(&view->in_model);
    qog_link_remove(&view->in_queue);
    qog_list_append(&store->dead_views, &view->in_queue);
    store->view_count--;
}

qog_holders qog_store_holders(qog_store *store) {
    pid_t pids[HOLDERS_NAMED + 1];
    int count = 0;
    QOG_EACH(link, &store->leases) {
        int place = 0;
        pid_t pid = QOG_ITEM(link, qog_hold, in_store)->pid;
        while (place < count && pids[place] != pid)
            place++;
        if (place == count && count <= HOLDERS_NAMED)
            pids[count++] = pid;
    }
    qog_holders holders;
    char *next = stpcpy(holders.text, count == 1 ? "process" : "processes");
    for (int k = 0; k < count; k++)
        next += k < HOLDERS_NAMED ? snprintf(next, 16, "%s %d", k ? "," : "", (int)pids[k])
                                  : snprintf(next, 16, " and others");
    return holders;
}
