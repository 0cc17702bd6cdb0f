/* Compiling and launching a program's kernel, and running one for a range of slots. */
#include "device.h"

#include "clock.h"

enum { FILL_THREADS = 64 };

_Noreturn static void refuse(qog_scope *s, cl_program program, cl_int result) {
    char log[1 << 16] = "";
    qog_cl.clGetProgramBuildInfo(program, qog_cl_state_of(s)->id, CL_PROGRAM_BUILD_LOG,
                                 sizeof log - 1, log, NULL);
    qog_cl.clReleaseProgram(program);
    const char *line = strstr(log, "error");
    line = line ? line : log;
    QOG_RAISE(s, QOG_FAILED,
              "the OpenCL driver could not compile the model's kernel (error %d: %.*s); use "
              "--backend cpu, and please report this model",
              result, (int)qog_least((int64_t)strcspn(line, "\n"), 200), line);
}

/* Drivers keep what they have compiled in caches of their own. */
qog_code qog_cl_load(qog_scope *s, const char *source) {
    qog_cl_state *state = qog_cl_state_of(s);
    double started = qog_clock_seconds();
    cl_int result;
    cl_program program =
        qog_cl.clCreateProgramWithSource(state->context, 1, &source, NULL, &result);
    qog_cl_need(s, result, "load a kernel");
    result = qog_cl.clBuildProgram(program, 1, &state->id, "-cl-std=CL1.2 -w", NULL, NULL);
    if (result != CL_SUCCESS)
        refuse(s, program, result);
    qog_loader_note_compile(s, started);
    return (qog_code){.module = program};
}

void qog_cl_unload(qog_backend *backend, qog_code code) {
    (void)backend;
    qog_cl.clReleaseProgram(code.module);
}

static void release_kernel(void *kernel) {
    qog_cl.clReleaseKernel(kernel);
}

static void pass(qog_scope *s, cl_kernel kernel, size_t place, qog_cl_parameter parameter) {
    qog_cl_need(s, qog_cl.clSetKernelArg(kernel, (cl_uint)place, parameter.size, parameter.value),
                "start a kernel");
}

/* A cl_kernel holds its arguments, so threads cannot share one. */
qog_cl_call qog_cl_prepare(qog_scope *s, const qog_emitted *emitted) {
    qog_cl_lane_of(s);
    cl_program program = qog_loader_borrow(s, &qog_cl_state_of(s)->kernels, emitted->source).module;
    cl_int result;
    cl_kernel kernel = qog_cl.clCreateKernel(program, "qog_kernel", &result);
    qog_cl_need(s, result, "load a kernel");
    qog_scope_defer_device(s, release_kernel, kernel);
    for (size_t k = 0; k < emitted->arguments.count; k++) {
        const qog_argument *argument = &emitted->arguments.items[k];
        cl_mem column = argument->column ? qog_cl_column(s, argument->column) : NULL;
        pass(s, kernel, k,
             column ? (qog_cl_parameter)QOG_CL_PARAMETER(column)
                    : (qog_cl_parameter)QOG_CL_PARAMETER(argument->value));
    }
    return (qog_cl_call){kernel, (cl_uint)emitted->arguments.count};
}

double qog_cl_launch(qog_scope *s, qog_cl_call call, int64_t across, int64_t down, int threads,
                     const qog_cl_parameter *parameters, size_t count) {
    cl_command_queue queue = qog_cl_lane_of(s)->queue;
    for (size_t k = 0; k < count; k++)
        pass(s, call.kernel, call.first + k, parameters[k]);
    size_t block[] = {(size_t)threads, 1}, all[] = {(size_t)(across * threads), (size_t)down};
    cl_event event;
    qog_cl_need(
        s, qog_cl.clEnqueueNDRangeKernel(queue, call.kernel, 2, NULL, all, block, 0, NULL, &event),
        "start a kernel");
    cl_int result =
        qog_cl.clWaitForEvents(1, &event); /* which, unlike clFinish, tells of a fault */
    cl_ulong start = 0, end = 0;
    qog_cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    qog_cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    qog_cl.clReleaseEvent(event);
    qog_cl_need(s, result, "run a kernel");
    return end > start ? 1e-9 * (double)(end - start) : 0;
}

void qog_cl_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                 void *const *outputs) {
    qog_cl_state *state = qog_cl_state_of(s);
    qog_emitted emitted = qog_emit_fill(s, &state->dialect, program);
    qog_cl_call call = qog_cl_prepare(s, &emitted);
    int64_t slot_bytes = program->output_count * (int64_t)sizeof(qog_value);
    int64_t most = state->largest_slab / slot_bytes;
    for (int64_t done = 0; done < count; done += most) {
        int64_t start = first + done, slots = qog_least(most, count - done);
        qog_scope_poll(s);
        cl_mem slab = qog_cl_slab(s, slots * slot_bytes);
        const qog_cl_parameter parameters[] = {QOG_CL_PARAMETER(slab), QOG_CL_PARAMETER(start),
                                               QOG_CL_PARAMETER(slots)};
        qog_cl_launch(s, call, (slots + FILL_THREADS - 1) / FILL_THREADS, 1, FILL_THREADS,
                      parameters, QOG_COUNT(parameters));
        size_t bytes = (size_t)slots * sizeof(qog_value);
        for (int k = 0; k < program->output_count; k++)
            qog_cl_need(s,
                        qog_cl.clEnqueueReadBuffer(qog_cl_lane_of(s)->queue, slab, CL_TRUE,
                                                   (size_t)k * bytes, bytes,
                                                   (qog_value *)outputs[k] + done, 0, NULL, NULL),
                        "copy its results");
    }
}
