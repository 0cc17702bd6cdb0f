/* Bringing a constraint to whole numbers: exactly if its data are short decimals, and otherwise by
 * its resolution, rounding to the safe side. */
#include "checked.h"

enum { MOST_DECIMALS = 6 };

/* How far from a whole number arithmetic on short decimals may have strayed, relatively. */
static const double noise = 1e-13;

/* What a walk over some real values has seen. */
typedef struct sample {
    long double low, high; /* zero is always inside */
    int64_t denominator;   /* that makes all of them whole; 0 if none will do */
    bool absolute;         /* they are differences, so noise is not smaller near zero */
    bool wild;
} sample;

static int64_t divisor(int64_t a, int64_t b) {
    return b ? divisor(b, a % b) : a;
}

static int64_t denominator_of(long double value, bool absolute) {
    if (value == floorl(value))
        return 1;
    for (int64_t power = 1, digits = 0; digits <= MOST_DECIMALS; digits++, power *= 10) {
        long double scaled = fabsl(value) * power;
        if (scaled < 1e11L && fabsl(scaled - roundl(scaled)) <= noise * fmaxl(scaled, absolute))
            return power / divisor((int64_t)roundl(scaled), power);
    }
    return 0;
}

static int64_t common_multiple(int64_t a, int64_t b) {
    return a && b ? a / divisor(a, b) * b : 0;
}

static bool note_value(void *context, long double value, const long double *carried) {
    sample *self = context;
    (void)carried;
    self->wild = !isfinite(value);
    self->low = fminl(self->low, value);
    self->high = fmaxl(self->high, value);
    if (self->denominator && !self->wild)
        self->denominator =
            common_multiple(self->denominator, denominator_of(value, self->absolute));
    return !self->wild;
}

typedef struct scaler {
    qog_scope *scope;
    const qog_script *script;
    const qog_demand *demand;
} scaler;

/* The values of a query's product, over the constraint's instances. */
static sample take_sample(const scaler *c, qog_query q, bool absolute) {
    sample seen = {.denominator = 1, .absolute = absolute};
    qog_expr product = qog_query_product(c->scope, &q);
    if (!product->real)
        return (sample){fminl(product->low, 0), fmaxl(product->high, 0), .denominator = 1};
    q = qog_query_join(c->scope, c->demand->domain, q);
    q.carried = (qog_exprs){0};
    qog_query_visit(c->scope, q, note_value, &seen);
    if (seen.wild)
        qog_script_fail(c->scope, c->script, c->demand->place, QOG_INVALID,
                        "constraint '%s' has a NaN or infinite number; look for a division by zero "
                        "or a function outside its domain",
                        c->demand->name);
    if (product->overflowed && fmaxl(-seen.low, seen.high) >= 0x1p53L)
        qog_script_fail(c->scope, c->script, c->demand->place, QOG_LIMIT,
                        "constraint '%s' has a number past 64 bits; scale it down",
                        c->demand->name);
    return seen;
}

static sample sample_bound(const scaler *c, qog_expr bound) {
    qog_query q = {0};
    qog_query_factor(c->scope, &q, bound ? bound : qog_whole(c->scope, 0));
    return take_sample(c, q, true);
}

static qog_expr snap(qog_scope *s, qog_expr x) {
    if (!x->real)
        return x;
    qog_expr whole = qog_expr_apply(s, QOG_OP_ROUND, x, NULL);
    qog_expr leeway =
        qog_multiply(s, qog_max(s, qog_abs(s, x), qog_whole(s, 1)), qog_real(s, 2 * noise));
    return qog_select(s, qog_at_most(s, qog_abs(s, qog_subtract(s, x, whole)), leeway), whole, x);
}

static qog_expr times(qog_scope *s, qog_expr x, long double scale) {
    bool whole = scale == floorl(scale) && scale < 0x1p53L;
    return qog_multiply(s, x, whole ? qog_whole(s, (int64_t)scale) : qog_real(s, (double)scale));
}

/* x * scale as an integer, rounded up (1), down (-1) or to the nearest (0). */
static qog_expr make_whole(const scaler *c, qog_expr x, sample seen, long double scale,
                           int direction) {
    qog_scope *s = c->scope;
    if (fmaxl(-seen.low, seen.high) * scale >= 0x1p62L)
        qog_script_fail(s, c->script, c->demand->place, QOG_LIMIT,
                        "in whole units, constraint '%s' has a number past 2^62; scale it down, or "
                        "give a coarser resolution",
                        c->demand->name);
    x = times(s, x, scale);
    if (!x->real)
        return x;
    x = !direction      ? qog_expr_round(s, QOG_OP_ROUND, x)
        : direction > 0 ? qog_ceiling(s, snap(s, x))
                        : qog_expr_round(s, QOG_OP_FLOOR, snap(s, x));
    long double low = seen.low * scale, high = seen.high * scale;
    return direction ? qog_clamp(s, x, (int64_t)floorl(low), (int64_t)ceill(high))
                     : qog_clamp(s, x, (int64_t)roundl(low), (int64_t)roundl(high));
}

