/* Integer arithmetic and narrowing, in one text that every back end compiles (see portable.h).
 * Each function gives some value for any arguments, since kernels also compute what a guard then
 * throws away. */

QOG_INLINE int64_t qog_floor_divide(int64_t x, int64_t y) {
    if (y == 0)
        return 0;
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

QOG_INLINE int64_t qog_modulo(int64_t x, int64_t y) {
    if (y == 0)
        return 0;
    int64_t rest = x % y;
    return rest >= 0 ? rest : y < 0 ? rest - y : rest + y;
}

QOG_INLINE int64_t qog_power_whole(int64_t x, int64_t y) {
    uint64_t result = 1;
    for (uint64_t base = (uint64_t)x; y > 0; y /= 2, base *= base)
        result *= y % 2 ? base : 1;
    return (int64_t)result;
}

/* Halves go away from zero. */
QOG_INLINE double qog_round(double x) {
    double whole = trunc(x);
    return fabs(x - whole) >= 0.5 ? whole + (x < 0 ? -1 : 1) : whole;
}

/* One step of the chain behind random(): SplitMix64's finaliser, kept to 63 bits. */
QOG_INLINE int64_t qog_mix(int64_t state, int64_t word) {
    uint64_t z = (uint64_t)state + ((uint64_t)word + 1) * 0x9e3779b97f4a7c15UL;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
    return (int64_t)((z ^ (z >> 31)) >> 1);
}

/* How many of the sorted keys are below `key`. */
QOG_INLINE int64_t qog_search(QOG_GLOBAL const int64_t *keys, int64_t count, int64_t key) {
    int64_t first = 0;
    while (count > 0) {
        int64_t step = count / 2;
        bool below = keys[first + step] < key;
        first += below ? step + 1 : 0;
        count = below ? count - step - 1 : step;
    }
    return first;
}

/* Whether the type holds the value: exactly, or with `round` to its nearest. */
QOG_INLINE bool qog_holds_real(int dtype, bool round, double value) {
    double size = fabs(value);
    double whole = round ? qog_round(value) : trunc(value);
    bool close = round || whole == value;
    switch (dtype) {
    case QOG_F64: return size < INFINITY;
    case QOG_F32: return size < 0x1.ffffffp127 && (round || (float)value == value);
    case QOG_F16:
        return size < 65520 && (round || qog_half_to_double(qog_half_from_double(value)) == value);
    case QOG_I64: return close && size < 0x1p63;
    case QOG_I32: return close && whole >= -0x1p31 && whole < 0x1p31;
    case QOG_I16: return close && whole >= -32768 && whole <= 32767;
    default: return close && whole >= -128 && whole <= 127;
    }
}

QOG_INLINE bool qog_holds_whole(int dtype, bool round, int64_t value) {
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    /* A float holds it if its ones span no more places than the significand has. */
    uint64_t lowest = size & (0 - size);
    switch (dtype) {
    case QOG_F64: return round || size <= 1UL << 53 || size >> 53 < lowest;
    case QOG_F32: return round || size <= 1UL << 24 || size >> 24 < lowest;
    case QOG_F16: return size < 65520 && (round || size <= 1UL << 11 || size >> 11 < lowest);
    case QOG_I64: return true;
    case QOG_I32: return value == (int32_t)value;
    case QOG_I16: return value == (int16_t)value;
    default: return value == (int8_t)value;
    }
}

/* The types among `types`, a bit for each qog_dtype, that do not hold the value. */
#define QOG_MISFIT(holds, dtype) \
    (types >> (dtype)&1 && !holds(dtype, round, value) ? 1U << (dtype) : 0)
#define QOG_MISFITS(holds)                                                                  \
    (QOG_MISFIT(holds, QOG_F64) | QOG_MISFIT(holds, QOG_F32) | QOG_MISFIT(holds, QOG_F16) | \
     QOG_MISFIT(holds, QOG_I64) | QOG_MISFIT(holds, QOG_I32) | QOG_MISFIT(holds, QOG_I16) | \
     QOG_MISFIT(holds, QOG_I8))

QOG_INLINE unsigned qog_misfits_real(unsigned types, bool round, double value) {
    return QOG_MISFITS(qog_holds_real);
}

QOG_INLINE unsigned qog_misfits_whole(unsigned types, bool round, int64_t value) {
    return QOG_MISFITS(qog_holds_whole);
}

/* A cell is narrowed once, here. */
QOG_INLINE void qog_store_whole(int dtype, void *array, int64_t place, int64_t value) {
    switch (dtype) {
    case QOG_F64: ((double *)array)[place] = (double)value; break;
    case QOG_F32: ((float *)array)[place] = (float)value; break;
    case QOG_F16: ((uint16_t *)array)[place] = qog_half_from_double((double)value); break;
    case QOG_I64: ((int64_t *)array)[place] = value; break;
    case QOG_I32: ((int32_t *)array)[place] = (int32_t)value; break;
    case QOG_I16: ((int16_t *)array)[place] = (int16_t)value; break;
    default: ((int8_t *)array)[place] = (int8_t)value; break;
    }
}

/* The same, by the quicker conversions that 32 bits have. */
QOG_INLINE void qog_store_short(int dtype, void *array, int64_t place, int32_t value) {
    switch (dtype) {
    case QOG_F64: ((double *)array)[place] = value; break;
    case QOG_F32: ((float *)array)[place] = (float)value; break;
    case QOG_F16: ((uint16_t *)array)[place] = qog_half_from_short(value); break;
    default: qog_store_whole(dtype, array, place, value);
    }
}

QOG_INLINE void qog_store_real(int dtype, void *array, int64_t place, double value) {
    value += 0.0; /* there is one zero: this turns -0 into it */
    switch (dtype) {
    case QOG_F64: ((double *)array)[place] = value; break;
    case QOG_F32: ((float *)array)[place] = (float)value; break;
    case QOG_F16: ((uint16_t *)array)[place] = qog_half_from_double(value); break;
    default:
        qog_store_whole(dtype, array, place, fabs(value) < 0x1p63 ? (int64_t)qog_round(value) : 0);
    }
}

/* Row i's cell in column j is at qog_row_place(...) + j. */
QOG_INLINE int64_t qog_row_place(int64_t stride, bool packed, int64_t i) {
    return stride * i - (packed ? i * (i + 1) / 2 : 0);
}
