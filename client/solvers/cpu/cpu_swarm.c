/* Swarms on the CPU. A thread takes a flock of replicas through many steps, each in a lane. */
#include "cpu_engine.h"
#include "fail.h"
#include "oscillator.h"

#include <stdlib.h>

enum {
    LANES = 16,
    BAND = 4,     /* dense rows that are multiplied together, by as many lanes */
    STRETCH = 256 /* of their columns: so few products of 16 bits cannot overflow 32 */
};

typedef struct oscillators {
    float x[LANES], y[LANES], p[LANES];
} oscillators;

typedef struct flock {
    float step[LANES], strength[LANES], chaos[LANES], discrete[LANES];
    oscillators *bits;

    /* The last step's, then the next's. Sparse rows want int32_t by bit, and dense ones int16_t
     * by lane. */
    void *signals[2];
} flock;

typedef struct own_swarm {
    qog_matrix matrix;
    int levels;
    int64_t pitch; /* the bits, rounded up to whole vectors */
    qog_drive *drives;
    int64_t flock_count;
    flock *flocks;
    const float *shares; /* of the steps in hand */
    int count;
} own_swarm;

QOG_INLINE qog_gait gait_of(const flock *self, int lane) {
    return (qog_gait){self->step[lane], self->strength[lane], self->chaos[lane],
                      self->discrete[lane]};
}

QOG_INLINE void send_signals(const own_swarm *own, const flock *self, int64_t bit, void *to) {
    const float *x = self->bits[bit].x;
    int32_t signals[LANES];
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        signals[lane] = qog_oscillator_signal(x[lane], gait_of(self, lane), own->levels);
    if (own->matrix.row_start) {
        memcpy((int32_t *)to + bit * LANES, signals, sizeof signals);
        return;
    }
    for (int lane = 0; lane < LANES; lane++)
        ((int16_t *)to)[lane * own->pitch + bit] = (int16_t)signals[lane];
}

QOG_INLINE void move_bit(const own_swarm *own, const flock *self, int64_t bit,
                         const double *products, float share) {
    oscillators *at = &self->bits[bit];
    qog_drive drive = own->drives[bit];
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) {
        qog_oscillator next =
            qog_oscillator_step((qog_oscillator){at->x[lane], at->y[lane], at->p[lane]},
                                gait_of(self, lane), drive, products[lane], share);
        at->x[lane] = next.x;
        at->y[lane] = next.y;
        at->p[lane] = next.p;
    }
    send_signals(own, self, bit, self->signals[1]);
}

QOG_INLINE void step_sparse(qog_dtype dtype, const own_swarm *own, const flock *self, float share) {
    const qog_matrix *matrix = &own->matrix;
    const int32_t *signals = self->signals[0];
    for (int64_t bit = 0; bit < matrix->bits; bit++) {
        double products[LANES] = {0};
        int32_t sums[LANES] = {0};
        for (int64_t k = matrix->row_start[bit]; k < matrix->row_start[bit + 1]; k++) {
            const int32_t *heard = signals + (int64_t)matrix->column[k] * LANES;
            /* Or GCC would jam two turns into one, which it then fails to vectorise. */
            __asm__ volatile("");
            int32_t narrow = QOG_CELL(int32_t, QOG_I8, matrix->values, k);
            double wide = QOG_CELL(double, dtype, matrix->values, k);
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                if (dtype == QOG_I8)
                    sums[lane] += narrow * heard[lane];
                else
                    products[lane] += wide * heard[lane];
            }
        }
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            products[lane] = dtype == QOG_I8 ? sums[lane] : products[lane];
        move_bit(own, self, bit, products, share);
    }
}

/* Adds the products of a stretch of a band with all lanes, from `first` on. Rows and columns past
 * the last count as zeros. */
#define DEFINE_MULTIPLY(name, Cell, Sum)                                                  \
    QOG_INLINE void name(qog_dtype dtype, const own_swarm *own, const int16_t *signals,   \
                         int64_t row, int64_t first, double(*products)[LANES]) {          \
        const qog_matrix *matrix = &own->matrix;                                          \
        int64_t width = matrix->bits - first < STRETCH ? matrix->bits - first : STRETCH;  \
        int64_t padded = (width + 31) / 32 * 32;                                          \
        Cell cells[BAND][STRETCH];                                                        \
        for (int k = 0; k < BAND; k++) {                                                  \
            int64_t filled = row + k < matrix->bits ? width : 0;                          \
            int64_t start = (row + k) * matrix->stride + first;                           \
            QOG_UNROLL                                                                    \
            for (int64_t column = 0; column < filled; column++)                           \
                cells[k][column] = QOG_CELL(Cell, dtype, matrix->values, start + column); \
            for (int64_t column = filled; column < padded; column++)                      \
                cells[k][column] = 0;                                                     \
        }                                                                                 \
        for (int lane = 0; lane < LANES; lane++) {                                        \
            const int16_t *heard = signals + lane * own->pitch + first;                   \
            Sum a = 0, b = 0, c = 0, d = 0;                                               \
            REDUCTION                                                                     \
            for (int64_t column = 0; column < padded; column++) {                         \
                a += (Sum)cells[0][column] * heard[column];                               \
                b += (Sum)cells[1][column] * heard[column];                               \
                c += (Sum)cells[2][column] * heard[column];                               \
                d += (Sum)cells[3][column] * heard[column];                               \
            }                                                                             \
            products[0][lane] += a, products[1][lane] += b;                               \
            products[2][lane] += c, products[3][lane] += d;                               \
        }                                                                                 \
    }

