/* Chains on the CPU: each is a task for one thread, whose vectors run along the matrix's rows. */
#include "chain_run.h"
#include "cpu_engine.h"
#include "fail.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { CACHE_LINE = 64, TASK_BITS = 256 };

QOG_INLINE int qog_team_elect(bool passes, int round, qog_move *move) {
    (void)round;
    (void)move;
    return passes ? 0 : -1;
}

QOG_INLINE void add_some_rows(qog_dtype dtype, const qog_matrix *matrix, qog_rows rows, int count,
                              double *restrict field) {
    const void *restrict values = matrix->values;
    for (int64_t column = 0, bits = matrix->bits; column < bits; column++)
        field[column] += qog_rows_sum(dtype, values, &rows, count, column);
}

QOG_VECTORISED static void add_rows(const qog_matrix *matrix, const qog_rows *rows, int count,
                                    double *field) {
    if (count == 1)
        QOG_WITH_DTYPE(matrix->dtype, add_some_rows, matrix, *rows, 1, field);
    else if (count == 2)
        QOG_WITH_DTYPE(matrix->dtype, add_some_rows, matrix, *rows, 2, field);
    else
        QOG_WITH_DTYPE(matrix->dtype, add_some_rows, matrix, *rows, QOG_MOVE_FLIPS, field);
}

QOG_INLINE void qog_team_add_rows(const qog_matrix *matrix, const qog_rows *rows, int count,
                                  double *field) {
    qog_matrix copy = *matrix; /* so that the team's address does not escape */
    add_rows(&copy, rows, count, field);
}

static void run_chain(void *context, int64_t chain) {
    const qog_chain_job *job = context;
    qog_team team = {.matrix = job->matrix,
                     .board = &job->board,
                     .chain = job->chains[chain],
                     .level_chance = job->level_chance,
                     .price = job->price,
                     .values = job->values + chain * job->value_stride,
                     .best_values = job->best_values + chain * job->value_stride,
                     .numbers = job->numbers + chain * job->number_count};
    double *costs = job->costs ? job->costs + chain * job->proposals : NULL;
    if (job->board.near)
        qog_team_run(&team, true, job->proposals, costs);
    else
        qog_team_run(&team, false, job->proposals, costs);
    job->chains[chain] = team.chain;
}

static qog_status run(qog_workspace *space, const qog_chain_job *job) {
    qog_cpu_share(space->threads, job->count, run_chain, (void *)job);
    return QOG_OK;
}

static qog_status suggest(qog_workspace *space, double row, qog_chain_job *job) {
    (void)row;
    job->count = space->threads;
    return QOG_OK;
}

static qog_status inherit(qog_workspace *space, const qog_chain_job *job, const int32_t *parents) {
    (void)space;
    int64_t values = job->value_stride, numbers = job->number_count;
    for (int64_t heir = 0; heir < job->count; heir++) {
        if (parents[heir] == heir)
            continue;
        memcpy(job->values + heir * values, job->values + parents[heir] * values,
               (size_t)values * sizeof *job->values);
        memcpy(job->numbers + heir * numbers, job->numbers + parents[heir] * numbers,
               (size_t)numbers * sizeof *job->numbers);
    }
    return QOG_OK;
}

typedef struct reaching {
    const qog_seating *seating;
    atomic_int reach;
} reaching;

static void reach_some_bits(void *context, int64_t task) {
    reaching *work = context;
    int64_t bits = work->seating->matrix.bits;
    for (int64_t bit = task * TASK_BITS; bit < (task + 1) * TASK_BITS && bit < bits; bit++) {
        if (work->reach < QOG_REACH_FAR)
            work->reach |= qog_seating_reach(work->seating, bit, 0, 1);
    }
}

static qog_status find_reach(qog_workspace *space, const qog_seating *seating, int *reach) {
    reaching work = {.seating = seating};
    qog_cpu_share(space->threads, (seating->matrix.bits + TASK_BITS - 1) / TASK_BITS,
                  reach_some_bits, &work);
    *reach = work.reach;
    return QOG_OK;
}

static qog_status allocate(size_t bytes, void **memory) {
    *memory = aligned_alloc(CACHE_LINE, (bytes / CACHE_LINE + 1) * CACHE_LINE);
    return *memory ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return QOG_OK;
}

const qog_chain_engine qog_cpu_chain_engine = {allocate, free,    copy,      suggest,
                                               run,      inherit, find_reach};
