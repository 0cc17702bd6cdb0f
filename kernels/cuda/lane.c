/* The streams that a scope works on, which are kept between scopes. */
#include "device.h"

#include <stdlib.h>

enum { ANSWER_BYTES = 256 };

void qog_cuda_need(qog_scope *s, cudaError_t result, const char *action) {
    qog_scope_check(s, qog_cuda_check(s->job->backend, result, action));
}

static void destroy(qog_lane *lane) {
    cudaStream_t streams[] = {lane->writing, lane->working};
    cudaEvent_t events[] = {lane->fence, lane->started, lane->ended};
    for (size_t k = 0; k < QOG_COUNT(streams) && streams[k]; k++)
        cudaStreamDestroy(streams[k]);
    for (size_t k = 0; k < QOG_COUNT(events) && events[k]; k++)
        cudaEventDestroy(events[k]);
    cudaFree(lane->faults);
    free(lane);
}

static cudaError_t equip(qog_lane *lane) {
    int lowest, highest;
    void *room = NULL;
    cudaError_t result = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    result = result ? result
                    : cudaStreamCreateWithPriority(&lane->writing, cudaStreamNonBlocking, lowest);
    result = result ? result
                    : cudaStreamCreateWithPriority(&lane->working, cudaStreamNonBlocking, highest);
    result = result ? result : cudaEventCreateWithFlags(&lane->fence, cudaEventDisableTiming);
    result = result ? result : cudaEventCreate(&lane->started);
    result = result ? result : cudaEventCreate(&lane->ended);
    result = result ? result : cudaMalloc(&room, ANSWER_BYTES);
    lane->faults = room;
    lane->answers = room ? (int64_t *)(lane->faults + 1) : NULL;
    return result;
}

static void retire(void *object) {
    qog_lane *lane = object;
    qog_gpu *gpu = lane->backend->state;
    if (lane->timing) /* a failure left a write unfinished */
        cudaStreamSynchronize(lane->writing);
    lane->clear &= !lane->timing;
    lane->timing = lane->checking = false;
    pthread_mutex_lock(&gpu->lock);
    lane->next = gpu->idle;
    gpu->idle = lane;
    pthread_mutex_unlock(&gpu->lock);
}

static qog_lane *create(qog_scope *s) {
    qog_lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        qog_scope_leave(s, QOG_NO_MEMORY());
    lane->backend = s->job->backend;
    qog_status status = qog_cuda_check(lane->backend, equip(lane), "make a stream");
    if (status != QOG_OK) {
        destroy(lane);
        qog_scope_leave(s, status);
    }
    return lane;
}

qog_lane *qog_cuda_lane(qog_scope *s) {
    if (s->lane)
        return s->lane;
    qog_gpu *gpu = s->job->backend->state;
    qog_scope_check(s, qog_cuda_enter(s->job->backend));
    pthread_mutex_lock(&gpu->lock);
    qog_lane *lane = gpu->idle;
    gpu->idle = lane ? lane->next : NULL;
    pthread_mutex_unlock(&gpu->lock);
    lane = lane ? lane : create(s);
    qog_scope_defer_device(s, retire, lane);
    return s->lane = lane;
}

cudaStream_t qog_cuda_working(qog_scope *s) {
    qog_lane *lane = qog_cuda_lane(s);
    lane->worked = true;
    return lane->working;
}

static void count_span(qog_scope *s, qog_lane *lane) {
    float milliseconds = 0;
    qog_cuda_need(s, cudaEventElapsedTime(&milliseconds, lane->started, lane->ended),
                  "write the view");
    s->timing.device_seconds += milliseconds * 1e-3;
}

cudaStream_t qog_cuda_writing(qog_scope *s, bool checks) {
    static const qog_faults none = {.key = ~0ULL};
    qog_lane *lane = qog_cuda_lane(s);
    if (!lane->clear)
        qog_cuda_copy(s, lane->faults, &none, sizeof none);
    lane->clear = true;
    lane->checking |= checks;
    /* Time in which the device has nothing to write is not the device's. */
    bool idle = !lane->timing || cudaEventQuery(lane->ended) == cudaSuccess;
    cudaGetLastError(); /* "not ready" is no failure, and a real one will show again */
    if (idle && lane->timing)
        count_span(s, lane);
    if (lane->worked) {
        qog_cuda_need(s, cudaEventRecord(lane->fence, lane->working), "order its work");
        qog_cuda_need(s, cudaStreamWaitEvent(lane->writing, lane->fence, 0), "order its work");
        lane->worked = false;
    }
    if (idle)
        qog_cuda_need(s, cudaEventRecord(lane->started, lane->writing), "order its work");
    lane->timing = true;
    return lane->writing;
}

void qog_cuda_written(qog_scope *s, cudaError_t result) {
    const qog_lane *lane = s->lane;
    qog_cuda_need(s, result ? result : cudaEventRecord(lane->ended, lane->writing),
                  "write the view");
}

qog_faults qog_cuda_finish(qog_scope *s) {
    qog_faults faults = {.key = ~0ULL};
    qog_lane *lane = s->lane;
    if (!lane || !lane->timing)
        return faults;
    if (lane->checking)
        qog_cuda_need(s,
                      cudaMemcpyAsync(&faults, lane->faults, sizeof faults, cudaMemcpyDeviceToHost,
                                      lane->writing),
                      "write the view");
    qog_cuda_need(s, cudaStreamSynchronize(lane->writing), "write the view");
    count_span(s, lane);
    lane->clear = !faults.types;
    lane->timing = lane->checking = false;
    return faults;
}

void qog_cuda_free_lanes(qog_gpu *gpu) {
    while (gpu->idle) {
        qog_lane *lane = gpu->idle;
        gpu->idle = lane->next;
        destroy(lane);
    }
}
