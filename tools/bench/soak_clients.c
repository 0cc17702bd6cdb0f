/* Soak cases with client processes: killing them, and changing the model that they read. */
#include "soak.h"

#include "clock.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Afterwards only the peer keeps the memory in use. */
static qog_status put_peer_in_place(soak *run, soak_order order, int weight) {
    soak_peer *peer = &run->peers[0];
    bool building = order == SOAK_BUILD_ENDLESS;
    int read;
    QOG_TRY(building ? soak_load_endless(run)
                     : soak_load(run->server, "p", SOAK_BITS, weight, NULL));
    QOG_TRY(soak_peer_start(run, peer));
    soak_peer_tell(peer, order);
    QOG_TRY(building ? soak_await_building(run) : soak_peer_hear(peer, &read));
    if (building)
        usleep((useconds_t)(drand48() * 200000));
    QOG_TRY(qog_model_drop(run->server, building ? "endless" : "p"));
    qog_server_info info;
    QOG_TRY(soak_read_status(run, &info));
    if (info.leases != !building || !info.bytes_used)
        return QOG_FAIL(QOG_FAILED, "the server has lost count of a client; please report this");
    return QOG_OK;
}

static qog_status kill_peers(soak *run, soak_order order) {
    double slowest = 0;
    qog_server_info info = {0};
    for (int round = 1; round <= run->rounds && !info.leases && !info.bytes_used; round++) {
        QOG_TRY(put_peer_in_place(run, order, round));
        double start = qog_clock_seconds();
        soak_peer_kill(&run->peers[0]);
        QOG_TRY(soak_await_empty(run, &info));
        slowest = fmax(slowest, qog_clock_seconds() - start);
    }
    report_figure("slowest_return_seconds", slowest);
    if (order == SOAK_BUILD_ENDLESS)
        QOG_TRY(soak_want_none("builds_finished", info.builds));
    return soak_finish_empty(run);
}

qog_status soak_kill_leasing(soak *run) {
    return kill_peers(run, SOAK_LEASE);
}

qog_status soak_kill_mapped(soak *run) {
    return kill_peers(run, SOAK_MAP);
}

qog_status soak_kill_building(soak *run) {
    return kill_peers(run, SOAK_BUILD_ENDLESS);
}

typedef struct faults {
    int64_t wrong, early, late;
} faults;

static void tell_all(const soak *run, soak_order order) {
    for (int k = 0; k < SOAK_PEERS; k++)
        soak_peer_tell(&run->peers[k], order);
}

static qog_status hear_all(const soak *run, int weight, faults *found) {
    for (int k = 0, read; k < SOAK_PEERS; k++) {
        QOG_TRY(soak_peer_hear(&run->peers[k], &read));
        found->wrong += read != weight;
    }
    return QOG_OK;
}

/* The new view would land in the old one's memory, if that had been freed. */
static qog_status change(soak *run, int weight, bool by_dropping, faults *found) {
    qog_model *next = NULL;
    qog_recipe *changes;
    QOG_TRY(qog_recipe_create(NULL, NULL, &changes));
    qog_status status =
        by_dropping ? qog_model_drop(run->server, "p") : qog_recipe_set_number(changes, "w", 1);
    if (status == QOG_OK)
        status = by_dropping ? soak_load(run->server, "p", SOAK_BITS, weight + 1, &next)
                             : qog_model_set(run->model, changes, true, &next);
    qog_recipe_free(changes);
    soak_let_go(run);
    run->model = next;
    QOG_TRY(status);
    QOG_TRY(qog_view_acquire(run->model, NULL, &run->views[0]));
    found->wrong += soak_weight(run->views[0]) != weight + 1;
    soak_let_go(run);
    return qog_model_drop(run->server, "p");
}

static qog_status change_once(soak *run, int weight, bool by_dropping, faults *found) {
    QOG_TRY(soak_load(run->server, "p", SOAK_BITS, weight, &run->model));
    tell_all(run, SOAK_MAP);
    QOG_TRY(hear_all(run, weight, found));
    tell_all(run, SOAK_READ);
    QOG_TRY(change(run, weight, by_dropping, found));
    QOG_TRY(hear_all(run, weight, found));
    tell_all(run, SOAK_READ);
    QOG_TRY(hear_all(run, weight, found));
    qog_server_info info;
    for (int k = 0, read; k < SOAK_PEERS; k++) {
        QOG_TRY(soak_read_status(run, &info));
        found->early += !info.bytes_used;
        soak_peer_tell(&run->peers[k], SOAK_RELEASE);
        QOG_TRY(soak_peer_hear(&run->peers[k], &read));
    }
    QOG_TRY(soak_read_status(run, &info));
    found->late += info.bytes_used > 0;
    return QOG_OK;
}

qog_status soak_change_under_readers(soak *run) {
    faults found = {0};
    for (int k = 0; k < SOAK_PEERS; k++)
        QOG_TRY(soak_peer_start(run, &run->peers[k]));
    for (int round = 2; round < 2 * run->rounds + 2; round++)
        QOG_TRY(change_once(run, round, round % 2, &found));
    QOG_TRY(soak_want_none("wrong_readings", found.wrong));
    QOG_TRY(soak_want_none("freed_early", found.early));
    return soak_want_none("freed_late", found.late);
}
