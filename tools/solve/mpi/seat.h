/* What a rank works on: its GPU, the server for that, and its share of the cores. */
#ifndef QOG_SOLVE_MPI_SEAT_H
#define QOG_SOLVE_MPI_SEAT_H

#include <qog/server.h>

typedef struct qog_seat {
    qog_server *server;
    int owner; /* the rank that started the server, or -1 for one that was running */
    int threads;
    char socket[108];
} qog_seat;

/* A collective. `options` give the usual socket and the callback. Close the seat even if it fails.
 */
qog_status qog_seat_take(qog_connect_options options, qog_seat *seat);
void qog_seat_close(qog_seat *seat);

#endif
