/* Finding the slots of a listing that belong to a shard, without walking all the others.
 *
 * A shard keeps the whole matrix's plan. Another plan might add up a cell's parts in another order,
 * and so round them differently. Only the walk changes: each loop's range is cut to where a bit can
 * lie in the shard, and an inner loop does no trips where the outer indices rule that out. */
#include "gather.h"

typedef struct span {
    qog_expr low, high;
} span;

typedef struct spanner {
    qog_scope *scope;
    qog_exprs unknown; /* indices that may have any of their values */
    qog_map done;
} spanner;

static span span_of(spanner *self, qog_expr x);

static span bounds_of(qog_scope *s, qog_expr x) {
    return (span){qog_whole(s, (int64_t)x->low), qog_whole(s, (int64_t)x->high)};
}

/* Whether x never falls as one of its arguments rises. */
static bool rises(qog_expr x) {
    switch (x->op) {
    case QOG_OP_ADD:
    case QOG_OP_MIN:
    case QOG_OP_MAX:
    case QOG_OP_SEARCH: return true;
    case QOG_OP_MULTIPLY: return x->args[0]->low >= 0 && x->args[1]->low >= 0;
    case QOG_OP_FLOOR_DIVIDE: return x->args[1]->known && x->args[1]->low > 0;
    default: return false;
    }
}

static span find_span(spanner *self, qog_expr x) {
    qog_scope *s = self->scope;
    if (!rises(x) && x->op != QOG_OP_SUBTRACT)
        return bounds_of(s, x);
    qog_expr lows[2], highs[2];
    for (int k = 0; k < x->count; k++) {
        span arg = span_of(self, x->args[k]);
        bool turned = k == 1 && x->op == QOG_OP_SUBTRACT;
        lows[k] = turned ? arg.high : arg.low;
        highs[k] = turned ? arg.low : arg.high;
    }
    return (span){qog_expr_remake(s, x, lows), qog_expr_remake(s, x, highs)};
}

/* Bounds on a whole x, as formulas in the indices that are not unknown. */
static span span_of(spanner *self, qog_expr x) {
    if (!qog_expr_uses_any(x, self->unknown))
        return (span){x, x};
    span *found = (span *)qog_map_get(&self->done, x);
    if (!found) {
        found = QOG_NEW(self->scope, span, 1);
        *found = find_span(self, x);
        qog_map_put(self->scope, &self->done, x, found);
    }
    return *found;
}

/* One walk over a nest, for the slots in which all of `bits` lie in the range. */
typedef struct walk {
    qog_scope *scope;
    const qog_nest *nest;
    qog_range range;
    qog_exprs bits;
    qog_exprs indices; /* the nest's */
    qog_expr *narrowed;
} walk;

static qog_expr narrowed(const walk *w, qog_expr x) {
    return qog_expr_rewrite(qog_substitution(w->scope, w->indices, w->narrowed), x);
}

static bool misses(qog_expr bit, qog_range range) {
    return bit->high < range.first || bit->low >= range.end;
}

/* Whether no slot is wanted while index k runs from `first` to `last`. */
static bool rules_out(walk *w, int k, int64_t first, int64_t last) {
    qog_expr before = w->narrowed[k];
    w->narrowed[k] = qog_expr_index(w->scope, first, last);
    bool missed = false;
    for (int b = 0; b < w->bits.count && !missed; b++)
        missed = misses(narrowed(w, w->bits.items[b]), w->range);
    w->narrowed[k] = before;
    return missed;
}

/* Cuts what it can from both ends of index k, by bisection. Returns false if nothing is left. */
static bool narrow_index(walk *w, int k) {
    int64_t first = (int64_t)w->narrowed[k]->low, last = (int64_t)w->narrowed[k]->high;
    for (int64_t step = (last - first) / 2 + 1; first <= last && step;) {
        int64_t count = qog_least(step, last - first + 1);
        if (rules_out(w, k, first, first + count - 1))
            first += count;
        else if (rules_out(w, k, last - count + 1, last))
            last -= count;
        else
            step /= 2;
    }
    if (first <= last)
        w->narrowed[k] = qog_expr_index(w->scope, first, last);
    return first <= last;
}

