/* The ways in which a TSPLIB file gives its distances. */
#ifndef QOG_FORMATS_DISTANCES_H
#define QOG_FORMATS_DISTANCES_H

#include "numbers.h"

/* An EDGE_WEIGHT_TYPE. */
typedef struct qog_metric {
    const char *name;
    int dimensions;     /* 0 for EXPLICIT */
    const char *source; /* declares city[n, dimensions], and `distance` as a formula of it */
} qog_metric;

/* An EDGE_WEIGHT_FORMAT: the parts of the matrix that it lists, row by row. */
typedef struct qog_listing {
    const char *names;
    bool lower, diagonal, upper;
} qog_listing;

/* These give NULL for an unknown name. */
const qog_metric *qog_metric_find(qog_span name);
const qog_listing *qog_listing_find(qog_span name);

int64_t qog_listing_count(const qog_listing *listing, int64_t n);

/* Turns the listed numbers into the n by n matrix. Its diagonal is 0, whatever the file says. */
qog_status qog_listing_spread(const qog_listing *listing, int64_t n, qog_numbers *numbers);

#endif
