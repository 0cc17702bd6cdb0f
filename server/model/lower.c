/* From a weighed model's terms to a plan: each goes to gather or to scatter, whichever is cheaper.
 */
#include "gather.h"

#include <inttypes.h>

/* In units of one operation on one cell. A term with up to FEW entries is listed on the host, and
 * needs no kernel. A variable with under 1/SEGMENTS of the bits shares its neighbours' passes. */
enum { ENTRY_COST = 64, SEARCH_COST = 16, FEW = 4096, MOST_GATHERED = 48, SEGMENTS = 8 };

static const double READ_COST = 0.5;

typedef struct lowering {
    qog_scope *scope;
    const qog_checked *model;
    bool round;
    qog_range rows;
    qog_shares all; /* the objective's first, so that they add up before a weight can round them */
    qog_shares quadratic;
    bool halves; /* so the diagonal is computed twice over, and halved at the end */
    qog_plan plan;
} lowering;

/* The part of a quadratic term where both of its bits are the same one. */
static qog_term diagonal_of(qog_scope *s, qog_term term) {
    const qog_expr *first = qog_term_at(&term, 0), *second = qog_term_at(&term, 1);
    term.q.empty |= term.distinct || term.refs[0].var != term.refs[1].var;
    for (int axis = 0; axis <= term.refs[0].var->shape.rank && !term.q.empty; axis++)
        qog_query_guard(s, &term.q, qog_equal(s, first[axis], second[axis]));
    term = qog_term_replace(s, term, 1, qog_whole(s, 1));
    qog_query_solve(s, &term.q);
    return term;
}

static void collect_shares(lowering *l) {
    qog_scope *s = l->scope;
    for (size_t p = 0; p < l->model->pieces.count; p++) {
        const qog_piece *piece = &l->model->pieces.items[p];
        qog_expr weight = p ? qog_total_expr(s, l->model->weights[p].value) : qog_whole(s, 1);
        for (size_t k = 0; k < piece->terms.count; k++) {
            qog_share share = {qog_term_split_bits(s, piece->terms.items[k]), piece->title};
            qog_query_factor(s, &share.term.q, weight);
            l->halves |= share.term.half && !share.term.distinct;
            if (share.term.degree)
                QOG_PUSH(s, &l->all, share);
            if (share.term.degree == 2)
                QOG_PUSH(s, &l->quadratic, share);
        }
    }
}

static qog_shares diagonal_shares(lowering *l) {
    qog_scope *s = l->scope;
    qog_shares shares = {0};
    for (size_t k = 0; k < l->all.count; k++) {
        qog_share share = l->all.items[k];
        share.term = share.term.degree == 2 ? diagonal_of(s, share.term) : share.term;
        qog_query_factor(s, &share.term.q, qog_whole(s, l->halves && !share.term.half ? 2 : 1));
        if (!share.term.q.empty)
            QOG_PUSH(s, &shares, share);
    }
    return shares;
}

static qog_vector compute_diagonal(qog_scope *s, void *context) {
    lowering *l = context;
    qog_shares shares = diagonal_shares(l);
    qog_vector vector = qog_shares_vector(s, &shares, l->model->bits, l->rows, l->round);
    for (int64_t k = 0; l->halves && k < qog_range_size(l->rows); k++)
        vector.values[k] = vector.real ? (qog_value){.real = vector.values[k].real / 2}
                                       : (qog_value){.whole = vector.values[k].whole / 2};
    return vector;
}

/* Gather */

typedef struct cell {
    qog_expr row, column;
} cell;

/* Decides each comparison that row < column settles. */
static qog_expr assume_above(qog_rewriter *rewriter, qog_expr x) {
    const cell *c = rewriter->context;
    qog_linear form;
    if (!qog_expr_uses(x, c->row) || !qog_expr_uses(x, c->column))
        return x;
    if (!qog_op_is_comparison(x->op) || !qog_linear_difference(x->args[0], x->args[1], &form) ||
        form.count != 2 || form.atoms[0]->op != QOG_OP_INDEX || form.atoms[1]->op != QOG_OP_INDEX ||
        form.coefficients[0] != -form.coefficients[1])
        return NULL;
    qog_scope *s = rewriter->scope;
    qog_expr gap = qog_expr_index(s, 1, (int64_t)fmaxl(c->column->high - c->row->low, 1));
    int64_t slope = form.coefficients[form.atoms[1] == c->column];
    qog_expr decided = qog_expr_apply(
        s, x->op, qog_plus(s, qog_multiply(s, gap, qog_whole(s, slope)), form.constant),
        qog_whole(s, 0));
    return decided->known ? decided : NULL;
}

