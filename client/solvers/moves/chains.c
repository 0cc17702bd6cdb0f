/* A set of chains on a device, as the host holds it. */
#include "chains.h"

#include "chain_bits.h"
#include "fail.h"
#include "shapes.h"

#include <math.h>
#include <stdlib.h>

/* Threads that write to one cache line slow each other down. */
enum { CACHE_LINE = 64 };

enum { TIMED_PROPOSALS = 4096 };

static int64_t fill_lines(int64_t count, size_t size) {
    int64_t each = (int64_t)(CACHE_LINE / size);
    return (count + each - 1) / each * each;
}

/* Makes an array on the device, unless something has failed. It is a copy if there are `items`. */
static void *place(qog_chains *chains, const void *items, int64_t count, size_t size,
                   qog_status *status) {
    void *memory = NULL;
    if (*status == QOG_OK)
        *status = chains->engine->allocate((size_t)(count + 1) * size, &memory);
    if (*status != QOG_OK)
        return NULL;
    chains->arrays[chains->array_count++] = memory;
    if (items)
        *status = chains->engine->copy(memory, items, (size_t)count * size);
    return memory;
}

#define MOVE_OVER(array, count) \
    board->array =              \
        board->array ? place(chains, board->array, count, sizeof *board->array, &status) : NULL

static qog_status place_arrays(qog_chains *chains) {
    qog_chain_job *job = &chains->job;
    qog_board *board = &job->board;
    int64_t bits = job->matrix.bits, side = board->slot_count + 1;
    qog_status status = QOG_OK;
    MOVE_OVER(slots, board->slot_count);
    MOVE_OVER(options, board->option_count);
    MOVE_OVER(tickets, board->ticket_count);
    MOVE_OVER(followers, board->follower_count);
    MOVE_OVER(terms, board->term_start[bits]);
    MOVE_OVER(term_start, bits + 1);
    MOVE_OVER(near, side * side);
    job->chains = place(chains, NULL, job->count, sizeof(qog_chain), &status);
    job->values = place(chains, NULL, job->count * job->value_stride, sizeof(int32_t), &status);
    job->best_values =
        place(chains, NULL, job->count * job->value_stride, sizeof(int32_t), &status);
    job->numbers = place(chains, NULL, job->count * job->number_count, sizeof(double), &status);
    return status;
}

qog_status qog_chains_open(const qog_moveset *set, qog_workspace *space, int64_t count,
                           int64_t least, qog_chains *chains) {
    const qog_matrix *matrix = &space->matrix;
    const qog_board *board = &set->board;
    int64_t numbers = board->near ? (int64_t)QOG_PATH_NUMBERS * board->slot_count
                                  : matrix->bits + board->follower_count;
    *chains = (qog_chains){.set = set,
                           .space = space,
                           .engine = qog_chain_engine_of(space),
                           .job = {.matrix = *matrix,
                                   .board = *board,
                                   .price = -1,
                                   .value_stride = fill_lines(board->slot_count, sizeof(int32_t)),
                                   .number_count = fill_lines(numbers, sizeof(double))}};
    qog_chain_job *job = &chains->job;
    int64_t cells = matrix->bits * matrix->bits;
    if (matrix->row_start)
        QOG_TRY(chains->engine->copy(&cells, matrix->row_start + matrix->bits, sizeof cells));
    QOG_TRY(chains->engine->suggest(space, (double)cells / (double)matrix->bits, job));
    job->count = (int32_t)(count ? count : job->count < least ? least : job->count);
    chains->chains = calloc((size_t)job->count, sizeof *chains->chains);
    chains->values = calloc((size_t)(job->count * job->value_stride), sizeof *chains->values);
    return chains->chains && chains->values ? place_arrays(chains) : QOG_NO_MEMORY();
}

void qog_chains_close(qog_chains *chains) {
    while (chains->array_count > 0)
        chains->engine->release(chains->arrays[--chains->array_count]);
    free(chains->values);
    free(chains->chains);
}

static size_t value_bytes(const qog_chains *chains, int64_t count) {
    return (size_t)(count * chains->job.value_stride) * sizeof(int32_t);
}

