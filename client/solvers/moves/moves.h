/* Annealing and tempering by moves that keep a model's constraints. */
#ifndef QOG_SOLVERS_MOVES_H
#define QOG_SOLVERS_MOVES_H

#include "search.h"

/* If the model has groups, quotas, slack, auxiliary bits or integers, runs the whole search and
 * sets `ran`. The search has its rows mapped. */
qog_status qog_moves_try(qog_search *search, bool temper, bool *ran);

#endif
