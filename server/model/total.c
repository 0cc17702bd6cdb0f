/* Totals of queries: whole numbers in 128 bits, and reals in extended precision. */
#include "query.h"

static const long double largest = 0x1p126L;

qog_total qog_total_whole(qog_wide value) {
    return (qog_total){.whole = value, .value = (long double)value};
}

qog_total qog_total_real(long double value) {
    return (qog_total){.real = true, .value = value};
}

qog_total qog_total_of(qog_expr x, long double value) {
    return x->real ? (qog_total){true, x->overflowed, 0, value} : qog_total_whole((int64_t)value);
}

static qog_total inexact(qog_total a, qog_total b, long double value) {
    bool fractional = (a.real && !a.overflowed) || (b.real && !b.overflowed);
    return (qog_total){true, !fractional, 0, value};
}

qog_total qog_total_add(qog_total a, qog_total b) {
    long double value = a.value + b.value;
    return a.real || b.real || fabsl(value) > largest ? inexact(a, b, value)
                                                      : qog_total_whole(a.whole + b.whole);
}

qog_total qog_total_multiply(qog_total a, qog_total b) {
    if (a.value == 0 || b.value == 0) /* an empty sum guards the other factors */
        return qog_total_whole(0);
    long double value = a.value * b.value;
    return a.real || b.real || fabsl(value) > largest ? inexact(a, b, value)
                                                      : qog_total_whole(a.whole * b.whole);
}

qog_total qog_total_halve(qog_total a) {
    a.value /= 2;
    a.whole /= 2;
    return a;
}

qog_number qog_total_number(qog_total total) {
    return total.real ? qog_number_from_real((double)total.value)
                      : qog_number_from_whole(total.whole);
}

qog_expr qog_total_expr(qog_scope *s, qog_total total) {
    if (!total.real && fabsl(total.value) <= QOG_WHOLE_LIMIT)
        return qog_expr_parameter(s, false, (qog_value){.whole = (int64_t)total.whole});
    if (total.real && !total.overflowed)
        return qog_expr_parameter(s, true, (qog_value){.real = (double)total.value});
    return qog_expr_overflowed(s, (double)total.value);
}

typedef struct adder {
    qog_exprs factors;
    qog_total total;
    bool any; /* the terms are counts, and it only matters whether they are all zero */
} adder;

static bool add_batch(void *context, int64_t count, qog_value *const *outputs) {
    adder *self = context;
    qog_expr x = self->factors.items[0];
    qog_wide whole = 0;
    long double real = 0;
    for (int64_t k = 0; k < count && x->real; k++)
        real += outputs[0][k].real;
    for (int64_t k = 0; k < count && !x->real; k++)
        whole += outputs[0][k].whole;
    self->total =
        qog_total_add(self->total, x->real ? qog_total_of(x, real) : qog_total_whole(whole));
    return !self->any || self->total.value == 0;
}

/* Where there are rows, the first few slots mostly have one. The host tries so few by itself, with
 * no kernel to compile and no table to upload. */
static void glance(qog_scope *s, qog_expr slot, adder *self) {
    enum { FEWEST = 4, FEW = 128, LIGHT = 1 << 19, HEAVY = 1 << 23 };
    if (qog_index_size(slot) < 32LL * FEWEST)
        return;
    double work = qog_program_make(s, (qog_exprs){1, &slot}, self->factors, 0)->work;
    int64_t count = (int64_t)fmax(fmin(LIGHT / fmax(work, 1), FEW), FEWEST);
    if (qog_index_size(slot) < 32 * count || work >= HEAVY)
        return;
    qog_expr first = qog_expr_index(s, 0, count - 1);
    qog_expr body = qog_expr_substitute(s, self->factors.items[0], slot, first);
    adder part = {.factors = {1, &body}};
    qog_task_scan(s, first, part.factors, add_batch, &part);
    self->total = part.total;
}

static bool add_product(void *context, long double value, const long double *carried) {
    adder *self = context;
    qog_total product = qog_total_whole((int64_t)value);
    for (int k = 0; k < self->factors.count; k++)
        product = qog_total_multiply(product, qog_total_of(self->factors.items[k], carried[k]));
    self->total = qog_total_add(self->total, product);
    return true;
}

