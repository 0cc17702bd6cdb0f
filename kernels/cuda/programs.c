/* Running programs on the GPU: finding or compiling each one's kernel, and launching it. */
#include "device.h"

#include "compiler.h"
#include "emit.h"

#include <stdlib.h>

enum { FILL_THREADS = 256, MOST_GRID_ROWS = 65535, HEAVY_WORK = 1000, FEW_ROWS = 512 };
enum { MOST_KERNELS = 1024 };

typedef struct kernel {
    qog_shelved item;
    CUmodule module;
    CUfunction function;
    char source[];
} kernel;

static void unload(qog_gpu *gpu, qog_shelved *list) {
    while (list) {
        kernel *unused = (kernel *)list;
        list = list->next;
        gpu->cuModuleUnload(unused->module);
        free(unused);
    }
}

/* No scope uses these kernels, but one that failed may have left a launch in its stream. */
static void forget_oldest(qog_backend *backend) {
    qog_gpu *gpu = backend->state;
    qog_shelved *surplus =
        qog_shelf_thin(&gpu->kernels, backend->debug & QOG_DEBUG_FORGET ? 1 : MOST_KERNELS);
    if (surplus)
        cudaDeviceSynchronize(); /* a fault shows again at the next call */
    unload(gpu, surplus);
}

static kernel *load_kernel(qog_scope *s, const char *source) {
    qog_backend *backend = s->job->backend;
    qog_gpu *gpu = backend->state;
    CUmodule module;
    CUresult result =
        gpu->cuModuleLoadData(&module, qog_compiler_cubin(s, source, gpu->architecture, false));
    if (result != CUDA_SUCCESS) /* a cached cubin may not suit this driver */
        result =
            gpu->cuModuleLoadData(&module, qog_compiler_cubin(s, source, gpu->architecture, true));
    qog_scope_check(s, qog_cuda_check_driver(backend, result, "load a kernel"));
    size_t size = strlen(source) + 1;
    kernel *loaded = malloc(sizeof *loaded + size);
    qog_status status =
        loaded ? qog_cuda_check_driver(
                     backend, gpu->cuModuleGetFunction(&loaded->function, module, "qog_kernel"),
                     "load a kernel")
               : QOG_NO_MEMORY();
    if (status != QOG_OK) {
        gpu->cuModuleUnload(module);
        free(loaded);
        qog_scope_leave(s, status);
    }
    loaded->module = module;
    qog_shelf_add(&gpu->kernels, &loaded->item, memcpy(loaded->source, source, size));
    forget_oldest(backend);
    return loaded;
}

void qog_cuda_free_kernels(qog_gpu *gpu) {
    unload(gpu, qog_shelf_thin(&gpu->kernels, 0));
}

static void put_back(void *item) {
    qog_shelf_put_back(item);
}

/* It stays loaded until the scope's run ends. */
static CUfunction borrow_kernel(qog_scope *s, const char *source) {
    qog_gpu *gpu = s->job->backend->state;
    kernel *found = (kernel *)qog_shelf_borrow(&gpu->kernels, source);
    found = found ? found : load_kernel(s, source);
    qog_scope_defer_device(s, put_back, &found->item);
    return found->function;
}

typedef struct call {
    CUfunction function;
    qog_value *arguments;
} call;

static call prepare(qog_scope *s, const qog_emitted *emitted) {
    qog_cuda_lane(s);
    call c = {borrow_kernel(s, emitted->source), QOG_NEW(s, qog_value, emitted->arguments.count)};
    for (size_t k = 0; k < emitted->arguments.count; k++) {
        const qog_argument *argument = &emitted->arguments.items[k];
        c.arguments[k].whole = argument->column ? (intptr_t)qog_column_upload(s, argument->column)
                                                : argument->value.whole;
    }
    return c;
}

static void launch(qog_scope *s, CUfunction function, int64_t across, int64_t down, int threads,
                   cudaStream_t stream, void **parameters) {
    qog_gpu *gpu = s->job->backend->state;
    CUresult result = gpu->cuLaunchKernel(function, (unsigned)across, (unsigned)down, 1,
                                          (unsigned)threads, 1, 1, 0, stream, parameters, NULL);
    qog_scope_check(s, qog_cuda_check_driver(s->job->backend, result, "start a kernel"));
}

void qog_cuda_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                   void *const *outputs) {
    qog_emitted emitted = qog_emit_fill(s, program);
    call c = prepare(s, &emitted);
    void *arrays[QOG_MOST_OUTPUTS] = {0};
    memcpy(arrays, outputs, (size_t)program->output_count * sizeof *arrays);
    launch(s, c.function, (count + FILL_THREADS - 1) / FILL_THREADS, 1, FILL_THREADS,
           qog_cuda_lane(s)->working, (void *[]){c.arguments, arrays, &first, &count});
}

/* The least distance between rows that start alike modulo `alignment`, a power of two. A packed
 * row's place has the term i(i+1)/2, which repeats after twice that. */
static int period_of(const qog_target *target, int alignment) {
    if (!target->address)
        return 1;
    if (target->packed)
        return 2 * alignment;
    int period = 1;
    while (period * target->stride % alignment)
        period *= 2;
    return period;
}

/* The most blocks that any group of rows needs in band number k, which has `band` rows. */
static int64_t blocks_across(const qog_region *region, qog_tiling t, int64_t band, int64_t k) {
    int64_t top = region->first_row + k * band;
    int64_t width = (int64_t)t.threads * t.vector * t.stores;
    int64_t columns = qog_least(region->end_column, top + band + region->end_offset) -
                      qog_most(region->first_column, top + region->first_offset);
    return columns > 0 ? (columns + t.alignment + width - 1) / width : 0;
}

void qog_cuda_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                    const qog_target *target) {
    qog_emitted emitted = qog_emit_cells(s, program, region, target);
    call c = prepare(s, &emitted);
    qog_tiling t = emitted.tiling;
    int period = period_of(target, t.alignment);
    /* A few rows of heavy cells fill the GPU only if each row has blocks of its own. */
    int64_t rows = region->end_row - region->first_row;
    while (program->work > HEAVY_WORK && rows <= FEW_ROWS && period < rows)
        period *= 2;
    int64_t band = (int64_t)period * t.rows;
    int64_t most_rows = MOST_GRID_ROWS / period * band;
    qog_target copy = *target;
    for (qog_region part = *region; part.first_row < region->end_row; part.first_row += most_rows) {
        part.end_row = qog_least(part.first_row + most_rows, region->end_row);
        int64_t bands = (part.end_row - part.first_row + band - 1) / band;
        int64_t across = 0;
        for (int64_t k = 0; 2 * k < bands; k++)
            across = qog_most(across, blocks_across(&part, t, band, k) +
                                          blocks_across(&part, t, band, bands - 1 - k));
        if (!across)
            continue;
        unsigned groups = (unsigned)(bands * period);
        cudaStream_t stream = qog_cuda_writing(s, target->checks);
        launch(s, c.function, across, (groups + 1) / 2, t.threads, stream,
               (void *[]){c.arguments, &part, &copy, &copy.address, &period, &groups,
                          &qog_cuda_lane(s)->faults});
        qog_cuda_written(s, cudaSuccess);
    }
}
