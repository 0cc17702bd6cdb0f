/* Parsing statements. */
#include "syntax.h"

static void parse_declared(qog_parser *p, qog_statement *statement, bool axes) {
    statement->place = p->next->place;
    statement->name = qog_parser_name(p, "a name that is not a keyword");
    statement->binders = (qog_binders){0};
    if (statement->kind != QOG_STATEMENT_PARAM && qog_parser_accept(p, "["))
        statement->binders = qog_parse_binders(p, "]", axes);
}

static void parse_input(qog_parser *p, qog_statement *statement) {
    parse_declared(p, statement, true);
    statement->value = qog_parser_accept(p, "=") ? qog_parse_expression(p) : NULL;
}

static void parse_let(qog_parser *p, qog_statement *statement) {
    parse_declared(p, statement, false);
    qog_parser_expect(p, "=");
    statement->value = qog_parse_expression(p);
}

static void parse_variable(qog_parser *p, qog_statement *statement) {
    static const char *const encodings[] = {"log", "unary", "onehot", "domainwall"};
    parse_declared(p, statement, true);
    if (statement->variable != QOG_INTEGER)
        return;
    if (!qog_parser_accept(p, "in"))
        qog_parser_fail(p, "the bounds, as in 'in 0..9'");
    statement->low = qog_parse_arithmetic(p);
    qog_parser_expect(p, "..");
    statement->high = qog_parse_arithmetic(p);
    statement->encoding = QOG_LOG;
    if (!qog_parser_accept(p, "encoding"))
        return;
    while (!qog_parser_accept(p, encodings[statement->encoding]))
        if (++statement->encoding == QOG_COUNT(encodings))
            qog_parser_fail(p, "log, unary, onehot or domainwall");
}

static void parse_objective(qog_parser *p, qog_statement *statement) {
    statement->value = qog_parse_arithmetic(p);
}

static void parse_for(qog_parser *p, qog_statement *statement) {
    if (qog_parser_accept(p, "for")) {
        qog_parser_expect(p, "(");
        statement->binders = qog_parse_binders(p, ")", false);
    }
}

static void parse_fix(qog_parser *p, qog_statement *statement) {
    parse_for(p, statement);
    statement->target = qog_parse_arithmetic(p);
    if (!qog_parser_accept(p, "=="))
        qog_parser_expect(p, "=");
    statement->value = qog_parse_arithmetic(p);
}

static void parse_require(qog_parser *p, qog_statement *statement) {
    parse_for(p, statement);
    statement->value = qog_parse_expression(p);
    if (!qog_parser_accept(p, "else"))
        return;
    if (p->next->kind != QOG_TOKEN_QUOTE)
        qog_parser_fail(p, "a message in double quotes");
    statement->complaint = p->next++->text;
}

static void parse_constraint(qog_parser *p, qog_statement *statement) {
    if (qog_parser_sees(p->next + 1, ":")) {
        statement->name = qog_parser_name(p, "a constraint's name that is not a keyword");
        p->next++;
    }
    parse_for(p, statement);
    p->in_constraint = true;
    statement->value = qog_parse_expression(p);
    p->in_constraint = false;
    if (statement->value->kind != QOG_SYNTAX_CHAIN && !statement->name &&
        !statement->binders.list.count && !qog_parser_sees(p->next, "="))
        qog_script_fail(
            p->scope, p->script, statement->place, QOG_INVALID,
            "expected param, data, let, binary, spin, integer, minimize, maximize, fix, "
            "require or a constraint; indent a line that continues the one above");
    if (statement->value->kind != QOG_SYNTAX_CHAIN)
        qog_parser_fail(p, "an operator, '==', '<=' or '>='");
    for (;;) {
        if (!statement->soft && qog_parser_accept(p, "soft"))
            statement->soft = true;
        else if (!statement->weight && qog_parser_accept(p, "weight"))
            statement->weight = qog_parse_arithmetic(p);
        else if (!statement->resolution && qog_parser_accept(p, "resolution"))
            statement->resolution = qog_parse_arithmetic(p);
        else
            return;
    }
}

static const struct opener {
    const char *word;
    void (*parse)(qog_parser *p, qog_statement *statement);
    bool lists; /* several may follow, with commas */
    qog_statement_kind kind;
    qog_variable_kind variable;
    qog_sense sense;
} openers[] = {
    {"param", parse_input, true, .kind = QOG_STATEMENT_PARAM},
    {"data", parse_input, true, .kind = QOG_STATEMENT_DATA},
    {"let", parse_let, false, .kind = QOG_STATEMENT_LET},
    {"binary", parse_variable, true, QOG_STATEMENT_VARIABLE, .variable = QOG_BINARY},
    {"spin", parse_variable, true, QOG_STATEMENT_VARIABLE, .variable = QOG_SPIN},
    {"integer", parse_variable, true, QOG_STATEMENT_VARIABLE, .variable = QOG_INTEGER},
    {"minimize", parse_objective, false, QOG_STATEMENT_OBJECTIVE, .sense = QOG_MINIMIZE},
    {"minimise", parse_objective, false, QOG_STATEMENT_OBJECTIVE, .sense = QOG_MINIMIZE},
    {"maximize", parse_objective, false, QOG_STATEMENT_OBJECTIVE, .sense = QOG_MAXIMIZE},
    {"maximise", parse_objective, false, QOG_STATEMENT_OBJECTIVE, .sense = QOG_MAXIMIZE},
    {"fix", parse_fix, false, .kind = QOG_STATEMENT_FIX},
    {"require", parse_require, false, .kind = QOG_STATEMENT_REQUIRE},
    {NULL, parse_constraint, false, .kind = QOG_STATEMENT_CONSTRAINT},
};

qog_statements qog_script_parse(qog_scope *s, qog_script *script) {
    qog_parser p = {s, script, qog_script_lex(s, script), 0, false};
    qog_statements statements = {0};
    for (; p.next->kind != QOG_TOKEN_END; p.next++) {
        qog_place place = p.next->place;
        const struct opener *opener = openers;
        while (opener->word && !qog_parser_accept(&p, opener->word))
            opener++;
        do {
            qog_statement statement = {.kind = opener->kind,
                                       .place = place,
                                       .variable = opener->variable,
                                       .sense = opener->sense};
            opener->parse(&p, &statement);
            QOG_PUSH(s, &statements, statement);
        } while (opener->lists && qog_parser_accept(&p, ","));
        if (p.next->kind != QOG_TOKEN_BREAK)
            qog_parser_fail(
                &p, opener->word
                        ? "an operator or the end of the line"
                        : "an operator, 'weight', 'soft', 'resolution' or the end of the line");
    }
    return statements;
}
