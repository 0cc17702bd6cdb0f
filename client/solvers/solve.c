/* The library's interface, and the table of methods. */
#include "ants.h"
#include "ants/aco.h"
#include "ants/tours.h"
#include "clock.h"
#include "fail.h"
#include "moves/moves.h"
#include "number.h"
#include "search.h"
#include "sized.h"

#include <math.h>
#include <qog/tour.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SOLUTIONS = 1024, MAX_REPLICAS = 1 << 20, MAX_TROTTERS = 4096, QUICK_EXACT_BITS = 26 };
enum { MAX_ANTS = 1 << 20, MAX_POWER = 100, LEAST_COLONY_CITIES = 33 };

typedef struct method {
    qog_method public;
    qog_status (*run)(qog_search *search);
    qog_view_need need;
    int64_t most_bits;
    bool anneals;   /* it has replicas and sweeps */
    double seconds; /* its default budget, or 0 if it ends by itself */
    bool sliced;    /* it has Trotter slices */
    bool samples;   /* it can hold a temperature, and keep samples */
} method;

enum { AUTO, ANNEAL, TEMPER, QUANTUM, EXACT, COLONY = EXACT + 3 };

static const method methods[] = {
    [AUTO] = {{"auto", "exact if quick, aco for large tours, else sa with turns for tabu and sb"},
              .anneals = true},
    [ANNEAL] = {{"sa", "simulated annealing"},
                qog_anneal_run,
                QOG_NEED_ROWS,
                INT32_MAX,
                true,
                2,
                .samples = true},
    [TEMPER] = {{"pt", "parallel tempering"},
                qog_tempering_run,
                QOG_NEED_ROWS,
                INT32_MAX,
                true,
                2,
                .samples = true},
    [QUANTUM] = {{"sqa", "simulated quantum annealing"},
                 qog_quantum_run,
                 QOG_NEED_ROWS,
                 INT32_MAX,
                 true,
                 2,
                 .sliced = true,
                 .samples = true},
    [EXACT] = {{"exact", "try every state of a small model"},
               qog_exact_run,
               QOG_NEED_CELLS,
               QOG_CUBES_MAX_BITS},
    {{"sb", "simulated bifurcation"}, qog_bifurcation_run, QOG_NEED_ROWS, INT32_MAX - 128, true, 2},
    {{"tabu", "tabu search"}, qog_tabu_run, QOG_NEED_ROWS, INT32_MAX - 64, true, 2},
    [COLONY] = {{"aco", "a MAX-MIN ant colony, for tour problems"},
                .most_bits = INT64_MAX,
                .seconds = 2},
};

typedef struct owned_report {
    qog_solve_report report;
    qog_shortlist shortlist;
    uint8_t *samples;
    const qog_result *results[];
} owned_report;

const qog_method *qog_method_at(size_t index) {
    return index < QOG_COUNT(methods) ? &methods[index].public : NULL;
}

const char *qog_solve_end_name(qog_solve_end end) {
    static const char *const names[] = {"complete", "time", "target", "cancelled", "stagnation"};
    return (size_t)end < QOG_COUNT(names) ? names[end] : NULL;
}

static qog_status find_method(const char *name, const method **found) {
    char names[256] = "";
    for (size_t k = 0, used = 0; k < QOG_COUNT(methods); k++) {
        *found = &methods[k];
        if (!name || strcasecmp(name, methods[k].public.name) == 0)
            return QOG_OK;
        const char *before = k == 0 ? "" : k + 1 < QOG_COUNT(methods) ? ", " : " or ";
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", before,
                                 methods[k].public.name);
    }
    return QOG_FAIL(QOG_INVALID, "'%s' is not a method; use %s", name, names);
}

static qog_status check_count(const char *name, int64_t count, int64_t most) {
    if (count < 0)
        return QOG_FAIL(QOG_INVALID, "the number of %s is negative; give 1 or more", name);
    if (count > most)
        return QOG_FAIL(QOG_LIMIT, "%lld %s are too many; ask for at most %lld", (long long)count,
                        name, (long long)most);
    return QOG_OK;
}

