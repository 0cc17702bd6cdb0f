/* The memory of views that have gone, kept for a moment in case another build can use it. */
#include "store.h"

#include "clock.h"

#include <stdlib.h>

enum { MOST_SPARES = 4 }; /* since one may cost a descriptor */
static const double SPARE_SECONDS = 0.1;
static const double LOOP_SECONDS = 1; /* which leaves time to free a huge view */

static void move(qog_stored_view *view, qog_link *list) {
    qog_link_remove(&view->in_queue);
    qog_list_append(list, &view->in_queue);
}

void qog_store_keep_spare(qog_store *store, qog_stored_view *view) {
    const qog_memory *memory = &view->built.memory;
    if (!memory->reusable || view->abandoned)
        return;
    if (memory->huge && !memory->recurs) {
        store->passed_over.bytes = memory->bytes;
        store->passed_over.until = qog_clock_seconds() + LOOP_SECONDS;
        return;
    }
    int count = 0;
    QOG_EACH(link, &store->spares) {
        count++;
    }
    if (count == MOST_SPARES)
        move(QOG_ITEM(store->spares.after, qog_stored_view, in_queue), &store->dead_views);
    view->spare_until = qog_clock_seconds() + SPARE_SECONDS;
    store->bytes_used -= memory->bytes;
    store->bytes_spare += memory->bytes;
    move(view, &store->spares);
}

bool qog_store_take_spare(qog_store *store, qog_memory *wanted) {
    QOG_EACH(link, &store->spares) {
        qog_stored_view *view = QOG_ITEM(link, qog_stored_view, in_queue);
        if (view->built.memory.bytes != wanted->bytes || view->built.memory.use != wanted->use)
            continue;
        *wanted = view->built.memory;
        store->bytes_spare -= wanted->bytes;
        store->bytes_used += wanted->bytes;
        qog_link_remove(link);
        free(view);
        return true;
    }
    wanted->recurs =
        wanted->bytes == store->passed_over.bytes && qog_clock_seconds() < store->passed_over.until;
    return false;
}

double qog_store_expire_spares(qog_store *store, double now) {
    QOG_EACH(link, &store->spares) {
        qog_stored_view *view = QOG_ITEM(link, qog_stored_view, in_queue);
        if (view->spare_until > now)
            return view->spare_until;
        move(view, &store->dead_views);
    }
    return 0;
}
