/* The account of device memory, and making room in it. All of this runs on workers. */
#include "store.h"

#include "fail.h"
#include "log.h"
#include "number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SWEEP_SECONDS = 5 };

static void sweep(qog_store *store) {
    pthread_mutex_unlock(&store->lock);
    qog_store_sweep(store);
    pthread_mutex_lock(&store->lock);
}

static bool await_sweep(qog_store *store) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += SWEEP_SECONDS;
    return pthread_cond_timedwait(&store->swept, &store->lock, &deadline) != ETIMEDOUT;
}

static bool evict_oldest(qog_store *store) {
    if (qog_list_empty(&store->idle))
        return false;
    qog_stored_view *view = QOG_ITEM(store->idle.after, qog_stored_view, in_queue);
    const qog_geometry *geometry = &view->built.geometry;
    qog_log("evicted a %s %s %s of %s@%" PRId64 " (%s)", qog_layout_name(geometry->layout),
            qog_dtype_name(geometry->dtype), geometry->is_shard ? "shard" : "view",
            view->model->name, view->model->version,
            qog_size_format((double)view->built.memory.bytes).text);
    qog_store_evict(store, view);
    sweep(store);
    return true;
}

static bool fits(const qog_store *store, int64_t bytes) {
    return bytes <= store->bytes_limit - store->bytes_used - store->bytes_spare;
}

/* Frees the device's copies of tables, oldest model first, until there is room. */
static void trim_tables(qog_store *store, int64_t bytes) {
    size_t count = 0;
    QOG_EACH(link, &store->models) {
        count += QOG_ITEM(link, qog_stored_model, in_store)->source.table_count;
    }
    qog_table **tables = calloc(count + 1, sizeof *tables);
    if (!tables)
        return;
    count = 0;
    QOG_EACH(link, &store->models) {
        const qog_source *source = &QOG_ITEM(link, qog_stored_model, in_store)->source;
        for (size_t k = 0; k < source->table_count; k++)
            tables[count++] = qog_table_retain(source->tables[k].table);
    }
    for (size_t k = 0; k < count; k++) {
        bool needed = !fits(store, bytes);
        pthread_mutex_unlock(&store->lock);
        if (needed)
            qog_table_trim(tables[k]);
        qog_table_release(tables[k]);
        pthread_mutex_lock(&store->lock);
    }
    free(tables);
}

static bool make_room(qog_store *store, int64_t bytes) {
    bool trimmed = false, patient = true;
    while (!fits(store, bytes)) {
        if (bytes > store->bytes_limit - store->bytes_held)
            return false; /* so nothing is evicted in vain */
        qog_store_expire_spares(store, INFINITY);
        if (qog_store_needs_sweep(store)) {
            sweep(store);
        } else if (store->sweeping && patient) {
            patient = await_sweep(store);
        } else if (!evict_oldest(store)) {
            if (trimmed)
                return false;
            trim_tables(store, bytes);
            trimmed = true;
        }
    }
    return true;
}

static qog_status refuse(qog_store *store, int64_t bytes, const char *what) {
    qog_size_text needed = qog_size_format((double)bytes);
    qog_size_text limit = qog_size_format((double)store->bytes_limit);
    if (bytes > store->bytes_limit)
        return QOG_FAIL(QOG_LIMIT,
                        "%s needs %s, over the server's memory limit of %s; use a narrower type, "
                        "the csr layout or a smaller model, or raise qogd's --memory-limit",
                        what, needed.text, limit.text);
    char leased[sizeof(qog_holders) + 64] = "";
    if (store->lease_count)
        snprintf(leased, sizeof leased, ", %s of it leased by %s",
                 qog_size_format((double)store->bytes_held).text, qog_store_holders(store).text);
    return QOG_FAIL(QOG_LIMIT,
                    "%s needs %s, but of the server's memory limit of %s, %s is in use%s; %s, or "
                    "raise qogd's --memory-limit",
                    what, needed.text, limit.text, qog_size_format((double)store->bytes_used).text,
                    leased, store->lease_count ? "release views" : "drop models");
}

static qog_status reserve(void *context, int64_t bytes, const char *what) {
    qog_store *store = context;
    pthread_mutex_lock(&store->lock);
    while (store->view_count >= store->view_limit && evict_oldest(store))
        continue;
    qog_status status = make_room(store, bytes) ? QOG_OK : refuse(store, bytes, what);
    if (status == QOG_OK)
        store->bytes_used += bytes;
    pthread_mutex_unlock(&store->lock);
    return status;
}

static void release(void *context, int64_t bytes) {
    qog_store *store = context;
    pthread_mutex_lock(&store->lock);
    store->bytes_used -= bytes;
    pthread_mutex_unlock(&store->lock);
}

static bool relieve(void *context) {
    qog_store *store = context;
    bool freed = true;
    pthread_mutex_lock(&store->lock);
    qog_store_expire_spares(store, INFINITY);
    if (qog_store_needs_sweep(store)) {
        sweep(store);
    } else if (!(store->sweeping && await_sweep(store)) && !evict_oldest(store)) {
        int64_t before = store->bytes_used;
        trim_tables(store, INT64_MAX);
        freed = store->bytes_used < before;
    }
    pthread_mutex_unlock(&store->lock);
    return freed;
}

static bool reuse(void *context, qog_memory *wanted) {
    qog_store *store = context;
    pthread_mutex_lock(&store->lock);
    bool found = store->view_count < store->view_limit && qog_store_take_spare(store, wanted);
    pthread_mutex_unlock(&store->lock);
    return found;
}

qog_ledger qog_store_ledger(qog_store *store) {
    return (qog_ledger){reserve, release, relieve, reuse, store};
}
