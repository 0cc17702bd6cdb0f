/* From a model's text to tokens. */
#include "syntax.h"

#include "utf8.h"

#include <string.h>

/* These start a statement, however their line is indented. */
static const char *const openers[] = {"param",    "data",     "let",      "binary",
                                      "spin",     "integer",  "minimize", "maximize",
                                      "minimise", "maximise", "fix",      "require"};
static const char *const keywords[] = {"for",  "sum",  "where", "in", "if",
                                       "then", "else", "and",   "or", "not"};

/* Longer ones come first. The last few are how a formula pasted from a paper spells them. */
static const struct {
    const char *spelling, *word;
} symbols[] = {
    {"..", ".."},    {"==", "=="},    {"!=", "!="},     {"<=", "<="},     {">=", ">="},
    {"//", "//"},    {"**", "^"},     {"<", "<"},       {">", ">"},       {"=", "="},
    {"+", "+"},      {"-", "-"},      {"*", "*"},       {"/", "/"},       {"%", "%"},
    {"^", "^"},      {"(", "("},      {")", ")"},       {"[", "["},       {"]", "]"},
    {",", ","},      {":", ":"},      {"\u2264", "<="}, {"\u2265", ">="}, {"\u2260", "!="},
    {"\u2212", "-"}, {"\u00d7", "*"}, {"\u00b7", "*"},  {"\u22c5", "*"}};

static const char *const spaces[] = {" ", "\t", "\f", "\u00a0", "\ufeff"};

typedef struct lexer {
    qog_scope *scope;
    qog_script *script;
    const char *next;
    QOG_GROWING(qog_token) tokens;
    QOG_GROWING(qog_place) brackets; /* that are open */
    size_t indent;                   /* of the statement's first line */
} lexer;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t space_at(const char *text) {
    for (size_t k = 0; k < QOG_COUNT(spaces); k++)
        if (starts_with(text, spaces[k]))
            return strlen(spaces[k]);
    return 0;
}

static int symbol_at(const char *text) {
    for (int k = 0; k < (int)QOG_COUNT(symbols); k++)
        if (*text == *symbols[k].spelling && starts_with(text, symbols[k].spelling))
            return k;
    return -1;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The bytes of the letter at `text`, or 0. Letters of other alphabets count, such as Greek ones. */
static size_t letter_at(const char *text) {
    if ((unsigned char)*text < 0x80)
        return *text == '_' || ((*text | 32) >= 'a' && (*text | 32) <= 'z');
    uint32_t code = 0;
    size_t length = qog_utf8_decode(text, &code);
    bool sign =
        code < 0xc0 || (code >= 0x2000 && code < 0x2070) || (code >= 0x2190 && code < 0x2c00);
    return sign || space_at(text) || symbol_at(text) >= 0 ? 0 : length;
}

static size_t name_at(const char *text) {
    size_t length = letter_at(text);
    while (length && (letter_at(text + length) || is_digit(text[length])))
        length += is_digit(text[length]) ? 1 : letter_at(text + length);
    return length;
}

static size_t number_at(const char *text) {
    static const char digits[] = "0123456789";
    size_t length = strspn(text, digits);
    if (text[length] == '.' && text[length + 1] != '.' && (length || is_digit(text[1])))
        length += 1 + strspn(text + length + 1, digits);
    if (!length || (text[length] | 32) != 'e')
        return length;
    size_t sign = text[length + 1] == '+' || text[length + 1] == '-';
    size_t exponent = strspn(text + length + 1 + sign, digits);
    return length + (exponent ? 1 + sign + exponent : 0);
}

static bool is_among(const char *const *words, size_t count, const char *text, size_t length) {
    for (size_t k = 0; k < count; k++)
        if (strlen(words[k]) == length && starts_with(text, words[k]))
            return true;
    return false;
}

static void add(lexer *l, qog_token_kind kind, const char *text, size_t length) {
    text = text ? text : qog_name_intern(l->scope, &l->script->names, l->next, length);
    QOG_PUSH(l->scope, &l->tokens, ((qog_token){kind, text, l->next}));
    l->next += length;
}

static void end_statement(lexer *l, qog_place place) {
    if (l->brackets.count)
        qog_script_fail(l->scope, l->script, l->brackets.items[l->brackets.count - 1], QOG_INVALID,
                        "this bracket is never closed; close it");
    if (l->tokens.count)
        QOG_PUSH(l->scope, &l->tokens, ((qog_token){QOG_TOKEN_BREAK, "", place}));
}

/* Passes spaces, comments and line ends, and ends the statement if the next token starts one. */
static void skip_gap(lexer *l) {
    qog_place end = l->next;
    bool new_line = !l->tokens.count;
    size_t indent = 0;
    for (;;) {
        if (*l->next == '#')
            l->next += strcspn(l->next, "\r\n");
        if (*l->next == '\n' || *l->next == '\r') {
            new_line = true;
            indent = 0;
            l->next++;
        } else if (space_at(l->next)) {
            indent += *l->next == '\t' ? 8 : !starts_with(l->next, "\ufeff");
            l->next += space_at(l->next);
        } else {
            break;
        }
    }
    bool opens = is_among(openers, QOG_COUNT(openers), l->next, name_at(l->next));
    if (!*l->next || !l->tokens.count ||
        (new_line && (opens || (!l->brackets.count && indent <= l->indent)))) {
        end_statement(l, end);
        l->indent = indent;
    }
}

/* The token's text keeps its quotes, so that it can never pass for a word. */
static void add_quoted(lexer *l) {
    size_t length = 1;
    while (l->next[length] != '"') {
        uint32_t code = 0;
        size_t bytes = qog_utf8_decode(l->next + length, &code);
        if (!bytes || qog_utf8_is_control(code))
            qog_script_fail(l->scope, l->script, l->next, QOG_INVALID,
                            "this quote is never closed; close it on its line, after plain text");
        length += bytes;
    }
    add(l, QOG_TOKEN_QUOTE, NULL, length + 1);
}

static void add_token(lexer *l) {
    const char *text = l->next;
    size_t name = name_at(text), number = number_at(text);
    int symbol = symbol_at(text);
    if (name) {
        bool word = is_among(openers, QOG_COUNT(openers), text, name) ||
                    is_among(keywords, QOG_COUNT(keywords), text, name);
        add(l, word ? QOG_TOKEN_WORD : QOG_TOKEN_NAME, NULL, name);
    } else if (number) {
        add(l, QOG_TOKEN_NUMBER, NULL, number);
    } else if (*text == '"') {
        add_quoted(l);
    } else if (symbol >= 0) {
        if (*text == '(' || *text == '[')
            QOG_PUSH(l->scope, &l->brackets, text);
        l->brackets.count -= l->brackets.count && (*text == ')' || *text == ']');
        add(l, QOG_TOKEN_WORD, symbols[symbol].word, strlen(symbols[symbol].spelling));
    } else {
        qog_script_fail(l->scope, l->script, text, QOG_INVALID,
                        "this character has no meaning in a model; expected a name, a number or an "
                        "operator, in UTF-8 text");
    }
}

const qog_token *qog_script_lex(qog_scope *s, qog_script *script) {
    lexer l = {.scope = s, .script = script, .next = script->text};
    for (skip_gap(&l); *l.next; skip_gap(&l))
        add_token(&l);
    add(&l, QOG_TOKEN_END, "", 0);
    return l.tokens.items;
}
