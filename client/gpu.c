/* The CUDA driver as a client needs it, loaded on first use. */
#include "gpu.h"

#include "fail.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLS(X)                      \
    X(cuInit)                         \
    X(cuGetErrorString)               \
    X(cuDeviceGet)                    \
    X(cuDeviceGetAttribute)           \
    X(cuDeviceGetCount)               \
    X(cuDeviceGetName)                \
    X(cuDeviceGetUuid)                \
    X(cuDeviceTotalMem)               \
    X(cuDevicePrimaryCtxRetain)       \
    X(cuCtxPushCurrent)               \
    X(cuCtxPopCurrent)                \
    X(cuCtxSynchronize)               \
    X(cuIpcOpenMemHandle)             \
    X(cuIpcCloseMemHandle)            \
    X(cuMemImportFromShareableHandle) \
    X(cuMemAddressReserve)            \
    X(cuMemAddressFree)               \
    X(cuMemMap)                       \
    X(cuMemSetAccess)                 \
    X(cuMemUnmap)                     \
    X(cuMemRelease)                   \
    X(cuMemAlloc)                     \
    X(cuMemFree)                      \
    X(cuMemcpyDtoD)                   \
    X(cuMemcpyDtoH)

/* cuda.h renames many calls by macro, such as cuMemcpyDtoH to cuMemcpyDtoH_v2. The arguments here
 * are expanded before use, so that each symbol is the one that the prototype describes. */
#define QUOTED(name) #name
#define SLOT(name) __typeof__(name) *(name);
#define ROW(name) {QUOTED(name), &driver.name},

static struct { CALLS(SLOT) } driver;

enum { MOST_GPUS = 64 };

struct qog_gpu {
    int ordinal;
    CUdevice device;
    CUuuid uuid;
    char name[256], uuid_text[48];
    _Atomic(CUcontext) context;
};

static qog_gpu gpus[MOST_GPUS];
static int gpu_count;
static char absence[256]; /* why there is no GPU */
static bool forked;       /* from a process that had started the driver */

static const char *explain(CUresult result) {
    const char *text = NULL;
    return driver.cuGetErrorString(result, &text) == CUDA_SUCCESS && text ? text : "unknown error";
}

static bool load_driver(void) {
    static const struct {
        const char *name;
        void *slot;
    } rows[] = {CALLS(ROW)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(absence, sizeof absence, "there is no NVIDIA driver (libcuda.so.1)");
        return false;
    }
    for (size_t k = 0; k < QOG_COUNT(rows); k++) {
        void *symbol = dlsym(library, rows[k].name);
        memcpy(rows[k].slot, &symbol, sizeof symbol);
        if (!symbol) {
            snprintf(absence, sizeof absence, "the NVIDIA driver is too old to have %s",
                     rows[k].name);
            return false;
        }
    }
    return true;
}

static CUresult identify(int ordinal, qog_gpu *gpu) {
    gpu->ordinal = ordinal;
    CUresult result = driver.cuDeviceGet(&gpu->device, ordinal);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGetUuid(&gpu->uuid, gpu->device);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGetName(gpu->name, sizeof gpu->name, gpu->device);
    qog_gpu_print_uuid((const uint8_t *)gpu->uuid.bytes, gpu->uuid_text);
    return result;
}

static void note_fork(void) {
    forked = gpu_count > 0;
}

static void find_gpus(void) {
    if (!load_driver())
        return;
    pthread_atfork(NULL, NULL, note_fork);
    int count = 0;
    CUresult result = driver.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGetCount(&count);
    count = count < MOST_GPUS ? count : MOST_GPUS;
    for (int k = 0; k < count && result == CUDA_SUCCESS; k++)
        result = identify(k, &gpus[k]);
    if (result == CUDA_SUCCESS && count == 0)
        result = CUDA_ERROR_NO_DEVICE;
    if (result == CUDA_SUCCESS)
        gpu_count = count;
    else
        snprintf(absence, sizeof absence, "the NVIDIA driver says: %s", explain(result));
}

int qog_gpu_count(const char **reason) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_gpus);
    *reason = forked ? "this process was forked from one that uses CUDA" : absence;
    return forked ? 0 : gpu_count;
}

static qog_status outcome(CUresult result, const char *step) {
    if (result == CUDA_SUCCESS)
        return QOG_OK;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return QOG_FAIL(QOG_LIMIT, "the GPU has no memory left to %s; free some", step);
    return QOG_FAIL(QOG_FAILED, "cannot %s: %s; after a fault on the GPU, restart this program",
                    step, explain(result));
}

