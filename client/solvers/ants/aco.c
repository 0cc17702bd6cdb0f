/* The method `aco`: runs a colony in batches, and checks and hands in what it finds. */
#include "aco.h"

#include "clock.h"
#include "colony.h"
#include "fail.h"
#include "methods.h"
#include "number.h"
#include "tours.h"

#include <math.h>
#include <qog/tour.h>
#include <stdlib.h>
#include <string.h>

/* The pool holds states, which have a bit for each pair of cities. */
enum { MOST_POOLED_CITIES = 512, MOST_BATCH = 256 };

static const double BATCH_SECONDS = 0.02, SUBMIT_SECONDS = 0.25;

typedef struct qog_touring {
    qog_search *search;
    qog_model_summary *summary;
    const qog_labels *labels;
    int64_t cities;
    qog_nest nest;
    int32_t *tour;
    double *lengths;  /* the ants', when several tours are wanted */
    int64_t examined; /* the iteration whose best tour was read last */

    int32_t *suggested; /* the shortest that has come from outside and is not yet taken up */
    qog_number suggested_length;
    bool has_suggestion;

    double next_submission; /* or infinity for a search that keeps to itself */
    bool unsubmitted;
} qog_touring;

qog_status qog_aco_count_cities(const qog_model_info *info, const char *user, int64_t *cities) {
    if (!*info->tour_table)
        return QOG_FAIL(QOG_LIMIT,
                        "%s is only for the problem that `qogctl problems tsp` shows, and this "
                        "model differs: %s; use auto or sa, with bits for any start",
                        user, *info->tour_obstacle ? info->tour_obstacle : "the server is too old");
    *cities = info->variables[0]->array->shape[0];
    return QOG_OK;
}

/* Hands in a valid tour, with the length that the host has found for it. */
static qog_status enter(qog_touring *t, const int32_t *tour, const qog_number *length) {
    qog_search *search = t->search;
    qog_result_list *answer =
        qog_tour_answer(tour, t->cities, t->nest.colony.directed, length, t->labels);
    if (!answer)
        return QOG_NO_MEMORY();
    t->unsubmitted |= qog_search_enter(search, answer, NAN);
    search->report.tour = qog_answer_tour(qog_shortlist_at(&search->shortlist, 0));
    return QOG_OK;
}

/* Nothing that the engine says is taken on trust. */
static qog_status examine(qog_touring *t, int ant) {
    QOG_TRY(qog_nest_read_tour(&t->nest, ant, t->tour));
    if (qog_tour_check(t->tour, t->cities) != QOG_OK)
        return QOG_FAIL(QOG_FAILED, "the ants made a broken tour, which is a fault in QoG: %s",
                        qog_error_message());
    qog_number length;
    QOG_TRY(qog_nest_measure(&t->nest, t->tour, &length));
    return enter(t, t->tour, &length);
}

/* Runners-up come from the last iteration of each batch. */
static qog_status examine_runners_up(qog_touring *t) {
    const qog_shortlist *list = &t->search->shortlist;
    int count = t->nest.state.active;
    QOG_TRY(t->nest.ops->copy(t->lengths, t->nest.colony.lengths, (size_t)count * sizeof(double)));
    for (size_t tries = 0; tries < 2 * list->room; tries++) {
        int best = 0;
        for (int ant = 1; ant < count; ant++)
            best = t->lengths[ant] < t->lengths[best] ? ant : best;
        const qog_result *last = qog_shortlist_at(list, list->room - 1);
        double length = t->lengths[best];
        if (!(length < (last ? last->objective.value : INFINITY)))
            break;
        QOG_TRY(examine(t, best));
        size_t alike = 0; /* many ants find the same tour, so a length gets few tries */
        for (int ant = 0; ant < count; ant++) {
            if (ant == best || (t->lengths[ant] == length && ++alike >= list->room))
                t->lengths[ant] = INFINITY;
        }
    }
    return QOG_OK;
}

static qog_status consider(qog_touring *t, const int32_t *tour) {
    qog_number length;
    QOG_TRY(qog_nest_measure(&t->nest, tour, &length));
    if (t->has_suggestion && qog_number_compare(&length, &t->suggested_length) >= 0)
        return QOG_OK;
    memcpy(t->suggested, tour, (size_t)t->cities * sizeof *tour);
    t->suggested_length = length;
    t->has_suggestion = true;
    return QOG_OK;
}

