/* Loading the OpenCL loader, and finding out what its devices can do. */
#include "opencl.h"

#include "fail.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, LARGEST_BLOCK = 256 };
enum { DEVICE_UUID = 0x106a }; /* of cl_khr_device_uuid, which older headers lack */

struct qog_opencl_functions qog_cl;
static bool loaded;

#define LOOK_UP(name)                                        \
    qog_cl.name = (__typeof__(name) *)dlsym(library, #name); \
    loaded &= qog_cl.name != NULL;

static void load_library(void) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    loaded = true;
    QOG_OPENCL_FUNCTIONS(LOOK_UP)
}

uint64_t qog_opencl_number(cl_device_id device, cl_device_info property) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {0};
    size_t size = 0;
    if (qog_cl.clGetDeviceInfo(device, property, sizeof value, &value, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static const char *find_lack(cl_device_id id) {
    char version[256] = "";
    qog_cl.clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    if (!qog_opencl_number(id, CL_DEVICE_DOUBLE_FP_CONFIG))
        return "f64 arithmetic (cl_khr_fp64)";
    if (strcmp(version, "OpenCL 1.2") < 0)
        return "OpenCL 1.2";
    if (!(qog_opencl_number(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM))
        return "subnormal f32 numbers";
    if (!qog_opencl_number(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "a compiler";
    if (qog_opencl_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE) < LARGEST_BLOCK)
        return "work-groups of 256";
    return NULL;
}

static qog_opencl_device describe(cl_device_id id) {
    qog_opencl_device device = {.id = id,
                                .bytes = (int64_t)qog_opencl_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                                .gpu = qog_opencl_number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
                                .lack = find_lack(id)};
    if (qog_cl.clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device.name - 1, device.name, NULL) !=
        CL_SUCCESS)
        snprintf(device.name, sizeof device.name, "unnamed");
    device.has_uuid = qog_cl.clGetDeviceInfo(id, DEVICE_UUID, sizeof device.uuid, device.uuid,
                                             NULL) == CL_SUCCESS;
    return device;
}

qog_status qog_opencl_list(qog_opencl_device devices[QOG_OPENCL_MOST_DEVICES], int *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    *count = 0;
    if (!loaded)
        return QOG_FAIL(QOG_LIMIT, "no OpenCL loader is installed (libOpenCL.so.1 could not be "
                                   "loaded); install ocl-icd-libopencl1 and your device's driver");
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (qog_cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[QOG_OPENCL_MOST_DEVICES];
        cl_uint found = 0;
        if (qog_cl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, QOG_OPENCL_MOST_DEVICES, ids,
                                  &found) != CL_SUCCESS)
            continue;
        for (cl_uint k = 0; k < found && *count < QOG_OPENCL_MOST_DEVICES; k++)
            devices[(*count)++] = describe(ids[k]);
    }
    if (!*count)
        return QOG_FAIL(QOG_LIMIT, "no OpenCL device was found; install your device's OpenCL "
                                   "driver, and check /etc/OpenCL/vendors and OCL_ICD_VENDORS");
    return QOG_OK;
}
