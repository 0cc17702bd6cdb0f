/* The look that `gset`, `biqmac`, `mqlib` and `orlib` share: `n m`, then m rows `i j value`,
 * counted from 1. A row stands for both triangles of a symmetric table. */
#ifndef QOG_FORMATS_PAIRS_H
#define QOG_FORMATS_PAIRS_H

#include "format.h"

typedef struct qog_pairs_options {
    bool is_graph;    /* it speaks of vertices and edges, and has no loops unless a flag says so */
    bool more_follow; /* the block ends after its m rows, not with the file */
    bool discard;     /* check it, but set no table */
} qog_pairs_options;

/* Reads one block into the reading's table. */
qog_status qog_pairs_read(const qog_reading *reading, qog_pairs_options options);

#endif
