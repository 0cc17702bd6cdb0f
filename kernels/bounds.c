/* The type of an expression, and bounds on its value, from those of its arguments. */
#include "expr.h"

#include "table_forms.h"

#include <float.h>

typedef struct range {
    long double low, high;
} range;

static const range anything = {-INFINITY, INFINITY};

static range range_of(qog_expr x) {
    return (range){x->low, x->high};
}

static range hull(long double a, long double b, long double c, long double d) {
    return (range){qog_lower(qog_lower(a, b), qog_lower(c, d)),
                   qog_higher(qog_higher(a, b), qog_higher(c, d))};
}

static range product(range x, range y) {
    return hull(x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high);
}

static range magnitude(range x) {
    return (range){qog_higher(0, qog_higher(x.low, -x.high)), qog_higher(-x.low, x.high)};
}

static range ratio(range x, range y) {
    if (y.low <= 0 && y.high >= 0)
        return anything;
    return hull(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high);
}

static range floor_ratio(range x, range y, bool real) {
    if (y.low <= 0 && y.high >= 0) {
        long double size = magnitude(x).high;
        return real ? anything : (range){x.low >= 0 && y.low >= 0 ? 0 : -size, size};
    }
    range exact = ratio(x, y);
    return (range){floorl(exact.low) - real, floorl(exact.high) + real};
}

static range modulo(range x, range y, bool real) {
    range size = magnitude(y);
    if (real)
        return size.low > 0 ? (range){0, size.high} : anything;
    return (range){0, qog_lower(qog_higher(size.high - 1, 0), x.low >= 0 ? x.high : INFINITY)};
}

static range power(range x, range y, bool whole_exponent) {
    long double slack = 1 + 1e-9L;
    if (whole_exponent && y.low >= 0) {
        long double most = powl(qog_higher(magnitude(x).high, 1), y.high) * slack;
        return (range){x.low >= 1 ? 1 : x.low >= 0 ? 0 : -most, most};
    }
    if (x.low < 0 || (x.low == 0 && y.low <= 0))
        return anything;
    range ends =
        hull(powl(x.low, y.low), powl(x.low, y.high), powl(x.high, y.low), powl(x.high, y.high));
    return (range){0, ends.high * slack};
}

static range sum_of(const struct qog_node *node) {
    qog_expr first = node->args[QOG_LOOP_FIRST];
    qog_expr last = node->args[QOG_LOOP_LAST];
    long double most =
        qog_lower(last->high - first->low + 1, qog_index_size(node->args[QOG_LOOP_INDEX]));
    /* Partial sums stay inside too, since the empty sum is one of them. */
    range all = product(range_of(node->args[QOG_LOOP_BODY]), (range){0, most});
    long double slack = node->real ? 1 + most * DBL_EPSILON : 1;
    return (range){all.low * slack, all.high * slack};
}

/* For operations whose arguments are all finite. */
static range finite_range(const struct qog_node *node) {
    range x = range_of(node->args[0]);
    range y = range_of(node->args[node->count - 1]);
    switch (node->op) {
    case QOG_OP_ADD: return (range){x.low + y.low, x.high + y.high};
    case QOG_OP_SUBTRACT: return (range){x.low - y.high, x.high - y.low};
    case QOG_OP_MULTIPLY:
        return node->args[0] == node->args[1] ? product(magnitude(x), magnitude(x)) : product(x, y);
    case QOG_OP_DIVIDE: return ratio(x, y);
    case QOG_OP_FLOOR_DIVIDE: return floor_ratio(x, y, node->real);
    case QOG_OP_MODULO: return modulo(x, y, node->real);
    case QOG_OP_POWER: return power(x, y, !node->args[1]->real);
    case QOG_OP_FLOOR: return (range){floorl(x.low), floorl(x.high)};
    case QOG_OP_ROUND: return (range){roundl(x.low), roundl(x.high)};
    case QOG_OP_TO_WHOLE: return (range){ceill(x.low), qog_higher(ceill(x.low), floorl(x.high))};
    case QOG_OP_SQRT: return x.low < 0 ? anything : (range){sqrtl(x.low), sqrtl(x.high)};
    case QOG_OP_EXP: return (range){expl(x.low), expl(x.high)};
    case QOG_OP_LOG: return x.low <= 0 ? anything : (range){logl(x.low), logl(x.high)};
    case QOG_OP_LOG2: return x.low <= 0 ? anything : (range){log2l(x.low), log2l(x.high)};
    case QOG_OP_LOG10: return x.low <= 0 ? anything : (range){log10l(x.low), log10l(x.high)};
    case QOG_OP_SIN:
    case QOG_OP_COS: return magnitude(x).high < 0x1p30 ? (range){-1, 1} : anything;
    case QOG_OP_TANH: return (range){-1, 1};
    case QOG_OP_ATAN2: return (range){-3.1416L, 3.1416L};
    default: return sum_of(node);
    }
}

