/* Fitting a recipe's tables to their declarations: sizes from shapes, and order from labels. */
#include "elaborate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static qog_axis *axis_of(qog_elaborator *e, const qog_syntax *length, int64_t value) {
    /* The map is the elaborator's own, and holds every symbol as const. */
    qog_symbol *symbol =
        qog_syntax_is_name(length) ? (qog_symbol *)qog_map_get(&e->symbols, length->text) : NULL;
    if (symbol && !symbol->axis) {
        symbol->axis = QOG_NEW(e->scope, qog_axis, 1);
        *symbol->axis = (qog_axis){.name = symbol->name, .length = value};
    }
    return symbol ? symbol->axis : NULL;
}

int64_t qog_axis_measure(qog_elaborator *e, const qog_syntax *length, const qog_axis **axis) {
    qog_expr x = qog_context_whole(e, qog_elaborate_known(e, length, "the length of an axis"),
                                   length->place, "this length");
    if (x->low < 0)
        QOG_REJECT(e, length->place, "this length is %" PRId64 "; it must not be negative",
                   x->value.whole);
    *axis = axis_of(e, length, x->value.whole);
    return x->value.whole;
}

static const char *shape_text(qog_scope *s, const qog_table *table) {
    const char *text = table->rank ? "" : "a single value";
    for (int k = 0; k < table->rank; k++)
        text = qog_scope_print(s, "%s%s%" PRId64, text, k ? " by " : "", table->shape[k]);
    return text;
}

/* Drops axes of length 1, last first, or adds them in front, until the table has that rank. */
static qog_table *fit_rank(qog_elaborator *e, const qog_statement *statement, qog_table *table,
                           const qog_labels **labels) {
    int rank = (int)statement->binders.list.count;
    int64_t shape[QOG_MAX_RANK] = {0};
    int spare = table->rank - rank;
    int place = rank;
    for (int k = table->rank - 1; k >= 0; k--) {
        if (spare > 0 && table->shape[k] == 1) {
            spare--;
        } else if (place == 0) {
            QOG_REJECT(
                e, statement->place,
                "'%s' is declared with %d ax%s, but its table is %s; give a table of that rank",
                statement->name, rank, rank == 1 ? "is" : "es", shape_text(e->scope, table));
        } else {
            shape[--place] = table->shape[k];
            labels[place] = table->labels[k];
        }
    }
    while (place > 0)
        shape[--place] = 1;
    return rank == table->rank ? table : qog_table_reshape(e->scope, table, rank, shape);
}

static bool same_labels(const qog_labels *a, const qog_labels *b) {
    bool same = a->count == b->count;
    for (int64_t k = 0; same && k < a->count; k++)
        same = strcmp(a->names[k], b->names[k]) == 0;
    return same;
}

static _Noreturn void reject_label(qog_elaborator *e, const qog_statement *statement,
                                   const qog_axis *axis, const char *label, const char *with,
                                   const char *without) {
    if (strcmp(with, without) == 0)
        QOG_REJECT(e, statement->place,
                   "table '%s' has the label '%.80s' on only one of its axes '%s'; give its rows "
                   "and columns the same labels",
                   with, label, axis->name);
    QOG_REJECT(e, statement->place,
               "table '%s' has the label '%.80s' along '%s', and table '%s' does not; give "
               "both the same labels",
               with, label, axis->name, without);
}

/* Where each of `labels` stands along the axis. */
static const int64_t *match_labels(qog_elaborator *e, const qog_statement *statement,
                                   const qog_axis *axis, const qog_labels *labels) {
    qog_scope *s = e->scope;
    qog_map names = {0}, places = {0};
    const char *const *known = axis->labels->names;
    for (int64_t k = 0; k < axis->length; k++)
        qog_map_put(s, &places, qog_name_intern(s, &names, known[k], strlen(known[k])), &known[k]);
    int64_t *order = QOG_NEW(s, int64_t, labels->count);
    bool *taken = QOG_NEW(s, bool, axis->length);
    for (int64_t k = 0; k < labels->count; k++) {
        const char *name = labels->names[k];
        const char *const *place =
            qog_map_get(&places, qog_name_intern(s, &names, name, strlen(name)));
        if (!place)
            reject_label(e, statement, axis, name, statement->name, axis->labelled_by);
        order[k] = place - known;
        if (taken[order[k]])
            QOG_REJECT(
                e, statement->place,
                "table '%s' has the label '%.80s' twice along '%s'; make its labels distinct",
                statement->name, name, axis->name);
        taken[order[k]] = true;
    }
    for (int64_t k = 0; k < axis->length; k++)
        if (!taken[k])
            reject_label(e, statement, axis, known[k], axis->labelled_by, statement->name);
    return order;
}

