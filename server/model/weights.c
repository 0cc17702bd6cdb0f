/* Automatic weights that provably keep the optimum feasible, and the offset.
 *
 * Let f be the objective with the soft constraints. In its own whole units a broken constraint
 * costs at least its weight, so a weight above f's range always does. Far less does where a broken
 * state can be repaired by a few flips. With `up` and `down` the most that setting and clearing one
 * bit can add to f, these are the structures that have such a repair. Each is a whole family of
 * hard constraints: all that share variables, so that a repair disturbs no other.
 *
 * packing      Upper bounds, with no negative coefficient. Clearing a bit of a broken one brings
 *              it at least a unit nearer, and harms none. A weight above `down` makes that a gain.
 * covering     The mirror image, with lower bounds and `up`.
 * one-hot      Counts of bits, no bit in two of them. A flip towards the bound is a gain if the
 *              weight is above both `up` and `down`.
 * permutation  Each row of a whole array has one bit, and each column at most one. Clear bits until
 *              no line has two, then set one where each empty row meets an empty column. Each
 *              line's excess takes at most one clearing and one setting, and each empty row one
 *              setting, so a weight above `up + down` makes the repair a gain. */
#include "gather.h"

typedef enum rule { RANGE, PACKING, COVERING, ONE_HOT, PERMUTATION } rule;

static const char *const rule_names[] = {"range", "packing", "covering", "one-hot", "permutation"};

typedef struct weigher {
    qog_scope *scope;
    qog_checked *model;
    qog_shares terms; /* of f, weighted, but not yet split into bits */
    bool has_range;
    qog_total range;
} weigher;

typedef struct family {
    QOG_GROWING(size_t) members; /* pieces */
    qog_map vars;
} family;

static const qog_piece *member(const weigher *w, const family *f, size_t k) {
    return &w->model->pieces.items[f->members.items[k]];
}

static bool is_hard(const qog_checked *model, size_t piece) {
    return piece > 0 && !model->pieces.items[piece].judge.soft;
}

/* Bounds on f */

/* The product of its factors is never negative, but each of them may be. */
static qog_query magnitude_of(qog_scope *s, qog_query q) {
    qog_exprs factors = q.factors;
    q.factors = (qog_exprs){0};
    for (int k = 0; k < factors.count; k++) {
        qog_expr x = factors.items[k];
        qog_query_factor(s, &q, x->high <= 0 ? qog_negate(s, x) : qog_abs(s, x));
    }
    return q;
}

static qog_term at_reach(qog_scope *s, qog_term term, int k) {
    qog_ref ref = term.refs[k];
    return qog_term_replace(s, term, k,
                            ref.reading == QOG_READ_BIT
                                ? qog_whole(s, 1)
                                : qog_var_reach(s, ref.var, qog_term_at(&term, k)));
}

static qog_total range_of(weigher *w) {
    qog_scope *s = w->scope;
    for (size_t k = 0; k < w->terms.count && !w->has_range; k++) {
        qog_term term = w->terms.items[k].term;
        term.q = magnitude_of(s, term.q);
        while (term.degree)
            term = at_reach(s, term, 0);
        w->range = qog_total_add(w->range, qog_query_total(s, term.q));
    }
    w->has_range = true;
    return w->range;
}

/* In a partial matching a line has at most one bit. So if an index runs along a line of the term's
 * variable k, and along nothing else, its sum is no larger in size than its largest part. */
static qog_term largest_in_line(qog_scope *s, qog_term term, int k) {
    for (int axis = 1; axis >= 0; axis--) {
        qog_expr index = qog_term_at(&term, k)[axis];
        int uses = 0;
        for (int c = 0; c < term.q.carried.count; c++)
            uses += qog_expr_uses(term.q.carried.items[c], index);
        if (uses != 1 || !qog_exprs_has(term.q.indices, index))
            continue;
        qog_exprs others = qog_exprs_without(s, term.q.indices, index);
        term.q.indices = index->free;
        qog_query line = magnitude_of(s, qog_query_detach(s, &term.q, index));
        line.indices = (qog_exprs){0};
        term.q.indices = others;
        qog_query_factor(s, &term.q,
                         qog_index_loop(s, QOG_OP_LOOP_MAX, index, qog_query_formula(s, line)));
        break;
    }
    return term;
}

/* The most that setting (1) or clearing (-1) a bit of the family's variables can add to f. With
 * `matched`, no line of the family's array has two bits. */
