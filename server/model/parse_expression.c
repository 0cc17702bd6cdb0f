/* Parsing expressions, and the lists of indices that they and statements bind. */
#include "syntax.h"

#include <string.h>

enum { DEEPEST = 200 };

typedef struct infix {
    const char *word;
    qog_op op;
    bool reversed;
} infix;

static const infix products[] = {{"*", QOG_OP_MULTIPLY, false},
                                 {"/", QOG_OP_DIVIDE, false},
                                 {"//", QOG_OP_FLOOR_DIVIDE, false},
                                 {"%", QOG_OP_MODULO, false},
                                 {0}};
static const infix comparisons[] = {{"==", QOG_OP_EQUAL, false},
                                    {"!=", QOG_OP_UNEQUAL, false},
                                    {"<", QOG_OP_LESS, false},
                                    {"<=", QOG_OP_LESS_EQUAL, false},
                                    {">", QOG_OP_LESS, true},
                                    {">=", QOG_OP_LESS_EQUAL, true},
                                    {0}};
static const infix conjunctions[] = {{"and", QOG_OP_AND, false}, {0}};
static const infix disjunctions[] = {{"or", QOG_OP_OR, false}, {0}};

bool qog_parser_sees(const qog_token *token, const char *word) {
    return strcmp(token->text, word) == 0;
}

bool qog_parser_accept(qog_parser *p, const char *word) {
    bool seen = qog_parser_sees(p->next, word);
    p->next += seen;
    return seen;
}

void qog_parser_fail(qog_parser *p, const char *expected) {
    const char *found = *p->next->text ? qog_scope_print(p->scope, "'%.40s'", p->next->text)
                                       : "the end of the statement";
    qog_script_fail(p->scope, p->script, p->next->place, QOG_INVALID, "expected %s, but found %s",
                    expected, found);
}

void qog_parser_expect(qog_parser *p, const char *word) {
    if (!qog_parser_accept(p, word))
        qog_parser_fail(p, qog_scope_print(p->scope, "'%s'", word));
}

const char *qog_parser_name(qog_parser *p, const char *expected) {
    if (p->next->kind != QOG_TOKEN_NAME)
        qog_parser_fail(p, expected);
    return p->next++->text;
}

static void descend(qog_parser *p) {
    if (++p->depth > DEEPEST)
        qog_script_fail(p->scope, p->script, p->next->place, QOG_LIMIT,
                        "the expression nests more than %d deep; name its parts with 'let'",
                        DEEPEST);
}

static qog_syntax *start(qog_parser *p, qog_syntax_kind kind, qog_place place) {
    qog_syntax *node = QOG_NEW(p->scope, qog_syntax, 1);
    *node = (qog_syntax){.kind = kind, .place = place};
    return node;
}

static qog_syntax *with(qog_parser *p, qog_syntax *node, const qog_syntax *part) {
    QOG_PUSH(p->scope, &node->parts, part);
    return node;
}

/* If the next token is one of the operators, takes it and starts its node. */
static qog_syntax *accept_infix(qog_parser *p, const infix *table, const qog_syntax *left) {
    for (qog_place place = p->next->place; table->word; table++) {
        if (qog_parser_accept(p, table->word)) {
            qog_syntax *node = with(p, start(p, QOG_SYNTAX_OPERATOR, place), left);
            node->op = table->op;
            node->reversed = table->reversed;
            node->text = table->word;
            return node;
        }
    }
    return NULL;
}

static const qog_syntax *parse_infix(qog_parser *p, const infix *table,
                                     const qog_syntax *(*operand)(qog_parser *)) {
    int depth = p->depth;
    const qog_syntax *left = operand(p);
    for (qog_syntax *node; (node = accept_infix(p, table, left));) {
        descend(p);
        left = with(p, node, operand(p));
    }
    p->depth = depth;
    return left;
}

static const qog_syntax *parse_enclosed(qog_parser *p) {
    bool in_constraint = p->in_constraint;
    p->in_constraint = false;
    const qog_syntax *node = qog_parse_expression(p);
    p->in_constraint = in_constraint;
    return node;
}

qog_binders qog_parse_binders(qog_parser *p, const char *close, bool axes) {
    qog_binders binders = {0};
    do {
        qog_binder binder = {.place = p->next->place};
        if (axes && !(p->next->kind == QOG_TOKEN_NAME && qog_parser_sees(p->next + 1, "in"))) {
            binder.length = qog_parse_arithmetic(p);
        } else {
            binder.name = qog_parser_name(p, "the name of an index");
            if (qog_parser_accept(p, "in")) {
                binder.first = qog_parse_arithmetic(p);
                qog_parser_expect(p, "..");
                binder.last = qog_parse_arithmetic(p);
            }
        }
        if (binders.list.count == QOG_MAX_RANK)
            qog_script_fail(p->scope, p->script, binder.place, QOG_LIMIT,
                            "a list can have %d indices or axes; use fewer", QOG_MAX_RANK);
        QOG_PUSH(p->scope, &binders.list, binder);
    } while (qog_parser_accept(p, ","));
    if (!axes && qog_parser_accept(p, "where"))
        binders.where = parse_enclosed(p);
    if (!qog_parser_accept(p, close))
        qog_parser_fail(
            p, qog_scope_print(p->scope,
                               axes || binders.where ? "',' or '%s'" : "',', 'in', 'where' or '%s'",
                               close));
    return binders;
}

static const qog_syntax *parse_unary(qog_parser *p);

