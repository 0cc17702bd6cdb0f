/* The random numbers, the landscape, the schedule, slack and descent, on hand-made models. */
#include "colouring.h"
#include "descent.h"
#include "half.h"
#include "metropolis.h"
#include "qubo.h"
#include "resample.h"
#include "schedule.h"
#include "slack.h"

static void thresholds_follow_the_logarithm(void **unused) {
    (void)unused;
    for (uint64_t word = 0; word <= UINT32_MAX; word += word / 997 + 1) {
        double got = qog_word_to_exponential((uint32_t)word);
        assert_true(fabs(got + log((double)(word >> 1 | 1) * 0x1p-31)) < 2e-4);
        assert_true(got >= 0 && got < 22);
    }
    assert_true(qog_word_to_exponential(UINT32_MAX) == 0);
}

static void every_finite_half_is_widened_exactly(void **unused) {
    (void)unused;
    for (uint32_t half = 0; half <= UINT16_MAX; half++) {
        double value = qog_half_to_double((uint16_t)half);
        assert_true(!isfinite(value) || qog_half_widen((uint16_t)half) == value);
    }
}

static qog_field_type field_type_of(double h, double coupling) {
    qog_test_qubo qubo = qog_test_qubo_from_upper(2, (const double[]){h, coupling, 0, 0});
    qog_test_qubo_place(&qubo, &qog_cpu_engine, true, QOG_F64);
    qog_landscape landscape;
    QOG_ASSERT_OK(qog_landscape_survey(&qubo.space, &landscape));
    qog_field_type type = landscape.type;
    qog_landscape_free(&landscape);
    qog_test_qubo_free(&qubo);
    return type;
}

static void fields_get_the_narrowest_type_that_holds_them(void **unused) {
    (void)unused;
    assert_int_equal(field_type_of(-32000, -767), QOG_FIELD_I16);
    assert_int_equal(field_type_of(-32000, -768), QOG_FIELD_I32);
    assert_int_equal(field_type_of(2147483646, 1), QOG_FIELD_I32);
    assert_int_equal(field_type_of(2147483647, 1), QOG_FIELD_F64);
    assert_int_equal(field_type_of(0.5, 1), QOG_FIELD_F64);
    assert_int_equal(field_type_of(1, 0.5), QOG_FIELD_F64);
}

typedef struct walk {
    qog_test_qubo qubo;
    qog_landscape landscape;
    qog_descent descent;
} walk;

static void begin_walk(walk *self, qog_test_qubo qubo, const qog_structure *structure) {
    self->qubo = qubo;
    qog_test_qubo_place(&self->qubo, &qog_cpu_engine, false, QOG_F64);
    QOG_ASSERT_OK(qog_landscape_survey(&self->qubo.space, &self->landscape));
    QOG_ASSERT_OK(
        qog_descent_create(&self->qubo.space, &self->landscape, structure, &self->descent));
}

static void end_walk(walk *self) {
    qog_descent_free(&self->descent);
    qog_landscape_free(&self->landscape);
    qog_test_qubo_free(&self->qubo);
}

static void descent_ends_where_no_flip_helps(void **unused) {
    (void)unused;
    walk self;
    begin_walk(&self, qog_test_qubo_random((qog_test_shape){90, 90, 0.5, 99, 0.25}, 3), NULL);
    QOG_ASSERT_OK(qog_descent_run(&self.descent, (const uint8_t[90]){0}, INFINITY));
    const uint8_t *state = self.descent.state;
    assert_true(self.descent.energy < 0);
    assert_true(self.descent.energy == qog_test_qubo_energy(&self.qubo, state));
    for (int64_t bit = 0; bit < 90; bit++)
        assert_true((state[bit] ? -1 : 1) * qog_test_qubo_field(&self.qubo, state, bit) >= 0);
    end_walk(&self);
}

