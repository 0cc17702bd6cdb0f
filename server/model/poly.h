/* Polynomials in the model's variables: what an expression means, and what penalties are made of.
 */
#ifndef QOG_MODEL_POLY_H
#define QOG_MODEL_POLY_H

#include "bits.h"

enum { QOG_MOST_DEGREE = 10 };

typedef enum qog_reading {
    QOG_READ_VALUE,   /* the element's value */
    QOG_READ_SHIFTED, /* that less its lowest value: the weighted sum of its bits */
    QOG_READ_BIT      /* one of its bits; the part follows the subscripts */
} qog_reading;

typedef struct qog_ref {
    const qog_var *var;
    qog_reading reading;
} qog_ref;

/* A query times a product of variables, whose subscripts it carries one after another. */
typedef struct qog_term {
    qog_query q;
    int degree;
    qog_ref refs[QOG_MOST_DEGREE];
    bool symmetric; /* a square: exchanging its two variables changes nothing */
    bool distinct;  /* it leaves out the products of a bit with itself */
    bool half;      /* it counts half. Only symmetric terms and those of a lower degree do */
} qog_term;

typedef QOG_GROWING(qog_term) qog_terms;

/* data + terms. Each term has a variable. */
typedef struct qog_poly {
    qog_expr data;
    qog_terms terms;
} qog_poly;

static inline qog_poly qog_poly_of(qog_expr data) {
    return (qog_poly){.data = data};
}

qog_poly qog_poly_variable(qog_scope *s, qog_ref ref, const qog_expr *at);
int qog_poly_degree(const qog_poly *p);

/* `p` must own its list of terms: start from qog_poly_of. */
void qog_poly_add(qog_scope *s, qog_poly *p, qog_poly more);

qog_poly qog_poly_scale(qog_scope *s, qog_poly p, qog_expr factor);
qog_poly qog_poly_multiply(qog_scope *s, qog_poly p, qog_poly q);
qog_poly qog_poly_square(qog_scope *s, qog_poly p);

/* Summed over the indices of `over` where its guards hold, times its factors. */
qog_poly qog_poly_sum(qog_scope *s, qog_poly p, qog_query over);

/* With each of the shape's indices replaced by a subscript. */
qog_poly qog_poly_apply(qog_scope *s, qog_poly p, const qog_shape *shape, const qog_expr *at);

/* The same polynomial in shifted variables, which are never negative and are 0 with no bit set. */
qog_poly qog_poly_shift(qog_scope *s, qog_poly p);

/* The terms of p * (p - 1) / 2, for a linear p, summed over `over`. */
void qog_terms_add_pairs(qog_scope *s, qog_terms *terms, qog_poly p, qog_query over);

/* The terms of p, its data as one of degree 0, summed over `over`. */
void qog_terms_add(qog_scope *s, qog_terms *terms, qog_poly p, qog_query over);

/* The subscripts of the term's variable k. */
const qog_expr *qog_term_at(const qog_term *term, int k);

/* The term with `factor` in the place of its variable k. */
qog_term qog_term_replace(qog_scope *s, qog_term term, int k, qog_expr factor);

/* The term over single bits: each variable is summed over its parts, with their weights. */
qog_term qog_term_split_bits(qog_scope *s, qog_term term);

/* The query of a term over bits, guarded by those bits existing, and carrying their numbers. */
qog_query qog_term_number_bits(qog_scope *s, const qog_term *term);

#endif
