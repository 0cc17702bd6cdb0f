/* Exact degree reduction. A product of three or more bits becomes a quadratic with auxiliary bits,
 * whose least value over those bits is the product. No strength has to be guessed. */
#include "checked.h"

#include <stdlib.h>

enum { MOST_PRODUCTS = 1 << 24 };

typedef struct product {
    int64_t bits[QOG_MOST_DEGREE]; /* distinct and rising, then -1 */
    size_t order;
    long double value;
} product;

typedef struct entries {
    QOG_GROWING(int64_t) bits[2];
    QOG_GROWING(qog_value) values;
} entries;

typedef struct reducer {
    qog_scope *scope;
    const qog_piece *piece;
    int degree; /* of the term that is being listed */
    bool real;
    QOG_GROWING(product) products;
    entries by_degree[2];
    int64_t next_bit;
} reducer;

static bool add_product(void *context, long double value, const long double *bits) {
    reducer *r = context;
    if (r->products.count == MOST_PRODUCTS)
        QOG_RAISE(r->scope, QOG_LIMIT,
                  "%s has over 2^24 products of three or more bits; make it smaller or sparser",
                  r->piece->title);
    product p = {.order = r->products.count, .value = value};
    int64_t last = -1;
    for (int place = 0; place < QOG_MOST_DEGREE; place++) { /* a bit times itself is itself */
        int64_t next = INT64_MAX;
        for (int k = 0; k < r->degree; k++)
            next = bits[k] > last && bits[k] < next ? (int64_t)bits[k] : next;
        last = next;
        p.bits[place] = next == INT64_MAX ? -1 : next;
    }
    QOG_PUSH(r->scope, &r->products, p);
    return true;
}

static int compare_bits(const product *a, const product *b) {
    for (int k = 0; k < QOG_MOST_DEGREE; k++)
        if (a->bits[k] != b->bits[k])
            return a->bits[k] < b->bits[k] ? -1 : 1;
    return 0;
}

static int by_bits(const void *a, const void *b) {
    const product *x = a, *y = b;
    int order = compare_bits(x, y);
    return order ? order : x->order < y->order ? -1 : 1;
}

/* `second` is -1 for a linear entry. */
static void add_entry(reducer *r, int64_t first, int64_t second, long double value) {
    if (!isfinite(value))
        QOG_RAISE(r->scope, QOG_INVALID,
                  "%s has a NaN or infinite coefficient; look for a division by zero or a function "
                  "outside its domain",
                  r->piece->title);
    if (!r->real && fabsl(value) > QOG_SUM_LIMIT)
        QOG_RAISE(r->scope, QOG_LIMIT, "a coefficient of %s is past 2^62; scale it down",
                  r->piece->title);
    entries *list = &r->by_degree[second >= 0];
    QOG_PUSH(r->scope, &list->bits[0], first);
    QOG_PUSH(r->scope, &list->bits[1], second);
    QOG_PUSH(r->scope, &list->values,
             r->real ? (qog_value){.real = (double)value} : (qog_value){.whole = (int64_t)value});
}

/* A new bit w, with the entries of w * (slope * the sum of the product's bits + constant). */
static void add_auxiliary(reducer *r, const product *p, int degree, long double slope,
                          long double constant) {
    int64_t bit = r->next_bit++;
    for (int k = 0; k < degree; k++)
        add_entry(r, p->bits[k], bit, slope);
    add_entry(r, bit, -1, constant);
}

/* With S bits set out of d, a negative product is the least of a * w * (S - d + 1), after Freedman
 * and Drineas. A positive one is a * S(S - 1)/2 less a staircase that cancels it for every S but
 * d, after Ishikawa. */
static void reduce_product(reducer *r, const product *p) {
    int degree = 0;
    while (degree < QOG_MOST_DEGREE && p->bits[degree] >= 0)
        degree++;
    long double a = p->value;
    if (degree <= 2) {
        add_entry(r, p->bits[0], p->bits[1], a);
    } else if (a < 0) {
        add_auxiliary(r, p, degree, a, -a * (degree - 1));
    } else {
        for (int i = 0; i < degree; i++)
            for (int j = i + 1; j < degree; j++)
                add_entry(r, p->bits[i], p->bits[j], a);
        for (int step = 1; 2 * step < degree; step++) {
            int height = 2 * step + 1 == degree ? 1 : 2;
            add_auxiliary(r, p, degree, -a * height, a * (2 * step * height - 1));
        }
    }
}