static qog_schedule schedule_in(double unit, double most) {
    walk self;
    begin_walk(&self, qog_test_qubo_random((qog_test_shape){200, 200, 0.1, most, unit}, 4), NULL);
    QOG_ASSERT_OK(qog_descent_run(&self.descent, (const uint8_t[200]){0}, INFINITY));
    qog_schedule schedule =
        qog_schedule_derive(&self.landscape, self.descent.state, self.descent.field);
    end_walk(&self);
    return schedule;
}

static void the_schedule_cools_and_follows_the_models_scale(void **unused) {
    (void)unused;
    qog_schedule plain = schedule_in(1, 20), tiny = schedule_in(0x1p-700, 20);
    qog_schedule huge = schedule_in(0x1p700, 20), flat = schedule_in(1, 0);
    double before = INFINITY;
    for (int step = 0; step <= 100; step++) {
        double now = qog_schedule_temperature(&plain, step / 100.0);
        assert_true(now > 0 && now < before);
        assert_true(fabs(qog_schedule_temperature(&tiny, step / 100.0) * 0x1p700 / now - 1) < 1e-9);
        assert_true(fabs(qog_schedule_temperature(&huge, step / 100.0) * 0x1p-700 / now - 1) <
                    1e-9);
        assert_true(qog_schedule_temperature(&flat, step / 100.0) == 0);
        before = now;
    }
    assert_true(qog_schedule_temperature(&plain, 0) > 10 && before < 0.5);
}

static void resampling_gives_each_replica_its_boltzmann_share(void **unused) {
    (void)unused;
    enum { COUNT = 50 };
    const double coolings[] = {1e-9, 0.3, 1e300, INFINITY};
    for (uint64_t trial = 0; trial < 40; trial++) {
        double energies[COUNT], share[COUNT], total = 0, cooling = coolings[trial % 4];
        for (uint64_t r = 0; r < COUNT; r++) {
            double above = r == trial ? 0 : floor(12 * qog_test_uniform(trial, r));
            energies[r] = above - 1e9;
            total += share[r] = above > 0 ? exp(-cooling * above) : 1;
        }
        int32_t sources[COUNT];
        int copies[COUNT] = {0};
        qog_resample(COUNT, energies, cooling, trial < 4 ? 0 : qog_test_uniform(99, trial),
                     sources);
        for (int r = 0; r < COUNT; r++) {
            assert_int_equal(sources[sources[r]], sources[r]);
            copies[sources[r]]++;
        }
        for (int r = 0; r < COUNT; r++)
            assert_true(fabs(copies[r] - COUNT * share[r] / total) < 1 + 1e-6);
    }
}

static void colours_hold_no_coupled_pair_and_keep_real_couplings_closely(void **unused) {
    (void)unused;
    qog_test_qubo qubo = qog_test_qubo_random((qog_test_shape){300, 300, 0.05, 1e9, 1e-7}, 8);
    qog_test_qubo_place(&qubo, &qog_cpu_engine, true, QOG_F64);
    qog_colouring plan;
    QOG_ASSERT_OK(qog_colouring_create(&qubo.space.matrix, &plan));
    assert_in_range(plan.colours, 3, 12);
    assert_int_equal(plan.colour_start[plan.colours], 300);
    for (int place = 0, colour = 0; place < 300; place++) {
        colour += place == plan.colour_start[colour + 1];
        int64_t at = qubo.row_start[plan.bit[place]];
        for (int k = plan.row_start[place]; k < plan.row_start[place + 1]; k++, at++) {
            int other = plan.neighbour[k];
            assert_true(other < plan.colour_start[colour] ||
                        other >= plan.colour_start[colour + 1]);
            assert_int_equal(plan.bit[other], qubo.column[at]);
            assert_true(fabs((double)plan.coupling[k] * plan.unit - qubo.coupling[at]) < 1e-12);
        }
        assert_int_equal(at, qubo.row_start[plan.bit[place] + 1]);
    }
    qog_colouring_free(&plan);
    qog_test_qubo_free(&qubo);
}

