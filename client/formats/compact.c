/* The `compact` format: the upper triangle, row by row, as one vector. */
#include "fail.h"
#include "numbers.h"
#include "triangle.h"

#include <inttypes.h>
#include <math.h>

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    const int64_t *lengths = outline.lengths;
    if (!lengths[0] || (lengths[0] == 2 && !lengths[1]))
        return QOG_MATCH_NONE;
    bool one_row = !lengths[1];
    bool one_column = lengths[0] == 1 && lengths[1] == 1 && lengths[2] <= 1;
    bool triangle = lengths[1] == lengths[0] - 1 && lengths[2] == lengths[0] - 2;
    return one_row || one_column || triangle ? QOG_MATCH_SHAPE : QOG_MATCH_NONE;
}

/* Only the cells that are not zero are kept, each at first under its place in the vector. */
static qog_status read_cells(const qog_reading *reading, qog_entries *cells) {
    qog_scanner *scanner = reading->scanner;
    int64_t count = 0;
    qog_scan_expect_numbers(scanner, "#%");
    for (bool more = qog_scan_row_of_numbers(scanner); more; more = qog_scan_row(scanner)) {
        for (qog_span field; qog_scan_field(scanner, &field); count++) {
            qog_decimal number;
            QOG_TRY(qog_scan_convert(scanner, field, &number));
            if (number.real != 0)
                QOG_TRY(qog_entries_add(cells, count, number));
        }
    }
    int64_t n = (int64_t)sqrt(2 * (double)count);
    if (!count || n * (n + 1) / 2 != count)
        return QOG_SCAN_FAIL(scanner,
                             "%" PRId64 " values do not fill an upper triangle, which has "
                             "n(n+1)/2; get a whole copy, or give --format or --problem",
                             count);
    int64_t row = 0;
    int64_t row_end = n;
    for (int64_t k = 0; k < cells->keys.count; k++) {
        int64_t *key = &cells->keys.items[k].whole;
        while (*key >= row_end)
            row_end += n - ++row;
        *key += row * (row + 1) / 2;
    }
    return qog_entries_commit(cells, reading->recipe, "Q", 2, (int64_t[]){n, n});
}

static qog_status read_compact(const qog_reading *reading) {
    qog_entries cells = {0};
    qog_status status = read_cells(reading, &cells);
    qog_entries_free(&cells);
    return status;
}

static qog_status write_compact(const qog_writing *writing) {
    return qog_triangle_write(writing, false);
}

const qog_format qog_format_compact = {
    .info = {"compact", "the upper triangle as one vector", .reads = true, .writes = true},
    .probe = probe,
    .problem = "qubo",
    .read = read_compact,
    .layout = QOG_PACKED,
    .write = write_compact,
};
