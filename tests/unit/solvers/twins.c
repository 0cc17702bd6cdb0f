/* A sweeper's replicas beside those of a plain sequential sweep. */
#include "twins.h"

#include "colouring.h"
#include "fail.h"
#include "metropolis.h"

#include <math.h>

typedef struct twins {
    qog_test_qubo qubo;
    qog_replicas replicas;
    const char *name;
    uint8_t *states[2], *read; /* present, then best */
    double *energies[2], *read_energies;
    float *factors;
    qog_colouring colouring; /* of a matrix that is swept by colours, for its order and unit */
    int64_t flips;
} twins;

/* The reference takes the order on trust, but not that it has every bit once. */
static void borrow_order(twins *self) {
    qog_test_qubo *qubo = &self->qubo;
    qog_matrix matrix = {.bits = qubo->bits,
                         .dtype = QOG_F64,
                         .values = qubo->coupling,
                         .h = qubo->h,
                         .row_start = qubo->row_start,
                         .column = qubo->column};
    QOG_ASSERT_OK(qog_colouring_create(&matrix, &self->colouring));
    bool *seen = qog_test_qubo_allocate(qubo, qubo->bits, sizeof *seen);
    for (int64_t place = 0; place < qubo->bits; place++) {
        assert_in_range(self->colouring.bit[place], 0, qubo->bits - 1);
        assert_false(seen[self->colouring.bit[place]]);
        seen[self->colouring.bit[place]] = true;
    }
}

static void create_twins(const qog_engine *engine, qog_test_trial trial, twins *self) {
    static const char *const types[] = {"i16", "i32", "f64"};
    qog_test_qubo *qubo = &self->qubo;
    qog_replicas *replicas = &self->replicas;
    qog_test_qubo_place(qubo, engine, trial.sparse, trial.dtype);
    replicas->space = &qubo->space;
    replicas->type = trial.type;
    replicas->count = trial.replicas;
    replicas->slices = trial.slices ? trial.slices : 1;
    self->name =
        qog_test_format("%s %s, %s fields, %d bits, %d replicas, %d slices",
                        trial.sparse ? "csr" : "symmetric", qog_dtype_name(trial.dtype),
                        types[trial.type], (int)qubo->bits, (int)trial.replicas, replicas->slices);
    if (!replicas->sweeper && trial.sparse &&
        qog_colouring_suits(qubo->bits, qubo->row_start[qubo->bits]))
        borrow_order(self);
    if (!replicas->sweeper)
        QOG_ASSERT_OK(engine->choose_sweeper(replicas));
    QOG_ASSERT_OK(replicas->sweeper->create(replicas));
    for (int best = 0; best < 2; best++) {
        self->states[best] = qog_test_qubo_allocate(qubo, trial.replicas * qubo->bits, 1);
        self->energies[best] = qog_test_qubo_allocate(qubo, trial.replicas, sizeof(double));
    }
    self->read = qog_test_qubo_allocate(qubo, qubo->bits, 1);
    self->read_energies = qog_test_qubo_allocate(qubo, trial.replicas, sizeof(double));
    self->factors = qog_test_qubo_allocate(qubo, trial.replicas, sizeof(float));
    for (int64_t r = 0; r < trial.replicas; r++)
        self->factors[r] = 1;
}

static void compare(twins *self, const char *after) {
    int64_t bits = self->qubo.bits;
    for (int best = 0; best < 2; best++) {
        const char *which = best ? "best" : "present";
        QOG_ASSERT_OK(
            self->replicas.sweeper->read_energies(&self->replicas, best, self->read_energies));
        for (int64_t r = 0; r < self->replicas.count; r++) {
            QOG_ASSERT_OK(self->replicas.sweeper->read_state(&self->replicas, best, r, self->read));
            for (int64_t bit = 0; bit < bits; bit++) {
                if (self->read[bit] != self->states[best][r * bits + bit])
                    QOG_TEST_FAIL("%s, after %s: the %s state of replica %d first differs at bit "
                                  "%d, which is %d",
                                  self->name, after, which, (int)r, (int)bit, self->read[bit]);
            }
            if (self->read_energies[r] != self->energies[best][r])
                QOG_TEST_FAIL("%s, after %s: the %s energy of replica %d is %.17g, not %.17g",
                              self->name, after, which, (int)r, self->read_energies[r],
                              self->energies[best][r]);
        }
    }
}

static void note_energy(twins *self, int64_t r, bool restarted) {
    int64_t bits = self->qubo.bits;
    self->energies[0][r] = qog_test_qubo_energy(&self->qubo, self->states[0] + r * bits);
    if (restarted || self->energies[0][r] < self->energies[1][r]) {
        self->energies[1][r] = self->energies[0][r];
        memcpy(self->states[1] + r * bits, self->states[0] + r * bits, (size_t)bits);
    }
}

static void restart_both(twins *self, qog_restart restart, const char *what) {
    int64_t bits = self->qubo.bits;
    for (int64_t r = 0; r < self->replicas.count; r++) {
        for (int64_t bit = 0; bit < bits; bit++)
            self->states[0][r * bits + bit] = QOG_RESTART_SETS(restart, bit, r);
        note_energy(self, r, true);
    }
    QOG_ASSERT_OK(self->replicas.sweeper->restart(&self->replicas, &restart));
    compare(self, what);
}

