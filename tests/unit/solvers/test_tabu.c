/* Tabu chains make exactly the moves of a plain search that sums every field afresh. */
#include "fail.h"
#include "qubo.h"
#include "tabu_rules.h"
#include "target.h"

enum { CHAINS = 3 };

/* It takes only its random draws from tabu_rules.h. */
typedef struct plain {
    const qog_test_qubo *qubo;
    uint32_t chain;
    uint8_t *state, *best_state;
    int *free_from;
    double energy, best;
} plain;

static void note_best(plain *self, bool always) {
    self->energy = qog_test_qubo_energy(self->qubo, self->state);
    if (always || self->energy < self->best) {
        self->best = self->energy;
        memcpy(self->best_state, self->state, (size_t)self->qubo->bits);
    }
}

static void plain_begin(plain *self, const qog_tabu_round *round) {
    const uint8_t *kept = round->start == QOG_TABU_GIVEN ? round->state : self->best_state;
    for (uint32_t bit = 0; bit < self->qubo->bits; bit++) {
        self->state[bit] = (uint8_t)qog_tabu_shake(round, self->chain, bit, kept[bit]);
        self->free_from[bit] = 0;
    }
    note_best(self, round->start != QOG_TABU_OWN);
}

static void plain_step(plain *self, const qog_tabu_job *job, int step) {
    uint32_t word = qog_tabu_word(job, self->chain, step), chosen = 0;
    double least = INFINITY;
    for (uint32_t bit = 0; bit < self->qubo->bits; bit++) {
        double cost =
            (1 - 2 * self->state[bit]) * qog_test_qubo_field(self->qubo, self->state, bit);
        bool allowed = step >= self->free_from[bit] || self->energy + cost < self->best;
        if (allowed && (cost < least || (cost == least && (bit ^ word) < (chosen ^ word)))) {
            least = cost;
            chosen = bit;
        }
    }
    assert_true(isfinite(least));
    self->state[chosen] ^= 1;
    double longest = qog_tabu_longest_rest(job, self->chain);
    self->free_from[chosen] = step + 1 + (int)ceil((word + 0.5) * 0x1p-32 * longest);
    note_best(self, false);
}

static void expect_same_bests(qog_tabu *tabu, const plain *plains, uint8_t *state) {
    double energies[CHAINS];
    QOG_ASSERT_OK(qog_test_on.tabu->read_energies(tabu, energies));
    for (int chain = 0; chain < CHAINS; chain++) {
        if (energies[chain] != plains[chain].best)
            QOG_TEST_FAIL("chain %d of %d bits in %s reached %.17g, not %.17g", chain,
                          (int)tabu->space->matrix.bits, qog_dtype_name(tabu->space->matrix.dtype),
                          energies[chain], plains[chain].best);
        QOG_ASSERT_OK(qog_test_on.tabu->read_state(tabu, chain, state));
        assert_memory_equal(state, plains[chain].best_state, (size_t)tabu->space->matrix.bits);
    }
}

/* A round of each kind, in batches of growing length. */
static void compare(qog_test_shape shape, bool sparse, qog_dtype dtype, qog_field_type type,
                    int steps) {
    qog_test_folder();
    qog_test_qubo qubo = qog_test_qubo_random(shape, (uint64_t)dtype);
    qog_test_qubo_place(&qubo, ENGINE, sparse, dtype);
    qog_tabu tabu = {&qubo.space, type, CHAINS, NULL};
    QOG_ASSERT_OK(qog_test_on.tabu->create(&tabu));
    plain plains[CHAINS];
    for (uint32_t chain = 0; chain < CHAINS; chain++)
        plains[chain] = (plain){.qubo = &qubo,
                                .chain = chain,
                                .state = qog_test_qubo_allocate(&qubo, qubo.bits, 1),
                                .best_state = qog_test_qubo_allocate(&qubo, qubo.bits, 1),
                                .free_from = qog_test_qubo_allocate(&qubo, qubo.bits, sizeof(int))};
    uint8_t *state = qog_test_qubo_allocate(&qubo, qubo.bits, 1);
    const qog_tabu_start starts[] = {QOG_TABU_AFRESH, QOG_TABU_OWN, QOG_TABU_GIVEN};
    for (uint32_t k = 0; k < QOG_COUNT(starts); k++) {
        qog_tabu_job job = {.matrix.bits = qubo.bits,
                            .round = {starts[k], state, qog_word_mix(k + 1), 0x60000000}};
        QOG_ASSERT_OK(qog_test_on.tabu->begin(&tabu, &job.round));
        for (int chain = 0; chain < CHAINS; chain++)
            plain_begin(&plains[chain], &job.round);
        for (int step = 0; step < steps; step += step + 1) {
            expect_same_bests(&tabu, plains, state);
            QOG_ASSERT_OK(qog_test_on.tabu->step(&tabu, step + 1));
            for (int made = 0; made < CHAINS * (step + 1); made++)
                plain_step(&plains[made % CHAINS], &job, step + made / CHAINS);
        }
        expect_same_bests(&tabu, plains, state);
    }
    qog_test_on.tabu->destroy(&tabu);
    qog_test_qubo_free(&qubo);
}

