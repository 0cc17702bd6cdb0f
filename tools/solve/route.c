/* A tour as a search's start, and as its output. */
#include "route.h"

#include "console.h"
#include "fail.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && strcasecmp(text + length - strlen(end), end) == 0;
}

bool qog_route_is_file(const char *path) {
    return path && (ends_with(path, ".tour") || ends_with(path, ".tour.gz"));
}

qog_status qog_route_check(const qog_request *request) {
    if (request->plot && !ends_with(request->plot, ".svg"))
        return QOG_FAIL(QOG_INVALID,
                        "a route is drawn as SVG; give --plot a name that ends in .svg");
    if (*request->key && (request->plot || qog_route_is_file(request->output)))
        return QOG_FAIL(QOG_INVALID, "a sweep finds many tours, and a plot or a .tour file holds "
                                     "one; use --json, or a .csv file");
    return QOG_OK;
}

/* The side of the model's first variable, if that is square as a tour's is. */
static qog_status count_cities(qog_model *model, int64_t *cities) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    const qog_model_info *info = summary->info;
    const qog_array *x = info->variable_count ? info->variables[0]->array : NULL;
    *cities = x && x->rank == 2 && x->shape[0] == x->shape[1] ? x->shape[0] : 0;
    qog_free(summary);
    if (!*cities)
        return QOG_FAIL(QOG_INVALID, "the model's solutions are not tours, so it has no .tour file "
                                     "or route; use a .csv file");
    return QOG_OK;
}

qog_status qog_route_read(qog_model *model, const char *start, int32_t **tour, int64_t *cities) {
    QOG_TRY(count_cities(model, cities));
    *tour = malloc((size_t)*cities * sizeof **tour);
    return *tour ? qog_tour_read(start + (*start == '@'), *cities, &qog_console_listener, *tour)
                 : QOG_NO_MEMORY();
}

qog_status qog_route_prepare(const qog_request *request, qog_model *model, qog_atlas **atlas) {
    int64_t cities;
    if (request->plot || qog_route_is_file(request->output))
        QOG_TRY(count_cities(model, &cities));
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
