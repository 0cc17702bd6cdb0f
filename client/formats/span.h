/* A piece of text that lies in someone else's buffer. */
#ifndef QOG_FORMATS_SPAN_H
#define QOG_FORMATS_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct qog_span {
    const char *text;
    size_t length;
    bool quoted; /* it stood in double quotes, so "" in it means one */
} qog_span;

/* The arguments for "%.*s", cut to a length that suits a message. */
#define QOG_SPAN(span) (int)((span).length < 48 ? (span).length : 48), (span).text

/* These ignore the locale, which those of <ctype.h> do not. */
static inline bool qog_is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool qog_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char qog_to_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool qog_is_letter(char c) {
    return qog_to_lower(c) >= 'a' && qog_to_lower(c) <= 'z';
}

static inline bool qog_is_among(char c, const char *set) {
    return c && strchr(set, c);
}

static inline qog_span qog_span_between(const char *start, const char *end) {
    return (qog_span){start, (size_t)(end - start), false};
}

static inline qog_span qog_span_of(const char *string) {
    return (qog_span){string, strlen(string), false};
}

/* Drops blanks and no-break spaces from both ends. */
qog_span qog_span_trim(qog_span span);

/* These two ignore the case of ASCII letters. `words` is a list such as "from to". */
bool qog_span_matches(qog_span a, qog_span b);
bool qog_span_is_among(qog_span span, const char *words);

/* Takes the run of letters, digits and underscores that follows any blanks. It may be empty. */
qog_span qog_span_take_word(qog_span *rest);

/* Takes `symbol` if it is what follows any blanks. */
bool qog_span_take(qog_span *rest, char symbol);

#endif
