/* The state folder, in which each name's latest version outlives the server (docs/state.md).
 *
 * Everything here waits for the disk, and so runs on a worker without the store's lock, unless its
 * comment says otherwise. */
#ifndef QOG_SERVER_STATE_H
#define QOG_SERVER_STATE_H

#include "session.h"

#include <semaphore.h>

/* A version's folder is its stem with one of these endings. */
#define QOG_STATE_LIVE ".model"
#define QOG_STATE_SCRAP ".tmp" /* not yet whole, or no longer wanted */
#define QOG_STATE_ASIDE ".set-aside"

enum { QOG_STATE_WARNINGS = 100 };

struct qog_state {
    char *path;
    int folder, lock; /* -1 if no state is kept after all */

    /* Whoever changes a name holds this from the change on disk until the same change in memory. */
    sem_t turn;

    /* Under the store's lock. They last as long as the state. */
    size_t warning_count;
    char *warnings[QOG_STATE_WARNINGS];
};

/* It needs no lock, and does not wait. */
static inline bool qog_state_is_kept(const qog_store *store) {
    return store->state && store->state->folder >= 0;
}

/* state_folder.c */

/* Makes and locks the folder that --state-dir chose. Close it even after a failure. */
qog_status qog_state_open(qog_store *store, const char *choice, const char *socket);
void qog_state_close(qog_store *store);

void qog_state_await_turn(qog_state *state);

/* A stem that no folder has had, with as much of the name as is safe in a path. */
void qog_state_new_stem(const char *name, char stem[QOG_STEM_BYTES]);

/* Whether the folder's entry is a stem and that ending. */
bool qog_state_split(const char *entry, const char *ending, char stem[QOG_STEM_BYTES]);

/* These return an errno value. */
int qog_state_rename(const qog_state *state, const char *stem, const char *from, const char *to);
int qog_state_sync(const qog_state *state, const char *path);

/* Removes the stem's scrap. What it cannot remove, the next server does. */
void qog_state_remove(const qog_state *state, const char *stem);

/* Tells the log and `qogctl status` of this thread's error message, and of what followed. */
void qog_state_report(qog_store *store, const char *outcome, const char *path);

/* Reports that error message, and sets the version's folder aside if `status` blames it. */
void qog_state_reject(qog_store *store, const char *stem, qog_status status);

/* Logs and returns the failure of a request to "save" or "drop". */
qog_status qog_state_failure(const qog_state *state, const char *action, const char *name,
                             int error);

/* state_recipe.c */

/* A recipe file, whose tables have names only until they are read. */
typedef struct qog_state_recipe {
    qog_state_file file;
    qog_arena arena;
    const char *name, *replaces;
    int64_t version;
    qog_source source;
    qog_named_param *params;
    qog_named_table *tables;
} qog_state_recipe;

/* Into the version's scrap. It returns an errno value. */
int qog_state_recipe_write(const qog_state *state, const qog_stored_model *model,
                           const char *replaces);

/* Free it even after a failure. */
qog_status qog_state_recipe_read(const qog_state *state, const char *stem,
                                 qog_state_recipe *recipe);
void qog_state_recipe_free(qog_state_recipe *recipe);

/* state_table.c */

qog_state_path qog_state_table_path(const char *stem, const char *ending, size_t place);

/* Into the version's scrap. */
qog_status qog_state_table_write(const qog_job *job, const qog_state *state,
                                 const qog_stored_model *model, size_t place);

/* `table` comes with its name. */
qog_status qog_state_table_read(const qog_job *job, const qog_state *state, const char *stem,
                                size_t place, qog_named_table *table);

/* state_commit.c. After either has succeeded the task must not fail: it changes the name in memory
 * when it ends, whether or not anyone still waits. */

/* Saves task->model as the next version of its name, if it has one and state is kept. */
qog_status qog_state_save(qog_task *task);
qog_status qog_state_drop(qog_task *task, const char *name);

/* state_restore.c */

/* Reads and checks a dormant model. It also succeeds if the model has lost its name by now. */
qog_status qog_state_wake(const qog_job *job, qog_store *store, qog_stored_model *model);

/* state_pool.c */

/* Reads the model's solutions, without evaluating them. The caller holds saved.lock. */
qog_status qog_state_pool_read(qog_store *store, qog_stored_model *model, int64_t bits);

/* Evaluates those into task->model's pool, the first time. */
qog_status qog_state_pool_restore(qog_task *task);

/* As qog_pool_offer for task->model, but a change goes to the file first. */
qog_status qog_state_pool_offer(qog_task *task, qog_pool_entry *entry, int64_t *record);

/* Waits until what has been added to its file is on the disk. */
void qog_state_pool_sync(const qog_state *state, const qog_stored_model *model);

#endif
