/* One dense sweep of a spin glass, averaged over an anneal, beside one bare product of its shape.
 *
 * It drives the solvers' engine itself, since a search's time also holds its evaluations. */
#include "bench.h"
#include "sweep_gemm.h"

#include "clock.h"
#include "descent.h"
#include "metropolis.h"
#include "schedule.h"

#include <math.h>
#include <stdio.h>

enum {
    GOAL_BITS = 32768,
    CPU_SHRINK = 32,
    SWEEPS = 200,
    CHECKED_SWEEPS = 2,
    CHECKED_REPLICAS = 2,
    BAND_ROWS = 256
};

typedef struct setting {
    int64_t replicas;
    int slices;
    double goal; /* seconds, on a Hopper GPU at GOAL_BITS */
} setting;

typedef struct trial {
    qog_view *view;
    qog_workspace space;
    qog_landscape landscape;
    qog_descent descent;
    qog_replicas replicas;
    qog_sweep sweeps[SWEEPS];
    qog_arena *arena;
} trial;

static const qog_restart RANDOM_START = {.key = 1, .chance = UINT32_C(1) << 31};

static qog_status make_glass(problem *made, int64_t bits) {
    char source[160];
    snprintf(source, sizeof source,
             "spin s[%lld]\n"
             "minimize sum(i, j where i < j) (2 * floor(2 * random(1, i, j)) - 1) * s[i] * s[j]\n",
             (long long)bits);
    return qog_recipe_create(source, "a spin glass", &made->recipe);
}

static qog_status open_trial(trial *self, const setting *chosen) {
    const qog_view_info *info = qog_view_describe(self->view);
    const qog_engine *engine = &qog_cpu_engine;
#ifdef QOG_HAVE_CUDA
    engine = info->device >= 0 ? &qog_cuda_engine : engine;
#endif
    self->space = (qog_workspace){.matrix = {.bits = info->geometry->bits,
                                             .dtype = info->geometry->dtype,
                                             .values = info->values,
                                             .h = info->h,
                                             .stride = info->geometry->strides[0]},
                                  .device = info->device};
    QOG_TRY(engine->open(&self->space));
    self->space.engine = engine;
    QOG_TRY(qog_landscape_survey(&self->space, &self->landscape));
    self->replicas = (qog_replicas){.space = &self->space,
                                    .type = self->landscape.type,
                                    .count = chosen->replicas,
                                    .slices = chosen->slices};
    QOG_TRY(engine->choose_sweeper(&self->replicas));
    return self->replicas.sweeper->create(&self->replicas);
}

static void close_trial(trial *self) {
    if (self->replicas.sweeper)
        self->replicas.sweeper->destroy(&self->replicas);
    qog_descent_free(&self->descent);
    qog_landscape_free(&self->landscape);
    if (self->space.engine)
        self->space.engine->close(&self->space);
    qog_view_release(self->view);
}

/* The schedule that `sa` would take, from a quenched state. */
static qog_status plan_anneal(trial *self) {
    const qog_sweeper *sweeper = self->replicas.sweeper;
    uint8_t *state = qog_arena_allocate(self->arena, (size_t)self->landscape.bits, 1);
    if (!state)
        return QOG_NO_MEMORY();
    QOG_TRY(sweeper->restart(&self->replicas, &RANDOM_START));
    QOG_TRY(sweeper->sweep(&self->replicas, self->sweeps, SWEEPS / 4));
    QOG_TRY(sweeper->read_state(&self->replicas, false, 0, state));
    QOG_TRY(qog_descent_create(&self->space, &self->landscape, NULL, &self->descent));
    QOG_TRY(qog_descent_run(&self->descent, state, INFINITY));
    qog_schedule schedule =
        qog_schedule_derive(&self->landscape, self->descent.state, self->descent.field);
    for (int k = 0; k < SWEEPS; k++)
        self->sweeps[k] =
            (qog_sweep){.temperature = qog_schedule_temperature(&schedule, (k + 0.5) / SWEEPS),
                        .key = qog_word_mix((uint32_t)k + 2)};
    return QOG_OK;
}

/* Sums each field anew, from a row that is read from the view. */
static qog_status sweep_plainly(const trial *self, qog_sweep sweep, const int64_t *replicas,
                                uint8_t *states, int8_t *band) {
    int64_t bits = self->space.matrix.bits, stride = self->space.matrix.stride;
    for (int64_t bit = 0; bit < bits; bit++) {
        int64_t rows = bits - bit < BAND_ROWS ? bits - bit : BAND_ROWS;
        if (bit % BAND_ROWS == 0)
            QOG_TRY(qog_view_read(self->view, bit * stride, (size_t)(rows * stride), band));
        const int8_t *row = band + bit % BAND_ROWS * stride;
        for (int k = 0; k < CHECKED_REPLICAS; k++) {
            uint8_t *state = states + k * bits;
            int32_t field = (int32_t)self->landscape.h[bit];
            for (int64_t other = 0; other < bits; other++)
                field += row[other] * state[other];
            float cost = (float)(state[bit] ? -field : field);
            state[bit] ^= cost < QOG_THRESHOLD(float, sweep, 1, bit, replicas[k], 0);
        }
    }
    return QOG_OK;
}