static qog_total flip_bound(weigher *w, const family *f, int direction, bool matched) {
    qog_scope *s = w->scope;
    qog_shares shares = {0};
    for (size_t t = 0; t < w->terms.count; t++) {
        const qog_term *term = &w->terms.items[t].term;
        qog_expr coefficient = qog_query_product(s, &term->q);
        if (term->degree == 2 && (direction > 0 ? coefficient->high <= 0 : coefficient->low >= 0))
            continue;
        for (int k = 0; k < term->degree; k++) {
            if (!qog_map_get(&f->vars, term->refs[k].var) &&
                term->refs[k].var != w->model->all_bits)
                continue;
            qog_term part = *term;
            if (term->degree == 2 && matched && qog_map_get(&f->vars, term->refs[1 - k].var) &&
                qog_expr_is_finite(coefficient))
                part = largest_in_line(s, part, 1 - k);
            if (term->degree == 2) {
                part.q = magnitude_of(s, part.q);
                part = at_reach(s, part, 1 - k);
            } else {
                qog_query_factor(s, &part.q, qog_whole(s, direction));
            }
            if (!part.q.empty)
                QOG_PUSH(s, &shares,
                         ((qog_share){qog_term_split_bits(s, part), w->terms.items[t].title}));
        }
    }
    return qog_shares_largest(s, &shares);
}

/* Structures */

/* 1 if no coefficient of a linear constraint is negative, -1 if none is positive, and else 0. */
static int sign_of(qog_scope *s, const qog_piece *piece) {
    bool rises = true, falls = true;
    for (size_t k = 0; k < piece->scaled.body.terms.count; k++) {
        const qog_term *term = &piece->scaled.body.terms.items[k];
        qog_expr coefficient = qog_query_product(s, &term->q);
        bool plain = term->degree == 1 && !coefficient->real;
        rises &= plain && coefficient->low >= 0;
        falls &= plain && coefficient->high <= 0;
    }
    return rises ? 1 : -falls;
}

/* 1 for packing, -1 for covering, and else 0. */
static int slope_of(const weigher *w, const family *f) {
    int slope = 0;
    for (size_t k = 0; k < f->members.count; k++) {
        const qog_demand *d = &member(w, f, k)->scaled;
        int own = sign_of(w->scope, member(w, f, k)) * (!d->low - !d->high);
        if (!own || (k && own != slope))
            return 0;
        slope = own;
    }
    return slope;
}

/* If the piece is `for (i) sum(j) x[i, j] == 1` or `<= 1` over a whole array: the axis of i. */
static int axis_of_lines(const qog_piece *piece, const qog_var **var) {
    const qog_demand *d = &piece->judge;
    const qog_term *term = d->body.terms.items;
    if (d->body.terms.count != 1 || d->domain.indices.count != 1 || d->domain.guards.count ||
        d->domain.empty || !d->high || !qog_expr_within(d->high, 1, 1) ||
        (d->low && !qog_expr_within(d->low, 1, 1)) || term->degree != 1 ||
        term->q.indices.count != 1 || term->q.guards.count || term->q.factors.count)
        return -1;
    *var = term->refs[0].var;
    if ((*var)->kind != QOG_BINARY || (*var)->shape.rank != 2)
        return -1;
    const qog_expr *at = qog_term_at(term, 0);
    int axis = at[1] == d->domain.indices.items[0];
    bool whole = at[axis] == d->domain.indices.items[0] && at[1 - axis] == term->q.indices.items[0];
    for (int k = 0; k < 2; k++)
        whole &= at[k]->low == 0 && at[k]->high == (*var)->shape.lengths[k] - 1;
    return whole ? axis : -1;
}

static bool is_permutation(const weigher *w, const family *f) {
    const qog_var *var = NULL;
    /* The repair may trade one constraint for the other, so both weights must be above the bound.
     */
    if (f->members.count != 2 || member(w, f, 0)->judge.weight || member(w, f, 1)->judge.weight)
        return false;
    int first = axis_of_lines(member(w, f, 0), &var), second = axis_of_lines(member(w, f, 1), &var);
    if (first < 0 || second < 0 || first == second)
        return false;
    /* An element that is fixed to 0 may be the very one that a repair would set. */
    for (size_t k = 0; k < var->fixed.count; k++)
        if (var->fixed.items[k].value != 1)
            return false;
    return true;
}

static bool is_one_hot(const weigher *w, const family *f) {
    qog_scope *s = w->scope;
    qog_shares memberships = {0};
    for (size_t m = 0; m < f->members.count; m++) {
        const qog_piece *piece = member(w, f, m);
        int sign = sign_of(s, piece);
        if (!sign)
            return false;
        qog_poly body = qog_poly_sum(s, qog_poly_scale(s, piece->scaled.body, qog_whole(s, sign)),
                                     piece->scaled.domain);
        for (size_t k = 0; k < body.terms.count; k++)
            QOG_PUSH(s, &memberships,
                     ((qog_share){qog_term_split_bits(s, body.terms.items[k]), piece->title}));
    }
    return qog_shares_largest(s, &memberships).value <= 1;
}

static rule rule_of(const weigher *w, const family *f) {
    if (!w->terms.count) /* f is constant, and no rule can do better than its range */
        return RANGE;
    int slope = slope_of(w, f);
    if (slope)
        return slope > 0 ? PACKING : COVERING;
    return is_permutation(w, f) ? PERMUTATION : is_one_hot(w, f) ? ONE_HOT : RANGE;
}

