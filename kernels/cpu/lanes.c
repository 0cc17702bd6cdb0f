/* One operation over a span of values, in vectorised loops. */
#include "lanes.h"

#include "maths.h"

qog_value *qog_lanes_allocate(qog_arena *arena, int count) {
    char *room = qog_arena_allocate(arena, (size_t)count + 8, sizeof(qog_value));
    return room ? (qog_value *)(room + (-(uintptr_t)room & 63)) : NULL;
}

/* Most processors cannot convert or divide 64-bit integers in vectors. Adding this constant lines
 * a small integer up with a double's significand, so that those become additions. */
static const qog_value bias = {.real = 0x1.8p52};
static const long double small = 0x1p50L;

QOG_INLINE double small_to_real(int64_t x) {
    return (qog_value){.whole = x + bias.whole}.real - bias.real;
}

QOG_INLINE int64_t small_to_whole(double x) {
    return (qog_value){.real = x + bias.real}.whole - bias.whole;
}

/* The floor of the quotient: the nearest whole number to it, less one if that is above. */
QOG_INLINE double small_quotient(int64_t x, int64_t y) {
    double exact = small_to_real(x) / small_to_real(y);
    double nearest = exact + bias.real - bias.real;
    return nearest + (nearest > exact ? -1.0 : 0.0);
}

#define LOOP(type, from, to, formula, i, j)                        \
    for (int k = 0; k < count; k++) {                              \
        __attribute__((unused)) type x = a[i].from, y = b[j].from; \
        out[k].to = (formula);                                     \
    }

/* A loop for each way in which the operands can be uniform. */
#define LOOPS(type, from, to, formula)          \
    do {                                        \
        if (first.uniform)                      \
            LOOP(type, from, to, formula, 0, k) \
        else if (second.uniform)                \
            LOOP(type, from, to, formula, k, 0) \
        else                                    \
            LOOP(type, from, to, formula, k, k) \
    } while (0)

#define ON_WHOLES(name, formula, ...)          \
    case QOG_OP_##name:                        \
        LOOPS(int64_t, whole, whole, formula); \
        break;
#define ON_WHOLES_ONLY(name, formula) ON_WHOLES(name, formula, )
#define ON_REALS_ONLY(name, formula)        \
    case QOG_OP_##name:                     \
        LOOPS(double, real, real, formula); \
        break;
#define ON_REALS(name, whole_formula, formula) ON_REALS_ONLY(name, formula)
#define COMPARE_REALS(name, formula) \
    case QOG_OP_##name: LOOPS(double, real, whole, formula); break;

QOG_VECTORISED static void apply_whole(qog_op op, qog_lanes first, qog_lanes second, int count,
                                       qog_value *restrict out) {
    const qog_value *a = first.values, *b = second.values;
    switch (op) {
        QOG_ARITHMETIC_OPS(ON_WHOLES)
        QOG_COMPARISON_OPS(ON_WHOLES_ONLY)
        QOG_WHOLE_OPS(ON_WHOLES_ONLY)
    default: LOOP(int64_t, whole, real, (double)x, k, k)
    }
}

QOG_VECTORISED static void apply_real(qog_op op, qog_lanes first, qog_lanes second, int count,
                                      qog_value *restrict out) {
    const qog_value *a = first.values, *b = second.values;
    switch (op) {
        QOG_ARITHMETIC_OPS(ON_REALS)
        QOG_COMPARISON_OPS(COMPARE_REALS)
        QOG_REAL_OPS(ON_REALS_ONLY)
    default: LOOP(double, real, whole, (int64_t)x, k, k)
    }
}

/* Quicker forms that the operands' bounds may allow. Returns false if there is none. */
QOG_VECTORISED static bool apply_small(const qog_step *step, qog_lanes first, qog_lanes second,
                                       int count, qog_value *restrict out) {
    const qog_value *a = first.values, *b = second.values;
    qog_expr left = step->op == QOG_OP_TO_REAL ? step->expr : step->expr->args[0];
    qog_expr right = step->count > 1 ? step->expr->args[1] : left;
    if (!qog_expr_within(left, -small, small) || !qog_expr_within(right, -small, small))
        return false;
    bool divides = !step->on_reals && right->low > 0;
    if (step->op == QOG_OP_TO_REAL)
        LOOP(int64_t, whole, real, small_to_real(x), k, k)
    else if (step->op == QOG_OP_TO_WHOLE)
        LOOP(double, real, whole, small_to_whole(x), k, k)
    else if (step->op == QOG_OP_FLOOR_DIVIDE && divides)
        LOOPS(int64_t, whole, whole, small_to_whole(small_quotient(x, y)));
    else if (step->op == QOG_OP_MODULO && divides)
        LOOPS(int64_t, whole, whole, x - small_to_whole(small_quotient(x, y) * small_to_real(y)));
    else
        return false;
    return true;
}

#define CHOOSE(i, j)                                          \
    for (int k = 0; k < count; k++) {                         \
        int64_t then = a[i].whole, otherwise = b[j].whole;    \
        out[k].whole = condition[k].whole ? then : otherwise; \
    }

