/* Threads for whatever must not run on the loop. */
#ifndef QOG_SERVER_WORKERS_H
#define QOG_SERVER_WORKERS_H

#include <qog/error.h>
#include <stdbool.h>

typedef struct qog_workers qog_workers;

typedef struct qog_work {
    void (*run)(struct qog_work *work);
    struct qog_work *next;
    bool refused; /* it has come back without being run */
} qog_work;

typedef struct qog_workers_options {
    int most;                    /* threads; all but the first start when they are needed */
    double spin;                 /* seconds that a thread polls for more work before it sleeps */
    void (*wake)(void *context); /* called on a worker, once there is finished work to take */
    void *context;

    /* If these are not 0, work waits while `usual` threads have work that began in the last
     * `patience` seconds. It is refused when there are `most`, and all have older work. */
    int usual;
    double patience;
} qog_workers_options;

qog_status qog_workers_create(qog_workers_options options, qog_workers **workers);

/* Work starts in the order given. */
void qog_workers_give(qog_workers *workers, qog_work *work);

/* The oldest finished work, or NULL. */
qog_work *qog_workers_take(qog_workers *workers);

/* All work must have been taken. NULL is allowed. */
void qog_workers_free(qog_workers *workers);

#endif
