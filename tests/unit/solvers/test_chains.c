/* Moves that keep constraints, on one engine. The server judges every state from the algebra. */
#include "fail.h"
#include "moves/mixing.h"
#include "qubo.h"
#include "rig.h"
#include "target.h"

#include <math.h>
#include <string.h>

enum { MOST_BITS = 512, MOST_STATES = 200 };

static qog_server *server;

typedef struct specimen {
    const char *source;
    int states;  /* that are feasible, counted by hand; 0 if they are too many to visit */
    bool strays; /* it has a constraint that moves may break */
    bool path;
} specimen;

#define ANY(...) "floor(7 * random(" #__VA_ARGS__ "))"
#define GRID(rows, columns)         \
    "binary x[" #rows ", " #columns \
    "]\nminimize sum(i, j, k, l where i < k) (" ANY(1, i, j, k, l) " - 3) * x[i, j] * x[k, l]\n"
#define ROWS(rule) "for (i) sum(j) x[i, j] " rule "\n"
#define COLUMNS(rule) "for (j) sum(i) x[i, j] " rule "\n"
#define PERMUTATION ROWS("== 1") COLUMNS("== 1")
#define FORM(x) "minimize sum(i, j where i <= j) (" ANY(2, i, j) " - 3) * " x "[i] * " x "[j]"

static const specimen specimens[] = {
    {GRID(3, 4) ROWS("== 1"), .states = 64},
    {GRID(3, 3) ROWS("<= 1"), .states = 64},
    {GRID(4, 4) PERMUTATION, .states = 24},
    {GRID(3, 5) ROWS("== 1") COLUMNS("<= 1"), .states = 60},
    {GRID(5, 3) ROWS("<= 1") COLUMNS("== 1"), .states = 60},
    {GRID(3, 3) ROWS("<= 1") COLUMNS("<= 1"), .states = 34, .strays = true},
    {GRID(6, 3) ROWS("== 1") COLUMNS("== 2"), .states = 90},
    {GRID(5, 5) PERMUTATION "fix x[1, 3] = 1\n", .states = 24},
    {GRID(4, 5) ROWS("== 1") COLUMNS("<= 1") "fix x[0, 2] = 1\n", .states = 24},
    {GRID(4, 4) PERMUTATION "fix for (i) x[i, i] = 0\n", .states = 9, .strays = true},
    {"binary x[7]\n" FORM("x") "\nsum(i) x[i] == 3\n", .states = 35},
    {"spin s[6]\n" FORM("s") " / 4\nsum(i) s[i] == 0\n", .states = 20},
    {"binary x[6]\n" FORM("x") " / 3\nsum(i) (i + 1) * x[i] <= 9\nsum(i) x[i] >= 2\n", .states = 20,
     .strays = true},
    {"binary x[5]\n" FORM("x") "\nsum(i) (i + 1) * x[i] <= 9 soft weight 0.125\n", .states = 32},
    {"binary x[5]\n" FORM("x") " + sum(i in 0..2) (3 * i - 2) * x[i] * x[i + 1] * x[i + 2]\n",
     .states = 32},
    {"integer v[2] in -2..8\n" FORM("v") " / 32\n", .states = 121},
    {"integer v[2] in 0..6 encoding unary\n" FORM("v") " / 16\n", .states = 49},
    {"integer v[2] in 0..6 encoding domainwall\n" FORM("v") " / 16\n", .states = 49},
    {"integer v[2] in 0..6 encoding onehot\n" FORM("v") " / 16\n", .states = 49},

    /* A closed path, a directed one with open ends along the other axis, and an uneven one. */
    {"binary x[5, 5]\nminimize sum(t, i, j) " ANY(
         3, min(i, j), max(i, j)) " * x[t, i] * x[(t + 1) % 5, j]\n" PERMUTATION,
     .states = 120, .path = true},
    {"binary x[6, 6]\nminimize sum(t, i, j) " ANY(
         4, i, j) " * x[i, t] * x[j, (t + 1) % 6]\n" PERMUTATION "fix x[0, 0] = 1\n",
     .states = 120, .path = true},
    {"binary x[5, 5]\nminimize sum(t in 0..3, i, j) " ANY(
         5, t, i, j) " * x[t, i] * x[t + 1, j]\n" PERMUTATION,
     .states = 120, .path = true},
    {"binary x[20, 20]\nminimize sum(t, i, j) random(6, i, j) * x[t, i] * x[(t + 1) % 20, "
     "j]\n" PERMUTATION,
     .path = true},

    /* No path, for the sake of one coupling. */
    {"binary x[6, 6]\nminimize 9 * x[1, 2] * x[4, 0] + sum(t in 0..4, i, j) " ANY(
         7, i, j) " * x[t, i] * x[t + 1, j]\n" PERMUTATION,
     .path = false},

    /* All kinds together. */
    {"binary x[4, 5]\nbinary y[6]\nbinary z[4]\ninteger v[3] in 0..20\n"
     "minimize sum(i, j, k) (" ANY(
         8, i, j,
         k) " - 3) * x[i, j] * y[k] + sum(i, k) (v[k] - 9 * z[i])^2 / 64 - 2 * x[0, 1] * y[2] * "
            "z[3]\n" ROWS("== 1")
                COLUMNS("<= 1") "sum(k) y[k] == 2\nsum(k) v[k] + sum(j) 3 * j * x[0, j] <= 30\n",
     .strays = true},
};

