/* A model as it was written, multiplied out: integer variables, an objective and constraints, each
 * of degree two at most. It has no bits, slack or weights. A spin s is the 0 or 1 in (s + 1) / 2.
 * A soft equality is a cost in the objective.
 *
 * The outline comes whole, and the terms come a page at a time. The arrays travel as they are, so
 * their structs have no padding. */
#ifndef QOG_COMMON_ALGEBRA_H
#define QOG_COMMON_ALGEBRA_H

#include <qog/report.h>

/* real + rest. The rest is 0 but for a whole number that a double cannot hold. */
typedef struct qog_amount {
    double real;
    int64_t rest;
} qog_amount;

/* A long double holds every 64-bit integer. */
static inline long double qog_amount_value(qog_amount amount) {
    return (long double)amount.real + (long double)amount.rest;
}

/* One instance of a constraint: low <= its terms <= high. */
typedef struct qog_algebra_row {
    int64_t part, instance; /* whose terms it has. Part 0 is the objective, with one instance */
    int64_t has_low, has_high, soft;
    qog_amount low, high;
    qog_amount weight; /* if soft: the cost of the square of a violation */
} qog_algebra_row;

typedef struct qog_algebra {
    const qog_labels *variable_names, *row_names; /* they may repeat */
    const int64_t *low, *high;                    /* of each variable */
    const qog_algebra_row *rows;                  /* in the order of parts, then of instances */
} qog_algebra;

/* An instance has its constant first, then its linear terms, then its products, sorted and
 * distinct. */
typedef struct qog_algebra_term {
    int64_t instance;
    int32_t first, second; /* variables, with first <= second; -1 for each that it lacks */
    qog_amount value;
} qog_algebra_term;

/* Where a page starts. */
typedef struct qog_algebra_place {
    int64_t part, instance;
    int64_t first; /* -1 for the instance's start; else at its products from this variable on */
    int64_t reach; /* a guess at how many instances, or else variables, fill a page; 0 for all */
} qog_algebra_place;

typedef struct qog_algebra_page {
    int64_t count;
    const qog_algebra_term *terms;
    qog_algebra_place next; /* past the part's end, its instance is INT64_MAX */
} qog_algebra_page;

#endif
