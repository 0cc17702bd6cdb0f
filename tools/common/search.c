/* What the fronts for libqog-solve share: the options of a search, its start, and its report. */
#include "search.h"

#include "fail.h"
#include "flags.h"

#include <limits.h>
#include <math.h>
#include <qog/tour.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

void qog_search_flags_begin(qog_search_flags *flags) {
    *flags = (qog_search_flags){
        .options = {.size = sizeof flags->options, .target = NAN, .alpha = NAN, .beta = NAN},
        .seed = -1};
    qog_solve_options *options = &flags->options;
    const qog_option table[] = {
        {"method", 0, QOG_OPTION_TEXT, &options->method, "M", "one of those below (default: auto)"},
        {"time", 0, QOG_OPTION_POSITIVE, &options->seconds, "SECONDS",
         "for each search (default: 2, or no limit for exact, --sweeps and --stagnation)"},
        {"target", 0, QOG_OPTION_REAL, &options->target, "OBJECTIVE",
         "stop at a feasible solution that is at least this good"},
        {"seed", 0, QOG_OPTION_WHOLE, &flags->seed, "N",
         "(default: a random one, which is reported)"},
        {"replicas", 0, QOG_OPTION_COUNT, &options->replicas, "N", "states searched side by side"},
        {"sweeps", 0, QOG_OPTION_COUNT, &options->sweeps, "N",
         "make N sweeps and stop; the same seed gives the same answer"},
        {"trotters", 0, QOG_OPTION_COUNT, &options->trotters, "N",
         "slices of each replica, for sqa"},
        {"threads", 0, QOG_OPTION_COUNT, &flags->threads, "N",
         "on the CPU (default: one for each core)"},
        {"solutions", 0, QOG_OPTION_COUNT, &options->solutions, "K", "report the best K"},
        {"ants", 0, QOG_OPTION_COUNT, &options->ants, "N",
         "for aco: tours in each iteration, which is its sweep"},
        {"candidates", 0, QOG_OPTION_COUNT, &options->candidates, "N",
         "for aco: the nearest cities that an ant chooses among (default: 32)"},
        {"alpha", 0, QOG_OPTION_REAL, &options->alpha, "A",
         "for aco: the power of pheromone in an ant's choice (default: 1)"},
        {"beta", 0, QOG_OPTION_REAL, &options->beta, "B", "for aco: the power of nearness in it"},
        {"rho", 0, QOG_OPTION_POSITIVE, &options->rho, "R",
         "for aco: the share of pheromone that evaporates in an iteration"},
        {"no-local-search", 0, QOG_OPTION_FLAG, &options->no_local_search, NULL,
         "for aco: leave each ant's tour as it was built"},
        {"stagnation", 0, QOG_OPTION_COUNT, &options->stagnation, "N",
         "for aco: stop after N iterations with no shorter tour"},
        {0}};
    _Static_assert(sizeof table <= sizeof flags->table, "the table needs more room");
    memcpy(flags->table, table, sizeof table);
}

/* Solvers that start together should not all do the same work. */
static uint64_t draw_seed(void) {
    uint32_t seed;
    return getrandom(&seed, sizeof seed, 0) == sizeof seed ? seed : (uint64_t)getpid();
}

qog_status qog_search_flags_finish(qog_search_flags *flags) {
    qog_solve_options *options = &flags->options;
    options->has_target = !isnan(options->target);
    options->has_alpha = !isnan(options->alpha);
    options->alpha = options->has_alpha ? options->alpha : 0;
    options->has_beta = !isnan(options->beta);
    options->beta = options->has_beta ? options->beta : 0;
    options->seed = flags->seed < 0 ? draw_seed() : (uint64_t)flags->seed;
    options->threads = flags->threads < INT_MAX ? (int)flags->threads : INT_MAX;
    return qog_solve_options_check(options);
}

static qog_status copy_state(const uint8_t *bits, qog_model *model, uint8_t **state) {
    size_t count = (size_t)qog_model_bits(model);
    *state = malloc(count + 1);
    if (!*state)
        return QOG_NO_MEMORY();
    if (count > 0)
        memcpy(*state, bits, count);
    return QOG_OK;
}

qog_status qog_search_start_from_pool(qog_model *pooled, qog_model *model,
                                      const qog_listener *listener, uint8_t **state) {
    qog_result_list *pool;
    QOG_TRY(qog_model_best(pooled, 1, &pool));
    qog_status status = QOG_OK;
    if (pool->count > 0 && pool->results[0]->bits == qog_model_bits(model))
        status = copy_state(pool->results[0]->solution, model, state);
    else
        listener->note(listener->context, QOG_NOTICE,
                       "the pool has no solution of this model; starting afresh");
    qog_free(pool);
    return status;
}