static int32_t *values_of(const qog_chains *chains, int32_t chain) {
    return chains->values + chain * chains->job.value_stride;
}

qog_status qog_chains_restart(qog_chains *chains, uint64_t seed, const uint8_t *state) {
    if (state)
        QOG_TRY(qog_moveset_read(chains->set, state, chains->values));
    for (int32_t k = 0; k < chains->job.count; k++) {
        uint64_t own = qog_draw_mix(qog_draw_mix(seed) + (uint64_t)k);
        chains->chains[k] = (qog_chain){.seed = own, .best_energy = INFINITY, .stale = true};
        if (!state)
            qog_moveset_shuffle(chains->set, qog_draw_mix(own), values_of(chains, k));
        else if (k > 0)
            memcpy(values_of(chains, k), chains->values, value_bytes(chains, 1));
    }
    return chains->engine->copy(chains->job.values, chains->values,
                                value_bytes(chains, chains->job.count));
}

qog_status qog_chains_inherit(qog_chains *chains, const int32_t *parents) {
    for (int32_t k = 0; k < chains->job.count; k++) {
        chains->chains[k].energy = chains->chains[parents[k]].energy;
        chains->chains[k].breach = chains->chains[parents[k]].breach;
    }
    return chains->engine->inherit(chains->space, &chains->job, parents);
}

void qog_chains_set_temperature(qog_chains *chains, double temperature) {
    for (int32_t k = 0; k < chains->job.count; k++)
        chains->chains[k].temperature = temperature;
}

qog_status qog_chains_run(qog_chains *chains, int64_t proposals) {
    qog_chain_job *job = &chains->job;
    size_t bytes = (size_t)job->count * sizeof(qog_chain);
    job->proposals = proposals;
    QOG_TRY(chains->engine->copy(job->chains, chains->chains, bytes));
    QOG_TRY(chains->engine->run(chains->space, job));
    return chains->engine->copy(chains->chains, job->chains, bytes);
}

static qog_status run_team(void *context, int team) {
    qog_chains *chains = context;
    chains->job.team = team;
    return qog_chains_run(chains, TIMED_PROPOSALS);
}

qog_status qog_chains_tune(qog_chains *chains) {
    qog_chain_job *job = &chains->job;
    int teams[QOG_MOST_SHAPES];
    qog_shape_choice choice = {
        .kernel = job->board.near ? "paths" : "chains",
        .sizes = {job->matrix.bits, job->count, job->board.slot_count, job->board.follower_count},
        .shapes = teams,
        .run = run_team,
        .context = chains};
    for (int team = QOG_LEAST_TEAM; team <= QOG_MOST_TEAM; team *= 2) {
        if (team >= job->team / 4 && team <= job->team * 4)
            teams[choice.count++] = team;
    }
    return choice.count ? qog_shape_pick(chains->space, &choice, &job->team) : QOG_OK;
}

qog_status qog_chains_sample(qog_chains *chains, int64_t proposals, double *costs) {
    size_t bytes = (size_t)(chains->job.count * proposals) * sizeof *costs;
    void *there;
    QOG_TRY(chains->engine->allocate(bytes, &there));
    chains->job.costs = there;
    qog_status status = qog_chains_run(chains, proposals);
    chains->job.costs = NULL;
    if (status == QOG_OK)
        status = chains->engine->copy(costs, there, bytes);
    chains->engine->release(there);
    return status;
}

qog_status qog_chains_fetch(qog_chains *chains, int32_t chain, bool best) {
    const qog_chain_job *job = &chains->job;
    const qog_chain *record = &chains->chains[chain];
    const int32_t *there =
        best && record->best_energy < record->energy ? job->best_values : job->values;
    return chains->engine->copy(chains->values, there + chain * job->value_stride,
                                (size_t)job->board.slot_count * sizeof *there);
}

qog_status qog_chains_read(qog_chains *chains, int32_t chain, bool best, uint8_t *state) {
    QOG_TRY(qog_chains_fetch(chains, chain, best));
    return qog_moveset_write(chains->set, chains->values, state);
}