static const qog_layout layouts[] = {QOG_SYMMETRIC, QOG_CSR};

static rig *open_at(const specimen *model, const qog_engine *engine, qog_layout layout, int count) {
    rig *self = rig_open(server, model->source, engine, layout, count);
    assert_true(self->set.bits <= MOST_BITS);
    assert_int_equal(self->set.board.near != NULL, model->path);
    qog_chains_set_temperature(&self->chains, 4);
    return self;
}

static void assert_energy(const rig *self, const qog_result *result, double energy,
                          const char *source) {
    if (!(fabs(energy + self->offset - result->energy.value) < 1e-7))
        QOG_TEST_FAIL("a chain's energy is %.12g, and its state's is %s, for:\n%s",
                      energy + self->offset, result->energy.text, source);
}

static void check_each_move(const specimen *model, qog_layout layout) {
    enum { STEPS = 150 };
    rig *self = open_at(model, ENGINE, layout, 1);
    const qog_chain *chain = self->chains.chains;
    static uint8_t states[(STEPS + 1) * MOST_BITS];
    double energies[STEPS + 1];
    self->chains.job.price = 1;
    for (int step = 0; step < STEPS; step++) {
        QOG_ASSERT_OK(qog_chains_run(&self->chains, 1));
        rig_read(self, 0, false, states + step * self->set.bits);
        energies[step] = chain->energy;
    }
    rig_read(self, 0, true, states + STEPS * self->set.bits);
    energies[STEPS] = qog_chain_lowest(chain);
    qog_result_list *judged;
    QOG_ASSERT_OK(qog_model_evaluate(self->model, states, STEPS + 1, &judged));
    for (int step = 0; step <= STEPS; step++) {
        assert_energy(self, judged->results[step], energies[step], model->source);
        assert_true(energies[STEPS] <= energies[step] + 1e-7);
        if (!model->strays && !judged->results[step]->feasible)
            QOG_TEST_FAIL("step %d is infeasible, for:\n%s", step, model->source);
    }
    assert_true(chain->accepted >= 4);
    qog_free(judged);
    rig_close(self);
}

static void every_move_costs_what_the_algebra_says_and_stays_feasible(void **unused) {
    (void)unused;
    for (size_t k = 0; k < QOG_COUNT(specimens) * 2; k++)
        check_each_move(&specimens[k / 2], layouts[k % 2]);
}

typedef struct census {
    int count;
    double visits[MOST_STATES];
    uint8_t states[MOST_STATES * MOST_BITS];
} census;

static void count_visit(rig *self, int chain, census *seen) {
    size_t bits = (size_t)self->set.bits;
    assert_true(seen->count < MOST_STATES);
    uint8_t *state = seen->states + (size_t)seen->count * bits;
    rig_read(self, chain, false, state);
    size_t k = 0;
    while (memcmp(seen->states + k * bits, state, bits) != 0)
        k++;
    seen->count += (int)k == seen->count;
    seen->visits[k]++;
}

