/* The one tokenizer for text files: lines, fields and numbers, however the file was saved.
 *
 * It gives UTF-8 lines, whatever the encoding and the line ends, and holds little more than one
 * of them. A failure to read is kept in `status`: the text then seems to end, and later calls of
 * qog_scan_fail leave its message alone. Spans last until the next line is read. */
#ifndef QOG_FORMATS_SCANNER_H
#define QOG_FORMATS_SCANNER_H

#include "decimal.h"
#include "infile.h"

/* So many bytes past a line's end may be read, though they mean nothing. */
enum { QOG_SCAN_SLACK = 32 };

typedef struct qog_scanner {
    qog_infile stream; /* a binary format reads this, and no line */
    qog_status status;
    int64_t line;         /* from 1 */
    const char *at, *end; /* what is left of the line; `at` is NULL after its last field */

    char separator;       /* ',', ';', '|', a tab, or ' ' for any run of blanks */
    const char *comments; /* characters that start a comment line, as "# " always does */
    char mark;            /* the file's decimal mark, once it is known */
    int64_t comment_line, comment_fields; /* the last comment that ended in a digit, as rows do */
    bool doubted;                         /* the listener has heard of an ambiguous number */

    /* Private. */
    struct qog_recoder *recoder;
    char *buffer;
    size_t capacity, filled, next;
    int64_t next_line;
    bool started, ended, held, after_return;
} qog_scanner;

/* Close the scanner even if these fail. The second scans a string, which messages call `name`. */
qog_status qog_scan_open(qog_scanner *scanner, const char *path, const qog_listener *listener);
qog_status qog_scan_open_text(qog_scanner *scanner, const char *name, const char *text);

/* Returns the failure to read, if there was one, and else `status`. */
qog_status qog_scan_close(qog_scanner *scanner, qog_status status);

/* Moves to the next line, whatever it holds. Returns false at the end. */
bool qog_scan_any_line(qog_scanner *scanner);

/* Joins the next line to this one, with a newline between them. */
bool qog_scan_extend_line(qog_scanner *scanner);

static inline qog_span qog_scan_rest(const qog_scanner *scanner) {
    return qog_span_between(scanner->at ? scanner->at : scanner->end, scanner->end);
}

/* Looking ahead. From a hold until its rewind, every line that is read stays in memory. */
typedef struct qog_hold {
    size_t next;
    int64_t next_line;
    bool held;
} qog_hold;

qog_hold qog_scan_hold(qog_scanner *scanner);
void qog_scan_rewind(qog_scanner *scanner, qog_hold hold);

/* `return QOG_SCAN_FAIL(scanner, "cause; remedy")` puts "FILE:LINE: " in front. */
#define QOG_SCAN_FAIL(scanner, ...) (qog_scan_fail(scanner, __VA_ARGS__), QOG_INVALID)
void qog_scan_fail(const qog_scanner *scanner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void qog_scan_note(const qog_scanner *scanner, qog_note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Rows and fields (fields.c). */

/* Sets `separator` and `mark` from the first lines. */
void qog_scan_sniff(qog_scanner *scanner);

/* For a format of numbers alone: tabs are blanks, and `comments` start comment lines. */
void qog_scan_expect_numbers(qog_scanner *scanner, const char *comments);

/* Moves to the next line that is neither blank nor a comment, and drops its empty last fields. */
bool qog_scan_row(qog_scanner *scanner);

/* As qog_scan_row, but passes over titles and headers: rows that start with a word, and do
 * not go on with numbers alone. */
bool qog_scan_row_of_numbers(qog_scanner *scanner);

/* The same, for rows `i j value` that no header counts. Past `header_line` a row such as `a b 1`
 * is an entry, and so is refused instead of being lost as a title. */
bool qog_scan_first_entry(qog_scanner *scanner, int64_t header_line);

/* Takes the row's next field, without its quotes. Returns false after the last. */
bool qog_scan_field(qog_scanner *scanner, qog_span *field);

qog_status qog_scan_convert(qog_scanner *scanner, qog_span field, qog_decimal *number);

/* The general cases of the three functions below, whose commonest ones are inline. */
qog_status qog_scan_any_number(qog_scanner *scanner, const char *what, qog_decimal *number);
qog_status qog_scan_any_whole(qog_scanner *scanner, const char *what, int64_t least, int64_t most,
                              int64_t *value);
qog_status qog_scan_any_end(qog_scanner *scanner, const char *form);

/* Takes a field of up to eight digits that lies in the range, with no branch on its length. */
static inline bool qog_scan_short(qog_scanner *scanner, bool signs, int64_t least, int64_t most,
                                  int64_t *value) {
    const char *at = scanner->at;
    if (!at)
        return false;
    int64_t negative = signs && *at == '-';
    uint64_t word = qog_digits_load(at + negative);
    int count = qog_digits_count(word);
    const char *stop = at + negative + count;
    if (!count || stop > scanner->end || (stop < scanner->end && *stop != scanner->separator))
        return false;
    *value = ((int64_t)qog_digits_join(word, count) ^ -negative) + negative;
    if (*value < least || *value > most)
        return false;
    scanner->at = stop < scanner->end ? stop + 1 : NULL;
    return true;
}

/* These take the next field. `what` names it in messages, as "the number of edges" does. */
static inline qog_status qog_scan_number(qog_scanner *scanner, const char *what,
                                         qog_decimal *number) {
    int64_t whole;
    if (!qog_scan_short(scanner, true, INT64_MIN, INT64_MAX, &whole))
        return qog_scan_any_number(scanner, what, number);
    *number = qog_decimal_from_whole(whole);
    return QOG_OK;
}

static inline qog_status qog_scan_whole(qog_scanner *scanner, const char *what, int64_t least,
                                        int64_t most, int64_t *value) {
    return qog_scan_short(scanner, least < 0, least, most, value)
               ? QOG_OK
               : qog_scan_any_whole(scanner, what, least, most, value);
}

/* Fails if the row has more. `form` shows a right row, such as "i j weight". */
static inline qog_status qog_scan_end_row(qog_scanner *scanner, const char *form) {
    return scanner->at ? qog_scan_any_end(scanner, form) : QOG_OK;
}

/* Fails, saying that a header counts other than the file has of `things`, such as "edges". */
qog_status qog_scan_fail_count(qog_scanner *scanner, const char *things, int64_t counted,
                               int64_t found);

/* For telling formats apart: the lengths of the first three rows of numbers. */
typedef struct qog_outline {
    int64_t lengths[3]; /* 0 past the last */
    bool has_number;    /* some row, of any kind, has one */
} qog_outline;

qog_outline qog_scan_outline(qog_scanner *scanner);

/* Moves to the next row of numbers alone, and returns its length, or 0 if none is near. It leaves
 * the decimal mark unsettled, so `first` is only good for a guess. */
enum { QOG_GLANCED = 3 };
int64_t qog_scan_glance(qog_scanner *scanner, qog_decimal first[QOG_GLANCED]);

/* Whether its separator or its extension is one that spreadsheets save. */
bool qog_scan_is_spreadsheet(const qog_scanner *scanner);

/* Whether `test` holds for one of the first lines. */
bool qog_scan_finds(qog_scanner *scanner, bool (*test)(qog_span line));

#endif
