/* Buffers on the device, and their account. */
#include "device.h"

#include "number.h"

static void reserve(qog_scope *s, int64_t bytes, const char *what) {
    qog_cl_state *state = qog_cl_state_of(s);
    if (bytes > state->largest_buffer)
        QOG_RAISE(s, QOG_LIMIT,
                  "%s needs %s, but the OpenCL device's largest buffer is %s; use smaller tables, "
                  "or --backend cpu",
                  what, qog_size_format((double)bytes).text,
                  qog_size_format((double)state->largest_buffer).text);
    int64_t used = atomic_fetch_add(&state->bytes_used, bytes);
    qog_status status = QOG_OK;
    if (bytes > state->bytes - used)
        status = QOG_FAIL(QOG_LIMIT,
                          "%s needs %s, but of the OpenCL device's %s, %s is in use; wait for "
                          "other builds, or use smaller tables or --backend cpu",
                          what, qog_size_format((double)bytes).text,
                          qog_size_format((double)state->bytes).text,
                          qog_size_format((double)used).text);
    else if (state->unified)
        status = qog_host_reserve(s->job->backend, bytes, what);
    if (status != QOG_OK)
        state->bytes_used -= bytes;
    qog_scope_check(s, status);
}

void qog_cl_buffer_free(qog_cl_buffer *buffer) {
    if (!buffer)
        return;
    qog_cl_state *state = buffer->backend->state;
    if (buffer->handle)
        qog_cl.clReleaseMemObject(buffer->handle);
    if (state->unified)
        qog_host_unreserve(buffer->backend, buffer->bytes);
    state->bytes_used -= buffer->bytes;
    *buffer = (qog_cl_buffer){.backend = buffer->backend};
}

static void free_buffer(void *buffer) {
    qog_cl_buffer_free(buffer);
}

static qog_cl_buffer *create(qog_scope *s, int64_t bytes, const char *what) {
    qog_cl_buffer *buffer = QOG_NEW(s, qog_cl_buffer, 1);
    *buffer = (qog_cl_buffer){.backend = s->job->backend, .bytes = qog_most(bytes, 8)};
    reserve(s, buffer->bytes, what);
    qog_scope_defer_device(s, free_buffer, buffer);
    cl_int result;
    buffer->handle = qog_cl.clCreateBuffer(qog_cl_state_of(s)->context, CL_MEM_READ_WRITE,
                                           (size_t)buffer->bytes, NULL, &result);
    qog_cl_need(s, result, qog_scope_print(s, "hold %s", what));
    return buffer;
}

qog_cl_buffer *qog_cl_upload(qog_scope *s, const void *host, int64_t bytes, const char *what) {
    cl_command_queue queue = qog_cl_lane_of(s)->queue;
    qog_cl_buffer *buffer = create(s, bytes, what);
    if (bytes)
        qog_cl_need(s,
                    qog_cl.clEnqueueWriteBuffer(queue, buffer->handle, CL_TRUE, 0, (size_t)bytes,
                                                host, 0, NULL, NULL),
                    qog_scope_print(s, "take %s", what));
    return buffer;
}

cl_mem qog_cl_column(qog_scope *s, const qog_column *column) {
    const qog_cl_buffer *copy = qog_map_get(&s->uploads, column);
    if (!copy) {
        int64_t bytes = column->count * (int64_t)qog_dtype_size(column->dtype);
        copy = qog_cl_upload(s, column->host, bytes, "a table");
        qog_map_put(s, &s->uploads, column, copy);
    }
    return copy->handle;
}

cl_mem qog_cl_slab(qog_scope *s, int64_t bytes) {
    qog_cl_lane *lane = qog_cl_lane_of(s);
    if (!lane->slab || lane->slab->bytes < bytes) {
        qog_cl_buffer_free(lane->slab);
        lane->slab = create(s, bytes, "the build's working memory");
    }
    if (lane->backend->debug & QOG_DEBUG_POISON)
        qog_cl_need(s,
                    qog_cl.clEnqueueFillBuffer(lane->queue, lane->slab->handle,
                                               &(uint8_t){QOG_POISON}, 1, 0, (size_t)bytes, 0, NULL,
                                               NULL),
                    "write its memory");
    return lane->slab->handle;
}
