/* Computing expressions for every value of one index, on the host or the device. */
#include "task.h"

#include <stdlib.h>

/* Below this many operations the host is done before a kernel could be found and launched, let
 * alone compiled. And a device needs many slots to be quick. */
enum { HOST_OPERATIONS = 1 << 19, DEVICE_SLOTS = 256, STAND_IN_OPERATIONS = 1 << 28 };
enum { THRIFTY_OPERATIONS = 1 << 23 };
enum { HOST_BATCH = 1 << 16, DEVICE_BATCH = 1 << 20 };

static const double slice_seconds = 0.05;

double qog_task_admit(qog_scope *s, const qog_backend *engine, double operations) {
    double rate =
        engine->operations_per_second * (engine->host == engine ? engine->info.threads : 1);
    double limit = s->job->work_limit;
    if (limit > 0 && operations / rate > limit)
        QOG_RAISE(s, QOG_LIMIT,
                  "the model needs about %.2g operations, or %.3g s, which is over the work limit "
                  "of %g s; make its sums smaller or sparser, or raise qogd's --work-limit",
                  operations, operations / rate, limit);
    return operations / rate;
}

bool qog_job_move_to_host(const qog_job *job, qog_job *on_host) {
    qog_backend *host = job->backend->host;
    double seconds = STAND_IN_OPERATIONS / (host->operations_per_second * host->info.threads);
    *on_host = *job;
    on_host->backend = host;
    on_host->work_limit = job->work_limit > 0 ? fmin(job->work_limit, seconds) : seconds;
    return host != job->backend && !(job->backend->debug & QOG_DEBUG_OFFLOAD);
}

qog_task qog_task_make(qog_scope *s, qog_expr slot, qog_exprs outputs) {
    return qog_task_make_part(s, slot, outputs, qog_index_size(slot));
}

qog_task qog_task_make_part(qog_scope *s, qog_expr slot, qog_exprs outputs, int64_t count) {
    qog_backend *backend = s->job->backend;
    qog_task task = {qog_program_make(s, (qog_exprs){1, &slot}, outputs, 0), count, backend};
    double operations = task.program->work * (double)task.count;
    double few = s->job->thrifty ? THRIFTY_OPERATIONS : HOST_OPERATIONS;
    bool small = s->on_host || operations < few || task.count < DEVICE_SLOTS;
    if (small && !task.program->device_only && !(backend->debug & QOG_DEBUG_OFFLOAD))
        task.engine = backend->host;
    qog_task_admit(s, task.engine, operations);
    return task;
}

static void run_in_slices(qog_scope *s, const qog_task *task, int64_t first, int64_t count,
                          void *const *outputs) {
    double each = qog_task_admit(s, task->engine, task->program->work);
    int64_t fewest = task->engine->host == task->engine ? 1024 : 1 << 17;
    int64_t slice = qog_most((int64_t)fmin(slice_seconds / each, 0x1p30), fewest);
    for (int64_t done = 0; done < count; done += slice) {
        void *parts[QOG_MOST_OUTPUTS];
        for (int k = 0; k < task->program->output_count; k++)
            parts[k] = (qog_value *)outputs[k] + done;
        qog_scope_poll(s);
        task->engine->ops->fill(s, task->program, first + done, qog_least(slice, count - done),
                                parts);
    }
}

void qog_task_fill(qog_scope *s, const qog_task *task, int64_t first, int64_t count,
                   qog_backend *home, void *const *outputs) {
    if (home == task->engine || (home->ops->host_memory && task->engine->ops->host_memory)) {
        run_in_slices(s, task, first, count, outputs);
        return;
    }
    int output_count = task->program->output_count;
    int64_t bytes = count * (int64_t)sizeof(qog_value);
    qog_buffer *buffer = qog_buffer_create(s, task->engine, bytes * output_count);
    void *parts[QOG_MOST_OUTPUTS] = {0};
    for (int k = 0; k < output_count; k++)
        parts[k] = (char *)buffer->address + k * bytes;
    run_in_slices(s, task, first, count, parts);
    for (int k = 0; k < output_count; k++)
        s->job->backend->ops->copy(s, outputs[k], parts[k], bytes);
    qog_buffer_free(buffer);
}

typedef struct charge {
    qog_backend *backend;
    int64_t bytes;
} charge;

static void refund(void *object) {
    const charge *made = object;
    qog_host_unreserve(made->backend, made->bytes);
}

void qog_scope_charge(qog_scope *s, int64_t bytes, const char *what) {
    charge *made = QOG_NEW(s, charge, 1);
    *made = (charge){s->job->backend, bytes};
    qog_scope_check(s, qog_host_reserve(made->backend, bytes, what));
    qog_scope_defer(s, refund, made);
}

qog_value *qog_values_create(qog_scope *s, int64_t count) {
    int64_t bytes = qog_least(count, 1LL << 56) * (int64_t)sizeof(qog_value);
    qog_scope_charge(s, bytes, "an array that the model computes");
    qog_value *values = count < 1LL << 40 ? qog_host_allocate((size_t)bytes) : NULL;
    if (!values)
        qog_scope_leave(s, QOG_NO_MEMORY());
    qog_scope_defer(s, free, values);
    return values;
}

qog_value *qog_task_compute(qog_scope *s, qog_expr slot, qog_expr x) {
    qog_task task = qog_task_make(s, slot, (qog_exprs){1, &x});
    void *values = qog_values_create(s, task.count);
    qog_task_fill(s, &task, 0, task.count, s->job->backend->host, &values);
    return values;
}

void qog_task_scan(qog_scope *s, qog_expr slot, qog_exprs outputs, qog_visitor *visit,
                   void *context) {
    qog_backend *host = s->job->backend->host;
    qog_task task = qog_task_make(s, slot, outputs);
    int64_t batch = qog_least(task.count, task.engine == host ? HOST_BATCH : DEVICE_BATCH);
    qog_buffer *buffer =
        qog_buffer_create(s, host, batch * outputs.count * (int64_t)sizeof(qog_value));
    qog_value *values[QOG_MOST_OUTPUTS] = {0};
    void *addresses[QOG_MOST_OUTPUTS] = {0};
    for (int k = 0; k < outputs.count; k++)
        addresses[k] = values[k] = (qog_value *)buffer->address + k * batch;
    for (int64_t first = 0; first < task.count; first += batch) {
        int64_t count = qog_least(batch, task.count - first);
        qog_task_fill(s, &task, first, count, host, addresses);
        if (!visit(context, count, values))
            break;
    }
    qog_buffer_free(buffer);
}