/* Pearson's statistic over the feasible states has a mean of their number less 1, and a variance of
 * twice that. */
static void assert_boltzmann(rig *self, const census *seen, const specimen *model,
                             double temperature) {
    qog_result_list *judged;
    QOG_ASSERT_OK(qog_model_evaluate(self->model, seen->states, (size_t)seen->count, &judged));
    double weights[MOST_STATES], total = 0, visits = 0, statistic = 0;
    int feasible = 0;
    for (int k = 0; k < seen->count; k++) {
        const qog_result *result = judged->results[k];
        weights[k] = result->feasible ? exp(-result->objective.value / temperature) : 0;
        total += weights[k];
        visits += result->feasible ? seen->visits[k] : 0;
        feasible += result->feasible;
    }
    for (int k = 0; k < seen->count; k++) {
        double expected = visits * weights[k] / total;
        statistic += expected > 0 ? pow(seen->visits[k] - expected, 2) / expected : 0;
    }
    if (feasible != model->states || !(statistic < feasible + 5 * sqrt(2 * feasible)))
        QOG_TEST_FAIL("%d states were visited, with a statistic of %g, for:\n%s", feasible,
                      statistic, model->source);
    qog_free(judged);
}

static void feasible_states_come_with_boltzmann_frequencies(void **unused) {
    (void)unused;
    enum { CHAINS = 8000, PROPOSALS = 120 };
    static census seen;
    for (size_t k = 0; k < QOG_COUNT(specimens); k++) {
        if (!specimens[k].states)
            continue;
        rig *self = open_at(&specimens[k], ENGINE, layouts[k % 2], CHAINS);
        qog_chains_set_temperature(&self->chains, 5);
        self->chains.job.price = 2;
        QOG_ASSERT_OK(qog_chains_run(&self->chains, PROPOSALS));
        memset(&seen, 0, sizeof seen);
        for (int chain = 0; chain < CHAINS; chain++)
            count_visit(self, chain, &seen);
        assert_boltzmann(self, &seen, &specimens[k], 5);
        rig_close(self);
    }
}

static void exchanges_keep_each_rung_at_its_temperature(void **unused) {
    (void)unused;
    enum { CHAINS = 64 * QOG_LADDER_RUNGS, ROUNDS = 500, BETWEEN = 10 };
    static census seen;
    int32_t rungs[CHAINS];
    rig *self = open_at(&specimens[2], ENGINE, QOG_CSR, CHAINS);
    qog_chains_line_up(&self->chains, 50, 3, rungs);
    int moved = 0;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        QOG_ASSERT_OK(qog_chains_run(&self->chains, 4));
        qog_chains_exchange(&self->chains, round, rungs);
        for (int k = QOG_LADDER_RUNGS - 1; round % BETWEEN == 0 && k < CHAINS;
             k += QOG_LADDER_RUNGS) {
            count_visit(self, rungs[k], &seen);
            moved += rungs[k] != k;
        }
    }
    assert_true(moved > ROUNDS / BETWEEN * 32);
    assert_boltzmann(self, &seen, &specimens[2], 3);
    rig_close(self);
}

static void resampling_copies_chains_by_their_weights(void **unused) {
    (void)unused;
    enum { CHAINS = 40 };
    rig *self = open_at(&specimens[QOG_COUNT(specimens) - 2], ENGINE, QOG_CSR, CHAINS);
    QOG_ASSERT_OK(qog_chains_run(&self->chains, 0));
    double weights[CHAINS], total = 0, copies[CHAINS] = {0};
    for (int k = 0; k < CHAINS; k++)
        total += weights[k] = exp(-0.3 * (self->chains.chains[k].energy + self->offset));
    int32_t parents[CHAINS];
    QOG_ASSERT_OK(qog_chains_resample(&self->chains, 0.3, 12345, parents));
    QOG_ASSERT_OK(qog_chains_run(&self->chains, 30));
    static uint8_t states[CHAINS * MOST_BITS];
    for (int k = 0; k < CHAINS; k++) {
        copies[parents[k]]++;
        rig_read(self, k, false, states + k * self->set.bits);
    }
    qog_result_list *judged;
    QOG_ASSERT_OK(qog_model_evaluate(self->model, states, CHAINS, &judged));
    for (int k = 0; k < CHAINS; k++) {
        assert_true(fabs(copies[k] - CHAINS * weights[k] / total) < 1);
        assert_energy(self, judged->results[k], self->chains.chains[k].energy, "an heir");
    }
    qog_free(judged);
    rig_close(self);
}

