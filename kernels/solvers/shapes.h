/* Picking among a kernel's launch shapes by a short timing, and remembering the pick. */
#ifndef QOG_SOLVERS_SHAPES_H
#define QOG_SOLVERS_SHAPES_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { QOG_SHAPE_SIZES = 4, QOG_MOST_SHAPES = 32 };

/* Every shape must give the same answers, since which one runs depends on the clock. */
typedef struct qog_shape_choice {
    const char *kernel;

    /* What its speed depends on, beside the device and the matrix's layout and type. Sizes between
     * the same two powers of two count as the same. */
    int64_t sizes[QOG_SHAPE_SIZES];

    const int *shapes; /* in the caller's own code, such as threads in a block. All can run */
    int count;         /* from 1 to QOG_MOST_SHAPES */

    /* Does the same work in any shape, for a millisecond or so, and waits for it. The first search
     * of its kind pays for two or three such calls a shape. */
    qog_status (*run)(void *context, int shape);
    void *context;
} qog_shape_choice;

/* It fails only if `run` does. A cache that is damaged or cannot be written costs a new timing.
 * For tests, QOG_DEBUG_SHAPE=K takes shape K % count with no timing. */
qog_status qog_shape_pick(const qog_workspace *space, const qog_shape_choice *choice, int *shape);

#ifdef __cplusplus
}
#endif

#endif
