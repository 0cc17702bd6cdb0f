/* One model for each part of the language. The lowest energy of each one's matrix must be the
 * optimum that a plain search over its variables' values finds. */
#include "harness.h"

#include <math.h>

/* The objective at the values x, or NAN if they are infeasible. */
typedef double oracle(const int *x);

static double plain_optimum(oracle *objective, int count, int low, int high, double sign) {
    int x[32];
    double best = INFINITY;
    for (int k = 0; k < count; k++)
        x[k] = low;
    for (int place = 0; place < count;) {
        best = fmin(best, sign * objective(x));
        for (place = 0; place < count && ++x[place] > high; place++)
            x[place] = low;
    }
    return sign * best;
}

/* Visits the states in Gray code order, one flip apart. */
static uint32_t lowest_state(const double *upper, int n) {
    long double energy = 0, lowest = 0;
    uint32_t state = 0, best = 0;
    for (uint32_t step = 1; step < 1U << n; step++) {
        int i = __builtin_ctz(step);
        long double change = upper[i * n + i];
        for (int j = 0; j < n; j++)
            change += j != i && state >> j & 1 ? upper[i * n + j] + upper[j * n + i] : 0;
        state ^= 1U << i;
        energy += state >> i & 1 ? change : -change;
        best = energy < lowest ? state : best;
        lowest = fminl(lowest, energy);
    }
    return best;
}

static qog_result check(harness *h, const char *name, const table *tables, double optimum) {
    QOG_ASSERT_OK(harness_load(
        h, qog_test_read(qog_test_format("tests/unit/model/language/%s.qog", name), NULL), tables));
    QOG_ASSERT_OK(harness_build(h, QOG_UPPER));
    int n = (int)h->built.geometry.bits;
    assert_in_range(n, 1, 22);
    uint32_t state = lowest_state(harness_values(h), n);
    uint8_t bits[32];
    for (int k = 0; k < n; k++)
        bits[k] = state >> k & 1;
    qog_result result;
    QOG_ASSERT_OK(qog_checked_evaluate(&h->job, h->model, bits, &h->arena, &result));
    assert_true(result.feasible);
    if (!(fabs(result.objective.value - optimum) < 1e-12))
        QOG_TEST_FAIL("%s: the objective is %s, not %g", name, result.objective.text, optimum);
    return result;
}

static bool is_permutation(const int *p, int n) {
    int seen = 0;
    for (int k = 0; k < n; k++)
        seen |= 1 << p[k];
    return seen == (1 << n) - 1;
}

static const double flow[] = {1, 5, 2, 0, 3, 0, 7, 1, 2, 8, 0, 4, 6, 1, 9, 2};
static const double distance[] = {0, 3, 9, 4, 2, 1, 5, 8, 7, 6, 0, 1, 4, 9, 2, 0};

static double qap(const int *site) {
    double cost = 0;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            cost += flow[i * 4 + j] * distance[site[i] * 4 + site[j]];
    return is_permutation(site, 4) ? cost : NAN;
}

static void quadratic_assignment(void **state) {
    table tables[] = {
        {"flow", 2, {4, 4}, .values = flow}, {"distance", 2, {4, 4}, .values = distance}, {0}};
    check(*state, "qap", tables, plain_optimum(qap, 4, 0, 3, 1));
}

static const double city[][2] = {{0, 0}, {7.5, 3}, {1, 6}, {8, -2}};

static double tsp(const int *stop) {
    double length = 0;
    for (int t = 0; t < 4; t++) {
        const double *from = city[stop[t]], *to = city[stop[(t + 1) % 4]];
        length += round(hypot(from[0] - to[0], from[1] - to[1]));
    }
    return is_permutation(stop, 4) ? length : NAN;
}

static void a_tour_with_a_computed_table_and_a_fixed_start(void **state) {
    table tables[] = {{"city", 2, {4, 2}, .values = city[0]}, {0}};
    assert_int_equal(check(*state, "tsp", tables, plain_optimum(tsp, 4, 0, 3, 1)).bits, 15);
}

static const double profit[] = {7, 4, 9}, size[] = {3, 1, 4, 1, 2, 3}, capacity[] = {10, 9},
                    stock[] = {2, 5, 1};

static double knapsack(const int *take) {
    double total = 0, loads[2] = {0};
    for (int j = 0; j < 3; j++) {
        total += take[j] <= stock[j] ? profit[j] * take[j] : NAN;
        loads[0] += size[j] * take[j];
        loads[1] += size[3 + j] * take[j];
    }
    return loads[0] <= capacity[0] && loads[1] <= capacity[1] ? total : NAN;
}

static void bounded_knapsacks(void **state) {
    table tables[] = {{"profit", 1, {3}, .values = profit},
                      {"size", 2, {2, 3}, .values = size},
                      {"capacity", 1, {2}, .values = capacity},
                      {"stock", 1, {3}, .values = stock},
                      {0}};
    check(*state, "knapsack", tables, plain_optimum(knapsack, 3, 0, 5, -1));
}

static void coloring_a_sparse_graph(void **state) {
    static const int64_t keys[] = {1, 2, 3, 6, 7, 11}; /* every pair of four vertices */
    static const double ones[] = {1, 1, 1, 1, 1, 1};
    qog_result result =
        check(*state, "coloring", (table[]){{"edge", 2, {4, 4}, ones, 6, .keys = keys}, {0}}, 0);
    for (int color = 0; color < 4; color++) {
        const double *x = result.values[0]->values + color;
        assert_true(x[0] + x[4] + x[8] + x[12] == 1);
    }
}

