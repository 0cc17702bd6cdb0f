/* Expressions over indices and tables: what the compiler works on, and what kernels are made of.
 *
 * They are immutable, simplified as they are made, and equal ones are the same pointer. Each
 * carries bounds on its value. Those choose the width of its arithmetic, prove that it cannot
 * overflow, and decide comparisons. Computing one never faults: a load is clamped to its column. */
#ifndef QOG_KERNELS_EXPR_H
#define QOG_KERNELS_EXPR_H

#include "scope.h"

#include "ops.h"

#include <math.h>

typedef union qog_value {
    int64_t whole;
    double real;
} qog_value;

typedef const struct qog_node *qog_expr;

/* A short list that is never changed in place. */
typedef struct qog_exprs {
    int count;
    const qog_expr *items;
} qog_exprs;

struct qog_table;
struct qog_column;

struct qog_node {
    qog_op op;
    bool real;       /* a double, not a 64-bit integer */
    bool overflowed; /* real only because its bounds do not fit in 64 bits */
    bool known;      /* `value` is set, and there are no free indices */
    qog_value value;
    long double low, high; /* if either is infinite, the value may also be NaN */
    union {
        void *object;
        struct qog_table *table;
        struct qog_column *column;
    };
    double trips; /* of a loop, estimated */
    double cost;  /* operations to compute it once, counting shared parts each time */
    uint32_t id;  /* in order of making */
    uint32_t hash;
    int depth;
    qog_exprs free; /* the indices that it depends on, by id */
    int count;
    qog_expr args[QOG_MAX_RANK];
};

enum { QOG_LOOP_INDEX, QOG_LOOP_FIRST, QOG_LOOP_LAST, QOG_LOOP_BODY };

#define QOG_WHOLE_LIMIT 9223372036854775807.0L

/* Making expressions (expr.c, simplify.c) */

qog_expr qog_whole(qog_scope *s, int64_t value);
qog_expr qog_real(qog_scope *s, double value);

/* A whole number that is past 64 bits, rounded. */
qog_expr qog_expr_overflowed(qog_scope *s, double value);

/* Each call makes a distinct one. An index has at least one value. */
qog_expr qog_expr_parameter(qog_scope *s, bool real, qog_value value);
qog_expr qog_expr_index(qog_scope *s, int64_t first, int64_t last);

/* `y` is NULL for an operation of one argument. */
qog_expr qog_expr_apply(qog_scope *s, qog_op op, qog_expr x, qog_expr y);
qog_expr qog_select(qog_scope *s, qog_expr condition, qog_expr then, qog_expr otherwise);
qog_expr qog_expr_at(qog_scope *s, struct qog_table *table, const qog_expr *subscripts);
qog_expr qog_expr_load(qog_scope *s, struct qog_column *column, qog_expr place);
qog_expr qog_expr_search(qog_scope *s, struct qog_column *column, qog_expr key);

/* `first` and `last` must keep the index within its own bounds whenever first <= last. */
qog_expr qog_expr_loop(qog_scope *s, qog_op op, qog_expr index, qog_expr first, qog_expr last,
                       qog_expr body, double trips);

/* 1 where x is not zero, else 0; and the reverse. */
qog_expr qog_truth(qog_scope *s, qog_expr x);
qog_expr qog_not(qog_scope *s, qog_expr x);

/* A whole x that lies in low..high, as an integer. Any other x gives some integer in that range. */
qog_expr qog_clamp(qog_scope *s, qog_expr x, int64_t low, int64_t high);

/* QOG_OP_FLOOR or QOG_OP_ROUND, as an integer if the bounds allow. */
qog_expr qog_expr_round(qog_scope *s, qog_op op, qog_expr x);
qog_expr qog_ceiling(qog_scope *s, qog_expr x);

/* From subscripts to a row-major position, and back. */
qog_expr qog_expr_flatten(qog_scope *s, int rank, const int64_t *shape, const qog_expr *subscripts);
void qog_expr_unflatten(qog_scope *s, int rank, const int64_t *shape, qog_expr position,
                        qog_expr *subscripts);

#define QOG_SHORTHAND(name, op)                                         \
    static inline qog_expr name(qog_scope *s, qog_expr x, qog_expr y) { \
        return qog_expr_apply(s, op, x, y);                             \
    }
QOG_SHORTHAND(qog_add, QOG_OP_ADD)
QOG_SHORTHAND(qog_subtract, QOG_OP_SUBTRACT)
QOG_SHORTHAND(qog_multiply, QOG_OP_MULTIPLY)
QOG_SHORTHAND(qog_quotient, QOG_OP_FLOOR_DIVIDE)
QOG_SHORTHAND(qog_remainder, QOG_OP_MODULO)
QOG_SHORTHAND(qog_min, QOG_OP_MIN)
QOG_SHORTHAND(qog_max, QOG_OP_MAX)
QOG_SHORTHAND(qog_less, QOG_OP_LESS)
QOG_SHORTHAND(qog_at_most, QOG_OP_LESS_EQUAL)
QOG_SHORTHAND(qog_equal, QOG_OP_EQUAL)
QOG_SHORTHAND(qog_unequal, QOG_OP_UNEQUAL)
QOG_SHORTHAND(qog_and, QOG_OP_AND)
QOG_SHORTHAND(qog_or, QOG_OP_OR)

