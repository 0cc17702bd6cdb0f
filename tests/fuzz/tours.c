/* Reads a TSPLIB tour, for a few numbers of cities. */
#include "fuzz.h"

#include <qog/tour.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    enum { MOST_CITIES = 6 };
    const char *path = qog_fuzz_file(0, bytes, size);
    for (int64_t cities = 3; cities <= MOST_CITIES; cities++) {
        int32_t *tour = malloc((size_t)cities * sizeof *tour);
        QOG_FUZZ_REQUIRE(tour);
        qog_error_set("%s", "");
        if (qog_fuzz_check_status(qog_tour_read(path, cities, NULL, tour))) {
            unsigned visited = 0;
            for (int64_t stop = 0; stop < cities; stop++)
                visited |= tour[stop] >= 0 && tour[stop] < cities ? 1U << tour[stop] : 0;
            QOG_FUZZ_REQUIRE(visited == (1U << cities) - 1);
        }
        free(tour);
    }
    return 0;
}