/* Room for the roundings of doubles, which never move a value across zero. */
static range widen(range x) {
    long double slack = 16 * DBL_EPSILON;
    x.low =
        x.low > 0 && x.low < DBL_MIN ? 0 : x.low - (x.low < 0 ? DBL_MIN : 0) - fabsl(x.low) * slack;
    x.high = x.high < 0 && x.high > -DBL_MIN
                 ? 0
                 : x.high + (x.high > 0 ? DBL_MIN : 0) + fabsl(x.high) * slack;
    return x.low >= -DBL_MAX && x.high <= DBL_MAX ? x : anything;
}

static range extreme(const struct qog_node *node) {
    /* A NaN in the first argument gives the second, which is what clamping relies on. */
    range x = range_of(node->args[0]);
    range y = range_of(node->args[1]);
    if (!qog_expr_is_finite(node->args[1]))
        return anything;
    if (!qog_expr_is_finite(node->args[0]))
        return node->op == QOG_OP_MIN ? (range){qog_lower(x.low, y.low), y.high}
                                      : (range){y.low, qog_higher(x.high, y.high)};
    return node->op == QOG_OP_MIN ? (range){qog_lower(x.low, y.low), qog_lower(x.high, y.high)}
                                  : (range){qog_higher(x.low, y.low), qog_higher(x.high, y.high)};
}

static range node_range(const struct qog_node *node) {
    const qog_expr *args = node->args;
    switch (node->op) {
    case QOG_OP_AT: return (range){node->table->low, node->table->high};
    case QOG_OP_LOAD: return (range){node->column->low, node->column->high};
    case QOG_OP_SEARCH: return (range){0, node->column->count};
    case QOG_OP_MIX: return (range){0, QOG_WHOLE_LIMIT};
    case QOG_OP_AND:
    case QOG_OP_OR: return (range){0, 1};
    case QOG_OP_SELECT: return hull(args[1]->low, args[1]->high, args[2]->low, args[2]->high);
    case QOG_OP_MIN:
    case QOG_OP_MAX: return extreme(node);
    case QOG_OP_ABS: return magnitude(range_of(args[0]));
    case QOG_OP_LOOP_MIN:
    case QOG_OP_LOOP_MAX: return range_of(args[QOG_LOOP_BODY]);
    default: break;
    }
    if (qog_op_is_comparison(node->op))
        return (range){0, 1};
    for (int k = 0; k < node->count; k++)
        if (!qog_expr_is_finite(args[k]))
            return anything;
    range bounds = finite_range(node);
    bool exact = node->op == QOG_OP_FLOOR || node->op == QOG_OP_ROUND;
    return node->real && !exact ? widen(bounds) : bounds;
}

static void set_type(struct qog_node *node) {
    qog_op op = node->op;
    if (op == QOG_OP_AT || op == QOG_OP_LOAD) {
        node->real = op == QOG_OP_AT ? node->table->values.real : node->column->real;
        return;
    }
    if (op > QOG_OP_ABS && op != QOG_OP_SELECT && !qog_op_is_loop(op)) {
        node->real = qog_op_is_real(op);
        return;
    }
    bool fractional = op == QOG_OP_POWER && node->args[1]->low < 0;
    for (int k = 0; k < node->count; k++) {
        fractional |= node->args[k]->real && !node->args[k]->overflowed;
        node->real |= node->args[k]->real;
    }
    node->overflowed = node->real && !fractional;
    node->real |= fractional;
}

static bool keeps_whole(qog_op op) {
    return op == QOG_OP_ADD || op == QOG_OP_SUBTRACT || op == QOG_OP_MULTIPLY ||
           op == QOG_OP_MODULO || op == QOG_OP_MIN || op == QOG_OP_MAX || op == QOG_OP_SELECT ||
           op == QOG_OP_AND || op == QOG_OP_OR || qog_op_is_comparison(op);
}

void qog_node_bound(struct qog_node *node) {
    set_type(node);
    range bounds = node_range(node);
    if (!node->real && magnitude(bounds).high > QOG_WHOLE_LIMIT) {
        node->real = node->overflowed = true;
        bounds = node_range(node);
    }
    /* Rounding a long double is slow, and the commonest operations leave whole bounds whole. */
    bool rounds = !node->real && !keeps_whole(node->op);
    node->low = rounds ? ceill(bounds.low) : bounds.low;
    node->high = rounds ? floorl(bounds.high) : bounds.high;
}
