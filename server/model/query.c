/* Building queries, and the simplifications that need no choice of loops. */
#include "query.h"

static bool contradicts(qog_scope *s, const qog_query *q, qog_expr guard) {
    bool testable = q->guards.count && (guard->op == QOG_OP_EQUAL || guard->op == QOG_OP_UNEQUAL);
    return testable && qog_exprs_has(q->guards, qog_not(s, guard));
}

void qog_query_guard(qog_scope *s, qog_query *q, qog_expr guard) {
    guard = qog_truth(s, guard);
    bool bounds_size = (guard->op == QOG_OP_LESS || guard->op == QOG_OP_LESS_EQUAL) &&
                       guard->args[0]->op == QOG_OP_ABS;
    if (guard->op == QOG_OP_AND) {
        qog_query_guard(s, q, guard->args[0]);
        qog_query_guard(s, q, guard->args[1]);
    } else if (bounds_size) { /* as two inequalities, which can narrow a range */
        qog_expr x = guard->args[0]->args[0];
        qog_query_guard(s, q, qog_expr_apply(s, guard->op, x, guard->args[1]));
        qog_query_guard(s, q, qog_expr_apply(s, guard->op, qog_negate(s, x), guard->args[1]));
    } else if (guard->op == QOG_OP_OR &&
               (contradicts(s, q, guard->args[0]) || contradicts(s, q, guard->args[1]))) {
        qog_query_guard(s, q, guard->args[contradicts(s, q, guard->args[0])]);
    } else if (guard->known || contradicts(s, q, guard)) {
        q->empty |= !qog_expr_is(guard, 1);
    } else if (!qog_exprs_has(q->guards, guard)) {
        q->guards = qog_exprs_with(s, q->guards, guard);
    }
}

void qog_query_factor(qog_scope *s, qog_query *q, qog_expr factor) {
    enum { MOST_FACTORS = 32 };
    const qog_expr *args = factor->args;
    bool splits = !factor->known && q->factors.count < MOST_FACTORS;
    if (splits && factor->op == QOG_OP_MULTIPLY && (args[0] != args[1] || factor->overflowed)) {
        qog_query_factor(s, q, args[0]);
        qog_query_factor(s, q, args[1]);
    } else if (splits && factor->op == QOG_OP_SUBTRACT && qog_expr_is(args[0], 0)) {
        qog_query_factor(s, q, qog_whole(s, -1));
        qog_query_factor(s, q, args[1]);
    } else if (factor->op == QOG_OP_SELECT &&
               (qog_expr_is(args[1], 0) || qog_expr_is(args[2], 0))) {
        bool negated = qog_expr_is(args[1], 0);
        qog_query_guard(s, q, negated ? qog_not(s, args[0]) : args[0]);
        qog_query_factor(s, q, args[negated ? 2 : 1]);
    } else if (qog_op_is_comparison(factor->op) || factor->op == QOG_OP_AND ||
               factor->op == QOG_OP_OR) {
        qog_query_guard(s, q, factor);
    } else if (qog_expr_is(factor, 0)) {
        q->empty = true;
    } else if (!qog_expr_is(factor, 1)) {
        q->factors = qog_exprs_with(s, q->factors, factor);
    }
}

qog_query qog_query_rewrite(qog_rewriter *rewriter, qog_query q) {
    qog_query result = {
        .indices = q.indices, .carried = qog_exprs_rewrite(rewriter, q.carried), .empty = q.empty};
    for (int k = 0; k < q.guards.count; k++)
        qog_query_guard(rewriter->scope, &result, qog_expr_rewrite(rewriter, q.guards.items[k]));
    for (int k = 0; k < q.factors.count; k++)
        qog_query_factor(rewriter->scope, &result, qog_expr_rewrite(rewriter, q.factors.items[k]));
    return result;
}

qog_query qog_query_substitute(qog_scope *s, qog_query q, qog_expr from, qog_expr to) {
    q.indices = qog_exprs_without(s, q.indices, from);
    return qog_query_rewrite(qog_substitution(s, (qog_exprs){1, &from}, &to), q);
}

qog_query qog_query_join(qog_scope *s, qog_query first, qog_query second) {
    first.indices = qog_exprs_join(s, first.indices, second.indices);
    first.factors = qog_exprs_join(s, first.factors, second.factors);
    first.carried = qog_exprs_join(s, first.carried, second.carried);
    first.empty |= second.empty;
    for (int k = 0; k < second.guards.count; k++)
        qog_query_guard(s, &first, second.guards.items[k]);
    return first;
}

