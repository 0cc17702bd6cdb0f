/* Telling that a launcher started this process as one rank of several, and loading MPI for it. */
#ifndef QOG_SOLVE_MPI_LAUNCHER_H
#define QOG_SOLVE_MPI_LAUNCHER_H

#include "module.h"

typedef struct qog_launch {
    int rank, ranks;
} qog_launch;

/* What the environment says. Without a launcher, or with --no-mpi, there is one rank. */
qog_launch qog_launcher_detect(int argc, char **argv);

qog_status qog_launcher_load(const qog_mpi **mpi);

#endif
