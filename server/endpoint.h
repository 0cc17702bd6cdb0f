/* The socket file, and the lock that makes it one server's. */
#ifndef QOG_SERVER_ENDPOINT_H
#define QOG_SERVER_ENDPOINT_H

#include "address.h"

#include <sys/types.h>

/* Start with -1 in both descriptors. */
typedef struct qog_endpoint {
    int lock, listener;
    bool contended;         /* locking failed because another server has the socket */
    ino_t file;             /* of the socket, if this server made it */
    const char *group_name; /* of the other users who are let in; NULL for none */
    gid_t group;
    struct sockaddr_un address;
    char lock_path[sizeof(struct sockaddr_un) + 8];
} qog_endpoint;

/* Takes the socket that a service manager passed in LISTEN_FDS. Without one it locks `socket`, or
 * the default if that is NULL, and removes a socket that a killed server left there. */
qog_status qog_endpoint_claim(qog_endpoint *endpoint, const char *socket);

/* Instead of that: takes a path in the runtime folder that no other server has, with no lock. */
qog_status qog_endpoint_invent(qog_endpoint *endpoint);

/* Before listening: lets in the members of a group, given by name or number. NULL is none. */
qog_status qog_endpoint_allow(qog_endpoint *endpoint, const char *group);
qog_status qog_endpoint_listen(qog_endpoint *endpoint);

/* Checks the user at the other end of a connection, and gives their process even if it fails. */
qog_status qog_endpoint_admit(const qog_endpoint *endpoint, int socket, pid_t *pid);

/* The first removes the socket file, and the second both files. Either may be repeated. A service
 * manager's socket stays, so that the next client starts a server again. */
void qog_endpoint_deafen(qog_endpoint *endpoint);
void qog_endpoint_close(qog_endpoint *endpoint);

#endif
