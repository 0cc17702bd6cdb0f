/* Seeded instances of the built-in problems, each with a plain rule for its rows. */
#include "problem.h"

#include "fail.h"

#include <Random123/philox.h>
#include <math.h>
#include <qog/formats.h>
#include <string.h>

enum { KNAPSACKS = 3 };

/* A whole number below `limit` that depends only on the stream and the place in it. */
static int64_t draw(uint32_t stream, int64_t place, int64_t limit) {
    philox2x32_ctr_t counter = {{(uint32_t)place, (uint32_t)(place >> 32)}};
    return philox2x32(counter, (philox2x32_key_t){{stream}}).v[0] % limit;
}

static double *draw_values(problem *made, uint32_t stream, int64_t count, int64_t most) {
    double *values = qog_arena_allocate(&made->arena, (size_t)count, sizeof *values);
    for (int64_t place = 0; values && place < count; place++)
        values[place] = (double)(1 + draw(stream, place, most));
    return values;
}

/* `rows` is 0 for a vector. */
static qog_status set_table(problem *made, const char *name, int64_t rows, int64_t columns,
                            const double *values) {
    int64_t shape[] = {rows, columns};
    if (!values)
        return QOG_NO_MEMORY();
    return qog_recipe_set_table(made->recipe, name, rows ? 2 : 1, shape + !rows, QOG_F64, values);
}

static qog_status begin(problem *made, const char *name, int64_t rows, int64_t columns) {
    const qog_problem *built_in;
    made->rows = rows;
    made->columns = columns;
    QOG_TRY(qog_problem_find(name, &built_in));
    return qog_recipe_create(built_in->source, name, &made->recipe);
}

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
    QOG_TRY(begin(made, "assignment", resources, bits / resources));
    made->fill_row = fill_assignment_row;
    made->a = draw_values(made, 1, bits, 20);
    return set_table(made, "cost", made->rows, made->columns, made->a);
}

static double *draw_distances(problem *made, int64_t n, int64_t width) {
    double *distances = qog_arena_allocate(&made->arena, (size_t)(n * n), sizeof *distances);
    for (int64_t i = 0; distances && i < n; i++)
        for (int64_t j = 0; j < n; j++)
            distances[i * n + j] = round(hypot((double)(draw(2, i, width) - draw(2, j, width)),
                                               (double)(draw(3, i, width) - draw(3, j, width))));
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
    QOG_TRY(begin(made, "tsp", n, n));
    made->fill_row = fill_tsp_row;
    made->a = draw_distances(made, n, 1000);
    return set_table(made, table, n, n, made->a);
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
    QOG_TRY(begin(made, "qap", n, n));
    made->fill_row = fill_qap_row;
    double *flow = draw_values(made, 4, n * n, 99);
    for (int64_t i = 0; symmetric && flow && i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            flow[i * n + j] = i == j ? 0 : flow[j * n + i];
    made->a = flow;
    made->b = symmetric ? draw_distances(made, n, 70) : draw_values(made, 5, n * n, 99);
    QOG_TRY(set_table(made, flow_name, n, n, made->a));
    return set_table(made, distance_name, n, n, made->b);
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

/* Each vertex has an edge into each of `bands` spans of the half circle ahead, so none repeats.
 * The table is sparse and holds both directions, as a graph file's does. */
static qog_status draw_graph(problem *made, int64_t bands, bool signs) {
    int64_t n = made->rows;
    bands = bands < (n - 1) / 2 ? bands : (n - 1) / 2;
    int64_t width = (n - 1) / 2 / bands;
    made->arcs = 2 * n * bands;
    int64_t *ends = qog_arena_allocate(&made->arena, (size_t)made->arcs, 2 * sizeof *ends);
    double *weights = qog_arena_allocate(&made->arena, (size_t)made->arcs, sizeof *weights);
    if (!ends || !weights)
        return QOG_NO_MEMORY();
    for (int64_t edge = 0; edge < n * bands; edge++) {
        int64_t drawn = draw(6, edge, 2 * width), from = edge / bands;
        int64_t to = (from + 1 + edge % bands * width + drawn / 2) % n;
        memcpy(ends + 4 * edge, (int64_t[]){from, to, to, from}, 4 * sizeof *ends);
        weights[2 * edge] = weights[2 * edge + 1] = signs && drawn % 2 ? -1 : 1;
    }
    made->ends = ends;
    made->a = weights;
    return qog_recipe_set_sparse(made->recipe, "edge", 2, (int64_t[]){n, n}, made->arcs, ends,
                                 QOG_F64, weights);
}

static void fill_coloring_row(const problem *made, int64_t bit, double *row) {
    int64_t colors = made->columns, vertex = bit / colors;
    for (int64_t other = 0; other < made->bits; other++)
        row[other] = other / colors == vertex ? 2 * made->weights[0] : 0;
    for (int64_t arc = 0; arc < made->arcs; arc++)
        if (made->ends[2 * arc] == vertex)
            row[made->ends[2 * arc + 1] * colors + bit % colors] = made->weights[1];
    row[bit] = -made->weights[0];
}

static qog_status draw_coloring(problem *made, int64_t vertices, int64_t colors, int64_t bands) {
    QOG_TRY(begin(made, "coloring", vertices < 8 ? 8 : vertices, colors));
    made->fill_row = fill_coloring_row;
    QOG_TRY(qog_recipe_set_number(made->recipe, "colors", (double)colors));
    return draw_graph(made, bands < 1 ? 1 : bands, false);
}

qog_status make_coloring(problem *made, int64_t bits) {
    return draw_coloring(made, bits / 10, 10, 20);
}

/* Half of all pairs are edges, as in the hardest DIMACS graphs. */
qog_status make_coloring_crowded(problem *made, int64_t bits) {
    return draw_coloring(made, bits / 30, 30, bits / 30 / 4 - 1);
}

static void fill_maxcut_row(const problem *made, int64_t bit, double *row) {
    memset(row, 0, (size_t)made->bits * sizeof *row);
    for (int64_t arc = 0; arc < made->arcs; arc++) {
        if (made->ends[2 * arc] == bit) {
            row[made->ends[2 * arc + 1]] = 2 * made->a[arc];
            row[bit] -= made->a[arc];
        }
    }
}

qog_status make_maxcut(problem *made, int64_t bits) {
    QOG_TRY(begin(made, "maxcut", bits < 11 ? 11 : bits, 1));
    made->fill_row = fill_maxcut_row;
    return draw_graph(made, 5, true);
}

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
    QOG_TRY(begin(made, "knapsack", 1, bits));
    made->fill_row = fill_knapsack_row;
    made->needs_structure = true;
    made->a = draw_values(made, 7, bits, 100);
    made->b = draw_values(made, 8, KNAPSACKS * bits, 100);
    double *capacity = draw_values(made, 9, KNAPSACKS, 100);
    /* About a quarter of the items fit. */
    for (int knapsack = 0; capacity && knapsack < KNAPSACKS; knapsack++)
        capacity[knapsack] += 12 * (double)bits;
    made->c = capacity;
    QOG_TRY(set_table(made, "profit", 0, bits, made->a));
    QOG_TRY(set_table(made, "size", KNAPSACKS, bits, made->b));
    return set_table(made, "capacity", 0, KNAPSACKS, made->c);
}

void problem_free(problem *made) {
    qog_recipe_free(made->recipe);
    qog_free(made->structure);
    qog_arena_free(&made->arena);
}
