/* Computing expressions for every value of one index, on the host or the device, whichever the
 * amount of work calls for. Both give the same bytes. */
#ifndef QOG_KERNELS_TASK_H
#define QOG_KERNELS_TASK_H

#include "engine.h"

typedef struct qog_task {
    const qog_program *program;
    int64_t count;
    qog_backend *engine;
} qog_task;

/* `slot` counts from 0. The task is refused if it is past the work limit. */
qog_task qog_task_make(qog_scope *s, qog_expr slot, qog_exprs outputs);

/* The same, for a caller that will fill only `count` of the slots. */
qog_task qog_task_make_part(qog_scope *s, qog_expr slot, qog_exprs outputs, int64_t count);

/* `outputs` are arrays of `count` values in the memory of `home`. */
void qog_task_fill(qog_scope *s, const qog_task *task, int64_t first, int64_t count,
                   qog_backend *home, void *const *outputs);

/* Refuses work that is past the limit, and otherwise returns its estimated seconds. */
double qog_task_admit(qog_scope *s, const qog_backend *engine, double operations);

/* x for each value of `slot`, in host memory that lasts as long as the scope. */
qog_value *qog_task_compute(qog_scope *s, qog_expr slot, qog_expr x);

/* Shown `count` values of each output at a time, in order. It returns false to stop. */
typedef bool qog_visitor(void *context, int64_t count, qog_value *const *outputs);
void qog_task_scan(qog_scope *s, qog_expr slot, qog_exprs outputs, qog_visitor *visit,
                   void *context);

/* Counts the bytes against the host's limit until the scope closes. */
void qog_scope_charge(qog_scope *s, int64_t bytes, const char *what);

/* Host memory that is not zeroed, and lasts as long as the scope. */
qog_value *qog_values_create(qog_scope *s, int64_t count);

/* The same job for the host, which refuses any step that would take it more than a few
 * milliseconds. Returns false if the job's back end is the host already. */
bool qog_job_move_to_host(const qog_job *job, qog_job *on_host);

#endif
