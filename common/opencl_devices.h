/* The machine's OpenCL devices, numbered alike for the server and its clients. */
#ifndef QOG_COMMON_OPENCL_DEVICES_H
#define QOG_COMMON_OPENCL_DEVICES_H

#include <qog/types.h>

enum { QOG_OPENCL_MOST_DEVICES = 32 };

typedef struct qog_opencl_device {
    void *id; /* its cl_device_id */
    char name[256];
    bool has_uuid;
    uint8_t uuid[16];
    int64_t bytes;
    bool gpu;
    const char *lack; /* what it would need in order to run QoG's kernels, or NULL */
} qog_opencl_device;

/* Every platform's devices. The loader is loaded on first use. If there is no device, it fails and
 * says why. */
qog_status qog_opencl_list(qog_opencl_device devices[QOG_OPENCL_MOST_DEVICES], int *count);

#endif
