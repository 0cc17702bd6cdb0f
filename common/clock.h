/* A clock for measuring spans of time. */
#ifndef QOG_COMMON_CLOCK_H
#define QOG_COMMON_CLOCK_H

#include <time.h>

static inline double qog_clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
