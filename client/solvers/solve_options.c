/* Checking the options of a search, as far as that needs no model. */
#include "solve_options.h"

#include "ants.h"
#include "fail.h"
#include "sized.h"

#include <math.h>

enum { MAX_SOLUTIONS = 1024, MAX_REPLICAS = 1 << 20, MAX_TROTTERS = 4096 };
enum { MAX_ANTS = 1 << 20, MAX_POWER = 100 };

static bool takes(const qog_solver *solver, unsigned option) {
    return solver->takes & option;
}

static qog_status check_count(const char *name, int64_t count, int64_t most) {
    if (count < 0)
        return QOG_FAIL(QOG_INVALID, "the number of %s is negative; give 1 or more", name);
    if (count > most)
        return QOG_FAIL(QOG_LIMIT, "%lld %s are too many; ask for at most %lld", (long long)count,
                        name, (long long)most);
    return QOG_OK;
}

static qog_status check_sampling(const qog_solve_options *options, const qog_solver *chosen) {
    if (!isfinite(options->temperature) || options->temperature < 0)
        return QOG_FAIL(QOG_INVALID, "the temperature is %g; give a number above 0",
                        options->temperature);
    if (!isfinite(options->transverse_field) || options->transverse_field < 0)
        return QOG_FAIL(QOG_INVALID, "the transverse field is %g; give a number above 0",
                        options->transverse_field);
    if (options->transverse_field > 0 && !takes(chosen, QOG_TAKES_SLICES))
        return QOG_FAIL(QOG_INVALID,
                        "the method %s has no transverse field; leave it out, or use sqa",
                        chosen->method.name);
    bool sampling =
        options->keep_samples || options->temperature > 0 || options->transverse_field > 0;
    if (sampling && (!takes(chosen, QOG_TAKES_SAMPLING) || options->sweeps == 0))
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
static qog_status check_colony(const qog_solve_options *options, const qog_solver **chosen) {
    QOG_TRY(check_power("alpha", options->has_alpha, options->alpha));
    QOG_TRY(check_power("beta", options->has_beta, options->beta));
    if (!(options->rho >= 0 && options->rho <= 1))
        return QOG_FAIL(QOG_INVALID, "rho is %g; give a share above 0, up to 1", options->rho);
    QOG_TRY(check_count("ants", options->ants, MAX_ANTS));
    QOG_TRY(check_count("candidates", options->candidates, QOG_MOST_CANDIDATES));
    QOG_TRY(check_count("iterations of stagnation", options->stagnation, INT64_C(1) << 50));
    if (options->start && options->start_tour)
        return QOG_FAIL(QOG_INVALID, "there are two starts; give the bits or the tour");
    if (has_colony_options(options) && *chosen == &qog_solver_auto)
        *chosen = &qog_solver_aco;
    if (has_colony_options(options) && !takes(*chosen, QOG_TAKES_ANTS))
        return QOG_FAIL(QOG_INVALID,
                        "the method %s has no alpha, beta, rho, ants, candidates, local search or "
                        "stagnation; leave them out, or use aco",
                        (*chosen)->method.name);
    return QOG_OK;
}

static qog_status check_effort(const qog_solve_options *options, const qog_solver *chosen) {
    const char *name = chosen->method.name;
    if (options->replicas && takes(chosen, QOG_TAKES_ANTS))
        return QOG_FAIL(QOG_INVALID, "the method %s has no replicas; give its ants instead", name);
    if (options->trotters && !takes(chosen, QOG_TAKES_SLICES))
        return QOG_FAIL(QOG_INVALID,
                        "the method %s has no Trotter slices; leave them out, or use sqa", name);
    if ((options->replicas && !takes(chosen, QOG_TAKES_REPLICAS)) ||
        (options->sweeps && !takes(chosen, QOG_TAKES_SWEEPS)))
        return QOG_FAIL(QOG_INVALID, "the method %s has no replicas or sweeps; leave them out",
                        name);
    return QOG_OK;
}

qog_status qog_solve_options_read(const qog_solve_options *given, qog_solve_options *options,
                                  const qog_solver **chosen) {
    *options = (qog_solve_options){0};
    QOG_TRY(qog_options_read(given, options, sizeof *options));
    QOG_TRY(qog_solver_find(options->method, chosen));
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
    QOG_TRY(check_effort(options, *chosen));
    return check_sampling(options, *chosen);
}

qog_status qog_solve_options_check(const qog_solve_options *options) {
    qog_solve_options read;
    const qog_solver *chosen;
    return qog_solve_options_read(options, &read, &chosen);
}
