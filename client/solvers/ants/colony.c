/* A MAX-MIN ant system over a table of distances: its settings, its memory and its tours. */
#include "colony.h"

#include "fail.h"
#include "number.h"

#include <math.h>
#include <stdlib.h>

enum { CANDIDATES = 32, FOCUS = 16 };

/* The trails are levelled after this many iterations and ants for each city have gained nothing. */
enum { PATIENT_ITERATIONS = 50, PATIENT_ANTS = 150 };

static void choose_rules(qog_nest *nest, const qog_solve_options *options) {
    qog_colony *colony = &nest->colony;
    int64_t candidates = options->candidates ? options->candidates : CANDIDATES;
    colony->candidates = (int32_t)(candidates < colony->cities ? candidates : colony->cities - 1);
    colony->improves = !options->no_local_search;
    colony->focus = colony->improves ? FOCUS : 0;
    nest->alpha = options->has_alpha ? options->alpha : 1;
    nest->beta = options->has_beta ? options->beta : colony->improves ? 2 : 4;
    nest->rho = options->rho > 0 ? options->rho : colony->improves ? 0.5 : 0.2;
    colony->alpha = (float)nest->alpha;
    colony->rho = (float)nest->rho;
    /* A focused ant should leave the lead every few steps, and any other a few times a tour. */
    colony->floor = colony->improves ? 0.05F : 1 / (float)colony->cities;
}

/* Gives each array its place after `base`, and returns the bytes of them all. */
static size_t lay_out(qog_colony *colony, char *base, bool needs_rooms) {
    size_t cities = (size_t)colony->cities, ants = (size_t)colony->ants, used = 0;
    size_t edges = cities * (size_t)colony->candidates;
#define PLACE(array, count)                               \
    (colony->array = base ? (void *)(base + used) : NULL, \
     used += ((count) * sizeof *colony->array + 255) / 256 * 256)
    PLACE(near, edges);
    PLACE(near_distance, edges);
    PLACE(remoteness, edges);
    PLACE(trail, edges);
    PLACE(aversion, edges);
    PLACE(links, cities);
    PLACE(lead, cities);
    PLACE(best, cities);
    PLACE(tours, ants * cities);
    PLACE(lengths, ants);
    PLACE(novel, ants);
    PLACE(state, 1);
    PLACE(lopsided, 1);
    if (needs_rooms)
        PLACE(rooms, ants * qog_ant_room(colony));
#undef PLACE
    return used;
}

/* An edge's appeal is 1 / distance, to the power beta. Where a city's nearest is at 0 or less, all
 * its distances are first raised, to make that a tenth of their mean excess over it. */
static void rate_row(const double *distances, int count, double beta, int32_t *remoteness) {
    double nearest = distances[0], base = nearest;
    if (!(nearest > 0)) {
        base = 0;
        for (int rank = 0; rank < count; rank++)
            base += (distances[rank] - nearest) / count / 10;
    }
    for (int rank = 0; rank < count; rank++) {
        double excess = distances[rank] - nearest;
        double aversion = excess > 0 && beta > 0 ? beta * log1p(excess / base) : 0;
        remoteness[rank] = (int32_t)fmin(aversion * QOG_AVERSION_UNIT, QOG_MOST_AVERSION);
    }
}

static qog_status rate_edges(qog_nest *nest) {
    const qog_colony *colony = &nest->colony;
    size_t width = (size_t)colony->candidates, edges = (size_t)colony->cities * width;
    double *distances = malloc(edges * sizeof *distances);
    int32_t *remoteness = malloc(edges * sizeof *remoteness);
    qog_status status = distances && remoteness ? nest->ops->copy(distances, colony->near_distance,
                                                                  edges * sizeof *distances)
                                                : QOG_NO_MEMORY();
    for (size_t at = 0; status == QOG_OK && at < edges; at += width)
        rate_row(distances + at, colony->candidates, nest->beta, remoteness + at);
    if (status == QOG_OK)
        status = nest->ops->copy(colony->remoteness, remoteness, edges * sizeof *remoteness);
    free(remoteness);
    free(distances);
    return status;
}

/* Has the engine carry out the host's verdict on the tour in `stops`, as if ant 0 had built it. */
static qog_status impose(qog_nest *nest) {
    const qog_colony *colony = &nest->colony;
    nest->state.winner = 0;
    QOG_TRY(nest->ops->copy(colony->tours, nest->stops, (size_t)colony->cities * sizeof(qog_city)));
    QOG_TRY(nest->ops->copy(colony->state, &nest->state, sizeof nest->state));
    return nest->ops->iterate(nest->space, colony, 0);
}

