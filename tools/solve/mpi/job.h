/* qog-solve as one rank of several. */
#ifndef QOG_SOLVE_MPI_JOB_H
#define QOG_SOLVE_MPI_JOB_H

#include "launcher.h"

/* Gives the exit status. */
int qog_job_run(qog_launch launch, int argc, char **argv);

#endif
