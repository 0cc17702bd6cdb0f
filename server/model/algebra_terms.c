/* A page of the terms of the objective or of a constraint, multiplied out, sorted and added up.
 *
 * A page is a window on the terms' order. Entries are collected until the buffer is full; then they
 * are merged, and if that frees too little, the window's end is pulled in. So memory never follows
 * the number of terms. Guards that narrow the queries to the window only save time. */
#include "listing.h"

#include <stdlib.h>

/* An entry is held, sorted, made into a term and sent: ENTRY_BYTES covers all its copies. */
enum { FIRST_ENTRIES = 1 << 10, USUAL_ENTRIES = 1 << 19, ENTRY_BYTES = 128 };

/* As qog_algebra_term. */
typedef struct entry {
    int64_t instance;
    int32_t first, second;
    long double value;
} entry;

typedef struct pager {
    qog_scope *scope;
    const qog_checked *model;
    qog_page_reader *read;
    void *context;
    qog_numbering variables;
    qog_algebra_place from, until;
    bool pulled_in;

    const qog_demand *demand; /* what is being listed; NULL for the objective */
    const qog_term *term;
    int owner; /* keep only the products whose first variable is this one of the term's; or -1 */

    entry *entries;
    int64_t count, capacity; /* the capacity is reserved from the host's memory */
    int64_t most;
} pager;

static qog_algebra_place place_of(const entry *e) {
    return (qog_algebra_place){.instance = e->instance, .first = e->second < 0 ? -1 : e->first};
}

static bool is_before(qog_algebra_place a, qog_algebra_place b) {
    return a.instance != b.instance ? a.instance < b.instance : a.first < b.first;
}

static int by_place(const void *a, const void *b) {
    const entry *x = a, *y = b;
    if (x->instance != y->instance)
        return x->instance < y->instance ? -1 : 1;
    if ((x->second < 0) != (y->second < 0))
        return x->second < 0 ? -1 : 1;
    return x->first != y->first ? x->first - y->first : x->second - y->second;
}

static void merge(pager *p) {
    if (p->count)
        qsort(p->entries, (size_t)p->count, sizeof *p->entries, by_place);
    int64_t kept = 0;
    for (int64_t k = 0; k < p->count; k++) {
        if (kept && by_place(&p->entries[kept - 1], &p->entries[k]) == 0)
            p->entries[kept - 1].value += p->entries[k].value;
        else
            p->entries[kept++] = p->entries[k];
    }
    p->count = kept;
}

static qog_status grow(pager *p) {
    int64_t more = p->capacity ? p->capacity : FIRST_ENTRIES;
    qog_backend *host = p->scope->job->backend->host;
    QOG_TRY(qog_backend_reserve(host, more * ENTRY_BYTES, "the model's terms"));
    entry *larger = realloc(p->entries, (size_t)(p->capacity + more) * sizeof *larger);
    if (!larger) {
        qog_backend_unreserve(host, more * ENTRY_BYTES);
        qog_scope_leave(p->scope, QOG_NO_MEMORY());
    }
    p->entries = larger;
    p->capacity += more;
    return QOG_OK;
}

/* Keeps about half of the merged entries: whole instances, or else whole runs of products with one
 * first variable. It fails if the first such run is longer than that. */
static bool pull_in(pager *p) {
    qog_algebra_place until = place_of(&p->entries[p->capacity / 2]);
    until.first = until.instance > p->from.instance ? -1 : until.first;
    if (!is_before(p->from, until))
        return false;
    p->until = until;
    p->pulled_in = true;
    while (p->count && !is_before(place_of(&p->entries[p->count - 1]), until))
        p->count--;
    return true;
}

/* When memory is short, pages are shorter, and leave most of it for other work. */
static bool has_plenty(const pager *p) {
    qog_backend *host = p->scope->job->backend->host;
    int64_t bytes = 4 * p->capacity * ENTRY_BYTES;
    if (qog_backend_reserve(host, bytes, "the model's terms") != QOG_OK)
        return false;
    qog_backend_unreserve(host, bytes);
    return true;
}

static void make_room(pager *p) {
    if (p->capacity < p->most && has_plenty(p) && grow(p) == QOG_OK)
        return;
    p->most = p->capacity;
    merge(p);
    if (!p->capacity || (p->count > p->capacity / 2 && !pull_in(p)))
        qog_scope_check(p->scope, grow(p));
}

static void keep(pager *p, entry product, const long double *variables) {
    int owner = 0;
    while (owner < p->term->degree && (int32_t)variables[owner] != product.first)
        owner++;
    qog_algebra_place place = place_of(&product);
    if ((p->owner >= 0 && owner != p->owner) || is_before(place, p->from) ||
        !is_before(place, p->until))
        return;
    if (p->count == p->capacity)
        make_room(p);
    if (is_before(place, p->until))
        p->entries[p->count++] = product;
}