qog_status qog_nest_prepare(qog_nest *nest) {
    size_t cities = (size_t)nest->colony.cities;
    nest->stops = malloc(cities * sizeof *nest->stops);
    nest->places = malloc(cities * sizeof *nest->places);
    nest->cells = malloc(cities * sizeof *nest->cells);
    return nest->stops && nest->places && nest->cells ? QOG_OK : QOG_NO_MEMORY();
}

qog_status qog_nest_open(qog_nest *nest, const qog_solve_options *options) {
    qog_colony *colony = &nest->colony;
    size_t cities = (size_t)colony->cities;
    QOG_TRY(qog_nest_prepare(nest));
    choose_rules(nest, options);
    bool needs_rooms;
    QOG_TRY(nest->ops->suggest(nest->space, colony, &colony->ants, &needs_rooms));
    colony->ants = options->ants ? (int32_t)options->ants : colony->ants;
    colony->patience = PATIENT_ITERATIONS + PATIENT_ANTS * colony->cities / colony->ants;
    QOG_TRY(nest->ops->allocate(colony, lay_out(colony, NULL, needs_rooms), &nest->memory));
    lay_out(colony, nest->memory, needs_rooms);

    int32_t lopsided;
    QOG_TRY(nest->ops->survey(nest->space, colony));
    QOG_TRY(nest->ops->copy(&lopsided, colony->lopsided, sizeof lopsided));
    colony->directed = lopsided != 0;
    QOG_TRY(rate_edges(nest));
    for (size_t city = 0; city < cities; city++)
        nest->stops[city] = (qog_city)city;
    nest->state = (qog_colony_state){.fresh = true};
    return impose(nest);
}

void qog_nest_close(qog_nest *nest) {
    if (nest->memory)
        nest->ops->free(nest->memory);
    free(nest->cells);
    free(nest->places);
    free(nest->stops);
}

qog_status qog_nest_iterate(qog_nest *nest, int count) {
    QOG_TRY(nest->ops->iterate(nest->space, &nest->colony, count));
    return nest->ops->copy(&nest->state, nest->colony.state, sizeof nest->state);
}

qog_status qog_nest_adopt(qog_nest *nest, const int32_t *tour, double length) {
    for (int stop = 0; stop < nest->colony.cities; stop++)
        nest->stops[stop] = (qog_city)tour[stop];
    qog_colony_state *state = &nest->state;
    state->best_iteration = state->round_iteration = state->iteration;
    state->best_length = state->round_length = state->lead_length = length;
    state->is_best = true;
    state->fresh = false;
    return impose(nest);
}

qog_status qog_nest_read_tour(qog_nest *nest, int ant, int32_t *tour) {
    const qog_colony *colony = &nest->colony;
    const qog_city *there = ant < 0 ? colony->best : colony->tours + (int64_t)ant * colony->cities;
    QOG_TRY(nest->ops->copy(nest->stops, there, (size_t)colony->cities * sizeof *there));
    for (int stop = 0; stop < colony->cities; stop++)
        tour[stop] = nest->stops[stop];
    return QOG_OK;
}

qog_status qog_nest_measure(qog_nest *nest, const int32_t *tour, qog_number *length) {
    int64_t cities = nest->colony.cities;
    qog_dtype dtype = nest->colony.dtype;
    for (int64_t stop = 0; stop < cities; stop++)
        nest->places[stop] = tour[stop] * cities + tour[(stop + 1) % cities];
    QOG_TRY(nest->ops->gather(nest->space, &nest->colony, nest->places, nest->cells));
    qog_wide exact = 0;
    long double sum = 0;
    bool whole = true;
    for (int64_t stop = 0; stop < cities; stop++) {
        double cell = qog_dtype_read(dtype, nest->cells, stop);
        whole &= dtype == QOG_I64 || (cell == floor(cell) && fabs(cell) <= 0x1p53);
        exact += dtype == QOG_I64 ? nest->cells[stop] : whole ? (int64_t)cell : 0;
        sum += cell;
    }
    if (!isfinite((double)sum))
        return QOG_FAIL(QOG_LIMIT, "a tour's length is past the range of f64; scale the distances "
                                   "down");
    *length = whole ? qog_number_from_whole(exact) : qog_number_from_real((double)sum);
    return QOG_OK;
}
