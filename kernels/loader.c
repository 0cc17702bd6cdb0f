/* A device's compiled kernels, kept by their source. */
#include "loader.h"

#include "clock.h"
#include "engine.h"

#include <stdlib.h>

enum { MOST_KERNELS = 1024 };

typedef struct kernel {
    qog_shelved item;
    qog_code code;
    char source[];
} kernel;

static void thin(qog_backend *backend, qog_loader *loader, size_t most) {
    for (qog_shelved *list = qog_shelf_thin(&loader->shelf, most); list;) {
        kernel *unused = (kernel *)list;
        list = list->next;
        loader->unload(backend, unused->code);
        free(unused);
    }
}

static kernel *load(qog_scope *s, qog_loader *loader, const char *source) {
    qog_backend *backend = s->job->backend;
    qog_code code = loader->load(s, source);
    size_t size = strlen(source) + 1;
    kernel *loaded = malloc(sizeof *loaded + size);
    if (!loaded) {
        loader->unload(backend, code);
        qog_scope_leave(s, QOG_NO_MEMORY());
    }
    loaded->code = code;
    qog_shelf_add(&loader->shelf, &loaded->item, memcpy(loaded->source, source, size));
    thin(backend, loader, backend->debug & QOG_DEBUG_FORGET ? 1 : MOST_KERNELS);
    return loaded;
}

static void put_back(void *item) {
    qog_shelf_put_back(item);
}

qog_code qog_loader_borrow(qog_scope *s, qog_loader *loader, const char *source) {
    kernel *found = (kernel *)qog_shelf_borrow(&loader->shelf, source);
    found = found ? found : load(s, loader, source);
    qog_scope_defer_device(s, put_back, &found->item);
    return found->code;
}

void qog_loader_clear(qog_backend *backend, qog_loader *loader) {
    thin(backend, loader, 0);
}

void qog_loader_note_compile(qog_scope *s, double started) {
    s->timing.compile_seconds += qog_clock_seconds() - started;
    s->timing.compiles++;
    atomic_fetch_add(&s->job->backend->compiles, 1);
}
