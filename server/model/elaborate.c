/* From an expression's syntax to the polynomial that it stands for. */
#include "elaborate.h"

#include <inttypes.h>
#include <string.h>

const qog_symbol *qog_symbol_find(const qog_elaborator *e, const char *name) {
    for (const qog_symbol *index = e->indices; index; index = index->outer)
        if (index->name == name)
            return index;
    return qog_map_get(&e->symbols, name);
}

bool qog_syntax_is_auto(const qog_elaborator *e, const qog_syntax *node) {
    if (!qog_syntax_is_name(node))
        return false;
    const qog_symbol *symbol = qog_symbol_find(e, node->text);
    return symbol ? symbol->automatic : strcmp(node->text, "auto") == 0;
}

qog_symbol *qog_symbol_declare(qog_elaborator *e, const char *name, qog_place place,
                               const char *kind) {
    const qog_symbol *other = qog_map_get(&e->symbols, name);
    if (other)
        QOG_REJECT(e, place, "'%s' is already %s, from line %d; choose another name", name,
                   other->kind, qog_script_line(&e->model->script, other->place));
    if (strcmp(name, "auto") == 0)
        QOG_REJECT(e, place, "'auto' stands for an automatic weight; choose another name");
    qog_symbol *symbol = QOG_NEW(e->scope, qog_symbol, 1);
    *symbol = (qog_symbol){.name = name, .place = place, .kind = kind, .named.name = name};
    qog_map_put(e->scope, &e->symbols, name, symbol);
    return symbol;
}

bool qog_context_finds(qog_elaborator *e, qog_expr condition, qog_expr x, const char **shown) {
    long double value = 0;
    if (!qog_query_find(e->scope, e->context, condition, x, &value))
        return false;
    *shown = qog_scope_print(e->scope, "%s", qog_total_number(qog_total_of(x, value)).text);
    return true;
}

qog_expr qog_context_whole(qog_elaborator *e, qog_expr x, qog_place place, const char *what) {
    qog_scope *s = e->scope;
    const int64_t largest = 1LL << 53;
    x = x->free.count ? x : qog_expr_plan(s, x, 1);
    qog_expr whole = qog_equal(s, x, qog_expr_apply(s, QOG_OP_FLOOR, x, NULL));
    const char *shown;
    if (qog_context_finds(e, qog_not(s, qog_and(s, whole, qog_between(s, x, -largest, largest))), x,
                          &shown))
        QOG_REJECT(
            e, place,
            "%s is %s; it must be a whole number of at most 2^53, so round it or correct the data",
            what, shown);
    return qog_clamp(s, x, (int64_t)fminl(fmaxl(floorl(x->low), -largest), largest),
                     (int64_t)fmaxl(fminl(ceill(x->high), largest), -largest));
}

qog_expr qog_elaborate_data(qog_elaborator *e, const qog_syntax *node, const char *role) {
    qog_poly p = qog_elaborate(e, node);
    if (p.terms.count)
        QOG_REJECT(e, node->place,
                   "a variable cannot be %s; only +, -, *, whole powers and division by data apply "
                   "to variables",
                   role);
    return p.data;
}

qog_expr qog_elaborate_known(qog_elaborator *e, const qog_syntax *node, const char *role) {
    qog_expr x = qog_elaborate_data(e, node, role);
    if (x->free.count)
        QOG_REJECT(e, node->place, "an index cannot be %s; use numbers, parameters and sizes",
                   role);
    x = qog_expr_plan(e->scope, x, 1);
    if (!qog_expr_is_finite(x))
        QOG_REJECT(e, node->place,
                   "this is NaN or infinite; look for a division by zero or a function outside its "
                   "domain");
    return x;
}

void qog_elaborate_subscripts(qog_elaborator *e, const qog_syntax *node, const qog_shape *shape,
                              qog_expr *at) {
    qog_scope *s = e->scope;
    if ((int)node->parts.count != shape->rank)
        QOG_REJECT(e, node->place,
                   "'%s' takes %d subscript%s, but has %zu here; give one for each axis",
                   node->text, shape->rank, shape->rank == 1 ? "" : "s", node->parts.count);
    for (int k = 0; k < shape->rank; k++) {
        const qog_syntax *part = node->parts.items[k];
        at[k] = qog_elaborate_data(e, part, "a subscript");
        at[k] = at[k]->real || !at[k]->free.count
                    ? qog_context_whole(e, at[k], part->place, "this subscript")
                    : at[k];
        const char *shown;
        if (qog_context_finds(e, qog_not(s, qog_between(s, at[k], 0, shape->lengths[k] - 1)), at[k],
                              &shown))
            QOG_REJECT(e, part->place,
                       "this subscript reaches %s, but the axis of '%s' runs from 0 to %" PRId64
                       "; guard it with 'where' or 'if', or narrow the index's range",
                       shown, node->text, shape->lengths[k] - 1);
    }
}

