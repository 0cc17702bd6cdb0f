/* Decimal numbers from text, quickly, correctly rounded, and the same in every locale. */
#include "decimal.h"

#include "fail.h"
#include "number.h"

#include <stdlib.h>

enum { LONGEST = 400, MOST_DIGITS = 19 };

/* The first 64 bits of a power of five, and of its reciprocal, cut off rather than rounded. */
typedef struct power {
    uint64_t up, down;
    int bits; /* of the power itself */
} power;

#define BITS(five) (64 - __builtin_clzll(five))
#define POWER(five)                                                                                \
    {                                                                                              \
        (uint64_t)(five) << (64 - BITS(five)),                                                     \
            (uint64_t)(((unsigned __int128)1 << (63 + BITS(five))) / (uint64_t)(five)), BITS(five) \
    }
#define THREE_POWERS(five) POWER(five), POWER(5 * (five)), POWER(25 * (five))
#define NINE_POWERS(five) \
    THREE_POWERS(five), THREE_POWERS(125 * (five)), THREE_POWERS(15625 * (five))

static const power fives[] = {NINE_POWERS(1ULL), NINE_POWERS(1953125ULL),
                              NINE_POWERS(3814697265625ULL), POWER(7450580596923828125ULL)};

/* The product's first word is short by less than 2, so it settles the rounding unless it lies at
 * the half-way point between two doubles, or just under it. */
static bool scale_widely(uint64_t digits, int exponent, double *real) {
    const power *five = &fives[abs(exponent)];
    int lead = __builtin_clzll(digits);
    uint64_t factor = exponent < 0 ? five->down : five->up;
    uint64_t word = (uint64_t)((unsigned __int128)(digits << lead) * factor >> 64);
    int dropped = 10 + (int)(word >> 63);
    uint64_t half = 1ULL << (dropped - 1);
    uint64_t rest = word & (2 * half - 1);
    int scale = dropped - lead + exponent + (exponent < 0 ? 1 - five->bits : five->bits);
    uint64_t bits = ((uint64_t)(scale + 1074) << 52) + (word >> dropped) + (rest > half);
    memcpy(real, &bits, sizeof bits);
    return half - rest > 1;
}

bool qog_decimal_scale(uint64_t digits, int64_t exponent, double *real) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    size_t size = (size_t)llabs(exponent);
    /* This would be exact up to 2^53, but full doubles print with digits on either side of that,
     * and a branch there could not be predicted. */
    if (digits <= 1ULL << 40 && size < QOG_COUNT(tens)) {
        *real = exponent < 0 ? (double)digits / tens[size] : (double)digits * tens[size];
        return true;
    }
    return digits && size < QOG_COUNT(fives) && scale_widely(digits, (int)exponent, real);
}

static bool parse_slowly(qog_span span, qog_decimal *number) {
    char text[LONGEST + 1];
    qog_number parsed;
    if (span.length > LONGEST)
        return false;
    memcpy(text, span.text, span.length);
    text[span.length] = '\0';
    if (!qog_number_parse(text, &parsed))
        return false;
    *number = parsed.whole ? qog_decimal_from_whole((int64_t)qog_number_whole(&parsed))
                           : (qog_decimal){.real = parsed.value};
    return true;
}

/* `count` leaves out leading zeros. Past MOST_DIGITS, `digits` has wrapped. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *digits,
                                      int64_t *count) {
    while (!*count && at < end && *at == '0')
        at++;
    const char *start = at;
    uint64_t value = *digits;
    for (; end - at >= 8 && qog_digits_count(qog_digits_load(at)) == 8; at += 8)
        value = value * 100000000 + qog_digits_join(qog_digits_load(at), 8);
    for (; at < end && qog_is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *digits = value;
    *count += at - start;
    return at;
}

static const char *take_sign(const char *at, const char *end, bool *negative) {
    *negative = at < end && *at == '-';
    return at + (at < end && (*at == '-' || *at == '+'));
}

/* Adds the exponent that starts at `at`, if one does, and returns its end. */
static const char *take_exponent(const char *at, const char *end, int64_t *exponent) {
    bool negative;
    uint64_t size = 0;
    int64_t count = 0;
    if (at == end || qog_to_lower(*at) != 'e')
        return at;
    const char *first = take_sign(at + 1, end, &negative);
    const char *stop = take_digits(first, end, &size, &count);
    *exponent += (negative ? -1 : 1) * (count > 15 ? INT64_MAX / 2 : (int64_t)size);
    return stop == first ? at : stop;
}

