/* Tours as results and as states. */
#ifndef QOG_SOLVERS_ANTS_TOURS_H
#define QOG_SOLVERS_ANTS_TOURS_H

#include <qog/model.h>

/* A result with one array, `tour`, and no bits. It is one block, for free(). The tour must be
 * valid. It is turned to start at city 0, and unless it is `directed`, to go on to the lower of
 * that city's neighbours. `labels` are the cities', or NULL. */
qog_result_list *qog_tour_answer(const int32_t *tour, int64_t cities, bool directed,
                                 const qog_number *length, const qog_labels *labels);

/* The tour in a result from there. */
const int32_t *qog_answer_tour(const qog_result *result);

/* A tour problem has a bit for each x[stop, city], but perhaps for the first, which is then fixed.
 * The state of a valid tour is from malloc, or NULL. */
uint8_t *qog_tour_to_state(const int32_t *tour, int64_t cities, int64_t bits);

/* Whether the state is a tour. */
bool qog_tour_from_state(const uint8_t *state, int64_t bits, int64_t cities, int32_t *tour);

#endif
