/* Answers: structs that the user frees, with all that they point to, by qog_free. */
#ifndef QOG_CLIENT_ANSWER_H
#define QOG_CLIENT_ANSWER_H

#include "arena.h"

#include <qog/server.h>

/* A zeroed struct of `size` bytes, or NULL when memory runs out. */
void *qog_answer_create(size_t size);

/* For what the answer points to. */
qog_arena *qog_answer_arena(void *answer);

/* The reply that the answer was read from, which is freed with it. */
struct qog_incoming *qog_answer_frame(void *answer);

#endif