qog_status qog_gpu_describe(int ordinal, qog_device *device) {
    const qog_gpu *gpu = &gpus[ordinal];
    size_t bytes = 0;
    *device = (qog_device){
        .backend = "cuda", .index = ordinal, .name = gpu->name, .uuid = gpu->uuid_text};
    CUresult result = driver.cuDeviceTotalMem(&bytes, gpu->device);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGetAttribute(
            &device->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->device);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGetAttribute(
            &device->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->device);
    device->bytes = (int64_t)bytes;
    return outcome(result, "describe a GPU");
}

/* Two threads that race here retain the same context, and it is never released. */
qog_status qog_gpu_start(int ordinal) {
    qog_gpu *gpu = &gpus[ordinal];
    CUcontext context = gpu->context;
    if (!context) {
        QOG_TRY(outcome(driver.cuDevicePrimaryCtxRetain(&context, gpu->device),
                        "start a CUDA context"));
        gpu->context = context;
    }
    return QOG_OK;
}

qog_status qog_gpu_open(const uint8_t uuid[16], const qog_gpu **gpu) {
    const char *reason;
    int count = qog_gpu_count(&reason), k = 0;
    while (k < count && memcmp(gpus[k].uuid.bytes, uuid, sizeof gpus[k].uuid.bytes) != 0)
        k++;
    if (k == count) {
        char text[48];
        qog_gpu_print_uuid(uuid, text);
        return QOG_FAIL(QOG_FAILED,
                        "this process cannot use the server's device %s, because %s; %s", text,
                        count ? "it sees only other GPUs" : reason,
                        forked ? "start it with exec or spawn"
                               : "check CUDA_VISIBLE_DEVICES, or start qogd with --backend cpu");
    }
    QOG_TRY(qog_gpu_start(k));
    *gpu = &gpus[k];
    return QOG_OK;
}

int qog_gpu_ordinal(const qog_gpu *gpu) {
    return gpu->ordinal;
}

static CUresult enter(const qog_gpu *gpu) {
    return forked ? CUDA_ERROR_NOT_INITIALIZED : driver.cuCtxPushCurrent(gpu->context);
}

static CUresult leave(CUresult result) {
    CUcontext ours;
    driver.cuCtxPopCurrent(&ours);
    return result;
}

/* Evaluates `call` in the device's primary context. */
#define INSIDE(gpu, call) (enter(gpu) == CUDA_SUCCESS ? leave(call) : CUDA_ERROR_INVALID_CONTEXT)

/* The driver passes addresses, and even a descriptor, as the other kind of value. */
static void *as_pointer(uintptr_t value) {
    return (void *)value; /* NOLINT(performance-no-int-to-ptr) */
}

/* The driver gives one address for all openings of a handle, and counts them. But they are closed
 * only when the last user goes, so that no kernel reads the address after any closing of it. */
typedef struct opening {
    struct opening *next;
    CUdeviceptr start;
    int64_t times, users;
} opening;

static opening *openings;

/* Over those, and over the driver's calls, which its documents do not promise may overlap. A forked
 * child never gets as far as this lock. */
static pthread_mutex_t handle_lock = PTHREAD_MUTEX_INITIALIZER;

/* The link to it, or else the empty one at the end. */
static opening **find_opening(CUdeviceptr start) {
    opening **link = &openings;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    return link;
}

/* Takes *blank if the handle was not open yet. */
static CUresult open_handle(CUipcMemHandle handle, CUdeviceptr *start, opening **blank) {
    pthread_mutex_lock(&handle_lock);
    CUresult result = driver.cuIpcOpenMemHandle(start, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    if (result == CUDA_SUCCESS) {
        opening **link = find_opening(*start);
        if (!*link) {
            *link = *blank;
            *blank = NULL;
        }
        (*link)->start = *start;
        (*link)->times++;
        (*link)->users++;
    }
    pthread_mutex_unlock(&handle_lock);
    return result;
}

static void close_handle(CUdeviceptr start) {
    pthread_mutex_lock(&handle_lock);
    opening **link = find_opening(start), *found = *link;
    if (found && --found->users == 0) {
        while (found->times-- > 0)
            driver.cuIpcCloseMemHandle(start);
        *link = found->next;
        free(found);
    }
    pthread_mutex_unlock(&handle_lock);
}

qog_status qog_gpu_map_handle(const qog_gpu *gpu, const uint8_t handle[64], void **address) {
    *address = NULL;
    opening *blank = calloc(1, sizeof *blank);
    if (!blank)
        return QOG_NO_MEMORY();
    CUipcMemHandle shared;
    CUdeviceptr start = 0;
    memcpy(&shared, handle, sizeof shared);
    CUresult result = INSIDE(gpu, open_handle(shared, &start, &blank));
    free(blank);
    if (result == CUDA_SUCCESS)
        *address = as_pointer(start);
    return outcome(result, "open the server's GPU memory");
}

static CUresult map_allocation(const qog_gpu *gpu, CUmemGenericAllocationHandle allocation,
                               CUdeviceptr start, size_t bytes, bool writable) {
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->ordinal},
                              .flags = writable ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                : CU_MEM_ACCESS_FLAGS_PROT_READ};
    CUresult result = driver.cuMemMap(start, bytes, 0, allocation, 0);
    if (result != CUDA_SUCCESS)
        return result;
    result = driver.cuMemSetAccess(start, bytes, &access, 1);
    if (result != CUDA_SUCCESS)
        driver.cuMemUnmap(start, bytes);
    return result;
}

