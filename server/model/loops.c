/* Choosing a query's next loop: over a sparse table's entries, over a group, or over a range. */
#include "query.h"

enum { GROUP_COST = 30, LARGEST_GROUPING = 1 << 28, MOST_CASES = 6, WORTH_SPLITTING = 1024 };

static qog_loop whole_range(qog_scope *s, qog_expr index) {
    return (qog_loop){index, qog_whole(s, (int64_t)index->low), qog_whole(s, (int64_t)index->high),
                      (double)qog_index_size(index), 0};
}

/* The positions in a sorted column whose values are from `key` up to `key + span`. */
static void narrow_to_keys(qog_scope *s, qog_loop *loop, qog_column *sorted, qog_expr key,
                           int64_t span) {
    loop->first = qog_expr_search(s, sorted, key);
    loop->last = qog_plus(s, qog_expr_search(s, sorted, qog_plus(s, key, span)), -1);
}

/* Groups */

/* For a guard own == given, where `own` uses only the query's indices and `given` none of them. */
static qog_expr own_side(const qog_query *q, qog_expr guard) {
    for (int side = 0; side < 2 && guard->op == QOG_OP_EQUAL; side++) {
        qog_expr own = guard->args[side], given = guard->args[1 - side];
        bool fits = own->free.count && given->free.count && own->free.count <= QOG_MAX_RANK &&
                    !own->real && !given->real && !qog_expr_uses_any(given, q->indices) &&
                    qog_exprs_volume(own->free) <= LARGEST_GROUPING;
        for (int k = 0; k < own->free.count; k++)
            fits &= qog_exprs_has(q->indices, own->free.items[k]);
        if (fits && qog_expr_magnitude(own) < 0x1p60L && qog_expr_magnitude(given) < 0x1p60L)
            return own;
    }
    return NULL;
}

/* Sorts the values of `own`'s indices by `own`, so that the loop visits only the matching ones. */
static void build_group(qog_scope *s, qog_query *q, qog_expr own, qog_expr given, qog_loop *loop) {
    int64_t count = qog_index_size(loop->index);
    bool real;
    qog_value *keys = qog_expr_values(
        s, qog_clamp(s, qog_plus(s, own, -(int64_t)own->low), 0, (int64_t)(own->high - own->low)),
        own->free, &real);
    qog_pairs pairs = {&keys->whole, qog_values_create(s, count), count};
    for (int64_t k = 0; k < count; k++)
        pairs.values[k].whole = k;
    qog_scope_check(s, qog_pairs_sort(pairs, 0, qog_bits_for((int64_t)(own->high - own->low) + 1)));
    given = qog_expr_plan(s, qog_plus(s, given, -(int64_t)own->low), 1);
    narrow_to_keys(s, loop, qog_column_wrap(s, pairs.keys, count, false), given, 1);

    qog_expr values[QOG_MAX_RANK];
    qog_indices_decode(
        s, own->free, qog_expr_load(s, qog_column_wrap(s, pairs.values, count, false), loop->index),
        values);
    *q = qog_query_rewrite(qog_substitution(s, own->free, values), *q);
}

/* With `only`, just a group of that one index will do. */
static bool open_group(qog_scope *s, qog_query *q, qog_expr only, double runs, qog_opening opening,
                       qog_loop *loop) {
    for (int g = 0; g < q->guards.count && runs >= 8; g++) {
        qog_expr guard = q->guards.items[g];
        qog_expr own = own_side(q, guard);
        double count = own ? qog_exprs_volume(own->free) : 0;
        if (!own || count < 8 || (only && (own->free.count > 1 || own->free.items[0] != only)))
            continue;
        *loop = whole_range(s, qog_expr_index(s, 0, (int64_t)count - 1));
        loop->trips = count / fmin(count, (double)(own->high - own->low) + 1);
        loop->setup = count * GROUP_COST;
        q->guards = qog_exprs_without(s, q->guards, guard);
        for (int k = 0; k < own->free.count; k++)
            q->indices = qog_exprs_without(s, q->indices, own->free.items[k]);
        if (opening != QOG_OPEN_ESTIMATE)
            build_group(s, q, own, guard->args[guard->args[0] == own], loop);
        return true;
    }
    return false;
}

