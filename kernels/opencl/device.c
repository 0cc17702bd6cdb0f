/* The OpenCL back end's table, and choosing and opening its device. */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>

extern const char qog_text_opencl_prelude[], qog_text_opencl_kernels[];

/* A launch has parameters of its own, which take no more words than this. */
enum { LAUNCH_WORDS = 16, LARGEST_SLAB = 1 << 30 };

/* With no name: the first GPU that will do, or else the first other device. */
static qog_status choose(const qog_opencl_device *devices, int count, const char *name,
                         const qog_opencl_device **chosen) {
    int best = -1;
    for (int k = 0; k < count; k++) {
        const qog_opencl_device *device = &devices[k];
        int merit = 2 * !device->lack + device->gpu;
        if (merit > best &&
            (!name || qog_device_has_name(name, k, device->has_uuid ? device->uuid : NULL))) {
            best = merit;
            *chosen = device;
        }
    }
    if (best < 0)
        return QOG_FAIL(QOG_INVALID, "there is no OpenCL device '%s'; 'qogctl devices' lists them",
                        name);
    if ((*chosen)->lack)
        return QOG_FAIL(QOG_LIMIT,
                        "the OpenCL device '%s' lacks %s, which QoG's kernels need; choose another "
                        "with --device, or use --backend cpu",
                        (*chosen)->name, (*chosen)->lack);
    return QOG_OK;
}

static void measure(qog_backend *backend, const qog_opencl_device *device) {
    qog_cl_state *state = backend->state;
    cl_device_id id = state->id = device->id;
    state->unified = qog_opencl_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    state->bytes = device->bytes;
    state->largest_buffer = (int64_t)qog_opencl_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    /* Large slabs keep a GPU busy, but several builds must fit, and the host's memory is dear. */
    state->largest_slab = qog_least(qog_least(state->bytes / 16, state->largest_buffer),
                                    state->unified ? QOG_TRAY_BYTES : LARGEST_SLAB);
    int64_t words = (int64_t)qog_opencl_number(id, CL_DEVICE_MAX_PARAMETER_SIZE) / 8 - LAUNCH_WORDS;
    state->dialect =
        (qog_dialect){qog_text_opencl_prelude, qog_text_opencl_kernels,
                      (size_t)qog_least(words, (int64_t)qog_cuda_dialect.most_arguments)};
    /* Some drivers give no clock. */
    double hertz = 1e6 * fmax((double)qog_opencl_number(id, CL_DEVICE_MAX_CLOCK_FREQUENCY), 1000);
    backend->operations_per_second =
        hertz * (double)qog_opencl_number(id, CL_DEVICE_MAX_COMPUTE_UNITS) * (device->gpu ? 16 : 1);
}

static qog_status opencl_open(qog_backend *backend, const char *name) {
    qog_opencl_device devices[QOG_OPENCL_MOST_DEVICES];
    const qog_opencl_device *device = devices;
    int count;
    QOG_TRY(qog_opencl_list(devices, &count));
    QOG_TRY(choose(devices, count, name, &device));
    QOG_TRY(qog_cpu_ops.open(backend, NULL)); /* the memory for views is the host's */
    qog_cl_state *state = backend->state = calloc(1, sizeof *state);
    if (!state)
        return QOG_NO_MEMORY();
    state->kernels = (qog_loader){{.lock = PTHREAD_MUTEX_INITIALIZER}, qog_cl_load, qog_cl_unload};
    measure(backend, device);
    snprintf(backend->info.device, sizeof backend->info.device, "%s", device->name);
    cl_int result;
    state->context = qog_cl.clCreateContext(NULL, 1, &state->id, NULL, NULL, &result);
    if (!state->context)
        return QOG_FAIL(QOG_LIMIT,
                        "the OpenCL device '%s' could not be opened (error %d); end other programs "
                        "that use it, or choose another with --device",
                        device->name, result);
    return QOG_OK;
}

static void opencl_close(qog_backend *backend) {
    qog_cl_state *state = backend->state;
    if (state && state->context) {
        qog_cl_lane_free(state->idle);
        qog_loader_clear(backend, &state->kernels);
        qog_cl.clReleaseContext(state->context);
    }
    free(state);
}

const qog_backend_ops qog_opencl_ops = {
    .name = "opencl",
    .open = opencl_open,
    .close = opencl_close,
    .fill = qog_cl_fill,
    .cells = qog_cl_cells,
    QOG_HOST_MEMORY_OPS,
};
