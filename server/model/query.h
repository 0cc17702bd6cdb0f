/* A query: the sum, over some indices where some guards hold, of a product of factors.
 *
 * Terms, cells, offsets, weights, checks and evaluation all come down to queries, and one planner
 * serves them. It solves equalities for indices, walks sparse tables by their entries, groups by
 * values read from data, and narrows ranges by inequalities. An index that an expression uses but
 * the query does not list is *given*: the result is a formula in it. */
#ifndef QOG_MODEL_QUERY_H
#define QOG_MODEL_QUERY_H

#include "number.h"
#include "table_forms.h"
#include "task.h"

typedef struct qog_query {
    qog_exprs indices; /* each runs over its bounds */
    qog_exprs guards;
    qog_exprs factors;
    qog_exprs carried; /* expressions that are kept in step as indices are replaced */
    bool empty;        /* a guard is false, or a factor is zero */
} qog_query;

typedef QOG_GROWING(qog_query) qog_queries;

/* A loop of no more trips than this may be spelled out. */
enum { QOG_UNROLLED = 16 };

/* Building and simplifying (query.c) */

void qog_query_guard(qog_scope *s, qog_query *q, qog_expr guard);
void qog_query_factor(qog_scope *s, qog_query *q, qog_expr factor);
qog_query qog_query_rewrite(qog_rewriter *rewriter, qog_query q);
qog_query qog_query_substitute(qog_scope *s, qog_query q, qog_expr from, qog_expr to);

/* The indices, guards, factors and carried expressions of both. */
qog_query qog_query_join(qog_scope *s, qog_query first, qog_query second);

/* The same query over new indices. */
qog_query qog_query_fresh(qog_scope *s, qog_query q);

/* Removes each index that an equality determines. */
void qog_query_solve(qog_scope *s, qog_query *q);

/* Moves out of `q` what is tied, directly or not, to its index `seed`. */
qog_query qog_query_detach(qog_scope *s, qog_query *q, qog_expr seed);

/* Turns the indices that are not tied to any carried expression into factors, so that they add no
 * rows. */
qog_query qog_query_sum_unrelated(qog_scope *s, qog_query q);

/* The factors' product and the guards' conjunction, ordered so that outer parts can be hoisted. */
qog_expr qog_query_product(qog_scope *s, const qog_query *q);
qog_expr qog_query_condition(qog_scope *s, const qog_query *q);

/* The query as one expression, with nothing planned. */
qog_expr qog_query_formula(qog_scope *s, qog_query q);

/* `body` over all the values of an index, by that kind of loop. */
qog_expr qog_index_loop(qog_scope *s, qog_op op, qog_expr index, qog_expr body);

/* The query that a QOG_OP_SUM stands for. */
qog_query qog_query_of_sum(qog_scope *s, qog_expr x);

/* Choosing loops (loops.c) */

typedef struct qog_loop {
    qog_expr index, first, last;
    double trips; /* estimated */
    double setup; /* operations on the host that it needs first */
} qog_loop;

typedef enum qog_opening {
    QOG_OPEN_SHORTEST,
    QOG_OPEN_WIDEST,  /* for a loop whose trips will run in parallel */
    QOG_OPEN_ESTIMATE /* as the shortest, but nothing is computed, and only the figures count */
} qog_opening;

/* Takes the next loop out of a solved query. `runs` estimates how often the loop will start. */
qog_loop qog_query_open(qog_scope *s, qog_query *q, double runs, qog_opening opening);

typedef struct qog_estimate {
    double size; /* the innermost trips of one run */
    double setup;
} qog_estimate;

qog_estimate qog_query_estimate(qog_scope *s, qog_query q, double runs);

/* Queries that add up to `q`: its cases, if they have fewer trips, as when a guard is an `or`. */
qog_queries qog_query_split(qog_scope *s, qog_query q, double runs);

/* Sums (sums.c) */