/* Sparse tables */

typedef struct driver {
    qog_query q; /* with the loop's index among its own, and solved */
    qog_loop loop;
    bool narrowed; /* the leading subscripts are given, and so pick a range of the entries */
    double gain;
} driver;

static driver drive(qog_scope *s, qog_query q, qog_expr lookup) {
    qog_table *table = lookup->table;
    qog_column *keys, *values;
    qog_table_entries(s, table, &keys, &values);
    qog_expr at[QOG_MAX_RANK] = {0}, stored[QOG_MAX_RANK] = {0};
    bool turned = table->rank == 2 && !qog_expr_uses_any(lookup->args[1], q.indices) &&
                  qog_table_is_symmetric(table);
    for (int k = 0; k < table->rank; k++)
        at[k] = lookup->args[turned ? 1 - k : k];
    int leading = 0;
    int64_t span = table->size;
    for (; leading < table->rank && !qog_expr_uses_any(at[leading], q.indices); leading++)
        span /= table->shape[leading];

    driver d = {.loop = whole_range(s, qog_expr_index(s, 0, keys->count - 1)),
                .narrowed = leading > 0};
    if (leading) {
        qog_expr key =
            qog_multiply(s, qog_expr_flatten(s, leading, table->shape, at), qog_whole(s, span));
        narrow_to_keys(s, &d.loop, keys, key, span);
        d.loop.trips *= (double)span / (double)table->size;
    }
    d.gain = qog_exprs_volume(q.indices) / d.loop.trips;
    d.q = qog_query_substitute(s, q, lookup, qog_expr_load(s, values, d.loop.index));
    qog_expr_unflatten(s, table->rank, table->shape, qog_expr_load(s, keys, d.loop.index), stored);
    for (int k = leading; k < table->rank; k++) {
        qog_query_guard(s, &d.q, qog_equal(s, at[k], stored[k]));
        d.gain *= !leading && !qog_expr_uses_any(at[k], q.indices) && at[k]->free.count
                      ? (double)table->shape[k]
                      : 1;
    }
    qog_query_solve(s, &d.q);
    d.gain /= qog_exprs_volume(d.q.indices);
    d.q.indices = qog_exprs_with(s, d.q.indices, d.loop.index);
    return d;
}

static bool open_driver(qog_scope *s, qog_query *q, double runs, qog_opening opening,
                        qog_loop *loop) {
    driver best = {.gain = 1.25};
    qog_exprs parts = qog_exprs_join(s, q->guards, q->factors);
    for (int p = 0; p < parts.count; p++) {
        qog_exprs lookups = qog_expr_lookups(s, parts.items[p], (qog_exprs){0});
        for (int k = 0; k < lookups.count; k++) {
            qog_expr lookup = lookups.items[k];
            if (!qog_table_is_thin(lookup->table) || !qog_expr_uses_any(lookup, q->indices) ||
                !qog_expr_is(qog_expr_substitute(s, parts.items[p], lookup, qog_whole(s, 0)), 0))
                continue;
            driver d = drive(s, *q, lookup);
            best = d.gain > best.gain ? d : best;
        }
    }
    if (!best.loop.index)
        return false;
    *q = best.q;
    *loop = best.loop;
    if (best.narrowed || !open_group(s, q, best.loop.index, runs, opening, loop))
        q->indices = qog_exprs_without(s, q->indices, best.loop.index);
    return true;
}

/* Ranges */

/* Reads a guard as a bound on the index, in given indices alone. Returns +1 for an upper bound,
 * -1 for a lower one, or 0. */
