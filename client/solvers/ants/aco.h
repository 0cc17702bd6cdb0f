/* The method `aco`, which searches among a model's tours instead of its bits. */
#ifndef QOG_SOLVERS_ANTS_ACO_H
#define QOG_SOLVERS_ANTS_ACO_H

#include "search.h"

/* The cities of a model that is exactly a tour problem. Any other is refused, with the reason.
 * `user` is what needs it. */
qog_status qog_aco_count_cities(const qog_model_info *info, const char *user, int64_t *cities);

/* Hands in the tour as it is. The search is open, with nothing mapped. */
qog_status qog_aco_evaluate(qog_search *search, const int32_t *tour);

/* Has a running colony consider a state. One that is no tour is passed over. */
qog_status qog_aco_suggest_bits(qog_search *search, const uint8_t *state);

#endif