/* The next whole number. For reals, a few per cent more, in six binary digits, so that the weight
 * itself needs no rounding in any type. */
static qog_total above(qog_total bound) {
    if (!bound.real || bound.value == 0)
        return qog_total_whole(bound.real ? 1 : bound.whole + 1);
    int exponent;
    long double fraction = frexpl(bound.value * 1.01L, &exponent);
    long double value = ldexpl(ceill(ldexpl(fraction, 6)), exponent - 6);
    if (value == floorl(value) && value < 0x1p53L)
        return qog_total_whole((int64_t)value);
    return (qog_total){true, bound.overflowed, 0, value};
}

static qog_total bound_for(weigher *w, const family *f, rule chosen) {
    if (chosen == RANGE)
        return range_of(w);
    qog_total up =
        chosen == PACKING ? qog_total_whole(0) : flip_bound(w, f, 1, chosen == PERMUTATION);
    qog_total down = chosen == COVERING ? qog_total_whole(0) : flip_bound(w, f, -1, false);
    return chosen != ONE_HOT                          ? qog_total_add(up, down)
           : up.value > down.value || isnan(up.value) ? up
                                                      : down;
}

static void weigh_family(weigher *w, const family *f, rule chosen) {
    qog_total bound = bound_for(w, f, chosen);
    if (!isfinite(bound.value))
        QOG_RAISE(w->scope, QOG_INVALID,
                  "the objective or a soft constraint has a NaN or infinite coefficient; look for "
                  "a division by zero or a "
                  "function outside its domain, and guard it with 'where' or 'if'");
    for (size_t k = 0; k < f->members.count; k++)
        if (!member(w, f, k)->judge.weight)
            w->model->weights[f->members.items[k]] = (qog_weight){above(bound), rule_names[chosen]};
}

/* Families */

/* With `add`, notes the piece's variables in the family. Returns whether it had one of them. */
static bool touch(qog_scope *s, family *f, const qog_poly *body, bool add) {
    bool shared = false;
    for (size_t t = 0; t < body->terms.count; t++) {
        for (int k = 0; k < body->terms.items[t].degree; k++) {
            const qog_var *var = body->terms.items[t].refs[k].var;
            shared |= qog_map_get(&f->vars, var) != NULL;
            if (add)
                qog_map_put(s, &f->vars, var, var);
        }
    }
    return shared;
}

static family family_of(const weigher *w, size_t first, bool *taken) {
    const qog_checked *model = w->model;
    family f = {0};
    for (size_t before = SIZE_MAX; before != f.members.count;) {
        before = f.members.count;
        for (size_t k = 0; k < model->pieces.count; k++) {
            const qog_poly *body = &model->pieces.items[k].scaled.body;
            if (taken[k] || !is_hard(model, k) || (k != first && !touch(w->scope, &f, body, false)))
                continue;
            taken[k] = true;
            touch(w->scope, &f, body, true);
            QOG_PUSH(w->scope, &f.members, k);
        }
    }
    return f;
}

static qog_total offset_of(qog_scope *s, const qog_checked *model) {
    qog_total offset = {0};
    for (size_t p = 0; p < model->pieces.count; p++) {
        const qog_piece *piece = &model->pieces.items[p];
        qog_total twice = {0};
        for (size_t k = 0; k < piece->terms.count; k++) {
            const qog_term *term = &piece->terms.items[k];
            if (!term->degree)
                twice =
                    qog_total_add(twice, qog_total_multiply(qog_query_total(s, term->q),
                                                            qog_total_whole(term->half ? 1 : 2)));
        }
        offset = qog_total_add(offset,
                               qog_total_multiply(qog_total_halve(twice), model->weights[p].value));
        if (!isfinite((double)offset.value))
            QOG_RAISE(s, QOG_INVALID,
                      "the constant part of %s is NaN or infinite; look for a division by zero or "
                      "a function outside its domain",
                      piece->title);
    }
    return offset;
}

qog_total qog_checked_find_weights(qog_scope *s, qog_checked *model) {
    weigher w = {.scope = s, .model = model};
    for (size_t p = 0; p < model->pieces.count; p++) {
        const qog_piece *piece = &model->pieces.items[p];
        model->weights[p] = (qog_weight){piece->weight, "given"};
        for (size_t k = 0; k < piece->terms.count && (!p || piece->judge.soft); k++) {
            qog_share share = {piece->terms.items[k], piece->title};
            qog_query_factor(s, &share.term.q,
                             p ? qog_total_expr(s, piece->weight) : qog_whole(s, 1));
            if (share.term.degree)
                QOG_PUSH(s, &w.terms, share);
        }
    }
    bool *taken = QOG_NEW(s, bool, model->pieces.count);
    for (size_t p = 1; p < model->pieces.count; p++) {
        const qog_piece *piece = &model->pieces.items[p];
        if (taken[p] || piece->judge.weight)
            continue;
        family f = family_of(&w, p, taken);
        weigh_family(&w, &f, rule_of(&w, &f));
    }
    return offset_of(s, model);
}
