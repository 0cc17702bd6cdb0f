/* Tours: checking one, and TSPLIB's files of them, in which cities count from 1. */
#include "fail.h"
#include "output.h"
#include "scanner.h"

#include <inttypes.h>
#include <qog/tour.h>
#include <stdlib.h>
#include <string.h>

/* `first` is the number by which messages know city 0. */
static qog_status check(const int32_t *tour, int64_t cities, int64_t first) {
    if (!tour || cities < 1)
        return QOG_FAIL(QOG_INVALID, "the tour is empty; give each city once");
    bool *seen = calloc((size_t)cities, sizeof *seen);
    qog_status status = seen ? QOG_OK : QOG_NO_MEMORY();
    for (int64_t stop = 0; status == QOG_OK && stop < cities; stop++) {
        int32_t city = tour[stop];
        if (city < 0 || city >= cities)
            status = QOG_FAIL(QOG_INVALID,
                              "the tour has city %" PRId32 "; give each of 0 to %" PRId64 " once",
                              city, cities - 1);
        else if (seen[city])
            status = QOG_FAIL(QOG_INVALID, "the tour visits city %" PRId64 " twice; give each once",
                              city + first);
        else
            seen[city] = true;
    }
    free(seen);
    return status;
}

qog_status qog_tour_check(const int32_t *tour, int64_t cities) {
    return check(tour, cities, 0);
}

const qog_values *qog_result_tour(const qog_result *result) {
    for (size_t k = 0; result && k < result->values_count; k++) {
        const qog_values *values = result->values[k];
        if (strcmp(values->array->name, "tour") == 0 && values->array->rank == 1)
            return values;
    }
    return NULL;
}

static bool starts_with(const qog_scanner *scanner, const char *words) {
    qog_span rest = qog_scan_rest(scanner);
    return qog_span_is_among(qog_span_take_word(&rest), words);
}

static qog_status read_stops(qog_scanner *scanner, int64_t cities, int32_t *tour) {
    scanner->separator = ' ';
    scanner->comments = "#%";
    do {
        if (!qog_scan_row(scanner))
            return QOG_SCAN_FAIL(scanner, "it has no TOUR_SECTION; give a tour in TSPLIB's form");
    } while (!starts_with(scanner, "tour_section"));
    scanner->at = NULL;
    int64_t count = 0;
    while (scanner->at || (qog_scan_row(scanner) && !starts_with(scanner, "eof"))) {
        int64_t city;
        QOG_TRY(qog_scan_whole(scanner, "the city's number", -1, INT32_MAX, &city));
        if (city == -1)
            break;
        if (city == 0)
            return QOG_SCAN_FAIL(scanner, "there is no city 0; a .tour file counts from 1");
        if (count < cities)
            tour[count] = (int32_t)(city - 1);
        if (city > cities)
            return QOG_SCAN_FAIL(scanner,
                                 "city %" PRId64 " is past the model's %" PRId64
                                 "; give a tour of this model",
                                 city, cities);
        count++;
    }
    scanner->line = 0;
    if (count != cities)
        return QOG_SCAN_FAIL(scanner,
                             "the tour has %" PRId64 " stops, and the model %" PRId64
                             " cities; give each city once",
                             count, cities);
    return check(tour, cities, 1) == QOG_OK ? QOG_OK
                                            : QOG_SCAN_FAIL(scanner, "%s", qog_error_message());
}

qog_status qog_tour_read(const char *path, int64_t cities, const qog_listener *listener,
                         int32_t *tour) {
    if (!path || !tour)
        return QOG_FAIL(QOG_INVALID,
                        "qog_tour_read was given NULL; pass a path and room for a tour");
    qog_scanner scanner;
    qog_status status = qog_scan_open(&scanner, path, listener);
    return qog_scan_close(&scanner, status == QOG_OK ? read_stops(&scanner, cities, tour) : status);
}

/* The file's own name, as far as it is plain. */
static void write_name(qog_output *output, const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *name = slash ? slash + 1 : path && strcmp(path, "-") != 0 ? path : "tour";
    qog_output_text(output, "NAME : ");
    for (; *name; name++)
        qog_output_char(output, (char)(*name > ' ' && *name < 0x7f && *name != ':' ? *name : '_'));
    qog_output_char(output, '\n');
}

qog_status qog_tour_write(const int32_t *tour, int64_t cities, const char *length, const char *path,
                          const qog_listener *listener) {
    QOG_TRY(qog_tour_check(tour, cities));
    if (length && length[strspn(length, "0123456789+-.eE")])
        return QOG_FAIL(QOG_INVALID, "a tour's length is not a number; give one, or none");
    qog_output output;
    qog_status status = qog_output_open(&output, path, listener);
    if (status != QOG_OK)
        return qog_output_close(&output, status);
    write_name(&output, path);
    if (length)
        qog_output_print(&output, "COMMENT : Length = %s\n", length);
    qog_output_print(&output, "TYPE : TOUR\nDIMENSION : %" PRId64 "\nTOUR_SECTION\n", cities);
    for (int64_t stop = 0; stop < cities; stop++)
        qog_output_print(&output, "%" PRId32 "\n", tour[stop] + 1);
    qog_output_text(&output, "-1\nEOF\n");
    return qog_output_close(&output, QOG_OK);
}
