/* What the server keeps: model versions, their views, and the account of device memory.
 *
 * The loop holds the lock while it answers, and workers take it briefly. Freeing waits for the
 * device, so what is no longer used is only set aside, for qog_store_sweep. Unless its comment
 * says otherwise, a function here needs the lock. */
#ifndef QOG_SERVER_STORE_H
#define QOG_SERVER_STORE_H

#include "list.h"
#include "model.h"
#include "pool.h"
#include "state_file.h"

enum { QOG_NAME_BYTES = 256, QOG_STEM_BYTES = 64 };

typedef struct qog_state qog_state;

/* A version's place in the state folder (state.h). */
typedef struct qog_saved {
    char stem[QOG_STEM_BYTES]; /* of its folder's name; "" if it has none */
    atomic_bool gone;          /* that folder is no longer its name's */
    bool reported;             /* a failure to wake it; under the state's turn */

    pthread_mutex_t lock;   /* over waking, the rest, and changes to the pool; never on the loop */
    qog_state_file waiting; /* solutions that have been read, but not yet evaluated */
    int64_t records;        /* in the file of solutions; 0 if none may be appended */
    bool unsynced;
} qog_saved;

typedef struct qog_stored_model {
    qog_link in_store;
    int64_t references; /* its name's if it is the latest, and each pin's, held view's and task's */
    char name[QOG_NAME_BYTES]; /* "" if private */
    int64_t version;
    bool listed; /* NAME@VERSION finds it */
    bool latest;
    qog_link views;
    int64_t announced; /* the pool's last record that watchers have been told of */

    /* These need no lock, unless it is dormant: a saved version has no source and no `checked`
     * until it is woken, and nothing pins it before that. */
    qog_source source; /* in `arena`, with a reference to each table */
    qog_arena arena;
    qog_checked *checked;
    qog_pool pool;
    qog_saved saved;
} qog_stored_model;

typedef struct qog_stored_view {
    qog_link in_model, in_queue;
    qog_stored_model *model; /* NULL for a draft */
    uint64_t id;
    int64_t holds; /* leases, and tasks that use it; with none it may be evicted */
    int64_t leases;
    bool is_auto[2]; /* `auto`, without and with `round`, is known to give it */
    bool protect;
    bool abandoned;     /* a lease ended with its connection, so a process may still map it */
    double spare_until; /* 0 unless it has become a spare */
    qog_number offset;
    qog_built built;
    char table[];
} qog_stored_view;

/* One connection's pin on a version, or lease on a view. */
typedef struct qog_hold {
    qog_link in_session, in_store;
    uint64_t id;
    pid_t pid;
    qog_stored_model *model; /* of a pin */
    qog_stored_view *view;   /* of a lease */
} qog_hold;

typedef struct qog_store {
    pthread_mutex_t lock;
    qog_link models;
    qog_link idle; /* views that nothing holds, least recently used first */
    qog_link leases;
    qog_link spares; /* oldest first */
    struct {
        int64_t bytes;
        double until;
    } passed_over; /* the last huge view that went, and did not become one */
    qog_link dead_models, dead_views;
    int sweeping; /* threads that are freeing what they took from those */
    pthread_cond_t swept;
    int64_t name_count, view_count, lease_count, builds;
    uint64_t last_view;
    int64_t bytes_used, bytes_limit;
    int64_t bytes_spare; /* not used, and not yet freed */
    int64_t bytes_held;  /* of views and drafts that cannot be evicted */
    int64_t view_limit;  /* since a view may cost a descriptor */
    qog_state *state;    /* NULL without --state-dir; it needs no lock */
} qog_store;

/* These three take the lock themselves, or need none. */
void qog_store_init(qog_store *store, int64_t bytes_limit, int64_t view_limit);
void qog_store_sweep(qog_store *store);
qog_ledger qog_store_ledger(qog_store *store);

bool qog_store_needs_sweep(const qog_store *store);

/* Names. These two need no lock. *version is 0 for a NAME alone. */
qog_status qog_name_check(const char *name);
qog_status qog_name_split(const char *text, char name[QOG_NAME_BYTES], int64_t *version);

/* Versions. Creating and freeing need no lock, and belong off the loop. A new one has a copy of
 * the source and one reference. */
qog_status qog_stored_model_create(const qog_job *job, const qog_source *source, const char *name,
                                   qog_stored_model **model);
qog_status qog_stored_model_reserve(const char *name, qog_stored_model **model); /* dormant */
void qog_stored_model_free(qog_stored_model *model);
void qog_store_add_model(qog_store *store, qog_stored_model *model);
qog_stored_model *qog_store_retain(qog_stored_model *model);
void qog_store_release(qog_store *store, qog_stored_model *model);

/* Wakes a dormant model with the contents of a new one, which is left dormant. */
void qog_stored_model_fill(qog_stored_model *dormant, qog_stored_model *awake);

/* Makes it, under its own version, the latest of a name that has none. */
void qog_store_name(qog_store *store, qog_stored_model *model);

/* Makes it the next version of its name. */
void qog_store_publish(qog_store *store, qog_stored_model *model);

/* `text` is NAME or NAME@VERSION. */
qog_status qog_store_find(qog_store *store, const char *text, qog_stored_model **model);

/* Removes the name of a model that is the latest. */
void qog_store_drop(qog_store *store, qog_stored_model *model);

/* Views. NULL unless one is known to have the bytes that the request would give. */
qog_stored_view *qog_store_find_view(qog_stored_model *model, const qog_view_request *request);

/* It needs no lock, and takes over the memory even if it fails. */
qog_status qog_stored_view_create(const qog_view_request *request, qog_built *built,
                                  qog_stored_view **view);

/* Returns the view, held; or an equal one that the model has, and sets this one aside. */
qog_stored_view *qog_store_add_view(qog_store *store, qog_stored_model *model,
                                    const qog_view_request *request, qog_stored_view *view);

qog_stored_view *qog_store_hold_view(qog_store *store, qog_stored_view *view);
void qog_store_release_view(qog_store *store, qog_stored_view *view);

/* Sets aside a view that nothing holds. */
void qog_store_evict(qog_store *store, qog_stored_view *view);

/* Spares. Allocating and freeing cost a GPU more than writing does. So when a version goes, the
 * memory of its views waits a moment for a build of the same size, such as its successor's. */

/* Keeps a view that has been set aside as a spare, if no process can still have it mapped. A
 * program that releases a huge view may want that memory at once. So one is kept only in a loop:
 * if it was asked for just after another of its size had gone. */
void qog_store_keep_spare(qog_store *store, qog_stored_view *view);

/* As the ledger's `reuse`. */
bool qog_store_take_spare(qog_store *store, qog_memory *wanted);

/* Sets aside those whose time is over at `now`. Returns when the next one's is, or 0 for none. */
double qog_store_expire_spares(qog_store *store, double now);

/* Names the processes that hold leases, as in "processes 12, 34". */
typedef struct qog_holders {
    char text[128];
} qog_holders;
qog_holders qog_store_holders(qog_store *store);

#endif
