/* What the soak suite's cases share: a server on a socket, client processes, and a known model. */
#ifndef QOG_BENCH_SOAK_H
#define QOG_BENCH_SOAK_H

#include "bench.h"
#include "line.h"

enum { SOAK_VIEWS = 100, SOAK_PEERS = 2, SOAK_BITS = 300 };

typedef struct soak_peer {
    pid_t pid;
    int socket;
} soak_peer;

/* Whatever a case leaves in here is cleared away after it. */
typedef struct soak {
    const bench *context;
    int64_t rounds;
    bool on_gpu;
    bool keeps_state; /* then the server is on the CPU, where it starts in milliseconds */
    char socket[PATH_MAX];
    pid_t pid; /* the server's */
    qog_server *server;
    qog_model *model;
    qog_view *views[SOAK_VIEWS];
    soak_peer peers[SOAK_PEERS];
    qog_line line;
} soak;

#define SOAK_VIEW(...) (&(qog_view_options){.size = sizeof(qog_view_options), __VA_ARGS__})

/* soak.c */

qog_status soak_spawn_server(soak *run);
qog_status soak_start_server(soak *run); /* that, and connects once it listens */
qog_status soak_kill_server(soak *run);  /* and closes that connection */
qog_status soak_connect(const char *socket, qog_server **server);

/* Closes the run's model and views. */
void soak_let_go(soak *run);

/* The numbers alone. */
qog_status soak_read_status(const soak *run, qog_server_info *info);

/* Waits for the server to have no lease and no memory in use; `info` is how it was left. */
qog_status soak_await_empty(const soak *run, qog_server_info *info);

/* The same as goals, which end a case. */
qog_status soak_finish_empty(const soak *run);

/* A goal of none. Unlike a goal for speed, missing it fails the case. */
qog_status soak_want_none(const char *key, int64_t count);

/* Starts a program from qog-bench's folder, which cannot outlive this thread. */
qog_status soak_spawn(const char *const *arguments, int output, pid_t *pid);

/* soak_model.c */

/* Every cell of this model is a known multiple of its weight, which its parameter w adds to. A
 * slow one has the same cells, and takes a good part of a second to build. */
qog_status soak_load(qog_server *server, const char *name, int64_t bits, int weight,
                     qog_model **model);
qog_status soak_load_slow(const soak *run, int weight, qog_model **model);

/* Loads "endless", whose build outlasts any case. */
qog_status soak_load_endless(const soak *run);
qog_status soak_await_building(const soak *run);

/* The weight of a packed f64 view, or 0 if any cell is wrong. */
int soak_weight(const qog_view *view);

/* soak_peer.c. A peer is a client process that takes orders about the model "p". */

typedef enum soak_order {
    SOAK_LEASE, /* and do not map */
    SOAK_MAP,
    SOAK_READ,
    SOAK_RELEASE,
    SOAK_BUILD_ENDLESS
} soak_order;

qog_status soak_peer_start(const soak *run, soak_peer *peer);
void soak_peer_tell(const soak_peer *peer, soak_order order);

/* The weight that it read, if it was told to map or read. */
qog_status soak_peer_hear(const soak_peer *peer, int *weight);
void soak_peer_kill(soak_peer *peer);

/* The cases: soak_clients.c, soak_views.c, soak_rounds.c, soak_crowd.c and soak_restarts.c. */
typedef qog_status soak_play(soak *run);
soak_play soak_kill_leasing, soak_kill_mapped, soak_kill_building, soak_change_under_readers,
    soak_map_twice, soak_map_at_once, soak_use_stale_ids, soak_keep_tiny_views, soak_build_and_drop,
    soak_connect_and_vanish, soak_serve_crowd, soak_kill_server_often;

#endif
