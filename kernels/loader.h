/* A device's compiled kernels, kept by their source. Any thread may call these. */
#ifndef QOG_KERNELS_LOADER_H
#define QOG_KERNELS_LOADER_H

#include "scope.h"
#include "shelf.h"

/* The back end's own handles. */
typedef struct qog_code {
    void *module, *function;
} qog_code;

typedef struct qog_loader {
    qog_shelf shelf;
    qog_code (*load)(qog_scope *s, const char *source);
    void (*unload)(qog_backend *backend, qog_code code);
} qog_loader;

/* It stays loaded until the scope's run ends. */
qog_code qog_loader_borrow(qog_scope *s, qog_loader *loader, const char *source);

void qog_loader_clear(qog_backend *backend, qog_loader *loader);

/* Counts a compilation that began at that time on qog_clock_seconds. */
void qog_loader_note_compile(qog_scope *s, double started);

#endif