static void the_moves_are_the_plain_ones_in_every_layout_and_type(void **unused) {
    (void)unused;
    const struct {
        qog_dtype dtype;
        qog_field_type type;
        double most, unit;
    } cases[] = {{QOG_I8, QOG_FIELD_I16, 1, 1},       {QOG_I8, QOG_FIELD_I16, 127, 1},
                 {QOG_I16, QOG_FIELD_I32, 30000, 1},  {QOG_I32, QOG_FIELD_I32, 2, 1e7},
                 {QOG_I64, QOG_FIELD_F64, 1000, 1e8}, {QOG_F16, QOG_FIELD_F64, 100, 0.25},
                 {QOG_F32, QOG_FIELD_I16, 3, 1},      {QOG_F64, QOG_FIELD_F64, 2, 0x1p-60}};
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        for (int sparse = 0; sparse < 2; sparse++)
            compare((qog_test_shape){150, 150, 0.1, cases[k].most, cases[k].unit}, sparse,
                    cases[k].dtype, cases[k].type, 255);
    }
}

static void the_moves_are_the_plain_ones_at_sizes_around_a_vector(void **unused) {
    (void)unused;
    const int64_t sizes[] = {1, 2, 3, 31, 32, 33, 64, 65};
    for (size_t k = 0; k < QOG_COUNT(sizes); k++)
        compare((qog_test_shape){sizes[k], sizes[k], 0.8, 9, 1}, k % 2, QOG_I8, QOG_FIELD_I16, 127);
}

/* Past one warp, past shared memory, and past the bits that a narrow bid can name. */
static void the_moves_are_the_plain_ones_when_bits_are_many(void **unused) {
    (void)unused;
    compare((qog_test_shape){2100, 3, 0.7, 9, 1}, false, QOG_I8, QOG_FIELD_I16, 31);
    compare((qog_test_shape){2100, 3, 0.7, 9, 0.5}, true, QOG_F32, QOG_FIELD_F64, 31);
    compare((qog_test_shape){32768, 1, 0.7, 9, 1}, true, QOG_I8, QOG_FIELD_I16, 7);
    compare((qog_test_shape){32769, 1, 0.7, 9, 1}, true, QOG_I8, QOG_FIELD_I16, 7);
}

static void the_moves_are_the_plain_ones_in_every_launch_shape(void **unused) {
    (void)unused;
    for (int shape = 0; shape < 6; shape++) {
        setenv("QOG_DEBUG_SHAPE", qog_test_format("%d", shape), 1);
        compare((qog_test_shape){2101, 9, 0.3, 9, 1}, shape % 2, QOG_I8, QOG_FIELD_I16, 31);
        compare((qog_test_shape){2101, 9, 0.3, 9, 1}, !(shape % 2), QOG_I8, QOG_FIELD_I32, 31);
    }
    unsetenv("QOG_DEBUG_SHAPE");
}

int main(void) {
    if (DEVICE >= 0 && !qog_test_has_gpu())
        return QOG_TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_moves_are_the_plain_ones_in_every_layout_and_type),
        cmocka_unit_test(the_moves_are_the_plain_ones_at_sizes_around_a_vector),
        cmocka_unit_test(the_moves_are_the_plain_ones_when_bits_are_many),
        cmocka_unit_test(the_moves_are_the_plain_ones_in_every_launch_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
