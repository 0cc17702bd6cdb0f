/* Running programs on the GPU: finding or compiling each one's kernel, and launching it. */
#include "device.h"

#include "compiler.h"
#include "emit.h"
#include "grid.h"

enum { FILL_THREADS = 256 };

/* No scope uses the kernel, but one that failed may have left a launch in its stream. */
void qog_cuda_unload(qog_backend *backend, qog_code code) {
    cudaDeviceSynchronize(); /* a fault shows again at the next call */
    ((qog_gpu *)backend->state)->cuModuleUnload(code.module);
}

qog_code qog_cuda_load(qog_scope *s, const char *source) {
    qog_backend *backend = s->job->backend;
    qog_gpu *gpu = backend->state;
    CUmodule module;
    CUfunction function;
    CUresult result =
        gpu->cuModuleLoadData(&module, qog_compiler_cubin(s, source, gpu->architecture, false));
    if (result != CUDA_SUCCESS) /* a cached cubin may not suit this driver */
        result =
            gpu->cuModuleLoadData(&module, qog_compiler_cubin(s, source, gpu->architecture, true));
    qog_scope_check(s, qog_cuda_check_driver(backend, result, "load a kernel"));
    result = gpu->cuModuleGetFunction(&function, module, "qog_kernel");
    if (result != CUDA_SUCCESS)
        gpu->cuModuleUnload(module);
    qog_scope_check(s, qog_cuda_check_driver(backend, result, "load a kernel"));
    return (qog_code){module, function};
}

typedef struct call {
    CUfunction function;
    qog_value *arguments;
} call;

static call prepare(qog_scope *s, const qog_emitted *emitted) {
    qog_cuda_lane(s);
    qog_gpu *gpu = s->job->backend->state;
    call c = {qog_loader_borrow(s, &gpu->kernels, emitted->source).function,
              QOG_NEW(s, qog_value, emitted->arguments.count)};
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
    qog_emitted emitted = qog_emit_fill(s, &qog_cuda_dialect, program);
    call c = prepare(s, &emitted);
    void *arrays[QOG_MOST_OUTPUTS] = {0};
    memcpy(arrays, outputs, (size_t)program->output_count * sizeof *arrays);
    launch(s, c.function, (count + FILL_THREADS - 1) / FILL_THREADS, 1, FILL_THREADS,
           qog_cuda_working(s), (void *[]){c.arguments, arrays, &first, &count});
}

void qog_cuda_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                    const qog_target *target) {
    qog_emitted emitted = qog_emit_cells(s, &qog_cuda_dialect, program, region, target);
    call c = prepare(s, &emitted);
    qog_target copy = *target;
    qog_region rest = *region;
    /* To store a sector with a hole in it, the GPU must break off its writing to read the hole.
     * So fillers join each row to the next. */
    rest.first_offset = target->packed ? 0 : rest.first_offset;
    rest.end_column += target->overrun;
    while (rest.first_row < rest.end_row) {
        qog_grid grid = qog_grid_take(&rest, program, emitted.tiling, target);
        if (!grid.across)
            continue;
        cudaStream_t stream = qog_cuda_writing(s, target->checks);
        launch(s, c.function, grid.across, grid.down, emitted.tiling.threads, stream,
               (void *[]){c.arguments, &grid.region, &copy, &copy.address, &grid.period,
                          &grid.groups, &qog_cuda_lane(s)->faults});
        qog_cuda_written(s, cudaSuccess);
    }
}
