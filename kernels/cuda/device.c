/* The CUDA back end's table: finding and opening its GPU, and reporting that GPU's errors. */
#include "device.h"

#include "compiler.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { GRANULE = 2 << 20, POOL_BYTES = 256 << 20 };

static qog_status report(qog_backend *backend, bool full, const char *cause, const char *action) {
    cudaGetLastError();
    if (full)
        return QOG_FAIL(
            QOG_LIMIT,
            "the GPU had no memory left to %s; end other programs that use it, or drop a model",
            action);
    /* An error that outlives a synchronisation is sticky. */
    if (cudaDeviceSynchronize() != cudaSuccess)
        atomic_store(&backend->lost, true);
    return QOG_FAIL(QOG_FAILED, "the GPU failed to %s (%s); restart the server", action, cause);
}

qog_status qog_cuda_check(qog_backend *backend, cudaError_t result, const char *action) {
    return result == cudaSuccess ? QOG_OK
                                 : report(backend, result == cudaErrorMemoryAllocation,
                                          cudaGetErrorString(result), action);
}

qog_status qog_cuda_check_driver(qog_backend *backend, CUresult result, const char *action) {
    if (result == CUDA_SUCCESS)
        return QOG_OK;
    const char *cause = NULL;
    ((qog_gpu *)backend->state)->cuGetErrorString(result, &cause);
    return report(backend, result == CUDA_ERROR_OUT_OF_MEMORY, cause ? cause : "unknown error",
                  action);
}

qog_status qog_cuda_enter(qog_backend *backend) {
    return qog_cuda_check(backend, cudaSetDevice(((qog_gpu *)backend->state)->ordinal), "start");
}

/* cuda.h renames some functions to their newest version, so the name is quoted after expansion. */
#define QUOTE(name) #name
#define LOOK_UP(name)                                            \
    gpu->name = (__typeof__(name) *)dlsym(library, QUOTE(name)); \
    complete &= gpu->name != NULL;

static qog_status load_driver(qog_gpu *gpu) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return QOG_FAIL(
            QOG_LIMIT,
            "no NVIDIA driver is installed (libcuda.so.1 was not found); install one to use a GPU");
    bool complete = true;
    QOG_DRIVER_FUNCTIONS(LOOK_UP)
    return complete ? QOG_OK
                    : QOG_FAIL(QOG_LIMIT, "the NVIDIA driver is too old; update it to use the GPU");
}

static qog_status find_device(qog_gpu *gpu, const char *name, struct cudaDeviceProp *properties) {
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess)
        return QOG_FAIL(QOG_LIMIT,
                        "no GPU can be used (%s); check nvidia-smi and CUDA_VISIBLE_DEVICES",
                        cudaGetErrorString(result));
    for (gpu->ordinal = 0; gpu->ordinal < count; gpu->ordinal++)
        if (cudaGetDeviceProperties(properties, gpu->ordinal) == cudaSuccess &&
            (!name ||
             qog_device_has_name(name, gpu->ordinal, (const uint8_t *)properties->uuid.bytes)))
            return QOG_OK;
    return QOG_FAIL(QOG_INVALID, "there is no GPU '%s'; 'qogctl devices' lists them",
                    name ? name : "0");
}

static qog_status create_pool(qog_backend *backend, qog_gpu *gpu) {
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {cudaMemLocationTypeDevice, gpu->ordinal}};
    uint64_t kept = POOL_BYTES;
    QOG_TRY(
        qog_cuda_check(backend, cudaMemPoolCreate(&gpu->pool, &properties), "make a memory pool"));
    return qog_cuda_check(
        backend, cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &kept),
        "make a memory pool");
}

static qog_status cuda_open(qog_backend *backend, const char *device) {
    qog_gpu *gpu = backend->state = calloc(1, sizeof *gpu);
    if (!gpu)
        return QOG_NO_MEMORY();
    pthread_mutex_init(&gpu->lock, NULL);
    gpu->kernels =
        (qog_loader){{.lock = PTHREAD_MUTEX_INITIALIZER}, qog_cuda_load, qog_cuda_unload};
    struct cudaDeviceProp properties;
    QOG_TRY(load_driver(gpu));
    QOG_TRY(find_device(gpu, device, &properties));
    gpu->architecture = 10 * properties.major + properties.minor;
    if (gpu->architecture < 75)
        return QOG_FAIL(QOG_LIMIT,
                        "the %s has compute capability %d.%d; use a GPU with 7.5 or later",
                        properties.name, properties.major, properties.minor);
    QOG_TRY(qog_compiler_load());
    QOG_TRY(qog_cuda_enter(backend));
    QOG_TRY(create_pool(backend, gpu));
    size_t free_bytes, total_bytes;
    QOG_TRY(qog_cuda_check(backend, cudaMemGetInfo(&free_bytes, &total_bytes), "start"));
    backend->info.free_bytes = (int64_t)free_bytes;
    snprintf(backend->info.device, sizeof backend->info.device, "%s", properties.name);
    memcpy(backend->info.uuid, properties.uuid.bytes, sizeof backend->info.uuid);
    /* A handle exposes the whole block that it lies in, so each view takes whole blocks. */
    backend->granule = GRANULE;
    return QOG_OK;
}

static void cuda_close(qog_backend *backend) {
    qog_gpu *gpu = backend->state;
    if (!gpu)
        return;
    if (gpu->pool) {
        cudaSetDevice(gpu->ordinal);
        qog_cuda_free_lanes(gpu);
        qog_loader_clear(backend, &gpu->kernels);
        cudaMemPoolDestroy(gpu->pool);
    }
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

static void enter_scope(qog_scope *s) {
    qog_cuda_lane(s);
}

const qog_backend_ops qog_cuda_ops = {
    .name = "cuda",
    .operations_per_second = 4e12,
    .open = cuda_open,
    .close = cuda_close,
    .create = qog_cuda_create,
    .zero = qog_cuda_zero,
    .write = qog_cuda_write,
    .publish = qog_cuda_publish,
    .free = qog_cuda_free,
    .enter = enter_scope,
    .borrow = qog_cuda_borrow,
    .give_back = qog_cuda_give_back,
    .copy = qog_cuda_copy,
    .survey = qog_cuda_survey,
    .fill = qog_cuda_fill,
    .keep = qog_cuda_keep,
    .sort = qog_cuda_sort,
    .merge = qog_cuda_merge,
    .transpose = qog_cuda_transpose,
    .set = qog_cuda_set,
    .cells = qog_cuda_cells,
    .place = qog_cuda_place,
    .weave = qog_cuda_weave,
    .finish = qog_cuda_finish,
    .tiles = qog_cuda_tiles,
};
