/* Which of a model's groups and quotas its moves keep. The others are left to their penalties.
 *
 * The kept ones are *rows*, no two of which share a bit, and *columns*, which cross the rows. Rows
 * and columns that are connected make a grid, such as a permutation. */
#ifndef QOG_SOLVERS_CLAIMS_H
#define QOG_SOLVERS_CLAIMS_H

#include "arena.h"

#include <qog/report.h>

/* A group or a quota, without the bits that must be clear. */
typedef struct qog_line {
    int32_t *bits, size;
    int32_t total; /* of set bits */
    bool exact;    /* else at most that */
    bool is_row, is_column;
    int32_t grid; /* the first row of its grid, or -1 */
    int32_t next; /* in that grid, or -1 */
} qog_line;

enum { QOG_UNCLAIMED = -1, QOG_BANNED = -2 };

typedef struct qog_claims {
    int32_t line_count;
    qog_line *lines;
    bool locked; /* an exact line that is not kept crosses a quota, so most moves would break it */
    int32_t *row, *column; /* of each bit: a line, or one of the above */
} qog_claims;

qog_status qog_claims_settle(const qog_structure *structure, qog_arena *arena, qog_claims *claims);

#endif