/* The slow way, for products or inner sums that may be past 64 bits. */
static qog_total total_by_rows(qog_scope *s, qog_query q) {
    adder self = {.factors = q.factors};
    q.carried = q.factors;
    q.factors = (qog_exprs){0};
    for (int k = 0; k < q.carried.count; k++)
        qog_query_guard(s, &q, q.carried.items[k]);
    qog_query_visit(s, q, add_product, &self);
    return self.total;
}

static qog_total total_tied(qog_scope *s, qog_query whole, bool any) {
    qog_query q = whole;
    qog_loop loop = qog_query_open(s, &q, 1, QOG_OPEN_WIDEST);
    long double count = loop.last->high - loop.first->low + 1;
    if (count < 1)
        return qog_total_whole(0);
    qog_expr body = qog_query_sum_rest(s, q, (double)count);
    if (body->overflowed && whole.factors.count < QOG_MOST_OUTPUTS)
        return total_by_rows(s, whole);
    if (body->known)
        return qog_total_multiply(qog_total_of(body, body->real ? body->value.real : body->low),
                                  qog_total_whole((int64_t)count));
    qog_expr slot = qog_expr_index(s, 0, (int64_t)count - 1);
    body = qog_expr_substitute(s, body, loop.index, qog_plus(s, slot, (int64_t)loop.first->low));
    adder self = {.factors = {1, &body}, .any = any};
    if (any)
        glance(s, slot, &self);
    if (self.total.value == 0)
        qog_task_scan(s, slot, self.factors, add_batch, &self);
    return self.total;
}

/* An expression with no free index. Its sums and products keep all 128 bits. */
static qog_total total_closed(qog_scope *s, qog_expr x, int depth) {
    enum { DEEPEST = 8 }; /* shared parts are walked each time */
    const qog_expr *args = x->args;
    if (x->op == QOG_OP_SUM)
        return qog_query_total(s, qog_query_of_sum(s, x));
    if (x->overflowed && depth < DEEPEST && x->op <= QOG_OP_MULTIPLY) {
        qog_total a = total_closed(s, args[0], depth + 1), b = total_closed(s, args[1], depth + 1);
        b = qog_total_multiply(b, qog_total_whole(x->op == QOG_OP_SUBTRACT ? -1 : 1));
        return x->op == QOG_OP_MULTIPLY ? qog_total_multiply(a, b) : qog_total_add(a, b);
    }
    x = qog_expr_plan(s, x, 1);
    return qog_total_of(x, x->real ? x->value.real : x->low);
}

static qog_total total_case(qog_scope *s, qog_query q, bool any) {
    qog_query_solve(s, &q);
    qog_queries parts = {0};
    while (q.indices.count)
        QOG_PUSH(s, &parts, qog_query_detach(s, &q, q.indices.items[0]));
    qog_total total = qog_total_whole(qog_expr_plan(s, qog_query_condition(s, &q), 1)->low != 0);
    for (int k = 0; k < q.factors.count && total.value != 0; k++)
        total = qog_total_multiply(total, total_closed(s, q.factors.items[k], 0));
    for (size_t k = 0; k < parts.count && total.value != 0; k++)
        total = qog_total_multiply(total, total_tied(s, parts.items[k], any));
    return total;
}

qog_total qog_query_total(qog_scope *s, qog_query q) {
    q.carried = (qog_exprs){0};
    qog_queries cases = qog_query_split(s, q, 1);
    qog_total total = {0};
    for (size_t k = 0; k < cases.count; k++)
        total = qog_total_add(total, total_case(s, cases.items[k], false));
    return total;
}

bool qog_query_has_rows(qog_scope *s, qog_query q) {
    q.factors = q.carried = (qog_exprs){0};
    qog_queries cases = qog_query_split(s, q, 1);
    for (size_t k = 0; k < cases.count; k++)
        if (total_case(s, cases.items[k], true).value != 0)
            return true;
    return false;
}
