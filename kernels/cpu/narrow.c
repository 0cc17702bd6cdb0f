/* Checking a span of values against a view's type, and storing it in that type. */
#include "narrow.h"

#define STORE(dtype)                                                  \
    case dtype:                                                       \
        for (int k = 0; k < count && real; k++)                       \
            qog_store_real(dtype, out, k, values[k].real);            \
        for (int k = 0; k < count && is_short; k++)                   \
            qog_store_short(dtype, out, k, (int32_t)values[k].whole); \
        for (int k = 0; k < count && !real && !is_short; k++)         \
            qog_store_whole(dtype, out, k, values[k].whole);          \
        break

QOG_VECTORISED static void store(int dtype, bool real, bool is_short,
                                 const qog_value *restrict values, int count, void *restrict out) {
    switch (dtype) {
        STORE(QOG_F64);
        STORE(QOG_F32);
        STORE(QOG_F16);
        STORE(QOG_I64);
        STORE(QOG_I32);
        STORE(QOG_I16);
    default: STORE(QOG_I8);
    }
}

void qog_span_store(int dtype, qog_kind kind, const qog_value *values, int count, void *out) {
    store(dtype, kind == QOG_KIND_REAL, kind == QOG_KIND_SHORT, values, count, out);
}

#define SCATTER(size)                                                                             \
    for (int k = 0; k < count; k++)                                                               \
        memcpy((char *)out + places[k] * (ptrdiff_t)(size), cells + k * (ptrdiff_t)(size), size); \
    break

void qog_span_scatter(int dtype, qog_kind kind, const qog_value *values, int count, void *out,
                      const int16_t *places) {
    _Alignas(qog_value) char cells[QOG_SPAN * sizeof(qog_value)];
    qog_span_store(dtype, kind, values, count, cells);
    switch (qog_dtype_size(dtype)) {
    case 8: SCATTER(8);
    case 4: SCATTER(4);
    case 2: SCATTER(2);
    default: SCATTER(1);
    }
}

#define ANY(wanted, test)                         \
    for (int k = 0; k < count && (wanted); k++) { \
        double x = values[k].real;                \
        changed |= (test);                        \
    }

/* Whether narrowing would keep every digit of reals that are in the types' ranges. */
QOG_VECTORISED static bool keep_digits(unsigned types, const qog_value *values, int count) {
    enum { WHOLE_TYPES = 1 << QOG_I64 | 1 << QOG_I32 | 1 << QOG_I16 | 1 << QOG_I8 };
    int64_t changed = 0;
    ANY(types & WHOLE_TYPES, trunc(x) != x)
    ANY(types & 1 << QOG_F32, (float)x != x)
    /* A half has 42 bits fewer, and its last place is never less than 2^-24. */
    ANY(types & 1 << QOG_F16,
        (values[k].whole & ((1LL << 42) - 1)) | (trunc(x * 0x1p24) != x * 0x1p24))
    return !changed;
}

QOG_VECTORISED static bool surely_fit(unsigned checks, bool round, bool real,
                                      const qog_value *values, int count) {
    int64_t bits = 0;
    int64_t mask = real ? INT64_MAX : -1;
    for (int k = 0; k < count; k++) { /* the bits of positive doubles sort as the doubles do */
        int64_t size = values[k].whole & mask;
        size = size < 0 ? -size : size;
        bits = size > bits ? size : bits;
    }
    if (real)
        return !qog_misfits_real(checks, true, (qog_value){bits}.real) &&
               (round || keep_digits(checks, values, count));
    return !qog_misfits_whole(checks, round, bits | 1);
}

bool qog_span_surely_fits(const qog_target *target, bool real, const qog_value *values, int count,
                          const qog_faults *faults) {
    unsigned checks = target->checks & ~faults->types;
    return !checks || surely_fit(checks, target->round, real, values, count);
}

void qog_span_check(const qog_target *target, bool real, int64_t key, const qog_value *values,
                    int count, qog_faults *faults) {
    for (int k = 0; k < count && real; k++)
        QOG_CHECK_CELL(qog_misfits_real, target, target->checks, target->round, *faults, key + k,
                       values[k].real);
    for (int k = 0; k < count && !real; k++)
        QOG_CHECK_CELL(qog_misfits_whole, target, target->checks, target->round, *faults, key + k,
                       values[k].whole);
}
