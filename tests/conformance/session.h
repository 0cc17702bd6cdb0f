/* Which back end a conformance program runs on, and its connections to private servers. */
#ifndef QOG_CONFORMANCE_SESSION_H
#define QOG_CONFORMANCE_SESSION_H

#include "fail.h"
#include "support.h"

#include <qog/qog.h>

typedef enum target_kind {
    TARGET_CPU,
    TARGET_CUDA,
    TARGET_NVRTC, /* the CPU, compiling each step's CUDA kernel too */
    TARGET_OPENCL
} target_kind;

typedef struct target {
    target_kind kind;
    int shard, shards;
} target;

extern target the_target;

/* Reads `PROGRAM [cpu|cuda|nvrtc|opencl [SHARD SHARDS]]`. Exits, as skipped, if that cannot run
 * here. */
void target_choose(int count, char **arguments);

/* The target whose amount of work suits this one. OpenCL gets as much as CUDA. */
target_kind target_effort(void);

const char *target_backend(target_kind kind);

/* Whether this process is the one that does the numbered piece of work. */
bool target_takes(int64_t piece);

typedef struct session {
    qog_test_server daemon;
    qog_server *server;
} session;

/* `switches` adds to `poison` in $QOG_DEBUG, and may be NULL. "" leaves even the poison out. */
session session_open(target_kind kind, const char *switches);
void session_close(session *open);

/* How many kernels the server has compiled. */
int64_t session_compiles(const session *open);

/* cmocka fixtures: a session on the target, in *state. The switches are the test's first state. */
int session_setup(void **state);
int session_teardown(void **state);
#define SESSION_TEST(test, switches) \
    cmocka_unit_test_prestate_setup_teardown(test, session_setup, session_teardown, switches)

/* Seeded draws that are the same everywhere. Both ends are included. */
uint64_t draw_bits(uint64_t *seed);
int64_t draw_between(uint64_t *seed, int64_t low, int64_t high);

/* Zeroed memory, for free(). It fails the test rather than return NULL. */
void *allocate(int64_t count, size_t size);

#endif
