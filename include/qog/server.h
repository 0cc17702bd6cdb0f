/* A connection to the server, and what concerns the server as a whole.
 *
 * A connection may be used from several threads; its requests take turns. It stays open until it
 * and every model, view and draft that came from it have been closed, in any order. */
#ifndef QOG_SERVER_H
#define QOG_SERVER_H

#include <qog/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qog_server qog_server;

typedef enum qog_start {
    QOG_START_NEVER = 0,    /* fail with QOG_NO_SERVER if none answers */
    QOG_START_SHARED = 1,   /* if none answers, start one that stays */
    QOG_START_FALLBACK = 2, /* if none answers, start a private one */
    QOG_START_PRIVATE = 3,  /* always start a private one, which ends with the connection */
    QOG_START_JOINABLE = 4  /* the same, but this user's processes can join it: see its `socket` */
} qog_start;

/* Zero it, then set `size` to its sizeof. */
typedef struct qog_connect_options {
    size_t size;
    const char *socket; /* NULL: $QOG_SOCKET, else one in the user's private runtime folder */
    qog_start start;
    const char *const *arguments; /* qogd's flags for a server that is started; ends with NULL */

    /* If set, a thread that waits for an answer calls it after a signal, and every 50 ms. Returning
     * true ends the server's work on the request, which fails unless it was done already. The
     * connection stays usable. */
    bool (*interrupted)(void *context);
    void *context;
} qog_connect_options;

typedef struct qog_server_info {
    const char *version;
    const char *socket;
    const char *backend; /* "cuda", "opencl" or "cpu" */
    const char *device;  /* the GPU's or the processor's name */
    const char *reason;  /* why `auto` chose the CPU, or "" */
    int64_t pid;
    int64_t models, views, leases;
    int64_t bytes_used, bytes_limit;
    int64_t builds, compiles; /* since the server started */
    int threads;              /* that a CPU build uses */
    const char *state_dir;    /* where models outlive the server, or "" */
    size_t warning_count;
    const char *const *warnings; /* such as of a damaged file in that folder; a line for each */
    const char *uuid;            /* of a CUDA server's GPU, as in qog_device, or "" */
} qog_server_info;

/* `options` may be NULL. */
QOG_API qog_status qog_server_connect(const qog_connect_options *options, qog_server **server);
QOG_API void qog_server_close(qog_server *server);

/* Whether connecting started the server. */
QOG_API bool qog_server_started(const qog_server *server);

/* Free the answer with qog_free. */
QOG_API qog_status qog_server_status(qog_server *server, qog_server_info **info);

/* Returns once the server has gone. Unless forced, it is refused while leases are held. */
QOG_API qog_status qog_server_stop(qog_server *server, bool force);

typedef struct qog_device {
    const char *backend;
    int index; /* among its back end's, for --device */
    const char *name;
    const char *uuid; /* "GPU-...", or "" */
    int64_t bytes;    /* of memory */
    int major, minor; /* compute capability, or 0 */
} qog_device;

typedef struct qog_device_list {
    size_t count;
    const qog_device *const *devices; /* CUDA's, then OpenCL's, then the CPU */
    const char *reason;               /* why CUDA has none, or "" */
} qog_device_list;

/* The devices that this process can see. It needs no server. Free the answer with qog_free. */
QOG_API qog_status qog_device_list_read(qog_device_list **list);

/* Does now the slow part of mapping a first GPU view: it starts the driver and, if this process
 * sees one GPU, its context. Call it on a thread of its own to overlap that with other work. */
QOG_API void qog_device_prepare(void);

typedef enum qog_event_kind {
    QOG_EVENT_NONE = 0, /* the wait ran out */
    QOG_EVENT_VERSION = 1,
    QOG_EVENT_SOLUTION = 2, /* a version's pool has a new best */
    QOG_EVENT_DROP = 3
} qog_event_kind;

typedef struct qog_event {
    qog_event_kind kind;
    const char *name;
    int64_t version;
    qog_number energy, objective; /* of a solution */
    bool feasible;
} qog_event;

/* Asks for events about the model `name`, or about all models if it is NULL. */
QOG_API qog_status qog_server_watch(qog_server *server, const char *name);

/* Waits up to `seconds` for the next event, or for ever if that is negative. A signal ends the
 * wait. Free the answer with qog_free. */
QOG_API qog_status qog_server_next_event(qog_server *server, double seconds, qog_event **event);

/* Frees an answer and all that it points to. NULL is allowed. */
QOG_API void qog_free(void *answer);

#ifdef __cplusplus
}
#endif

#endif
