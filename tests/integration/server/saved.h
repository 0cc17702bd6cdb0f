/* What the tests of the state folder share. */
#ifndef QOG_TESTS_SERVER_SAVED_H
#define QOG_TESTS_SERVER_SAVED_H

#include "fixture.h"

/* A folder that no earlier test has used. */
extern const char *state_folder;
void choose_state_folder(void);

/* A test whose server keeps state there. */
int saving_server(void **state);
#define SAVING_TEST(name) cmocka_unit_test_setup_teardown(name, saving_server, end_server)

void start_saving_server(void);
void kill_server(void);
void kill_and_restart(void);

/* How many paths below the state folder match the pattern; and the only one that does. */
size_t count_saved(const char *pattern);
const char *saved_path(const char *pattern);

/* What `qogctl status` lists as warnings, a line for each. */
const char *warnings_now(void);

/* The pattern model, with its cells in a table. */
qog_recipe *table_recipe(int64_t n, double w);

/* Opens a pattern model, and checks its version and every cell. */
void assert_restored(const char *name, int64_t version, double w);

/* For a model of `bits` bits, up to 64: bit k is worth 2^k, and the most is best. */
qog_model *load_counter(const char *name, int bits);
qog_status submit_count(qog_model *model, uint64_t count);

/* The objectives in the name's pool, as "3 2 1". */
const char *best_counts(const char *name);

#endif