static qog_term term_of(const reducer *r, const qog_var *all_bits, int degree) {
    qog_scope *s = r->scope;
    const entries *list = &r->by_degree[degree - 1];
    int64_t count = (int64_t)list->values.count;
    qog_expr entry = qog_expr_index(s, 0, count - 1);
    qog_term term = {.q.indices = entry->free, .degree = degree};
    qog_query_factor(
        s, &term.q,
        qog_expr_load(s, qog_column_wrap(s, list->values.items, count, r->real), entry));
    for (int k = 0; k < degree; k++) {
        term.refs[k] = (qog_ref){all_bits, QOG_READ_SHIFTED};
        term.q.carried = qog_exprs_with(
            s, term.q.carried,
            qog_expr_load(s, qog_column_wrap(s, list->bits[k].items, count, false), entry));
    }
    return term;
}

static void list_products(reducer *r, qog_term term) {
    term = qog_term_split_bits(r->scope, term);
    qog_query q = qog_query_sum_unrelated(r->scope, qog_term_number_bits(r->scope, &term));
    qog_expr coefficient = qog_query_product(r->scope, &q);
    if (coefficient->overflowed)
        QOG_RAISE(r->scope, QOG_LIMIT, "a coefficient of %s may be past 64 bits; scale it down",
                  r->piece->title);
    r->real |= coefficient->real;
    r->degree = term.degree;
    qog_query_visit(r->scope, q, add_product, r);
}

static int64_t reduce_piece(qog_checked *model, qog_piece *piece, int64_t next_bit) {
    reducer r = {.scope = &model->scope, .piece = piece, .next_bit = next_bit};
    size_t kept = 0;
    for (size_t k = 0; k < piece->terms.count; k++) {
        if (piece->terms.items[k].degree > 2)
            list_products(&r, piece->terms.items[k]);
        else
            piece->terms.items[kept++] = piece->terms.items[k];
    }
    piece->terms.count = kept;
    product *products = r.products.items;
    if (products)
        qsort(products, r.products.count, sizeof *products, by_bits);
    for (size_t k = 0; products && k < r.products.count;) {
        product sum = products[k];
        for (k++; k < r.products.count && compare_bits(&sum, &products[k]) == 0; k++)
            sum.value += products[k].value;
        if (sum.value != 0)
            reduce_product(&r, &sum);
    }
    for (int degree = 1; degree <= 2; degree++)
        if (r.by_degree[degree - 1].values.count)
            QOG_PUSH(r.scope, &piece->terms, term_of(&r, model->all_bits, degree));
    piece->reduced = r.next_bit > next_bit;
    return r.next_bit;
}

static void make_binary_array(qog_scope *s, qog_var *var, const char *name, int64_t length) {
    *var = (qog_var){.name = name,
                     .kind = QOG_AUXILIARY,
                     .shape = {1, {length}},
                     .low = qog_whole(s, 0),
                     .span = qog_whole(s, 1)};
    qog_shape_index(s, &var->shape);
}

void qog_checked_reduce(qog_checked *model) {
    qog_scope *s = &model->scope;
    model->all_bits = QOG_NEW(s, qog_var, 1);
    int64_t end = model->bits;
    for (size_t k = 0; k < model->pieces.count; k++)
        end = reduce_piece(model, &model->pieces.items[k], end);
    if (end > model->bits) {
        qog_var *auxiliary = QOG_NEW(s, qog_var, 1);
        make_binary_array(s, auxiliary, "(auxiliary)", end - model->bits);
        qog_checked_add_var(model, auxiliary);
    }
    make_binary_array(s, model->all_bits, "(bits)", end);
    qog_var_lay_out(s, &model->script, model->all_bits, 0);
}
