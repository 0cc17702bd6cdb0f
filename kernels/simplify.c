/* The algebra that is applied to each expression as it is made. */
#include "expr.h"

#include "table_forms.h"

static const int64_t widest = 1LL << 62;

static qog_expr make(qog_scope *s, qog_op op, qog_expr x, qog_expr y) {
    bool commutes = op == QOG_OP_ADD || op == QOG_OP_MULTIPLY || op == QOG_OP_EQUAL ||
                    op == QOG_OP_UNEQUAL || op == QOG_OP_AND || op == QOG_OP_OR;
    bool swap = commutes && y && x->id > y->id;
    return qog_expr_make(s, op, NULL, y ? 2 : 1, (qog_expr[]){swap ? y : x, swap ? x : y});
}

static qog_expr compare(qog_scope *s, qog_op op, qog_expr x, qog_expr y) {
    if (x->known && y->known)
        return qog_whole(s, make(s, op, x, y)->value.whole);
    if (!qog_expr_is_finite(x) || !qog_expr_is_finite(y))
        return make(s, op, x, y);
    long double low = x->low - y->high;
    long double high = x->high - y->low;
    qog_linear form;
    if (qog_linear_difference(x, y, &form)) {
        long double form_low, form_high;
        qog_linear_bounds(&form, &form_low, &form_high);
        low = qog_higher(low, form_low);
        high = qog_lower(high, form_high);
    }
    bool apart = low > 0 || high < 0;
    bool equal = low == 0 && high == 0;
    switch (op) {
    case QOG_OP_LESS: return high < 0 || low >= 0 ? qog_whole(s, high < 0) : make(s, op, x, y);
    case QOG_OP_LESS_EQUAL:
        return high <= 0 || low > 0 ? qog_whole(s, high <= 0) : make(s, op, x, y);
    default:
        return apart || equal ? qog_whole(s, equal == (op == QOG_OP_EQUAL)) : make(s, op, x, y);
    }
}

static qog_expr connect(qog_scope *s, qog_op op, qog_expr x, qog_expr y) {
    x = qog_truth(s, x);
    y = qog_truth(s, y);
    int64_t decides = op == QOG_OP_OR;
    if (qog_expr_is(x, decides) || qog_expr_is(y, !decides) || x == y)
        return x;
    return qog_expr_is(y, decides) || qog_expr_is(x, !decides) ? y : make(s, op, x, y);
}

static qog_expr divide_whole(qog_scope *s, qog_op op, qog_expr x, qog_expr y) {
    if (qog_expr_is(x, 0))
        return x;
    if (x->real || y->real || !y->known || x->known)
        return make(s, op, x, y);
    /* Dividing by a constant is a multiplication, so a divisor is worth compiling in. */
    y = qog_whole(s, y->value.whole);
    if (qog_expr_is(y, 1))
        return op == QOG_OP_MODULO ? qog_whole(s, 0) : x;
    if (qog_expr_within(x, 0, y->low - 1))
        return op == QOG_OP_MODULO ? x : qog_whole(s, 0);
    return make(s, op, x, y);
}

static qog_expr power(qog_scope *s, qog_expr x, qog_expr y) {
    if (y->known && y->low == 0.5)
        return make(s, QOG_OP_SQRT, x, NULL);
    if (!y->known || y->real || !qog_expr_within(y, 0, 8))
        return make(s, QOG_OP_POWER, x, y);
    qog_expr result = qog_whole(s, 1);
    for (int64_t left = y->value.whole; left > 0; left /= 2) {
        result = left % 2 ? qog_multiply(s, result, x) : result;
        x = left > 1 ? qog_multiply(s, x, x) : x;
    }
    return result;
}

static qog_expr extreme(qog_scope *s, qog_op op, qog_expr x, qog_expr y) {
    bool ordered = qog_expr_is_finite(x) && qog_expr_is_finite(y);
    if (x == y || (ordered && x->high <= y->low))
        return op == QOG_OP_MIN ? x : y;
    if (ordered && y->high <= x->low)
        return op == QOG_OP_MIN ? y : x;
    return make(s, op, x, y);
}

