/* Replicas on the CPU: their memory, and its division into groups for the threads. */
#include "cpu_engine.h"
#include "cpu_group.h"
#include "fail.h"
#include "number.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct own_replicas {
    qog_group_job job;
    qog_field_type type;
    int lanes;
    int64_t group_count;
    qog_group *groups; /* the one allocation: these, then their arrays */
} own_replicas;

static const size_t field_sizes[] = {[QOG_FIELD_I16] = 2, [QOG_FIELD_I32] = 4, [QOG_FIELD_F64] = 8};

/* Of one group's state. A multiple of 64 keeps each array on cache lines of its own. */
static size_t state_bytes(const qog_matrix *matrix) {
    _Static_assert(64 % QOG_GROUP_STRETCH == 0, "the padding must cover the last stretch");
    return ((size_t)matrix->bits + 63) / 64 * 64 * (size_t)qog_group_lanes(matrix);
}

static size_t group_bytes(const qog_matrix *matrix, qog_field_type type) {
    return sizeof(qog_group) + state_bytes(matrix) * (field_sizes[type] + 2);
}

qog_status qog_cpu_suggest(qog_workspace *space, qog_field_type type, int64_t *count) {
    const qog_matrix *matrix = &space->matrix;
    /* Small dense models get several groups a thread, since their sweeps cost so little. */
    int64_t each = matrix->row_start ? 1 : 4096 / (matrix->bits + 256) + 1;
    int64_t groups = each * space->threads;
    int64_t affordable = (int64_t)(((size_t)1 << 30) / group_bytes(matrix, type));
    if (groups > affordable)
        groups = affordable > 0 ? affordable : 1;
    *count = groups * qog_group_lanes(matrix);
    return QOG_OK;
}

qog_status qog_cpu_create(qog_replicas *replicas) {
    const qog_matrix *matrix = &replicas->space->matrix;
    own_replicas *own = replicas->own = calloc(1, sizeof *own);
    if (!own)
        return QOG_NO_MEMORY();
    own->type = replicas->type;
    own->lanes = qog_group_lanes(matrix);
    own->group_count = (replicas->count + own->lanes - 1) / own->lanes;

    /* The system promises more memory than it has, and kills the process that uses it. */
    size_t each = group_bytes(matrix, own->type);
    double bytes = (double)each * (double)own->group_count;
    if (bytes < 0.5 * (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        own->groups = aligned_alloc(_Alignof(qog_group), (size_t)bytes);
    if (!own->groups)
        return QOG_FAIL(QOG_LIMIT, "%lld replicas need %s of host memory; use fewer",
                        (long long)replicas->count, qog_size_format(bytes).text);
    memset(own->groups, 0, (size_t)bytes);

    uint8_t *arrays = (uint8_t *)(own->groups + own->group_count);
    for (int64_t g = 0; g < own->group_count; g++, arrays += each - sizeof(qog_group)) {
        qog_group *group = &own->groups[g];
        group->first_replica = (uint32_t)(g * own->lanes);
        group->state = arrays;
        group->best_state = arrays + state_bytes(matrix);
        group->field = arrays + 2 * state_bytes(matrix);
    }
    return QOG_OK;
}

void qog_cpu_destroy(qog_replicas *replicas) {
    own_replicas *own = replicas->own;
    if (own)
        free(own->groups);
    free(own);
    replicas->own = NULL;
}

static void run_group(void *context, int64_t g) {
    own_replicas *own = context;
    qog_group_run(&own->job, own->type, &own->groups[g]);
}

static qog_status run(qog_replicas *replicas, qog_group_job job) {
    own_replicas *own = replicas->own;
    own->job = job;
    own->job.matrix = &replicas->space->matrix;
    /* Starting a thread costs about as much as this many visits. */
    double visits = (double)replicas->count * (double)own->job.matrix->bits * (job.count + 1);
    qog_cpu_share(visits < 2e4 ? 1 : replicas->space->threads, own->group_count, run_group, own);
    return QOG_OK;
}

qog_status qog_cpu_restart(qog_replicas *replicas, const qog_restart *restart) {
    return run(replicas, (qog_group_job){.restart = restart});
}

qog_status qog_cpu_sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    return run(replicas, (qog_group_job){.sweeps = sweeps, .count = count});
}

qog_status qog_cpu_read_energies(qog_replicas *replicas, bool best, double *energies) {
    const own_replicas *own = replicas->own;
    for (int64_t replica = 0; replica < replicas->count; replica++) {
        const qog_group *group = &own->groups[replica / own->lanes];
        energies[replica] = (best ? group->best_energy : group->energy)[replica % own->lanes];
    }
    return QOG_OK;
}

qog_status qog_cpu_read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state) {
    const own_replicas *own = replicas->own;
    const qog_group *group = &own->groups[replica / own->lanes];
    const uint8_t *lane = (best ? group->best_state : group->state) + replica % own->lanes;
    for (int64_t bit = 0; bit < replicas->space->matrix.bits; bit++)
        state[bit] = lane[bit * own->lanes];
    return QOG_OK;
}
