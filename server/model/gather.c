/* Terms over single bits as formulas or as listings, and the vectors that linear ones add up to. */
#include "gather.h"

enum { ENTRY_COST = 16, MOST_GATHERED = 64 };

qog_query qog_term_pin(qog_scope *s, const qog_term *term, qog_exprs owners) {
    qog_query q = term->q;
    q.carried = (qog_exprs){0};
    for (int k = 0; k < owners.count; k++)
        qog_query_guard(s, &q, qog_equal(s, term->q.carried.items[k], owners.items[k]));
    return q;
}

qog_expr qog_owner_resolve(qog_scope *s, const qog_var *var, qog_exprs owner, qog_expr bit,
                           qog_expr x) {
    qog_expr at[QOG_MAX_RANK + 1];
    qog_var_owner(s, var, bit, at);
    x = qog_expr_rewrite(qog_substitution(s, owner, at), x);
    return qog_when(s, qog_between(s, bit, var->first_bit, var->first_bit + var->bit_count - 1), x);
}

qog_expr qog_share_check(qog_scope *s, const qog_share *share, qog_expr x, bool round) {
    bool overflows = x->overflowed || (!x->real && qog_expr_magnitude(x) > QOG_SUM_LIMIT);
    s->approximated |= overflows;
    if (overflows && !round)
        QOG_RAISE(s, QOG_LIMIT,
                  "a coefficient of %s may reach %.2Lg, which overflows 62 bits; scale its data or "
                  "its weight down, or pass --round to compute in f64",
                  share->title, qog_expr_magnitude(x));
    return x;
}

void qog_share_list(qog_scope *s, const qog_share *share, qog_query q, bool round,
                    qog_listings *listings) {
    qog_queries cases = qog_query_split(s, qog_query_sum_unrelated(s, q), 1);
    for (size_t k = 0; k < cases.count; k++) {
        qog_rows rows = qog_query_rows(s, cases.items[k]);
        qog_expr value =
            rows.slot ? qog_share_check(s, share, qog_query_formula(s, rows.row), round) : NULL;
        if (value && qog_expr_magnitude(value) > 0)
            QOG_PUSH(s, listings,
                     ((qog_listing){rows.slot, rows.row.carried.items[0], rows.row.carried.items[1],
                                    value, .nest = rows.nest}));
    }
}

bool qog_path_forced(const qog_scope *s, bool *gather) {
    *gather = s->job->backend->debug & QOG_DEBUG_GATHER;
    return s->job->backend->debug & (QOG_DEBUG_GATHER | QOG_DEBUG_SCATTER);
}

/* The gathered terms of one variable. */
typedef struct stripe {
    const qog_var *var;
    qog_exprs owner;
    qog_expr sum;
    int terms;
} stripe;

typedef struct linear_plan {
    QOG_GROWING(stripe *) stripes;
    qog_map stripe_of;
    qog_listings listings; /* all in row 0 */
} linear_plan;

static stripe *stripe_for(qog_scope *s, linear_plan *plan, const qog_var *var) {
    stripe *found = (stripe *)qog_map_get(&plan->stripe_of, var);
    if (!found) {
        found = QOG_NEW(s, stripe, 1);
        *found = (stripe){var, qog_var_indices(s, var), qog_whole(s, 0), 0};
        qog_map_put(s, &plan->stripe_of, var, found);
        QOG_PUSH(s, &plan->stripes, found);
    }
    return found;
}

static bool should_gather(qog_scope *s, const qog_query *pinned, const qog_query *listed,
                          double bits) {
    qog_estimate each = qog_query_estimate(s, *pinned, bits);
    qog_estimate all = qog_query_estimate(s, *listed, 1);
    return bits * each.size + 8 * each.setup <= ENTRY_COST * all.size + 8 * all.setup;
}

static linear_plan plan_linear(qog_scope *s, const qog_shares *shares, bool round, bool forced,
                               bool gather) {
    linear_plan plan = {0};
    for (size_t k = 0; k < shares->count; k++) {
        const qog_share *share = &shares->items[k];
        stripe *own = stripe_for(s, &plan, share->term.refs[0].var);
        double bits = (double)own->var->bit_count;
        qog_query pinned = qog_term_pin(s, &share->term, own->owner);
        qog_query listed = qog_term_number_bits(s, &share->term);
        qog_query_solve(s, &pinned); /* once, for the estimate and the use */
        qog_query_solve(s, &listed);
        if (own->terms < MOST_GATHERED &&
            (forced ? gather : should_gather(s, &pinned, &listed, bits))) {
            own->sum = qog_share_check(s, share,
                                       qog_add(s, own->sum, qog_query_sum(s, pinned, bits)), round);
            own->terms++;
        } else {
            listed.carried =
                qog_exprs_of(s, 2, (qog_expr[]){qog_whole(s, 0), listed.carried.items[0]});
            qog_share_list(s, share, listed, round, &plan.listings);
        }
    }
    return plan;
}