static qog_expr subtract(qog_scope *s, qog_expr x, qog_expr y) {
    if (qog_expr_is(y, 0))
        return x;
    if (x == y && qog_expr_is_finite(x))
        return qog_whole(s, 0);
    if (qog_expr_is(x, 0) && y->op == QOG_OP_SUBTRACT && qog_expr_is(y->args[0], 0))
        return y->args[1];
    return make(s, QOG_OP_SUBTRACT, x, y);
}

static qog_expr apply_one(qog_scope *s, qog_op op, qog_expr x) {
    bool idle = op == QOG_OP_ABS ? x->low >= 0
                                 : !x->real && (op == QOG_OP_FLOOR || op == QOG_OP_ROUND ||
                                                op == QOG_OP_TO_WHOLE);
    return idle ? x : make(s, op, x, NULL);
}

qog_expr qog_expr_apply(qog_scope *s, qog_op op, qog_expr x, qog_expr y) {
    if (!y)
        return apply_one(s, op, x);
    if (qog_op_is_comparison(op))
        return compare(s, op, x, y);
    switch (op) {
    case QOG_OP_ADD: return qog_expr_is(x, 0) ? y : qog_expr_is(y, 0) ? x : make(s, op, x, y);
    case QOG_OP_SUBTRACT: return subtract(s, x, y);
    case QOG_OP_MULTIPLY:
        if (qog_expr_is(x, 0) || qog_expr_is(y, 1))
            return x;
        return qog_expr_is(y, 0) || qog_expr_is(x, 1) ? y : make(s, op, x, y);
    case QOG_OP_DIVIDE:
        return (qog_expr_is(x, 0) && !(y->known && y->low == 0)) || qog_expr_is(y, 1)
                   ? x
                   : make(s, op, x, y);
    case QOG_OP_FLOOR_DIVIDE:
    case QOG_OP_MODULO: return divide_whole(s, op, x, y);
    case QOG_OP_POWER: return power(s, x, y);
    case QOG_OP_MIN:
    case QOG_OP_MAX: return extreme(s, op, x, y);
    case QOG_OP_AND:
    case QOG_OP_OR: return connect(s, op, x, y);
    case QOG_OP_MIX:
        x = x->real ? qog_clamp(s, x, -widest, widest) : x;
        return make(s, op, x, y->real ? qog_clamp(s, y, -widest, widest) : y);
    default: return make(s, op, x, y);
    }
}

qog_expr qog_truth(qog_scope *s, qog_expr x) {
    if (qog_expr_is_truth(x) && x->low < x->high)
        return x;
    return qog_unequal(s, x, qog_whole(s, 0));
}

qog_expr qog_not(qog_scope *s, qog_expr x) {
    bool turns = qog_op_is_comparison(x->op) && qog_expr_is_finite(x->args[0]) &&
                 qog_expr_is_finite(x->args[1]);
    if (!turns)
        return qog_equal(s, x, qog_whole(s, 0));
    qog_op opposite = x->op == QOG_OP_LESS         ? QOG_OP_LESS_EQUAL
                      : x->op == QOG_OP_LESS_EQUAL ? QOG_OP_LESS
                      : x->op == QOG_OP_EQUAL      ? QOG_OP_UNEQUAL
                                                   : QOG_OP_EQUAL;
    return compare(s, opposite, x->args[1], x->args[0]);
}

qog_expr qog_select(qog_scope *s, qog_expr condition, qog_expr then, qog_expr otherwise) {
    condition = qog_truth(s, condition);
    if (condition->known || then == otherwise)
        return qog_expr_is(condition, 0) ? otherwise : then;
    if (qog_expr_is(then, 1) && qog_expr_is(otherwise, 0))
        return condition;
    return qog_expr_make(s, QOG_OP_SELECT, NULL, 3, (qog_expr[]){condition, then, otherwise});
}

qog_expr qog_clamp(qog_scope *s, qog_expr x, int64_t low, int64_t high) {
    if (x->real) { /* in two steps, since a double may not hold the bounds exactly */
        long double edge =
            qog_lower(qog_higher(fabsl((long double)low), fabsl((long double)high)), widest);
        qog_expr bound = qog_real(s, (double)edge);
        x = qog_min(s, qog_max(s, x, qog_real(s, -(double)edge)), bound);
        x = apply_one(s, QOG_OP_TO_WHOLE, x);
    }
    return qog_min(s, qog_max(s, x, qog_whole(s, low)), qog_whole(s, high));
}

