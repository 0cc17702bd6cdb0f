/* The `qaplib` format: n, then the flows and the distances, each n by n, wrapped anywhere. */
#include "fail.h"
#include "format.h"
#include "numbers.h"

#include <inttypes.h>

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    const int64_t *lengths = outline.lengths;
    bool named = qog_path_has_extension(scanner->stream.name, "dat");
    bool like_orlib = lengths[1] == 2 && lengths[2] == 3;
    return lengths[0] == 1 && lengths[1] >= (named ? 1 : 2) && !like_orlib ? QOG_MATCH_SHAPE
                                                                           : QOG_MATCH_NONE;
}

static bool next_field(qog_scanner *scanner, qog_span *field) {
    return qog_scan_field(scanner, field) ||
           (qog_scan_row(scanner) && qog_scan_field(scanner, field));
}

static qog_status read_square(const qog_reading *reading, const char *name, int64_t n,
                              qog_numbers *cells) {
    while (cells->count < n * n) {
        qog_span field;
        qog_decimal number;
        if (!next_field(reading->scanner, &field))
            return QOG_SCAN_FAIL(reading->scanner,
                                 "the %s table ends after %" PRId64 " of its %" PRId64
                                 " numbers; get a whole copy, or correct the size",
                                 name, cells->count, n * n);
        QOG_TRY(qog_scan_convert(reading->scanner, field, &number));
        QOG_TRY(qog_numbers_add(cells, number));
    }
    return qog_numbers_commit(cells, reading->recipe, name, 2, (int64_t[]){n, n});
}

static qog_status read_qaplib(const qog_reading *reading) {
    qog_scanner *scanner = reading->scanner;
    int64_t n;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the size", 1, QOG_LONGEST_AXIS, &n));
    qog_numbers cells = {0};
    qog_status status = read_square(reading, "flow", n, &cells);
    if (status == QOG_OK)
        status = read_square(reading, "distance", n, &cells);
    qog_numbers_free(&cells);
    qog_span field;
    if (status == QOG_OK && next_field(scanner, &field))
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' follows the two %" PRId64 " by %" PRId64
                             " tables; the file should hold the size and those alone",
                             QOG_SPAN(field), n, n);
    return status;
}

const qog_format qog_format_qaplib = {
    .info = {"qaplib", "quadratic assignment: n, the flows, the distances", .reads = true},
    .extensions = "qap",
    .probe = probe,
    .problem = "qap",
    .read = read_qaplib,
};
