/* A loop shared among threads that live only as long as it does. */
#include "spread.h"

#include <pthread.h>
#include <stdbool.h>

enum { LEAST_NANOSECONDS = 300000 }; /* that repay starting a thread */

typedef struct part {
    qog_spread_work work;
    void *context;
    int64_t from, to;
    pthread_t thread;
    int number;
    bool started;
} part;

static void *run_part(void *argument) {
    const part *own = argument;
    own->work(own->context, own->number, own->from, own->to);
    return own->context;
}

int qog_spread(int threads, int64_t count, int64_t cost, qog_spread_work work, void *context) {
    part parts[QOG_MOST_PARTS];
    int64_t worth = 1 + count * cost / LEAST_NANOSECONDS;
    int used = threads < QOG_MOST_PARTS ? threads : QOG_MOST_PARTS;
    used = worth < used ? (int)worth : used;
    for (int k = 0; k < used; k++) {
        parts[k] = (part){work, context, count * k / used, count * (k + 1) / used, .number = k};
        parts[k].started = k && pthread_create(&parts[k].thread, NULL, run_part, &parts[k]) == 0;
    }
    for (int k = 0; k < used; k++) {
        if (parts[k].started)
            pthread_join(parts[k].thread, NULL);
        else
            run_part(&parts[k]);
    }
    return used;
}
