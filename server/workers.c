/* Threads for whatever must not run on the loop.
 *
 * The thread that worked last gets the next work: its caches, its OpenMP team and its CUDA state
 * are warm, and it may not have gone to sleep yet. */
#include "workers.h"

#include "clock.h"
#include "fail.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GLANCE_MICROSECONDS = 20000 };

typedef struct queue {
    qog_work *first, *last;
} queue;

typedef struct worker {
    qog_workers *workers;
    pthread_t thread;
    sem_t called;
    qog_work *work; /* what it is called for; NULL tells it to end */
    double began;   /* on that work; -INFINITY when idle */
    struct worker *next_idle;
} worker;

struct qog_workers {
    qog_workers_options options;
    pthread_mutex_t lock;
    queue waiting, finished;
    worker *idle;
    pthread_t usher; /* started when work first has to wait */
    pthread_cond_t queued;
    bool has_usher, ending;
    int count;
    worker all[];
};

static void push(queue *list, qog_work *work) {
    work->next = NULL;
    *(list->first ? &list->last->next : &list->first) = work;
    list->last = work;
}

static qog_work *pop(queue *list) {
    qog_work *work = list->first;
    if (work)
        list->first = work->next;
    return work;
}

static qog_work *await_call(worker *self) {
    double deadline = qog_clock_seconds() + self->workers->options.spin;
    while (sem_trywait(&self->called) != 0) {
        if (qog_clock_seconds() < deadline)
            sched_yield();
        else if (sem_wait(&self->called) == 0)
            break;
    }
    return self->work;
}

static void dispatch(qog_workers *workers);

static void *work_on(void *argument) {
    worker *self = argument;
    qog_workers *workers = self->workers;
    for (qog_work *work; (work = await_call(self));) {
        work->run(work);
        pthread_mutex_lock(&workers->lock);
        push(&workers->finished, work);
        self->began = -INFINITY;
        self->next_idle = workers->idle;
        workers->idle = self;
        dispatch(workers);
        pthread_mutex_unlock(&workers->lock);
        workers->options.wake(workers->options.context);
    }
    return NULL;
}

/* Returns an errno value. */
static int add_worker(qog_workers *workers) {
    worker *added = &workers->all[workers->count];
    *added = (worker){.workers = workers, .began = -INFINITY};
    sem_init(&added->called, 0, 0);
    int error = pthread_create(&added->thread, NULL, work_on, added);
    if (!error) {
        workers->idle = added;
        workers->count++;
    }
    return error;
}

static int count_recent(const qog_workers *workers, double now) {
    int count = 0;
    for (int k = 0; k < workers->count; k++)
        count += now - workers->all[k].began < workers->options.patience;
    return count;
}

/* Starts all the waiting work that may start. It needs the lock. */
static void dispatch(qog_workers *workers) {
    const qog_workers_options *options = &workers->options;
    while (workers->waiting.first) {
        double now = qog_clock_seconds();
        int recent = count_recent(workers, now);
        if (options->usual && recent >= options->usual)
            return;
        if (!workers->idle && workers->count < options->most)
            add_worker(workers); /* without it, the work waits for one of the others */
        worker *chosen = workers->idle;
        if (!chosen && (!options->usual || recent || workers->count < options->most))
            return;
        qog_work *work = pop(&workers->waiting);
        work->refused = !chosen;
        if (work->refused) {
            push(&workers->finished, work);
            options->wake(options->context);
            continue;
        }
        workers->idle = chosen->next_idle;
        chosen->work = work;
        chosen->began = now;
        sem_post(&chosen->called);
    }
}

/* Work grows old with no event to say so. */
static void *usher(void *argument) {
    qog_workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    while (!workers->ending) {
        if (!workers->waiting.first) {
            pthread_cond_wait(&workers->queued, &workers->lock);
            continue;
        }
        pthread_mutex_unlock(&workers->lock);
        usleep(GLANCE_MICROSECONDS);
        pthread_mutex_lock(&workers->lock);
        dispatch(workers);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

qog_status qog_workers_create(qog_workers_options options, qog_workers **workers) {
    qog_workers *created = calloc(1, sizeof *created + (size_t)options.most * sizeof(worker));
    if (!created)
        return QOG_NO_MEMORY();
    created->options = options;
    pthread_mutex_init(&created->lock, NULL);
    pthread_cond_init(&created->queued, NULL);
    int error = add_worker(created);
    if (error) {
        free(created);
        return QOG_FAIL(QOG_FAILED, "cannot start a thread: %s; raise `ulimit -u`",
                        strerror(error));
    }
    *workers = created;
    return QOG_OK;
}

void qog_workers_give(qog_workers *workers, qog_work *work) {
    pthread_mutex_lock(&workers->lock);
    push(&workers->waiting, work);
    dispatch(workers);
    if (workers->waiting.first && workers->options.usual && !workers->has_usher)
        workers->has_usher = pthread_create(&workers->usher, NULL, usher, workers) == 0;
    if (workers->waiting.first)
        pthread_cond_signal(&workers->queued);
    pthread_mutex_unlock(&workers->lock);
}

qog_work *qog_workers_take(qog_workers *workers) {
    pthread_mutex_lock(&workers->lock);
    qog_work *work = pop(&workers->finished);
    pthread_mutex_unlock(&workers->lock);
    return work;
}

void qog_workers_free(qog_workers *workers) {
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->ending = true;
    pthread_cond_signal(&workers->queued);
    pthread_mutex_unlock(&workers->lock);
    if (workers->has_usher)
        pthread_join(workers->usher, NULL);
    for (int k = 0; k < workers->count; k++) {
        workers->all[k].work = NULL;
        sem_post(&workers->all[k].called);
        pthread_join(workers->all[k].thread, NULL);
        sem_destroy(&workers->all[k].called);
    }
    free(workers);
}
