/* Looks at a text's first lines, to tell how it was saved and what it holds. */
#include "scanner.h"

enum { LOOKED_ROWS = 32, LOOKED_LINES = 1000, LOOKED_BYTES = 4096 };

static const char separators[] = ";\t|, ";

/* The separator that one line suggests, or 0. */
static char suggest_separator(qog_span line) {
    bool seen[sizeof separators] = {false};
    bool quoted = false;
    bool numeric = true; /* so far it could be "1,5 2,5": blanks between decimal commas */
    for (size_t k = 0; k < line.length && k < LOOKED_BYTES; k++) {
        char c = line.text[k];
        char before = (char)(k ? line.text[k - 1] : ' ');
        quoted ^= c == '"';
        if (quoted || (qog_is_blank(c) && qog_is_among(before, ",;|")))
            continue;
        if (qog_is_among(c, separators))
            seen[strchr(separators, c) - separators] = true;
        if (c == ',')
            numeric &=
                qog_is_digit(before) && k + 1 < line.length && qog_is_digit(line.text[k + 1]);
        else
            numeric &= qog_is_among(c, "0123456789+-eE ");
    }
    for (size_t k = 0; separators[k]; k++) {
        if (seen[k] && !(separators[k] == ',' && numeric && seen[k + 1]))
            return separators[k];
    }
    return 0;
}

static char elect_separator(qog_scanner *scanner) {
    int votes[sizeof separators] = {0};
    char elected = ' ';
    int most = 0;
    for (int rows = 0; rows < LOOKED_ROWS && qog_scan_row(scanner);) {
        qog_span line = qog_span_trim(qog_scan_rest(scanner));
        if (line.length < 2 || *line.text == '%' || memcmp(line.text, "c ", 2) == 0)
            continue;
        rows++;
        char suggested = suggest_separator(line);
        if (!suggested)
            continue;
        /* A title has its say too, but a line that ends in a digit is more likely to be data. */
        int *count = &votes[strchr(separators, suggested) - separators];
        *count += qog_is_digit(line.text[line.length - 1]) ? 3 : 1;
        if (*count >= most) {
            most = *count;
            elected = suggested;
        }
    }
    return elected;
}

/* The decimal mark of the first number that leaves no doubt of it, in a row that ends in one. */
static char find_mark(qog_scanner *scanner) {
    for (int rows = 0; rows < LOOKED_ROWS && qog_scan_row(scanner); rows++) {
        qog_span field;
        char mark = 0;
        if (qog_is_among(*scanner->at, "c%") && scanner->separator == ' ')
            continue;
        for (int fields = 0; !mark && fields < 256 && qog_scan_field(scanner, &field); fields++) {
            qog_spelling spelling = qog_decimal_respell(field);
            if (spelling.valid && !spelling.ambiguous)
                mark = spelling.mark;
        }
        if (mark && qog_is_among(scanner->end[-1], "0123456789\""))
            return mark;
    }
    return 0;
}

void qog_scan_sniff(qog_scanner *scanner) {
    qog_hold hold = qog_scan_hold(scanner);
    scanner->separator = elect_separator(scanner);
    qog_scan_rewind(scanner, hold);
    hold = qog_scan_hold(scanner);
    scanner->mark = find_mark(scanner);
    qog_scan_rewind(scanner, hold);
}

qog_outline qog_scan_outline(qog_scanner *scanner) {
    qog_outline outline = {0};
    qog_hold hold = qog_scan_hold(scanner);
    char separator = scanner->separator;
    const char *comments = scanner->comments;
    qog_scan_expect_numbers(scanner, "#%");
    for (int rows = 0, found = 0; rows < LOOKED_ROWS && found < 3 && qog_scan_row(scanner);
         rows++) {
        int64_t length = 0;
        int64_t numbers = 0;
        for (qog_span field; qog_scan_field(scanner, &field);) {
            if (numbers && field.length && *field.text == '#' && !qog_decimal_is_meant(field))
                break;
            length++;
            numbers += qog_decimal_is_meant(field);
        }
        outline.has_number |= numbers > 0;
        if (numbers == length || (found && 2 * numbers >= length)) /* allow for a mistake */
            outline.lengths[found++] = length;
    }
    scanner->separator = separator;
    scanner->comments = comments;
    qog_scan_rewind(scanner, hold);
    return outline;
}

int64_t qog_scan_glance(qog_scanner *scanner, qog_decimal first[QOG_GLANCED]) {
    for (int rows = 0; rows < LOOKED_ROWS && qog_scan_row(scanner); rows++) {
        int64_t length = 0;
        qog_spelling spelling = {.valid = true};
        for (qog_span field; spelling.valid && qog_scan_field(scanner, &field); length++) {
            if (length && field.length && *field.text == '#')
                break;
            if (!qog_decimal_parse(field, &spelling.number))
                spelling = qog_decimal_respell(field);
            if (length < QOG_GLANCED)
                first[length] = spelling.number;
        }
        if (spelling.valid)
            return length;
    }
    return 0;
}

bool qog_scan_is_spreadsheet(const qog_scanner *scanner) {
    return !qog_is_blank(scanner->separator) ||
           qog_path_has_extension(scanner->stream.name, "csv tsv");
}

bool qog_scan_finds(qog_scanner *scanner, bool (*test)(qog_span line)) {
    qog_hold hold = qog_scan_hold(scanner);
    bool found = false;
    size_t bytes = 0;
    for (int lines = 0; !found && lines < LOOKED_LINES && bytes < (size_t)16 * LOOKED_BYTES &&
                        qog_scan_any_line(scanner);
         lines++) {
        found = test(qog_scan_rest(scanner));
        bytes += qog_scan_rest(scanner).length;
    }
    qog_scan_rewind(scanner, hold);
    return found;
}
