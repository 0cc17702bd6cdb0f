/* Sweeps of one group of replicas, for each type of field. */
#include "cpu_group.h"

#include "cpu_engine.h"
#include "metropolis.h"

/* Whether any of `size` bytes, a multiple of 32 at such an address, is not zero. */
QOG_INLINE bool is_any_set(const void *bytes, size_t size) {
    typedef uint64_t words __attribute__((vector_size(32), may_alias));
    words any = {0};
    for (size_t k = 0; k < size / sizeof any; k++)
        any |= ((const words *)bytes)[k];
    return (any[0] | any[1] | any[2] | any[3]) != 0;
}

QOG_INLINE int count_stretch(const qog_matrix *matrix, int64_t first) {
    int64_t left = matrix->bits - first;
    return left < QOG_GROUP_STRETCH ? (int)left : QOG_GROUP_STRETCH;
}

static void remember_best(const qog_matrix *matrix, bool always, qog_group *group) {
    typedef uint8_t bytes __attribute__((vector_size(QOG_LANES), may_alias));
    bytes better = {0};
    bool any = false;
    for (int lane = 0; lane < qog_group_lanes(matrix); lane++) {
        if (always || group->energy[lane] < group->best_energy[lane]) {
            group->best_energy[lane] = group->energy[lane];
            better[lane] = 1;
            any = true;
        }
    }
    if (any && !matrix->row_start) {
        memcpy(group->best_state, group->state, (size_t)matrix->bits);
    } else if (any) {
        const bytes *state = (const bytes *)group->state;
        bytes *best = (bytes *)group->best_state;
        for (int64_t bit = 0; bit < matrix->bits; bit++)
            best[bit] ^= (best[bit] ^ state[bit]) & better;
    }
}

#define FIELD int16_t
#define REAL float
#define TYPED(name) name##_i16
#include "cpu_passes.h"

#define FIELD int32_t
#define REAL float
#define TYPED(name) name##_i32
#include "cpu_passes.h"

#define FIELD double
#define REAL double
#define TYPED(name) name##_f64
#include "cpu_passes.h"

void qog_group_run(const qog_group_job *job, qog_field_type type, qog_group *group) {
    switch (type) {
    case QOG_FIELD_I16: run_i16(job, group); break;
    case QOG_FIELD_I32: run_i32(job, group); break;
    case QOG_FIELD_F64: run_f64(job, group); break;
    }
}