/* Multiplies `product` by the term's variables from k on. */
static void expand(pager *p, entry product, const long double *variables, int k) {
    if (k == p->term->degree) {
        keep(p, product, variables);
        return;
    }
    int32_t next = (int32_t)variables[k];
    int64_t low = p->variables.low[next], high = p->variables.high[next];
    if (p->term->refs[k].var->kind == QOG_SPIN) {
        expand(p, (entry){product.instance, product.first, product.second, -product.value},
               variables, k + 1);
        product.value *= 2;
    }
    if (low == high && p->term->degree > 2) {
        product.value *= (long double)low;
    } else if (low >= 0 && high <= 1 && (next == product.first || next == product.second)) {
        /* A bit is its own square. */
    } else if (product.second >= 0) {
        QOG_RAISE(p->scope, QOG_LIMIT,
                  "%s multiplies three or more variables, which the lp format cannot hold; export "
                  "the matrix instead, as with --to bqm",
                  qog_demand_title(p->scope, p->demand));
    } else {
        product.second = product.first < 0 ? -1 : next > product.first ? next : product.first;
        product.first = product.first < 0 || next < product.first ? next : product.first;
    }
    if (product.value != 0)
        expand(p, product, variables, k + 1);
}

static bool add_entry(void *context, long double value, const long double *row) {
    expand(context, (entry){(int64_t)row[0], -1, -1, value}, row + 1, 0);
    return true;
}

/* Narrows the query towards the subscripts whose row-major position is from `first` up to `end`.
 * A new index that equals a subscript lets the planner solve even for `(t + 1) % n`. */
static void narrow(qog_scope *s, qog_query *q, int rank, const int64_t *lengths, const qog_expr *at,
                   int64_t first, int64_t end) {
    int64_t stride = 1;
    for (int k = 0; k < rank; k++)
        stride *= lengths[k];
    int64_t low = qog_most(first, 0), high = qog_least(end, stride) - 1;
    q->empty |= low > high;
    for (int k = 0; k < rank && !q->empty; k++, low %= stride, high %= stride) {
        stride /= lengths[k];
        if (high / stride - low / stride + 1 < lengths[k]) {
            qog_expr within = qog_expr_index(s, low / stride, high / stride);
            q->indices = qog_exprs_with(s, q->indices, within);
            qog_query_guard(s, q, qog_equal(s, at[k], within));
        }
        if (low / stride != high / stride)
            break;
    }
}

static void narrow_to_instances(const pager *p, qog_query *q) {
    qog_scope *s = p->scope;
    qog_exprs indices = p->demand->domain.indices;
    int64_t *lengths = QOG_NEW(s, int64_t, indices.count);
    qog_expr *at = QOG_NEW(s, qog_expr, indices.count);
    for (int k = 0; k < indices.count; k++) {
        lengths[k] = qog_index_size(indices.items[k]);
        at[k] = qog_plus(s, indices.items[k], -(int64_t)indices.items[k]->low);
    }
    narrow(s, q, indices.count, lengths, at, p->from.instance,
           p->until.instance + (p->until.first >= 0));
}

static int64_t first_variable(const pager *p, const qog_var *var) {
    return *(const int64_t *)qog_map_get(&p->variables.firsts, var);
}

/* Each page may have to walk all of a table, so pages grow with it, to keep them few. */
static void allow_for_tables(pager *p, qog_query q) {
    qog_scope *s = p->scope;
    qog_exprs parts = qog_exprs_join(s, qog_exprs_join(s, q.guards, q.factors), q.carried);
    qog_exprs lookups = {0};
    for (int k = 0; k < parts.count; k++)
        lookups = qog_expr_lookups(s, parts.items[k], lookups);
    for (int k = 0; k < lookups.count; k++)
        p->most = qog_most(p->most, qog_table_describe(lookups.items[k]->table).count / 8);
}

static void list_term(pager *p, const qog_term *term, qog_expr instance) {
    qog_scope *s = p->scope;
    qog_query q = term->q;
    q.carried = qog_exprs_of(s, 1, &instance);
    for (int k = 0; k < term->degree; k++) {
        const qog_var *var = term->refs[k].var;
        qog_expr element =
            qog_expr_flatten(s, var->shape.rank, var->shape.lengths, qog_term_at(term, k));
        element = qog_clamp(s, element, 0, qog_most(var->size, 1) - 1);
        q.carried = qog_exprs_with(s, q.carried, qog_plus(s, element, first_variable(p, var)));
        q.empty |= !var->size;
    }
    if (p->from.part && !q.empty)
        narrow_to_instances(p, &q);
    if (q.empty)
        return;
    allow_for_tables(p, q);
    p->term = term;
    p->owner = -1;
    if (p->from.first < 0) {
        qog_query_visit(s, q, add_entry, p);
        return;
    }
    for (p->owner = 0; p->owner < term->degree && term->degree > 1; p->owner++) {
        const qog_var *var = term->refs[p->owner].var;
        int64_t base = first_variable(p, var);
        int64_t end = p->until.first < 0 ? p->variables.count : p->until.first;
        qog_query owned = q;
        narrow(s, &owned, var->shape.rank, var->shape.lengths, qog_term_at(term, p->owner),
               p->from.first - base, end - base);
        if (!owned.empty)
            qog_query_visit(s, owned, add_entry, p);
    }
}

