/* Instances whose bits are a grid with one chosen in each row: assignment, TSP and QAP. */
#include "problem.h"

#include "fail.h"

#include <math.h>
#include <string.h>

static int64_t side_of(double bits) {
    return (int64_t)fmax(4, round(sqrt(bits)));
}

/* Adds the penalty for exactly one bit in the row of x that holds `element`, and in its column. */
static void add_permutation(const problem *made, int64_t element, double *row) {
    int64_t n = made->columns;
    for (int64_t other = 0; other < n; other++) {
        row[element / n * n + other] += 2 * made->weights[0];
        row[other * n + element % n] += 2 * made->weights[1];
    }
    row[element] -= 3 * (made->weights[0] + made->weights[1]);
}

static void fill_assignment_row(const problem *made, int64_t bit, double *row) {
    int64_t jobs = made->columns;
    for (int64_t other = 0; other < made->bits; other++)
        row[other] = other / jobs == bit / jobs   ? 2 * made->weights[0]
                     : other % jobs == bit % jobs ? made->weights[1]
                                                  : 0;
    row[bit] = made->a[bit] - made->weights[0];
}

qog_status make_assignment(problem *made, int64_t bits) {
    /* 150 by 200 for 30,000 bits, and 100 by 100 for 10,000. */
    int64_t resources = side_of((double)bits);
    while (bits % resources != 0 || bits / resources < resources)
        resources--;
    QOG_TRY(problem_begin(made, "assignment", resources, bits / resources));
    made->fill_row = fill_assignment_row;
    made->a = problem_draw_values(made, 1, bits, 20);
    return problem_set_table(made, "cost", made->rows, made->columns, made->a);
}

static double *draw_distances(problem *made, int64_t n, int64_t width) {
    double *distances = qog_arena_allocate(&made->arena, (size_t)(n * n), sizeof *distances);
    for (int64_t i = 0; distances && i < n; i++)
        for (int64_t j = 0; j < n; j++)
            distances[i * n + j] =
                round(hypot((double)(problem_draw(2, i, width) - problem_draw(2, j, width)),
                            (double)(problem_draw(3, i, width) - problem_draw(3, j, width))));
    return distances;
}

/* x[0, 0] is fixed at 1 and takes no bit. The row has room for one more value than its bits. */
static void fill_tsp_row(const problem *made, int64_t bit, double *row) {
    int64_t n = made->columns, stop = (bit + 1) / n, city = (bit + 1) % n;
    memset(row, 0, (size_t)(n * n) * sizeof *row);
    for (int64_t other = 0; other < n; other++) {
        row[(stop + 1) % n * n + other] += made->a[city * n + other];
        row[(stop + n - 1) % n * n + other] += made->a[other * n + city];
    }
    add_permutation(made, bit + 1, row);
    row[bit + 1] += row[0];
    memmove(row, row + 1, (size_t)made->bits * sizeof *row);
}

static qog_status draw_tsp(problem *made, int64_t bits, const char *table) {
    int64_t n = side_of((double)bits);
    QOG_TRY(problem_begin(made, "tsp", n, n));
    made->fill_row = fill_tsp_row;
    made->a = draw_distances(made, n, 1000);
    return problem_set_table(made, table, n, n, made->a);
}

qog_status make_tsp(problem *made, int64_t bits) {
    return draw_tsp(made, bits, "distance");
}

qog_status make_tsp_copy(problem *made, int64_t bits) {
    QOG_TRY(draw_tsp(made, bits, "miles"));
    made->reversed = true;
    return qog_recipe_set_source(
        made->recipe,
        "data miles[towns, towns]\n"
        "binary visit[towns, towns]\n"
        "fix visit[0, 0] = 1\n"
        "seen: for (town) 1 == sum(day) visit[day, town]\n"
        "busy: for (day) 1 == sum(town) visit[day, town]\n"
        "minimize sum(there, day, here where there != here)\n"
        "    visit[(1 + day) % towns, there] * miles[here, there] * visit[day, here]\n",
        "a copy of tsp");
}

static void fill_qap_row(const problem *made, int64_t bit, double *row) {
    int64_t n = made->columns, i = bit / n, k = bit % n;
    const double *flow = made->a, *distance = made->b;
    for (int64_t j = 0; j < n; j++)
        for (int64_t l = 0; l < n; l++)
            row[j * n + l] =
                flow[i * n + j] * distance[k * n + l] + flow[j * n + i] * distance[l * n + k];
    row[bit] /= 2;
    add_permutation(made, bit, row);
}

static qog_status draw_qap(problem *made, int64_t bits, bool symmetric, const char *flow_name,
                           const char *distance_name) {
    int64_t n = side_of((double)bits);
    QOG_TRY(problem_begin(made, "qap", n, n));
    made->fill_row = fill_qap_row;
    double *flow = problem_draw_values(made, 4, n * n, 99);
    for (int64_t i = 0; symmetric && flow && i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            flow[i * n + j] = i == j ? 0 : flow[j * n + i];
    made->a = flow;
    made->b = symmetric ? draw_distances(made, n, 70) : problem_draw_values(made, 5, n * n, 99);
    QOG_TRY(problem_set_table(made, flow_name, n, n, made->a));
    return problem_set_table(made, distance_name, n, n, made->b);
}

qog_status make_qap(problem *made, int64_t bits) {
    return draw_qap(made, bits, true, "flow", "distance");
}

qog_status make_qap_asymmetric(problem *made, int64_t bits) {
    return draw_qap(made, bits, false, "flow", "distance");
}

qog_status make_qap_copy(problem *made, int64_t bits) {
    QOG_TRY(draw_qap(made, bits, true, "trips", "steps"));
    made->reversed = true;
    return qog_recipe_set_source(
        made->recipe,
        "data steps[rooms, rooms]\n"
        "data trips[rooms, rooms]\n"
        "binary sits[rooms, rooms]\n"
        "used: for (room) 1 == sum(team) sits[team, room]\n"
        "housed: for (team) 1 == sum(room) sits[team, room]\n"
        "minimize sum(far, guest) sum(host, near)\n"
        "    sits[guest, far] * steps[near, far] * sits[host, near] * trips[host, guest]\n",
        "a copy of qap");
}
