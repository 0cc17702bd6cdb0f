/* A model as it was written, multiplied out: integer variables, an objective and constraints, each
 * of degree two at most. It has no bits, slack or weights. A spin s is the 0 or 1 in (s + 1) / 2.
 * A soft constraint is a cost in the objective, and a soft inequality has a variable for its
 * excess.
 *
 * The arrays travel as they are, so every field has eight bytes. */
#ifndef QOG_COMMON_ALGEBRA_H
#define QOG_COMMON_ALGEBRA_H

#include <qog/report.h>

/* real + rest. The rest is 0 but for a whole number that a double cannot hold. */
typedef struct qog_amount {
    double real;
    int64_t rest;
} qog_amount;

typedef struct qog_algebra_term {
    int64_t first, second; /* variables, with first <= second; or second is -1 */
    qog_amount value;
} qog_algebra_term;

/* Its terms are sorted and distinct. The two ends of a range are two rows. */
typedef struct qog_algebra_row {
    int64_t first_term, end_term;
    int64_t comparison; /* the terms are at most (-1), equal to (0) or at least (1) the bound */
    qog_amount bound;
} qog_algebra_row;

typedef struct qog_algebra {
    const qog_labels *variable_names, *row_names; /* they may repeat */
    const int64_t *low, *high;                    /* of each variable */
    const qog_algebra_row *rows; /* the objective first, with its constant for a bound */
    int64_t term_count;
    const qog_algebra_term *terms;
} qog_algebra;

#endif
