/* Instances on graphs: colouring, cuts and cliques. */
#include "problem.h"

#include "fail.h"

#include <string.h>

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
        int64_t drawn = problem_draw(6, edge, 2 * width), from = edge / bands;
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
    QOG_TRY(problem_begin(made, "coloring", vertices < 8 ? 8 : vertices, colors));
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
    QOG_TRY(problem_begin(made, "maxcut", bits < 11 ? 11 : bits, 1));
    made->fill_row = fill_maxcut_row;
    return draw_graph(made, 5, true);
}

static void fill_bisection_row(const problem *made, int64_t bit, double *row) {
    fill_maxcut_row(made, bit, row);
    int64_t half = made->bits / 2;
    for (int64_t other = 0; other < made->bits; other++)
        row[other] = made->weights[0] * (other == bit ? (double)(1 - 2 * half) : 2) - row[other];
}

qog_status make_graph_partition(problem *made, int64_t bits) {
    QOG_TRY(problem_begin(made, "graph-partition", bits < 11 ? 11 : bits, 1));
    made->fill_row = fill_bisection_row;
    return draw_graph(made, 5, false);
}

static void fill_clique_row(const problem *made, int64_t bit, double *row) {
    for (int64_t other = 0; other < made->bits; other++)
        row[other] = made->weights[0];
    for (int64_t arc = 0; arc < made->arcs; arc++)
        if (made->ends[2 * arc] == bit)
            row[made->ends[2 * arc + 1]] = 0;
    row[bit] = -1;
}

qog_status make_clique(problem *made, int64_t bits) {
    QOG_TRY(problem_begin(made, "clique", bits < 11 ? 11 : bits, 1));
    made->fill_row = fill_clique_row;
    return draw_graph(made, 5, false);
}
