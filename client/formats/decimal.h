/* Decimal numbers from text, quickly, correctly rounded, and the same in every locale. */
#ifndef QOG_FORMATS_DECIMAL_H
#define QOG_FORMATS_DECIMAL_H

#include "span.h"

#include <stdint.h>

typedef struct qog_decimal {
    double real;
    int64_t whole; /* exact, if is_whole */
    bool is_whole;
    bool has_point; /* as it was spelled */
} qog_decimal;

static inline qog_decimal qog_decimal_from_whole(int64_t whole) {
    return (qog_decimal){.real = (double)whole, .whole = whole, .is_whole = true};
}

qog_decimal qog_decimal_from_double(double real);

static inline qog_decimal qog_decimal_negate(qog_decimal number) {
    return number.is_whole && number.whole != INT64_MIN ? qog_decimal_from_whole(-number.whole)
                                                        : (qog_decimal){.real = -number.real};
}

/* Reads all of `span` as a finite number in C's spelling, such as -12, .5 or 1.5E+3. */
bool qog_decimal_parse(qog_span span, qog_decimal *number);

/* Reads such a number from the start of a text, and returns its end, or NULL. */
const char *qog_decimal_take(const char *text, const char *end, qog_decimal *number);

/* A number as a spreadsheet shows it, with a decimal comma or groups of thousands. */
typedef struct qog_spelling {
    bool valid;
    bool ambiguous; /* as 1,234 and 1.234 are; `number` then takes the mark for a decimal one */
    char mark;      /* the decimal mark that it has or implies, or 0 */
    qog_decimal number;
} qog_spelling;

qog_spelling qog_decimal_respell(qog_span span);

/* Whether it is meant as a number, if perhaps an unusable one such as NaN, #N/A or 5%. */
bool qog_decimal_is_meant(qog_span span);

#endif
