/* The calls into MPI. They are in a module that only a job loads, so qog-solve links no MPI
 * library.
 *
 * None of them fails: an error in MPI ends the whole job, with MPI's own message. */
#ifndef QOG_SOLVE_MPI_MODULE_H
#define QOG_SOLVE_MPI_MODULE_H

#include <qog/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct qog_place {
    int rank, ranks;
    int node;       /* the lowest rank on this machine */
    int local_rank; /* among this machine's */
} qog_place;

enum { QOG_MPI_MESSAGE_BYTES = 1 << 30 };

typedef struct qog_mpi {
    const char *version; /* of QoG */

    /* `pause` is called whenever a collective has to wait, since MPI's own waits keep a core busy.
     */
    qog_place (*start)(void (*pause)(void));
    void (*finish)(void);
    void (*abort)(int status);

    /* Collectives. The first takes any size, from rank 0. The second gives every rank all items. */
    void (*broadcast)(void *bytes, size_t size);
    void (*gather)(const void *item, size_t size, void *items);

    /* Messages, which never wait. `send` takes over bytes from malloc, and `receive` gives such
     * bytes, or NULL. Messages may finish arriving in any order. */
    void (*send)(int to, void *bytes, size_t size);
    void *(*receive)(void);

    /* As of the last `receive`: whether a message to that rank has yet to be taken, and whether no
     * message is on its way out or part of the way in. */
    bool (*is_busy)(int to);
    bool (*is_idle)(void);
} qog_mpi;

QOG_API extern const qog_mpi qog_mpi_module;

#endif