static qog_poly elaborate_name(qog_elaborator *e, const qog_syntax *node) {
    qog_scope *s = e->scope;
    const qog_symbol *symbol = qog_symbol_find(e, node->text);
    if (!symbol && qog_syntax_is_name(node) && strcmp(node->text, "pi") == 0)
        return qog_poly_of(qog_real(s, M_PI));
    if ((symbol && symbol->automatic) || strcmp(node->text, "auto") == 0)
        QOG_REJECT(e, node->place,
                   "'%s' is automatic, which only a whole weight can be; write 'weight %s', or "
                   "give it a value",
                   node->text, node->text);
    if (!symbol || (!symbol->var && !symbol->named.formula.data))
        QOG_REJECT(e, node->place,
                   "'%s' is not declared; declare it above, or bind it with 'sum' or 'for'",
                   node->text);
    const qog_shape *shape = symbol->var ? &symbol->var->shape : &symbol->named.shape;
    qog_expr at[QOG_MAX_RANK] = {0};
    qog_elaborate_subscripts(e, node, shape, at);
    e->saw_variable |= symbol->var || symbol->reported;
    if (symbol->var)
        return qog_poly_variable(s, (qog_ref){symbol->var, QOG_READ_VALUE}, at);
    return qog_poly_apply(s, symbol->named.formula, shape, at);
}

static qog_poly elaborate_number(qog_elaborator *e, const qog_syntax *node) {
    qog_number number;
    if (!qog_number_parse(node->text, &number))
        QOG_REJECT(e, node->place, "this number is too large for f64; scale the model down");
    if (number.whole)
        return qog_poly_of(qog_whole(e->scope, (int64_t)qog_number_whole(&number)));
    bool digits = !node->text[strspn(node->text, "0123456789")];
    return qog_poly_of(digits ? qog_expr_overflowed(e->scope, number.value)
                              : qog_real(e->scope, number.value));
}

/* Elaborates the node where `guard` holds. Errors that the guard prevents are not errors. */
static qog_poly elaborate_guarded(qog_elaborator *e, const qog_syntax *node, qog_expr guard,
                                  const char *role) {
    qog_query context = e->context;
    qog_query_guard(e->scope, &e->context, guard);
    qog_poly p = role ? qog_poly_of(qog_elaborate_data(e, node, role)) : qog_elaborate(e, node);
    e->context = context;
    return p;
}

static qog_poly elaborate_if(qog_elaborator *e, const qog_syntax *node) {
    qog_scope *s = e->scope;
    qog_expr condition =
        qog_truth(s, qog_elaborate_data(e, node->parts.items[0], "in a condition"));
    qog_expr data[2];
    qog_poly result = qog_poly_of(qog_whole(s, 0));
    for (int branch = 0; branch < 2; branch++) {
        qog_query side = {0};
        qog_expr guard = branch ? qog_not(s, condition) : condition;
        qog_query_guard(s, &side, guard);
        qog_poly p = elaborate_guarded(e, node->parts.items[1 + branch], guard, NULL);
        data[branch] = p.data;
        p.data = qog_whole(s, 0);
        qog_poly_add(s, &result, qog_poly_sum(s, p, side));
    }
    result.data = qog_select(s, condition, data[0], data[1]);
    return result;
}

static qog_poly elaborate_power(qog_elaborator *e, qog_poly base, const qog_syntax *exponent) {
    qog_expr y = qog_elaborate_known(e, exponent, "in the exponent of a variable");
    if (y->real || !qog_expr_within(y, 0, QOG_MOST_DEGREE))
        QOG_REJECT(e, exponent->place,
                   "the exponent of a variable must be a whole number from 0 to %d; change it",
                   QOG_MOST_DEGREE);
    int64_t power = y->value.whole;
    qog_poly result = power >= 2 ? qog_poly_square(e->scope, base)
                      : power    ? base
                                 : qog_poly_of(qog_whole(e->scope, 1));
    for (; power > 2; power--)
        result = qog_poly_multiply(e->scope, result, base);
    return result;
}

