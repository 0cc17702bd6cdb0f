/* The matrix that a model should give, expanded term by term, and what each type makes of it. */
#ifndef QOG_CONFORMANCE_ORACLE_H
#define QOG_CONFORMANCE_ORACLE_H

#include "snapshot.h"

/* These stand for a bit's number where a variable is fixed, or a term has no variable. */
enum { ALWAYS_ONE = -1, ALWAYS_ZERO = -2 };

typedef enum fit { FIT_UNKNOWN, FIT_EXACT, FIT_ROUNDED, FIT_NEVER } fit;

typedef struct oracle {
    int64_t bits;
    exact *cells; /* the packed triangle */
    exact offset;
    fit couplings[QOG_AUTO], diagonal[QOG_AUTO]; /* by type; found when first needed */
} oracle;

oracle oracle_create(int64_t bits);
void oracle_free(oracle *want);

/* Adds value * a * b, for two bits. */
void oracle_add(oracle *want, int64_t a, int64_t b, exact value);

/* A sum of weighted bits, gathered for oracle_add_square. All zeros is empty. */
typedef struct linear {
    int64_t count, room;
    struct linear_term {
        int64_t bit;
        exact weight;
    } * terms;
} linear;
void linear_add(linear *sum, int64_t bit, exact weight);

/* Adds weight * (sum - goal)^2, and empties the sum. */
void oracle_add_square(oracle *want, exact weight, linear *sum, exact goal);

/* Whether the request should be granted, rather than refused with QOG_LIMIT. */
bool oracle_grants(oracle *want, const qog_view_options *options);

/* Asks for the view, and checks the refusal or every byte of what comes back. */
qog_status oracle_check(oracle *want, qog_model *model, qog_view_options options);

#endif
