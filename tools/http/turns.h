/* Requests that change one model take turns. A PATCH opens the latest version and then makes the
 * next from it, so whatever came in between would be lost. */
#ifndef QOG_HTTP_TURNS_H
#define QOG_HTTP_TURNS_H

typedef struct qog_turn {
    struct qog_turn *next;
    const char *name;
} qog_turn;

/* Waits until no other request has the name, which may be NAME@VERSION. Both arguments must last
 * until the turn is ended. */
void qog_turn_begin(qog_turn *turn, const char *name);
void qog_turn_end(qog_turn *turn);

#endif
