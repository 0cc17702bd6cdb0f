/* Public instances with their best known values, and searches whose answers are checked. */
#ifndef QOG_BENCH_INSTANCE_H
#define QOG_BENCH_INSTANCE_H

#include "bench.h"
#include "text.h"

#include <limits.h>
#include <qog/formats.h>
#include <qog/solve.h>

typedef struct instance {
    char path[PATH_MAX];
    int64_t number; /* in its file, from 1 */
    bool maximize;
    double best;
} instance;

/* The G-set graphs of table 1 in Waidyasooriya and Hariyama, IEEE Access 8 (2020),
 * doi:10.1109/ACCESS.2020.2985699, with the better of their CPU's and GPU's average cuts. */
/* clang-format off */
#define PAPERS_GRAPHS(X) \
    X(G9, 2006)  X(G13, 580)  X(G18, 974)  X(G19, 889)  X(G20, 926)  X(G21, 913) \
    X(G31, 3241) X(G34, 1379) X(G39, 2345) X(G40, 2338) X(G41, 2337) X(G42, 2410) \
    X(G47, 6628) X(G50, 5876) X(G51, 3828) X(G53, 3830) X(G54, 3827)
/* clang-format on */

/* Whether $QOG_DATA_DIR is set. If not, the case is reported as skipped. */
bool instance_have_data(void);
void instance_path(const char *file, char path[PATH_MAX]);

/* The row of best_known.tsv at `index` among those whose file matches the pattern, from 0. Past
 * the last, `found` is false. It fails if there is none at all. */
qog_status instance_find(const char *pattern, int index, instance *row, bool *found);

/* Reads the input and loads it as a private model. */
qog_status instance_load(const bench *context, qog_input_options input, qog_model **model);
qog_input_options instance_input(const instance *row);

/* How far an objective falls short of the best known, as a share of it. */
double instance_gap(const instance *row, double objective);

/* The objective that falls short by that share. */
double instance_target(const instance *row, double gap);

/* The mean and the best of the server's objectives for feasible samples of a maximised model. */
qog_status evaluate_samples(qog_model *model, const uint8_t *samples, size_t count, double *mean,
                            double *best);

typedef struct outcome {
    double objective; /* NAN if nothing feasible was found */
    bool reached;     /* the target */
    double seconds;   /* until the best was found */
    double sweeps_per_second;
} outcome;

/* Searches with --seed added to the options' seed, for the options' time over --shrink. The answer
 * is evaluated anew, and must be what the search said. */
qog_status search_model(const bench *context, qog_model *model, qog_solve_options options,
                        outcome *found);

/* The same, with the time running from before the input is read. */
qog_status search_input(const bench *context, qog_input_options input, qog_solve_options options,
                        outcome *found);

/* Runs a program to its end, with its messages discarded. `output` is for the caller to free. The
 * status is its exit status, or -1 if it could not start or was killed. `seconds` run until
 * the last of its output. */
int run_program(const char *const *arguments, qog_text *output, double *seconds);

#endif