static qog_poly make_terms_whole(const scaler *c, qog_poly body, long double scale, int direction) {
    qog_scope *s = c->scope;
    qog_poly result = qog_poly_of(qog_whole(s, 0));
    for (size_t k = 0; k < body.terms.count; k++) {
        qog_term term = body.terms.items[k];
        qog_expr coefficient = make_whole(c, qog_query_product(s, &term.q),
                                          take_sample(c, term.q, false), scale, direction);
        term.q.factors = (qog_exprs){0};
        qog_query_factor(s, &term.q, coefficient);
        if (!term.q.empty)
            QOG_PUSH(s, &result.terms, term);
    }
    return result;
}

/* The demand in shifted variables, with what that leaves over moved to its bounds. */
static qog_demand shifted(qog_scope *s, qog_demand demand) {
    demand.body = qog_poly_shift(s, demand.body);
    demand.low = demand.low ? qog_subtract(s, demand.low, demand.body.data) : NULL;
    demand.high = demand.high ? qog_subtract(s, demand.high, demand.body.data) : NULL;
    demand.body.data = qog_whole(s, 0);
    return demand;
}

static qog_expr whole_bound(const scaler *c, qog_expr bound, long double scale, int direction) {
    return bound ? make_whole(c, bound, sample_bound(c, bound), scale, direction) : NULL;
}

/* If the bounds are not whole at this scale too, they are rounded inwards, which changes nothing
 * for a whole body. */
static void scale_exactly(const scaler *c, qog_piece *piece, int64_t scale, bool bounds_too) {
    qog_scope *s = c->scope;
    qog_demand whole = *c->demand;
    whole.body = make_terms_whole(c, whole.body, scale, 0);
    whole.low = whole_bound(c, whole.low, scale, bounds_too ? 0 : 1);
    whole.high = whole_bound(c, whole.high, scale, bounds_too ? 0 : -1);
    piece->judge = whole;
    if (!bounds_too) {
        piece->judge.low = whole.low ? snap(s, times(s, c->demand->low, scale)) : NULL;
        piece->judge.high = whole.high ? snap(s, times(s, c->demand->high, scale)) : NULL;
    }
    piece->scale = piece->judge_scale = scale;
    piece->tightened = !bounds_too;
    piece->scaled = shifted(s, whole);
}

/* Shifted variables are never negative, so rounding every coefficient one way is safe. */
static void scale_safely(const scaler *c, qog_piece *piece) {
    qog_demand *scaled = &piece->scaled;
    piece->scale = 1 / (long double)c->demand->resolution;
    if (fabsl(piece->scale - roundl(piece->scale)) < noise * piece->scale)
        piece->scale = roundl(piece->scale);
    scaled->body = make_terms_whole(c, scaled->body, piece->scale, scaled->high ? 1 : -1);
    scaled->low = whole_bound(c, scaled->low, piece->scale, 1);
    scaled->high = whole_bound(c, scaled->high, piece->scale, -1);
}

/* For numbers that no scale makes whole, the largest of which has that size. */
static bool keep_reals(const scaler *c, qog_piece *piece, long double size) {
    qog_scope *s = c->scope;
    const qog_demand *demand = c->demand;
    bool equality = demand->low == demand->high;
    piece->judge = *demand;
    piece->scale = piece->judge_scale = 1;
    piece->tolerance = (double)size * 1e-11;
    piece->scaled = shifted(s, *demand);
    if (equality && !demand->weight)
        qog_script_fail(
            s, c->script, demand->place, QOG_INVALID,
            "equality '%s' has numbers that are not short decimals, so no weight is sure to keep "
            "it; give it a weight, or write it as a range with a resolution",
            demand->name);
    if (!equality && demand->resolution == 0)
        qog_script_fail(s, c->script, demand->place, QOG_INVALID,
                        "inequality '%s' has numbers with more than %d decimals; add the smallest "
                        "difference that matters, as in 'resolution 1e-4'",
                        demand->name, MOST_DECIMALS);
    if (!equality && demand->low && demand->high)
        return false;
    if (!equality)
        scale_safely(c, piece);
    return true;
}

bool qog_piece_scale(qog_checked *model, qog_piece *piece, const qog_demand *demand) {
    qog_scope *s = &model->scope;
    scaler c = {s, &model->script, demand};
    sample low = sample_bound(&c, demand->low), high = sample_bound(&c, demand->high);
    int64_t for_terms = 1;
    long double size = fmaxl(fmaxl(-low.low, low.high), fmaxl(-high.low, high.high));
    for (size_t k = 0; k < demand->body.terms.count; k++) {
        sample seen = take_sample(&c, demand->body.terms.items[k].q, false);
        for_terms = common_multiple(for_terms, seen.denominator);
        size = fmaxl(size, fmaxl(-seen.low, seen.high));
    }
    bool equality = demand->low == demand->high;
    /* A square depends on the bounds' fractions. Where no one has put a price on it, whole bounds
     * that allow the same states serve as well, with fewer slack bits. */
    bool bounds_too =
        equality || demand->soft || (demand->weight && low.denominator && high.denominator);
    int64_t scale =
        bounds_too ? common_multiple(for_terms, common_multiple(low.denominator, high.denominator))
                   : for_terms;
    if (scale && (equality || scale == 1 || (double)scale * demand->resolution <= 1 + noise)) {
        int64_t for_bounds = common_multiple(low.denominator, high.denominator);
        scale_exactly(&c, piece, scale, for_bounds && scale % for_bounds == 0);
        return true;
    }
    return keep_reals(&c, piece, size);
}
