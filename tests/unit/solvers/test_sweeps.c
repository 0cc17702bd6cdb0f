/* An engine's sweeps, against a plain sequential sweep that recomputes every field. */
#include "fail.h"
#include "metropolis.h"
#include "test_engine.h"

#include <math.h>

typedef struct trial {
    qog_test_shape shape;
    bool sparse;
    qog_dtype dtype;
    qog_field_type type;
    int64_t replicas;
} trial;

/* The engine's replicas, and beside them the reference's. */
typedef struct twins {
    qog_test_qubo qubo;
    qog_replicas replicas;
    const char *name;
    uint8_t *states[2], *read; /* present, then best */
    double *energies[2], *read_energies;
    int64_t flips;
} twins;

static void create_twins(trial setting, twins *self) {
    static const char *const types[] = {"i16", "i32", "f64"};
    *self = (twins){.qubo = qog_test_qubo_random(setting.shape, 5)};
    self->name =
        qog_test_format("%s %s, %s fields, %d bits, %d replicas",
                        setting.sparse ? "csr" : "symmetric", qog_dtype_name(setting.dtype),
                        types[setting.type], (int)setting.shape.bits, (int)setting.replicas);
    qog_test_qubo *qubo = &self->qubo;
    qog_test_qubo_place(qubo, ENGINE, setting.sparse, setting.dtype);
    self->replicas = (qog_replicas){&qubo->space, setting.type, setting.replicas, NULL};
    QOG_ASSERT_OK(ENGINE->create(&self->replicas));
    for (int best = 0; best < 2; best++) {
        self->states[best] = qog_test_qubo_allocate(qubo, setting.replicas * qubo->bits, 1);
        self->energies[best] = qog_test_qubo_allocate(qubo, setting.replicas, sizeof(double));
    }
    self->read = qog_test_qubo_allocate(qubo, qubo->bits, 1);
    self->read_energies = qog_test_qubo_allocate(qubo, setting.replicas, sizeof(double));
}

static void free_twins(twins *self) {
    ENGINE->destroy(&self->replicas);
    qog_test_qubo_free(&self->qubo);
}

