/* Flattening a query's loops into one numbered range, so that its rows can be made in parallel. */
#include "query.h"

/* Loops of differing lengths are laid end to end by a table, if there are no more than this. */
enum { MOST_RAGGED = 1 << 25 };

/* The outer loops' indices, as formulas in one slot. */
typedef struct nest {
    qog_expr slot;
    qog_exprs indices, values;
    qog_nest *record;
} nest;

static qog_expr new_slot(qog_scope *s, long double count) {
    if (count > 0x1p60L)
        QOG_RAISE(s, QOG_LIMIT, "a sum has about %.2Lg terms; make it smaller or sparser", count);
    return count >= 1 ? qog_expr_index(s, 0, (int64_t)count - 1) : NULL;
}

static qog_expr in_slot(qog_scope *s, const nest *n, qog_expr x) {
    return qog_expr_rewrite(qog_substitution(s, n->indices, n->values.items), x);
}

static void deepen(qog_scope *s, nest *n, qog_expr slot, qog_expr outer, qog_expr index,
                   qog_expr value) {
    n->values = qog_exprs_with(s, n->values,
                               qog_clamp(s, value, (int64_t)index->low, (int64_t)index->high));
    n->values = qog_exprs_rewrite(qog_substitution(s, (qog_exprs){1, &n->slot}, &outer), n->values);
    n->indices = qog_exprs_with(s, n->indices, index);
    n->slot = slot;
}

/* Gives each outer row the same number of slots. Guards empty those past the loop's end. */
static void add_even(qog_scope *s, nest *n, qog_query *q, qog_loop loop) {
    long double most = fminl(loop.last->high - loop.first->low + 1, qog_index_size(loop.index));
    qog_expr slot = new_slot(s, most * qog_index_size(n->slot));
    if (!slot) {
        q->empty = true;
        return;
    }
    qog_expr length = qog_whole(s, (int64_t)most);
    qog_expr value = qog_plus(s, qog_remainder(s, slot, length), (int64_t)loop.first->low);
    if (!loop.first->known)
        qog_query_guard(s, q, qog_at_most(s, loop.first, loop.index));
    if (!loop.last->known)
        qog_query_guard(s, q, qog_at_most(s, loop.index, loop.last));
    QOG_PUSH(s, &n->record->levels, ((qog_level){loop, .length = (int64_t)most}));
    deepen(s, n, slot, qog_quotient(s, slot, length), loop.index, value);
}

static void add_ragged(qog_scope *s, nest *n, qog_query *q, qog_loop loop) {
    qog_expr length = qog_plus(s, qog_subtract(s, loop.last, loop.first), 1);
    length = qog_clamp(s, in_slot(s, n, length), 0, qog_index_size(loop.index));
    qog_value *starts = qog_task_compute(s, n->slot, length);
    int64_t outer_count = qog_index_size(n->slot);
    long double count = 0;
    for (int64_t k = 0; k < outer_count && count <= 0x1p60L; k++) {
        count += starts[k].whole;
        starts[k].whole = (int64_t)count - starts[k].whole;
    }
    qog_expr slot = new_slot(s, count);
    if (!slot) {
        q->empty = true;
        return;
    }
    qog_column *column = qog_column_wrap(s, starts, outer_count, false);
    qog_expr outer = qog_clamp(s, qog_plus(s, qog_expr_search(s, column, qog_plus(s, slot, 1)), -1),
                               0, outer_count - 1);
    qog_expr value = qog_add(s, in_slot(s, n, loop.first),
                             qog_subtract(s, slot, qog_expr_load(s, column, n->slot)));
    QOG_PUSH(s, &n->record->levels, ((qog_level){loop, .starts = column}));
    deepen(s, n, slot, outer, loop.index, value);
}

static nest start_nest(qog_scope *s) {
    return (nest){.slot = qog_expr_index(s, 0, 0), .record = QOG_NEW(s, qog_nest, 1)};
}

static void add_loop(qog_scope *s, nest *n, qog_query *q, qog_loop loop) {
    bool even = (loop.first->known && loop.last->known) || qog_index_size(n->slot) > MOST_RAGGED;
    (even ? add_even : add_ragged)(s, n, q, loop);
}

