/* Reads a table of points, with its columns chosen in a few ways. */
#include "fuzz.h"

#include <math.h>

static void read_points(const char *path, const char *columns) {
    qog_points *points;
    qog_error_set("%s", "");
    if (!qog_fuzz_check_status(qog_points_read(path, columns, NULL, &points)))
        return;
    for (int64_t k = 0; k < points->count * points->dimensions; k++)
        QOG_FUZZ_REQUIRE(isfinite(points->values[k]));
    for (int64_t k = 0; k < points->dimensions; k++)
        QOG_FUZZ_REQUIRE(points->columns[k]);
    for (int64_t k = 0; points->rows && k < points->count; k++)
        QOG_FUZZ_REQUIRE(points->rows[k]);
    qog_points_free(points);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = qog_fuzz_file(0, bytes, size);
    read_points(path, NULL);
    read_points(path, "2,1");
    read_points(path, "x,y");
    return 0;
}
