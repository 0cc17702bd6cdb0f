/* A tour as a search's start, and as its output. */
#include "route.h"

#include "console.h"
#include "fail.h"
#include "flags.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

qog_status qog_route_check(const qog_request *request) {
    if (request->plot && !qog_path_ends_with(request->plot, ".svg"))
        return QOG_FAIL(QOG_INVALID,
                        "a route is drawn as SVG; give --plot a name that ends in .svg");
    if (*request->key && (request->plot || qog_route_is_file(request->output)))
        return QOG_FAIL(QOG_INVALID, "a sweep finds many tours, and a plot or a .tour file holds "
                                     "one; use --json, or a .csv file");
    return QOG_OK;
}

qog_status qog_route_read(qog_model *model, const char *start, int32_t **tour, int64_t *cities) {
    return qog_search_start_from_tour(model, start + (*start == '@'), &qog_console_listener, tour,
                                      cities);
}

qog_status qog_route_prepare(const qog_request *request, qog_model *model, qog_atlas **atlas) {
    int64_t cities;
    if (request->plot || qog_route_is_file(request->output))
        QOG_TRY(qog_search_count_cities(model, &cities));
    return request->plot ? qog_model_atlas(model, atlas) : QOG_OK;
}

qog_status qog_route_write(const qog_request *request, const char *name, const qog_atlas *atlas,
                           const qog_result *result) {
    bool wants_file = qog_route_is_file(request->output);
    if (!wants_file && !atlas)
        return QOG_OK;
    const qog_values *stops = qog_result_tour(result);
    if (!stops)
        return QOG_FAIL(QOG_INVALID, "the model reports no tour, so none was written; give it a "
                                     "`let tour[t]`, as `qogctl problems tsp` has");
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
