/* Decimal numbers from text, quickly, correctly rounded, and the same in every locale. */
#ifndef QOG_FORMATS_DECIMAL_H
#define QOG_FORMATS_DECIMAL_H

#include "span.h"

#include <endian.h>
#include <math.h>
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

static inline qog_decimal qog_decimal_from_double(double real) {
    if (fabs(real) < 0x1p63 && real == (double)(int64_t)real)
        return qog_decimal_from_whole((int64_t)real);
    return (qog_decimal){.real = real};
}

/* Eight bytes at once, the first lowest, with each digit turned into its value. */
static inline uint64_t qog_digits_load(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word) ^ 0x3030303030303030U;
}

/* How many of them, from the first on, are digits. */
static inline int qog_digits_count(uint64_t word) {
    uint64_t others = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
    return others ? __builtin_ctzll(others) / 8 : 8;
}

/* The number that the first `count` spell, from 0 to 8. It joins them into pairs, then fours. */
static inline uint64_t qog_digits_join(uint64_t word, int count) {
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ffU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffffU;
    return word * (10000ULL << 32 | 1) >> 32;
}

/* digits * 10^exponent, correctly rounded, if there is a quick way to it. */
bool qog_decimal_scale(uint64_t digits, int64_t exponent, double *real);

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
