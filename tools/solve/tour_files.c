/* A tour as a search's output: a .tour file, and a plot. */
#include "tour_files.h"

#include "console.h"
#include "fail.h"
#include "flags.h"
#include "path.h"

#include <inttypes.h>
#include <stdlib.h>

qog_status qog_tour_files_check(const qog_request *request) {
    if (request->plot && !qog_path_ends_with(request->plot, ".svg"))
        return QOG_FAIL(QOG_INVALID,
                        "a route is drawn as SVG; give --plot a name that ends in .svg");
    if (request->plot && request->output && qog_paths_collide(request->plot, request->output))
        return QOG_FAIL(QOG_INVALID, "two outputs would go to %s; give each its own file",
                        request->plot);
    if (*request->key && (request->plot || qog_path_is_tour(request->output)))
        return QOG_FAIL(QOG_INVALID, "a sweep finds many tours, and a plot or a .tour file holds "
                                     "one; use --json, or a .csv file");
    return QOG_OK;
}

static qog_status fail_without_tour(void) {
    return QOG_FAIL(QOG_INVALID, "the model reports no tour to write or draw; give it a "
                                 "`let tour[t]`, as `qogctl problems tsp` has, or use a .csv file");
}

/* Any state shows whether the model reports a tour. The colony always does, and has no states. */
static qog_status check_reports_tour(qog_model *model) {
    int64_t cities;
    qog_model_summary *summary;
    QOG_TRY(qog_search_count_cities(model, &cities));
    QOG_TRY(qog_model_describe(model, false, &summary));
    bool suits_colony = *summary->info->tour_table;
    qog_free(summary);
    if (suits_colony)
        return QOG_OK;
    qog_result_list *list;
    uint8_t *zeros = calloc((size_t)qog_model_bits(model) + 1, 1);
    qog_status status = zeros ? qog_model_evaluate(model, zeros, 1, &list) : QOG_NO_MEMORY();
    free(zeros);
    QOG_TRY(status);
    bool reports = qog_result_tour(list->results[0]);
    qog_free(list);
    return reports ? QOG_OK : fail_without_tour();
}

qog_status qog_tour_files_prepare(const qog_request *request, qog_model *model, qog_atlas **atlas) {
    if (request->plot || qog_path_is_tour(request->output))
        QOG_TRY(check_reports_tour(model));
    return request->plot ? qog_model_atlas(model, atlas) : QOG_OK;
}

qog_status qog_tour_files_write(const qog_request *request, const char *name,
                                const qog_atlas *atlas, const qog_result *result) {
    bool wants_file = qog_path_is_tour(request->output);
    if (!wants_file && !atlas)
        return QOG_OK;
    const qog_values *stops = qog_result_tour(result);
    if (!stops)
        return fail_without_tour();
    if (!result->feasible)
        return QOG_FAIL(QOG_FAILED, "no feasible tour was found, so none was written; allow more "
                                    "--time");
    int32_t *tour = malloc(((size_t)stops->count + 1) * sizeof *tour);
    if (!tour)
        return QOG_NO_MEMORY();
    for (int64_t stop = 0; stop < stops->count; stop++) {
        double city = stops->values[stop];
        tour[stop] = city >= 0 && city <= INT32_MAX && city == (int32_t)city ? (int32_t)city : -1;
    }
    char title[400];
    snprintf(title, sizeof title, "%s: %" PRId64 " cities, length %s", name, stops->count,
             result->objective.text);
    qog_status status = wants_file ? qog_tour_write(tour, stops->count, result->objective.text,
                                                    request->output, &qog_console_listener)
                                   : QOG_OK;
    if (status == QOG_OK && atlas)
        status =
            qog_atlas_plot(atlas, tour, stops->count, title, request->plot, &qog_console_listener);
    free(tour);
    return status;
}