static qog_table *fit_axis(qog_elaborator *e, const qog_statement *statement, qog_table *table,
                           int k, const qog_labels *labels, qog_shape *shape) {
    const qog_syntax *length = statement->binders.list.items[k].length;
    qog_axis *axis = axis_of(e, length, shape->lengths[k]);
    if (axis && labels && axis->labels && !same_labels(labels, axis->labels)) {
        const int64_t *order = match_labels(e, statement, axis, labels);
        if (!table->values.host)
            QOG_REJECT(e, statement->place,
                       "table '%s' is only on the device, so it cannot be put in its labels' "
                       "order; reorder it first",
                       statement->name);
        return qog_table_reorder(e->scope, table, k, order);
    }
    if (table->shape[k] != shape->lengths[k])
        QOG_REJECT(e, length->place,
                   "this axis has length %" PRId64
                   ", but table '%s' is %s; give tables whose shapes agree",
                   shape->lengths[k], statement->name, shape_text(e->scope, table));
    if (axis && labels && !axis->labels) {
        axis->labels = labels;
        axis->labelled_by = statement->name;
    }
    if (axis && !labels && !axis->follower)
        axis->follower = statement->name;
    return table;
}

/* A square table under a header alone has its rows in the order of that header. */
static void share_labels(const qog_statement *statement, const qog_table *table,
                         const qog_labels **labels) {
    const qog_binder *axes = statement->binders.list.items;
    for (int k = 0; k < table->rank; k++) {
        for (int other = 0; other < table->rank && !labels[k]; other++) {
            const qog_syntax *size = axes[k].length, *its = axes[other].length;
            if (size && its && qog_syntax_is_name(size) && qog_syntax_is_name(its) &&
                size->text == its->text && table->shape[k] == table->shape[other])
                labels[k] = labels[other];
        }
    }
}

void qog_data_bind(qog_elaborator *e, const qog_statement *statement, qog_table *table,
                   qog_named *named) {
    qog_scope *s = e->scope;
    const qog_labels *labels[QOG_MAX_RANK] = {0};
    qog_shape *shape = &named->shape;
    if (!table && !statement->value)
        QOG_REJECT(e, statement->place, "table '%s' has no data; give it with --data %s=FILE",
                   statement->name, statement->name);
    if (table) {
        table = fit_rank(e, statement, table, labels);
        share_labels(statement, table, labels);
    }
    shape->rank = (int)statement->binders.list.count;
    for (int k = 0; k < shape->rank; k++) {
        const qog_binder *binder = &statement->binders.list.items[k];
        if (!binder->length)
            QOG_REJECT(e, binder->place,
                       "a table's axis has no index; expected a size, such as 'n'");
        if (table && qog_syntax_is_name(binder->length) &&
            !qog_symbol_find(e, binder->length->text))
            qog_symbol_declare(e, binder->length->text, binder->place, "a size")->named.formula =
                qog_poly_of(qog_whole(s, table->shape[k]));
        shape->lengths[k] = qog_axis_measure(e, binder->length, &shape->axes[k]);
        table = table ? fit_axis(e, statement, table, k, labels[k], shape) : NULL;
    }
    qog_shape_index(s, shape);
    named->formula =
        qog_poly_of(table ? qog_expr_at(s, table, shape->indices.items)
                          : qog_elaborate_known(e, statement->value, "a table's default"));
}

/* Whether the labels are the numbers from 0 or from 1, out of order. */
static bool are_shuffled_positions(const qog_labels *labels) {
    int64_t least = INT64_MAX, most = 0;
    bool rising = true;
    for (int64_t k = 0; k < labels->count; k++) {
        const char *name = labels->names[k];
        size_t digits = strspn(name, "0123456789");
        if (!digits || digits > 18 || name[digits])
            return false;
        int64_t number = strtoll(name, NULL, 10);
        rising &= !k || number > most;
        least = qog_least(least, number);
        most = qog_most(most, number);
    }
    return !rising && least <= 1 && most - least == labels->count - 1;
}

void qog_data_doubt_order(qog_checked *model) {
    qog_scope *s = &model->scope;
    qog_map seen = {0};
    for (size_t k = 0; k < model->tables.count; k++) {
        const qog_shape *shape = &model->tables.items[k]->shape;
        for (int a = 0; a < shape->rank; a++) {
            const qog_axis *axis = shape->axes[a];
            if (!axis || !axis->labels || !axis->follower || qog_map_get(&seen, axis))
                continue;
            qog_map_put(s, &seen, axis, axis);
            if (!are_shuffled_positions(axis->labels))
                continue;
            const char *warning = qog_scope_print(
                s,
                "table '%s' has no labels along '%s', so it is taken to be in the order of table "
                "'%s', which starts %s, %s; sort that one by its labels, or label both",
                axis->follower, axis->name, axis->labelled_by, axis->labels->names[0],
                axis->labels->names[1]);
            QOG_PUSH(s, &model->warnings, warning);
        }
    }
}