/* The first replica and the last must make exactly the flips of a sequential sweep. */
static qog_status check_flips(trial *self) {
    int64_t bits = self->landscape.bits, replicas[] = {0, self->replicas.count - 1};
    uint8_t *states = qog_arena_allocate(self->arena, (size_t)self->space.matrix.stride,
                                         CHECKED_REPLICAS + BAND_ROWS);
    if (!states)
        return QOG_NO_MEMORY();
    uint8_t *room = states + CHECKED_REPLICAS * bits;
    for (int64_t at = 0; at < CHECKED_REPLICAS * bits; at++)
        states[at] = QOG_RESTART_SETS(RANDOM_START, at % bits, replicas[at / bits]);
    const qog_sweep *sweeps = self->sweeps + SWEEPS / 4;
    for (int k = 0; k < CHECKED_SWEEPS; k++)
        QOG_TRY(sweep_plainly(self, sweeps[k], replicas, states, (int8_t *)room));

    QOG_TRY(self->replicas.sweeper->restart(&self->replicas, &RANDOM_START));
    QOG_TRY(self->replicas.sweeper->sweep(&self->replicas, sweeps, CHECKED_SWEEPS));
    for (int k = 0; k < CHECKED_REPLICAS; k++) {
        QOG_TRY(self->replicas.sweeper->read_state(&self->replicas, false, replicas[k], room));
        if (memcmp(room, states + k * bits, (size_t)bits) != 0)
            return QOG_FAIL(QOG_FAILED,
                            "replica %lld differs from a sequential sweep; please report this",
                            (long long)replicas[k]);
    }
    return QOG_OK;
}

static qog_status time_anneal(void *context, double *spans) {
    trial *self = context;
    QOG_TRY(self->replicas.sweeper->restart(&self->replicas, &RANDOM_START));
    double began = qog_clock_seconds();
    QOG_TRY(self->replicas.sweeper->sweep(&self->replicas, self->sweeps, SWEEPS));
    spans[0] = (qog_clock_seconds() - began) / SWEEPS;
    return QOG_OK;
}

static qog_status report_trial(trial *self, const setting *chosen, int64_t runs) {
    double seconds[MOST_SPANS], bits = (double)self->landscape.bits;
    QOG_TRY(measure(runs < 3 ? runs : 3, time_anneal, self, seconds));
    report_figure("replicas", (double)chosen->replicas);
    if (self->space.device >= 0 && bits == GOAL_BITS && chosen->goal > 0)
        report_goal("sweep_seconds", seconds[0], GOAL_AT_MOST, chosen->goal);
    else
        report_figure("sweep_seconds", seconds[0]);
    report_figure("visits_per_second", round(bits * (double)chosen->replicas / seconds[0]));
#ifdef QOG_HAVE_CUDA
    double bare = 0;
    if (self->space.device >= 0)
        QOG_TRY(time_bare_gemm(&self->space.matrix, chosen->replicas, &bare));
    if (bare > 0) {
        report_figure("bare_gemm_seconds", bare);
        report_figure("over_gemm_ratio", seconds[0] / bare);
    }
#endif
    return QOG_OK;
}

static qog_status run_sweeps(bench *context, const bench_case *item, problem *made) {
    bool on_cpu = context->plain == &cpu_baseline;
    int64_t bits = case_bits(context, item);
    QOG_TRY(
        make_glass(made, on_cpu && bits > GOAL_BITS / CPU_SHRINK ? GOAL_BITS / CPU_SHRINK : bits));
    qog_view_options options = case_options(item);
    trial self = {.arena = &made->arena};
    qog_model *model;
    QOG_TRY(qog_model_build(context->server, made->recipe, NULL, &options, &model, &self.view));
    report_view(qog_view_describe(self.view)->geometry, &options);
    qog_status status = open_trial(&self, item->detail);
    if (status == QOG_OK)
        status = plan_anneal(&self);
    if (status == QOG_OK)
        status = check_flips(&self);
    if (status == QOG_OK)
        status = report_trial(&self, item->detail, context->runs);
    close_trial(&self);
    qog_model_close(model);
    return status;
}

#define SWEEP_CASE(name, bits, ...)                                                       \
    {                                                                                     \
        name, run_sweeps, NULL, QOG_SYMMETRIC, QOG_I8, bits, .detail = &(const setting) { \
            __VA_ARGS__                                                                   \
        }                                                                                 \
    }

const bench_case sweep_cases[] = {
    SWEEP_CASE("sweep-32", GOAL_BITS, 32, 1, 2.5e-3),
    SWEEP_CASE("sweep-128", GOAL_BITS, 128, 1, 2.5e-3),
    SWEEP_CASE("sweep-512", GOAL_BITS, 512, 1, 4e-3),
    SWEEP_CASE("sweep-slices", GOAL_BITS, 128, 16, 2.5e-3),
    SWEEP_CASE("sweep-large", 65536, 128, 1, 0),
    SWEEP_CASE("sweep-2000", 2000, 1024, 1, 0),
    SWEEP_CASE("sweep-200", 200, 2048, 1, 0),
    {0},
};
