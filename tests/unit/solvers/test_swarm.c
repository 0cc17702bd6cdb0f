/* An engine's steps of simulated bifurcation, against the equations written out plainly. */
#include "fail.h"
#include "swarm.h"
#include "test_engine.h"

#include <math.h>
#include <string.h>

enum { STEPS = 12 };

typedef struct trial {
    qog_test_shape shape;
    bool sparse;
    qog_dtype dtype;
    int64_t replicas;
} trial;

typedef struct pair {
    qog_test_qubo qubo;
    qog_swarm swarm;
    qog_drive *drives;
    qog_gait *gaits;
    float *x, *read; /* the engine's places before and after a step */
    double *y, *p;   /* the reference's */
    int64_t walls, compared;
} pair;

static void create_pair(trial setting, pair *self) {
    qog_test_qubo *qubo = &self->qubo;
    *qubo = qog_test_qubo_random(setting.shape, 3);
    qog_test_qubo_place(qubo, ENGINE, setting.sparse, setting.dtype);
    int64_t bits = qubo->bits, all = bits * setting.replicas;
    self->swarm = (qog_swarm){.space = &qubo->space, .count = setting.replicas, .levels = 127};
    self->drives = qog_test_qubo_allocate(qubo, bits, sizeof *self->drives);
    self->gaits = qog_test_qubo_allocate(qubo, setting.replicas, sizeof *self->gaits);
    self->x = qog_test_qubo_allocate(qubo, all, sizeof(float));
    self->read = qog_test_qubo_allocate(qubo, all, sizeof(float));
    self->y = qog_test_qubo_allocate(qubo, all, sizeof(double));
    self->p = qog_test_qubo_allocate(qubo, all, sizeof(double));
    double norm =
        setting.shape.most * setting.shape.unit * sqrt(1 + (double)bits * setting.shape.share);
    for (int64_t bit = 0; bit < bits; bit++)
        self->drives[bit] = (qog_drive){(1 + qog_test_uniform(1, (uint64_t)bit)) / 127 / norm,
                                        0.4 * qog_test_uniform(2, (uint64_t)bit) - 0.2};
    /* Ballistic, discrete and generalised in turn. */
    for (int64_t r = 0; r < setting.replicas; r++)
        self->gaits[r] = (qog_gait){(float)(0.5 + 0.7 * qog_test_uniform(3, (uint64_t)r)),
                                    (float)(0.5 + qog_test_uniform(4, (uint64_t)r)),
                                    r % 3 == 2 ? 0.4F : 0, (float)(r % 3 == 1)};
    QOG_ASSERT_OK(ENGINE->swarm->create(&self->swarm, self->drives));
}

/* Speeds cannot be read, but a step with no pull and no spring shows them as they start. */
static void start_pair(pair *self, const uint8_t *state) {
    int64_t bits = self->qubo.bits;
    qog_gait *coasting = qog_test_qubo_allocate(&self->qubo, self->swarm.count, sizeof *coasting);
    for (int64_t r = 0; r < self->swarm.count; r++)
        coasting[r].step = 1;
    QOG_ASSERT_OK(ENGINE->swarm->start(&self->swarm, &(qog_swarm_start){coasting, state, 9}));
    QOG_ASSERT_OK(ENGINE->swarm->step(&self->swarm, &(float){1}, 1));
    QOG_ASSERT_OK(ENGINE->swarm->read(&self->swarm, self->read, NULL));
    QOG_ASSERT_OK(ENGINE->swarm->start(&self->swarm, &(qog_swarm_start){self->gaits, state, 9}));
    QOG_ASSERT_OK(ENGINE->swarm->read(&self->swarm, self->x, NULL));
    for (int64_t at = 0; at < bits * self->swarm.count; at++) {
        double middle = state ? state[at % bits] - 0.5 : 0;
        assert_true(fabs(self->x[at] - middle) < 0.1001);
        self->y[at] = (double)self->read[at] - self->x[at];
        self->p[at] = state ? 0.6 : 1;
    }
}

static double pull_on(const pair *self, int64_t r, int64_t bit) {
    const qog_test_qubo *qubo = &self->qubo;
    double product = 0;
    for (int64_t k = qubo->row_start[bit]; k < qubo->row_start[bit + 1]; k++) {
        float x = self->x[r * qubo->bits + qubo->column[k]];
        double signal = self->gaits[r].discrete != 0 ? copysignf(127, x) : roundf(x * 127);
        product += qubo->coupling[k] * signal;
    }
    return self->drives[bit].gain * product + self->drives[bit].bias;
}

