/* The language's functions, which apply to data. */
#include "elaborate.h"

#include <string.h>

typedef struct function {
    const char *name;
    size_t fewest, most; /* arguments */
    qog_op op;
    qog_expr (*make)(qog_scope *s, qog_op op, qog_exprs args);
} function;

static qog_expr plain(qog_scope *s, qog_op op, qog_exprs args) {
    qog_expr result = qog_expr_apply(s, op, args.items[0], args.count > 1 ? args.items[1] : NULL);
    for (int k = 2; k < args.count; k++)
        result = qog_expr_apply(s, op, result, args.items[k]);
    return result;
}

static qog_expr rounding(qog_scope *s, qog_op op, qog_exprs args) {
    return qog_expr_round(s, op, args.items[0]);
}

static qog_expr ceiling(qog_scope *s, qog_op op, qog_exprs args) {
    (void)op;
    return qog_ceiling(s, args.items[0]);
}

static qog_expr truncation(qog_scope *s, qog_op op, qog_exprs args) {
    return qog_select(s, qog_less(s, args.items[0], qog_whole(s, 0)), ceiling(s, op, args),
                      rounding(s, op, args));
}

static qog_expr sign(qog_scope *s, qog_op op, qog_exprs args) {
    qog_expr zero = qog_whole(s, 0);
    return qog_expr_apply(s, op, qog_less(s, zero, args.items[0]),
                          qog_less(s, args.items[0], zero));
}

static qog_expr tangent(qog_scope *s, qog_op op, qog_exprs args) {
    return qog_expr_apply(s, op, plain(s, QOG_OP_SIN, args), plain(s, QOG_OP_COS, args));
}

static qog_expr arctangent(qog_scope *s, qog_op op, qog_exprs args) {
    return qog_expr_apply(s, op, args.items[0], qog_whole(s, 1));
}

/* `op` is the function to invert. */
static qog_expr inverse(qog_scope *s, qog_op op, qog_exprs args) {
    qog_expr x = args.items[0];
    qog_expr other = qog_multiply(s, qog_subtract(s, qog_whole(s, 1), x), qog_plus(s, x, 1));
    other = qog_expr_apply(s, QOG_OP_SQRT, other, NULL);
    return op == QOG_OP_SIN ? qog_expr_apply(s, QOG_OP_ATAN2, x, other)
                            : qog_expr_apply(s, QOG_OP_ATAN2, other, x);
}

static qog_expr uniform(qog_scope *s, qog_op op, qog_exprs args) {
    qog_expr state = qog_whole(s, 0);
    for (int k = 0; k < args.count; k++)
        state = qog_expr_apply(s, op, state, args.items[k]);
    return qog_multiply(s, qog_quotient(s, state, qog_whole(s, 1 << 10)), qog_real(s, 0x1p-53));
}

static const function functions[] = {
    {"abs", 1, 1, QOG_OP_ABS, plain},          {"acos", 1, 1, QOG_OP_COS, inverse},
    {"asin", 1, 1, QOG_OP_SIN, inverse},       {"atan", 1, 1, QOG_OP_ATAN2, arctangent},
    {"atan2", 2, 2, QOG_OP_ATAN2, plain},      {"ceil", 1, 1, QOG_OP_FLOOR, ceiling},
    {"cos", 1, 1, QOG_OP_COS, plain},          {"exp", 1, 1, QOG_OP_EXP, plain},
    {"floor", 1, 1, QOG_OP_FLOOR, rounding},   {"log", 1, 1, QOG_OP_LOG, plain},
    {"log10", 1, 1, QOG_OP_LOG10, plain},      {"log2", 1, 1, QOG_OP_LOG2, plain},
    {"max", 2, 64, QOG_OP_MAX, plain},         {"min", 2, 64, QOG_OP_MIN, plain},
    {"pow", 2, 2, QOG_OP_POWER, plain},        {"random", 1, 64, QOG_OP_MIX, uniform},
    {"round", 1, 1, QOG_OP_ROUND, rounding},   {"sign", 1, 1, QOG_OP_SUBTRACT, sign},
    {"sin", 1, 1, QOG_OP_SIN, plain},          {"sqrt", 1, 1, QOG_OP_SQRT, plain},
    {"tan", 1, 1, QOG_OP_DIVIDE, tangent},     {"tanh", 1, 1, QOG_OP_TANH, plain},
    {"trunc", 1, 1, QOG_OP_FLOOR, truncation},
};

static const function *find_function(qog_elaborator *e, const qog_syntax *node) {
    const char *names = "";
    for (size_t k = 0; k < QOG_COUNT(functions); k++)
        if (strcmp(functions[k].name, node->text) == 0)
            return &functions[k];
    if (qog_symbol_find(e, node->text))
        QOG_REJECT(
            e, node->place,
            "'%s' is not a function; put subscripts in square brackets, and '*' before a factor",
            node->text);
    for (size_t k = 0; k < QOG_COUNT(functions); k++)
        names = qog_scope_print(e->scope, "%s %s", names, functions[k].name);
    QOG_REJECT(e, node->place, "'%s' is not a function; expected one of%s", node->text, names);
}

qog_expr qog_elaborate_call(qog_elaborator *e, const qog_syntax *node) {
    const function *f = find_function(e, node);
    if (node->parts.count < f->fewest || node->parts.count > f->most)
        QOG_REJECT(e, node->place, "'%s' has %zu arguments here; expected %zu%s", f->name,
                   node->parts.count, f->fewest, f->most > f->fewest ? " to 64" : "");
    qog_exprs args = {0};
    for (size_t k = 0; k < node->parts.count; k++) {
        const qog_syntax *part = node->parts.items[k];
        qog_expr x = qog_elaborate_data(e, part, "a function's argument");
        if (f->op == QOG_OP_MIX && x->real)
            x = qog_context_whole(e, x, part->place, "this argument");
        args = qog_exprs_with(e->scope, args, x);
    }
    return f->make(e->scope, f->op, args);
}
