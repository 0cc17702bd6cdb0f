/* The CPU engine's table, and its threads. */
#include "cpu_engine.h"

#include "ants.h"
#include "colouring.h"
#include "fail.h"
#include "number.h"
#include "swarm.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 256 };

typedef struct shared_work {
    void (*task)(void *context, int64_t k);
    void *context;
    int64_t count;
    atomic_int_fast64_t next;
} shared_work;

static void *take_tasks(void *argument) {
    shared_work *work = argument;
    for (int64_t k; (k = atomic_fetch_add(&work->next, 1)) < work->count;)
        work->task(work->context, k);
    return NULL;
}

/* OpenMP's threads spin between loops, which takes the cores from a second solver, and it ends the
 * process when it cannot start one. Here a thread that does not start leaves more for the rest. */
void qog_cpu_share(int threads, int64_t count, void (*task)(void *context, int64_t k),
                   void *context) {
    shared_work work = {.task = task, .context = context, .count = count};
    pthread_t helpers[MAX_THREADS];
    int started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, take_tasks, &work) == 0)
        started++;
    take_tasks(&work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

/* Starting a thread costs about as much as 20,000 visits. */
int qog_cpu_threads(const qog_workspace *space, double visits) {
    return (int)fmin(space->threads, 1 + visits / 4e4);
}

typedef struct ring_work {
    const qog_replicas *replicas;
    void (*sweep_one)(const qog_replicas *replicas, qog_sweep sweep, int64_t unit);
    const qog_sweep *sweeps;
    int count, parity;
} ring_work;

static void sweep_ring(void *context, int64_t ring) {
    const ring_work *work = context;
    int slices = work->replicas->slices;
    for (int k = 0; k < work->count; k++) {
        for (int parity = 0; parity < 2; parity++) {
            for (int slice = parity; slice < slices; slice += 2)
                work->sweep_one(work->replicas, work->sweeps[k], ring * slices + slice);
        }
    }
}

static void sweep_slice(void *context, int64_t pair) {
    const ring_work *work = context;
    work->sweep_one(work->replicas, *work->sweeps, 2 * pair + work->parity);
}

/* Threads take whole rings, unless more of them can be kept busy with the slices of one parity. */
void qog_cpu_sweep_rings(const qog_replicas *replicas, int64_t units, double weight,
                         void (*sweep_one)(const qog_replicas *replicas, qog_sweep sweep,
                                           int64_t unit),
                         const qog_sweep *sweeps, int count) {
    ring_work work = {replicas, sweep_one, sweeps, count, 0};
    double visits = weight * (double)units * (double)replicas->space->matrix.bits;
    int threads = qog_cpu_threads(replicas->space, visits / 2);
    if (replicas->slices == 1 || threads <= units / replicas->slices) {
        qog_cpu_share(qog_cpu_threads(replicas->space, visits * count), units / replicas->slices,
                      sweep_ring, &work);
        return;
    }
    for (; work.sweeps < sweeps + count; work.sweeps++) {
        for (work.parity = 0; work.parity < 2; work.parity++)
            qog_cpu_share(threads, units / 2, sweep_slice, &work);
    }
}

/* The system promises more memory than it has, and kills the process that uses it. */
qog_status qog_cpu_allocate_replicas(int64_t count, double bytes, void **memory) {
    *memory = NULL;
    if (bytes < 0.5 * (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        *memory = aligned_alloc(64, ((size_t)bytes + 63) / 64 * 64);
    if (!*memory)
        return QOG_FAIL(QOG_LIMIT, "%lld replicas need %s of host memory; use fewer",
                        (long long)count, qog_size_format(bytes).text);
    memset(*memory, 0, (size_t)bytes);
    return QOG_OK;
}

static qog_status open_space(qog_workspace *space) {
    cpu_set_t allowed;
    if (space->threads <= 0)
        space->threads = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    if (space->threads > MAX_THREADS)
        space->threads = MAX_THREADS;
    return QOG_OK;
}

static void close_space(qog_workspace *space) {
    (void)space;
}

static qog_status choose_sweeper(qog_replicas *replicas) {
    const qog_matrix *matrix = &replicas->space->matrix;
    bool by_colours =
        matrix->row_start && qog_colouring_suits(matrix->bits, matrix->row_start[matrix->bits]);
    replicas->sweeper = by_colours ? &qog_cpu_colour_sweeper : &qog_cpu_row_sweeper;
    return QOG_OK;
}

const qog_engine qog_cpu_engine = {
    .open = open_space,
    .close = close_space,
    .sum_rows = qog_cpu_sum_rows,
    .add_rows = qog_cpu_add_rows,
    .choose_sweeper = choose_sweeper,
    .minimize_cubes = qog_cpu_minimize_cubes,
    .swarm = &qog_cpu_swarm,
    .ants = &qog_cpu_ants,
};
