/* Variables, and the bits that encode them.
 *
 * Each element is its lowest value plus a weighted sum of its bits, which are its *parts*. All of
 * that is formulas in the subscripts, so a regular array costs nothing however large it is. */
#ifndef QOG_MODEL_BITS_H
#define QOG_MODEL_BITS_H

#include "query.h"
#include "syntax.h"

/* A size, which has labels once a table has brought some. */
typedef struct qog_axis {
    const char *name;
    int64_t length;
    const qog_labels *labels;
    const char *labelled_by; /* that table's name */
    const char *follower;    /* the first table that has no labels along it, or NULL */
} qog_axis;

typedef struct qog_shape {
    int rank;
    int64_t lengths[QOG_MAX_RANK];
    const qog_axis *axes[QOG_MAX_RANK]; /* NULL for one with no name */
    qog_exprs indices; /* one for each axis, in which formulas for the elements are written */
} qog_shape;

typedef struct qog_fixed {
    int64_t element, value;
    qog_place place;
} qog_fixed;

typedef struct qog_var {
    const char *name;
    qog_place place;
    qog_variable_kind kind;
    qog_encoding encoding;
    qog_shape shape;
    qog_expr low, span; /* whole; the span is the highest value less the lowest */
    QOG_GROWING(qog_fixed) fixed;

    /* Set by qog_var_lay_out, which also brings the fixed elements into `low` and `span`. */
    int64_t size; /* elements */
    int64_t first_bit, bit_count;
    int64_t widest; /* the most bits of one element */
    int64_t widest_span;
    qog_expr width;
    qog_column *starts;  /* each element's first bit, if elements differ in more than being fixed */
    qog_column *skipped; /* otherwise the fixed elements, if there are any; */
    qog_column *before;  /* and how many free ones come before each */
} qog_var;

typedef QOG_GROWING(qog_var *) qog_vars;

int64_t qog_shape_size(const qog_shape *shape);

/* Gives a shape of those lengths its indices. An empty axis gets one that no one may use. */
void qog_shape_index(qog_scope *s, qog_shape *shape);

/* A formula in the shape's indices, at those subscripts. */
qog_expr qog_shape_apply(qog_scope *s, const qog_shape *shape, qog_expr formula,
                         const qog_expr *at);

void qog_var_lay_out(qog_scope *s, const qog_script *script, qog_var *var, int64_t first_bit);

/* What an element's part adds to it when set. */
qog_expr qog_var_weight(qog_scope *s, const qog_var *var, const qog_expr *at, qog_expr part);

/* The most that all of an element's bits can add, even in a state that its encoding forbids. */
qog_expr qog_var_reach(qog_scope *s, const qog_var *var, const qog_expr *at);

/* The number of that part's bit in the whole model. */
qog_expr qog_var_bit(qog_scope *s, const qog_var *var, const qog_expr *at, qog_expr part);

/* The reverse: sets the subscripts in `at`, and after them the part. Another variable's bit gives
 * some element of this one. */
void qog_var_owner(qog_scope *s, const qog_var *var, qog_expr bit, qog_expr *at);

/* An index for each subscript, and one for the part. */
qog_exprs qog_var_indices(qog_scope *s, const qog_var *var);

/* For each of the variable's bits: its element, row-major, and its weight. */
void qog_var_list_bits(qog_scope *s, const qog_var *var, int64_t *elements, int64_t *weights);

#endif
