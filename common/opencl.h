/* The functions of the OpenCL loader. Nothing links to it, so that programs start without one. */
#ifndef QOG_COMMON_OPENCL_H
#define QOG_COMMON_OPENCL_H

#include "opencl_devices.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* clang-format off */
#define QOG_OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
    X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish) \
    X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) \
    X(clEnqueueReadBufferRect) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) \
    X(clCreateKernel) X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clReleaseKernel) \
    X(clEnqueueFillBuffer) X(clWaitForEvents) X(clGetEventProfilingInfo) X(clReleaseEvent)
/* clang-format on */

#define QOG_OPENCL_FIELD(name) __typeof__(name) *(name);

/* They are set once qog_opencl_list has succeeded. */
extern struct qog_opencl_functions { QOG_OPENCL_FUNCTIONS(QOG_OPENCL_FIELD) } qog_cl;

/* A property that is a number, a flag or a set of bits; 0 if the device does not know it. */
uint64_t qog_opencl_number(cl_device_id device, cl_device_info property);

#endif
