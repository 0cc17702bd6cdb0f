/* Terms over single bits, as formulas for a cell (gather) or as lists of entries (scatter). */
#ifndef QOG_MODEL_GATHER_H
#define QOG_MODEL_GATHER_H

#include "checked.h"

/* A term over single bits, with its weight among its factors. */
typedef struct qog_share {
    qog_term term;
    const char *title; /* of its piece */
} qog_share;

typedef QOG_GROWING(qog_share) qog_shares;

/* The term's query, where its bits are the ones that `owners` describes: qog_var_indices of each
 * of its variables in turn. */
qog_query qog_term_pin(qog_scope *s, const qog_term *term, qog_exprs owners);

/* Turns a formula in those indices into one in the bit's number. */
qog_expr qog_owner_resolve(qog_scope *s, const qog_var *var, qog_exprs owner, qog_expr bit,
                           qog_expr x);

/* Adds the listings of a query that carries its entries' row and column. */
void qog_share_list(qog_scope *s, const qog_share *share, qog_query q, bool round,
                    qog_listings *listings);

/* Fails if x has overflowed, unless rounding is allowed. Returns x. */
qog_expr qog_share_check(qog_scope *s, const qog_share *share, qog_expr x, bool round);

/* Whether a debug switch settles the choice between gather and scatter, and if so which way. */
bool qog_path_forced(const qog_scope *s, bool *gather);

/* Whether the guard is that a very sparse table has no entry (absence.c). */
bool qog_guard_is_absence(qog_expr guard);

/* Whether a quadratic term means something even where its guards fail. */
bool qog_term_needs_no_guard(qog_scope *s, const qog_term *term);

typedef enum qog_side { QOG_BY_ROW, QOG_BY_COLUMN } qog_side;

/* The same listings, with only the entries whose row, or column, is in the range (shard.c). */
qog_listings qog_listings_within(qog_scope *s, const qog_listings *listings, qog_side side,
                                 qog_range range);

/* For each of the bits in `range`, the sum of its coefficients in some linear terms. */
qog_vector qog_shares_vector(qog_scope *s, const qog_shares *shares, int64_t bits, qog_range range,
                             bool round);

/* A bound on the largest of those sums and 0, which is exact unless that would be slow. */
qog_total qog_shares_largest(qog_scope *s, const qog_shares *shares);

/* The work past which bounds are taken from intervals instead of being computed. */
#define QOG_BOUND_WORK 0x1p28

#endif
