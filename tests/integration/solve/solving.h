/* What the solver's integration tests share: one server, on whichever back end `auto` picks. */
#ifndef QOG_TESTS_SOLVING_H
#define QOG_TESTS_SOLVING_H

#include "answers.h"

#include <qog/formats.h>
#include <qog/qog.h>
#include <qog/solve.h>

extern qog_server *server;

/* A ring of `n` spins that want to differ from their neighbours. Its best cut is n, if n is even.
 */
extern const char ring_source[];

/* Every pair of `n` bits has a random coupling, which is a multiple of `unit`. */
extern const char glass_source[];

/* Loads the source under `name`, which may be NULL. `n` is the value of that parameter, or 0. */
qog_model *load(qog_server *into, const char *name, const char *source, int n);

/* Fills in the options' size. */
qog_solve_report *solve(qog_model *model, qog_solve_options options);

#define SOLVE(...) qog_test_answer(QOG_RUN("qog-solve", "--json", __VA_ARGS__))

/* Each returns the number of failures. */
int test_answers(void);
int test_constraints(void);
int test_methods(void);
int test_samples(void);
int test_tours(void);
int test_views(void);
int test_program(void);

#endif
