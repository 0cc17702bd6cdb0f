/* What each bit stands for, and the groups, quotas and slack that solvers can make use of. */
#include "checked.h"

#include <stdlib.h>

enum { MOST_BITS = 1 << 28, MOST_ENTRIES = 1 << 27 };

typedef QOG_GROWING(int64_t) numbers;

/* A bit's coefficient in one instance of a constraint, or with bit -1 that instance's constant. */
typedef struct entry {
    int64_t instance, bit, value;
} entry;

typedef struct lister {
    qog_scope *scope;
    qog_checked *model;
    qog_arena *arena;
    qog_structure *structure;
    QOG_GROWING(entry) entries;

    numbers group_start, group_bits;
    QOG_GROWING(uint8_t) group_exact;
    QOG_GROWING(int32_t) group_constraint, slack_constraint;
    numbers slack_first_bit, slack_width, slack_constant, slack_start, term_bit, term_weight;
    numbers quota_start, quota_bits, quota_total;
} lister;

static bool add_entry(void *context, long double value, const long double *row) {
    lister *l = context;
    if (l->entries.count == MOST_ENTRIES)
        QOG_RAISE(l->scope, QOG_LIMIT,
                  "a constraint has over 2^27 coefficients, too many to list; solve without the "
                  "model's structure");
    QOG_PUSH(l->scope, &l->entries, ((entry){(int64_t)row[1], (int64_t)row[0], (int64_t)value}));
    return true;
}

static int by_place(const void *a, const void *b) {
    const entry *x = a, *y = b;
    return x->instance != y->instance ? (x->instance < y->instance ? -1 : 1)
                                      : (x->bit > y->bit) - (x->bit < y->bit);
}

/* Lists the residual's entries by instance and bit, with each bit once. */
static void list_residual(lister *l, const qog_piece *piece) {
    qog_scope *s = l->scope;
    qog_query domain = {piece->domain.indices, piece->domain.guards, .empty = piece->domain.empty};
    qog_expr instance = qog_whole(s, 0);
    for (int k = 0; k < domain.indices.count; k++) {
        qog_expr index = domain.indices.items[k];
        instance = qog_add(s, qog_multiply(s, instance, qog_whole(s, qog_index_size(index))),
                           qog_plus(s, index, -(int64_t)index->low));
    }
    qog_terms terms = {0};
    qog_terms_add(s, &terms, piece->residual, domain);
    l->entries.count = 0;
    for (size_t k = 0; k < terms.count; k++) {
        qog_term term = qog_term_split_bits(s, terms.items[k]);
        qog_query q = qog_term_number_bits(s, &term);
        q.carried = qog_exprs_of(
            s, 2, (qog_expr[]){term.degree ? q.carried.items[0] : qog_whole(s, -1), instance});
        qog_query_visit(s, q, add_entry, l);
    }
    entry *entries = l->entries.items;
    if (!entries)
        return;
    qsort(entries, l->entries.count, sizeof *entries, by_place);
    size_t kept = 0;
    for (size_t k = 0; k < l->entries.count; k++) {
        if (kept && by_place(&entries[kept - 1], &entries[k]) == 0)
            entries[kept - 1].value += entries[k].value;
        else
            entries[kept++] = entries[k];
        kept -= entries[kept - 1].value == 0;
    }
    l->entries.count = kept;
}

/* The objective is the first piece, and no constraint. */
static int32_t number_of(const lister *l, const qog_piece *piece) {
    return (int32_t)(piece - l->model->pieces.items - 1);
}

static void add_quota(lister *l, const entry *first, const entry *end, int64_t total) {
    qog_scope *s = l->scope;
    for (const entry *e = first; e < end; e++)
        QOG_PUSH(s, &l->quota_bits, e->bit);
    QOG_PUSH(s, &l->quota_start, (int64_t)l->quota_bits.count);
    QOG_PUSH(s, &l->quota_total, total);
}

/* An instance whose bits all have one coefficient counts them. Its residual must be 0, or in the
 * form of pairs 0 or 1. */
static void add_count(lister *l, const qog_piece *piece, const entry *first, const entry *end,
                      int64_t constant) {
    qog_scope *s = l->scope;
    bool exact = piece->form == QOG_FORM_SQUARE, counts = first < end;
    for (const entry *e = first; e < end; e++)
        counts &= e->value == first->value && (exact || e->value == 1 || e->value == -1);
    if (!counts || constant % first->value)
        return;
    int64_t most = -constant / first->value + (!exact && first->value > 0);
    if (most == 0 || (exact && most > 1 && most <= end - first))
        add_quota(l, first, end, most);
    if (most != 1 || (!exact && end - first <= 2))
        return;
    for (const entry *e = first; e < end; e++)
        QOG_PUSH(s, &l->group_bits, e->bit);
    QOG_PUSH(s, &l->group_start, (int64_t)l->group_bits.count);
    QOG_PUSH(s, &l->group_exact, exact);
    QOG_PUSH(s, &l->group_constraint, number_of(l, piece));
}