qog_query qog_query_fresh(qog_scope *s, qog_query q) {
    if (!q.indices.count)
        return q;
    qog_expr *fresh = QOG_NEW(s, qog_expr, q.indices.count);
    for (int k = 0; k < q.indices.count; k++)
        fresh[k] =
            qog_expr_index(s, (int64_t)q.indices.items[k]->low, (int64_t)q.indices.items[k]->high);
    q = qog_query_rewrite(qog_substitution(s, q.indices, fresh), q);
    q.indices.items = fresh;
    return q;
}

/* One way to remove an index. */
typedef struct solution {
    qog_expr index, value;
    qog_expr guard, instead; /* a guard that the value makes true, as long as `instead` holds */
    double merit;
} solution;

/* The only atom that uses the index, or -1. */
static int atom_with(const qog_linear *form, qog_expr index) {
    int found = -1;
    for (int k = 0; k < form->count; k++) {
        if (qog_expr_uses(form->atoms[k], index) && found >= 0)
            return -1;
        found = qog_expr_uses(form->atoms[k], index) ? k : found;
    }
    return found;
}

/* c * index + digits + given == 0, where the other indices in `digits` span less than c: as in
 * the subscript i * n + j. The equality stays, to give those indices in their turn. */
static qog_expr solve_scaled(qog_scope *s, const qog_query *q, const qog_linear *form, int atom) {
    int64_t sign = form->coefficients[atom] > 0 ? 1 : -1;
    qog_linear digits = {0}, given = {.constant = form->constant};
    for (int k = 0; k < form->count; k++) {
        qog_linear *side = qog_expr_uses_any(form->atoms[k], q->indices) ? &digits : &given;
        side->atoms[side->count] = form->atoms[k];
        side->coefficients[side->count] = form->coefficients[k];
        side->count += k != atom;
    }
    long double low, high;
    qog_linear_bounds(&digits, &low, &high);
    if (high - low >= sign * form->coefficients[atom])
        return NULL;
    given.constant += (int64_t)(sign > 0 ? low : high);
    return qog_quotient(s, qog_linear_expr(s, &given, -1, -sign),
                        qog_whole(s, sign * form->coefficients[atom]));
}

/* (index + rest) % m == target has one solution if the index takes no more than m values. */
static bool solve_modular(qog_scope *s, qog_expr atom, qog_expr target, solution *found) {
    qog_expr index = found->index;
    qog_linear inner;
    if (atom->op != QOG_OP_MODULO || !atom->args[1]->known ||
        atom->args[1]->low < qog_index_size(index) ||
        !qog_linear_difference(atom->args[0], target, &inner) || qog_expr_uses(target, index))
        return false;
    int place = atom_with(&inner, index);
    if (place < 0 || inner.atoms[place] != index ||
        (inner.coefficients[place] != 1 && inner.coefficients[place] != -1))
        return false;
    int64_t low = (int64_t)index->low;
    qog_expr free =
        qog_plus(s, qog_linear_expr(s, &inner, place, -inner.coefficients[place]), -low);
    found->value = qog_plus(s, qog_remainder(s, free, atom->args[1]), low);
    found->instead = qog_between(s, target, 0, atom->args[1]->value.whole - 1);
    return true;
}

static void improve(qog_scope *s, const qog_query *q, qog_expr guard, const qog_linear *form,
                    qog_expr index, solution *best) {
    int atom = atom_with(form, index);
    if (atom < 0)
        return;
    int64_t coefficient = form->coefficients[atom];
    bool unit = coefficient == 1 || coefficient == -1;
    solution found = {.index = index, .guard = guard, .merit = (double)qog_index_size(index)};
    /* The widest index goes first, so that the loops left over are short. */
    found.merit *= !unit ? 0x1p64 : form->atoms[atom] == index ? 1 : 0.5;
    if (found.merit <= best->merit)
        return;
    if (form->atoms[atom] == index) {
        found.value =
            unit ? qog_linear_expr(s, form, atom, -coefficient) : solve_scaled(s, q, form, atom);
        found.instead = unit ? qog_whole(s, 1) : guard;
    } else if (unit) {
        solve_modular(s, form->atoms[atom], qog_linear_expr(s, form, atom, -coefficient), &found);
    }
    if (found.value && !found.value->real)
        *best = found;
}

void qog_query_solve(qog_scope *s, qog_query *q) {
    while (!q->empty) {
        solution best = {0};
        for (int k = 0; k < q->indices.count; k++)
            if (qog_index_size(q->indices.items[k]) == 1)
                best =
                    (solution){q->indices.items[k], qog_whole(s, (int64_t)q->indices.items[k]->low),
                               NULL, qog_whole(s, 1), INFINITY};
        for (int g = 0; g < q->guards.count; g++) {
            qog_expr guard = q->guards.items[g];
            qog_linear form;
            if (guard->op != QOG_OP_EQUAL ||
                !qog_linear_difference(guard->args[0], guard->args[1], &form))
                continue;
            for (int k = 0; k < q->indices.count; k++)
                improve(s, q, guard, &form, q->indices.items[k], &best);
        }
        if (!best.value)
            return;
        q->guards = qog_exprs_without(s, q->guards, best.guard);
        qog_query_guard(s, q, best.instead);
        *q = qog_query_substitute(s, *q, best.index, best.value);
        qog_query_guard(
            s, q, qog_between(s, best.value, (int64_t)best.index->low, (int64_t)best.index->high));
    }
}

