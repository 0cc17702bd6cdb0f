/* Turning sums into loops that a program can run, and repeated work into tables. */
#include "query.h"

/* A part is put in a table if it costs COSTLY operations, and would be computed REUSE times. */
enum {
    COSTLY = 16,
    REUSE = 4,
    LARGEST_TABLE = 1 << 22,
    LARGEST_NEEDED_TABLE = 1 << 28,
    MANY_RUNS = 4096
};

void qog_indices_decode(qog_scope *s, qog_exprs indices, qog_expr position, qog_expr *values) {
    for (int k = indices.count - 1; k >= 0; k--) {
        qog_expr size = qog_whole(s, qog_index_size(indices.items[k]));
        values[k] = qog_plus(s, qog_remainder(s, position, size), (int64_t)indices.items[k]->low);
        position = qog_quotient(s, position, size);
    }
}

qog_value *qog_expr_values(qog_scope *s, qog_expr x, qog_exprs indices, bool *real) {
    double count = qog_exprs_volume(indices);
    if (count > LARGEST_NEEDED_TABLE)
        QOG_RAISE(s, QOG_LIMIT,
                  "the model needs a table of %.3g values on the host, and the most is 2^28; use "
                  "fewer elements or constraints",
                  count);
    qog_expr slot = qog_expr_index(s, 0, (int64_t)count - 1);
    qog_expr *values = QOG_NEW(s, qog_expr, indices.count);
    qog_indices_decode(s, indices, slot, values);
    qog_expr planned =
        qog_expr_rewrite(qog_substitution(s, indices, values), qog_expr_plan(s, x, count));
    if (planned->real && !x->real)
        planned = qog_clamp(s, planned, (int64_t)x->low, (int64_t)x->high);
    *real = planned->real;
    return qog_task_compute(s, slot, planned);
}

static qog_expr look_up(qog_scope *s, qog_expr x) {
    if (x->free.count > QOG_MAX_RANK)
        QOG_RAISE(s, QOG_LIMIT, "a bound depends on more than %d indices; use fewer", QOG_MAX_RANK);
    int64_t shape[QOG_MAX_RANK];
    qog_expr at[QOG_MAX_RANK];
    for (int k = 0; k < x->free.count; k++) {
        shape[k] = qog_index_size(x->free.items[k]);
        at[k] = qog_plus(s, x->free.items[k], -(int64_t)x->free.items[k]->low);
    }
    bool real;
    const qog_value *values = qog_expr_values(s, x, x->free, &real);
    return qog_expr_at(s,
                       qog_table_derive(s, x->free.count, shape, (int64_t)qog_exprs_volume(x->free),
                                        NULL, values, real),
                       at);
}

qog_expr qog_expr_tabulate(qog_scope *s, qog_expr x) {
    if (!x->free.count)
        return qog_expr_plan(s, x, 1);
    qog_expr lookup = qog_map_get(&s->tabulated, x);
    if (!lookup) {
        lookup = look_up(s, x);
        qog_map_put(s, &s->tabulated, x, lookup);
    }
    return lookup;
}

/* A table would hide that an overflowed value has been rounded. */
static bool worth_a_table(qog_expr x, double runs) {
    double count = qog_exprs_volume(x->free);
    return x->cost >= COSTLY && !x->overflowed && x->free.count && x->free.count <= QOG_MAX_RANK &&
           count <= LARGEST_TABLE && count * REUSE <= runs;
}

qog_expr qog_expr_tabulate_if_worth(qog_scope *s, qog_expr x, double runs) {
    return worth_a_table(x, runs) ? qog_expr_tabulate(s, x) : x;
}

/* A value that only a kernel can give: a loop's, or one from a table that is not on the host. */
static qog_expr compute(qog_scope *s, qog_expr x) {
    qog_value value = *qog_task_compute(s, qog_expr_index(s, 0, 0), x);
    return qog_total_expr(
        s, qog_total_of(x, x->real ? (long double)value.real : (long double)value.whole));
}

static qog_expr plan_loop(qog_scope *s, qog_expr x, double runs) {
    if (x->op != QOG_OP_SUM) {
        qog_expr body = qog_expr_plan(s, x->args[QOG_LOOP_BODY], runs * x->trips);
        x = qog_expr_remake(s, x, (qog_expr[]){x->args[0], x->args[1], x->args[2], body});
        return x->free.count || x->known ? x : compute(s, x);
    }
    qog_query q = qog_query_of_sum(s, x);
    return x->free.count ? qog_query_sum(s, q, runs) : qog_total_expr(s, qog_query_total(s, q));
}

