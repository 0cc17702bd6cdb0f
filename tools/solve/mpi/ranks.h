/* The ranks of a job: starting, agreeing on a failure, and ending.
 *
 * Every step that can fail on one rank alone ends in qog_ranks_agree. So all ranks take the same
 * way through the collectives, and none is left waiting in one. */
#ifndef QOG_SOLVE_MPI_RANKS_H
#define QOG_SOLVE_MPI_RANKS_H

#include "launcher.h"
#include "request.h"

extern qog_place qog_here;
extern const qog_mpi *qog_ranks;

/* Starts MPI and reads the command line. Wrong usage and --help are told once, and end all ranks.
 */
qog_request qog_ranks_start(qog_launch launch, int argc, char **argv);

/* A collective. Of the ranks that give a failure, the lowest prints its message, and all get its
 * status. Once that has happened, it returns that status at once. */
qog_status qog_ranks_agree(qog_status status);

/* Keeps this rank's failure for the next agreement, and limits the wait for the others. */
void qog_ranks_note(qog_status status);

/* Sleeps a moment. If the others are too slow to join in after a failure or a signal, it ends the
 * job. */
void qog_ranks_pause(void);

/* Collectives. The first gives each rank's item, for the caller to free. The second replaces the
 * other ranks' `*bytes` by a copy of rank 0's, from malloc; NULL stays NULL. */
qog_status qog_ranks_gather(const void *item, size_t size, void **items);
qog_status qog_ranks_share(void **bytes, size_t *size);

/* As qog_console_finish, in this rank's name. It is no collective. */
qog_status qog_ranks_conclude(qog_status status);

/* Gives the exit status. */
int qog_ranks_finish(qog_status status);

#endif