qog_status qog_solve_suggest_tour(const qog_solve_progress *progress, const int32_t *tour) {
    if (!progress || !progress->search || !progress->search->touring || !tour)
        return QOG_FAIL(QOG_INVALID, "a tour can only be suggested to the method aco; pass the "
                                     "progress that its callback was given, and the tour");
    qog_touring *t = progress->search->touring;
    QOG_TRY(qog_tour_check(tour, t->cities));
    return consider(t, tour);
}

qog_status qog_aco_suggest_bits(qog_search *search, const uint8_t *state) {
    qog_touring *t = search->touring;
    return qog_tour_from_state(state, search->bits, t->cities, t->tour) ? consider(t, t->tour)
                                                                        : QOG_OK;
}

static qog_status take_up_suggestion(qog_touring *t) {
    if (!t->has_suggestion)
        return QOG_OK;
    t->has_suggestion = false;
    const qog_result *best = qog_shortlist_at(&t->search->shortlist, 0);
    if (qog_number_compare(&t->suggested_length, &best->objective) < 0) {
        QOG_TRY(qog_nest_adopt(&t->nest, t->suggested, t->suggested_length.value));
        t->examined = t->nest.state.best_iteration;
    }
    return enter(t, t->suggested, &t->suggested_length);
}

static qog_status submit_best(qog_touring *t) {
    const qog_search *search = t->search;
    if (!t->unsubmitted || !isfinite(t->next_submission))
        return QOG_OK;
    double began = qog_clock_seconds();
    uint8_t *state = qog_tour_to_state(search->report.tour, t->cities, search->bits);
    qog_status status = state ? qog_model_submit(search->model, state, 1, NULL) : QOG_NO_MEMORY();
    free(state);
    double now = qog_clock_seconds();
    t->next_submission = now + fmax(SUBMIT_SECONDS, 20 * (now - began));
    t->unsubmitted = false;
    return status;
}

/* The iterations that may be made before `sweeps` or `stagnation` could end the search. */
static int64_t count_left(const qog_touring *t, qog_solve_end *end) {
    const qog_solve_options *options = &t->search->options;
    const qog_colony_state *state = &t->nest.state;
    int64_t to_count = options->sweeps ? options->sweeps - state->iteration : INT64_MAX;
    int64_t to_calm = options->stagnation
                          ? options->stagnation - (state->iteration - state->best_iteration)
                          : INT64_MAX;
    *end = to_count <= to_calm ? QOG_SOLVE_COMPLETE : QOG_SOLVE_STAGNATION;
    return to_count <= to_calm ? to_count : to_calm;
}

static qog_status run_batch(qog_touring *t, int count) {
    QOG_TRY(qog_nest_iterate(&t->nest, count));
    t->search->report.sweeps = t->nest.state.iteration;
    if (t->nest.state.best_iteration != t->examined)
        QOG_TRY(examine(t, -1));
    t->examined = t->nest.state.best_iteration;
    if (t->lengths)
        QOG_TRY(examine_runners_up(t));
    return take_up_suggestion(t);
}

static qog_status run_colony(qog_touring *t) {
    qog_search *search = t->search;
    /* Runners-up would depend on where the batches end, which a seed does not fix. */
    int most = t->lengths && search->options.sweeps ? 1 : MOST_BATCH;
    t->next_submission += SUBMIT_SECONDS;
    for (int count = 1;;) {
        double began = qog_clock_seconds();
        QOG_TRY(run_batch(t, count));
        double each = (qog_clock_seconds() - began) / count;
        if (began >= t->next_submission)
            QOG_TRY(submit_best(t));
        double sweeps = (double)search->options.sweeps;
        qog_search_continue(search, sweeps ? (double)search->report.sweeps / sweeps : 0);
        QOG_TRY(take_up_suggestion(t));
        qog_solve_end end;
        int64_t left = count_left(t, &end);
        if (left <= 0 &&
            (search->report.end == QOG_SOLVE_COMPLETE || search->report.end == QOG_SOLVE_TIME))
            search->report.end = end;
        if (left <= 0 || isfinite(search->stopped))
            return submit_best(t);
        count = (int)fmax(1, fmin(fmin(BATCH_SECONDS / each, 2 * count), fmin(most, (double)left)));
    }
}