qog_expr qog_expr_round(qog_scope *s, qog_op op, qog_expr x) {
    x = apply_one(s, op, x);
    return qog_expr_within(x, -widest, widest) ? apply_one(s, QOG_OP_TO_WHOLE, x) : x;
}

qog_expr qog_ceiling(qog_scope *s, qog_expr x) {
    return x->real ? qog_negate(s, qog_expr_round(s, QOG_OP_FLOOR, qog_negate(s, x))) : x;
}

qog_expr qog_expr_at(qog_scope *s, qog_table *table, const qog_expr *subscripts) {
    if (!table->nonzeros)
        return qog_whole(s, 0);
    qog_expr whole[QOG_MAX_RANK];
    for (int k = 0; k < table->rank; k++)
        whole[k] = subscripts[k]->real ? qog_clamp(s, subscripts[k], 0, table->shape[k] - 1)
                                       : subscripts[k];
    /* In a symmetric table [i, j] and [j, i] are then one expression. */
    if (table->rank == 2 && whole[0]->id > whole[1]->id && whole[0]->free.count &&
        whole[1]->free.count && qog_table_is_symmetric(table))
        return qog_expr_make(s, QOG_OP_AT, table, 2, (qog_expr[]){whole[1], whole[0]});
    return qog_expr_make(s, QOG_OP_AT, table, table->rank, whole);
}

qog_expr qog_expr_load(qog_scope *s, qog_column *column, qog_expr place) {
    if (!column->count)
        return qog_whole(s, 0);
    place = qog_clamp(s, place, 0, column->count - 1);
    return qog_expr_make(s, QOG_OP_LOAD, column, 1, &place);
}

qog_expr qog_expr_search(qog_scope *s, qog_column *column, qog_expr key) {
    if (!column->count)
        return qog_whole(s, 0);
    key = key->real ? qog_clamp(s, key, -widest, widest) : key;
    return qog_expr_make(s, QOG_OP_SEARCH, column, 1, &key);
}

qog_expr qog_expr_flatten(qog_scope *s, int rank, const int64_t *shape,
                          const qog_expr *subscripts) {
    /* A sum of separate parts, so that a kernel can hoist the row's and the column's. */
    qog_expr position = qog_whole(s, 0);
    int64_t stride = 1;
    for (int k = rank - 1; k >= 0; stride *= shape[k--]) {
        qog_expr inside = qog_clamp(s, subscripts[k], 0, shape[k] - 1);
        position = qog_add(s, position, qog_multiply(s, inside, qog_whole(s, stride)));
    }
    return position;
}

void qog_expr_unflatten(qog_scope *s, int rank, const int64_t *shape, qog_expr position,
                        qog_expr *subscripts) {
    int64_t stride = 1;
    for (int k = rank - 1; k >= 0; stride *= shape[k--])
        subscripts[k] = qog_remainder(s, qog_quotient(s, position, qog_whole(s, stride)),
                                      qog_whole(s, shape[k]));
}

qog_expr qog_expr_remake(qog_scope *s, qog_expr x, const qog_expr *args) {
    if (qog_op_is_loop(x->op))
        return qog_expr_loop(s, x->op, args[0], args[1], args[2], args[3], x->trips);
    switch (x->op) {
    case QOG_OP_SELECT: return qog_select(s, args[0], args[1], args[2]);
    case QOG_OP_AT: return qog_expr_at(s, x->table, args);
    case QOG_OP_LOAD: return qog_expr_load(s, x->column, args[0]);
    case QOG_OP_SEARCH: return qog_expr_search(s, x->column, args[0]);
    case QOG_OP_TO_WHOLE:
        /* Its argument may now be wilder, but only where a guard is false. */
        return qog_expr_within(args[0], -widest, widest)
                   ? apply_one(s, x->op, args[0])
                   : qog_clamp(s, args[0], (int64_t)x->low, (int64_t)x->high);
    default: return qog_expr_apply(s, x->op, args[0], x->count > 1 ? args[1] : NULL);
    }
}