static bool overlaps(const qog_var *var, qog_expr bits) {
    return bits->high >= var->first_bit && bits->low < var->first_bit + var->bit_count;
}

/* What the term adds to the cell with its variable `first` at the row, and the other at the column.
 */
static qog_expr gather_order(qog_scope *s, const qog_term *term, int first, cell c) {
    const qog_var *row_var = term->refs[first].var, *column_var = term->refs[1 - first].var;
    if (!overlaps(row_var, c.row) || !overlaps(column_var, c.column) ||
        row_var->first_bit > column_var->first_bit)
        return qog_whole(s, 0);
    qog_exprs owners[2];
    owners[first] = qog_var_indices(s, row_var);
    owners[1 - first] = qog_var_indices(s, column_var);
    double cells =
        (double)(c.row->high - c.row->low + 1) * (double)(c.column->high - c.column->low + 1);
    qog_expr x =
        qog_query_sum(s, qog_term_pin(s, term, qog_exprs_join(s, owners[0], owners[1])), cells);
    x = qog_owner_resolve(s, row_var, owners[first], c.row, x);
    return qog_owner_resolve(s, column_var, owners[1 - first], c.column, x);
}

/* A square has the same value in both orders, so one is computed and doubled. */
static qog_term doubled(qog_scope *s, qog_term term) {
    qog_query_factor(s, &term.q, qog_whole(s, term.symmetric && !term.half ? 2 : 1));
    return term;
}

static qog_expr gather_cell(qog_scope *s, const qog_share *share, cell c) {
    qog_term term = doubled(s, share->term);
    qog_expr x = gather_order(s, &term, 0, c);
    return term.symmetric ? x : qog_add(s, x, gather_order(s, &term, 1, c));
}

/* Where each run of bits that gets passes of its own starts, and after them the number of bits. */
static size_t find_segments(lowering *l, int64_t *starts) {
    size_t count = 0;
    bool apart = true;
    for (size_t k = 0; k < l->model->vars.count; k++) {
        const qog_var *var = l->model->vars.items[k];
        bool large = var->bit_count * SEGMENTS >= l->model->bits;
        if (var->bit_count && (large || apart))
            starts[count++] = var->first_bit;
        apart = var->bit_count ? large : apart;
    }
    starts[count] = l->model->bits;
    return count;
}

static void add_passes(lowering *l, const qog_shares *gathered) {
    qog_scope *s = l->scope;
    int64_t starts[2 * SEGMENTS + 2];
    size_t count = find_segments(l, starts);
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a; b < count; b++) {
            cell c;
            c.row = qog_expr_index(s, starts[a], starts[a + 1] - 1);
            c.column = qog_expr_index(s, starts[b], starts[b + 1] - 1);
            qog_rewriter above = {.scope = s, .replace = assume_above, .context = &c};
            qog_expr value = qog_whole(s, 0);
            for (size_t k = 0; k < gathered->count; k++) {
                value = qog_add(s, value,
                                qog_expr_rewrite(&above, gather_cell(s, &gathered->items[k], c)));
                qog_share_check(s, &gathered->items[k], value, l->round);
            }
            QOG_PUSH(s, &l->plan.passes, ((qog_pass){c.row, c.column, value}));
        }
    }
}

/* Scatter */

static qog_query list_off_diagonal(qog_scope *s, const qog_term *plain) {
    qog_term term = doubled(s, *plain);
    qog_query q = qog_term_number_bits(s, &term);
    qog_expr first = q.carried.items[0], second = q.carried.items[1];
    qog_query_guard(s, &q,
                    term.symmetric ? qog_less(s, first, second) : qog_unequal(s, first, second));
    if (!term.symmetric)
        q.carried =
            qog_exprs_of(s, 2, (qog_expr[]){qog_min(s, first, second), qog_max(s, first, second)});
    return q;
}