/* Lists a polynomial of `demand` that is summed over its domain. */
static void list_poly(pager *p, const qog_demand *demand, qog_poly poly, qog_expr instance) {
    qog_terms terms = {0};
    p->demand = demand;
    qog_terms_add(p->scope, &terms, poly, demand ? demand->domain : (qog_query){0});
    for (size_t k = 0; k < terms.count; k++)
        list_term(p, &terms.items[k], instance);
}

/* A soft equality costs weight * (body - bound)^2, which is one more polynomial. */
static void list_objective(pager *p) {
    qog_scope *s = p->scope;
    list_poly(p, NULL, p->model->objective, qog_whole(s, 0));
    for (size_t k = 0; k < p->model->demands.count; k++) {
        const qog_demand *demand = &p->model->demands.items[k];
        if (!qog_demand_is_soft_equality(demand) || demand->domain.empty)
            continue;
        qog_poly cost =
            qog_poly_square(s, (qog_poly){qog_negate(s, demand->low), demand->body.terms});
        qog_expr weight =
            p->model->sense == QOG_MAXIMIZE ? qog_negate(s, demand->weight) : demand->weight;
        list_poly(p, demand, qog_poly_scale(s, cost, weight), qog_whole(s, 0));
    }
}

/* A window that starts among an instance's products ends with that instance, at the latest. */
static qog_algebra_place window_end(const pager *p, int64_t instances) {
    qog_algebra_place from = p->from;
    if (from.first >= 0 && from.reach && from.reach < p->variables.count - from.first)
        return (qog_algebra_place){.instance = from.instance, .first = from.first + from.reach};
    int64_t reach = from.first >= 0 ? 1 : from.reach;
    bool last = !reach || reach >= instances - from.instance;
    return (qog_algebra_place){.instance = last ? instances : from.instance + reach, .first = -1};
}

/* The next window is as wide as this one came to be, or twice that if there was room to spare. */
static qog_algebra_place next_place(const pager *p, int64_t instances) {
    qog_algebra_place from = p->from, next = p->until;
    next.part = from.part;
    next.reach =
        next.first >= 0 ? next.first - qog_most(from.first, 0) : next.instance - from.instance;
    bool spare = !p->pulled_in && p->count < p->most / 4 && (next.first < 0) == (from.first < 0);
    next.reach = qog_most(spare ? 2 * next.reach : next.reach, 1);
    next.instance = next.instance >= instances ? INT64_MAX : next.instance;
    return next;
}

static void list_page(qog_scope *s, void *context) {
    pager *p = context;
    p->scope = s;
    s->on_host = true; /* each window would compile kernels of its own */
    p->variables = qog_checked_number_variables(s, p->model);
    p->most = qog_most(USUAL_ENTRIES, 4 * p->variables.count);
    const qog_demand *demand = p->from.part ? &p->model->demands.items[p->from.part - 1] : NULL;
    qog_expr instance = demand ? qog_demand_instance(s, demand) : NULL;
    int64_t instances = demand && demand->domain.empty ? 0 : 1;
    for (int k = 0; demand && k < demand->domain.indices.count; k++)
        instances *= qog_index_size(demand->domain.indices.items[k]);
    if (p->from.instance >= instances || p->from.first >= p->variables.count)
        QOG_RAISE(s, QOG_INVALID, "the place is past the last term; start at a row of the algebra");
    p->until = window_end(p, instances);
    if (demand)
        list_poly(p, demand, demand->body, instance);
    else
        list_objective(p);

    merge(p);
    qog_algebra_term *terms = QOG_NEW(s, qog_algebra_term, p->count);
    qog_algebra_page page = {.terms = terms, .next = next_place(p, instances)};
    for (const entry *e = p->entries; p->count && e < p->entries + p->count; e++)
        if (e->value != 0)
            terms[page.count++] = (qog_algebra_term){e->instance, e->first, e->second,
                                                     qog_demand_amount(s, demand, e->value)};
    qog_scope_check(s, p->read(p->context, &page));
}

qog_status qog_checked_terms(const qog_job *job, const qog_checked *model, qog_algebra_place from,
                             qog_page_reader *read, void *context) {
    if (from.part < 0 || from.part > (int64_t)model->demands.count || from.instance < 0 ||
        from.first < -1 || from.reach < 0)
        return QOG_FAIL(QOG_INVALID, "the model has no such place; start at a row of the algebra");
    pager p = {.model = model, .read = read, .context = context, .from = from};
    qog_status status = qog_scope_call(&model->scope, job, list_page, &p);
    free(p.entries);
    if (p.capacity)
        qog_backend_unreserve(job->backend->host, p.capacity * ENTRY_BYTES);
    return status;
}
