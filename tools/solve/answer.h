/* Showing what the searches found. */
#ifndef QOG_SOLVE_ANSWER_H
#define QOG_SOLVE_ANSWER_H

#include "source.h"

/* What the ranks of an MPI job did in one search. */
typedef struct qog_tally {
    int ranks, best_rank;
    int64_t exchanges;
} qog_tally;

/* Says where a search fell short of what was asked. */
void qog_answer_warn(const qog_request *request, int64_t point, const qog_solve_report *report);

/* Prints the reports of the first `count` points, and writes the file that -o names. `tallies` is
 * NULL outside a job. */
qog_status qog_answer_show(const qog_request *request, const qog_source *source,
                           qog_solve_report *const *reports, const qog_tally *tallies,
                           int64_t count);

#endif
