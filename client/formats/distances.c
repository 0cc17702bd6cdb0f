/* TSPLIB's metrics as source, and its orders of listing a matrix. */
#include "distances.h"

#include "fail.h"

#include <stdlib.h>

#define GAP(axis) "(city[i, " #axis "] - city[j, " #axis "])"
#define SQUARES_2D GAP(0) "^2 + " GAP(1) "^2"
#define SQUARES_3D SQUARES_2D " + " GAP(2) "^2"
#define TURN "min(abs" GAP(0) ", abs(abs" GAP(0) " - 360))"
#define METRIC(name, dimensions, formula) \
    { name, dimensions, "data city[n, " #dimensions "]\nlet distance[i, j] = " formula "\n" }

static const char geographical[] =
    "data city[n, 2]\n"
    "# Latitude and longitude are DDD.MM, in degrees and minutes. The constants are TSPLIB's.\n"
    "let angle[i, d] = 3.141592 * (trunc(city[i, d]) + 5 * (city[i, d] - trunc(city[i, d])) / 3) "
    "/ 180\n"
    "let distance[i, j] = if i == j then 0 else trunc(6378.388 * acos(max(-1, min(1, 0.5 * (\n"
    "    (1 + cos(angle[i, 1] - angle[j, 1])) * cos(angle[i, 0] - angle[j, 0]) -\n"
    "    (1 - cos(angle[i, 1] - angle[j, 1])) * cos(angle[i, 0] + angle[j, 0]))))) + 1)\n"
    "let display[i, d in 0..1] = angle[i, 1 - d]\n";

static const qog_metric metrics[] = {
    {"EXPLICIT", 0, NULL},
    METRIC("EUC_2D", 2, "round(sqrt(" SQUARES_2D "))"),
    METRIC("EUC_3D", 3, "round(sqrt(" SQUARES_3D "))"),
    METRIC("CEIL_2D", 2, "ceil(sqrt(" SQUARES_2D "))"),
    METRIC("MAN_2D", 2, "round(abs" GAP(0) " + abs" GAP(1) ")"),
    METRIC("MAN_3D", 3, "round(abs" GAP(0) " + abs" GAP(1) " + abs" GAP(2) ")"),
    METRIC("MAX_2D", 2, "round(max(abs" GAP(0) ", abs" GAP(1) "))"),
    METRIC("MAX_3D", 3, "round(max(abs" GAP(0) ", abs" GAP(1) ", abs" GAP(2) "))"),
    METRIC("ATT", 2, "ceil(sqrt((" SQUARES_2D ") / 10))"),
    METRIC("XRAY1", 3, "round(100 * max(" TURN ", abs" GAP(1) ", abs" GAP(2) "))"),
    METRIC("XRAY2", 3,
           "round(100 * max(" TURN " / 1.25, abs" GAP(1) " / 1.5, abs" GAP(2) " / 1.15))"),
    {"GEO", 2, geographical}};

/* The matrix is symmetric, so one triangle by columns is the other by rows. */
static const qog_listing listings[] = {
    {"FULL_MATRIX", .lower = true, .diagonal = true, .upper = true},
    {"UPPER_ROW LOWER_COL", .upper = true},
    {"LOWER_ROW UPPER_COL", .lower = true},
    {"UPPER_DIAG_ROW LOWER_DIAG_COL", .diagonal = true, .upper = true},
    {"LOWER_DIAG_ROW UPPER_DIAG_COL", .lower = true, .diagonal = true}};

const qog_metric *qog_metric_find(qog_span name) {
    for (size_t k = 0; k < QOG_COUNT(metrics); k++) {
        if (qog_span_is_among(name, metrics[k].name))
            return &metrics[k];
    }
    return NULL;
}

const qog_listing *qog_listing_find(qog_span name) {
    for (size_t k = 0; k < QOG_COUNT(listings); k++) {
        if (qog_span_is_among(name, listings[k].names))
            return &listings[k];
    }
    return NULL;
}

int64_t qog_listing_count(const qog_listing *listing, int64_t n) {
    return (listing->lower + listing->upper) * (n * (n - 1) / 2) + listing->diagonal * n;
}

qog_status qog_listing_spread(const qog_listing *listing, int64_t n, qog_numbers *numbers) {
    if (!listing->lower || !listing->upper) {
        qog_item *cells = malloc((size_t)(n * n) * sizeof *cells);
        if (!cells)
            return QOG_NO_MEMORY();
        const qog_item *next = numbers->items;
        for (int64_t i = 0; i < n; i++) {
            int64_t end = listing->upper ? n : i + listing->diagonal;
            for (int64_t j = listing->lower ? 0 : i + !listing->diagonal; j < end; j++)
                cells[i * n + j] = cells[j * n + i] = *next++;
        }
        free(numbers->items);
        numbers->items = cells;
        numbers->count = numbers->capacity = n * n;
    }
    for (int64_t i = 0; i < n; i++)
        numbers->items[i * n + i] = (qog_item){0}; /* which is 0 as a real too */
    return QOG_OK;
}
