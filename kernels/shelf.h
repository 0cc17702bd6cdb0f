/* Things that are costly to make, kept by a key and in the order of their use. Any thread may call
 * these. */
#ifndef QOG_KERNELS_SHELF_H
#define QOG_KERNELS_SHELF_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

/* The first member of whatever is kept. */
typedef struct qog_shelved {
    struct qog_shelved *next;
    const char *key;
    size_t length;
    atomic_int borrowers;
} qog_shelved;

typedef struct qog_shelf {
    pthread_mutex_t lock;
    qog_shelved *first; /* the one used last */
    size_t count;
} qog_shelf;

/* NULL if there is none. */
qog_shelved *qog_shelf_borrow(qog_shelf *shelf, const char *key);

/* The caller has then borrowed it. The key must last as long as the item. */
void qog_shelf_add(qog_shelf *shelf, qog_shelved *item, const char *key);

void qog_shelf_put_back(qog_shelved *item);

/* With over `most` items, takes off all but the three quarters of that number which were used last
 * and any that are borrowed. Returns them as a list, for the caller to free. */
qog_shelved *qog_shelf_thin(qog_shelf *shelf, size_t most);

#endif