/* Slack bits come after those of every declared variable, so they end the instance's entries. */
static void add_slack(lister *l, const qog_piece *piece, const entry *first, const entry *end,
                      int64_t constant) {
    qog_scope *s = l->scope;
    const entry *slack = end;
    while (slack > first && slack[-1].bit >= piece->slack->first_bit)
        slack--;
    if (slack == end)
        return;
    for (const entry *e = first; e < slack; e++) {
        QOG_PUSH(s, &l->term_bit, e->bit);
        QOG_PUSH(s, &l->term_weight, e->value);
    }
    QOG_PUSH(s, &l->slack_start, (int64_t)l->term_bit.count);
    QOG_PUSH(s, &l->slack_first_bit, slack->bit);
    QOG_PUSH(s, &l->slack_width, end - slack);
    QOG_PUSH(s, &l->slack_constant, -constant);
    QOG_PUSH(s, &l->slack_constraint, number_of(l, piece));
}

static bool is_worth_listing(qog_scope *s, const qog_piece *piece) {
    const qog_terms *terms = &piece->residual.terms;
    bool several = terms->count > 2 || piece->form == QOG_FORM_SQUARE;
    bool plain = piece->form != QOG_FORM_LINEAR && !piece->residual.data->real &&
                 qog_exprs_volume(piece->domain.indices) < 0x1p62;
    for (size_t k = 0; k < terms->count; k++) {
        qog_expr coefficient = qog_query_product(s, &terms->items[k].q);
        plain &= terms->items[k].degree == 1 && !coefficient->real &&
                 (piece->slack || coefficient->known || qog_expr_within(coefficient, -1, 1));
        several |= terms->items[k].q.indices.count > 0;
    }
    return plain && (piece->slack || (several && !piece->judge.soft));
}

static void list_piece(lister *l, const qog_piece *piece) {
    list_residual(l, piece);
    for (size_t k = 0; k < l->entries.count;) {
        const entry *first = &l->entries.items[k];
        while (k < l->entries.count && l->entries.items[k].instance == first->instance)
            k++;
        int64_t constant = first->bit < 0 ? first->value : 0;
        (piece->slack ? add_slack : add_count)(l, piece, first + (first->bit < 0),
                                               &l->entries.items[k], constant);
    }
}

static void *answer(lister *l, const void *items, size_t count, size_t size) {
    void *room = items ? qog_arena_copy(l->arena, items, count, size)
                       : qog_arena_allocate(l->arena, count, size);
    if (!room)
        qog_scope_leave(l->scope, QOG_NO_MEMORY());
    return room;
}

#define ANSWER(l, field) \
    (l)->structure->field = answer(l, (l)->field.items, (l)->field.count, sizeof *(l)->field.items)

static void list_structure(qog_scope *s, void *context) {
    lister *l = context;
    const qog_checked *model = l->model;
    l->scope = s;
    if (model->bits > MOST_BITS)
        QOG_RAISE(
            s, QOG_LIMIT,
            "the model has over 2^28 bits, too many to list; use its variables' shapes instead");
    int64_t *elements = answer(l, NULL, (size_t)model->bits, sizeof *elements);
    int64_t *weights = answer(l, NULL, (size_t)model->bits, sizeof *weights);
    for (size_t k = 0; k < model->vars.count; k++)
        qog_var_list_bits(s, model->vars.items[k], elements + model->vars.items[k]->first_bit,
                          weights + model->vars.items[k]->first_bit);
    QOG_PUSH(s, &l->group_start, 0);
    QOG_PUSH(s, &l->slack_start, 0);
    QOG_PUSH(s, &l->quota_start, 0);
    for (size_t k = 1; k < model->pieces.count; k++)
        if (is_worth_listing(s, &model->pieces.items[k]))
            list_piece(l, &model->pieces.items[k]);
    *l->structure = (qog_structure){model->bits,
                                    elements,
                                    weights,
                                    (int64_t)l->group_exact.count,
                                    .slack_count = (int64_t)l->slack_width.count,
                                    .quota_count = (int64_t)l->quota_total.count};
    ANSWER(l, group_start);
    ANSWER(l, group_bits);
    ANSWER(l, group_exact);
    ANSWER(l, group_constraint);
    ANSWER(l, slack_first_bit);
    ANSWER(l, slack_width);
    ANSWER(l, slack_constant);
    ANSWER(l, slack_start);
    ANSWER(l, slack_constraint);
    ANSWER(l, term_bit);
    ANSWER(l, term_weight);
    ANSWER(l, quota_start);
    ANSWER(l, quota_bits);
    ANSWER(l, quota_total);
}

qog_status qog_checked_structure(const qog_job *job, qog_checked *model, qog_arena *arena,
                                 qog_structure *structure) {
    return qog_scope_call(&model->scope, job, list_structure,
                          &(lister){.model = model, .arena = arena, .structure = structure});
}
