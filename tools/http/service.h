/* What all requests share, and the daemon that takes them (daemon.c). */
#ifndef QOG_HTTP_SERVICE_H
#define QOG_HTTP_SERVICE_H

#include "token.h"

#include <stdatomic.h>

typedef enum qog_phase {
    QOG_SERVING,
    QOG_DRAINING, /* new requests are refused, and searches report what they have */
    QOG_CLOSING   /* all work is given up */
} qog_phase;

typedef struct qog_service {
    qog_bearer bearer;
    const char *socket;
    int64_t body_limit, idle_limit, connection_limit, search_limit;
    double time_limit;

    struct MHD_Daemon *daemon;
    _Atomic qog_phase phase;
    atomic_int requests, searches; /* under way */
} qog_service;

/* Takes over the listening socket. Each connection has a thread of its own. */
qog_status qog_service_start(qog_service *service, int listener);

/* Gives the requests that are under way a moment to end, and then ends them. */
void qog_service_stop(qog_service *service);

#endif
