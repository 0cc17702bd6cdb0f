/* From each constraint to its penalty: a cheap form if one is zero on the same states, and else a
 * square, with slack for an inequality. */
#include "checked.h"

enum { MOST_INSTANCES = 1 << 26 };

/* The least (-1) or the most (1) that the body can be, over the constraint's indices. */
static qog_expr extreme_of(qog_scope *s, const qog_poly *body, int direction) {
    qog_expr extreme = qog_whole(s, 0);
    for (size_t k = 0; k < body->terms.count; k++) {
        const qog_term *term = &body->terms.items[k];
        qog_query q = term->q;
        qog_expr coefficient = qog_query_product(s, &q);
        q.factors = (qog_exprs){0};
        qog_query_factor(s, &q,
                         qog_expr_apply(s, direction > 0 ? QOG_OP_MAX : QOG_OP_MIN, coefficient,
                                        qog_whole(s, 0)));
        for (int r = 0; r < term->degree; r++) {
            const qog_var *var = term->refs[r].var;
            if (term->refs[r].reading != QOG_READ_BIT)
                qog_query_factor(s, &q,
                                 qog_shape_apply(s, &var->shape, var->span, qog_term_at(term, r)));
        }
        extreme = qog_add(s, extreme, qog_query_formula(s, q));
    }
    return extreme;
}

static bool holds_throughout(qog_scope *s, const qog_demand *demand, qog_expr condition) {
    return !qog_query_find(s, demand->domain, qog_not(s, condition), NULL, NULL);
}

static bool choose(qog_scope *s, qog_piece *piece, qog_form form, int sign, qog_expr zero) {
    piece->form = form;
    piece->residual = qog_poly_scale(s, (qog_poly){qog_negate(s, zero), piece->scaled.body.terms},
                                     qog_whole(s, sign));
    return true;
}

/* A product that must stay at its least, or at its most, is its own penalty. */
static bool try_linear(qog_scope *s, qog_piece *piece) {
    const qog_demand *d = &piece->scaled;
    if (qog_poly_degree(&d->body) < 2 || (d->low && d->low->real))
        return false;
    for (size_t k = 0; k < d->body.terms.count; k++) {
        const qog_term *term = &d->body.terms.items[k];
        if (qog_query_product(s, &term->q)->real)
            return false;
        for (int r = 0; r < term->degree; r++)
            if (term->refs[r].var->encoding == QOG_ONEHOT) /* a broken one can leave its bounds */
                return false;
    }
    qog_expr ordered = d->low && d->high ? qog_at_most(s, d->low, d->high) : qog_whole(s, 1);
    if (d->high &&
        holds_throughout(s, d,
                         qog_and(s, ordered, qog_equal(s, d->high, extreme_of(s, &d->body, -1)))))
        return choose(s, piece, QOG_FORM_LINEAR, 1, d->high);
    if (d->low && holds_throughout(
                      s, d, qog_and(s, ordered, qog_equal(s, d->low, extreme_of(s, &d->body, 1)))))
        return choose(s, piece, QOG_FORM_LINEAR, -1, d->low);
    return false;
}

/* If only two neighbouring values are allowed, a product with those two roots needs no slack. */
static bool try_pairs(qog_scope *s, qog_piece *piece) {
    const qog_demand *d = &piece->scaled;
    if (qog_poly_degree(&d->body) > 1)
        return false;
    qog_expr low =
        d->low ? d->low : qog_min(s, extreme_of(s, &d->body, -1), qog_plus(s, d->high, -1));
    qog_expr high =
        d->high ? d->high : qog_max(s, extreme_of(s, &d->body, 1), qog_plus(s, d->low, 1));
    qog_expr gap = qog_subtract(s, high, low);
    if (!(!d->low && qog_expr_is(extreme_of(s, &d->body, -1), 0) && d->high->high <= 1) &&
        !holds_throughout(s, d, qog_equal(s, gap, qog_whole(s, 1))))
        return false;
    return choose(s, piece, QOG_FORM_PAIRS, 1, d->low ? d->low : qog_plus(s, d->high, -1));
}

