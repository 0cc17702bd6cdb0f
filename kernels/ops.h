/* Each operation's formula in x and y, written once: the CPU compiles it, and the emitter prints
 * it. */
#ifndef QOG_KERNELS_OPS_H
#define QOG_KERNELS_OPS_H

/* clang-format off */

/* X(name, on whole numbers, on reals) */
#define QOG_ARITHMETIC_OPS(X) \
    X(ADD, x + y, x + y) \
    X(SUBTRACT, x - y, x - y) \
    X(MULTIPLY, x * y, x * y) \
    X(FLOOR_DIVIDE, qog_floor_divide(x, y), floor(x / y)) \
    X(MODULO, qog_modulo(x, y), qog_modulo_real(x, y)) \
    X(POWER, qog_power_whole(x, y), qog_power(x, y)) \
    X(MIN, x < y ? x : y, x < y ? x : y) \
    X(MAX, x > y ? x : y, x > y ? x : y) \
    X(ABS, x < 0 ? -x : x, fabs(x))

/* X(name, formula): from either type to 0 or 1 */
#define QOG_COMPARISON_OPS(X) \
    X(LESS, x < y) \
    X(LESS_EQUAL, x <= y) \
    X(EQUAL, x == y) \
    X(UNEQUAL, x != y)

#define QOG_WHOLE_OPS(X) \
    X(AND, x & y) \
    X(OR, x | y) \
    X(MIX, qog_mix(x, y))

#define QOG_REAL_OPS(X) \
    X(DIVIDE, x / y) \
    X(FLOOR, floor(x)) \
    X(ROUND, qog_round(x)) \
    X(SQRT, sqrt(x)) \
    X(EXP, qog_exp(x)) \
    X(LOG, qog_log(x)) \
    X(LOG2, qog_log2(x)) \
    X(LOG10, qog_log10(x)) \
    X(SIN, qog_sine(x, 0)) \
    X(COS, qog_sine(x, 1)) \
    X(TANH, qog_tanh(x)) \
    X(ATAN2, qog_atan2(x, y))

#define QOG_OP_ENUM(name, ...) QOG_OP_##name,

typedef enum qog_op {
    QOG_ARITHMETIC_OPS(QOG_OP_ENUM)
    QOG_COMPARISON_OPS(QOG_OP_ENUM)
    QOG_WHOLE_OPS(QOG_OP_ENUM)
    QOG_REAL_OPS(QOG_OP_ENUM)
    QOG_OP_SELECT,    /* condition, then, else */
    QOG_OP_TO_WHOLE,  /* of a real that is whole and in range */
    QOG_OP_TO_REAL,   /* only in programs; expressions mix the types freely */
    QOG_OP_CONSTANT,  /* part of a kernel's text */
    QOG_OP_PARAMETER, /* as well known, but passed to a kernel as an argument */
    QOG_OP_INDEX,
    QOG_OP_AT,        /* a table's element, by subscripts; programs have loads instead */
    QOG_OP_LOAD,      /* a column's element */
    QOG_OP_SEARCH,    /* how many of a sorted column's elements are below the argument */
    /* The arguments of these are index, first, last and body. */
    QOG_OP_SUM,       /* as the user wrote it; planning turns it into loops */
    QOG_OP_LOOP_ADD,
    QOG_OP_LOOP_MIN,  /* never empty */
    QOG_OP_LOOP_MAX
} qog_op;

/* clang-format on */

static inline bool qog_op_is_comparison(qog_op op) {
    return op >= QOG_OP_LESS && op <= QOG_OP_UNEQUAL;
}

static inline bool qog_op_is_real(qog_op op) {
    return op >= QOG_OP_DIVIDE && op <= QOG_OP_ATAN2;
}

static inline bool qog_op_is_loop(qog_op op) {
    return op >= QOG_OP_SUM;
}

#endif