/* Moves the expressions that use one of the part's indices, and the indices that they use. */
static bool pull(qog_scope *s, qog_query *q, qog_query *part, qog_exprs *from, qog_exprs *to) {
    for (int k = 0; k < from->count; k++) {
        qog_expr x = from->items[k];
        if (!qog_expr_uses_any(x, part->indices))
            continue;
        *from = qog_exprs_without(s, *from, x);
        *to = qog_exprs_with(s, *to, x);
        for (int i = 0; i < x->free.count; i++) {
            if (qog_exprs_has(q->indices, x->free.items[i]))
                part->indices = qog_exprs_with(s, part->indices, x->free.items[i]);
            q->indices = qog_exprs_without(s, q->indices, x->free.items[i]);
        }
        return true;
    }
    return false;
}

qog_query qog_query_detach(qog_scope *s, qog_query *q, qog_expr seed) {
    qog_query part = {.indices = qog_exprs_of(s, 1, &seed)};
    q->indices = qog_exprs_without(s, q->indices, seed);
    while (pull(s, q, &part, &q->guards, &part.guards) ||
           pull(s, q, &part, &q->factors, &part.factors))
        ;
    return part;
}

qog_query qog_query_sum_unrelated(qog_scope *s, qog_query q) {
    qog_query_solve(s, &q);
    qog_query result = {0};
    while (q.indices.count) {
        qog_query part = qog_query_detach(s, &q, q.indices.items[0]);
        bool related = false;
        for (int k = 0; k < q.carried.count; k++)
            related |= qog_expr_uses_any(q.carried.items[k], part.indices);
        if (related)
            result = qog_query_join(s, result, part);
        else
            qog_query_factor(s, &result, qog_query_formula(s, part));
    }
    return qog_query_join(s, q, result);
}

/* Indices are made from the outermost in, so a lower rank changes less often. */
static uint64_t rank_of(qog_expr x) {
    if (!x->free.count)
        return 0;
    return (uint64_t)x->free.items[x->free.count - 1]->id << 32 | ~x->free.items[0]->id;
}

static qog_expr combine(qog_scope *s, qog_op op, qog_exprs list) {
    qog_expr *items = QOG_NEW(s, qog_expr, list.count);
    for (int k = 0; k < list.count; k++) {
        int place = k;
        for (; place > 0 && rank_of(items[place - 1]) > rank_of(list.items[k]); place--)
            items[place] = items[place - 1];
        items[place] = list.items[k];
    }
    qog_expr result = qog_whole(s, 1);
    for (int k = 0; k < list.count;) {
        qog_expr group = items[k];
        for (k++; k < list.count && rank_of(items[k]) == rank_of(items[k - 1]); k++)
            group = qog_expr_apply(s, op, group, items[k]);
        result = qog_expr_apply(s, op, result, group);
    }
    return result;
}

qog_expr qog_query_product(qog_scope *s, const qog_query *q) {
    return combine(s, QOG_OP_MULTIPLY, q->factors);
}

qog_expr qog_query_condition(qog_scope *s, const qog_query *q) {
    return q->empty ? qog_whole(s, 0) : combine(s, QOG_OP_AND, q->guards);
}

qog_expr qog_index_loop(qog_scope *s, qog_op op, qog_expr index, qog_expr body) {
    qog_expr first = qog_whole(s, (int64_t)index->low), last = qog_whole(s, (int64_t)index->high);
    return qog_expr_loop(s, op, index, first, last, body, (double)qog_index_size(index));
}

qog_expr qog_query_formula(qog_scope *s, qog_query q) {
    qog_expr x = qog_when(s, qog_query_condition(s, &q), qog_query_product(s, &q));
    for (int k = q.indices.count - 1; k >= 0; k--)
        x = qog_index_loop(s, QOG_OP_SUM, q.indices.items[k], x);
    return x;
}

qog_query qog_query_of_sum(qog_scope *s, qog_expr x) {
    qog_query q = {0};
    for (; x->op == QOG_OP_SUM && !qog_exprs_has(q.indices, x->args[QOG_LOOP_INDEX]);
         x = x->args[QOG_LOOP_BODY])
        q.indices = qog_exprs_with(s, q.indices, x->args[QOG_LOOP_INDEX]);
    qog_query_factor(s, &q, x);
    return q;
}