typedef struct instances {
    qog_scope *scope;
    int rank;
    QOG_GROWING(int64_t) columns[QOG_MAX_RANK];
} instances;

static bool add_instance(void *context, long double one, const long double *row) {
    instances *self = context;
    (void)one;
    if (self->columns[0].count == MOST_INSTANCES)
        QOG_RAISE(self->scope, QOG_LIMIT,
                  "an inequality that needs slack has over 2^26 instances; use fewer");
    for (int k = 0; k < self->rank; k++)
        QOG_PUSH(self->scope, &self->columns[k], (int64_t)row[k]);
    return true;
}

/* Slack has an element for each instance. So where a guard picks the instances, they are listed,
 * and one index into that list takes the place of the constraint's own. */
static void number_instances(qog_scope *s, qog_piece *piece) {
    qog_demand *d = &piece->scaled;
    instances found = {.scope = s, .rank = d->domain.indices.count};
    qog_query_visit(s, d->domain, add_instance, &found);
    int64_t count = (int64_t)found.columns[0].count;
    qog_expr index = qog_expr_index(s, 0, count - 1);
    qog_expr at[QOG_MAX_RANK] = {0};
    for (int k = 0; k < found.rank; k++)
        at[k] = qog_expr_load(s, qog_column_wrap(s, found.columns[k].items, count, false), index);
    qog_shape own = {.indices = d->domain.indices};
    d->body = qog_poly_apply(s, d->body, &own, at);
    d->low = d->low ? qog_shape_apply(s, &own, d->low, at) : NULL;
    d->high = d->high ? qog_shape_apply(s, &own, d->high, at) : NULL;
    d->domain = (qog_query){.indices = index->free, .carried = qog_exprs_of(s, found.rank, at)};
    piece->domain = (qog_query){
        .indices = index->free,
        .factors = qog_exprs_rewrite(qog_substitution(s, own.indices, at), piece->domain.factors)};
}

static qog_expr settle(qog_checked *model, const qog_piece *piece, qog_expr x) {
    if (x->real)
        qog_script_fail(&model->scope, &model->script, piece->judge.place, QOG_LIMIT,
                        "the range of constraint '%s' may be past 64 bits; scale it down",
                        piece->judge.name);
    return qog_expr_tabulate(&model->scope, x);
}

/* body + slack == the highest value that is allowed and can be reached. An instance that always
 * holds is left out, and one that never can has no slack. */
static void add_slack(qog_checked *model, qog_piece *piece) {
    qog_scope *s = &model->scope;
    const qog_demand *d = &piece->scaled;
    if (d->domain.guards.count)
        number_instances(s, piece);
    qog_expr least = settle(model, piece, extreme_of(s, &d->body, -1));
    qog_expr most = settle(model, piece, extreme_of(s, &d->body, 1));
    qog_expr low = d->low ? qog_max(s, d->low, least) : least;
    qog_expr high = d->high ? qog_min(s, d->high, most) : most;
    qog_expr binds = qog_or(s, qog_less(s, least, low), qog_less(s, high, most));
    qog_expr target = qog_select(s, qog_less(s, most, low), low, high);
    qog_expr span = qog_when(s, binds, qog_max(s, qog_subtract(s, high, low), qog_whole(s, 0)));
    qog_query_guard(s, &piece->domain, settle(model, piece, binds));
    choose(s, piece, QOG_FORM_SQUARE, 1, settle(model, piece, target));

    qog_var *slack = QOG_NEW(s, qog_var, 1);
    *slack = (qog_var){.name = qog_scope_print(s, "%s.slack", piece->label),
                       .place = d->place,
                       .kind = QOG_SLACK,
                       .low = qog_whole(s, 0)};
    qog_exprs indices = d->domain.indices;
    qog_expr at[QOG_MAX_RANK] = {0}, own[QOG_MAX_RANK] = {0};
    for (slack->shape.rank = 0; slack->shape.rank < indices.count; slack->shape.rank++)
        slack->shape.lengths[slack->shape.rank] = qog_index_size(indices.items[slack->shape.rank]);
    qog_shape_index(s, &slack->shape);
    for (int k = 0; k < indices.count; k++) {
        at[k] = qog_plus(s, indices.items[k], -(int64_t)indices.items[k]->low);
        own[k] = qog_plus(s, slack->shape.indices.items[k], (int64_t)indices.items[k]->low);
    }
    slack->span = qog_expr_rewrite(qog_substitution(s, indices, own), settle(model, piece, span));
    if (slack->span->high == 0)
        return;
    qog_checked_add_var(model, slack);
    piece->slack = slack;
    qog_poly_add(s, &piece->residual, qog_poly_variable(s, (qog_ref){slack, QOG_READ_SHIFTED}, at));
}

