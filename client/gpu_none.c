/* What stands in for the CUDA driver in a build without CUDA. */
#include "gpu.h"

#include "fail.h"

static qog_status unsupported(void) {
    return QOG_FAIL(QOG_LIMIT, "the server's memory is on a GPU, and this libqog was built without "
                               "CUDA; rebuild it with CUDA, or start qogd with --backend cpu");
}

/* No qog_gpu ever exists, so the calls that take one ignore their arguments. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

qog_status qog_gpu_start(int ordinal) {
    return unsupported();
}

qog_status qog_gpu_open(const uint8_t uuid[16], const qog_gpu **gpu) {
    return unsupported();
}

int qog_gpu_ordinal(const qog_gpu *gpu) {
    return -1;
}

qog_status qog_gpu_map_handle(const qog_gpu *gpu, const uint8_t handle[64], void **address) {
    return unsupported();
}

qog_status qog_gpu_map_file(const qog_gpu *gpu, int descriptor, size_t bytes, bool writable,
                            void **address) {
    return unsupported();
}

void qog_gpu_unmap(const qog_gpu *gpu, qog_sharing sharing, void *address, size_t bytes) {
}

qog_status qog_gpu_wait(const qog_gpu *gpu) {
    return unsupported();
}

qog_status qog_gpu_read(const qog_gpu *gpu, const void *address, size_t bytes, void *host) {
    return unsupported();
}

const qog_gpu *qog_gpu_opened(int ordinal) {
    return NULL;
}

qog_status qog_gpu_duplicate(const qog_gpu *gpu, const void *address, size_t bytes, void **copy) {
    return unsupported();
}

void qog_gpu_free(const qog_gpu *gpu, void *copy) {
}

int qog_gpu_count(const char **reason) {
    *reason = "this libqog was built without CUDA";
    return 0;
}

qog_status qog_gpu_describe(int ordinal, qog_device *device) {
    return unsupported();
}

/* NOLINTEND(misc-unused-parameters) */
