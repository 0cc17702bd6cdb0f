/* The tokenizer's rows, fields and numbers. */
#include "scanner.h"

#include "fail.h"

#include <inttypes.h>
#include <math.h>

/* The quote that closes the field whose text starts at `at`, or NULL. */
static const char *find_closing_quote(const char *at, const char *end) {
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
        at += 2;
    return at;
}

static bool pads(const qog_scanner *scanner, char c) {
    return c == ' ' || (c == '\t' && scanner->separator != '\t');
}

static const char *find_field_end(const qog_scanner *scanner, const char *at) {
    const char *end = scanner->end;
    char separator = scanner->separator;
    char other = (char)(separator == ' ' ? '\t' : separator);
    while (at < end && *at != separator && *at != other)
        at++;
    return at;
}

bool qog_scan_field(qog_scanner *scanner, qog_span *field) {
    const char *at = scanner->at;
    const char *end = scanner->end;
    if (!at)
        return false;
    while (at < end && pads(scanner, *at))
        at++;
    const char *quote = at < end && *at == '"' ? find_closing_quote(at + 1, end) : NULL;
    const char *stop = find_field_end(scanner, quote ? quote : at);
    *field = qog_span_between(at, stop);
    if (field->length && (!qog_is_digit(*at) || !qog_is_digit(stop[-1])))
        *field = qog_span_trim(*field);
    if (quote && field->text + field->length == quote + 1) {
        *field = qog_span_trim(qog_span_between(at + 1, quote));
        field->quoted = true;
    }
    scanner->at = stop < end ? stop + 1 : NULL;
    return true;
}

/* Whether a field's quote is still open at the end of the line. */
static bool ends_in_quotes(const qog_scanner *scanner) {
    for (const char *at = scanner->at; at < scanner->end; at++) {
        while (at < scanner->end && pads(scanner, *at))
            at++;
        if (at < scanner->end && *at == '"' && !(at = find_closing_quote(at + 1, scanner->end)))
            return true;
        at = find_field_end(scanner, at);
    }
    return false;
}

static bool is_comment(const qog_scanner *scanner, qog_span line) {
    char first = *line.text;
    char second = (char)(line.length > 1 ? line.text[1] : ' ');
    if (qog_is_digit(first))
        return false;
    if (first == '#' && (second == ' ' || second == '#'))
        return true;
    size_t word = 0;
    while (first == '#' && word < line.length && !qog_is_among(line.text[word], " \t,;|"))
        word++;
    if (first == '#' && qog_decimal_is_meant(qog_span_between(line.text, line.text + word)))
        return false;                                         /* a spreadsheet's #N/A or #DIV/0! */
    if (line.length >= 3 && memcmp(line.text, "```", 3) == 0) /* pasted from Markdown */
        return true;
    if (line.length == 5 && memcmp(line.text, "sep=", 4) == 0) /* a hint for Excel */
        return true;
    return qog_is_among(qog_to_lower(first), scanner->comments);
}

static void remember_comment(qog_scanner *scanner, qog_span line) {
    if (scanner->separator == ' ' || !qog_is_digit(line.text[line.length - 1]))
        return;
    scanner->comment_line = scanner->line;
    scanner->comment_fields = 1;
    for (size_t k = 0; k < line.length; k++)
        scanner->comment_fields += line.text[k] == scanner->separator;
}

static void drop_empty_last_fields(qog_scanner *scanner) {
    const char *start = scanner->at;
    const char *end = scanner->end;
    char separator = scanner->separator;
    while (end > start) {
        if (qog_is_blank(end[-1]) || end[-1] == separator || end[-1] == '\x1a')
            end--;
        else if (end[-1] == '"' && end - start >= 2 && end[-2] == '"' &&
                 (end - start == 2 || end[-3] == separator))
            end -= 2;
        else
            break;
    }
    scanner->end = end;
}

bool qog_scan_row(qog_scanner *scanner) {
    enum { MOST_LINES_IN_A_ROW = 100 };
    while (qog_scan_any_line(scanner)) {
        qog_span line = qog_scan_rest(scanner);
        if (scanner->separator == ' ' && qog_is_digit(*line.text) && qog_is_digit(scanner->end[-1]))
            return true;
        if (line.length && !qog_is_digit(*line.text))
            line = qog_span_trim(line);
        if (!line.length)
            continue;
        if (is_comment(scanner, line)) {
            remember_comment(scanner, line);
            continue;
        }
        if (scanner->separator != ' ' && memchr(line.text, '"', line.length)) {
            for (int lines = 1; lines < MOST_LINES_IN_A_ROW && ends_in_quotes(scanner); lines++) {
                if (!qog_scan_extend_line(scanner))
                    break;
            }
        }
        if (!scanner->at)
            return false;
        drop_empty_last_fields(scanner);
        if (scanner->at < scanner->end)
            return true;
    }
    return false;
}

static bool is_heading(qog_scanner *scanner) {
    const char *start = scanner->at;
    qog_span first = {0};
    qog_scan_field(scanner, &first);
    int64_t numbers = 0;
    int64_t words = 0;
    for (qog_span field; !qog_decimal_is_meant(first) && qog_scan_field(scanner, &field);)
        ++*(qog_decimal_is_meant(field) ? &numbers : &words);
    scanner->at = start;
    if (qog_decimal_is_meant(first) || (!words && numbers >= (first.length ? 2 : 1)))
        return false;
    if (numbers)
        qog_scan_note(scanner, QOG_NOTICE, "taking '%.*s' for a title",
                      QOG_SPAN(qog_scan_rest(scanner)));
    return true;
}

bool qog_scan_row_of_numbers(qog_scanner *scanner) {
    while (qog_scan_row(scanner)) {
        if (!is_heading(scanner))
            return true;
    }
    return false;
}

/* Three fields, of which the last is a number. */
static bool looks_like_entry(qog_scanner *scanner) {
    const char *start = scanner->at;
    int count = 0;
    qog_span last = {0};
    for (qog_span field; count <= 3 && qog_scan_field(scanner, &field); count++)
        last = field;
    scanner->at = start;
    return count == 3 && qog_decimal_is_meant(last);
}

bool qog_scan_first_entry(qog_scanner *scanner, int64_t header_line) {
    while (qog_scan_row(scanner)) {
        if ((scanner->line > header_line && looks_like_entry(scanner)) || !is_heading(scanner))
            return true;
    }
    return false;
}

void qog_scan_expect_numbers(qog_scanner *scanner, const char *comments) {
    scanner->comments = comments;
    if (scanner->separator == '\t')
        scanner->separator = ' ';
}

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

qog_status qog_scan_any_end(qog_scanner *scanner, const char *form) {
    qog_span field;
    if (qog_scan_field(scanner, &field) && !(field.length && *field.text == '#'))
        return QOG_SCAN_FAIL(scanner, "the line goes on with '%.*s'; it should be '%s'",
                             QOG_SPAN(field), form);
    return QOG_OK;
}

qog_status qog_scan_fail_count(qog_scanner *scanner, const char *things, int64_t counted,
                               int64_t found) {
    return QOG_SCAN_FAIL(scanner,
                         "the header counts %" PRId64 " %s, but the file has %" PRId64
                         "; get a whole copy, or correct the header",
                         counted, things, found);
}