static bool note_largest(void *context, long double value, const long double *carried) {
    (void)carried;
    *(long double *)context = fmaxl(*(long double *)context, value);
    return true;
}

static qog_total whole_if_it_is(long double value) {
    bool whole = fabsl(value - roundl(value)) <= 0x1p-53L * value && value < 0x1p63L;
    return whole ? qog_total_whole((int64_t)roundl(value)) : qog_total_real(value);
}

/* A weight is for the square of a violation in the user's units, and terms are in scaled ones. */
static void take_weight(qog_scope *s, qog_piece *piece) {
    qog_expr weight = piece->judge.weight;
    long double unit = piece->form == QOG_FORM_LINEAR ? piece->scale : piece->scale * piece->scale;
    if (weight->known) {
        piece->largest = qog_total_of(weight, weight->low);
        piece->weight = weight->overflowed ? piece->largest : whole_if_it_is(weight->low / unit);
        return;
    }
    long double largest = 0;
    qog_query weights = piece->judge.domain;
    weights.carried = (qog_exprs){0};
    qog_query_factor(s, &weights, weight);
    qog_query_visit(s, weights, note_largest, &largest);
    piece->largest = whole_if_it_is(largest);
    piece->weight = whole_if_it_is(1 / unit);
}

static void add_terms(qog_checked *model, qog_piece *piece) {
    qog_scope *s = &model->scope;
    const qog_demand *d = &piece->scaled;
    piece->domain = d->domain;
    piece->domain.carried = (qog_exprs){0};
    if (d->weight && !d->weight->known)
        piece->domain.factors = qog_exprs_of(s, 1, &d->weight);
    bool equality = d->low == d->high;
    if (d->domain.empty) {
        choose(s, piece, QOG_FORM_SQUARE, 1, qog_whole(s, 0));
    } else if (d->soft || !(try_linear(s, piece) || (!equality && try_pairs(s, piece)))) {
        if (equality)
            choose(s, piece, QOG_FORM_SQUARE, 1, d->high);
        else
            add_slack(model, piece);
    }
    if (piece->form == QOG_FORM_PAIRS)
        qog_terms_add_pairs(s, &piece->terms, piece->residual, piece->domain);
    else
        qog_terms_add(s, &piece->terms,
                      piece->form == QOG_FORM_LINEAR ? piece->residual
                                                     : qog_poly_square(s, piece->residual),
                      piece->domain);
    if (d->weight)
        take_weight(s, piece);
}

static void add_piece(qog_checked *model, qog_demand demand, const char *suffix) {
    qog_scope *s = &model->scope;
    qog_piece piece = {.label = qog_scope_print(s, "%s%s", demand.name, suffix)};
    piece.title = qog_scope_print(s, "constraint '%s'", piece.label);
    qog_scope_poll(s);
    if (qog_piece_scale(model, &piece, &demand)) {
        add_terms(model, &piece);
        QOG_PUSH(s, &model->pieces, piece);
        return;
    }
    /* Each end of a range has a safe side of its own. */
    qog_demand lower = demand, upper = demand;
    lower.high = upper.low = NULL;
    add_piece(model, lower, ".low");
    add_piece(model, upper, ".high");
}

