/* Tours as results and as states. */
#include "tours.h"

#include <qog/tour.h>
#include <stdlib.h>
#include <string.h>

/* The stops as doubles are followed by the labels' pointers, the stops again, and the text. */
typedef struct answer {
    qog_result_list list;
    qog_result result;
    const qog_result *results[1];
    qog_values values;
    const qog_values *all_values[1];
    qog_array array;
    qog_labels labels;
    int32_t *tour;
    double stops[];
} answer;

static int64_t find_home(const int32_t *tour) {
    int64_t home = 0;
    while (tour[home] != 0)
        home++;
    return home;
}

/* Each stop is labelled with its city's name, so the labels read as the route. */
static void label_stops(answer *made, const qog_labels *labels, const char **names, char *text) {
    for (int64_t stop = 0; stop < labels->count; stop++) {
        names[stop] = text;
        text = stpcpy(text, labels->names[made->tour[stop]]) + 1;
    }
    made->labels = (qog_labels){labels->count, names};
    made->array.labels[0] = &made->labels;
}

qog_result_list *qog_tour_answer(const int32_t *tour, int64_t cities, bool directed,
                                 const qog_number *length, const qog_labels *labels) {
    size_t bytes = (size_t)cities * (sizeof(double) + sizeof(char *) + sizeof(int32_t));
    for (int64_t city = 0; labels && city < cities; city++)
        bytes += strlen(labels->names[city]) + 1;
    answer *made = malloc(sizeof *made + bytes);
    if (!made)
        return NULL;
    const char **names = (const char **)(made->stops + cities);
    *made = (answer){.list = {1, made->results},
                     .result = {.energy = *length,
                                .objective = *length,
                                .feasible = true,
                                .values_count = 1,
                                .values = made->all_values},
                     .results = {&made->result},
                     .values = {&made->array, cities, made->stops},
                     .all_values = {&made->values},
                     .array = {.name = "tour", .rank = 1, .shape = {cities}, .axes = {""}},
                     .tour = (int32_t *)(names + cities)};
    int64_t home = find_home(tour);
    bool back = !directed && tour[(home + cities - 1) % cities] < tour[(home + 1) % cities];
    for (int64_t stop = 0; stop < cities; stop++)
        made->stops[stop] = made->tour[stop] =
            tour[(home + (back ? cities - stop : stop)) % cities];
    if (labels)
        label_stops(made, labels, names, (char *)(made->tour + cities));
    return &made->list;
}

const int32_t *qog_answer_tour(const qog_result *result) {
    return ((const answer *)((const char *)result - offsetof(answer, result)))->tour;
}

uint8_t *qog_tour_to_state(const int32_t *tour, int64_t cities, int64_t bits) {
    uint8_t *state = calloc((size_t)bits, 1);
    int64_t fixed = cities * cities - bits, home = find_home(tour);
    for (int64_t stop = fixed; state && stop < cities; stop++)
        state[stop * cities + tour[(home + stop) % cities] - fixed] = 1;
    return state;
}

bool qog_tour_from_state(const uint8_t *state, int64_t bits, int64_t cities, int32_t *tour) {
    int64_t fixed = cities * cities - bits, stops = 0;
    for (int64_t element = 0; element < cities * cities; element++) {
        if (element >= fixed && !state[element - fixed])
            continue;
        if (element / cities != stops)
            return false;
        tour[stops++] = (int32_t)(element % cities);
    }
    return stops == cities && qog_tour_check(tour, cities) == QOG_OK;
}
