/* What a rank works on: its GPU, the server for that, and its share of the cores. */
#include "seat.h"

#include "fail.h"
#include "ranks.h"
#include "warming.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct claim {
    int node;
    bool served;   /* by a server that was running */
    char uuid[48]; /* of its GPU, or "" */
    cpu_set_t cores;
} claim;

/* Ordinals mean nothing between ranks, since a scheduler may show each of them other GPUs. */
static qog_status choose_gpu(claim *own) {
    qog_device_list *list;
    QOG_TRY(qog_device_list_read(&list));
    size_t gpus = 0;
    while (gpus < list->count && strcmp(list->devices[gpus]->backend, "cuda") == 0)
        gpus++;
    if (gpus > 0)
        snprintf(own->uuid, sizeof own->uuid, "%s",
                 list->devices[(size_t)qog_here.local_rank % gpus]->uuid);
    qog_free(list);
    return QOG_OK;
}

static qog_status try_usual(const qog_connect_options *options, claim *own, qog_seat *seat) {
    qog_server_info *info = NULL;
    qog_status status = qog_server_connect(options, &seat->server);
    if (status == QOG_OK)
        status = qog_server_status(seat->server, &info);
    own->served = info && strcmp(info->uuid, own->uuid) == 0;
    qog_free(info);
    if (!own->served) {
        qog_server_close(seat->server);
        seat->server = NULL;
    }
    return status == QOG_NO_SERVER ? QOG_OK : status;
}

/* Of the ranks that need a server for one device, the lowest starts it. */
static int find_owner(const claim *claims, const claim *own) {
    int rank = 0;
    while (claims[rank].node != own->node || claims[rank].served ||
           strcmp(claims[rank].uuid, own->uuid) != 0)
        rank++;
    return rank;
}

/* Each core is divided among the ranks that may run on it. */
static int count_threads(const claim *claims, const claim *own) {
    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        int users = 0;
        for (int rank = 0; CPU_ISSET(core, &own->cores) && rank < qog_here.ranks; rank++)
            users += claims[rank].node == own->node && CPU_ISSET(core, &claims[rank].cores);
        share += users ? 1.0 / users : 0;
    }
    return (int)fmax(1, share + 1e-6);
}

static qog_status start_server(qog_connect_options options, const claim *own, qog_seat *seat) {
    const char *on_gpu[] = {"--backend", "cuda", "--device", own->uuid, NULL};
    options.start = QOG_START_JOINABLE;
    options.arguments = *own->uuid ? on_gpu : (const char *[]){"--backend", "cpu", NULL};
    QOG_TRY(qog_server_connect(&options, &seat->server));
    qog_server_info *info;
    QOG_TRY(qog_server_status(seat->server, &info));
    snprintf(seat->socket, sizeof seat->socket, "%s", info->socket);
    qog_free(info);
    return QOG_OK;
}

static qog_status start_or_join(qog_connect_options options, const claim *own, qog_seat *seat) {
    if (seat->owner == qog_here.rank)
        qog_ranks_note(start_server(options, own, seat));
    void *sockets;
    qog_status status = qog_ranks_gather(seat->socket, sizeof seat->socket, &sockets);
    if (status == QOG_OK && !seat->server) {
        options.socket = (char *)sockets + (size_t)seat->owner * sizeof seat->socket;
        status = qog_server_connect(&options, &seat->server);
    }
    free(sockets);
    return qog_ranks_agree(status);
}

qog_status qog_seat_take(qog_connect_options options, qog_seat *seat) {
    *seat = (qog_seat){.owner = -1};
    claim own = {.node = qog_here.node};
    if (sched_getaffinity(0, sizeof own.cores, &own.cores) != 0)
        CPU_ZERO(&own.cores);
    qog_ranks_note(choose_gpu(&own));
    qog_ranks_note(try_usual(&options, &own, seat));
    if (*own.uuid)
        qog_warming_begin(NULL);
    void *claims;
    qog_status status = qog_ranks_gather(&own, sizeof own, &claims);
    if (status == QOG_OK) {
        seat->owner = own.served ? -1 : find_owner(claims, &own);
        seat->threads = count_threads(claims, &own);
    }
    free(claims);
    return status == QOG_OK ? start_or_join(options, &own, seat) : status;
}

void qog_seat_close(qog_seat *seat) {
    qog_server_close(seat->server);
    if (*seat->socket)
        unlink(seat->socket); /* which a server that was killed has left */
    qog_warming_finish();
}