static CUresult map_file(const qog_gpu *gpu, int descriptor, size_t bytes, bool writable,
                         CUdeviceptr *start) {
    CUmemGenericAllocationHandle allocation;
    CUresult result = driver.cuMemImportFromShareableHandle(
        &allocation, as_pointer((uintptr_t)descriptor), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    if (result != CUDA_SUCCESS)
        return result;
    result = driver.cuMemAddressReserve(start, bytes, 0, 0, 0);
    if (result == CUDA_SUCCESS) {
        result = map_allocation(gpu, allocation, *start, bytes, writable);
        if (result != CUDA_SUCCESS)
            driver.cuMemAddressFree(*start, bytes);
    }
    driver.cuMemRelease(allocation); /* the mapping keeps the memory */
    return result;
}

qog_status qog_gpu_map_file(const qog_gpu *gpu, int descriptor, size_t bytes, bool writable,
                            void **address) {
    CUdeviceptr start = 0;
    CUresult result = INSIDE(gpu, map_file(gpu, descriptor, bytes, writable, &start));
    *address = result == CUDA_SUCCESS ? as_pointer(start) : NULL;
    return outcome(result, "map the server's GPU memory");
}

void qog_gpu_unmap(const qog_gpu *gpu, qog_sharing sharing, void *address, size_t bytes) {
    if (enter(gpu) != CUDA_SUCCESS)
        return;
    driver.cuCtxSynchronize();
    if (sharing == QOG_SHARE_CUDA_IPC) {
        close_handle((CUdeviceptr)address);
    } else {
        driver.cuMemUnmap((CUdeviceptr)address, bytes);
        driver.cuMemAddressFree((CUdeviceptr)address, bytes);
    }
    leave(CUDA_SUCCESS);
}

qog_status qog_gpu_wait(const qog_gpu *gpu) {
    return outcome(INSIDE(gpu, driver.cuCtxSynchronize()), "finish this process's GPU work");
}

qog_status qog_gpu_read(const qog_gpu *gpu, const void *address, size_t bytes, void *host) {
    return outcome(INSIDE(gpu, driver.cuMemcpyDtoH(host, (CUdeviceptr)address, bytes)),
                   "copy from the GPU");
}

const qog_gpu *qog_gpu_opened(int ordinal) {
    return ordinal >= 0 && ordinal < MOST_GPUS && gpus[ordinal].context ? &gpus[ordinal] : NULL;
}

static CUresult duplicate(CUdeviceptr from, size_t bytes, CUdeviceptr *to) {
    CUresult result = driver.cuMemAlloc(to, bytes ? bytes : 1);
    if (result != CUDA_SUCCESS || !bytes)
        return result;
    result = driver.cuMemcpyDtoD(*to, from, bytes);
    if (result == CUDA_SUCCESS)
        result = driver.cuCtxSynchronize();
    if (result != CUDA_SUCCESS)
        driver.cuMemFree(*to);
    return result;
}

qog_status qog_gpu_duplicate(const qog_gpu *gpu, const void *address, size_t bytes, void **copy) {
    CUdeviceptr start = 0;
    CUresult result = INSIDE(gpu, duplicate((CUdeviceptr)address, bytes, &start));
    *copy = result == CUDA_SUCCESS ? as_pointer(start) : NULL;
    return outcome(result, "copy an array");
}

void qog_gpu_free(const qog_gpu *gpu, void *copy) {
    if (enter(gpu) != CUDA_SUCCESS)
        return;
    driver.cuCtxSynchronize();
    leave(driver.cuMemFree((CUdeviceptr)copy));
}
