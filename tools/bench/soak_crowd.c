/* The soak case of 500 clients, with and without one that never reads and one very long build. */
#include "soak.h"

#include "clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CLIENTS = 500, MEAN_PAUSE_MICROSECONDS = 250000, STACK_BYTES = 1 << 18, SLOWDOWN = 5 };

typedef struct client {
    pthread_t thread;
    qog_model *model; /* which keeps the client's own connection open */
    int64_t rounds;
    double *seconds; /* for each round */
    unsigned short seed[3];
    char failure[256];
} client;

static void *take_leases(void *argument) {
    client *self = argument;
    for (int64_t round = 0; round < self->rounds; round++) {
        qog_view *view;
        usleep((useconds_t)(2 * MEAN_PAUSE_MICROSECONDS * erand48(self->seed)));
        double start = qog_clock_seconds();
        if (qog_view_acquire(self->model, SOAK_VIEW(.unmapped = true), &view) != QOG_OK)
            snprintf(self->failure, sizeof self->failure, "%s", qog_error_message());
        self->seconds[round] = qog_clock_seconds() - start;
        qog_view_release(view);
    }
    return NULL;
}

typedef struct waits {
    double median, tail;
} waits;

static qog_status time_crowd(client *clients, waits *found) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    int started = 0;
    while (started < CLIENTS &&
           pthread_create(&clients[started].thread, &small, take_leases, &clients[started]) == 0)
        started++;
    pthread_attr_destroy(&small);
    for (int k = 0; k < started; k++)
        pthread_join(clients[k].thread, NULL);
    if (started < CLIENTS)
        return QOG_FAIL(QOG_FAILED, "cannot start %d threads; raise `ulimit -u`", CLIENTS);
    for (int k = 0; k < CLIENTS; k++)
        if (*clients[k].failure)
            return QOG_FAIL(QOG_FAILED, "%s", clients[k].failure);
    size_t count = (size_t)(CLIENTS * clients->rounds);
    found->median = sort_for_median(clients->seconds, count);
    found->tail = clients->seconds[count * 99 / 100];
    return QOG_OK;
}

/* Asks for the view until the server has stopped listening to it. */
static qog_status ask_without_reading(soak *run) {
    QOG_TRY(qog_line_connect(&run->line, run->socket));
    QOG_TRY(qog_line_say(&run->line, QOG_ASKING(OPEN, open, Named, .name = "p")));
    fcntl(run->line.socket, F_SETFL, O_NONBLOCK);
    for (int refusals = 0; refusals < 20;) {
        bool taken =
            qog_line_say(&run->line, QOG_ASKING(ACQUIRE, acquire, Acquire, .pin = 1)) == QOG_OK;
        refusals = taken ? 0 : refusals + 1;
        if (!taken)
            usleep(1000);
    }
    return QOG_OK;
}

static qog_status start_nuisances(soak *run) {
    QOG_TRY(ask_without_reading(run));
    QOG_TRY(soak_load_endless(run));
    QOG_TRY(soak_peer_start(run, &run->peers[0]));
    soak_peer_tell(&run->peers[0], SOAK_BUILD_ENDLESS);
    return soak_await_building(run);
}

static qog_status compare(soak *run, client *clients, double *seconds) {
    for (int k = 0; k < CLIENTS; k++) {
        qog_server *own;
        clients[k] = (client){.rounds = run->rounds,
                              .seconds = seconds + k * run->rounds,
                              .seed = {0, (unsigned short)k, (unsigned short)(k * k)}};
        QOG_TRY(soak_connect(run->socket, &own));
        qog_status status = qog_model_open(own, "p", &clients[k].model);
        qog_server_close(own);
        QOG_TRY(status);
    }
    waits calm, troubled;
    qog_server_info info;
    QOG_TRY(time_crowd(clients, &calm));
    QOG_TRY(start_nuisances(run));
    QOG_TRY(time_crowd(clients, &troubled));
    QOG_TRY(soak_read_status(run, &info));
    if (info.builds != 1 || info.bytes_used < 10000000)
        return QOG_FAIL(QOG_FAILED, "the long build ended too soon to count; give --shrink 2");
    report_figure("clients", CLIENTS);
    report_figure("calm_median_seconds", calm.median);
    report_figure("calm_p99_seconds", calm.tail);
    report_figure("median_seconds", troubled.median);
    report_figure("p99_seconds", troubled.tail);
    report_goal("p99_over_calm_ratio", troubled.tail / calm.tail, GOAL_AT_MOST, SLOWDOWN);
    return QOG_OK;
}

qog_status soak_serve_crowd(soak *run) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    QOG_TRY(soak_load(run->server, "p", SOAK_BITS, 1, &run->model));
    QOG_TRY(qog_view_acquire(run->model, SOAK_VIEW(.unmapped = true), &run->views[0]));
    client *clients = calloc(CLIENTS, sizeof *clients);
    double *seconds = calloc((size_t)(CLIENTS * run->rounds), sizeof *seconds);
    qog_status status = clients && seconds ? compare(run, clients, seconds) : QOG_NO_MEMORY();
    for (int k = 0; clients && k < CLIENTS; k++)
        qog_model_close(clients[k].model);
    free(clients);
    free(seconds);
    return status;
}