/* A domain wall's penalty counts the bits that are set above one that is not. */
static void add_wall(qog_checked *model, qog_demand demand, qog_ref ref, qog_exprs at,
                     qog_poly bits, qog_query parts) {
    qog_scope *s = &model->scope;
    int rank = ref.var->shape.rank;
    qog_expr part = at.items[rank];
    qog_query_guard(s, &parts, part);
    qog_exprs below = qog_exprs_with(s, (qog_exprs){rank, at.items}, qog_plus(s, part, -1));
    qog_poly gap = qog_poly_scale(s, qog_poly_variable(s, ref, below.items), qog_whole(s, -1));
    gap.data = qog_whole(s, 1);
    demand.body = qog_poly_sum(s, qog_poly_multiply(s, bits, gap), parts);
    demand.high = qog_whole(s, 0);
    qog_piece piece = {.label = demand.name,
                       .judge = demand,
                       .judge_scale = 1,
                       .scaled = demand,
                       .scale = 1,
                       .form = QOG_FORM_LINEAR,
                       .residual = demand.body};
    piece.title = qog_scope_print(s, "constraint '%s'", piece.label);
    piece.domain.indices = demand.domain.indices;
    qog_terms_add(s, &piece.terms, piece.residual, piece.domain);
    QOG_PUSH(s, &model->pieces, piece);
}

/* What keeps a one-hot or a domain-wall integer's bits in a valid pattern. */
static void add_encoding(qog_checked *model, const qog_var *var) {
    qog_scope *s = &model->scope;
    int rank = var->shape.rank;
    qog_exprs at = qog_var_indices(s, var);
    qog_expr part = at.items[rank];
    qog_expr width = qog_shape_apply(s, &var->shape, var->width, at.items);
    qog_ref ref = {var, QOG_READ_BIT};
    qog_poly bits = qog_poly_variable(s, ref, at.items);
    qog_demand demand = {.name = qog_scope_print(s, "%s.encoding", var->name), .place = var->place};
    demand.domain.indices = demand.domain.carried = (qog_exprs){rank, at.items};
    qog_query parts = {.indices = part->free};
    qog_query_guard(s, &parts, qog_less(s, part, width));
    if (var->encoding == QOG_DOMAINWALL) {
        add_wall(model, demand, ref, at, bits, parts);
        return;
    }
    qog_query_guard(s, &demand.domain, width);
    demand.body = qog_poly_sum(s, bits, parts);
    demand.low = demand.high = qog_whole(s, 1);
    add_piece(model, demand, "");
}

/* Both ends of a range with variables at its ends are demands of the same name. */
static const char *suffix_of(const qog_checked *model, size_t k) {
    const qog_demand *demands = model->demands.items;
    if (k > 0 && demands[k - 1].place == demands[k].place)
        return ".second";
    return k + 1 < model->demands.count && demands[k + 1].place == demands[k].place ? ".first" : "";
}

void qog_checked_penalise(qog_checked *model) {
    qog_scope *s = &model->scope;
    qog_piece objective = {.title = "the objective", .weight = qog_total_whole(1)};
    qog_expr sign = qog_whole(s, model->sense == QOG_MAXIMIZE ? -1 : 1);
    qog_terms_add(s, &objective.terms, qog_poly_shift(s, qog_poly_scale(s, model->objective, sign)),
                  (qog_query){0});
    QOG_PUSH(s, &model->pieces, objective);
    size_t declared = model->vars.count;
    for (size_t k = 0; k < model->demands.count; k++)
        add_piece(model, model->demands.items[k], suffix_of(model, k));
    for (size_t k = 0; k < declared; k++) {
        const qog_var *var = model->vars.items[k];
        if (var->bit_count && (var->encoding == QOG_ONEHOT || var->encoding == QOG_DOMAINWALL))
            add_encoding(model, var);
    }
}