/* Tells `max(i, j) d[i, j]` from `max(a, b)`. `token` is the first inside the bracket. */
static bool binds_indices(const qog_token *token) {
    const qog_token *first = token;
    while (token->kind == QOG_TOKEN_NAME && qog_parser_sees(token + 1, ","))
        token += 2;
    if (token->kind != QOG_TOKEN_NAME)
        return false;
    if (!qog_parser_sees(token + 1, ")"))
        return qog_parser_sees(token + 1, "in") || qog_parser_sees(token + 1, "where");
    const qog_token *after = token + 2;
    bool option = qog_parser_sees(after, "weight") || qog_parser_sees(after, "soft") ||
                  qog_parser_sees(after, "resolution") || qog_parser_sees(after, "encoding");
    return token == first || after->kind == QOG_TOKEN_NUMBER || qog_parser_sees(after, "(") ||
           qog_parser_sees(after, "sum") || qog_parser_sees(after, "if") ||
           (after->kind == QOG_TOKEN_NAME && (!option || qog_parser_sees(after + 1, "[")));
}

static const qog_syntax *parse_reduction(qog_parser *p, qog_op op) {
    qog_syntax *node = start(p, QOG_SYNTAX_REDUCE, p->next->place);
    node->text = p->next++->text;
    node->op = op;
    qog_parser_expect(p, "(");
    node->binders = qog_parse_binders(p, ")", false);
    return with(p, node, parse_infix(p, products, parse_unary));
}

static const qog_syntax *parse_name(qog_parser *p) {
    bool is_min = qog_parser_sees(p->next, "min");
    if ((is_min || qog_parser_sees(p->next, "max")) && qog_parser_sees(p->next + 1, "(") &&
        binds_indices(p->next + 2))
        return parse_reduction(p, is_min ? QOG_OP_LOOP_MIN : QOG_OP_LOOP_MAX);
    qog_syntax *node = start(p, QOG_SYNTAX_NAME, p->next->place);
    node->text = p->next++->text;
    const char *close = qog_parser_accept(p, "[") ? "]" : qog_parser_accept(p, "(") ? ")" : NULL;
    if (!close)
        return node;
    node->kind = *close == ')' ? QOG_SYNTAX_CALL : QOG_SYNTAX_NAME;
    do
        with(p, node, parse_enclosed(p));
    while (qog_parser_accept(p, ","));
    if (!qog_parser_accept(p, close))
        qog_parser_fail(p, qog_scope_print(p->scope, "an operator, ',' or '%s'", close));
    return node;
}

static const qog_syntax *parse_primary(qog_parser *p) {
    qog_place place = p->next->place;
    if (p->next->kind == QOG_TOKEN_NAME)
        return parse_name(p);
    if (p->next->kind == QOG_TOKEN_NUMBER) {
        qog_syntax *node = start(p, QOG_SYNTAX_NUMBER, place);
        node->text = p->next++->text;
        return node;
    }
    if (qog_parser_sees(p->next, "sum"))
        return parse_reduction(p, QOG_OP_SUM);
    if (qog_parser_accept(p, "if")) {
        qog_syntax *node = with(p, start(p, QOG_SYNTAX_IF, place), parse_enclosed(p));
        qog_parser_expect(p, "then");
        with(p, node, parse_enclosed(p));
        qog_parser_expect(p, "else");
        return with(p, node, p->in_constraint ? qog_parse_arithmetic(p) : qog_parse_expression(p));
    }
    if (!qog_parser_accept(p, "("))
        qog_parser_fail(p, "a number, a name, 'sum', 'if' or '('");
    const qog_syntax *inner = parse_enclosed(p);
    if (!qog_parser_accept(p, ")"))
        qog_parser_fail(p, "an operator or ')'");
    return inner;
}

static const qog_syntax *parse_unary(qog_parser *p) {
    static const infix powers[] = {{"^", QOG_OP_POWER, false}, {0}};
    qog_place place = p->next->place;
    const qog_syntax *node;
    descend(p);
    if (qog_parser_accept(p, "-")) {
        node = with(p, start(p, QOG_SYNTAX_NEGATE, place), parse_unary(p));
    } else if (qog_parser_accept(p, "+")) {
        node = parse_unary(p);
    } else {
        node = parse_primary(p);
        qog_syntax *power = accept_infix(p, powers, node);
        node = power ? with(p, power, parse_unary(p)) : node;
    }
    p->depth--;
    return node;
}

const qog_syntax *qog_parse_arithmetic(qog_parser *p) {
    qog_syntax *sum = start(p, QOG_SYNTAX_ADD, p->next->place);
    with(p, sum, parse_infix(p, products, parse_unary));
    for (;;) {
        qog_place place = p->next->place;
        bool minus = qog_parser_accept(p, "-");
        if (!minus && !qog_parser_accept(p, "+"))
            return sum->parts.count == 1 ? sum->parts.items[0] : sum;
        const qog_syntax *part = parse_infix(p, products, parse_unary);
        with(p, sum, minus ? with(p, start(p, QOG_SYNTAX_NEGATE, place), part) : part);
    }
}

static const qog_syntax *parse_comparison(qog_parser *p) {
    qog_place place = p->next->place;
    if (qog_parser_accept(p, "not")) {
        descend(p);
        const qog_syntax *node = with(p, start(p, QOG_SYNTAX_NOT, place), parse_comparison(p));
        p->depth--;
        return node;
    }
    qog_syntax *chain = start(p, QOG_SYNTAX_CHAIN, place);
    const qog_syntax *left = qog_parse_arithmetic(p);
    for (qog_syntax *node; (node = accept_infix(p, comparisons, left));) {
        left = qog_parse_arithmetic(p);
        with(p, chain, with(p, node, left));
    }
    return chain->parts.count ? chain : left;
}

static const qog_syntax *parse_conjunction(qog_parser *p) {
    return parse_infix(p, conjunctions, parse_comparison);
}

const qog_syntax *qog_parse_expression(qog_parser *p) {
    return parse_infix(p, disjunctions, parse_conjunction);
}