/* It only moves bits, so one loop serves both types. */
QOG_VECTORISED static void choose(const qog_lanes *const *args, int count,
                                  qog_value *restrict out) {
    const qog_value *condition = args[0]->values, *a = args[1]->values, *b = args[2]->values;
    if (args[0]->uniform) {
        qog_lanes chosen = *args[condition->whole ? 1 : 2];
        qog_value only = chosen.values[0];
        for (int k = 0; k < count && chosen.uniform; k++)
            out[k] = only;
        if (!chosen.uniform)
            memcpy(out, chosen.values, (size_t)count * sizeof *out);
    } else if (args[1]->uniform && args[2]->uniform) {
        CHOOSE(0, 0)
    } else if (args[1]->uniform) {
        CHOOSE(0, k)
    } else if (args[2]->uniform) {
        CHOOSE(k, 0)
    } else {
        CHOOSE(k, k)
    }
}

#define LOAD(type, convert, place)                                        \
    if (real)                                                             \
        for (int k = 0; k < count; k++)                                   \
            out[k].real = (double)convert(((const type *)data)[place]);   \
    else                                                                  \
        for (int k = 0; k < count; k++)                                   \
            out[k].whole = (int64_t)convert(((const type *)data)[place]); \
    break

#define LOADS(place)                                         \
    const void *data = column->host;                         \
    bool real = column->real;                                \
    switch (column->dtype) {                                 \
    case QOG_F64: LOAD(double, +, place);                    \
    case QOG_F32: LOAD(float, +, place);                     \
    case QOG_F16: LOAD(uint16_t, qog_half_to_double, place); \
    case QOG_I64: LOAD(int64_t, +, place);                   \
    case QOG_I32: LOAD(int32_t, +, place);                   \
    case QOG_I16: LOAD(int16_t, +, place);                   \
    default: LOAD(int8_t, +, place);                         \
    }

QOG_VECTORISED static void load_in_order(const qog_column *column, int64_t first, int count,
                                         qog_value *restrict out) {
    LOADS(first + k)
}

static void load_anywhere(const qog_column *column, int64_t base, const qog_value *places,
                          int count, qog_value *restrict out){LOADS(base + places[k].whole)}

QOG_VECTORISED static bool rise_by_one(const qog_value *places, int count) {
    int64_t first = places[0].whole, strays = 0;
    for (int64_t k = 0; k < count; k++)
        strays |= places[k].whole ^ (first + k);
    return !strays;
}

void qog_lanes_load_run(const qog_column *column, int64_t first, int count,
                        qog_value *restrict out) {
    load_in_order(column, first, count, out);
}

void qog_lanes_load(const qog_column *column, int64_t base, const qog_value *places, int count,
                    qog_value *restrict out) {
    if (count > 8 && places[count - 1].whole - places[0].whole == count - 1 &&
        rise_by_one(places, count))
        load_in_order(column, base + places[0].whole, count, out);
    else
        load_anywhere(column, base, places, count, out);
}

void qog_lanes_pick(const qog_value *values, const int16_t *places, int count,
                    qog_value *restrict out) {
    for (int k = 0; k < count; k++)
        out[k] = values[places[k]];
}

/* Neighbouring lanes mostly ask for rising keys, so each search gallops from the last answer. */
static void search(const qog_column *column, const qog_value *wanted, int count,
                   qog_value *restrict out) {
    const int64_t *keys = column->host;
    int64_t place = 0;
    for (int k = 0; k < count; k++) {
        int64_t key = wanted[k].whole;
        int64_t reach = 1;
        if (k == 0 || key < wanted[k - 1].whole) {
            place = 0;
            reach = column->count;
        }
        for (; place + reach < column->count && keys[place + reach - 1] < key; reach *= 2)
            place += reach;
        reach = reach < column->count - place ? reach : column->count - place;
        place += qog_search(keys + place, reach, key);
        out[k].whole = place;
    }
}

void qog_lanes_apply(const qog_step *step, const qog_lanes *const *args, int count,
                     qog_value *restrict out) {
    qog_lanes first = *args[0], second = *args[step->count > 1];
    bool may_be_small =
        count > 4 && (step->op == QOG_OP_FLOOR_DIVIDE || step->op == QOG_OP_MODULO ||
                      step->op == QOG_OP_TO_REAL || step->op == QOG_OP_TO_WHOLE);
    if (step->op == QOG_OP_SELECT)
        choose(args, count, out);
    else if (step->op == QOG_OP_LOAD)
        qog_lanes_load(step->expr->column, 0, args[0]->values, count, out);
    else if (step->op == QOG_OP_SEARCH)
        search(step->expr->column, args[0]->values, count, out);
    else if (!may_be_small || !apply_small(step, first, second, count, out))
        (step->on_reals ? apply_real : apply_whole)(step->op, first, second, count, out);
}

qog_value qog_lanes_fold(qog_op op, bool on_reals, const qog_value *operands) {
    qog_value result;
    (on_reals ? apply_real : apply_whole)(op, (qog_lanes){operands, true},
                                          (qog_lanes){operands + 1, true}, 1, &result);
    return result;
}
