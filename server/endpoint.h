/* The socket file, and the lock that makes it one server's. */
#ifndef QOG_SERVER_ENDPOINT_H
#define QOG_SERVER_ENDPOINT_H

#include "address.h"

/* Start with -1 in both descriptors. */
typedef struct qog_endpoint {
    int lock, listener;
    bool contended; /* locking failed because another server has the socket */
    struct sockaddr_un address;
    char lock_path[sizeof(struct sockaddr_un) + 8];
} qog_endpoint;

/* `socket` may be NULL, for the default. It removes a socket that a killed server left. */
qog_status qog_endpoint_lock(qog_endpoint *endpoint, const char *socket);
qog_status qog_endpoint_listen(qog_endpoint *endpoint);

/* The first removes the socket file, and the second both files. Either may be repeated. */
void qog_endpoint_deafen(qog_endpoint *endpoint);
void qog_endpoint_close(qog_endpoint *endpoint);

#endif
