/* A plan: what the compiler makes of a model, and any back end can write as a matrix.
 *
 * A cell above the diagonal is its pass's value plus the sum of the entries listed for it. */
#ifndef QOG_KERNELS_PLAN_H
#define QOG_KERNELS_PLAN_H

#include "task.h"

/* Gather: a formula for each cell of a block with row < column. The bounds of the two indices are
 * the block's. */
typedef struct qog_pass {
    qog_expr row, column;
    qog_expr value;
} qog_pass;

typedef struct qog_listing qog_listing;
typedef QOG_GROWING(qog_listing) qog_listings;

/* Scatter: an entry for each value of `slot`, unless its value is zero. */
struct qog_listing {
    qog_expr slot;
    qog_expr row, column;
    qog_expr value;
    const struct qog_nest *nest; /* the planner's: the loops that the slots come from */
    const qog_listings *picks;   /* for a shard: only the slots that these list as columns count */
};

/* A value for each of the view's rows, on the host. */
typedef struct qog_vector {
    qog_value *values;
    bool real;
} qog_vector;

typedef struct qog_plan {
    QOG_GROWING(qog_pass) passes; /* none, or blocks that cover the triangle, left to right */
    qog_listings listings;        /* of the entries in the view's rows */
    qog_listings mirrored;        /* for a shard of J: of those whose column is one of its rows */

    /* The diagonal, which is computed when it is asked for. */
    qog_vector (*diagonal)(qog_scope *s, void *context);
    /* Words for an error about one cell: its value, and the term that it comes from. */
    const char *(*explain)(qog_scope *s, void *context, int64_t row, int64_t column, double *value);
    void *context;
} qog_plan;

/* A whole sum has overflowed, as `fault` says. It returns only if all sums may be done again as
 * reals. A shard's may not, since the other shards would never know to do the same. */
void qog_sums_overflow(qog_scope *s, bool round, const char *fault);

/* Lists, sorts and adds up the entries, in a fixed order. Keys are row << shift | column. */
qog_entries qog_listings_collect(qog_scope *s, const qog_listings *listings, int shift, bool round);

/* Reads the keys or the values of some entries, for which `entry` is an index. */
qog_expr qog_entries_load(qog_scope *s, const qog_buffer *buffer, qog_expr entry, bool real,
                          int64_t low, int64_t high);

/* A view that is being written (build.c) */

typedef struct qog_build {
    qog_use use;
    bool round;
    qog_geometry geometry; /* the caller sets `layout`, `dtype`, the rows, and `bits` or a shape */
    qog_memory memory;     /* the caller frees it, even after a failure */
    bool rounded;
} qog_build;

/* Refuses a view that is sure to be too large, before any work is spent on its plan. */
void qog_build_start(qog_scope *s, qog_build *build);

void qog_build_matrix(qog_scope *s, qog_build *build, const qog_plan *plan);

/* Builds a table from the formula for its elements. `subscripts` has an index for each axis. */
void qog_build_table(qog_scope *s, qog_build *build, const char *name, qog_exprs subscripts,
                     qog_expr value);

#endif