/* On the GPU, the twin is the CPU's, and the team changes from run to run. */
static void moves_depend_on_neither_the_engine_nor_the_runs(void **unused) {
    (void)unused;
    enum { CHAINS = 2, RUNS = 6, PROPOSALS = 70 };
    for (size_t k = 0; k < QOG_COUNT(specimens) * 2; k++) {
        rig *whole = open_at(&specimens[k / 2], &qog_cpu_engine, layouts[k % 2], CHAINS);
        rig *split = open_at(&specimens[k / 2], ENGINE, layouts[k % 2], CHAINS);
        QOG_ASSERT_OK(qog_chains_run(&whole->chains, (int64_t)RUNS * PROPOSALS));
        for (int run = 0; run < RUNS; run++) {
            split->chains.job.team = QOG_LEAST_TEAM << run;
            QOG_ASSERT_OK(qog_chains_run(&split->chains, PROPOSALS));
        }
        for (int look = 0; look < 2 * CHAINS; look++) {
            uint8_t ours[MOST_BITS], theirs[MOST_BITS];
            rig_read(whole, look / 2, look % 2, ours);
            rig_read(split, look / 2, look % 2, theirs);
            assert_memory_equal(ours, theirs, (size_t)whole->set.bits);
            assert_true(whole->chains.chains[look / 2].energy ==
                        split->chains.chains[look / 2].energy);
        }
        rig_close(split);
        rig_close(whole);
    }
}

static void a_start_is_kept_if_it_is_feasible_and_else_mended(void **unused) {
    (void)unused;
    for (size_t k = 0; k < QOG_COUNT(specimens); k++) {
        rig *self = open_at(&specimens[k], ENGINE, QOG_CSR, 2);
        uint8_t start[MOST_BITS], state[MOST_BITS];
        for (uint64_t seed = 0; seed < 8; seed++) {
            for (int bit = 0; bit < MOST_BITS; bit++)
                start[bit] = qog_test_uniform(seed, (uint64_t)bit) < (double)seed / 7;
            QOG_ASSERT_OK(qog_chains_restart(&self->chains, seed, start));
            rig_read(self, 1, false, state);
            qog_result_list *judged;
            QOG_ASSERT_OK(qog_model_evaluate(self->model, state, 1, &judged));
            assert_true(specimens[k].strays || judged->results[0]->feasible);
            qog_free(judged);

            QOG_ASSERT_OK(qog_chains_restart(&self->chains, seed, NULL));
            rig_read(self, 0, false, start);
            QOG_ASSERT_OK(qog_chains_restart(&self->chains, seed, start));
            rig_read(self, 1, false, state);
            assert_memory_equal(start, state, (size_t)self->set.bits);
        }
        rig_close(self);
    }
}

static int connect_to_server(void **state) {
    qog_test_server_setup(state);
    return qog_server_connect(NULL, &server);
}

static int leave_server(void **state) {
    qog_server_close(server);
    return qog_test_server_teardown(state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, connect_to_server, leave_server)

/* An argument is a pattern for tests to skip. */
int main(int count, char **arguments) {
    if (DEVICE >= 0 && !qog_test_has_gpu())
        return QOG_TEST_SKIPPED;
    if (count > 1)
        cmocka_set_skip_filter(arguments[1]);
    const struct CMUnitTest tests[] = {
        TEST(every_move_costs_what_the_algebra_says_and_stays_feasible),
        TEST(moves_depend_on_neither_the_engine_nor_the_runs),
        TEST(a_start_is_kept_if_it_is_feasible_and_else_mended),
        TEST(resampling_copies_chains_by_their_weights),
        TEST(feasible_states_come_with_boltzmann_frequencies),
        TEST(exchanges_keep_each_rung_at_its_temperature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
