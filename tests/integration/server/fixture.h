/* What the server's tests share: a server with a connection, a known model, and second processes.
 */
#ifndef QOG_TESTS_SERVER_FIXTURE_H
#define QOG_TESTS_SERVER_FIXTURE_H

#include "support.h"

#include "clock.h"
#include "fail.h"

#include <qog/qog.h>
#include <string.h>
#include <unistd.h>

extern qog_test_server daemon_under_test;
extern qog_server *server;

/* `flags` may be NULL. */
void start_server(const char *const *flags);
int usual_server(void **state);
int end_server(void **state);

/* A test with the usual server, and one that starts its own. */
#define TEST(name) cmocka_unit_test_setup_teardown(name, usual_server, end_server)
#define BARE_TEST(name) cmocka_unit_test_teardown(name, end_server)

#define VIEW(...) (&(qog_view_options){.size = sizeof(qog_view_options), __VA_ARGS__})
#define CONNECT(...) (&(qog_connect_options){.size = sizeof(qog_connect_options), __VA_ARGS__})
#define DRAFT(...) (&(qog_draft_options){.size = sizeof(qog_draft_options), __VA_ARGS__})

/* The pattern model has the offset 7 and these cells, for its parameters n and w. */
static inline double pattern_cell(int64_t i, int64_t j, double w) {
    return w * (double)((i + 2 * j) % 5 - 2);
}
qog_recipe *pattern_recipe(int64_t n, double w);
qog_model *load_pattern(const char *name, int64_t n, double w);

/* Checks every cell, in any layout. */
void assert_pattern(const qog_view *view, double w);

/* Frees the recipe. */
qog_model *load_recipe(qog_recipe *recipe, const char *name);
qog_model *load_source(const char *source, const char *name);
qog_model *open_model(const char *name);
qog_view *acquire(qog_model *model, const qog_view_options *options);

/* The numbers alone: its strings are NULL. */
qog_server_info status_now(void);

/* Waits for something that another process brings about. */
#define AWAIT(condition)                                                 \
    for (double since = qog_clock_seconds(); !(condition); usleep(2000)) \
        if (qog_clock_seconds() - since > 60)                            \
    QOG_TEST_FAIL("it never happened that %s", #condition)

/* The version after `model`, with another `w`. */
qog_model *reweigh(qog_model *model, double w, bool shared);

/* Whether the process has ended, even if nobody has collected it. */
bool has_ended(int64_t pid);

/* Sets `bytes` bytes to 1 through a mapping, on the GPU if `device` >= 0. False if that faults. */
bool fill_with_ones(int device, const void *address, size_t bytes);

/* Starts this program again, in one of the roles that peer.c lists. `argument` may be NULL. */
qog_test_process spawn_peer(const char *role, const char *argument);

/* Waits for the number that a peer prints once it is in place. */
int64_t await_peer(const qog_test_process *peer);
void kill_peer(qog_test_process *peer);

/* Call it first in main. In a peer it does not return. */
void play_role(int count, char **arguments);

#endif
