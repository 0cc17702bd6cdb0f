/* Requests about solutions: evaluating them, and the version's pool. */
#include "state.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ROWS = 1 << 24 };

static qog_status read_samples(qog_task *task, int64_t bits, const uint8_t **samples) {
    const Qog__Evaluate *evaluate = qog_task_request(task)->evaluate;
    if (evaluate->count > MOST_ROWS)
        return QOG_FAIL(QOG_LIMIT, "%" PRIu64 " samples are too many; send %d or fewer at a time",
                        evaluate->count, MOST_ROWS);
    *samples =
        qog_incoming_blob(&task->frame, evaluate->samples, (int64_t)evaluate->count, (size_t)bits);
    if (!*samples)
        return task->frame.heap.status;
    for (int64_t row = 0; row < (int64_t)evaluate->count; row++)
        for (int64_t bit = 0; bit < bits; bit++)
            if ((*samples)[row * bits + bit] > 1)
                return QOG_FAIL(QOG_INVALID,
                                "bit %" PRId64 " of sample %" PRId64
                                " is %d; give a byte, 0 or 1, for each bit",
                                bit, row, (*samples)[row * bits + bit]);
    return QOG_OK;
}

static qog_status offer(qog_task *task, qog_pool_entry *entry) {
    qog_event event = {.kind = QOG_EVENT_SOLUTION,
                       .energy = entry->result.energy,
                       .objective = entry->result.objective,
                       .feasible = entry->result.feasible};
    int64_t record = 0;
    QOG_TRY(qog_state_pool_offer(task, entry, &record));
    if (record) {
        task->record = record;
        task->event = event;
    }
    return QOG_OK;
}

static qog_status evaluate_row(qog_task *task, const uint8_t *row, int64_t bits) {
    const Qog__Evaluate *evaluate = qog_task_request(task)->evaluate;
    QOG_TRY(qog_task_check(task));
    qog_pool_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return QOG_NO_MEMORY();
    /* The result may point to the solution, and the pool may keep it past this request. */
    const uint8_t *solution = qog_arena_copy(&entry->arena, row, (size_t)bits, 1);
    task->job.thrifty = true;
    qog_status status = solution ? qog_checked_evaluate(&task->job, task->model->checked, solution,
                                                        &entry->arena, &entry->result)
                                 : QOG_NO_MEMORY();
    if (status == QOG_OK && !evaluate->quiet) {
        qog_write_result(&task->response, &entry->result);
        status = task->response.frame.heap.status;
    }
    if (status == QOG_OK && evaluate->submit)
        return offer(task, entry);
    qog_pool_entry_free(entry);
    return status;
}

static qog_status run_evaluate(qog_task *task) {
    const Qog__Evaluate *evaluate = qog_task_request(task)->evaluate;
    int64_t bits = qog_checked_describe(task->model->checked)->bits;
    const uint8_t *samples;
    QOG_TRY(read_samples(task, bits, &samples));
    if (evaluate->submit)
        QOG_TRY(qog_state_pool_restore(task));
    if (!evaluate->quiet)
        qog_write_results(&task->response, evaluate->count);
    for (int64_t row = 0; row < (int64_t)evaluate->count; row++)
        QOG_TRY(evaluate_row(task, samples + row * bits, bits));
    return qog_task_pack(task);
}

qog_status qog_handle_evaluate(qog_call *call) {
    static const qog_task_kind evaluating = {run_evaluate, NULL};
    return qog_task_run_pinned(call, &evaluating, call->request->evaluate->pin);
}

static qog_status run_best(qog_task *task) {
    qog_pool *pool = &task->model->pool;
    uint64_t wanted = qog_task_request(task)->best->count;
    QOG_TRY(qog_state_pool_restore(task));
    pthread_mutex_lock(&pool->lock);
    size_t count = wanted < pool->count ? wanted : pool->count;
    qog_write_results(&task->response, count);
    for (size_t k = 0; k < count; k++)
        qog_write_result(&task->response, &pool->entries[k]->result);
    pthread_mutex_unlock(&pool->lock);
    return qog_task_pack(task);
}

qog_status qog_handle_best(qog_call *call) {
    static const qog_task_kind ranking = {run_best, NULL};
    return qog_task_run_pinned(call, &ranking, call->request->best->pin);
}