/* The query as a formula that a program can run. `runs` estimates how often it will. */
qog_expr qog_query_sum(qog_scope *s, qog_query q, double runs);

/* Plans the sums in x, and puts in a table each costly part that would be computed many times. */
qog_expr qog_expr_plan(qog_scope *s, qog_expr x, double runs);

/* The same for each guard, factor and carried expression of a query with no indices left. */
qog_query qog_query_plan_parts(qog_scope *s, qog_query q, double runs);

/* The indices' values at a row-major position among all their combinations. */
void qog_indices_decode(qog_scope *s, qog_exprs indices, qog_expr position, qog_expr *values);

/* Computes x for all values of its indices, and returns a lookup of that; or its value. */
qog_expr qog_expr_tabulate(qog_scope *s, qog_expr x);
qog_expr qog_expr_tabulate_if_worth(qog_scope *s, qog_expr x, double runs);

/* x for all values of the indices, row-major. `*real` tells the values' type. */
qog_value *qog_expr_values(qog_scope *s, qog_expr x, qog_exprs indices, bool *real);

/* The planned body of one loop, summed over the query's other indices. */
qog_expr qog_query_sum_rest(qog_scope *s, qog_query q, double runs);

/* Walking a query's rows (rows.c) */

typedef struct qog_level {
    qog_loop loop;
    int64_t length;     /* the slots for each trip of the loops around it; */
    qog_column *starts; /* or, where that varies, each one's first slot */
} qog_level;

/* The loops that the rows come from, outermost first. */
typedef struct qog_nest {
    QOG_GROWING(qog_level) levels;
    qog_exprs carried; /* the query's, as formulas in the loops' indices */
} qog_nest;

/* One slot for each trip of the innermost loop. */
typedef struct qog_rows {
    qog_expr slot; /* NULL if there are none */
    qog_query row; /* planned, and with no indices: everything is a formula in `slot` */
    const qog_nest *nest;
} qog_rows;

/* For one of the queries that qog_query_split gives, with no given index. */
qog_rows qog_query_rows(qog_scope *s, qog_query q);

/* The rows of those loops, for a planned query with no indices of its own. */
qog_rows qog_loops_rows(qog_scope *s, const qog_loop *loops, int count, qog_query q);

/* A row's slot, as a formula in the loops' indices. */
qog_expr qog_nest_slot(qog_scope *s, const qog_nest *record);

/* Shown the product of the factors, then the carried expressions. It returns false to stop. A
 * long double holds every 64-bit integer. */
typedef bool qog_row_visitor(void *context, long double value, const long double *carried);

/* Visits, in a fixed order, each row where the guards hold and the product is not zero. */
void qog_query_visit(qog_scope *s, qog_query q, qog_row_visitor *visit, void *context);

/* Whether there is a row where `q`'s guards and `condition` hold. If so, `*shown` is x there. */
bool qog_query_find(qog_scope *s, qog_query q, qog_expr condition, qog_expr x, long double *shown);

/* Exact totals (total.c) */

typedef struct qog_total {
    bool real;
    bool overflowed; /* real only because even 128 bits, or a step's 64, were too few */
    qog_wide whole;
    long double value; /* always set */
} qog_total;

qog_total qog_total_whole(qog_wide value);
qog_total qog_total_real(long double value);
qog_total qog_total_of(qog_expr x, long double value); /* with x's type */
qog_total qog_total_add(qog_total a, qog_total b);
qog_total qog_total_multiply(qog_total a, qog_total b);
qog_total qog_total_halve(qog_total a); /* a whole one must be even */
qog_number qog_total_number(qog_total total);
qog_expr qog_total_expr(qog_scope *s, qog_total total);

/* For a query with no given index. */
qog_total qog_query_total(qog_scope *s, qog_query q);

/* Whether its guards hold anywhere. This is quick even where walking its rows is not, since
 * unrelated indices are tried apart. */
bool qog_query_has_rows(qog_scope *s, qog_query q);

#endif
