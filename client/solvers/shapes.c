/* Picking among a kernel's launch shapes by a short timing, and remembering the pick. */
#include "shapes.h"

#include "cache.h"
#include "clock.h"
#include "fail.h"
#include "metropolis.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef QOG_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { ROUNDS = 3, LONGEST_ENTRY = 1024 };

/* After two rounds, only the shapes that are this close to the fastest are timed again. */
static const double CONTENDER = 1.25;

static void name_device(const qog_workspace *space, qog_text *key) {
#ifdef QOG_HAVE_CUDA
    struct cudaDeviceProp device;
    if (space->device >= 0 && cudaGetDeviceProperties(&device, space->device) == cudaSuccess)
        qog_text_print(key, "%s with %d multiprocessors", device.name, device.multiProcessorCount);
#endif
    if (space->device < 0)
        qog_text_print(key, "%d threads", space->threads);
}

static void write_key(const qog_workspace *space, const qog_shape_choice *choice, qog_text *key) {
    qog_text_print(key, "%s of %s on ", choice->kernel, QOG_VERSION);
    name_device(space, key);
    qog_text_print(key, "\n%s %s, sizes under 2^", space->matrix.row_start ? "csr" : "dense",
                   qog_dtype_name(space->matrix.dtype));
    for (int k = 0; k < QOG_SHAPE_SIZES; k++)
        qog_text_print(key, " %d", choice->sizes[k] > 0 ? ilogb((double)choice->sizes[k]) + 1 : 0);
    qog_text_print(key, "\nshapes");
    for (int k = 0; k < choice->count; k++)
        qog_text_print(key, " %d", choice->shapes[k]);
    qog_text_print(key, "\n");
}

static bool locate(const qog_text *key, char path[PATH_MAX]) {
    uint32_t hash = 0;
    for (size_t k = 0; k < key->length; k++)
        hash = qog_word_mix(hash + (unsigned char)key->bytes[k]);
    char name[32];
    snprintf(name, sizeof name, "%08" PRIx32 ".shape", hash);
    return !key->failed && qog_cache_locate(name, path);
}

/* An entry is its key, and a line with the pick. */
static int print_entry(const qog_text *key, int shape, char entry[LONGEST_ENTRY]) {
    snprintf(entry, LONGEST_ENTRY, "%s%d\n", key->bytes, shape);
    return (int)strlen(entry);
}

static bool recall(const char *path, const qog_text *key, const qog_shape_choice *choice,
                   int *shape) {
    char found[LONGEST_ENTRY], entry[LONGEST_ENTRY];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    size_t length = fread(found, 1, sizeof found, file);
    fclose(file);
    for (int k = 0; k < choice->count; k++) {
        *shape = choice->shapes[k];
        if ((size_t)print_entry(key, *shape, entry) == length && memcmp(found, entry, length) == 0)
            return true;
    }
    return false;
}

/* A shape's least time counts: its first run also loads the kernel, and others share the device. */
static qog_status race(const qog_shape_choice *choice, int *shape) {
    double least[QOG_MOST_SHAPES], fastest = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (int k = 0; k < choice->count; k++) {
            if (round >= 2 && least[k] > CONTENDER * fastest)
                continue;
            double began = qog_clock_seconds();
            QOG_TRY(choice->run(choice->context, choice->shapes[k]));
            least[k] = fmin(round ? least[k] : INFINITY, qog_clock_seconds() - began);
            if (least[k] < fastest) {
                fastest = least[k];
                *shape = choice->shapes[k];
            }
        }
    }
    return QOG_OK;
}

qog_status qog_shape_pick(const qog_workspace *space, const qog_shape_choice *choice, int *shape) {
    const char *forced = getenv("QOG_DEBUG_SHAPE");
    *shape = choice->shapes[forced ? strtoul(forced, NULL, 10) % (unsigned)choice->count : 0];
    if (forced || choice->count == 1)
        return QOG_OK;
    qog_text key = {0};
    char path[PATH_MAX], entry[LONGEST_ENTRY];
    write_key(space, choice, &key);
    bool cached = locate(&key, path);
    qog_status status = QOG_OK;
    if (!cached || !recall(path, &key, choice, shape)) {
        status = race(choice, shape);
        if (cached && status == QOG_OK)
            qog_cache_write(path, &(struct iovec){entry, (size_t)print_entry(&key, *shape, entry)},
                            1);
    }
    qog_text_free(&key);
    return status;
}
