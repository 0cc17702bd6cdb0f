/* Polynomials in the model's variables. */
#include "poly.h"

enum { MOST_TERMS = 1 << 18 };

static int subscripts_of(qog_ref ref) {
    return ref.var->shape.rank + (ref.reading == QOG_READ_BIT);
}

const qog_expr *qog_term_at(const qog_term *term, int k) {
    int place = 0;
    while (k-- > 0)
        place += subscripts_of(term->refs[k]);
    return term->q.carried.items + place;
}

static void push(qog_scope *s, qog_terms *terms, qog_term term) {
    if (terms->count >= MOST_TERMS)
        QOG_RAISE(s, QOG_LIMIT,
                  "a formula multiplies out to over %d terms; use arrays and sums over indices "
                  "instead of many single variables",
                  MOST_TERMS);
    if (!term.q.empty)
        QOG_PUSH(s, terms, term);
}

qog_poly qog_poly_variable(qog_scope *s, qog_ref ref, const qog_expr *at) {
    qog_poly p = qog_poly_of(qog_whole(s, 0));
    push(s, &p.terms,
         (qog_term){
             .q.carried = qog_exprs_of(s, subscripts_of(ref), at), .degree = 1, .refs = {ref}});
    return p;
}

int qog_poly_degree(const qog_poly *p) {
    int degree = 0;
    for (size_t k = 0; k < p->terms.count; k++)
        degree = p->terms.items[k].degree > degree ? p->terms.items[k].degree : degree;
    return degree;
}

void qog_poly_add(qog_scope *s, qog_poly *p, qog_poly more) {
    p->data = qog_add(s, p->data, more.data);
    for (size_t k = 0; k < more.terms.count; k++)
        push(s, &p->terms, more.terms.items[k]);
}

static void push_scaled(qog_scope *s, qog_terms *terms, const qog_terms *more, qog_expr factor) {
    for (size_t k = 0; k < more->count; k++) {
        qog_term term = more->items[k];
        qog_query_factor(s, &term.q, factor);
        push(s, terms, term);
    }
}

qog_poly qog_poly_scale(qog_scope *s, qog_poly p, qog_expr factor) {
    qog_poly result = qog_poly_of(qog_multiply(s, p.data, factor));
    push_scaled(s, &result.terms, &p.terms, factor);
    return result;
}

static qog_term multiply_terms(qog_scope *s, qog_term a, const qog_term *b) {
    if (a.degree + b->degree > QOG_MOST_DEGREE)
        QOG_RAISE(s, QOG_LIMIT,
                  "a term multiplies more than %d variables; give part of it a variable and a "
                  "constraint of its own",
                  QOG_MOST_DEGREE);
    a.q = qog_query_join(s, a.q, qog_query_fresh(s, b->q));
    for (int k = 0; k < b->degree; k++)
        a.refs[a.degree++] = b->refs[k];
    a.symmetric = false;
    return a;
}

qog_poly qog_poly_multiply(qog_scope *s, qog_poly p, qog_poly q) {
    qog_poly result = qog_poly_scale(s, p, q.data);
    push_scaled(s, &result.terms, &q.terms, p.data);
    for (size_t a = 0; a < p.terms.count; a++)
        for (size_t b = 0; b < q.terms.count; b++)
            push(s, &result.terms, multiply_terms(s, p.terms.items[a], &q.terms.items[b]));
    return result;
}

/* Whether the linear term counts each of its bits once, so that its square has it as a diagonal. */
static bool is_plain_count(qog_scope *s, const qog_term *term) {
    qog_ref ref = term->refs[0];
    bool plain = ref.var->widest_span == 1 && ref.var->widest == 1 &&
                 qog_expr_is_truth(qog_query_product(s, &term->q));
    for (int k = 0; k < term->q.indices.count; k++)
        plain &= qog_exprs_has(term->q.carried, term->q.indices.items[k]);
    return plain;
}

/* The terms of p's square. For pairs: half of it, without the diagonals of plain counts. */
static qog_terms square_terms(qog_scope *s, qog_poly p, bool half) {
    qog_terms terms = {0};
    qog_expr twice = qog_whole(s, half ? 1 : 2);
    push_scaled(s, &terms, &p.terms, qog_multiply(s, twice, p.data));
    for (size_t a = 0; a < p.terms.count; a++) {
        for (size_t b = a; b < p.terms.count; b++) {
            qog_term term = multiply_terms(s, p.terms.items[a], &p.terms.items[b]);
            term.symmetric = a == b && term.degree == 2;
            term.half = a == b && half;
            term.distinct = term.half && is_plain_count(s, &p.terms.items[a]);
            qog_query_factor(s, &term.q, a == b ? qog_whole(s, 1) : twice);
            push(s, &terms, term);
        }
    }
    return terms;
}

qog_poly qog_poly_square(qog_scope *s, qog_poly p) {
    return (qog_poly){qog_multiply(s, p.data, p.data), square_terms(s, p, false)};
}

qog_poly qog_poly_sum(qog_scope *s, qog_poly p, qog_query over) {
    over.carried = (qog_exprs){0};
    qog_query constant = over;
    qog_query_factor(s, &constant, p.data);
    qog_poly result = qog_poly_of(qog_query_formula(s, constant));
    for (size_t k = 0; k < p.terms.count; k++) {
        qog_term term = p.terms.items[k];
        term.q = qog_query_join(s, over, term.q);
        push(s, &result.terms, term);
    }
    return result;
}

