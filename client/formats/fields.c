/* The tokenizer's rows and fields. */
#include "scanner.h"

#include "fail.h"

#include <inttypes.h>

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