/* 2 K s (s_up + s_down), in spins. */
static float weigh_bonds(const twins *self, float bond, int64_t r, int64_t bit) {
    int64_t slices = self->replicas.slices, first = r / slices * slices, bits = self->qubo.bits;
    int up = 2 * self->states[0][(first + (r + 1) % slices) * bits + bit] - 1;
    int down = 2 * self->states[0][(first + (r + slices - 1) % slices) * bits + bit] - 1;
    int spin = 2 * self->states[0][r * bits + bit] - 1;
    return slices == 1 ? 0 : 2 * bond * (float)(spin * (up + down));
}

static bool decide(const twins *self, qog_sweep sweep, int64_t r, int64_t place, double cost,
                   float bonds) {
    float factor = self->factors[r];
    if (self->colouring.bit) {
        int slices = self->replicas.slices;
        uint32_t word = QOG_PACK_WORD(sweep.key, place, r / slices, r % slices);
        float heat = (float)(sweep.temperature / self->colouring.unit) * factor;
        return (float)(cost / self->colouring.unit) <
               heat * (qog_word_to_pack_allowance(word) - bonds);
    }
    return self->replicas.type == QOG_FIELD_F64
               ? cost < QOG_THRESHOLD(double, sweep, factor, place, r, bonds)
               : (float)cost < QOG_THRESHOLD(float, sweep, factor, place, r, bonds);
}

static void sweep_plainly(twins *self, qog_sweep sweep, int64_t r) {
    uint8_t *state = self->states[0] + r * self->qubo.bits;
    for (int64_t place = 0; place < self->qubo.bits; place++) {
        int64_t bit = self->colouring.bit ? self->colouring.bit[place] : place;
        double cost = (state[bit] ? -1 : 1) * qog_test_qubo_field(&self->qubo, state, bit);
        bool flip = decide(self, sweep, r, place, cost, weigh_bonds(self, sweep.bond, r, bit));
        state[bit] ^= flip;
        self->flips += flip;
    }
    note_energy(self, r, false);
}

static void sweep_both(twins *self, const qog_sweep *sweeps, int count, const char *what) {
    for (int k = 0; k < count; k++) {
        for (int parity = 0; parity < 2; parity++) {
            for (int64_t r = parity; r < self->replicas.count; r += 2)
                sweep_plainly(self, sweeps[k], r);
        }
    }
    QOG_ASSERT_OK(self->replicas.sweeper->sweep(&self->replicas, sweeps, count));
    compare(self, what);
}

static void temper_both(twins *self) {
    for (int64_t r = 0; r < self->replicas.count; r++)
        self->factors[r] = (float)(0.1 + 2 * qog_test_uniform(11, (uint64_t)r));
    QOG_ASSERT_OK(self->replicas.sweeper->temper(&self->replicas, self->factors));
}

/* Every third replica lives on, and the others become copies of those. */
static void copy_both(twins *self) {
    int64_t count = self->replicas.count, bits = self->qubo.bits, kept = (count + 2) / 3;
    int32_t *sources = qog_test_qubo_allocate(&self->qubo, count, sizeof *sources);
    for (int64_t r = 0; r < count; r++) {
        int64_t drawn = (int64_t)(qog_test_uniform(12, (uint64_t)r) * (double)kept);
        sources[r] = (int32_t)(r % 3 ? 3 * drawn : r);
        memmove(self->states[0] + r * bits, self->states[0] + sources[r] * bits, (size_t)bits);
        self->energies[0][r] = self->energies[0][sources[r]];
    }
    QOG_ASSERT_OK(self->replicas.sweeper->copy(&self->replicas, sources));
    compare(self, "copying");
}

/* Each step adds one thing that can go wrong. */
void qog_test_trial_run_on(const qog_engine *engine, const qog_sweeper *sweeper,
                           qog_test_trial trial, qog_test_qubo qubo) {
    twins self = {.qubo = qubo, .replicas.sweeper = sweeper};
    create_twins(engine, trial, &self);
    double hot = 2 * trial.shape.most * trial.shape.unit;
    uint8_t *given = qog_test_qubo_allocate(&self.qubo, qubo.bits + 2 * trial.replicas, 1);
    restart_both(&self, (qog_restart){.state = given}, "a restart at zeros");
    for (int64_t bit = 0; bit < qubo.bits + 2 * trial.replicas; bit += 3)
        given[bit] = 1;
    restart_both(&self, (qog_restart){.state = given, .stride = 2}, "a restart at given states");
    sweep_both(&self, &(qog_sweep){0}, 1, "a sweep at temperature 0");
    restart_both(&self, (qog_restart){.key = 77, .chance = 0x60000000}, "a random restart");
    sweep_both(&self, &(qog_sweep){hot, 1, 0.1F}, 1, "a hot sweep");
    const qog_sweep batch[] = {
        {hot / 2, 0xfffffff0, 0.3F}, {hot / 8, 3, 1.7F}, {0, 4, 1}, {4 * hot, 5, 0}};
    sweep_both(&self, batch, QOG_COUNT(batch), "a batch that cools and then heats");
    temper_both(&self);
    copy_both(&self);
    sweep_both(&self, batch, 2, "sweeps of copies, each with a factor");
    assert_true(self.flips > 0);
    self.replicas.sweeper->destroy(&self.replicas);
    qog_colouring_free(&self.colouring);
    qog_test_qubo_free(&self.qubo);
}

void qog_test_trial_run(const qog_engine *engine, const qog_sweeper *sweeper,
                        qog_test_trial trial) {
    qog_test_trial_run_on(engine, sweeper, trial, qog_test_qubo_random(trial.shape, 5));
}
