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

static qog_status read_qaplib(const qog_reading *reading) {
    qog_scanner *scanner = reading->scanner;
    int64_t n;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the size", 1, QOG_LONGEST_AXIS, &n));
    QOG_TRY(qog_table_read_wrapped(scanner, reading->recipe, "flow", 2, (int64_t[]){n, n}));
    QOG_TRY(qog_table_read_wrapped(scanner, reading->recipe, "distance", 2, (int64_t[]){n, n}));
    qog_span field;
    if ((scanner->at || qog_scan_row(scanner)) && qog_scan_field(scanner, &field))
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' follows the two %" PRId64 " by %" PRId64
                             " tables; the file should hold the size and those alone",
                             QOG_SPAN(field), n, n);
    return QOG_OK;
}

const qog_format qog_format_qaplib = {
    .info = {"qaplib", "quadratic assignment: n, the flows, the distances", .reads = true},
    .extensions = "qap",
    .probe = probe,
    .problem = "qap",
    .read = read_qaplib,
};