static qog_status check_sampling(const qog_solve_options *options, const method *chosen) {
    if (!isfinite(options->temperature) || options->temperature < 0)
        return QOG_FAIL(QOG_INVALID, "the temperature is %g; give a number above 0",
                        options->temperature);
    if (!isfinite(options->transverse_field) || options->transverse_field < 0)
        return QOG_FAIL(QOG_INVALID, "the transverse field is %g; give a number above 0",
                        options->transverse_field);
    if (options->transverse_field > 0 && !chosen->sliced)
        return QOG_FAIL(QOG_INVALID,
                        "the method %s has no transverse field; leave it out, or use sqa",
                        chosen->public.name);
    bool sampling =
        options->keep_samples || options->temperature > 0 || options->transverse_field > 0;
    if (sampling && (!chosen->samples || options->sweeps == 0))
        return QOG_FAIL(QOG_INVALID,
                        "samples, a temperature and a transverse field are for one run of a set "
                        "length; give sweeps, and the method sa, pt or sqa");
    if (options->trotters % 2)
        return QOG_FAIL(QOG_INVALID, "%lld is an odd number of Trotter slices; give an even one",
                        (long long)options->trotters);
    return QOG_OK;
}

static bool has_colony_options(const qog_solve_options *options) {
    return options->has_alpha || options->has_beta || options->rho != 0 || options->ants ||
           options->candidates || options->no_local_search || options->stagnation;
}

static qog_status check_power(const char *name, bool given, double power) {
    if (!given && power != 0)
        return QOG_FAIL(QOG_INVALID, "%s is given without has_%s; set both", name, name);
    if (!(power >= 0 && power <= MAX_POWER))
        return QOG_FAIL(QOG_INVALID, "%s is %g; give a number from 0 to %d", name, power,
                        MAX_POWER);
    return QOG_OK;
}

/* With `auto`, a colony's options ask for one. */
static qog_status check_colony(const qog_solve_options *options, const method **chosen) {
    QOG_TRY(check_power("alpha", options->has_alpha, options->alpha));
    QOG_TRY(check_power("beta", options->has_beta, options->beta));
    if (!(options->rho >= 0 && options->rho <= 1))
        return QOG_FAIL(QOG_INVALID, "rho is %g; give a share above 0, up to 1", options->rho);
    QOG_TRY(check_count("ants", options->ants, MAX_ANTS));
    QOG_TRY(check_count("candidates", options->candidates, QOG_MOST_CANDIDATES));
    QOG_TRY(check_count("iterations of stagnation", options->stagnation, INT64_C(1) << 50));
    if (options->start && options->start_tour)
        return QOG_FAIL(QOG_INVALID, "there are two starts; give the bits or the tour");
    if (has_colony_options(options) && *chosen == &methods[AUTO])
        *chosen = &methods[COLONY];
    if (has_colony_options(options) && *chosen != &methods[COLONY])
        return QOG_FAIL(QOG_INVALID,
                        "the method %s has no alpha, beta, rho, ants, candidates, local search or "
                        "stagnation; leave them out, or use aco",
                        (*chosen)->public.name);
    if (*chosen == &methods[COLONY] && options->replicas)
        return QOG_FAIL(QOG_INVALID, "the method aco has no replicas; give its ants instead");
    return QOG_OK;
}

static qog_status read_options(const qog_solve_options *given, qog_solve_options *options,
                               const method **chosen) {
    *options = (qog_solve_options){0};
    QOG_TRY(qog_options_read(given, options, sizeof *options));
    QOG_TRY(find_method(options->method, chosen));
    if (!isfinite(options->seconds) || options->seconds < 0)
        return QOG_FAIL(QOG_INVALID, "the time is %g; give seconds above 0", options->seconds);
    if (options->has_target && !isfinite(options->target))
        return QOG_FAIL(QOG_INVALID, "the target is %g; give a finite number", options->target);
    QOG_TRY(check_count("replicas", options->replicas, MAX_REPLICAS));
    QOG_TRY(check_count("sweeps", options->sweeps, INT64_C(1) << 50));
    QOG_TRY(check_count("solutions", options->solutions, MAX_SOLUTIONS));
    QOG_TRY(check_count("threads", options->threads, INT32_MAX));
    QOG_TRY(check_count("Trotter slices", options->trotters, MAX_TROTTERS));
    QOG_TRY(check_colony(options, chosen));
    if (!(*chosen)->sliced && options->trotters)
        return QOG_FAIL(QOG_INVALID,
                        "the method %s has no Trotter slices; leave them out, or use sqa",
                        (*chosen)->public.name);
    if (!(*chosen)->anneals && *chosen != &methods[COLONY] &&
        (options->replicas || options->sweeps))
        return QOG_FAIL(QOG_INVALID, "the method %s has no replicas or sweeps; leave them out",
                        (*chosen)->public.name);
    return check_sampling(options, *chosen);
}

qog_status qog_solve_options_check(const qog_solve_options *options) {
    qog_solve_options read;
    const method *chosen;
    return read_options(options, &read, &chosen);
}

/* Lets `auto` choose the colony, and turns a start that is a tour into `*state` for the methods
 * that search among bits. */
