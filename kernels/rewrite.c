/* Lists of expressions, and making one expression from another. */
#include "expr.h"

qog_exprs qog_exprs_join(qog_scope *s, qog_exprs first, qog_exprs second) {
    qog_expr *items = QOG_NEW(s, qog_expr, first.count + second.count);
    for (int k = 0; k < first.count; k++)
        items[k] = first.items[k];
    for (int k = 0; k < second.count; k++)
        items[first.count + k] = second.items[k];
    return (qog_exprs){first.count + second.count, items};
}

qog_exprs qog_exprs_of(qog_scope *s, int count, const qog_expr *items) {
    return qog_exprs_join(s, (qog_exprs){count, items}, (qog_exprs){0});
}

qog_exprs qog_exprs_with(qog_scope *s, qog_exprs list, qog_expr item) {
    return qog_exprs_join(s, list, (qog_exprs){1, &item});
}

qog_exprs qog_exprs_without(qog_scope *s, qog_exprs list, qog_expr item) {
    for (int k = 0; k < list.count; k++)
        if (list.items[k] == item)
            return qog_exprs_join(s, (qog_exprs){k, list.items},
                                  (qog_exprs){list.count - k - 1, list.items + k + 1});
    return list;
}

bool qog_exprs_has(qog_exprs list, qog_expr item) {
    for (int k = 0; k < list.count; k++)
        if (list.items[k] == item)
            return true;
    return false;
}

double qog_exprs_volume(qog_exprs indices) {
    double volume = 1;
    for (int k = 0; k < indices.count; k++)
        volume *= (double)qog_index_size(indices.items[k]);
    return volume;
}

bool qog_expr_uses_any(qog_expr x, qog_exprs indices) {
    for (int k = 0; k < x->free.count; k++)
        if (qog_exprs_has(indices, x->free.items[k]))
            return true;
    return false;
}

qog_expr qog_expr_rewrite(qog_rewriter *rewriter, qog_expr x) {
    qog_expr result = x->count ? qog_map_get(&rewriter->done, x) : NULL;
    if (result)
        return result;
    result = rewriter->replace(rewriter, x);
    if (!result) {
        qog_expr args[QOG_MAX_RANK] = {0};
        bool changed = false;
        for (int k = 0; k < x->count; k++) {
            bool binder = qog_op_is_loop(x->op) && k == QOG_LOOP_INDEX;
            args[k] = binder ? x->args[k] : qog_expr_rewrite(rewriter, x->args[k]);
            changed |= args[k] != x->args[k];
        }
        result = changed ? qog_expr_remake(rewriter->scope, x, args) : x;
    }
    if (x->count)
        qog_map_put(rewriter->scope, &rewriter->done, x, result);
    return result;
}

qog_exprs qog_exprs_rewrite(qog_rewriter *rewriter, qog_exprs list) {
    qog_expr *items = QOG_NEW(rewriter->scope, qog_expr, list.count);
    for (int k = 0; k < list.count; k++)
        items[k] = qog_expr_rewrite(rewriter, list.items[k]);
    return (qog_exprs){list.count, items};
}

typedef struct substitution {
    qog_rewriter rewriter;
    qog_exprs from, to;
} substitution;

static bool may_contain(qog_expr x, qog_expr part) {
    for (int k = 0; k < part->free.count; k++)
        if (!qog_expr_uses(x, part->free.items[k]))
            return false;
    return true;
}

/* A sum's index may also be in use outside it. Then the sum takes a new one, so that neither a
 * replaced part nor its replacement is confused with it. */
static qog_expr avoid_capture(const substitution *self, qog_expr loop) {
    qog_scope *s = self->rewriter.scope;
    qog_expr index = loop->args[QOG_LOOP_INDEX];
    bool clashes = false;
    for (int k = 0; k < self->from.count; k++)
        clashes |=
            qog_expr_uses(self->from.items[k], index) || qog_expr_uses(self->to.items[k], index);
    if (!clashes)
        return loop;
    qog_expr fresh = qog_expr_index(s, (int64_t)index->low, (int64_t)index->high);
    qog_expr body = qog_expr_substitute(s, loop->args[QOG_LOOP_BODY], index, fresh);
    return qog_expr_remake(
        s, loop, (qog_expr[]){fresh, loop->args[QOG_LOOP_FIRST], loop->args[QOG_LOOP_LAST], body});
}

static qog_expr substitute(qog_rewriter *rewriter, qog_expr x) {
    const substitution *self = rewriter->context;
    bool inside = false;
    for (int k = 0; k < self->from.count; k++) {
        if (self->from.items[k] == x)
            return self->to.items[k];
        inside |= may_contain(x, self->from.items[k]);
    }
    if (!inside)
        return x;
    qog_expr renamed = qog_op_is_loop(x->op) ? avoid_capture(self, x) : x;
    return renamed == x ? NULL : qog_expr_rewrite(rewriter, renamed);
}

qog_rewriter *qog_substitution(qog_scope *s, qog_exprs from, const qog_expr *to) {
    substitution *self = QOG_NEW(s, substitution, 1);
    self->rewriter = (qog_rewriter){.scope = s, .replace = substitute, .context = self};
    self->from = qog_exprs_of(s, from.count, from.items);
    self->to = qog_exprs_of(s, from.count, to);
    return &self->rewriter;
}

qog_expr qog_expr_substitute(qog_scope *s, qog_expr x, qog_expr from, qog_expr to) {
    substitution self = {
        {.scope = s, .replace = substitute, .context = &self}, {1, &from}, {1, &to}};
    return qog_expr_rewrite(&self.rewriter, x);
}

static qog_expr note_lookup(qog_rewriter *rewriter, qog_expr x) {
    qog_exprs *found = rewriter->context;
    if (x->known || qog_op_is_loop(x->op))
        return x;
    if (x->op == QOG_OP_AT && !qog_exprs_has(*found, x))
        *found = qog_exprs_with(rewriter->scope, *found, x);
    return NULL;
}

qog_exprs qog_expr_lookups(qog_scope *s, qog_expr x, qog_exprs found) {
    qog_expr_rewrite(&(qog_rewriter){.scope = s, .replace = note_lookup, .context = &found}, x);
    return found;
}