/* What sparse tables cost each cell: a share in spreading them out and a read that often misses
 * the cache, or else a search. */
static double lookup_cost(qog_scope *s, const qog_query *q, double cells) {
    qog_exprs parts = qog_exprs_join(s, q->guards, q->factors), lookups = {0};
    for (int k = 0; k < parts.count; k++)
        lookups = qog_expr_lookups(s, parts.items[k], lookups);
    double cost = 0;
    for (int k = 0; k < lookups.count; k++) {
        const qog_table *table = lookups.items[k]->table;
        if (table->sparse && !qog_table_spreads(table))
            cost += qog_table_spreads_for(table, cells) ? (double)table->size / cells + READ_COST
                                                        : SEARCH_COST;
    }
    return cost;
}

static bool should_gather(lowering *l, const qog_term *term, const qog_query *listed) {
    qog_scope *s = l->scope;
    bool gather;
    if (qog_path_forced(s, &gather))
        return gather;
    qog_estimate all = qog_query_estimate(s, *listed, 1);
    if (all.size <= FEW)
        return false;
    double cells = (double)term->refs[0].var->bit_count * (double)term->refs[1].var->bit_count / 2;
    qog_exprs owners[] = {qog_var_indices(s, term->refs[0].var),
                          qog_var_indices(s, term->refs[1].var)};
    qog_query pinned = qog_term_pin(s, term, qog_exprs_join(s, owners[0], owners[1]));
    qog_query_solve(s, &pinned);
    qog_estimate each = qog_query_estimate(s, pinned, cells);
    /* A few operations with no loop and no search hide behind the stores. */
    double cost = (pinned.indices.count ? each.size + (each.setup > 0 ? SEARCH_COST : 0) : 0) +
                  lookup_cost(s, &pinned, cells);
    return cells * cost <= ENTRY_COST * all.size;
}

/* A term for the pairs that a table lacks, such as a graph's missing edges, is one for all pairs
 * less one for the entries. Then no cell reads the table. This adds the second to `shares`. */
static void complement(lowering *l, qog_share *share, qog_shares *shares) {
    qog_scope *s = l->scope;
    qog_exprs guards = share->term.q.guards;
    for (int g = 0; g < guards.count; g++) {
        if (!qog_guard_is_absence(guards.items[g]) || !qog_term_needs_no_guard(s, &share->term))
            continue;
        qog_share all = *share;
        all.term.q.guards = qog_exprs_without(s, all.term.q.guards, guards.items[g]);
        qog_share present = all;
        qog_query_guard(s, &present.term.q, qog_not(s, guards.items[g]));
        qog_query_factor(s, &present.term.q, qog_whole(s, -1));
        qog_query dense = list_off_diagonal(s, &share->term);
        qog_query few = list_off_diagonal(s, &present.term);
        if (dense.empty || few.empty || !should_gather(l, &share->term, &dense) ||
            should_gather(l, &present.term, &few))
            continue;
        *share = all;
        QOG_PUSH(s, shares, present);
    }
}

/* Adding and taking away again is exact only in whole numbers, well short of overflowing. */
static qog_shares complemented(lowering *l) {
    bool wanted = false;
    for (size_t k = 0; k < l->quadratic.count; k++) {
        qog_exprs guards = l->quadratic.items[k].term.q.guards;
        for (int g = 0; g < guards.count; g++)
            wanted |= qog_guard_is_absence(guards.items[g]);
    }
    for (size_t k = 0; k < l->quadratic.count && wanted; k++) {
        qog_expr value = qog_query_product(l->scope, &l->quadratic.items[k].term.q);
        wanted = !value->real && qog_expr_magnitude(value) <= INT32_MAX;
    }
    if (!wanted)
        return l->quadratic;
    qog_shares shares = {0};
    for (size_t k = 0; k < l->quadratic.count; k++) {
        qog_share share = l->quadratic.items[k];
        complement(l, &share, &shares);
        QOG_PUSH(l->scope, &shares, share);
    }
    return shares;
}

