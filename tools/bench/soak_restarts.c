/* The soak case that kills the server while it saves and restores models. */
#include "soak.h"

#include "clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAMES = 4, BITS = 100, LOADS_IN_A_LIFE = 4 };
static const char *const names[NAMES] = {"a", "b", "c", "d"};

/* Weights, by name; 0 for no model. The load that a kill cut short may or may not have counted. */
typedef struct history {
    int acknowledged[NAMES], attempted[NAMES];
    int loads;
    int64_t lost;
    double load_seconds; /* lately; it sets the moment of the kill, whatever the disk's speed */
} history;

typedef struct sentence {
    pid_t pid;
    useconds_t delay;
} sentence;

static void *kill_later(void *argument) {
    const sentence *given = argument;
    usleep(given->delay);
    kill(given->pid, SIGKILL);
    return NULL;
}

static qog_status load_next(soak *run, history *past) {
    static const uint8_t zeros[BITS];
    int place = past->loads % NAMES;
    double start = qog_clock_seconds();
    past->attempted[place] = past->loads + 1;
    QOG_TRY(soak_load(run->server, names[place], BITS, past->attempted[place], &run->model));
    past->acknowledged[place] = ++past->loads;
    qog_status status = qog_model_submit(run->model, zeros, 1, NULL);
    if (status == QOG_OK)
        past->load_seconds +=
            (qog_clock_seconds() - start - past->load_seconds) / (past->loads == 1 ? 1 : 4);
    soak_let_go(run);
    return status;
}

static qog_status load_until_killed(soak *run, history *past) {
    pthread_t killer;
    sentence given = {run->pid,
                      (useconds_t)(drand48() * LOADS_IN_A_LIFE * past->load_seconds * 1e6)};
    if (pthread_create(&killer, NULL, kill_later, &given) != 0)
        return QOG_FAIL(QOG_FAILED, "cannot start a thread; raise `ulimit -u`");
    qog_status status;
    do
        status = load_next(run, past);
    while (status == QOG_OK);
    pthread_join(killer, NULL);
    QOG_TRY(soak_kill_server(run));
    return status == QOG_NO_SERVER ? QOG_OK : status;
}

static qog_status check_models(soak *run, history *past) {
    for (int k = 0; k < NAMES; k++) {
        qog_status status = qog_model_open(run->server, names[k], &run->model);
        if (status != QOG_NOT_FOUND)
            QOG_TRY(status == QOG_OK ? qog_view_acquire(run->model, NULL, &run->views[0]) : status);
        int weight = status == QOG_OK ? soak_weight(run->views[0]) : 0;
        past->lost += (weight != past->acknowledged[k] && weight != past->attempted[k]) ||
                      (status == QOG_OK && !weight);
        past->acknowledged[k] = past->attempted[k] = weight;
        soak_let_go(run);
    }
    return QOG_OK;
}

qog_status soak_kill_server_often(soak *run) {
    history past = {0};
    double starting = 0;
    QOG_TRY(load_next(run, &past));
    for (int round = 1; round <= run->rounds; round++) {
        QOG_TRY(load_until_killed(run, &past));
        if (round % 2 == 0) {
            QOG_TRY(soak_spawn_server(run));
            usleep((useconds_t)(drand48() * starting * 1e6));
            QOG_TRY(soak_kill_server(run));
        }
        double start = qog_clock_seconds();
        QOG_TRY(soak_start_server(run));
        starting = qog_clock_seconds() - start;
        QOG_TRY(check_models(run, &past));
    }
    report_goal("loads_acknowledged", past.loads, GOAL_AT_LEAST, (double)run->rounds);
    return soak_want_none("models_lost_or_wrong", past.lost);
}