static qog_status fit_to_tours(qog_model *model, qog_solve_options *options, const method **chosen,
                               uint8_t **state) {
    int64_t bits = qog_model_bits(model), cities;
    if (*chosen == &methods[COLONY] || (*chosen != &methods[AUTO] && !options->start_tour))
        return QOG_OK;
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    bool is_tour = *summary->info->tour_table;
    qog_status status = is_tour || options->start_tour
                            ? qog_aco_count_cities(summary->info, "a tour as a start", &cities)
                            : QOG_OK;
    qog_free(summary);
    if (!is_tour || status != QOG_OK)
        return status;
    if (*chosen == &methods[AUTO] && !options->replicas && cities >= LEAST_COLONY_CITIES) {
        *chosen = &methods[COLONY];
    } else if (options->start_tour &&
               bits <= (*chosen == &methods[AUTO] ? &methods[ANNEAL] : *chosen)->most_bits) {
        QOG_TRY(qog_tour_check(options->start_tour, cities));
        options->start = *state = qog_tour_to_state(options->start_tour, cities, bits);
        status = *state ? QOG_OK : QOG_NO_MEMORY();
    }
    return status;
}

static qog_status fit_to_model(int64_t bits, qog_solve_options *options, const method **chosen) {
    bool quick = bits <= QUICK_EXACT_BITS && !options->replicas && !options->sweeps;
    if (*chosen == &methods[AUTO])
        *chosen = &methods[quick ? EXACT : ANNEAL];
    options->method = (*chosen)->public.name;
    if (bits > (*chosen)->most_bits)
        return QOG_FAIL(QOG_LIMIT,
                        "the method %s takes at most %lld bits, and the model has %lld; use sa",
                        options->method, (long long)(*chosen)->most_bits, (long long)bits);
    for (int64_t bit = 0; options->start && bit < bits; bit++) {
        if (options->start[bit] > 1)
            return QOG_FAIL(QOG_INVALID, "bit %lld of the start is %d; give only 0 and 1",
                            (long long)bit, options->start[bit]);
    }
    if (options->seconds == 0 && options->sweeps == 0 && options->stagnation == 0)
        options->seconds = (*chosen)->seconds;
    if (options->solutions == 0)
        options->solutions = 1;
    return QOG_OK;
}

static qog_status run_method(qog_search *search, const method *chosen, bool racing) {
    if (search->bits == 0) {
        search->report.optimal = true;
        return qog_search_submit(search, &(uint8_t){0});
    }
    QOG_TRY(qog_search_map(search, chosen->need));
    bool ran = false;
    if (chosen == &methods[ANNEAL] || chosen == &methods[TEMPER])
        QOG_TRY(qog_moves_try(search, chosen == &methods[TEMPER], &ran));
    return ran ? QOG_OK : racing ? qog_auto_run(search) : chosen->run(search);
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

static qog_status search_with(qog_model *model, qog_solve_options options, const method *chosen,
                              qog_solve_report **report) {
    bool open = chosen == &methods[AUTO] && !options.replicas && !options.sweeps;
    QOG_TRY(fit_to_model(qog_model_bits(model), &options, &chosen));
    const uint8_t *start = options.start;
    if (chosen == &methods[COLONY]) /* which has no use for the server's opinion of it */
        options.start = NULL;

    qog_search *search = malloc(sizeof *search);
    if (!search)
        return QOG_NO_MEMORY();
    qog_status status = qog_search_open(model, &options, search);
    if (status == QOG_OK)
        status = chosen == &methods[COLONY]
                     ? qog_aco_run(search, start)
                     : run_method(search, chosen, open && chosen == &methods[ANNEAL]);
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
    const method *chosen;
    QOG_TRY(read_options(options, &read, &chosen));
    uint8_t *state = NULL;
    qog_status status = fit_to_tours(model, &read, &chosen, &state);
    if (status == QOG_OK)
        status = search_with(model, read, chosen, report);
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
    qog_search *search = malloc(sizeof *search);
    if (!search)
        return QOG_NO_MEMORY();
    qog_solve_options options = {.method = methods[COLONY].public.name, .solutions = 1};
    qog_status status = qog_search_open(model, &options, search);
    if (status == QOG_OK)
        status = qog_aco_evaluate(search, tour);
    if (status == QOG_OK)
        status = make_report(search, report);
    qog_search_close(search);
    free(search);
    return status;
}

void qog_solve_report_free(qog_solve_report *report) {
    owned_report *owned = (owned_report *)report;
    if (!owned)
        return;
    qog_shortlist_free(&owned->shortlist);
    free(owned->samples);
    free(owned);
}
