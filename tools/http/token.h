/* The bearer token: where it is kept, and whether a request has it. */
#ifndef QOG_HTTP_TOKEN_H
#define QOG_HTTP_TOKEN_H

#include <limits.h>
#include <qog/types.h>

typedef struct qog_bearer {
    char path[PATH_MAX];
    char secret[1024];
    size_t length;
} qog_bearer;

/* A NULL `path` is the usual file, which is made if it is missing. */
qog_status qog_bearer_load(const char *path, qog_bearer *bearer);

/* Whether an Authorization header, which may be NULL, has the token. The time that it takes does
 * not depend on how much of the token is right. */
bool qog_bearer_admits(const qog_bearer *bearer, const char *header);

#endif
