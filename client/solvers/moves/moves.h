/* Annealing and tempering by moves that keep a model's constraints. */
#ifndef QOG_SOLVERS_MOVES_H
#define QOG_SOLVERS_MOVES_H

#include "search.h"

/* If the model has groups, quotas, slack, auxiliary bits or integers, these run the whole search
 * and set `ran`. The search has its rows mapped. */
qog_status qog_moves_try_annealing(qog_search *search, bool *ran);
qog_status qog_moves_try_tempering(qog_search *search, bool *ran);

#endif
