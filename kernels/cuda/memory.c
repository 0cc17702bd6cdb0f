/* Device memory: views that other processes map, and a scope's scratch. */
#include "device.h"

#include <unistd.h>

/* Smaller scratch comes from the pool, which is quick but slow to grow. */
enum { POOLED_BYTES = 64 << 20 };

static qog_status create_protected(qog_memory *memory) {
    qog_backend *backend = memory->backend;
    qog_gpu *gpu = backend->state;
    const char *action = "hold a protected view";
    CUmemLocation location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->ordinal};
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes =
                                          CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                      .location = location};
    size_t bytes = (size_t)memory->bytes;
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    QOG_TRY(
        qog_cuda_check_driver(backend, gpu->cuMemCreate(&handle, bytes, &properties, 0), action));
    memory->handle = handle;
    QOG_TRY(
        qog_cuda_check_driver(backend, gpu->cuMemAddressReserve(&address, bytes, 0, 0, 0), action));
    memcpy(&memory->address, &address, sizeof address);
    QOG_TRY(qog_cuda_check_driver(backend, gpu->cuMemMap(address, bytes, 0, handle, 0), action));
    CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return qog_cuda_check_driver(backend, gpu->cuMemSetAccess(address, bytes, &access, 1), action);
}

qog_status qog_cuda_create(qog_memory *memory) {
    memory->sharing = memory->use == QOG_USE_PROTECTED ? QOG_SHARE_CUDA_FD : QOG_SHARE_CUDA_IPC;
    QOG_TRY(qog_cuda_enter(memory->backend));
    if (memory->use == QOG_USE_PROTECTED)
        return create_protected(memory);
    return qog_cuda_check(memory->backend, cudaMalloc(&memory->address, (size_t)memory->bytes),
                          memory->use == QOG_USE_PRIVATE ? "hold a table" : "hold the view");
}

static qog_status wait_for(qog_memory *memory, cudaError_t queued) {
    return qog_cuda_check(memory->backend,
                          queued ? queued : cudaStreamSynchronize(cudaStreamPerThread),
                          "write its memory");
}

/* Reused memory is not created, so this may be the thread's first call to the device. */
qog_status qog_cuda_zero(qog_memory *memory) {
    QOG_TRY(qog_cuda_enter(memory->backend));
    return wait_for(
        memory, cudaMemsetAsync(memory->address, 0, (size_t)memory->bytes, cudaStreamPerThread));
}

qog_status qog_cuda_write(qog_memory *memory, const void *host, int64_t bytes) {
    QOG_TRY(qog_cuda_enter(memory->backend));
    return wait_for(memory, cudaMemcpyAsync(memory->address, host, (size_t)bytes,
                                            cudaMemcpyHostToDevice, cudaStreamPerThread));
}

static qog_status share(qog_memory *memory) {
    qog_gpu *gpu = memory->backend->state;
    if (memory->use == QOG_USE_PROTECTED)
        return qog_cuda_check_driver(
            memory->backend,
            gpu->cuMemExportToShareableHandle(&memory->descriptor, memory->handle,
                                              CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
            "share the view");
    cudaIpcMemHandle_t handle;
    _Static_assert(sizeof handle == sizeof memory->ipc_handle, "a token carries the whole handle");
    QOG_TRY(qog_cuda_check(memory->backend, cudaIpcGetMemHandle(&handle, memory->address),
                           "share the view"));
    memcpy(memory->ipc_handle, &handle, sizeof handle);
    return QOG_OK;
}

qog_status qog_cuda_publish(qog_memory *memory) {
    if (!memory->reusable)
        QOG_TRY(share(memory));
    memory->reusable = memory->use != QOG_USE_DRAFT;
    memory->huge = memory->bytes > memory->backend->info.free_bytes / 8;
    return QOG_OK;
}

void qog_cuda_free(qog_memory *memory) {
    qog_gpu *gpu = memory->backend->state;
    cudaSetDevice(gpu->ordinal);
    if (memory->use != QOG_USE_PROTECTED) {
        cudaFree(memory->address);
        return;
    }
    if (memory->descriptor >= 0)
        close(memory->descriptor);
    if (memory->address) {
        gpu->cuMemUnmap((CUdeviceptr)memory->address, (size_t)memory->bytes);
        gpu->cuMemAddressFree((CUdeviceptr)memory->address, (size_t)memory->bytes);
    }
    if (memory->handle)
        gpu->cuMemRelease(memory->handle);
}

void *qog_cuda_borrow(qog_scope *s, int64_t bytes) {
    qog_backend *backend = s->job->backend;
    qog_gpu *gpu = backend->state;
    void *address = NULL;
    cudaError_t result =
        bytes > POOLED_BYTES
            ? cudaMalloc(&address, (size_t)bytes)
            : cudaMallocFromPoolAsync(&address, (size_t)bytes, gpu->pool, qog_cuda_working(s));
    return qog_cuda_check(backend, result, "hold the build's working memory") == QOG_OK ? address
                                                                                        : NULL;
}

/* Scratch that a write reads is kept until `finish`, unless a failure cuts the build short. */
void qog_cuda_give_back(qog_buffer *buffer) {
    const qog_lane *lane = buffer->scope->lane;
    if (lane->timing && buffer->scope->status != QOG_OK)
        cudaStreamSynchronize(lane->writing);
    if (buffer->bytes > POOLED_BYTES)
        cudaFree(buffer->address);
    else
        cudaFreeAsync(buffer->address, lane->working);
}

/* A copy from or to pageable memory is done with that memory by the time the call returns. */
void qog_cuda_copy(qog_scope *s, void *to, const void *from, int64_t bytes) {
    if (bytes)
        qog_cuda_need(
            s, cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, qog_cuda_working(s)),
            "copy memory");
}

void qog_cuda_set(qog_scope *s, void *address, int byte, int64_t width, int64_t pitch,
                  int64_t rows) {
    if (!width || !rows)
        return;
    cudaStream_t stream = qog_cuda_writing(s, false);
    qog_cuda_written(s, rows == 1 ? cudaMemsetAsync(address, byte, (size_t)width, stream)
                                  : cudaMemset2DAsync(address, (size_t)pitch, byte, (size_t)width,
                                                      (size_t)rows, stream));
}
