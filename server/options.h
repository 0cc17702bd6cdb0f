/* qogd's command line. */
#ifndef QOG_SERVER_OPTIONS_H
#define QOG_SERVER_OPTIONS_H

#include <qog/types.h>
#include <stdio.h>

/* With --private, --joinable or --detach, the starter's connection. */
enum { QOG_STARTER = 3 };

typedef struct qog_daemon_options {
    const char *socket, *backend, *device; /* NULL for the default */
    const char *state_dir;                 /* a path, "auto", or NULL for none */
    const char *allow_group;
    int64_t memory_limit, host_limit; /* 0 for the default */
    double work_limit;
    bool is_private, joinable, detach, help, version;
} qog_daemon_options;

/* After a failure, the options that came before the wrong one are still set. */
qog_status qog_daemon_options_parse(int count, char **arguments, qog_daemon_options *options);

void qog_daemon_options_help(FILE *out);

#endif
