/* Choosing and opening a back end. */
#include "engine.h"
#include "spin.h"

#include <ctype.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* In the order that `auto` tries them. OpenCL is only had by name: its views reach the host no
 * faster than the CPU writes them. */
static const qog_backend_ops *const backends[] = {
#ifdef QOG_HAVE_CUDA
    &qog_cuda_ops,
#endif
    &qog_cpu_ops};

static const char no_toolkit[] =
    "this build of QoG has no CUDA back end; build it where the CUDA toolkit is installed";

static qog_status parse_debug(const char *text, unsigned *debug) {
    static const char *const switches[] = {"poison",  "offload", "gather",
                                           "scatter", "compile", "forget"};
    *debug = 0;
    while (text && *text) {
        size_t length = strcspn(text, ",");
        size_t k = 0;
        while (k < QOG_COUNT(switches) &&
               (strlen(switches[k]) != length || strncmp(switches[k], text, length) != 0))
            k++;
        if (k == QOG_COUNT(switches))
            return QOG_FAIL(QOG_INVALID,
                            "'%.*s' is not a debug switch; use poison, offload, gather, scatter, "
                            "compile or forget",
                            (int)length, text);
        *debug |= 1U << k;
        text += length + (text[length] == ',');
    }
    return QOG_OK;
}

bool qog_device_has_name(const char *name, int ordinal, const uint8_t *uuid) {
    char own[40];
    snprintf(own, sizeof own, "%d", ordinal);
    if (strcmp(name, own) == 0)
        return true;
    if (!uuid)
        return false;
    for (size_t k = 0; k < 16; k++)
        snprintf(own + 2 * k, 3, "%02x", uuid[k]);
    const char *digit = own;
    for (name += strncasecmp(name, "GPU-", 4) == 0 ? 4 : 0; *name; name++)
        if (*name != '-' && tolower((unsigned char)*name) != *digit++)
            return false;
    return !*digit;
}

static qog_status reserve_on_host(void *backend, int64_t bytes, const char *what) {
    return qog_host_reserve(backend, bytes, what);
}

static void release_on_host(void *backend, int64_t bytes) {
    qog_host_unreserve(backend, bytes);
}

/* Beside a GPU, the server's loop and its client poll. A team that shared their cores would stall
 * for milliseconds at each barrier. */
static void leave_cores_for_polling(qog_backend *host) {
    int cores = omp_get_num_procs();
    if (qog_spin_seconds(true) > 0 && cores > 2 && host->info.threads > cores - 2)
        host->info.threads = cores - 2;
}

static qog_status open_one(const qog_backend_ops *ops, const char *device, unsigned debug,
                           qog_backend **opened) {
    qog_backend *backend = calloc(1, sizeof *backend);
    if (!backend)
        return QOG_NO_MEMORY();
    backend->ops = ops;
    backend->host = backend;
    backend->debug = debug;
    backend->operations_per_second = ops->operations_per_second;
    backend->host_limit = INT64_MAX;
    backend->info.name = ops->name;
    qog_status status = ops->open(backend, device);
    if (status == QOG_OK && ops != &qog_cpu_ops) {
        status = open_one(&qog_cpu_ops, NULL, debug & QOG_DEBUG_POISON, &backend->host);
        if (status == QOG_OK && !ops->host_memory)
            leave_cores_for_polling(backend->host);
        backend->info.threads = backend->host->info.threads;
        backend->host->ledger = (qog_ledger){reserve_on_host, release_on_host, .context = backend};
    }
    backend->info.host_free_bytes = backend->host->info.free_bytes;
    if (status != QOG_OK) {
        qog_backend_close(backend);
        return status;
    }
    *opened = backend;
    return QOG_OK;
}

static qog_status open_best(const char *device, unsigned debug, qog_backend **backend) {
    char reason[sizeof(*backend)->info.reason];
    snprintf(reason, sizeof reason, "%s", no_toolkit);
    for (size_t k = 0; k + 1 < QOG_COUNT(backends); k++) {
        qog_status status = open_one(backends[k], device, debug, backend);
        if (status == QOG_OK || device) /* whoever names a GPU does not want the CPU instead */
            return status;
        snprintf(reason, sizeof reason, "%s", qog_error_message());
    }
    QOG_TRY(open_one(&qog_cpu_ops, device, debug, backend));
    memcpy((*backend)->info.reason, reason, sizeof reason);
    return QOG_OK;
}

qog_status qog_backend_open(const qog_backend_options *options, qog_backend **backend) {
    unsigned debug;
    QOG_TRY(parse_debug(options->debug, &debug));
    if (!options->name || strcmp(options->name, "auto") == 0)
        return open_best(options->device, debug, backend);
    for (size_t k = 0; k < QOG_COUNT(backends); k++)
        if (strcmp(options->name, backends[k]->name) == 0)
            return open_one(backends[k], options->device, debug, backend);
    if (strcmp(options->name, qog_opencl_ops.name) == 0)
        return open_one(&qog_opencl_ops, options->device, debug, backend);
    if (strcmp(options->name, "cuda") == 0)
        return QOG_FAIL(QOG_LIMIT, "%s", no_toolkit);
    return QOG_FAIL(QOG_INVALID, "'%s' is not a back end; use auto, cuda, opencl or cpu",
                    options->name);
}

void qog_backend_close(qog_backend *backend) {
    if (!backend)
        return;
    if (backend->host != backend)
        qog_backend_close(backend->host);
    backend->ops->close(backend);
    free(backend);
}

const qog_backend_info *qog_backend_describe(const qog_backend *backend) {
    return &backend->info;
}

void qog_backend_set_ledger(qog_backend *backend, qog_ledger ledger) {
    backend->ledger = ledger;
}

void qog_backend_enter(const qog_backend *backend) {
    omp_set_num_threads(backend->info.threads);
}

void qog_backend_spare_core(qog_backend *backend, double until) {
    backend->host->sparing_until = until;
}

int64_t qog_backend_compiles(const qog_backend *backend) {
    return atomic_load(&backend->compiles);
}

bool qog_backend_lost(const qog_backend *backend) {
    return atomic_load(&backend->lost);
}