static void route_terms(lowering *l, bool sparse) {
    qog_scope *s = l->scope;
    qog_shares shares = sparse ? l->quadratic : complemented(l), gathered = {0};
    for (size_t k = 0; k < shares.count; k++) {
        qog_share share = shares.items[k];
        qog_query listed = list_off_diagonal(s, &share.term);
        if (listed.empty)
            continue;
        qog_scope_poll(s);
        if (sparse || gathered.count == MOST_GATHERED || !should_gather(l, &share.term, &listed)) {
            qog_share_list(s, &share, listed, l->round, &l->plan.listings);
            continue;
        }
        /* Tables of costly factors are made now, so that both orders share them. */
        double cells =
            (double)share.term.refs[0].var->bit_count * (double)share.term.refs[1].var->bit_count;
        qog_exprs factors = share.term.q.factors;
        share.term.q.factors = (qog_exprs){0};
        for (int f = 0; f < factors.count; f++)
            qog_query_factor(s, &share.term.q,
                             qog_expr_tabulate_if_worth(s, factors.items[f], cells));
        QOG_PUSH(s, &gathered, share);
    }
    if (gathered.count)
        add_passes(l, &gathered);
}

/* Errors */

static double share_at(qog_scope *s, const qog_share *share, int64_t row, int64_t column) {
    qog_expr x;
    if (row == column) {
        const qog_var *var = share->term.refs[0].var;
        qog_exprs owner = qog_var_indices(s, var);
        x = qog_owner_resolve(s, var, owner, qog_whole(s, row),
                              qog_query_sum(s, qog_term_pin(s, &share->term, owner), 1));
    } else {
        x = gather_cell(s, share, (cell){qog_whole(s, row), qog_whole(s, column)});
    }
    x = qog_expr_plan(s, x, 1);
    return x->real ? x->value.real : (double)x->value.whole;
}

static const char *explain(qog_scope *s, void *context, int64_t row, int64_t column,
                           double *value) {
    lowering *l = context;
    qog_shares shares = row == column ? diagonal_shares(l) : l->quadratic;
    const char *culprit = l->model->pieces.items[0].title;
    double worst = 0;
    *value = 0;
    for (size_t k = 0; k < shares.count; k++) {
        double part =
            share_at(s, &shares.items[k], row, column) / (row == column && l->halves ? 2 : 1);
        /* The part that is not a number, or else the largest. */
        if (!isnan(worst) && !(fabs(part) <= worst)) {
            worst = fabs(part);
            culprit = shares.items[k].title;
        }
        *value += part;
    }
    return qog_scope_print(s, "cell (%" PRId64 ", %" PRId64 "), whose largest part is from %s,",
                           row, column, culprit);
}

qog_plan qog_checked_plan(qog_scope *s, const qog_checked *model, const qog_geometry *view,
                          bool round) {
    lowering *l = QOG_NEW(s, lowering, 1);
    *l = (lowering){.scope = s, .model = model, .round = round, .rows = view->rows};
    l->plan = (qog_plan){.diagonal = compute_diagonal, .explain = explain, .context = l};
    collect_shares(l);
    route_terms(l, view->layout == QOG_CSR);
    qog_listings all = l->plan.listings;
    if (view->is_shard)
        l->plan.listings = qog_listings_within(s, &all, QOG_BY_ROW, view->rows);
    if (view->is_shard && (view->layout == QOG_SYMMETRIC || view->layout == QOG_CSR))
        l->plan.mirrored = qog_listings_within(s, &all, QOG_BY_COLUMN, view->rows);
    return l->plan;
}

double qog_checked_listed_share(qog_scope *s, const qog_checked *model) {
    lowering l = {.scope = s, .model = model, .round = true};
    collect_shares(&l);
    double entries = 0;
    for (size_t k = 0; k < l.quadratic.count; k++) {
        qog_query listed = list_off_diagonal(s, &l.quadratic.items[k].term);
        qog_queries cases = listed.empty ? (qog_queries){0} : qog_query_split(s, listed, 1);
        for (size_t c = 0; c < cases.count; c++)
            entries += qog_query_estimate(s, cases.items[c], 1).size;
    }
    return entries > 0 ? fmin(entries / ((double)model->bits * (double)model->bits / 2), 1) : 0;
}

bool qog_density_prefers_lists(double density) {
    return ENTRY_COST * density < 1;
}
