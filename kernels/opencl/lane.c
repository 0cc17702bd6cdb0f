/* The queue that a scope works on, the pinned memory that results come through, and errors. */
#include "device.h"

#include <stdlib.h>

void qog_cl_need(qog_scope *s, cl_int result, const char *action) {
    if (result == CL_SUCCESS)
        return;
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY)
        QOG_RAISE(s, QOG_LIMIT,
                  "the OpenCL device had no memory left to %s; end other programs that use it",
                  action);
    /* An error that outlives a synchronisation is sticky. */
    const qog_cl_lane *lane = s->lane;
    bool lost = lane && lane->queue && qog_cl.clFinish(lane->queue) != CL_SUCCESS;
    if (lost)
        atomic_store(&s->job->backend->lost, true);
    QOG_RAISE(s, QOG_FAILED, "the OpenCL device failed to %s (error %d); %s", action, result,
              lost ? "restart the server" : "ask again, or use --backend cpu");
}

void qog_cl_lane_free(qog_cl_lane *lane) {
    if (!lane)
        return;
    if (lane->trays)
        qog_cl.clEnqueueUnmapMemObject(lane->queue, lane->pinned, lane->trays, 0, NULL, NULL);
    if (lane->queue) {
        qog_cl.clFinish(lane->queue);
        qog_cl.clReleaseCommandQueue(lane->queue);
    }
    if (lane->pinned)
        qog_cl.clReleaseMemObject(lane->pinned);
    free(lane);
}

static void retire(void *object) {
    qog_cl_lane *lane = object;
    qog_cl_state *state = lane->backend->state;
    if (lane->queue) /* a failure may have left a copy under way */
        qog_cl.clFinish(lane->queue);
    if (lane->charged)
        qog_host_unreserve(lane->backend, 2L * QOG_TRAY_BYTES);
    lane->charged = false;
    lane->slab = NULL;
    /* Rather keep the one that has pinned its trays. */
    qog_cl_lane *none = NULL;
    if (lane->trays)
        qog_cl_lane_free(atomic_exchange(&state->idle, lane));
    else if (!atomic_compare_exchange_strong(&state->idle, &none, lane))
        qog_cl_lane_free(lane);
}

qog_cl_lane *qog_cl_lane_of(qog_scope *s) {
    if (s->lane)
        return s->lane;
    qog_cl_state *state = qog_cl_state_of(s);
    qog_cl_lane *lane = atomic_exchange(&state->idle, NULL);
    lane = lane ? lane : calloc(1, sizeof *lane);
    if (!lane)
        qog_scope_leave(s, QOG_NO_MEMORY());
    lane->backend = s->job->backend;
    qog_scope_defer_device(s, retire, lane);
    cl_int result = CL_SUCCESS;
    if (!lane->queue)
        lane->queue = qog_cl.clCreateCommandQueue(state->context, state->id,
                                                  CL_QUEUE_PROFILING_ENABLE, &result);
    qog_cl_need(s, result, "make a queue");
    return s->lane = lane;
}

/* A driver pins a mapped buffer, and copies to it several times as fast as to other memory. */
char *qog_cl_trays(qog_scope *s) {
    qog_cl_lane *lane = qog_cl_lane_of(s);
    int64_t bytes = 2L * QOG_TRAY_BYTES;
    if (!lane->charged)
        qog_scope_check(s, qog_host_reserve(lane->backend, bytes, "copying from the device"));
    lane->charged = true;
    cl_int result = CL_SUCCESS;
    if (!lane->pinned)
        lane->pinned = qog_cl.clCreateBuffer(qog_cl_state_of(s)->context, CL_MEM_ALLOC_HOST_PTR,
                                             (size_t)bytes, NULL, &result);
    if (lane->pinned && !lane->trays)
        lane->trays = qog_cl.clEnqueueMapBuffer(lane->queue, lane->pinned, CL_TRUE,
                                                CL_MAP_READ | CL_MAP_WRITE, 0, (size_t)bytes, 0,
                                                NULL, NULL, &result);
    qog_cl_need(s, result, "copy the view");
    return lane->trays;
}