static inline qog_expr qog_negate(qog_scope *s, qog_expr x) {
    return qog_subtract(s, qog_whole(s, 0), x);
}

static inline qog_expr qog_plus(qog_scope *s, qog_expr x, int64_t amount) {
    return qog_add(s, x, qog_whole(s, amount));
}

static inline qog_expr qog_abs(qog_scope *s, qog_expr x) {
    return qog_expr_apply(s, QOG_OP_ABS, x, NULL);
}

/* x where the condition holds, else 0. */
static inline qog_expr qog_when(qog_scope *s, qog_expr condition, qog_expr x) {
    return qog_select(s, condition, x, qog_whole(s, 0));
}

static inline qog_expr qog_between(qog_scope *s, qog_expr x, int64_t low, int64_t high) {
    qog_expr above = qog_at_most(s, qog_whole(s, low), x);
    return qog_and(s, above, qog_at_most(s, x, qog_whole(s, high)));
}

/* Asking about them */

/* As fmaxl and fminl, whose calls are slow enough to show in planning. */
static inline long double qog_higher(long double a, long double b) {
    return a >= b || isnan(b) ? a : b;
}

static inline long double qog_lower(long double a, long double b) {
    return a <= b || isnan(b) ? a : b;
}

static inline bool qog_expr_is(qog_expr x, int64_t value) {
    return x->op == QOG_OP_CONSTANT && !x->real && x->value.whole == value;
}

static inline bool qog_expr_is_finite(qog_expr x) {
    return isfinite(x->low) && isfinite(x->high);
}

static inline bool qog_expr_within(qog_expr x, long double low, long double high) {
    return x->low >= low && x->high <= high;
}

static inline bool qog_expr_is_truth(qog_expr x) {
    return !x->real && qog_expr_within(x, 0, 1);
}

static inline long double qog_expr_magnitude(qog_expr x) {
    return qog_higher(fabsl(x->low), fabsl(x->high));
}

/* How many values an index takes. */
static inline int64_t qog_index_size(qog_expr index) {
    long double span = index->high - index->low;
    return (span < 0x1p53L ? (int64_t)(double)span : (int64_t)span) + 1; /* the first is quicker */
}

/* Lists (rewrite.c) */

qog_exprs qog_exprs_of(qog_scope *s, int count, const qog_expr *items);
qog_exprs qog_exprs_join(qog_scope *s, qog_exprs first, qog_exprs second);
qog_exprs qog_exprs_with(qog_scope *s, qog_exprs list, qog_expr item);
qog_exprs qog_exprs_without(qog_scope *s, qog_exprs list, qog_expr item);
bool qog_exprs_has(qog_exprs list, qog_expr item);

/* How many combinations of values the indices have. */
double qog_exprs_volume(qog_exprs indices);

static inline bool qog_expr_uses(qog_expr x, qog_expr index) {
    return qog_exprs_has(x->free, index);
}

bool qog_expr_uses_any(qog_expr x, qog_exprs indices);

/* Rewriting (rewrite.c) */

typedef struct qog_rewriter qog_rewriter;
struct qog_rewriter {
    qog_scope *scope;
    /* Gives x's replacement, or NULL to have x made again from its rewritten arguments. */
    qog_expr (*replace)(qog_rewriter *rewriter, qog_expr x);
    void *context;
    qog_map done;
};

qog_expr qog_expr_rewrite(qog_rewriter *rewriter, qog_expr x);

/* x's operation on other arguments. */
qog_expr qog_expr_remake(qog_scope *s, qog_expr x, const qog_expr *args);

/* A rewriter that replaces each of `from` by its partner in `to`, all at once. */
qog_rewriter *qog_substitution(qog_scope *s, qog_exprs from, const qog_expr *to);
qog_exprs qog_exprs_rewrite(qog_rewriter *rewriter, qog_exprs list);
qog_expr qog_expr_substitute(qog_scope *s, qog_expr x, qog_expr from, qog_expr to);

/* The distinct table lookups in x, outside its loops, added to `found`. */
qog_exprs qog_expr_lookups(qog_scope *s, qog_expr x, qog_exprs found);

/* Linear forms (linear.c) */

enum { QOG_LINEAR_ATOMS = 12 };

/* constant + the sum of coefficients[k] * atoms[k] */
typedef struct qog_linear {
    int64_t constant;
    int count;
    int64_t coefficients[QOG_LINEAR_ATOMS];
    qog_expr atoms[QOG_LINEAR_ATOMS];
} qog_linear;

/* x - y, with like parts gathered. Fails for reals, and for forms too long or too large. */
bool qog_linear_difference(qog_expr x, qog_expr y, qog_linear *form);
void qog_linear_bounds(const qog_linear *form, long double *low, long double *high);

/* sign * the form, leaving out atom `skip` (-1 for none). */
qog_expr qog_linear_expr(qog_scope *s, const qog_linear *form, int skip, int64_t sign);

/* For the files that make expressions */

/* Types, bounds and folds the operation, with no algebra. */
qog_expr qog_expr_make(qog_scope *s, qog_op op, void *object, int count, const qog_expr *args);
void qog_node_bound(struct qog_node *node);

#endif