qog_status qog_search_start_from_samples(const qog_samples *samples, qog_model *model,
                                         uint8_t **state) {
    qog_result_list *list;
    QOG_TRY(qog_model_evaluate(model, samples->rows, samples->count, &list));
    const qog_result *best = list->results[0];
    for (size_t k = 1; k < list->count; k++) {
        if (qog_result_compare(qog_model_sense(model), list->results[k], best) < 0)
            best = list->results[k];
    }
    qog_status status = copy_state(best->solution, model, state);
    qog_free(list);
    return status;
}

bool qog_path_is_tour(const char *path) {
    return path && (qog_path_ends_with(path, ".tour") || qog_path_ends_with(path, ".tour.gz"));
}

qog_status qog_search_count_cities(qog_model *model, int64_t *cities) {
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

qog_status qog_search_start_from_tour(qog_model *model, const char *path,
                                      const qog_listener *listener, int32_t **tour,
                                      int64_t *cities) {
    QOG_TRY(qog_search_count_cities(model, cities));
    *tour = malloc((size_t)*cities * sizeof **tour);
    return *tour ? qog_tour_read(path, *cities, listener, *tour) : QOG_NO_MEMORY();
}

__attribute__((format(printf, 3, 4))) static void warn(const qog_listener *listener, const char *at,
                                                       const char *format, ...) {
    char message[512];
    size_t used = (size_t)snprintf(message, sizeof message, "%.255s", at);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    listener->note(listener->context, QOG_WARNING, message);
}

void qog_search_warn(const qog_solve_options *options, const qog_solve_report *report,
                     const char *at, const qog_listener *listener) {
    if (report->rounded)
        warn(listener, at,
             "no exact view could be had, so the search used %s cells, rounded; "
             "the figures come from the model",
             qog_dtype_name(report->dtype));
    if (!report->results[0]->feasible)
        warn(listener, at, "no feasible solution was found; %s",
             report->optimal ? "there is none, or a constraint's weight is too small"
                             : "allow more --time, or check the constraints and their weights");
    else if (options->has_target && report->end != QOG_SOLVE_TARGET)
        warn(listener, at, "the target was not reached; %s",
             report->optimal                       ? "no solution is better"
             : report->end == QOG_SOLVE_STAGNATION ? "allow more --stagnation"
                                                   : "allow more --time");
    else if (report->end == QOG_SOLVE_TIME &&
             (options->sweeps || (!report->replicas && !report->ants)))
        warn(listener, at, "time ran out before the search was complete; allow more --time");
}

static void write_tour(qog_json *json, const qog_result *result) {
    const qog_values *stops = qog_result_tour(result);
    if (stops && !result->feasible) /* sums over a broken tour are not cities */
        qog_json_null(json, "tour");
    if (!stops || !result->feasible)
        return;
    qog_json_open_array(json, "tour");
    for (int64_t stop = 0; stop < stops->count; stop++)
        qog_json_real(json, NULL, stops->values[stop]);
    qog_json_close_array(json);
}

static void write_colony(qog_json *json, const qog_solve_report *report, const qog_result *result) {
    qog_json_number(json, "length", &result->objective);
    qog_json_whole(json, "ants", report->ants);
    qog_json_whole(json, "candidates", report->candidates);
    qog_json_real(json, "alpha", report->alpha);
    qog_json_real(json, "beta", report->beta);
    qog_json_real(json, "rho", report->rho);
    qog_json_bool(json, "local_search", report->local_search);
}

void qog_search_write_members(qog_json *json, const qog_solve_report *report, size_t rank) {
    qog_json_string(json, "method", report->method);
    qog_json_whole(json, "seed", (int64_t)report->seed);
    qog_json_real(json, "seconds", report->seconds);
    qog_json_real(json, "seconds_to_best", report->seconds_to_best);
    qog_json_string(json, "end", qog_solve_end_name(report->end));
    qog_json_bool(json, "optimal", report->optimal && rank == 0);
    qog_json_whole(json, "replicas", report->replicas);
    qog_json_whole(json, "trotters", report->trotters);
    qog_json_whole(json, "sweeps", report->sweeps);
    qog_json_string(json, "backend", report->device < 0 ? "cpu" : "cuda");
    qog_json_string(json, "layout", qog_layout_name(report->layout));
    qog_json_string(json, "dtype", qog_dtype_name(report->dtype));
    if (report->tour)
        write_colony(json, report, report->results[rank]);
    write_tour(json, report->results[rank]);
}
