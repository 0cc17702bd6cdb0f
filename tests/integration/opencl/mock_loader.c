/* An OpenCL loader that passes calls on to the real one, $MOCK_REAL, but makes its device look like
 * the one that $MOCK_DEVICE names:
 *   itself  it is as it is
 *   no-f64  it has no doubles
 *   tiny    a GPU with 1 MiB of its own, a quarter of that in one buffer, and 1 kB of parameters
 *   full    it refuses every buffer
 *   broken  a kernel faults, and so does all that follows */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TINY_BYTES = 1 << 20, TINY_PARAMETER_BYTES = 1024 };

static atomic_llong buffers, device_bytes;
static atomic_bool faulted;

static void *real(const char *name) {
    return dlsym(dlopen(getenv("MOCK_REAL"), RTLD_NOW), name);
}

#define REAL(name) ((__typeof__(name) *)real(#name))

#define PASS_ON(name)                            \
    static __typeof__(name) *find_##name(void) { \
        return REAL(name);                       \
    }                                            \
    __typeof__(name)(name) __attribute__((ifunc("find_" #name)));

/* clang-format off */
PASS_ON(clGetPlatformIDs) PASS_ON(clGetDeviceIDs) PASS_ON(clCreateContext)
PASS_ON(clCreateCommandQueue) PASS_ON(clReleaseCommandQueue) PASS_ON(clFlush)
PASS_ON(clEnqueueWriteBuffer) PASS_ON(clEnqueueReadBuffer) PASS_ON(clEnqueueReadBufferRect)
PASS_ON(clEnqueueFillBuffer) PASS_ON(clEnqueueMapBuffer) PASS_ON(clEnqueueUnmapMemObject)
PASS_ON(clCreateProgramWithSource) PASS_ON(clBuildProgram) PASS_ON(clGetProgramBuildInfo)
PASS_ON(clReleaseProgram) PASS_ON(clCreateKernel) PASS_ON(clReleaseKernel)
PASS_ON(clEnqueueNDRangeKernel) PASS_ON(clGetEventProfilingInfo) PASS_ON(clReleaseEvent)
    /* clang-format on */

    static bool is(const char *device) {
    const char *chosen = getenv("MOCK_DEVICE");
    return chosen && strcmp(chosen, device) == 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *size_ret) {
    cl_int result = REAL(clGetDeviceInfo)(device, name, size, value, size_ret);
    if (is("no-f64") && name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)value = 0;
    if (!is("tiny"))
        return result;
    switch (name) {
    case CL_DEVICE_TYPE: *(cl_device_type *)value = CL_DEVICE_TYPE_GPU; break;
    case CL_DEVICE_HOST_UNIFIED_MEMORY: *(cl_bool *)value = CL_FALSE; break;
    case CL_DEVICE_GLOBAL_MEM_SIZE: *(cl_ulong *)value = TINY_BYTES; break;
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: *(cl_ulong *)value = TINY_BYTES / 4; break;
    case CL_DEVICE_MAX_PARAMETER_SIZE: *(size_t *)value = TINY_PARAMETER_BYTES; break;
    default: break;
    }
    return result;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    return is("tiny") && index >= TINY_PARAMETER_BYTES / 8
               ? CL_INVALID_ARG_INDEX
               : REAL(clSetKernelArg)(kernel, index, size, value);
}

static long long bytes_on_device(cl_mem_flags flags, size_t size) {
    return flags & CL_MEM_ALLOC_HOST_PTR ? 0 : (long long)size;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *errcode) {
    long long bytes = bytes_on_device(flags, size);
    if (is("full") ||
        (is("tiny") && (bytes > TINY_BYTES / 4 || device_bytes + bytes > TINY_BYTES))) {
        *errcode = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    buffers++;
    device_bytes += bytes;
    return REAL(clCreateBuffer)(context, flags, size, host, errcode);
}

cl_int clReleaseMemObject(cl_mem mem) {
    cl_mem_flags flags = 0;
    size_t size = 0;
    REAL(clGetMemObjectInfo)(mem, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    REAL(clGetMemObjectInfo)(mem, CL_MEM_SIZE, sizeof size, &size, NULL);
    buffers--;
    device_bytes -= bytes_on_device(flags, size);
    return REAL(clReleaseMemObject)(mem);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *list) {
    cl_int result = REAL(clWaitForEvents)(num_events, list);
    faulted = is("broken");
    return faulted ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : result;
}

cl_int clFinish(cl_command_queue queue) {
    cl_int result = REAL(clFinish)(queue);
    return faulted ? CL_OUT_OF_RESOURCES : result;
}

cl_int clReleaseContext(cl_context context) {
    fprintf(stderr, "mock: %lld buffers left\n", (long long)buffers);
    return REAL(clReleaseContext)(context);
}