static void compare(twins *self, const char *after) {
    int64_t bits = self->qubo.bits;
    for (int best = 0; best < 2; best++) {
        const char *which = best ? "best" : "present";
        QOG_ASSERT_OK(ENGINE->read_energies(&self->replicas, best, self->read_energies));
        for (int64_t r = 0; r < self->replicas.count; r++) {
            QOG_ASSERT_OK(ENGINE->read_state(&self->replicas, best, r, self->read));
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
    QOG_ASSERT_OK(ENGINE->restart(&self->replicas, &restart));
    compare(self, what);
}

static void sweep_plainly(twins *self, qog_sweep sweep, int64_t r) {
    uint8_t *state = self->states[0] + r * self->qubo.bits;
    for (int64_t bit = 0; bit < self->qubo.bits; bit++) {
        double cost = (state[bit] ? -1 : 1) * qog_test_qubo_field(&self->qubo, state, bit);
        bool flip = self->replicas.type == QOG_FIELD_F64
                        ? cost < QOG_THRESHOLD(double, sweep, bit, r)
                        : (float)cost < QOG_THRESHOLD(float, sweep, bit, r);
        state[bit] ^= flip;
        self->flips += flip;
    }
    note_energy(self, r, false);
}

static void sweep_both(twins *self, const qog_sweep *sweeps, int count, const char *what) {
    for (int64_t r = 0; r < self->replicas.count; r++) {
        for (int k = 0; k < count; k++)
            sweep_plainly(self, sweeps[k], r);
    }
    QOG_ASSERT_OK(ENGINE->sweep(&self->replicas, sweeps, count));
    compare(self, what);
}

/* Each step adds one thing that can go wrong. */
static void run_trial(trial setting) {
    twins self;
    create_twins(setting, &self);
    double hot = 2 * setting.shape.most * setting.shape.unit;
    uint8_t *given = qog_test_qubo_allocate(&self.qubo, self.qubo.bits, 1);
    restart_both(&self, (qog_restart){.state = given}, "a restart at zeros");
    for (int64_t bit = 0; bit < self.qubo.bits; bit += 3)
        given[bit] = 1;
    restart_both(&self, (qog_restart){.state = given}, "a restart at a given state");
    sweep_both(&self, &(qog_sweep){0}, 1, "a sweep at temperature 0");
    restart_both(&self, (qog_restart){.key = 77, .chance = 0x60000000}, "a random restart");
    sweep_both(&self, &(qog_sweep){hot, 1}, 1, "a hot sweep");
    const qog_sweep batch[] = {{hot / 2, 0xfffffff0}, {hot / 8, 3}, {0, 4}, {4 * hot, 5}};
    sweep_both(&self, batch, QOG_COUNT(batch), "a batch that cools and then heats");
    assert_true(self.flips > 0);
    free_twins(&self);
}

static void run_types(bool sparse) {
    for (int k = 0; k < 3 * QOG_AUTO; k++) {
        qog_dtype dtype = (qog_dtype)(k / 3);
        qog_field_type type = (qog_field_type)(k % 3);
        double unit = type == QOG_FIELD_F64 && dtype <= QOG_F16 ? 0.125 : 1;
        run_trial((trial){{70, 70, sparse ? 0.2 : 0.9, 100, unit}, sparse, dtype, type, 19});
    }
}

static void sparse_sweeps_are_sequential_in_every_type(void **unused) {
    (void)unused;
    run_types(true);
}

static void dense_sweeps_are_sequential_in_every_type(void **unused) {
    (void)unused;
    run_types(false);
}

static void sweeps_are_sequential_at_sizes_around_a_vector(void **unused) {
    (void)unused;
    const int64_t sizes[] = {1, 2, 31, 32, 33, 64, 65};
    for (size_t k = 0; k < 2 * QOG_COUNT(sizes); k++) {
        int64_t bits = sizes[k / 2];
        run_trial((trial){{bits, bits, 0.5, 9, 1}, k % 2, QOG_I8, QOG_FIELD_I16, 33});
    }
    run_trial((trial){{40, 40, 0, 9, 1}, true, QOG_I8, QOG_FIELD_I16, 1}); /* no couplings */
}

static void wide_fields_stay_exact(void **unused) {
    (void)unused;
    for (int sparse = 0; sparse < 2; sparse++) {
        run_trial((trial){{50, 50, 0.8, 4e7, 1}, sparse, QOG_I32, QOG_FIELD_I32, 5});
        run_trial((trial){{50, 50, 0.8, 1e12, 1}, sparse, QOG_I64, QOG_FIELD_F64, 5});
        run_trial((trial){{50, 50, 0.8, 1e6, 0x1p-600}, sparse, QOG_F64, QOG_FIELD_F64, 5});
    }
}

/* On a GPU these take blocks of 2, 4 and 16 warps. */
static void sweeps_are_sequential_when_rows_are_long(void **unused) {
    (void)unused;
    run_trial((trial){{300, 300, 0.9, 50, 1}, false, QOG_I8, QOG_FIELD_I32, 3});
    run_trial((trial){{700, 700, 0.9, 50, 0.25}, true, QOG_F32, QOG_FIELD_F64, 2});
    run_trial((trial){{2500, 2500, 0.02, 50, 1}, false, QOG_I8, QOG_FIELD_I16, 2});
}

/* On a GPU the first takes more than 48 KB of shared memory, and the others do not fit there. */
static void sweeps_are_sequential_when_bits_are_many(void **unused) {
    (void)unused;
    run_trial((trial){{12001, 3, 0.7, 50, 1}, true, QOG_I8, QOG_FIELD_I16, 3});
    run_trial((trial){{50001, 3, 0.7, 50, 1}, true, QOG_I16, QOG_FIELD_I32, 2});
    run_trial((trial){{30001, 3, 0.7, 50, 0.5}, true, QOG_F64, QOG_FIELD_F64, 2});
}

static void a_fixed_temperature_gives_boltzmann_frequencies(void **unused) {
    (void)unused;
    enum { BITS = 4, STATES = 1 << BITS, REPLICAS = 256, ROUNDS = 60, APART = 12 };
    const double temperature = 3;
    for (int sparse = 0; sparse < 2; sparse++) {
        twins self;
        create_twins((trial){{BITS, BITS, 1, 5, 1}, sparse, QOG_I8, QOG_FIELD_I16, REPLICAS},
                     &self);
        QOG_ASSERT_OK(ENGINE->restart(&self.replicas, &(qog_restart){.chance = 1U << 31}));
        double seen[STATES] = {0}, weight[STATES], total = 0, chi_square = 0;
        for (uint32_t round = 0; round < ROUNDS; round++) {
            qog_sweep sweeps[APART];
            for (uint32_t k = 0; k < APART; k++)
                sweeps[k] =
                    (qog_sweep){temperature, (uint32_t)(qog_test_uniform(round, k) * 0x1p32)};
            QOG_ASSERT_OK(ENGINE->sweep(&self.replicas, sweeps, APART));
            for (int64_t r = 0; r < REPLICAS; r++) {
                QOG_ASSERT_OK(ENGINE->read_state(&self.replicas, false, r, self.read));
                seen[self.read[0] | self.read[1] << 1 | self.read[2] << 2 | self.read[3] << 3]++;
            }
        }
        for (int word = 0; word < STATES; word++) {
            const uint8_t state[] = {word & 1, word >> 1 & 1, word >> 2 & 1, word >> 3};
            total += weight[word] = exp(-qog_test_qubo_energy(&self.qubo, state) / temperature);
        }
        for (int word = 0; word < STATES; word++) {
            double expected = weight[word] / total * REPLICAS * ROUNDS;
            chi_square += pow(seen[word] - expected, 2) / expected;
        }
        /* With 15 degrees of freedom, chance passes 45 once in ten thousand times. */
        if (!(chi_square < 45))
            QOG_TEST_FAIL("%s: chi-square is %g", self.name, chi_square);
        free_twins(&self);
    }
}

static void the_suggested_replicas_run_and_too_many_are_refused(void **unused) {
    (void)unused;
    trial setting = {{40, 40, 0.3, 9, 1}, true, QOG_I8, QOG_FIELD_I16, 1};
    twins self;
    create_twins(setting, &self);
    QOG_ASSERT_OK(ENGINE->suggest(&self.qubo.space, setting.type, &setting.replicas));
    assert_in_range(setting.replicas, 2, 100000);
    qog_replicas many = {&self.qubo.space, setting.type, INT64_C(1) << 38, NULL};
    QOG_ASSERT_STATUS(ENGINE->create(&many), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "fewer");
    ENGINE->destroy(&many);
    free_twins(&self);
    run_trial(setting);
}

int test_sweeps(void) {
    const struct CMUnitTest sweeps[] = {
        cmocka_unit_test(sparse_sweeps_are_sequential_in_every_type),
        cmocka_unit_test(dense_sweeps_are_sequential_in_every_type),
        cmocka_unit_test(sweeps_are_sequential_at_sizes_around_a_vector),
        cmocka_unit_test(wide_fields_stay_exact),
        cmocka_unit_test(a_fixed_temperature_gives_boltzmann_frequencies),
        cmocka_unit_test(the_suggested_replicas_run_and_too_many_are_refused),
        cmocka_unit_test(sweeps_are_sequential_when_rows_are_long),
        cmocka_unit_test(sweeps_are_sequential_when_bits_are_many),
    };
    return cmocka_run_group_tests(sweeps, NULL, NULL);
}
