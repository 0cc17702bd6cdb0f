/* Holding a shard against the whole view. Findings are reported as in snapshot.h. */
#ifndef QOG_CONFORMANCE_SHARDS_H
#define QOG_CONFORMANCE_SHARDS_H

#include "snapshot.h"

/* Acquires the shard that `options` asks for, in the whole's layout and type. It must hold `rows`,
 * with the whole's bytes and offset, and zeros everywhere else. */
qog_status shard_check(qog_model *model, qog_view_options options, qog_range rows,
                       const snapshot *whole);

/* Does that for shards that cover the matrix: two cut at random, a single row between them, an
 * empty one, and the last row. Off the CPU, just two. */
qog_status shards_check(qog_model *model, qog_view_options options, uint64_t seed,
                        const snapshot *whole);

#endif