static const double field[] = {0.5, -1, 2, 0.25};

static double ising(const int *bit) {
    double energy = 0, total = 0;
    for (int i = 0; i < 4; i++) {
        total += 2 * bit[i] - 1;
        energy -= field[i] * (2 * bit[i] - 1);
        for (int j = i + 1; j < 4; j++)
            energy -= flow[i * 4 + j] * (2 * bit[i] - 1) * (2 * bit[j] - 1);
    }
    return energy + 0.5 * total * total;
}

static void spins_with_a_soft_constraint(void **state) {
    table tables[] = {{"J", 2, {4, 4}, .values = flow}, {"h", 1, {4}, .values = field}, {0}};
    check(*state, "ising", tables, plain_optimum(ising, 4, 0, 1, 1));
}

static const double wage[] = {1, 1, 1, 1, 1, 4, 6, 5, 3, 7}, demand[] = {1, 1, 1, 1, 1},
                    leave[] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 0};

static double roster(const int *x) {
    double total = 0;
    for (int k = 0; k < 10; k++) {
        bool tired = k % 5 < 2 && x[k] + x[k + 1] + x[k + 2] + x[k + 3] > 3;
        bool covered = x[k % 5] + x[5 + k % 5] == demand[k % 5];
        total += covered && !tired && !(x[k] && leave[k] != 0) ? wage[k] * x[k] : NAN;
    }
    return total;
}

static void a_roster_with_windows_and_leave(void **state) {
    table tables[] = {{"cost", 2, {2, 5}, .values = wage},
                      {"demand", 1, {5}, .values = demand},
                      {"leave", 2, {2, 5}, .values = leave},
                      {0}};
    check(*state, "roster", tables, plain_optimum(roster, 10, 0, 1, 1));
}

static double mu[11], cov[11][11];

static double portfolio(const int *x) {
    double risk = 0, gain = 0, count = 0;
    for (int i = 0; i < 11; i++) {
        count += x[i];
        gain += mu[i] * x[i];
        for (int j = 0; j < 11; j++)
            risk += cov[i][j] * x[i] * x[j];
    }
    return count == 10 && gain >= 0.02 ? 0.5 * risk - 0.5 * gain : NAN;
}

static void a_portfolio_with_a_resolution_and_reported_values(void **state) {
    for (int i = 0; i < 11; i++) { /* the riskiest asset is needed for the gain */
        mu[i] = i ? (14 + i) / 10300.0 : 1 / 170.0;
        for (int j = 0; j < 11; j++)
            cov[i][j] = i || j ? 0.01 / (3 + abs(i - j)) : 0.3;
    }
    table tables[] = {{"mu", 1, {11}, .values = mu}, {"cov", 2, {11, 11}, .values = cov[0]}, {0}};
    qog_result result = check(*state, "portfolio", tables, plain_optimum(portfolio, 11, 0, 1, 1));
    assert_true(result.values[0]->values[0] == 1);
    assert_string_equal(result.values[2]->array->name, "gain");
    assert_true(fabs(result.values[1]->values[0] - result.values[2]->values[0] -
                     2 * result.objective.value) < 1e-12);
}

static const double car[] = {0, 1, 0, 2, 1, 2};
static const int64_t used[] = {0, 1, 4, 5, 10, 11, 12, 15, 16, 21, 22}; /* route * 4 + segment */

static double traffic(const int *x) {
    double loads[4] = {0}, routes[3] = {0};
    for (int k = 0; k < 11; k++) {
        int64_t route = used[k] / 4;
        loads[used[k] % 4] += x[route];
    }
    for (int r = 0; r < 6; r++)
        routes[(int)car[r]] += x[r];
    bool each = routes[0] == 1 && routes[1] == 1 && routes[2] == 1;
    return each ? pow(loads[0], 2) + pow(loads[1], 2) + pow(loads[2], 2) + pow(loads[3], 2) : NAN;
}

static void traffic_with_a_square_and_groups_from_data(void **state) {
    static const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    table tables[] = {
        {"car", 1, {6}, .values = car}, {"uses", 2, {6, 4}, ones, 11, .keys = used}, {0}};
    check(*state, "traffic", tables, plain_optimum(traffic, 6, 0, 1, 1));
}

static void a_rule_for_each_cell(void **state) {
    static const double figure[] = {-1, 2, 1, 0, 0, -1, 0, 1, 0, 0, -1, 2, 0, 0, 0, -1};
    check(*state, "rule", NULL, -2);
    assert_memory_equal(harness_values(*state), figure, sizeof figure);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(quadratic_assignment),
        HARNESS_TEST(a_tour_with_a_computed_table_and_a_fixed_start),
        HARNESS_TEST(bounded_knapsacks),
        HARNESS_TEST(coloring_a_sparse_graph),
        HARNESS_TEST(spins_with_a_soft_constraint),
        HARNESS_TEST(a_roster_with_windows_and_leave),
        HARNESS_TEST(a_portfolio_with_a_resolution_and_reported_values),
        HARNESS_TEST(traffic_with_a_square_and_groups_from_data),
        HARNESS_TEST(a_rule_for_each_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
