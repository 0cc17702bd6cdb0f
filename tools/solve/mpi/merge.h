/* One report from those of all the ranks. */
#ifndef QOG_SOLVE_MPI_MERGE_H
#define QOG_SOLVE_MPI_MERGE_H

#include "answer.h"
#include "exchange.h"

/* How one rank's search went. */
typedef struct qog_account {
    qog_solve_report report; /* its pointers are its rank's; a count of 0 if there was none */
    char method[16];
    int64_t taken_up;
    bool interrupted;
} qog_account;

/* A result, and the one of the others that holds it. */
typedef struct qog_verdict {
    const qog_result *result;
    qog_result_list *list;
    qog_solve_report *measured;
} qog_verdict;

typedef struct qog_merged {
    qog_solve_report report; /* first, so that a pointer to it is one to the whole */
    qog_verdict *verdicts;
    const qog_result **results;
    char method[16];
} qog_merged;

/* On rank 0, once the exchange has finished. Each solution that is reported is evaluated here.
 * Free the answer even if this fails. */
qog_status qog_merge(const qog_exchange *exchange, const qog_account *accounts,
                     const qog_solve_options *options, qog_merged **merged, qog_tally *tally);
void qog_merged_free(qog_merged *merged);

#endif
