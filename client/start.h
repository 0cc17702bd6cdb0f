/* Finding qogd and starting it. */
#ifndef QOG_CLIENT_START_H
#define QOG_CLIENT_START_H

#include "connection.h"

/* Starts a server on `socket`, or a private one if that is NULL, with `server` as its first
 * connection. The greeting on it tells how the start went. `arguments` may be NULL. */
qog_status qog_server_spawn(qog_server *server, const char *socket, const char *const *arguments);

#endif
