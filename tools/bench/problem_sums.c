/* Instances that square a sum of all the bits: knapsacks, partitions and portfolios. */
#include "problem.h"

#include "fail.h"

enum { KNAPSACKS = 3, HELD_ASSETS = 10 };

/* What the bit adds to the load of that knapsack. After the items' bits come those of slack. */
static long double load_of(const problem *made, int64_t bit, int64_t knapsack) {
    if (bit < made->columns)
        return made->b[knapsack * made->columns + bit];
    return made->structure->bit_element[bit] == knapsack ? made->structure->bit_weight[bit] : 0;
}

static void fill_knapsack_row(const problem *made, int64_t bit, double *row) {
    for (int64_t other = 0; other < made->bits; other++) {
        long double sum = 0;
        for (int64_t knapsack = 0; knapsack < KNAPSACKS; knapsack++) {
            long double own = load_of(made, bit, knapsack);
            sum += own * (other == bit ? own - 2 * made->c[knapsack]
                                       : 2 * load_of(made, other, knapsack));
        }
        double profit = other == bit && bit < made->columns ? made->a[bit] : 0;
        row[other] = (double)(sum * made->weights[0] - profit);
    }
}

qog_status make_knapsack(problem *made, int64_t bits) {
    QOG_TRY(problem_begin(made, "knapsack", 1, bits));
    made->fill_row = fill_knapsack_row;
    made->needs_structure = true;
    made->a = problem_draw_values(made, 7, bits, 100);
    made->b = problem_draw_values(made, 8, KNAPSACKS * bits, 100);
    double *capacity = problem_draw_values(made, 9, KNAPSACKS, 100);
    /* About a quarter of the items fit. */
    for (int knapsack = 0; capacity && knapsack < KNAPSACKS; knapsack++)
        capacity[knapsack] += 12 * (double)bits;
    made->c = capacity;
    QOG_TRY(problem_set_table(made, "profit", 0, bits, made->a));
    QOG_TRY(problem_set_table(made, "size", KNAPSACKS, bits, made->b));
    return problem_set_table(made, "capacity", 0, KNAPSACKS, made->c);
}

static void fill_partition_row(const problem *made, int64_t bit, double *row) {
    double total = 0;
    for (int64_t other = 0; other < made->bits; other++) {
        row[other] = 8 * made->a[bit] * made->a[other];
        total += made->a[other];
    }
    row[bit] = 4 * made->a[bit] * (made->a[bit] - total);
}

qog_status make_number_partition(problem *made, int64_t bits) {
    QOG_TRY(problem_begin(made, "number-partition", 1, bits));
    made->fill_row = fill_partition_row;
    made->a = problem_draw_values(made, 10, bits, 100);
    return problem_set_table(made, "number", 0, bits, made->a);
}

/* One common factor, and a risk of each asset's own. Sixteenths keep every sum exact. */
static double covariance(const problem *made, int64_t i, int64_t j) {
    return made->a[i] * made->a[j] / 16 + (i == j);
}

static void fill_portfolio_row(const problem *made, int64_t bit, double *row) {
    for (int64_t other = 0; other < made->bits; other++)
        row[other] = covariance(made, bit, other) + 2 * made->weights[0];
    row[bit] =
        (covariance(made, bit, bit) - made->b[bit]) / 2 + made->weights[0] * (1 - 2 * HELD_ASSETS);
}

qog_status make_portfolio(problem *made, int64_t bits) {
    QOG_TRY(problem_begin(made, "portfolio", 1, bits));
    made->fill_row = fill_portfolio_row;
    made->a = problem_draw_values(made, 11, bits, 9);
    made->b = problem_draw_values(made, 12, bits, 9);
    float *table = qog_arena_allocate(&made->arena, (size_t)(bits * bits), sizeof *table);
    if (!table || !made->a)
        return QOG_NO_MEMORY();
    for (int64_t i = 0; i < bits; i++)
        for (int64_t j = 0; j < bits; j++)
            table[i * bits + j] = (float)covariance(made, i, j);
    QOG_TRY(qog_recipe_set_table(made->recipe, "cov", 2, (int64_t[]){bits, bits}, QOG_F32, table));
    QOG_TRY(qog_recipe_set_number(made->recipe, "K", HELD_ASSETS));
    QOG_TRY(qog_recipe_set_number(made->recipe, "penalty", 100));
    return problem_set_table(made, "mu", 0, bits, made->b);
}
