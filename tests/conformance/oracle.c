/* The matrix that a model should give, expanded term by term, and what each type makes of it. */
#include "oracle.h"

#include "session.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the oracles need a long double that holds every i64");

oracle oracle_create(int64_t bits) {
    return (oracle){.bits = bits, .cells = allocate(triangle_size(bits), sizeof(exact))};
}

void oracle_free(oracle *want) {
    free(want->cells);
    *want = (oracle){0};
}

void oracle_add(oracle *want, int64_t a, int64_t b, exact value) {
    int64_t low = a < b ? a : b, high = a < b ? b : a;
    if (low == ALWAYS_ZERO)
        return;
    if (high == ALWAYS_ONE)
        want->offset += value;
    else
        want->cells[triangle_place(want->bits, low == ALWAYS_ONE ? high : low, high)] += value;
}

void linear_add(linear *sum, int64_t bit, exact weight) {
    if (sum->count == sum->room) {
        sum->room = 2 * sum->room + 16;
        void *terms = realloc(sum->terms, (size_t)sum->room * sizeof *sum->terms);
        if (!terms)
            QOG_TEST_FAIL("no memory for %" PRId64 " terms", sum->room);
        sum->terms = terms;
    }
    if (weight != 0)
        sum->terms[sum->count++] = (struct linear_term){bit, weight};
}

void oracle_add_square(oracle *want, exact weight, linear *sum, exact goal) {
    linear_add(sum, ALWAYS_ONE, -goal);
    const struct linear_term *end = sum->terms + sum->count;
    for (const struct linear_term *a = sum->terms; a < end; a++)
        for (const struct linear_term *b = a; b < end; b++)
            oracle_add(want, a->bit, b->bit, (a == b ? 1 : 2) * weight * a->weight * b->weight);
    free(sum->terms);
    *sum = (linear){0};
}

/* Eleven significant bits, in steps of no less than 2^-24. */
static exact nearest_half(exact value) {
    int exponent;
    frexp((double)value, &exponent);
    exact step = ldexp(1, exponent - 11 < -24 ? -24 : exponent - 11);
    exact rounded = rintl(value / step) * step;
    return fabsl(rounded) > 65504 ? INFINITY : rounded;
}

/* The nearest value of the type, or infinity if there is none. */
static exact nearest(qog_dtype dtype, exact value) {
    if (value == 0)
        return 0;
    switch (dtype) {
    case QOG_F64: return (double)value;
    case QOG_F32: return (float)value;
    case QOG_F16: return nearest_half(value);
    default: break;
    }
    exact rounded = rintl(value), limit = (exact)(1ULL << (8 * qog_dtype_size(dtype) - 1));
    return rounded >= -limit && rounded < limit ? rounded : INFINITY;
}

static fit find_fit(oracle *want, qog_dtype dtype, bool diagonal) {
    fit *known = diagonal ? &want->diagonal[dtype] : &want->couplings[dtype];
    if (*known != FIT_UNKNOWN)
        return *known;
    *known = FIT_EXACT;
    for (int64_t i = 0; i < want->bits && *known != FIT_NEVER; i++) {
        for (int64_t j = diagonal ? i : i + 1; j < (diagonal ? i + 1 : want->bits); j++) {
            exact value = want->cells[triangle_place(want->bits, i, j)];
            exact stored = nearest(dtype, value);
            if (stored != value && *known != FIT_NEVER)
                *known = isinf(stored) ? FIT_NEVER : FIT_ROUNDED;
        }
    }
    return *known;
}

static qog_dtype diagonal_type(qog_layout layout, qog_dtype dtype) {
    return layout == QOG_SYMMETRIC || layout == QOG_CSR ? QOG_F64 : dtype;
}

static bool holds(oracle *want, qog_layout layout, qog_dtype dtype, bool round) {
    fit worst = round ? FIT_ROUNDED : FIT_EXACT;
    return find_fit(want, diagonal_type(layout, dtype), true) <= worst &&
           find_fit(want, dtype, false) <= worst;
}

/* The size of the narrowest type that holds every cell exactly, or 0. */
static size_t narrowest_size(oracle *want, qog_layout layout) {
    static const qog_dtype by_size[] = {QOG_I8,  QOG_I16, QOG_F16, QOG_I32,
                                        QOG_F32, QOG_I64, QOG_F64};
    for (size_t type = 0; type < QOG_COUNT(by_size); type++)
        if (holds(want, layout, by_size[type], false))
            return qog_dtype_size(by_size[type]);
    return 0;
}

bool oracle_grants(oracle *want, const qog_view_options *options) {
    if (options->dtype == QOG_AUTO)
        return options->round || narrowest_size(want, options->layout) > 0;
    return holds(want, options->layout, options->dtype, options->round);
}

static bool is_stored_form(exact stored, exact value, qog_dtype dtype) {
    /* Halfway between two integers, either will do. */
    return stored == value || stored == nearest(dtype, value) ||
           (dtype >= QOG_I64 && fabsl(stored - value) == 0.5);
}

static qog_status compare(oracle *want, const snapshot *copy, const qog_view_options *options) {
    const qog_geometry *g = &copy->geometry;
    if (g->bits != want->bits)
        return QOG_FAIL(QOG_FAILED, "%" PRId64 " bits, not %" PRId64, g->bits, want->bits);
    if (number_value(&copy->offset) != want->offset)
        return QOG_FAIL(QOG_FAILED, "the offset is %s, not %.21Lg", copy->offset.text,
                        want->offset);
    size_t narrowest = options->dtype == QOG_AUTO ? narrowest_size(want, g->layout) : 0;
    if (narrowest &&
        (qog_dtype_size(g->dtype) != narrowest || !holds(want, g->layout, g->dtype, false)))
        return QOG_FAIL(QOG_FAILED, "auto chose %s, where the narrowest exact type has %zu bytes",
                        qog_dtype_name(g->dtype), narrowest);
    int64_t place = 0, couplings = 0;
    for (int64_t i = 0; i < g->bits; i++) {
        for (int64_t j = i; j < g->bits; j++, place++) {
            couplings += i != j && want->cells[place] != 0;
            if (!is_stored_form(copy->cells[place], want->cells[place],
                                i == j ? diagonal_type(g->layout, g->dtype) : g->dtype))
                return QOG_FAIL(QOG_FAILED, "cell (%" PRId64 ", %" PRId64 ") is %.21Lg, not %.21Lg",
                                i, j, copy->cells[place], want->cells[place]);
        }
    }
    if (g->layout == QOG_CSR && g->shape[0] > 2 * couplings)
        return QOG_FAIL(QOG_FAILED, "csr has %" PRId64 " entries for %" PRId64 " non-zeros",
                        g->shape[0], 2 * couplings);
    return QOG_OK;
}

qog_status oracle_check(oracle *want, qog_model *model, qog_view_options options) {
    snapshot copy;
    qog_status status = snapshot_acquire(model, options, &copy);
    if (oracle_grants(want, &options))
        status = status == QOG_OK ? compare(want, &copy, &options) : status;
    else if (status == QOG_OK)
        status = QOG_FAIL(QOG_FAILED, "it was built, though the type cannot hold a cell");
    else if (status == QOG_LIMIT)
        status = QOG_OK;
    snapshot_free(&copy);
    if (status != QOG_OK)
        return QOG_FAIL(status, "%s %s%s%s: %s", qog_layout_name(options.layout),
                        qog_dtype_name(options.dtype), options.round ? " rounded" : "",
                        options.protect ? " protected" : "", qog_error_message());
    return QOG_OK;
}
