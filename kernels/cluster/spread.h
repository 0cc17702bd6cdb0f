/* A loop shared among threads that live only as long as it does. A pool that spins between loops,
 * as OpenMP's does, would take the cores from OpenBLAS's threads. */
#ifndef QOG_CLUSTER_SPREAD_H
#define QOG_CLUSTER_SPREAD_H

#include <stdint.h>

enum { QOG_MOST_PARTS = 256 };

/* `part` numbers the calls of one loop from 0, in the order of their ranges. */
typedef void (*qog_spread_work)(void *context, int part, int64_t from, int64_t to);

/* Covers 0 to `count` and returns the number of parts. An item takes about `cost` nanoseconds. */
int qog_spread(int threads, int64_t count, int64_t cost, qog_spread_work work, void *context);

#endif
