/* A model's source as a tree, and errors that point into that source. */
#ifndef QOG_MODEL_SYNTAX_H
#define QOG_MODEL_SYNTAX_H

#include "expr.h"

typedef struct qog_script {
    const char *text;
    const char *origin;
    qog_map names; /* so that equal names are the same pointer */
} qog_script;

/* A place in the source is a pointer into its text. */
typedef const char *qog_place;

/* The one copy of that text in `names`. */
const char *qog_name_intern(qog_scope *s, qog_map *names, const char *text, size_t length);

int qog_script_line(const qog_script *script, qog_place place);

/* Fails with the file, line and column, the message, and the line with a caret under the place. */
_Noreturn void qog_script_fail(qog_scope *s, const qog_script *script, qog_place place,
                               qog_status status, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

typedef enum qog_token_kind {
    QOG_TOKEN_END,
    QOG_TOKEN_BREAK,
    QOG_TOKEN_NAME,
    QOG_TOKEN_NUMBER,
    QOG_TOKEN_QUOTE,
    QOG_TOKEN_WORD
} qog_token_kind;

/* A word is a keyword or a symbol. A break ends a statement. */
typedef struct qog_token {
    qog_token_kind kind;
    const char *text;
    qog_place place;
} qog_token;

/* Ends with a break and a QOG_TOKEN_END. */
const qog_token *qog_script_lex(qog_scope *s, qog_script *script);

typedef enum qog_syntax_kind {
    QOG_SYNTAX_NUMBER,
    QOG_SYNTAX_NAME, /* the parts are its subscripts */
    QOG_SYNTAX_CALL,
    QOG_SYNTAX_ADD, /* any number of parts */
    QOG_SYNTAX_NEGATE,
    QOG_SYNTAX_NOT,
    QOG_SYNTAX_OPERATOR, /* `op` on two parts */
    QOG_SYNTAX_CHAIN,    /* comparisons, each of which starts with the last one's second part */
    QOG_SYNTAX_IF,
    QOG_SYNTAX_REDUCE /* `op` is QOG_OP_SUM, QOG_OP_LOOP_MIN or QOG_OP_LOOP_MAX */
} qog_syntax_kind;

typedef struct qog_syntax qog_syntax;
typedef QOG_GROWING(const qog_syntax *) qog_syntaxes;

/* `name`, `name in first..last`, or in a declaration just an axis's length. */
typedef struct qog_binder {
    const char *name;
    qog_place place;
    const qog_syntax *first, *last;
    const qog_syntax *length;
} qog_binder;

typedef struct qog_binders {
    QOG_GROWING(qog_binder) list;
    const qog_syntax *where;
} qog_binders;

struct qog_syntax {
    qog_syntax_kind kind;
    qog_place place;
    const char *text; /* of a name, a function or a number */
    qog_op op;
    bool reversed; /* > or >=: `op` applies to the parts in the other order */
    qog_syntaxes parts;
    qog_binders binders;
};

typedef enum qog_statement_kind {
    QOG_STATEMENT_PARAM,
    QOG_STATEMENT_DATA,
    QOG_STATEMENT_LET,
    QOG_STATEMENT_VARIABLE,
    QOG_STATEMENT_OBJECTIVE,
    QOG_STATEMENT_CONSTRAINT,
    QOG_STATEMENT_FIX,
    QOG_STATEMENT_REQUIRE
} qog_statement_kind;

typedef struct qog_statement {
    qog_statement_kind kind;
    qog_place place;
    const char *name;
    qog_binders binders;      /* axes, or the indices after `for` */
    const qog_syntax *value;  /* a default, a definition, the objective or the comparison */
    const qog_syntax *target; /* of `fix` */
    const char *complaint;    /* of `require`, in its quotes */
    qog_variable_kind variable;
    qog_encoding encoding;
    const qog_syntax *low, *high;
    qog_sense sense;
    bool soft;
    const qog_syntax *weight, *resolution;
} qog_statement;

typedef QOG_GROWING(qog_statement) qog_statements;

qog_statements qog_script_parse(qog_scope *s, qog_script *script);

static inline bool qog_syntax_is_name(const qog_syntax *node) {
    return node->kind == QOG_SYNTAX_NAME && !node->parts.count;
}

/* The parser's state, which its two files share. */
typedef struct qog_parser {
    qog_scope *scope;
    qog_script *script;
    const qog_token *next;
    int depth;
    bool in_constraint; /* and outside brackets, where a comparison ends an `else` */
} qog_parser;

/* These take a word, or a name that is a word only in this place, such as `weight`. */
bool qog_parser_sees(const qog_token *token, const char *word);
bool qog_parser_accept(qog_parser *p, const char *word);
void qog_parser_expect(qog_parser *p, const char *word);
const char *qog_parser_name(qog_parser *p, const char *expected);
_Noreturn void qog_parser_fail(qog_parser *p, const char *expected);

const qog_syntax *qog_parse_expression(qog_parser *p);
const qog_syntax *qog_parse_arithmetic(qog_parser *p); /* stops before a comparison */

/* Up to and including `close`. With `axes`, a binder may be a length. */
qog_binders qog_parse_binders(qog_parser *p, const char *close, bool axes);

#endif
