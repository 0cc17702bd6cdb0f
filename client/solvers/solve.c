/* The library's interface: fits a method to the model, runs it, and reports. */
#include "ants/aco.h"
#include "ants/tours.h"
#include "clock.h"
#include "fail.h"
#include "number.h"
#include "solve_options.h"

#include <qog/tour.h>
#include <stdlib.h>

typedef struct owned_report {
    qog_solve_report report;
    qog_shortlist shortlist;
    uint8_t *samples;
    const qog_result *results[];
} owned_report;

const char *qog_solve_end_name(qog_solve_end end) {
    static const char *const names[] = {"complete", "time", "target", "cancelled", "stagnation"};
    return (size_t)end < QOG_COUNT(names) ? names[end] : NULL;
}

/* Turns a start that is a tour into `*state`, for a method that searches among bits. */
static qog_status start_from_tour(qog_model *model, const int32_t *tour, const qog_solver *chosen,
                                  uint8_t **state) {
    int64_t bits = qog_model_bits(model), cities;
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_status status = qog_aco_count_cities(summary->info, "a tour as a start", &cities);
    qog_free(summary);
    if (status != QOG_OK || bits > chosen->most_bits) /* which is refused next */
        return status;
    QOG_TRY(qog_tour_check(tour, cities));
    *state = qog_tour_to_state(tour, cities, bits);
    return *state ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status fit_to_model(int64_t bits, const qog_solver *chosen, qog_solve_options *options) {
    /* A contest opens with annealing, and reports its winner at the end. */
    options->method = (chosen == &qog_solver_auto ? &qog_solver_sa : chosen)->method.name;
    if (bits > chosen->most_bits)
        return QOG_FAIL(QOG_LIMIT,
                        "the method %s takes at most %lld bits, and the model has %lld; use sa",
                        options->method, (long long)chosen->most_bits, (long long)bits);
    for (int64_t bit = 0; options->start && bit < bits; bit++) {
        if (options->start[bit] > 1)
            return QOG_FAIL(QOG_INVALID, "bit %lld of the start is %d; give only 0 and 1",
                            (long long)bit, options->start[bit]);
    }
    if (options->seconds == 0 && options->sweeps == 0 && options->stagnation == 0)
        options->seconds = chosen->seconds;
    if (options->solutions == 0)
        options->solutions = 1;
    return QOG_OK;
}

static qog_status run_method(qog_search *search, const qog_solver *chosen) {
    if (chosen->tours)
        return chosen->run(search);
    if (search->bits == 0) {
        search->report.optimal = true;
        return qog_search_submit(search, &(uint8_t){0});
    }
    QOG_TRY(qog_search_map(search, chosen->need));
    bool ran = false;
    if (chosen->try_moves)
        QOG_TRY(chosen->try_moves(search, &ran));
    return ran ? QOG_OK : chosen->run(search);
}

/* The report takes the shortlist over. */
static qog_status make_report(qog_search *search, qog_solve_report **report) {
    size_t count = search->shortlist.count;
    owned_report *owned = malloc(sizeof *owned + count * sizeof *owned->results);
    if (!owned)
        return QOG_NO_MEMORY();
    owned->report = search->report;
    owned->shortlist = search->shortlist;
    search->shortlist = (qog_shortlist){0};
    owned->report.samples = owned->samples = search->samples;
    search->samples = NULL;
    for (size_t k = 0; k < count; k++)
        owned->results[k] = qog_shortlist_at(&owned->shortlist, k);
    owned->report.count = count;
    owned->report.results = owned->results;
    owned->report.seconds = qog_clock_seconds() - search->started;
    /* Under weights that are too weak, a feasible solution outranks the lowest energy. */
    owned->report.optimal &=
        !search->report.rounded &&
        qog_number_compare(&qog_shortlist_at(&owned->shortlist, 0)->energy, &search->lowest) == 0;
    *report = &owned->report;
    return QOG_OK;
}

/* Given a `tour`, it measures that instead of searching. */
static qog_status search_with(qog_model *model, qog_solve_options options, const qog_solver *chosen,
                              const int32_t *tour, qog_solve_report **report) {
    QOG_TRY(fit_to_model(qog_model_bits(model), chosen, &options));
    qog_search *search = malloc(sizeof *search);
    if (!search)
        return QOG_NO_MEMORY();
    qog_status status = qog_search_open(model, &options, search);
    if (status == QOG_OK)
        status = tour ? qog_aco_evaluate(search, tour) : run_method(search, chosen);
    if (status == QOG_OK)
        status = make_report(search, report);
    qog_search_close(search);
    free(search);
    return status;
}

qog_status qog_model_solve(qog_model *model, const qog_solve_options *options,
                           qog_solve_report **report) {
    if (!model || !report)
        return QOG_FAIL(QOG_INVALID, "qog_model_solve was given NULL; pass a model and a report");
    *report = NULL;
    qog_solve_options read;
    const qog_solver *chosen;
    QOG_TRY(qog_solve_options_read(options, &read, &chosen));
    if (chosen == &qog_solver_auto)
        QOG_TRY(qog_auto_choose(model, &read, &chosen));
    uint8_t *state = NULL;
    if (read.start_tour && !chosen->tours) {
        QOG_TRY(start_from_tour(model, read.start_tour, chosen, &state));
        read.start = state;
    }
    qog_status status = search_with(model, read, chosen, NULL, report);
    free(state);
    return status;
}

qog_status qog_model_evaluate_tour(qog_model *model, const int32_t *tour,
                                   qog_solve_report **report) {
    if (!model || !tour || !report)
        return QOG_FAIL(
            QOG_INVALID,
            "qog_model_evaluate_tour was given NULL; pass a model, a tour and a report");
    *report = NULL;
    /* With a number of sweeps, a search has no deadline and does not look at the pool. */
    return search_with(model, (qog_solve_options){.sweeps = 1}, &qog_solver_aco, tour, report);
}

void qog_solve_report_free(qog_solve_report *report) {
    owned_report *owned = (owned_report *)report;
    if (!owned)
        return;
    qog_shortlist_free(&owned->shortlist);
    free(owned->samples);
    free(owned);
}
