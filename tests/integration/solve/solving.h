/* What the solver's integration tests share: one server, on whichever back end `auto` picks. */
#ifndef QOG_TESTS_SOLVING_H
#define QOG_TESTS_SOLVING_H

#include "support.h"

#include <jansson.h>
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

/* The JSON that a successful run printed. It lasts until the next call. */
json_t *parse(qog_test_output output);
#define SOLVE(...) parse(QOG_RUN("qog-solve", "--json", __VA_ARGS__))

double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);

/* Each returns the number of failures. */
int test_answers(void);
int test_constraints(void);
int test_methods(void);
int test_samples(void);
int test_tours(void);
int test_views(void);
int test_program(void);

#endif
