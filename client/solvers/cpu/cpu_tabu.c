/* Tabu chains on the CPU: their memory, and their division among the threads. */
#include "cpu_engine.h"
#include "fail.h"
#include "tabu_rules.h"

#include <stdlib.h>

QOG_INLINE void remember(const qog_tabu_job *job, uint32_t chain) {
    const int32_t *mark = job->marks + chain * job->stride;
    uint8_t *best = job->best_states + chain * job->stride;
    int64_t bits = job->matrix.bits;
    QOG_UNROLL
    for (int64_t bit = 0; bit < bits; bit++)
        best[bit] = mark[bit] & 1;
}

#define KIND QOG_BID_NARROW
#define FIELD int32_t
#define BID int32_t
#define TYPED(name) name##_narrow
#include "cpu_tabu_steps.h"

#define KIND QOG_BID_WIDE
#define FIELD int32_t
#define BID int64_t
#define TYPED(name) name##_wide
#include "cpu_tabu_steps.h"

#define KIND QOG_BID_REAL
#define FIELD double
#define BID int64_t
#define TYPED(name) name##_real
#include "cpu_tabu_steps.h"

static void run_chain(void *context, int64_t chain) {
    const qog_tabu_job *job = context;
    switch (job->kind) {
    case QOG_BID_NARROW: (job->count ? walk_narrow : begin_narrow)(job, (uint32_t)chain); break;
    case QOG_BID_WIDE: (job->count ? walk_wide : begin_wide)(job, (uint32_t)chain); break;
    case QOG_BID_REAL: (job->count ? walk_real : begin_real)(job, (uint32_t)chain); break;
    }
}

static qog_status run(qog_tabu *tabu, double steps) {
    double visits = (double)tabu->count * (double)tabu->space->matrix.bits * steps;
    qog_cpu_share(qog_cpu_threads(tabu->space, visits / 16), tabu->count, run_chain, tabu->own);
    return QOG_OK;
}

static qog_status create(qog_tabu *tabu) {
    qog_tabu_job *job = tabu->own = malloc(sizeof *job);
    if (!job)
        return QOG_NO_MEMORY();
    *job = qog_tabu_plan(tabu);
    if (tabu->count == 0)
        tabu->count = tabu->space->threads;
    void *memory = NULL;
    QOG_TRY(qog_cpu_allocate_replicas(
        tabu->count, (double)tabu->count * (double)qog_tabu_chain_bytes(job), &memory));
    qog_tabu_lay_out(job, tabu->count, memory);
    return QOG_OK;
}

static void destroy(qog_tabu *tabu) {
    qog_tabu_job *job = tabu->own;
    if (job)
        free(job->fields);
    free(job);
    tabu->own = NULL;
}

static qog_status begin(qog_tabu *tabu, const qog_tabu_round *round) {
    qog_tabu_job *job = tabu->own;
    job->round = *round;
    job->first_step = job->count = 0;
    return run(tabu, job->matrix.row_start ? 64 : (double)job->matrix.bits / 4);
}

static qog_status step(qog_tabu *tabu, int count) {
    qog_tabu_job *job = tabu->own;
    job->first_step += job->count;
    job->count = count;
    return run(tabu, count);
}

static qog_status read_energies(qog_tabu *tabu, double *energies) {
    const qog_tabu_job *job = tabu->own;
    memcpy(energies, job->best_energies, (size_t)tabu->count * sizeof *energies);
    return QOG_OK;
}

static qog_status read_state(qog_tabu *tabu, int64_t chain, uint8_t *state) {
    const qog_tabu_job *job = tabu->own;
    memcpy(state, job->best_states + chain * job->stride, (size_t)job->matrix.bits);
    return QOG_OK;
}

const qog_tabu_ops qog_cpu_tabu = {create, destroy, begin, step, read_energies, read_state};
