/* Giving indices their ranges: the one that is written, or the axis that they subscript. */
#include "elaborate.h"

#include <inttypes.h>

typedef struct inference {
    const qog_binder *binder;
    const qog_syntax *first; /* the first name that the index subscripts */
    int64_t length;
    const qog_axis *axis;
} inference;

static void note_use(qog_elaborator *e, inference *found, const qog_syntax *node, size_t k) {
    const qog_symbol *symbol = qog_symbol_find(e, node->text);
    const qog_shape *shape = !symbol       ? NULL
                             : symbol->var ? &symbol->var->shape
                                           : &symbol->named.shape;
    if (!shape || shape->rank != (int)node->parts.count) {
        qog_elaborate(e, node); /* says what is wrong */
        return;
    }
    if (found->first && found->length != shape->lengths[k] && !found->binder->first)
        QOG_REJECT(e, node->parts.items[k]->place,
                   "index '%s' runs over %" PRId64 " values in '%s' but %" PRId64
                   " here; make the axes agree, or give it a range with 'in'",
                   found->binder->name, found->length, found->first->text, shape->lengths[k]);
    if (!found->first)
        *found = (inference){found->binder, node, shape->lengths[k], NULL};
    found->axis = found->axis || found->length != shape->lengths[k] ? found->axis : shape->axes[k];
}

static void infer(qog_elaborator *e, inference *found, const qog_syntax *node);

/* Looks through the binders from `first` on. Returns false if one of them hides the index. */
static bool infer_binders(qog_elaborator *e, inference *found, const qog_binders *binders,
                          size_t first) {
    for (size_t k = first; k < binders->list.count; k++) {
        infer(e, found, binders->list.items[k].first);
        infer(e, found, binders->list.items[k].last);
        if (binders->list.items[k].name == found->binder->name)
            return false;
    }
    infer(e, found, binders->where);
    return true;
}

static void infer(qog_elaborator *e, inference *found, const qog_syntax *node) {
    if (!node || !infer_binders(e, found, &node->binders, 0))
        return;
    for (size_t k = 0; k < node->parts.count; k++) {
        const qog_syntax *part = node->parts.items[k];
        if (node->kind == QOG_SYNTAX_NAME && qog_syntax_is_name(part) &&
            part->text == found->binder->name)
            note_use(e, found, node, k);
        infer(e, found, part);
    }
}

/* An end that depends on other indices gives its extreme here, and a guard later. */
static qog_expr range_end(qog_elaborator *e, const qog_syntax *node) {
    qog_expr end = qog_context_whole(e, qog_elaborate_data(e, node, "an end of a range"),
                                     node->place, "this end of the range");
    bool vague = end->free.count && end->free.count <= QOG_MAX_RANK &&
                 (end->cost > 8 || qog_expr_magnitude(end) >= 0x1p53L) &&
                 qog_exprs_volume(end->free) <= 1 << 22;
    return vague ? qog_expr_tabulate(e->scope, end) : end;
}

static qog_expr bind_one(qog_elaborator *e, const inference *found, qog_query *over) {
    qog_scope *s = e->scope;
    const qog_binder *binder = found->binder;
    if (!binder->first && !found->first)
        QOG_REJECT(e, binder->place,
                   "index '%s' is never a subscript by itself, so it has no range; write '%s in "
                   "FIRST..LAST'",
                   binder->name, binder->name);
    qog_expr first = binder->first ? range_end(e, binder->first) : qog_whole(s, 0);
    qog_expr last = binder->first ? range_end(e, binder->last) : qog_whole(s, found->length - 1);
    qog_expr index = qog_expr_index(s, (int64_t)first->low, (int64_t)fmaxl(last->high, first->low));
    qog_query range = {.indices = index->free, .carried = index->free};
    qog_query_guard(s, &range,
                    qog_and(s, qog_at_most(s, first, index), qog_at_most(s, index, last)));
    *over = qog_query_join(s, *over, range);
    e->context = qog_query_join(s, e->context, range);
    return index;
}

qog_query qog_binders_enter(qog_elaborator *e, const qog_binders *binders,
                            const qog_syntax *const *uses, size_t use_count) {
    qog_query over = {0};
    for (size_t k = 0; k < binders->list.count; k++) {
        const qog_binder *binder = &binders->list.items[k];
        inference found = {.binder = binder};
        if (!infer_binders(e, &found, binders, k + 1))
            QOG_REJECT(e, binder->place, "index '%s' is listed twice; rename one of them",
                       binder->name);
        for (size_t use = 0; use < use_count; use++)
            infer(e, &found, uses[use]);
        qog_expr index = bind_one(e, &found, &over);
        qog_symbol *symbol = QOG_NEW(e->scope, qog_symbol, 1);
        *symbol = (qog_symbol){.name = binder->name,
                               .place = binder->place,
                               .kind = "an index",
                               .named.formula = qog_poly_of(index),
                               .outer = e->indices};
        symbol->runs_along =
            found.length == qog_index_size(index) && index->low == 0 ? found.axis : NULL;
        e->indices = symbol;
    }
    if (binders->where) {
        qog_expr guard = qog_elaborate_data(e, binders->where, "in a condition");
        qog_query_guard(e->scope, &over, guard);
        qog_query_guard(e->scope, &e->context, guard);
    }
    return over;
}