static qog_poly elaborate_operator(qog_elaborator *e, const qog_syntax *node) {
    qog_scope *s = e->scope;
    const qog_syntax *first = node->parts.items[0], *second = node->parts.items[1];
    qog_op op = node->op;
    const char *role = qog_scope_print(s, "an operand of '%s' here", node->text);
    bool takes_variables = op == QOG_OP_MULTIPLY || op == QOG_OP_DIVIDE || op == QOG_OP_POWER;
    qog_poly left =
        takes_variables ? qog_elaborate(e, first) : qog_poly_of(qog_elaborate_data(e, first, role));
    if (op == QOG_OP_MULTIPLY)
        return qog_poly_multiply(s, left, qog_elaborate(e, second));
    if (op == QOG_OP_POWER && left.terms.count)
        return elaborate_power(e, left, second);
    qog_expr guard = op == QOG_OP_AND  ? left.data
                     : op == QOG_OP_OR ? qog_not(s, left.data)
                                       : qog_whole(s, 1);
    qog_expr y = elaborate_guarded(e, second, guard, role).data;
    const char *shown;
    if ((op == QOG_OP_FLOOR_DIVIDE || op == QOG_OP_MODULO) &&
        qog_context_finds(e, qog_not(s, y), y, &shown))
        QOG_REJECT(e, second->place, "this divisor can be zero; guard it with 'where' or 'if'");
    qog_poly result = qog_poly_of(
        qog_expr_apply(s, op, node->reversed ? y : left.data, node->reversed ? left.data : y));
    /* The whole coefficient is divided, not multiplied by a reciprocal, so that 6 * x / 3 is exact.
     */
    for (size_t k = 0; k < left.terms.count; k++) {
        qog_term term = left.terms.items[k];
        qog_expr coefficient = qog_expr_apply(s, op, qog_query_product(s, &term.q), y);
        term.q.factors = (qog_exprs){0};
        term.symmetric = false;
        qog_query_factor(s, &term.q, coefficient);
        QOG_PUSH(s, &result.terms, term);
    }
    return result;
}

static qog_expr take_extreme(qog_elaborator *e, const qog_syntax *node, qog_query over,
                             qog_expr body) {
    qog_scope *s = e->scope;
    const char *shown;
    qog_expr count = qog_query_formula(s, over);
    if ((over.guards.count || over.empty) && qog_context_finds(e, qog_not(s, count), count, &shown))
        QOG_REJECT(e, node->place,
                   "this '%s' can be over no values; widen its range, or guard it with 'if'",
                   node->text);
    long double worst = node->op == QOG_OP_LOOP_MIN ? body->high : body->low;
    qog_value value =
        body->real ? (qog_value){.real = (double)worst} : (qog_value){.whole = (int64_t)worst};
    body = qog_select(s, qog_query_condition(s, &over), body,
                      qog_expr_parameter(s, body->real, value));
    for (int k = over.indices.count - 1; k >= 0; k--)
        body = qog_index_loop(s, node->op, over.indices.items[k], body);
    return body;
}

static qog_poly elaborate_reduction(qog_elaborator *e, const qog_syntax *node) {
    const qog_symbol *indices = e->indices;
    qog_query context = e->context;
    const qog_syntax *body = node->parts.items[0];
    qog_query over = qog_binders_enter(e, &node->binders, &body, 1);
    qog_poly p = node->op == QOG_OP_SUM
                     ? qog_elaborate(e, body)
                     : qog_poly_of(qog_elaborate_data(e, body, "inside 'min' or 'max'"));
    e->indices = indices;
    e->context = context;
    return node->op == QOG_OP_SUM ? qog_poly_sum(e->scope, p, over)
                                  : qog_poly_of(take_extreme(e, node, over, p.data));
}

static qog_poly elaborate_addition(qog_elaborator *e, const qog_syntax *node) {
    qog_scope *s = e->scope;
    qog_poly result = qog_poly_of(qog_whole(s, 0));
    size_t count = node->kind == QOG_SYNTAX_ADD ? node->parts.count : 1;
    for (size_t k = 0; k < count; k++) {
        const qog_syntax *part = node->kind == QOG_SYNTAX_ADD ? node->parts.items[k] : node;
        bool minus = part->kind == QOG_SYNTAX_NEGATE;
        qog_poly p = qog_elaborate(e, minus ? part->parts.items[0] : part);
        result.data = qog_expr_apply(s, minus ? QOG_OP_SUBTRACT : QOG_OP_ADD, result.data, p.data);
        p.data = qog_whole(s, 0);
        qog_poly_add(s, &result, minus ? qog_poly_scale(s, p, qog_whole(s, -1)) : p);
    }
    return result;
}

qog_poly qog_elaborate(qog_elaborator *e, const qog_syntax *node) {
    qog_scope *s = e->scope;
    switch (node->kind) {
    case QOG_SYNTAX_NUMBER: return elaborate_number(e, node);
    case QOG_SYNTAX_NAME: return elaborate_name(e, node);
    case QOG_SYNTAX_CALL: return qog_poly_of(qog_elaborate_call(e, node));
    case QOG_SYNTAX_ADD:
    case QOG_SYNTAX_NEGATE: return elaborate_addition(e, node);
    case QOG_SYNTAX_NOT:
        return qog_poly_of(
            qog_not(s, qog_elaborate_data(e, node->parts.items[0], "in a condition")));
    case QOG_SYNTAX_OPERATOR: return elaborate_operator(e, node);
    case QOG_SYNTAX_IF: return elaborate_if(e, node);
    case QOG_SYNTAX_REDUCE: return elaborate_reduction(e, node);
    default: break;
    }
    qog_expr all = qog_whole(s, 1);
    for (size_t k = 0; k < node->parts.count; k++)
        all = qog_and(s, all, elaborate_guarded(e, node->parts.items[k], all, NULL).data);
    return qog_poly_of(all);
}
