/* Where client and server meet. */
#ifndef QOG_PROTO_ADDRESS_H
#define QOG_PROTO_ADDRESS_H

#include <limits.h>
#include <qog/error.h>
#include <stdbool.h>
#include <sys/un.h>

/* The standard error of a server that was started in the background, in the runtime folder. */
#define QOG_LOG_NAME "qogd.log"

typedef struct qog_path {
    char text[PATH_MAX];
} qog_path;

/* The file `name` in the user's private runtime folder, which is made if `create`. A folder that
 * another user owns or can enter is refused. */
qog_status qog_runtime_path(const char *name, bool create, qog_path *path);

/* `socket` if it is not NULL, else $QOG_SOCKET, else one in the runtime folder. */
qog_status qog_address_resolve(const char *socket, bool create, struct sockaddr_un *address);

#endif