qog_poly qog_poly_apply(qog_scope *s, qog_poly p, const qog_shape *shape, const qog_expr *at) {
    qog_rewriter *rewriter = qog_substitution(s, shape->indices, at);
    qog_poly result = qog_poly_of(qog_expr_rewrite(rewriter, p.data));
    for (size_t k = 0; k < p.terms.count; k++) {
        qog_term term = p.terms.items[k];
        term.q = qog_query_rewrite(rewriter, qog_query_fresh(s, term.q));
        push(s, &result.terms, term);
    }
    return result;
}

qog_term qog_term_replace(qog_scope *s, qog_term term, int k, qog_expr factor) {
    qog_exprs all = term.q.carried;
    int first = (int)(qog_term_at(&term, k) - all.items);
    int end = first + subscripts_of(term.refs[k]);
    term.q.carried = qog_exprs_join(s, (qog_exprs){first, all.items},
                                    (qog_exprs){all.count - end, all.items + end});
    for (term.degree--; k < term.degree; k++)
        term.refs[k] = term.refs[k + 1];
    term.symmetric = false;
    qog_query_factor(s, &term.q, factor);
    return term;
}

/* Variables from `k` on are still to be shifted. */
static void shift_from(qog_scope *s, qog_poly *p, qog_term term, int k) {
    if (term.q.empty)
        return;
    if (!term.degree) {
        p->data = qog_add(s, p->data, qog_query_formula(s, term.q));
    } else if (k == term.degree) {
        push(s, &p->terms, term);
    } else {
        const qog_var *var = term.refs[k].var;
        if (term.refs[k].reading == QOG_READ_VALUE) {
            shift_from(
                s, p,
                qog_term_replace(s, term, k,
                                 qog_shape_apply(s, &var->shape, var->low, qog_term_at(&term, k))),
                k);
            term.refs[k].reading = QOG_READ_SHIFTED;
        }
        if (var->bit_count)
            shift_from(s, p, term, k + 1);
    }
}

qog_poly qog_poly_shift(qog_scope *s, qog_poly p) {
    qog_poly result = qog_poly_of(p.data);
    for (size_t k = 0; k < p.terms.count; k++)
        shift_from(s, &result, p.terms.items[k], 0);
    return result;
}

void qog_terms_add(qog_scope *s, qog_terms *terms, qog_poly p, qog_query over) {
    qog_term constant = {.q = over};
    constant.q.carried = (qog_exprs){0};
    qog_query_factor(s, &constant.q, p.data);
    push(s, terms, constant);
    p.data = qog_whole(s, 0);
    p = qog_poly_sum(s, p, over);
    push_scaled(s, terms, &p.terms, qog_whole(s, 1));
}

void qog_terms_add_pairs(qog_scope *s, qog_terms *terms, qog_poly p, qog_query over) {
    qog_terms squares = square_terms(s, p, true);
    qog_poly rest = qog_poly_of(qog_multiply(s, p.data, qog_plus(s, p.data, -1)));
    for (size_t k = 0; k < p.terms.count; k++)
        if (!is_plain_count(s, &p.terms.items[k]))
            push_scaled(s, &rest.terms, &(qog_terms){&p.terms.items[k], 1, 1}, qog_whole(s, -1));
    qog_terms_add(s, terms, (qog_poly){qog_whole(s, 0), squares}, over);
    size_t first = terms->count;
    qog_terms_add(s, terms, rest, over);
    for (size_t k = first; k < terms->count; k++)
        terms->items[k].half = true;
}

qog_term qog_term_split_bits(qog_scope *s, qog_term term) {
    qog_term result = term;
    result.q.carried = (qog_exprs){0};
    for (int k = 0; k < term.degree; k++) {
        const qog_var *var = term.refs[k].var;
        const qog_expr *at = qog_term_at(&term, k);
        result.q.carried =
            qog_exprs_join(s, result.q.carried, (qog_exprs){subscripts_of(term.refs[k]), at});
        if (term.refs[k].reading == QOG_READ_BIT)
            continue;
        qog_expr part = var->widest > 1 ? qog_expr_index(s, 0, var->widest - 1) : qog_whole(s, 0);
        result.q.indices = qog_exprs_join(s, result.q.indices, part->free);
        result.q.carried = qog_exprs_with(s, result.q.carried, part);
        qog_query_factor(s, &result.q, qog_var_weight(s, var, at, part));
        result.refs[k].reading = QOG_READ_BIT;
    }
    return result;
}

qog_query qog_term_number_bits(qog_scope *s, const qog_term *term) {
    qog_query q = term->q;
    q.carried = (qog_exprs){0};
    for (int k = 0; k < term->degree; k++) {
        const qog_var *var = term->refs[k].var;
        const qog_expr *at = qog_term_at(term, k);
        qog_expr part = at[var->shape.rank];
        qog_query_guard(s, &q, qog_less(s, part, qog_shape_apply(s, &var->shape, var->width, at)));
        q.carried = qog_exprs_with(s, q.carried, qog_var_bit(s, var, at, part));
    }
    return q;
}
