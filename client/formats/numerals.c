/* The tokenizer's numbers: a field as a number, by the decimal mark of its file. */
#include "scanner.h"

#include "fail.h"

#include <inttypes.h>
#include <math.h>

/* 1,234 is either of two numbers, and the rest of the file has to say which. */
static qog_status settle(qog_scanner *scanner, qog_span field, qog_spelling *spelling) {
    if (scanner->mark && scanner->mark != spelling->mark) {
        spelling->number = qog_decimal_from_double(round(spelling->number.real * 1000));
        if (!scanner->doubted)
            qog_scan_note(scanner, QOG_NOTICE,
                          "reading '%.*s' as %" PRId64 ", since the file's decimal mark is '%c'",
                          QOG_SPAN(field), spelling->number.whole, scanner->mark);
        scanner->doubted = true;
    } else if (!scanner->mark && spelling->mark == ',' && scanner->separator != ';') {
        return QOG_SCAN_FAIL(scanner,
                             "the comma in '%.*s' may mark decimals or thousands; write the "
                             "number with a decimal point and no grouping",
                             QOG_SPAN(field));
    } else if (!scanner->mark && !scanner->doubted) {
        qog_scan_note(scanner, QOG_WARNING,
                      "reading the '%c' in '%.*s' as a decimal mark; if it groups thousands, "
                      "save the file without grouping",
                      spelling->mark, QOG_SPAN(field));
        scanner->doubted = true;
    }
    if (!scanner->mark)
        scanner->mark = spelling->mark;
    return QOG_OK;
}

static qog_status convert_slowly(qog_scanner *scanner, qog_span field, qog_decimal *number) {
    qog_spelling spelling = qog_decimal_respell(field);
    if (!field.length)
        return QOG_SCAN_FAIL(scanner, "a cell is empty; put a number in it");
    if (!spelling.valid)
        return QOG_SCAN_FAIL(scanner, "'%.*s' is not a finite number; write a plain decimal",
                             QOG_SPAN(field));
    if (spelling.ambiguous)
        QOG_TRY(settle(scanner, field, &spelling));
    else if (spelling.mark && scanner->mark && spelling.mark != scanner->mark)
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' has '%c' for its decimal mark, but other numbers have '%c'; "
                             "use one mark, and no grouping",
                             QOG_SPAN(field), spelling.mark, scanner->mark);
    else if (spelling.mark)
        scanner->mark = spelling.mark;
    *number = spelling.number;
    return QOG_OK;
}

qog_status qog_scan_convert(qog_scanner *scanner, qog_span field, qog_decimal *number) {
    if (!qog_decimal_parse(field, number))
        return convert_slowly(scanner, field, number);
    if (!number->has_point || scanner->mark == '.')
        return QOG_OK;
    if (scanner->mark || scanner->separator == ';')
        return convert_slowly(scanner, field, number);
    scanner->mark = '.';
    return QOG_OK;
}

/* Nearly every field is a plain number, and then one pass over it is enough. */
static bool take_plain_number(qog_scanner *scanner, qog_span *field, qog_decimal *number) {
    const char *at = scanner->at;
    const char *end = scanner->end;
    const char *stop = at ? qog_decimal_take(at, end, number) : NULL;
    if (!stop || (stop < end && *stop != scanner->separator) ||
        (number->has_point && scanner->mark != '.'))
        return false;
    *field = qog_span_between(at, stop);
    scanner->at = stop < end ? stop + 1 : NULL;
    return true;
}

static qog_status take_number(qog_scanner *scanner, const char *what, qog_span *field,
                              qog_decimal *number) {
    if (take_plain_number(scanner, field, number))
        return QOG_OK;
    if (!qog_scan_field(scanner, field) || !field->length)
        return QOG_SCAN_FAIL(scanner, "%s is missing; complete the line", what);
    return qog_scan_convert(scanner, *field, number);
}

typedef struct numeral {
    uint64_t digits; /* wrapped, if there are more than 19 */
    int length;
} numeral;

/* Appends up to eight digits from `at`, and returns how many. */
static inline int append_digits(numeral *read, const char *at) {
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word = qog_digits_load(at);
    int count = qog_digits_count(word);
    read->digits = read->digits * powers[count] + qog_digits_join(word, count);
    read->length += count;
    return count;
}

/* Takes an exponent of one or two digits, if one starts at `at`, and returns its end. */
static inline const char *take_short_exponent(const char *at, int64_t *exponent) {
    int shrinks = at[1] == '-';
    int sign = shrinks | (at[1] == '+');
    unsigned first = (unsigned char)at[1 + sign] - '0', second = (unsigned char)at[2 + sign] - '0';
    int present = -(((*at | 0x20) == 'e') & (first < 10)), two = second < 10;
    int size = (int)(first + ((9 * first + second) & -(unsigned)two));
    *exponent = ((size ^ -shrinks) + shrinks) & present;
    return at + ((2 + sign + two) & present);
}

/* Takes a field such as -1.25 or 1.25e-3, where that gives it exactly. Lengths, signs and exponents
 * vary from row to row, so it avoids branching on them. */
static bool take_fraction(qog_scanner *scanner, qog_decimal *number) {
    static const double signs[] = {1, -1};
    bool negative = *scanner->at == '-';
    const char *point = scanner->at + negative + 1;
    numeral read = {(unsigned char)point[-1] - (uint64_t)'0', 1};
    if (read.digits > 9)
        return false;
    if (*point != '.')
        point += append_digits(&read, point);
    if (*point != '.')
        return false;
    int places = append_digits(&read, point + 1);
    if (places == 8) {
        places += append_digits(&read, point + 9);
        if (qog_is_digit(point[1 + places]))
            places += append_digits(&read, point + 17);
    }
    if (!places || read.length > 19)
        return false;
    int64_t exponent;
    const char *stop = take_short_exponent(point + 1 + places, &exponent);
    exponent -= places;
    double real;
    if (stop > scanner->end || (stop < scanner->end && *stop != scanner->separator) ||
        !qog_decimal_scale(read.digits, exponent, &real) || real >= 0x1p53) /* which may be whole */
        return false;
    /* Field by field, since a copy of the whole would wait for these stores. */
    number->real = signs[negative] * real + 0.0;
    number->whole = (int64_t)number->real;
    number->is_whole = (double)number->whole == number->real;
    scanner->at = stop < scanner->end ? stop + 1 : NULL;
    return true;
}

qog_status qog_scan_any_number(qog_scanner *scanner, const char *what, qog_decimal *number) {
    if (scanner->at && scanner->mark == '.' && take_fraction(scanner, number))
        return QOG_OK;
    qog_span field;
    return take_number(scanner, what, &field, number);
}

qog_status qog_scan_any_whole(qog_scanner *scanner, const char *what, int64_t least, int64_t most,
                              int64_t *value) {
    qog_span field;
    qog_decimal number;
    QOG_TRY(take_number(scanner, what, &field, &number));
    if (!number.is_whole || number.whole < least || number.whole > most)
        return QOG_SCAN_FAIL(scanner,
                             "%s is %.*s; it must be a whole number from %" PRId64 " to %" PRId64,
                             what, QOG_SPAN(field), least, most);
    *value = number.whole;
    return QOG_OK;
}
