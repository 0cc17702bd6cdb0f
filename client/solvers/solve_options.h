/* Checking the options of a search, as far as that needs no model. */
#ifndef QOG_SOLVERS_OPTIONS_H
#define QOG_SOLVERS_OPTIONS_H

#include "methods.h"

/* Copies the caller's options, of any release, and finds the method that they ask for. */
qog_status qog_solve_options_read(const qog_solve_options *given, qog_solve_options *options,
                                  const qog_solver **chosen);

#endif
