/* Answers: structs that the user frees, with all that they point to, by qog_free. */
#include "answer.h"

#include "frame.h"

#include <stdlib.h>

typedef struct holder {
    qog_incoming frame;
    max_align_t answer[];
} holder;

static holder *holder_of(void *answer) {
    return (holder *)((char *)answer - offsetof(holder, answer));
}

void *qog_answer_create(size_t size) {
    holder *created = calloc(1, sizeof *created + size);
    return created ? created->answer : NULL;
}

qog_incoming *qog_answer_frame(void *answer) {
    return &holder_of(answer)->frame;
}

qog_arena *qog_answer_arena(void *answer) {
    return &holder_of(answer)->frame.heap.arena;
}

void qog_free(void *answer) {
    if (!answer)
        return;
    qog_incoming_free(qog_answer_frame(answer));
    free(holder_of(answer));
}