/* The motion is chaotic, so each step starts from the engine's own places. */
static void step_pair(pair *self, float share) {
    int64_t bits = self->qubo.bits, all = bits * self->swarm.count;
    QOG_ASSERT_OK(ENGINE->swarm->step(&self->swarm, &share, 1));
    QOG_ASSERT_OK(ENGINE->swarm->read(&self->swarm, self->read, NULL));
    for (int64_t at = 0; at < all; at++) {
        qog_gait gait = self->gaits[at / bits];
        double x = self->x[at];
        self->p[at] -= (1 - gait.chaos * x * x) * self->p[at] * share;
        self->y[at] -=
            gait.step * (self->p[at] * x + gait.strength * pull_on(self, at / bits, at % bits));
        x += gait.step * self->y[at];
        if (!(fabs(fmax(fmin(x, 1), -1) - self->read[at]) < 2e-5))
            QOG_TEST_FAIL("%s, %d bits: bit %d of replica %d is at %.7f, not %.7f",
                          qog_dtype_name(self->qubo.space.matrix.dtype), (int)bits,
                          (int)(at % bits), (int)(at / bits), self->read[at], x);
        if (fabsf(self->read[at]) == 1) {
            self->y[at] = 0;
            self->walls++;
        }
        self->compared++;
    }
    memcpy(self->x, self->read, (size_t)all * sizeof *self->x);
}

static void run_trial(trial setting) {
    pair self = {0};
    create_pair(setting, &self);
    int64_t bits = self.qubo.bits, all = bits * setting.replicas;
    uint8_t *states = qog_test_qubo_allocate(&self.qubo, all, 1);
    float shares[STEPS];
    for (int warm = 1; warm >= 0; warm--) {
        for (int64_t bit = 0; bit < bits; bit++)
            states[bit] = bit % 3 == 0;
        start_pair(&self, warm ? states : NULL);
        for (int k = 0; k < STEPS; k++)
            step_pair(&self, shares[k] = 1.0F / (float)(STEPS - k));
    }
    assert_true(self.walls > 0 && self.walls < self.compared);

    /* The same steps in one call. */
    QOG_ASSERT_OK(ENGINE->swarm->start(&self.swarm, &(qog_swarm_start){self.gaits, NULL, 9}));
    QOG_ASSERT_OK(ENGINE->swarm->step(&self.swarm, shares, STEPS));
    QOG_ASSERT_OK(ENGINE->swarm->read(&self.swarm, self.read, states));
    assert_memory_equal(self.read, self.x, (size_t)all * sizeof *self.x);
    for (int64_t at = 0; at < all; at++)
        assert_int_equal(states[at], self.x[at] > 0);
    ENGINE->swarm->destroy(&self.swarm);
    qog_test_qubo_free(&self.qubo);
}

static void steps_follow_the_equations_in_every_type(void **unused) {
    (void)unused;
    static const struct {
        qog_dtype dtype;
        double most, unit;
    } types[] = {{QOG_I8, 127, 1},         {QOG_I16, 32767, 1},   {QOG_I32, 2e9, 1},
                 {QOG_I64, 1e15, 1},       {QOG_F16, 2048, 0.25}, {QOG_F32, 1e7, 0x1p-30},
                 {QOG_F64, 1e15, 0x1p-600}};
    for (size_t k = 0; k < 2 * QOG_COUNT(types); k++) {
        qog_test_shape shape = {70, 70, 0.6, types[k / 2].most, types[k / 2].unit};
        run_trial((trial){shape, k % 2, types[k / 2].dtype, 5});
    }
}

static void steps_follow_the_equations_at_any_size(void **unused) {
    (void)unused;
    for (int sparse = 0; sparse < 2; sparse++) {
        run_trial((trial){{1, 1, 0, 9, 1}, sparse, QOG_I8, 33});
        run_trial((trial){{301, 301, 0.3, 127, 1}, sparse, QOG_I8, 17});
        run_trial((trial){{33, 33, 0.3, 9, 1}, sparse, QOG_I8, 131});
    }
}

int test_swarm(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_follow_the_equations_in_every_type),
        cmocka_unit_test(steps_follow_the_equations_at_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