static qog_status read_model(qog_touring *t) {
    qog_search *search = t->search;
    QOG_TRY(qog_model_describe(search->model, false, &t->summary));
    const qog_model_info *info = t->summary->info;
    QOG_TRY(qog_aco_count_cities(info, "the method aco", &t->cities));
    if (t->cities > QOG_MOST_CITIES)
        return QOG_FAIL(QOG_LIMIT,
                        "the method aco takes at most %d cities, and the model has %lld; split "
                        "them into regions",
                        QOG_MOST_CITIES, (long long)t->cities);
    t->labels = info->variables[0]->array->labels[1];
    bool pooled = *qog_model_name(search->model) && t->cities <= MOST_POOLED_CITIES;
    t->next_submission = pooled ? search->started : INFINITY;
    search->next_visit = pooled ? search->next_visit : INFINITY;
    t->tour = malloc((size_t)t->cities * sizeof *t->tour);
    t->suggested = malloc((size_t)t->cities * sizeof *t->suggested);
    return t->tour && t->suggested ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status map_distances(qog_touring *t) {
    qog_search *search = t->search;
    QOG_TRY(qog_search_map_table(search, t->summary->info->tour_table));
    t->nest = (qog_nest){.space = &search->space,
                         .ops = search->space.engine->ants,
                         .colony = {.cities = (int32_t)t->cities,
                                    .dtype = search->space.matrix.dtype,
                                    .distances = search->space.matrix.values,
                                    .key = qog_search_key(search)}};
    search->report.cities = t->cities;
    return QOG_OK;
}

static qog_status open_nest(qog_touring *t) {
    qog_search *search = t->search;
    qog_nest *nest = &t->nest;
    QOG_TRY(map_distances(t));
    QOG_TRY(qog_nest_open(nest, &search->options));
    qog_solve_report *report = &search->report;
    report->ants = nest->colony.ants;
    report->candidates = nest->colony.candidates;
    report->alpha = nest->alpha;
    report->beta = nest->beta;
    report->rho = nest->rho;
    report->local_search = nest->colony.improves;
    if (search->options.solutions == 1)
        return QOG_OK;
    t->lengths = malloc((size_t)nest->colony.ants * sizeof *t->lengths);
    return t->lengths ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status search_tours(qog_touring *t) {
    const uint8_t *start = t->search->options.start;
    const int32_t *start_tour = t->search->options.start_tour;
    QOG_TRY(read_model(t));
    if (start_tour)
        QOG_TRY(qog_tour_check(start_tour, t->cities));
    if (start && !qog_tour_from_state(start, t->search->bits, t->cities, t->tour))
        return QOG_FAIL(QOG_INVALID, "the start is not a tour, and aco can start from nothing "
                                     "else; give a feasible one, or none");
    QOG_TRY(open_nest(t));
    if (start || start_tour)
        QOG_TRY(consider(t, start ? t->tour : start_tour));
    return run_colony(t);
}

static qog_status evaluate(qog_touring *t, const int32_t *tour) {
    QOG_TRY(read_model(t));
    QOG_TRY(qog_tour_check(tour, t->cities));
    QOG_TRY(map_distances(t));
    QOG_TRY(qog_nest_prepare(&t->nest));
    t->nest.colony.directed = true; /* finding out would read every distance */
    qog_number length;
    QOG_TRY(qog_nest_measure(&t->nest, tour, &length));
    return enter(t, tour, &length);
}

static void open_touring(qog_search *search, qog_touring *t) {
    *t = (qog_touring){.search = search};
    search->touring = t;
    search->shortlist.release = free;
}

static void close_touring(qog_touring *t) {
    t->search->touring = NULL;
    qog_nest_close(&t->nest);
    free(t->lengths);
    free(t->suggested);
    free(t->tour);
    qog_free(t->summary);
}

static qog_status run(qog_search *search) {
    qog_touring t;
    open_touring(search, &t);
    qog_status status = search_tours(&t);
    close_touring(&t);
    return status;
}

qog_status qog_aco_evaluate(qog_search *search, const int32_t *tour) {
    qog_touring t;
    open_touring(search, &t);
    qog_status status = evaluate(&t, tour);
    close_touring(&t);
    return status;
}

const qog_solver qog_solver_aco = {
    .method = {"aco", "a MAX-MIN ant colony, for tour problems"},
    .takes = QOG_TAKES_SWEEPS | QOG_TAKES_ANTS,
    .most_bits = INT64_MAX,
    .seconds = QOG_USUAL_SECONDS,
    .tours = true,
    .run = run,
};
