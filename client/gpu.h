/* The CUDA driver as a client needs it, loaded on first use. No call changes the calling thread's
 * current context. */
#ifndef QOG_CLIENT_GPU_H
#define QOG_CLIENT_GPU_H

#include <qog/server.h>

typedef struct qog_gpu qog_gpu;

/* Finds the device and starts its primary context, which then lasts as long as the process. */
qog_status qog_gpu_open(const uint8_t uuid[16], const qog_gpu **gpu);
int qog_gpu_ordinal(const qog_gpu *gpu);

/* A handle may be mapped several times, and stays so until each has been unmapped. */
qog_status qog_gpu_map_handle(const qog_gpu *gpu, const uint8_t handle[64], void **address);
qog_status qog_gpu_map_file(const qog_gpu *gpu, int descriptor, size_t bytes, bool writable,
                            void **address);

/* Waits for this process's work on the device first. */
void qog_gpu_unmap(const qog_gpu *gpu, qog_sharing sharing, void *address, size_t bytes);

qog_status qog_gpu_wait(const qog_gpu *gpu);
qog_status qog_gpu_read(const qog_gpu *gpu, const void *address, size_t bytes, void *host);

/* The device with that ordinal, or NULL unless qog_gpu_open has found it. */
const qog_gpu *qog_gpu_opened(int ordinal);

/* Allocates device memory and fills it from `address`. It has been filled on return. */
qog_status qog_gpu_duplicate(const qog_gpu *gpu, const void *address, size_t bytes, void **copy);
void qog_gpu_free(const qog_gpu *gpu, void *copy);

/* The number of GPUs. With none, *reason says why. */
int qog_gpu_count(const char **reason);

/* As nvidia-smi spells it. */
void qog_gpu_print_uuid(const uint8_t uuid[16], char text[static 48]);

/* Its strings last as long as the process. */
qog_status qog_gpu_describe(int ordinal, qog_device *device);

/* Starts the primary context of a GPU that qog_gpu_count has counted. */
qog_status qog_gpu_start(int ordinal);

#endif
