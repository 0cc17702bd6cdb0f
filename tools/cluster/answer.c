/* Shows a clustering to the user. */
#include "answer.h"

#include "console.h"
#include "json.h"
#include "result.h"
#include "text.h"

#include <inttypes.h>

enum { MOST_NAMES = 24, MOST_CLUSTERS = 20, MOST_AXES = 6 };

void qog_answer_note_columns(const qog_points *points) {
    qog_text names = {0};
    for (int64_t k = 0; k < points->dimensions && k < MOST_NAMES; k++)
        qog_text_print(&names, "%s%.32s", k ? ", " : "", points->columns[k]);
    if (points->dimensions > MOST_NAMES)
        qog_text_print(&names, " and %" PRId64 " more", points->dimensions - MOST_NAMES);
    qog_console_note(QOG_NOTICE, "the coordinates are %s", names.failed ? "read" : names.bytes);
    qog_text_free(&names);
}

static void print_clusters(const qog_cluster_report *report) {
    printf("\n%-*s%-*scentre\n", QOG_REPORT_COLUMN, "cluster", QOG_REPORT_COLUMN, "points");
    for (int64_t k = 0; k < report->clusters && k < MOST_CLUSTERS; k++) {
        printf("%-*" PRId64 "%-*" PRId64, QOG_REPORT_COLUMN, k, QOG_REPORT_COLUMN,
               report->sizes[k]);
        for (int64_t axis = 0; axis < report->dimensions && axis < MOST_AXES; axis++)
            printf("%s%.5g", axis ? ", " : "", report->centers[k * report->dimensions + axis]);
        puts(report->dimensions > MOST_AXES ? ", ..." : "");
    }
    if (report->clusters > MOST_CLUSTERS)
        printf("and %" PRId64 " more; a larger --sigma makes fewer\n",
               report->clusters - MOST_CLUSTERS);
}

void qog_answer_print(const qog_points *points, const qog_cluster_report *report) {
    printf("%-*s%" PRId64 ", with %" PRId64 " column%s", QOG_REPORT_COLUMN, "points", report->count,
           points->dimensions, points->dimensions == 1 ? "" : "s");
    if (report->components)
        printf(" reduced to %" PRId64, report->components);
    printf("\n%-*s%.6g\n", QOG_REPORT_COLUMN, "sigma", report->sigma);
    printf("%-*s%" PRId64 " points, %" PRId64 " states\n", QOG_REPORT_COLUMN, "basis",
           report->basis, report->states);
    printf("%-*s%" PRId64 ", %s, in %s on the %s\n", QOG_REPORT_COLUMN, "frames", report->frames,
           report->settled ? "settled" : "still moving", qog_time_format(report->seconds).text,
           report->device < 0 ? "CPU" : "GPU");
    printf("%-*s%" PRId64 "\n", QOG_REPORT_COLUMN, "clusters", report->clusters);
    print_clusters(report);
}

static void write_wholes(qog_json *json, const char *key, const int64_t *values, int64_t count) {
    qog_json_open_array(json, key);
    for (int64_t k = 0; k < count; k++)
        qog_json_whole(json, NULL, values[k]);
    qog_json_close_array(json);
}

static void write_names(qog_json *json, const char *key, const char *const *names, int64_t count) {
    if (!names) {
        qog_json_null(json, key);
        return;
    }
    qog_json_open_array(json, key);
    for (int64_t k = 0; k < count; k++)
        qog_json_string(json, NULL, names[k]);
    qog_json_close_array(json);
}

static void write_centers(qog_json *json, const qog_cluster_report *report) {
    qog_json_open_array(json, "centers");
    for (int64_t k = 0; k < report->clusters; k++) {
        qog_json_open_array(json, NULL);
        for (int64_t axis = 0; axis < report->dimensions; axis++)
            qog_json_real(json, NULL, report->centers[k * report->dimensions + axis]);
        qog_json_close_array(json);
    }
    qog_json_close_array(json);
}

void qog_answer_write_json(const qog_points *points, const qog_cluster_report *report) {
    qog_json json = {.stream = stdout};
    qog_json_open_object(&json, NULL);
    qog_json_whole(&json, "points", report->count);
    write_names(&json, "columns", points->columns, points->dimensions);
    qog_json_whole(&json, "dimensions", report->dimensions);
    qog_json_whole(&json, "duplicates", report->duplicates);
    qog_json_real(&json, "sigma", report->sigma);
    qog_json_real(&json, "time_step", report->time_step);
    qog_json_real(&json, "mass", report->mass);
    qog_json_whole(&json, "basis", report->basis);
    qog_json_whole(&json, "states", report->states);
    qog_json_whole(&json, "frames", report->frames);
    qog_json_bool(&json, "settled", report->settled);
    qog_json_string(&json, "backend", report->device < 0 ? "cpu" : "cuda");
    qog_json_real(&json, "seconds", report->seconds);
    qog_json_open_object(&json, "stages");
    for (size_t k = 0; k < report->stage_count; k++)
        qog_json_real(&json, report->stages[k]->name, report->stages[k]->seconds);
    qog_json_close_object(&json);
    qog_json_whole(&json, "clusters", report->clusters);
    write_wholes(&json, "sizes", report->sizes, report->clusters);
    write_centers(&json, report);
    write_wholes(&json, "labels", report->labels, report->count);
    write_names(&json, "rows", points->rows, report->count);
    qog_json_close_object(&json);
}
