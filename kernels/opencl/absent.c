/* What stands in for the OpenCL back end in a build without it. */
#include "engine.h"
#include "opencl_devices.h"

static qog_status refuse(qog_backend *backend, const char *device) {
    (void)backend, (void)device;
    qog_opencl_device devices[QOG_OPENCL_MOST_DEVICES];
    int count;
    return qog_opencl_list(devices, &count); /* which says that it was not built */
}

static void close_nothing(qog_backend *backend) {
    (void)backend;
}

const qog_backend_ops qog_opencl_ops = {.name = "opencl", .open = refuse, .close = close_nothing};
