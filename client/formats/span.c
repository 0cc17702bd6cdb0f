/* A piece of text that lies in someone else's buffer. */
#include "span.h"

static void advance(qog_span *span, size_t bytes) {
    span->text += bytes;
    span->length -= bytes;
}

static void skip_blanks(qog_span *span) {
    while (span->length && qog_is_blank(*span->text))
        advance(span, 1);
}

qog_span qog_span_trim(qog_span span) {
    for (skip_blanks(&span); span.length >= 2 && memcmp(span.text, "\xc2\xa0", 2) == 0;
         skip_blanks(&span))
        advance(&span, 2);
    for (;;) {
        if (span.length && qog_is_blank(span.text[span.length - 1]))
            span.length--;
        else if (span.length >= 2 && memcmp(span.text + span.length - 2, "\xc2\xa0", 2) == 0)
            span.length -= 2;
        else
            return span;
    }
}

bool qog_span_matches(qog_span a, qog_span b) {
    if (a.length != b.length)
        return false;
    for (size_t k = 0; k < a.length; k++) {
        if (qog_to_lower(a.text[k]) != qog_to_lower(b.text[k]))
            return false;
    }
    return true;
}

bool qog_span_is_among(qog_span span, const char *words) {
    while (*words) {
        const char *end = strchrnul(words, ' ');
        if (qog_span_matches(span, qog_span_between(words, end)))
            return true;
        words = *end ? end + 1 : end;
    }
    return false;
}

qog_span qog_span_take_word(qog_span *rest) {
    skip_blanks(rest);
    const char *start = rest->text;
    while (rest->length &&
           (qog_is_letter(*rest->text) || qog_is_digit(*rest->text) || *rest->text == '_'))
        advance(rest, 1);
    return qog_span_between(start, rest->text);
}

bool qog_span_take(qog_span *rest, char symbol) {
    skip_blanks(rest);
    if (!rest->length || *rest->text != symbol)
        return false;
    advance(rest, 1);
    return true;
}
