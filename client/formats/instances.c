/* Walks a file of several instances. */
#include "instances.h"

#include "fail.h"

#include <inttypes.h>

static qog_status read_count(qog_scanner *scanner, int64_t *count) {
    *count = 1;
    if (qog_scan_outline(scanner).lengths[0] > 1)
        return QOG_OK;
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the number of instances", 1, INT32_MAX, count));
    return qog_scan_end_row(scanner, "instances");
}

static bool has_more_rows(qog_scanner *scanner) {
    int64_t line = scanner->line;
    qog_hold hold = qog_scan_hold(scanner);
    bool more = qog_scan_row(scanner);
    qog_scan_rewind(scanner, hold);
    scanner->line = line;
    return more;
}

qog_status qog_instances_read(const qog_reading *reading, qog_instance_reader *read) {
    qog_scanner *scanner = reading->scanner;
    int64_t count;
    qog_scan_expect_numbers(scanner, "#%");
    QOG_TRY(read_count(scanner, &count));
    if (reading->instance > count)
        return QOG_SCAN_FAIL(scanner,
                             "there is no instance %" PRId64 "; give --instance from 1 to %" PRId64,
                             reading->instance, count);
    for (int64_t k = 1; k <= count; k++) {
        if (!has_more_rows(scanner))
            return qog_scan_fail_count(scanner, "instances", count, k - 1);
        QOG_TRY(read(reading, k == reading->instance));
    }
    if (qog_scan_row(scanner))
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' follows the last instance; remove it, or correct the counts",
                             QOG_SPAN(qog_scan_rest(scanner)));
    scanner->line = 0;
    if (count > 1 && !reading->instance_given)
        qog_scan_note(scanner, QOG_NOTICE,
                      "reading the first of %" PRId64 " instances; --instance picks another",
                      count);
    return QOG_OK;
}
