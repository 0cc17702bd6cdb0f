/* Running qog-solve under mpirun, on this machine alone. */
#ifndef QOG_TESTS_JOBS_H
#define QOG_TESTS_JOBS_H

#include "answers.h"

#include <qog/qog.h>

/* "cpu" or "cuda". */
extern const char *backend;

/* Files: a spin glass of `n` bits, and a tour of 70 cities on a circle, whose best is TOUR_LENGTH.
 */
extern const char *glass, *circle;
#define TOUR_LENGTH "6300"

/* False, with the reason printed, if there is no mpirun or no module. */
bool jobs_prepare(void);

/* The words are mpirun's. In them, QOG_SOLVE is the program, and VARIABLE sets one for those ranks.
 */
qog_test_process job_start(const char *const *words, const char *input);
#define QOG_SOLVE qog_test_program("qog-solve"), "--json"
#define VARIABLE "-x"

/* Also fails if the job has left a server behind. */
qog_test_output job_wait(qog_test_process *job);
qog_test_output job_run(const char *const *words, const char *input);
#define JOB(...) job_run(QOG_LIST(__VA_ARGS__), NULL)

/* Sanitized ranks are slow to start, so tests that reach no code of their own leave them out. */
void skip_if_sanitized(void);

int count_of(const char *text, const char *part);

/* Connects to the server that a running job has started, once it is there. */
qog_server *join_job(void);

/* Waits until the server has that many leases, and gives the count of its views. */
int64_t await_leases(qog_server *server, int64_t leases);

/* Returns the number of failures. */
int test_failures(void);

#endif
