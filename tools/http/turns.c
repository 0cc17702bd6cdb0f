/* Requests that change one model take turns. */
#include "turns.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static qog_turn *turns;

static bool is_taken(const char *name) {
    size_t length = strcspn(name, "@");
    for (const qog_turn *turn = turns; turn; turn = turn->next) {
        if (strcspn(turn->name, "@") == length && strncmp(turn->name, name, length) == 0)
            return true;
    }
    return false;
}

void qog_turn_begin(qog_turn *turn, const char *name) {
    pthread_mutex_lock(&lock);
    while (is_taken(name))
        pthread_cond_wait(&ended, &lock);
    *turn = (qog_turn){turns, name};
    turns = turn;
    pthread_mutex_unlock(&lock);
}

void qog_turn_end(qog_turn *turn) {
    pthread_mutex_lock(&lock);
    qog_turn **link = &turns;
    while (*link != turn)
        link = &(*link)->next;
    *link = turn->next;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
}