static qog_rows rows_of(qog_scope *s, nest n, qog_query q) {
    if (qog_index_size(n.slot) == 1)
        n.values = qog_exprs_rewrite(
            qog_substitution(s, (qog_exprs){1, &n.slot}, (qog_expr[]){qog_whole(s, 0)}), n.values);
    q = qog_query_rewrite(qog_substitution(s, n.indices, n.values.items), q);
    return (qog_rows){q.empty ? NULL : n.slot, q, n.record};
}

qog_rows qog_query_rows(qog_scope *s, qog_query q) {
    nest n = start_nest(s);
    for (qog_query_solve(s, &q); q.indices.count && !q.empty; qog_query_solve(s, &q)) {
        qog_loop loop = qog_query_open(s, &q, (double)qog_index_size(n.slot), QOG_OPEN_SHORTEST);
        add_loop(s, &n, &q, loop);
    }
    if (q.empty)
        return (qog_rows){0};
    n.record->carried = q.carried;
    return rows_of(s, n, qog_query_plan_parts(s, q, (double)qog_index_size(n.slot)));
}

qog_rows qog_loops_rows(qog_scope *s, const qog_loop *loops, int count, qog_query q) {
    nest n = start_nest(s);
    for (int k = 0; k < count && !q.empty; k++)
        add_loop(s, &n, &q, loops[k]);
    return q.empty ? (qog_rows){0} : rows_of(s, n, q);
}

qog_expr qog_nest_slot(qog_scope *s, const qog_nest *record) {
    qog_expr slot = qog_whole(s, 0);
    for (size_t k = 0; k < record->levels.count; k++) {
        const qog_level *level = &record->levels.items[k];
        qog_expr first =
            level->starts ? level->loop.first : qog_whole(s, (int64_t)level->loop.first->low);
        qog_expr start = level->starts ? qog_expr_load(s, level->starts, slot)
                                       : qog_multiply(s, slot, qog_whole(s, level->length));
        slot = qog_add(s, start, qog_subtract(s, level->loop.index, first));
    }
    return slot;
}

typedef struct visit {
    qog_exprs outputs;
    qog_row_visitor *visitor;
    void *context;
    bool stopped;
} visit;

static bool visit_batch(void *context, int64_t count, qog_value *const *outputs) {
    visit *self = context;
    bool real = self->outputs.items[0]->real;
    for (int64_t k = 0; k < count && !self->stopped; k++) {
        if (real ? outputs[0][k].real == 0 : outputs[0][k].whole == 0)
            continue;
        long double row[QOG_MOST_OUTPUTS] = {0};
        for (int i = 0; i < self->outputs.count; i++)
            row[i] = self->outputs.items[i]->real ? (long double)outputs[i][k].real
                                                  : (long double)outputs[i][k].whole;
        self->stopped = !self->visitor(self->context, row[0], row + 1);
    }
    return !self->stopped;
}

void qog_query_visit(qog_scope *s, qog_query q, qog_row_visitor *visitor, void *context) {
    if (q.carried.count >= QOG_MOST_OUTPUTS)
        QOG_RAISE(s, QOG_LIMIT, "a term has too many variables or indices; split it");
    qog_queries cases = qog_query_split(s, q, 1);
    visit self = {.visitor = visitor, .context = context};
    for (size_t k = 0; k < cases.count && !self.stopped; k++) {
        qog_rows rows = qog_query_rows(s, cases.items[k]);
        if (!rows.slot)
            continue;
        qog_expr value = qog_query_formula(s, rows.row);
        self.outputs = qog_exprs_join(s, (qog_exprs){1, &value}, rows.row.carried);
        if (!qog_expr_is(value, 0))
            qog_task_scan(s, rows.slot, self.outputs, visit_batch, &self);
    }
}

static bool take_first(void *context, long double value, const long double *carried) {
    (void)value;
    *(long double *)context = carried[0];
    return false;
}

bool qog_query_find(qog_scope *s, qog_query q, qog_expr condition, qog_expr x, long double *shown) {
    q.factors = q.carried = (qog_exprs){0};
    qog_query_guard(s, &q, condition);
    if (!qog_query_has_rows(s, q))
        return false;
    if (!shown)
        return true;
    qog_query tied = {.carried = qog_exprs_of(s, 1, &x)};
    for (int k = 0; k < x->free.count; k++)
        if (qog_exprs_has(q.indices, x->free.items[k]))
            tied = qog_query_join(s, tied, qog_query_detach(s, &q, x->free.items[k]));
    qog_query_visit(s, tied, take_first, shown);
    return true;
}
