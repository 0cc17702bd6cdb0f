/* A lease and its mapping: what a view and a draft both are. */
#ifndef QOG_CLIENT_LEASE_H
#define QOG_CLIENT_LEASE_H

#include "connection.h"
#include "gpu.h"

typedef enum qog_access { QOG_UNMAPPED, QOG_READ_ONLY, QOG_WRITABLE } qog_access;

typedef struct qog_lease {
    qog_server *server;
    uint64_t id;
    qog_view_info info;
    qog_geometry geometry;
    qog_timing timing;
    const qog_gpu *gpu; /* NULL unless the mapping is on one */
    void *address;      /* NULL when there is no mapping */
    size_t bytes;
    int descriptor; /* of a large view in host memory, for reading it; else -1 */
} qog_lease;

/* Call it before the request, so that a GPU that this process cannot use costs the server nothing.
 */
qog_status qog_lease_prepare(qog_lease *lease, qog_server *server, qog_access access);

/* Takes over the reply's lease, and maps it. On failure the lease has ended. */
qog_status qog_lease_begin(qog_lease *lease, qog_incoming *reply, qog_access access);

void qog_lease_end(qog_lease *lease);

#endif