const char *qog_decimal_take(const char *text, const char *end, qog_decimal *number) {
    bool negative;
    uint64_t digits = 0;
    int64_t count = 0;
    int64_t exponent = 0;
    const char *start = take_sign(text, end, &negative);
    const char *at = take_digits(start, end, &digits, &count);
    bool has_point = at < end && *at == '.';
    if (has_point) {
        const char *fraction = at + 1;
        at = take_digits(fraction, end, &digits, &count);
        exponent = fraction - at;
    }
    if (at - start == has_point)
        return NULL;
    at = take_exponent(at, end, &exponent);
    while (count <= MOST_DIGITS && digits > 1ULL << 53 && exponent < 0 && digits % 10 == 0) {
        digits /= 10;
        exponent++;
    }
    double real;
    if (count <= MOST_DIGITS && exponent == 0 && digits <= INT64_MAX)
        *number = qog_decimal_from_whole(negative ? -(int64_t)digits : (int64_t)digits);
    else if (count <= MOST_DIGITS && qog_decimal_scale(digits, exponent, &real))
        *number = qog_decimal_from_double(negative ? -real : real);
    else if (!parse_slowly(qog_span_between(text, at), number))
        return NULL;
    number->has_point = has_point;
    return at;
}

bool qog_decimal_parse(qog_span span, qog_decimal *number) {
    return span.length &&
           qog_decimal_take(span.text, span.text + span.length, number) == span.text + span.length;
}

/* Copies the span with typographic signs and spaces in their ASCII forms. */
static bool to_ascii(qog_span span, char text[LONGEST + 1]) {
    static const char *const forms[][2] = {{"\xe2\x88\x92", "-"}, {"\xe2\x80\x93", "-"},
                                           {"\xc2\xa0", " "},     {"\xe2\x80\xaf", " "},
                                           {"\xe2\x80\x89", " "}, {"\xe2\x80\x99", "'"}};
    if (span.length > LONGEST)
        return false;
    for (size_t at = 0; at < span.length; text++) {
        size_t step = 1;
        *text = span.text[at];
        for (size_t k = 0; (*text & 0x80) && k < sizeof forms / sizeof forms[0]; k++) {
            size_t length = strlen(forms[k][0]);
            if (length <= span.length - at && memcmp(span.text + at, forms[k][0], length) == 0) {
                *text = *forms[k][1];
                step = length;
            }
        }
        at += step;
    }
    *text = '\0';
    return true;
}

/* The number of marks in a start such as 12,345,678, or 0 if the text starts otherwise. */
static size_t count_groups(const char *text, size_t lead) {
    size_t groups = 0;
    if (lead < 1 || lead > 3 || *text == '0' || !qog_is_among(text[lead], ",.' "))
        return 0;
    for (const char *at = text + lead; *at == text[lead] && strspn(at + 1, "0123456789") == 3;
         at += 4)
        groups++;
    return groups;
}

qog_spelling qog_decimal_respell(qog_span span) {
    qog_spelling spelling = {0};
    char text[LONGEST + 1] = "";
    if (!to_ascii(qog_span_trim(span), text))
        return spelling;
    char *digits = text + qog_is_among(*text, "+-");
    size_t lead = strspn(digits, "0123456789");
    size_t groups = count_groups(digits, lead);
    char group = digits[lead];
    char after = digits[lead + 4 * groups];
    if (groups == 1 && qog_is_among(group, ",.") && !qog_is_among(after, ",.")) {
        spelling.ambiguous = !after;
        groups = 0;
    }
    if (groups && after == group)
        return spelling;
    if (groups && qog_is_among(group, ",."))
        spelling.mark = group == ',' ? '.' : ',';
    for (char *at = digits + lead; groups; groups--, at += 3)
        memmove(at, at + 1, strlen(at));
    char *mark = strpbrk(digits, ",.");
    if (mark) {
        spelling.mark = *mark;
        *mark = '.';
    }
    spelling.valid = qog_decimal_parse(qog_span_of(text), &spelling.number);
    return spelling;
}

static bool is_unit(char c) {
    return qog_is_among(c, "$%() \xe2\x82\xac\xc2\xa3\xa5\xa0"); /* euro, pound and yen signs too */
}

bool qog_decimal_is_meant(qog_span span) {
    qog_decimal number;
    if (qog_decimal_parse(span, &number) || qog_decimal_respell(span).valid)
        return true;
    while (span.length && (is_unit(*span.text) || qog_is_among(*span.text, "+-"))) {
        span.text++;
        span.length--;
    }
    while (span.length && is_unit(span.text[span.length - 1]))
        span.length--;
    return qog_decimal_respell(span).valid ||
           qog_span_is_among(span, "nan inf infinity na n/a null #n/a #div/0! #value! #ref! #num!");
}