/* A knapsack: maximise the profits of items whose sizes add up to at most CAPACITY. */
enum { ITEMS = 6, SLACK_BITS = 5, BITS = ITEMS + SLACK_BITS, CAPACITY = 20, PENALTY = 100 };
static const int64_t profit[ITEMS] = {9, 4, 7, 12, 3, 8};
static const int64_t size[BITS] = {7, 3, 9, 11, 2, 6, 1, 2, 4, 8, 5};
static const qog_structure knapsack = {.bits = BITS,
                                       .bit_weight = size,
                                       .slack_count = 1,
                                       .slack_first_bit = (const int64_t[]){ITEMS},
                                       .slack_width = (const int64_t[]){SLACK_BITS},
                                       .slack_constant = (const int64_t[]){CAPACITY},
                                       .slack_start = (const int64_t[]){0, ITEMS},
                                       .term_bit = (const int64_t[]){0, 1, 2, 3, 4, 5},
                                       .term_weight = size};

static int64_t weigh(const uint8_t *state, int first, int end) {
    int64_t total = 0;
    for (int bit = first; bit < end; bit++)
        total += state[bit] * size[bit];
    return total;
}

static void spell(int word, uint8_t *state) {
    for (int bit = 0; bit < BITS; bit++)
        state[bit] = word >> bit & 1;
}

static void slack_takes_up_what_is_left(void **unused) {
    (void)unused;
    for (int word = 0; word < 1 << BITS; word++) {
        uint8_t state[BITS];
        spell(word, state);
        int64_t left = CAPACITY - weigh(state, 0, ITEMS);
        qog_slack_settle(&knapsack, state);
        assert_int_equal(weigh(state, 0, ITEMS), CAPACITY - left);
        assert_int_equal(weigh(state, ITEMS, BITS), left > 0 ? left : 0);
    }
}

static void descent_leaves_any_knapsack_feasible_and_full(void **unused) {
    (void)unused;
    double upper[BITS][BITS] = {{0}};
    for (int i = 0; i < BITS; i++) {
        upper[i][i] = (double)(PENALTY * size[i] * (size[i] - CAPACITY - CAPACITY) -
                               (i < ITEMS ? profit[i] : 0));
        for (int j = i + 1; j < BITS; j++)
            upper[i][j] = (double)(size[i] * size[j] * 2 * PENALTY);
    }
    walk self;
    begin_walk(&self, qog_test_qubo_from_upper(BITS, (const double *)upper), &knapsack);
    for (int word = 0; word < 1 << BITS; word++) {
        uint8_t start[BITS];
        spell(word, start);
        QOG_ASSERT_OK(qog_descent_run(&self.descent, start, INFINITY));
        const uint8_t *state = self.descent.state;
        assert_int_equal(weigh(state, 0, BITS), CAPACITY);
        assert_true(self.descent.energy == qog_test_qubo_energy(&self.qubo, state));
        for (int item = 0; item < ITEMS; item++)
            assert_true(state[item] || weigh(state, 0, ITEMS) + size[item] > CAPACITY);
    }
    end_walk(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thresholds_follow_the_logarithm),
        cmocka_unit_test(every_finite_half_is_widened_exactly),
        cmocka_unit_test(fields_get_the_narrowest_type_that_holds_them),
        cmocka_unit_test(descent_ends_where_no_flip_helps),
        cmocka_unit_test(the_schedule_cools_and_follows_the_models_scale),
        cmocka_unit_test(resampling_gives_each_replica_its_boltzmann_share),
        cmocka_unit_test(colours_hold_no_coupled_pair_and_keep_real_couplings_closely),
        cmocka_unit_test(slack_takes_up_what_is_left),
        cmocka_unit_test(descent_leaves_any_knapsack_feasible_and_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
