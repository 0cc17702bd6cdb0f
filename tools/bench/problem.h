/* Seeded instances of the built-in problems, each with a plain rule for its rows. */
#ifndef QOG_BENCH_PROBLEM_H
#define QOG_BENCH_PROBLEM_H

#include "arena.h"

#include <qog/qog.h>

typedef struct problem {
    qog_recipe *recipe;
    int64_t rows, columns; /* of the variables */
    const double *a, *b, *c;
    const int64_t *ends; /* of each edge of a graph, in both directions; `a` has their weights */
    int64_t arcs;
    bool reversed; /* the source lists the two constraints in the other order */

    /* Writes all of a row of J, but with the linear term at row[bit]. */
    void (*fill_row)(const struct problem *made, int64_t bit, double *row);

    /* What the server chose, which `fill_row` needs. */
    int64_t bits;
    double weights[2];
    qog_structure *structure;
    bool needs_structure;

    qog_arena arena;
} problem;

/* Each fills a zeroed problem of about that many bits. Free it even if they fail. */
qog_status make_assignment(problem *made, int64_t bits);
qog_status make_tsp(problem *made, int64_t bits);
qog_status make_tsp_copy(problem *made, int64_t bits);
qog_status make_qap(problem *made, int64_t bits);
qog_status make_qap_asymmetric(problem *made, int64_t bits);
qog_status make_qap_copy(problem *made, int64_t bits);
qog_status make_coloring(problem *made, int64_t bits);
qog_status make_coloring_crowded(problem *made, int64_t bits);
qog_status make_knapsack(problem *made, int64_t bits);
qog_status make_maxcut(problem *made, int64_t bits);
qog_status make_graph_partition(problem *made, int64_t bits);
qog_status make_clique(problem *made, int64_t bits);
qog_status make_number_partition(problem *made, int64_t bits);
qog_status make_portfolio(problem *made, int64_t bits);
void problem_free(problem *made);

/* For those makers. A recipe of the built-in problem of that name. */
qog_status problem_begin(problem *made, const char *name, int64_t rows, int64_t columns);

/* A whole number below `limit` that depends only on the stream and the place in it. */
int64_t problem_draw(uint32_t stream, int64_t place, int64_t limit);

/* Whole numbers from 1 to `most`, in the arena; NULL without memory. */
double *problem_draw_values(problem *made, uint32_t stream, int64_t count, int64_t most);

/* `rows` is 0 for a vector. `values` may be that NULL. */
qog_status problem_set_table(problem *made, const char *name, int64_t rows, int64_t columns,
                             const double *values);

/* verify.c */

/* A matrix to check: a view, or else the memory that `read` copies from. */
typedef struct readable {
    const qog_geometry *geometry;
    bool round;
    const qog_view *view;
    qog_status (*read)(int64_t at, size_t bytes, void *host);
} readable;

/* Checks every cell of the first and last rows, and of some spread between them. */
qog_status verify_rows(const problem *made, const readable *matrix);

/* The same for a view, after asking the model for its weights. */
qog_status verify_view(problem *made, qog_model *model, const qog_view *view, bool round);

#endif