/* Adds `count` values at first + places[k], or else from `first` on. Returns false on overflow. */
static bool accumulate(qog_vector *vector, int64_t first, const int64_t *places,
                       const qog_value *values, int64_t count, bool real) {
    bool fits = true;
    for (int64_t k = 0; k < count; k++) {
        qog_value *total = &vector->values[first + (places ? places[k] : k)];
        if (vector->real)
            total->real += real ? values[k].real : (double)values[k].whole;
        else
            fits &= !__builtin_add_overflow(total->whole, values[k].whole, &total->whole);
    }
    return fits;
}

static qog_range bits_within(const qog_var *var, qog_range range) {
    int64_t first = qog_most(var->first_bit, range.first);
    return (qog_range){first,
                       qog_most(first, qog_least(var->first_bit + var->bit_count, range.end))};
}

/* NULL if none of its bits is in the range. */
static qog_value *compute_stripe(qog_scope *s, const stripe *own, qog_range range, bool *real) {
    qog_expr slot = qog_expr_index(s, 0, own->var->bit_count - 1);
    qog_expr x = qog_owner_resolve(s, own->var, own->owner, qog_plus(s, slot, own->var->first_bit),
                                   own->sum);
    *real = x->real;
    qog_range bits = bits_within(own->var, range);
    if (qog_range_size(bits) == own->var->bit_count)
        return qog_task_compute(s, slot, x);
    if (!qog_range_size(bits))
        return NULL;
    qog_task task = qog_task_make_part(s, slot, (qog_exprs){1, &x}, qog_range_size(bits));
    void *values = qog_values_create(s, task.count);
    qog_task_fill(s, &task, bits.first - own->var->first_bit, task.count, s->job->backend->host,
                  &values);
    return values;
}

static qog_vector compute_vector(qog_scope *s, const linear_plan *plan, int64_t bits,
                                 qog_range range, bool round) {
    int64_t size = qog_range_size(range);
    qog_listings listings = size < bits
                                ? qog_listings_within(s, &plan->listings, QOG_BY_COLUMN, range)
                                : plan->listings;
    size_t count = plan->stripes.count;
    qog_vector *parts = QOG_NEW(s, qog_vector, count + 1);
    qog_entries entries = qog_listings_collect(s, &listings, qog_bits_for(bits), round);
    qog_entries_move(s, &entries, s->job->backend->host);
    qog_vector vector = {.real = entries.real};
    for (size_t k = 0; k < count; k++) {
        if (!qog_expr_is(plan->stripes.items[k]->sum, 0))
            parts[k].values = compute_stripe(s, plan->stripes.items[k], range, &parts[k].real);
        vector.real |= parts[k].real;
    }
    if (count == 1 && parts[0].values && !entries.count && parts[0].real == vector.real &&
        plan->stripes.items[0]->var->bit_count == bits)
        return parts[0];
    for (vector.values = qog_values_create(s, size);; vector.real = true) {
        memset(vector.values, 0, (size_t)size * sizeof *vector.values);
        qog_pairs pairs = qog_entries_pairs(&entries);
        bool fits =
            accumulate(&vector, -range.first, pairs.keys, pairs.values, pairs.count, entries.real);
        for (size_t k = 0; k < count; k++) {
            qog_range own = bits_within(plan->stripes.items[k]->var, range);
            fits &= accumulate(&vector, own.first - range.first, NULL, parts[k].values,
                               parts[k].values ? qog_range_size(own) : 0, parts[k].real);
        }
        if (fits)
            break;
        qog_sums_overflow(s, round, "a bit's linear terms add up past 64 bits");
    }
    qog_entries_free(&entries);
    return vector;
}

qog_vector qog_shares_vector(qog_scope *s, const qog_shares *shares, int64_t bits, qog_range range,
                             bool round) {
    bool gather;
    bool forced = qog_path_forced(s, &gather);
    linear_plan plan = plan_linear(s, shares, round, forced, gather);
    return compute_vector(s, &plan, bits, range, round);
}

static qog_total larger(qog_total a, qog_total b) {
    qog_total result = b.value > a.value || isnan(b.value) ? b : a;
    return a.real || b.real ? qog_total_real(result.value) : result;
}

qog_total qog_shares_largest(qog_scope *s, const qog_shares *shares) {
    linear_plan plan =
        plan_linear(s, shares, true, false, false); /* no switch may change a weight */
    qog_total bound = {0};
    double work = 0;
    bool tight = !plan.listings.count; /* the interval of one lookup is its table's extremes */
    int64_t bits = 0;
    for (size_t k = 0; k < plan.stripes.count; k++) {
        const stripe *own = plan.stripes.items[k];
        bound = larger(bound, qog_total_of(own->sum, own->sum->high));
        work += own->sum->cost * (double)own->var->bit_count;
        tight &= own->terms == 1 && own->sum->cost <= 2;
        bits = qog_most(bits, own->var->first_bit + own->var->bit_count);
    }
    if (!plan.listings.count && isfinite(bound.value) &&
        (tight || bound.value == 0 || work > QOG_BOUND_WORK))
        return bound;
    qog_vector vector = compute_vector(s, &plan, bits, (qog_range){0, bits}, true);
    qog_column *values = qog_column_wrap(s, vector.values, bits, vector.real);
    long double high = fmaxl(values->high, 0);
    return vector.real ? qog_total_real(high) : qog_total_whole((int64_t)high);
}