static int bound_from(qog_scope *s, const qog_query *q, qog_expr guard, qog_expr index,
                      qog_expr *bound) {
    qog_linear form;
    if ((guard->op != QOG_OP_LESS && guard->op != QOG_OP_LESS_EQUAL) ||
        !qog_expr_uses(guard, index) ||
        !qog_linear_difference(guard->args[0], guard->args[1], &form))
        return 0;
    int place = -1;
    for (int k = 0; k < form.count; k++) {
        if (form.atoms[k] == index)
            place = k;
        else if (qog_expr_uses_any(form.atoms[k], q->indices))
            return 0;
    }
    if (place < 0)
        return 0;
    form.constant += guard->op == QOG_OP_LESS;
    int64_t coefficient = form.coefficients[place];
    int side = coefficient > 0 ? 1 : -1;
    form.constant += side < 0 ? -coefficient - 1 : 0; /* a lower bound rounds up */
    *bound =
        qog_quotient(s, qog_linear_expr(s, &form, place, -side), qog_whole(s, side * coefficient));
    return side;
}

/* The index's range, narrowed by the guards that bound it, which leave the query. */
static qog_loop narrow(qog_scope *s, qog_query *q, qog_expr index) {
    qog_loop loop = whole_range(s, index);
    qog_exprs guards = q->guards, firsts = {0}, lasts = {0};
    for (int g = 0; g < guards.count && qog_index_size(index) > QOG_UNROLLED; g++) {
        qog_expr bound = NULL;
        int side = bound_from(s, q, guards.items[g], index, &bound);
        if (!side)
            continue;
        q->guards = qog_exprs_without(s, q->guards, guards.items[g]);
        qog_exprs *bounds = side > 0 ? &lasts : &firsts;
        *bounds = qog_exprs_with(s, *bounds, bound);
        loop.first = side < 0 ? qog_max(s, loop.first, bound) : loop.first;
        loop.last = side > 0 ? qog_min(s, loop.last, bound) : loop.last;
    }
    loop.trips = (double)fmaxl(loop.last->high - loop.first->low + 1, 0);
    loop.trips /= loop.first->known && loop.last->known ? 1 : 2;
    for (int k = 0; k < firsts.count * lasts.count; k++) {
        qog_linear form;
        long double low, high = INFINITY;
        if (qog_linear_difference(lasts.items[k / firsts.count], firsts.items[k % firsts.count],
                                  &form))
            qog_linear_bounds(&form, &low, &high);
        loop.trips = fmin(loop.trips, (double)fmaxl(high + 1, 0));
    }
    return loop;
}

static qog_loop open_range(qog_scope *s, qog_query *q, qog_opening opening) {
    qog_query chosen = *q;
    qog_loop best = narrow(s, &chosen, q->indices.items[0]);
    for (int k = 1; k < q->indices.count; k++) {
        qog_query rest = *q;
        qog_loop loop = narrow(s, &rest, q->indices.items[k]);
        if (opening == QOG_OPEN_WIDEST ? loop.trips > best.trips : loop.trips < best.trips) {
            best = loop;
            chosen = rest;
        }
    }
    *q = chosen;
    q->indices = qog_exprs_without(s, q->indices, best.index);
    return best;
}

qog_loop qog_query_open(qog_scope *s, qog_query *q, double runs, qog_opening opening) {
    qog_loop loop;
    if (!open_driver(s, q, runs, opening, &loop) && !open_group(s, q, NULL, runs, opening, &loop))
        loop = open_range(s, q, opening);
    if (opening != QOG_OPEN_ESTIMATE) {
        loop.first =
            qog_max(s, qog_expr_plan(s, loop.first, runs), qog_whole(s, (int64_t)loop.index->low));
        loop.last =
            qog_min(s, qog_expr_plan(s, loop.last, runs), qog_whole(s, (int64_t)loop.index->high));
    }
    return loop;
}

