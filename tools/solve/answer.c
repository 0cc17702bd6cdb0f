/* Showing what the searches found. */
#include "answer.h"

#include "console.h"
#include "fail.h"
#include "flags.h"
#include "result.h"
#include "search.h"
#include "tour_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void qog_answer_warn(const qog_request *request, int64_t point, const qog_solve_report *report) {
    char at[sizeof request->key + 64] = "";
    if (*request->key)
        snprintf(at, sizeof at, "at %s = %s, ", request->key,
                 qog_request_value(request, point).text);
    qog_search_warn(&request->options, report, at, &qog_console_listener);
}

static void write_tally(qog_json *json, const qog_tally *tally) {
    qog_json_whole(json, "ranks", tally ? tally->ranks : 1);
    if (tally) {
        qog_json_whole(json, "best_rank", tally->best_rank);
        qog_json_whole(json, "exchanges", tally->exchanges);
    }
}

static void write_json(const qog_request *request, const qog_source *source,
                       qog_solve_report *const *reports, const qog_tally *tallies, int64_t count) {
    qog_json json = {.stream = stdout};
    bool several = *request->key || request->options.solutions > 1;
    if (several)
        qog_json_open_array(&json, NULL);
    for (int64_t point = 0; point < count; point++) {
        qog_number value = qog_request_value(request, point);
        for (size_t rank = 0; rank < reports[point]->count; rank++) {
            qog_json_open_object(&json, NULL);
            qog_result_write_members(&json, source->name, source->version,
                                     reports[point]->results[rank]);
            qog_search_write_members(&json, reports[point], rank);
            write_tally(&json, tallies ? &tallies[point] : NULL);
            qog_json_bool(&json, "private", source->recipe != NULL);
            if (*request->key) {
                qog_json_open_object(&json, "sweep");
                qog_json_number(&json, request->key, &value);
                qog_json_close_object(&json);
            }
            qog_json_close_object(&json);
        }
    }
    if (several)
        qog_json_close_array(&json);
}

static void print_search(const qog_solve_report *report) {
    static const char *const ends[] = {[QOG_SOLVE_TARGET] = ", target reached",
                                       [QOG_SOLVE_CANCELLED] = ", interrupted",
                                       [QOG_SOLVE_STAGNATION] = ", stagnated"};
    printf("%-*s%s on the %s", QOG_REPORT_COLUMN, "method", report->method,
           report->device < 0 ? "CPU" : "GPU");
    if (report->replicas)
        printf(": %" PRId64 " replicas, %" PRId64 " sweeps, seed %" PRIu64, report->replicas,
               report->sweeps, report->seed);
    if (report->ants)
        printf(": %" PRId64 " ants, %" PRId64 " iterations, seed %" PRIu64, report->ants,
               report->sweeps, report->seed);
    printf("%s\n%-*s%s, best after %s%s\n", report->optimal ? ": no state has a lower energy" : "",
           QOG_REPORT_COLUMN, "time", qog_time_format(report->seconds).text,
           qog_time_format(report->seconds_to_best).text,
           ends[report->end] ? ends[report->end] : "");
}

static void print_text(const qog_request *request, const qog_source *source,
                       qog_solve_report *const *reports, const qog_tally *tallies, int64_t count) {
    qog_console_pad(stdout, "model", QOG_REPORT_COLUMN);
    qog_console_write(stdout, source->name);
    if (source->shared)
        printf("@%" PRId64 "%s", source->version, source->recipe ? ", a private copy" : "");
    putchar('\n');
    for (int64_t point = 0; point < count; point++) {
        const qog_solve_report *report = reports[point];
        if (*request->key) {
            printf("\n%-*s", QOG_REPORT_COLUMN, "at");
            qog_console_write(stdout, request->key);
            printf(" = %s\n", qog_request_value(request, point).text);
        }
        print_search(report);
        if (tallies)
            printf("%-*s%d: best from rank %d, %" PRId64 " exchanged\n", QOG_REPORT_COLUMN,
                   "MPI ranks", tallies[point].ranks, tallies[point].best_rank,
                   tallies[point].exchanges);
        for (size_t rank = 0; rank < report->count; rank++) {
            if (report->count > 1)
                printf("\n%-*s%zu of %zu\n", QOG_REPORT_COLUMN, "result", rank + 1, report->count);
            qog_result_print(stdout, report->results[rank]);
        }
    }
}

static qog_status write_file(const qog_request *request, qog_solve_report *const *reports,
                             int64_t count) {
    qog_solutions_options options = {.size = sizeof options,
                                     .path = request->output,
                                     .parameter = *request->key ? request->key : NULL,
                                     .listener = &qog_console_listener};
    size_t total = 0, filled = 0;
    for (int64_t point = 0; point < count; point++)
        total += reports[point]->count;
    const qog_result **results = calloc(total + 1, sizeof *results);
    double *values = calloc(total + 1, sizeof *values);
    for (int64_t point = 0; results && values && point < count; point++) {
        for (size_t rank = 0; rank < reports[point]->count; rank++, filled++) {
            results[filled] = reports[point]->results[rank];
            values[filled] = qog_request_value(request, point).value;
        }
    }
    options.parameter_values = values;
    qog_status status =
        results && values ? qog_solutions_write(results, total, &options) : QOG_NO_MEMORY();
    free(values);
    free(results);
    return status;
}

qog_status qog_answer_show(const qog_request *request, const qog_source *source,
                           qog_solve_report *const *reports, const qog_tally *tallies,
                           int64_t count) {
    /* The file comes first, since a closed pipe on standard output ends the program. */
    qog_status status = request->output && !qog_path_is_tour(request->output)
                            ? write_file(request, reports, count)
                            : QOG_OK;
    if (status == QOG_OK)
        status = qog_tour_files_write(request, source->name, source->atlas, reports[0]->results[0]);
    if (qog_flags.json)
        write_json(request, source, reports, tallies, count);
    else if (!request->output || strcmp(request->output, "-") != 0)
        print_text(request, source, reports, tallies, count);
    return status;
}