#define REDUCTION
DEFINE_MULTIPLY(multiply_narrow, int16_t, int32_t)
#undef REDUCTION
#define REDUCTION _Pragma("omp simd reduction(+ : a, b, c, d)")
DEFINE_MULTIPLY(multiply_wide, double, double)

QOG_INLINE void step_dense(qog_dtype dtype, const own_swarm *own, const flock *self, float share) {
    for (int64_t row = 0; row < own->matrix.bits; row += BAND) {
        double products[BAND][LANES] = {{0}};
        for (int64_t first = 0; first < own->matrix.bits; first += STRETCH) {
            if (dtype == QOG_I8 || dtype == QOG_I16)
                multiply_narrow(dtype, own, self->signals[0], row, first, products);
            else
                multiply_wide(dtype, own, self->signals[0], row, first, products);
        }
        for (int k = 0; k < BAND && row + k < own->matrix.bits; k++)
            move_bit(own, self, row + k, products[k], share);
    }
}

QOG_VECTORISED static void step_flock(void *context, int64_t index) {
    const own_swarm *own = context;
    flock self = own->flocks[index];
    for (int k = 0; k < own->count; k++) {
        if (own->matrix.row_start)
            QOG_WITH_DTYPE(own->matrix.dtype, step_sparse, own, &self, own->shares[k]);
        else
            QOG_WITH_DTYPE(own->matrix.dtype, step_dense, own, &self, own->shares[k]);
        void *last = self.signals[0];
        self.signals[0] = self.signals[1];
        self.signals[1] = last;
    }
    own->flocks[index] = self;
}

static qog_status suggest(qog_swarm *swarm) {
    swarm->count = (int64_t)LANES * swarm->space->threads;
    return QOG_OK;
}

static qog_status create(qog_swarm *swarm, const qog_drive *drives) {
    own_swarm *own = swarm->own = calloc(1, sizeof *own);
    if (!own)
        return QOG_NO_MEMORY();
    own->matrix = swarm->space->matrix;
    own->levels = swarm->levels;
    size_t bits = (size_t)own->matrix.bits, flocks = (size_t)(swarm->count + LANES - 1) / LANES;
    own->pitch = (own->matrix.bits + 31) / 32 * 32;
    own->drives = malloc(bits * sizeof *drives);
    own->flocks = calloc(flocks, sizeof *own->flocks);
    if (!own->drives || !own->flocks)
        return QOG_NO_MEMORY();
    memcpy(own->drives, drives, bits * sizeof *drives);
    size_t signals = (size_t)own->pitch * LANES;
    size_t bytes = (size_t)own->pitch * sizeof(oscillators) + 2 * signals * sizeof(int32_t);
    while (own->flock_count < (int64_t)flocks) {
        flock *self = &own->flocks[own->flock_count++];
        self->bits = aligned_alloc(64, bytes);
        if (!self->bits)
            return QOG_NO_MEMORY();
        self->signals[0] = self->bits + own->pitch;
        self->signals[1] = (int32_t *)self->signals[0] + signals;
        memset(self->signals[0], 0, 2 * signals * sizeof(int32_t));
    }
    return QOG_OK;
}

static void destroy(qog_swarm *swarm) {
    own_swarm *own = swarm->own;
    if (!own)
        return;
    for (int64_t k = 0; k < own->flock_count; k++)
        free(own->flocks[k].bits);
    free(own->flocks);
    free(own->drives);
    free(own);
    swarm->own = NULL;
}

static qog_status start(qog_swarm *swarm, const qog_swarm_start *from) {
    const own_swarm *own = swarm->own;
    for (int64_t first = 0; first < swarm->count; first += LANES) {
        flock *self = &own->flocks[first / LANES];
        for (int lane = 0; lane < LANES && first + lane < swarm->count; lane++) {
            qog_gait gait = from->gaits[first + lane];
            self->step[lane] = gait.step;
            self->strength[lane] = gait.strength;
            self->chaos[lane] = gait.chaos;
            self->discrete[lane] = gait.discrete;
        }
        for (int64_t bit = 0; bit < own->matrix.bits; bit++) {
            for (int lane = 0; lane < LANES; lane++) {
                qog_oscillator one =
                    qog_oscillator_start(from->state, from->key, bit, first + lane);
                self->bits[bit].x[lane] = one.x;
                self->bits[bit].y[lane] = one.y;
                self->bits[bit].p[lane] = one.p;
            }
            send_signals(own, self, bit, self->signals[0]);
        }
    }
    return QOG_OK;
}

static qog_status step(qog_swarm *swarm, const float *shares, int count) {
    own_swarm *own = swarm->own;
    own->shares = shares;
    own->count = count;
    qog_cpu_share(swarm->space->threads, own->flock_count, step_flock, own);
    return QOG_OK;
}

static qog_status read_swarm(qog_swarm *swarm, float *places, uint8_t *states) {
    const own_swarm *own = swarm->own;
    int64_t bits = own->matrix.bits;
    for (int64_t replica = 0; replica < swarm->count; replica++) {
        const oscillators *all = own->flocks[replica / LANES].bits;
        for (int64_t bit = 0; places && bit < bits; bit++)
            places[replica * bits + bit] = all[bit].x[replica % LANES];
        for (int64_t bit = 0; states && bit < bits; bit++)
            states[replica * bits + bit] = all[bit].x[replica % LANES] > 0;
    }
    return QOG_OK;
}

const qog_swarm_ops qog_cpu_swarm = {suggest, create, destroy, start, step, read_swarm};