static qog_estimate estimate_case(qog_scope *s, qog_query q, double runs) {
    qog_estimate estimate = {.size = 1};
    q.carried = (qog_exprs){0};
    for (qog_query_solve(s, &q); q.indices.count && !q.empty; qog_query_solve(s, &q)) {
        qog_loop loop = qog_query_open(s, &q, runs * estimate.size, QOG_OPEN_ESTIMATE);
        estimate.size *= fmax(loop.trips, 1);
        estimate.setup += loop.setup;
    }
    return q.empty ? (qog_estimate){0} : estimate;
}

/* Cases */

typedef struct rarities {
    const qog_query *q;
    qog_exprs found;
} rarities;

/* Finds the parts that are seldom other than zero: equalities, and lookups in sparse tables. */
static qog_expr note_rarity(qog_rewriter *rewriter, qog_expr x) {
    rarities *self = rewriter->context;
    if (qog_op_is_loop(x->op) || !qog_expr_uses_any(x, self->q->indices))
        return x;
    bool rare = x->op == QOG_OP_AT
                    ? qog_table_is_thin(x->table)
                    : x->op == QOG_OP_EQUAL && !x->args[0]->known && !x->args[1]->known;
    if (rare)
        self->found = qog_exprs_with(rewriter->scope, self->found, x);
    return rare ? x : NULL;
}

/* If `part` is zero whenever all of its rare parts are, there is a case for each of those being
 * the first that is not. */
static qog_queries cases_of(qog_scope *s, qog_query q, qog_expr part) {
    rarities rare = {.q = &q};
    qog_expr_rewrite(&(qog_rewriter){.scope = s, .replace = note_rarity, .context = &rare}, part);
    qog_queries cases = {0};
    qog_query rest = q;
    for (int k = 0;
         k < rare.found.count && k < MOST_CASES && !rest.empty && rare.found.items[k] != part;
         k++) {
        qog_expr x = rare.found.items[k];
        qog_query one =
            x->op == QOG_OP_EQUAL ? qog_query_substitute(s, rest, x, qog_whole(s, 1)) : rest;
        qog_query_guard(s, &one, x);
        QOG_PUSH(s, &cases, one);
        rest = qog_query_substitute(s, rest, x, qog_whole(s, 0));
        qog_query_guard(s, &rest, qog_not(s, x));
    }
    return rest.empty ? cases : (qog_queries){0};
}

/* Cases, whose estimate is made only if it is needed, and only once. */
typedef struct division {
    qog_queries cases;
    bool estimated;
    qog_estimate estimate;
} division;

static qog_estimate estimate_division(qog_scope *s, division *d, double runs) {
    for (size_t k = 0; k < d->cases.count && !d->estimated; k++) {
        qog_estimate one = estimate_case(s, d->cases.items[k], runs);
        d->estimate = (qog_estimate){d->estimate.size + one.size, d->estimate.setup + one.setup};
    }
    d->estimated = true;
    return d->estimate;
}

static division divide(qog_scope *s, qog_query q, double runs) {
    qog_query_solve(s, &q);
    division best = {0};
    if (q.empty)
        return best;
    QOG_PUSH(s, &best.cases, q);
    qog_exprs parts = qog_exprs_join(s, q.guards, q.factors);
    double size = qog_exprs_volume(q.indices);
    for (int p = 0; p < parts.count && size > QOG_UNROLLED && size * runs > WORTH_SPLITTING; p++) {
        division other = {.cases = cases_of(s, q, parts.items[p])};
        if (other.cases.count &&
            2 * estimate_division(s, &other, runs).size < estimate_division(s, &best, runs).size)
            best = other;
    }
    return best;
}

qog_queries qog_query_split(qog_scope *s, qog_query q, double runs) {
    return divide(s, q, runs).cases;
}

qog_estimate qog_query_estimate(qog_scope *s, qog_query q, double runs) {
    q.carried = (qog_exprs){0};
    division best = divide(s, q, runs);
    return estimate_division(s, &best, runs);
}