static qog_expr plan_part(qog_rewriter *rewriter, qog_expr x) {
    qog_scope *s = rewriter->scope;
    double runs = *(const double *)rewriter->context;
    if (x->known || !x->count)
        return x;
    if (worth_a_table(x, runs))
        return qog_expr_tabulate(s, x);
    if (x->op == QOG_OP_LOOP_ADD && x->free.count)
        return x;
    if (x->free.count)
        return qog_op_is_loop(x->op) ? plan_loop(s, x, runs) : NULL;
    qog_expr value = qog_map_get(&s->tabulated, x);
    if (value)
        return value;
    if (x->op == QOG_OP_LOOP_ADD)
        value = compute(s, x);
    else if (qog_op_is_loop(x->op))
        value = plan_loop(s, x, 1);
    else
        value = qog_expr_remake(s, x,
                                qog_exprs_rewrite(rewriter, (qog_exprs){x->count, x->args}).items);
    value = value->known ? value : compute(s, value);
    qog_map_put(s, &s->tabulated, x, value);
    return value;
}

qog_expr qog_expr_plan(qog_scope *s, qog_expr x, double runs) {
    return qog_expr_rewrite(&(qog_rewriter){.scope = s, .replace = plan_part, .context = &runs}, x);
}

qog_query qog_query_plan_parts(qog_scope *s, qog_query q, double runs) {
    return qog_query_rewrite(&(qog_rewriter){.scope = s, .replace = plan_part, .context = &runs},
                             q);
}

static qog_expr close_loop(qog_scope *s, qog_loop loop, qog_expr body, double runs) {
    if (!qog_expr_uses(body, loop.index)) {
        qog_expr count = qog_clamp(s, qog_plus(s, qog_subtract(s, loop.last, loop.first), 1), 0,
                                   qog_index_size(loop.index));
        return qog_when(s, qog_expr_is_finite(body) ? qog_whole(s, 1) : count,
                        qog_multiply(s, count, body));
    }
    /* Spelled out, each trip's row and column parts can be hoisted out of a kernel's cells. */
    bool fixed = loop.first->op == QOG_OP_CONSTANT && loop.last->op == QOG_OP_CONSTANT;
    if (!fixed || runs < MANY_RUNS || loop.trips > QOG_UNROLLED || loop.trips * body->cost > 400)
        return qog_expr_loop(s, QOG_OP_LOOP_ADD, loop.index, loop.first, loop.last, body,
                             fmax(loop.trips, 1));
    qog_expr sum = qog_whole(s, 0);
    for (int64_t k = loop.first->value.whole; k <= loop.last->value.whole; k++)
        sum = qog_add(s, sum, qog_expr_substitute(s, body, loop.index, qog_whole(s, k)));
    return sum;
}

/* A loop does no trips where a guard that it could have tested itself is false. */
static qog_expr skip_where_false(qog_scope *s, qog_expr x, qog_exprs guards) {
    if (x->op != QOG_OP_LOOP_ADD)
        return x;
    qog_expr last = x->args[QOG_LOOP_LAST];
    for (int g = 0; g < guards.count; g++) {
        bool testable = true;
        for (int k = 0; k < guards.items[g]->free.count; k++)
            testable &= qog_expr_uses(x, guards.items[g]->free.items[k]);
        if (testable)
            last = qog_select(s, guards.items[g], last,
                              qog_whole(s, (int64_t)x->args[QOG_LOOP_INDEX]->low - 1));
    }
    return qog_expr_remake(s, x, (qog_expr[]){x->args[0], x->args[1], last, x->args[3]});
}

/* Indices that nothing ties together are summed apart, and the sums multiplied. */
qog_expr qog_query_sum_rest(qog_scope *s, qog_query q, double runs) {
    qog_query_solve(s, &q);
    qog_exprs sums = {0};
    while (q.indices.count && !q.empty) {
        qog_query part = qog_query_detach(s, &q, q.indices.items[0]);
        qog_expr formula = qog_query_formula(s, part);
        qog_expr sum;
        if (!formula->free.count || worth_a_table(formula, runs)) {
            sum = qog_expr_tabulate(s, formula);
        } else {
            qog_loop loop = qog_query_open(s, &part, runs, QOG_OPEN_SHORTEST);
            sum =
                close_loop(s, loop, qog_query_sum_rest(s, part, runs * fmax(loop.trips, 1)), runs);
        }
        sums = qog_exprs_with(s, sums, sum);
    }
    if (q.empty)
        return qog_whole(s, 0);
    q = qog_query_plan_parts(s, q, runs);
    qog_exprs guards = q.guards;
    for (int k = 0; k < sums.count; k++)
        q.factors = qog_exprs_with(s, q.factors, skip_where_false(s, sums.items[k], guards));
    qog_expr product = qog_query_product(s, &q);
    /* An empty sum guards the other factors: with no neighbours, 1 / degree is never used. */
    for (int k = 0; k < sums.count && !qog_expr_is_finite(product); k++)
        qog_query_guard(s, &q, q.factors.items[q.factors.count - 1 - k]);
    return qog_when(s, qog_query_condition(s, &q), product);
}

qog_expr qog_query_sum(qog_scope *s, qog_query q, double runs) {
    q.carried = (qog_exprs){0};
    qog_queries cases = qog_query_split(s, q, runs);
    qog_expr sum = qog_whole(s, 0);
    for (size_t k = 0; k < cases.count; k++)
        sum = qog_add(s, sum, qog_query_sum_rest(s, cases.items[k], runs));
    return sum;
}
