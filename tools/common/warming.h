/* Starting the GPU's driver while the input is read and the server starts. */
#ifndef QOG_SOLVE_WARMING_H
#define QOG_SOLVE_WARMING_H

#include <qog/server.h>

/* `server` is NULL for a private one that has yet to start. */
void qog_warming_begin(qog_server *server);

/* These go on either side of reading a file. The first looks for a server, unless *server is one,
 * and begins the warming. The second starts a private server if there was none. */
void qog_warming_before_input(qog_server **server);
qog_status qog_warming_after_input(qog_server **server);

/* A program must not exit while another thread is inside the driver. */
void qog_warming_finish(void);

#endif