/* Loop k, with no trips where the loops around it already put a bit out of the range. */
static qog_loop narrow_loop(const walk *w, int k) {
    qog_scope *s = w->scope;
    const qog_loop *whole = &w->nest->levels.items[k].loop;
    spanner inner = {s, .unknown = {w->indices.count - k, w->narrowed + k}};
    qog_expr possible = qog_whole(s, 1);
    for (int b = 0; b < w->bits.count; b++) {
        span bit = span_of(&inner, narrowed(w, w->bits.items[b]));
        possible = qog_and(s, possible, qog_less(s, bit.low, qog_whole(s, w->range.end)));
        possible = qog_and(s, possible, qog_at_most(s, qog_whole(s, w->range.first), bit.high));
    }
    span own = bounds_of(s, w->narrowed[k]);
    qog_expr last =
        qog_select(s, qog_expr_plan(s, possible, 1), qog_min(s, narrowed(w, whole->last), own.high),
                   qog_plus(s, own.low, -1));
    return (qog_loop){w->narrowed[k], qog_max(s, narrowed(w, whole->first), own.low), .last = last};
}

/* Adds a listing of the slots in which `wanted` holds, among those that the walk meets. */
static void add_walk(walk *w, const qog_listing *listing, qog_expr wanted, qog_listings *picks) {
    qog_scope *s = w->scope;
    int count = (int)w->nest->levels.count;
    w->narrowed = QOG_NEW(s, qog_expr, count);
    for (int k = 0; k < count; k++) {
        w->narrowed[k] = w->nest->levels.items[k].loop.index;
        w->indices = qog_exprs_with(s, w->indices, w->narrowed[k]);
    }
    /* Twice, since a last subscript narrows only once those before it have one value. */
    for (int turn = 0; turn < 2 * count; turn++)
        if (!narrow_index(w, turn % count))
            return;
    qog_loop *loops = QOG_NEW(s, qog_loop, count);
    for (int k = 0; k < count; k++)
        loops[k] = narrow_loop(w, k);
    qog_expr position = narrowed(w, qog_nest_slot(s, w->nest));
    qog_rows rows = qog_loops_rows(s, loops, count, (qog_query){.carried = {1, &position}});
    if (!rows.slot)
        return;
    qog_expr slot = qog_clamp(s, rows.row.carried.items[0], 0, qog_index_size(listing->slot) - 1);
    wanted = qog_and(s, qog_query_condition(s, &rows.row),
                     qog_expr_substitute(s, wanted, listing->slot, slot));
    QOG_PUSH(s, picks, ((qog_listing){rows.slot, qog_whole(s, 0), slot, .value = wanted}));
}

static const qog_listings *picks_of(qog_scope *s, const qog_listing *listing, int axis,
                                    qog_range range) {
    qog_listings *picks = QOG_NEW(s, qog_listings, 1);
    qog_expr in_slot = axis ? listing->column : listing->row;
    if (range.first == range.end || misses(in_slot, range))
        return picks;
    if (qog_expr_within(in_slot, range.first, range.end - 1))
        return NULL;
    qog_expr wanted =
        qog_and(s, qog_between(s, in_slot, range.first, range.end - 1), listing->value);
    /* A row that is the lesser of two bits bounds neither from above, so each gets a walk. */
    qog_expr bit = listing->nest->carried.items[axis];
    bool either = (bit->op == QOG_OP_MIN || bit->op == QOG_OP_MAX) && !bit->args[0]->known &&
                  !bit->args[1]->known;
    for (int k = 0; k <= either; k++) {
        qog_exprs bits = qog_exprs_of(s, 1 + either, (qog_expr[]){bit, bit->args[k]});
        add_walk(&(walk){s, listing->nest, range, .bits = bits}, listing, wanted, picks);
    }
    return picks;
}

qog_listings qog_listings_within(qog_scope *s, const qog_listings *listings, qog_side side,
                                 qog_range range) {
    qog_listings within = {0};
    for (size_t k = 0; k < listings->count; k++) {
        qog_scope_poll(s);
        qog_listing listing = listings->items[k];
        listing.picks = picks_of(s, &listing, side == QOG_BY_COLUMN, range);
        QOG_PUSH(s, &within, listing);
    }
    return within;
}
