/* Keeps tables without labels in their order when a model's other tables change.
 *
 * Such a table follows the order of its axis, which is that of the first table with labels. A
 * change can give the axis another order, so the table then gets the labels that its axis had. */
#include "session.h"

#include <stdlib.h>
#include <string.h>

typedef struct change {
    const qog_source *before, *after;
    const qog_model_info *info; /* of the model before */
} change;

/* One of the new source's tables, and what each of its axes was in the model before. */
typedef struct placed {
    qog_table_spec spec;
    bool is_new;
    const char *sizes[QOG_MAX_RANK];
    const qog_labels *former[QOG_MAX_RANK]; /* NULL unless that had labels, and this length */
} placed;

/* Axes of length 1 have no order, and are added or dropped to fit a declaration. */
static placed place_table(const change *c, size_t place) {
    const qog_named_table *table = &c->after->tables[place];
    placed found = {qog_table_describe(table->table),
                    .is_new = place >= c->before->table_count ||
                              c->before->tables[place].table != table->table};
    const qog_array *declared = NULL;
    for (size_t k = 0; k < c->info->table_count && !declared; k++)
        declared = strcmp(c->info->tables[k]->name, table->name) == 0 ? c->info->tables[k] : NULL;
    for (int axis = 0, old = 0; declared && axis < found.spec.rank; axis++) {
        if (found.spec.rank != declared->rank && found.spec.shape[axis] == 1)
            continue;
        while (found.spec.rank != declared->rank && old < declared->rank &&
               declared->shape[old] == 1)
            old++;
        if (old < declared->rank && declared->shape[old] == found.spec.shape[axis]) {
            found.sizes[axis] = declared->axes[old];
            found.former[axis] = declared->labels[old];
        }
        old++;
    }
    return found;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool agree(const char *const *a, const char *const *b, size_t count) {
    while (count && strcmp(a[count - 1], b[count - 1]) == 0)
        count--;
    return !count;
}

/* Whether two lists of one length have the same labels in different orders. */
static qog_status find_shuffle(const qog_labels *a, const qog_labels *b, bool *shuffled) {
    size_t count = (size_t)a->count;
    *shuffled = false;
    if (agree(a->names, b->names, count))
        return QOG_OK;
    const char **sorted = malloc(2 * count * sizeof *sorted);
    if (!sorted)
        return QOG_NO_MEMORY();
    qsort(memcpy(sorted, a->names, count * sizeof *sorted), count, sizeof *sorted, compare_names);
    qsort(memcpy(sorted + count, b->names, count * sizeof *sorted), count, sizeof *sorted,
          compare_names);
    *shuffled = agree(sorted, sorted + count, count);
    free(sorted);
    return QOG_OK;
}

/* A table needs no labels if its other axis has them, or if it is new and so is one that has. */
static qog_status judge_axis(const placed *tables, size_t count, const placed *own, int axis,
                             bool *needs_labels) {
    *needs_labels = false;
    for (const placed *other = tables; other < tables + count; other++) {
        for (int a = 0; a < other->spec.rank; a++) {
            if (!other->spec.labels[a] || !other->former[a] ||
                strcmp(other->sizes[a], own->sizes[axis]) != 0)
                continue;
            if (other == own || (other->is_new && own->is_new)) {
                *needs_labels = false;
                return QOG_OK;
            }
            if (!*needs_labels)
                QOG_TRY(find_shuffle(own->former[axis], other->spec.labels[a], needs_labels));
        }
    }
    return QOG_OK;
}

static void release_table(void *table) {
    qog_table_release(table);
}

/* The labelled table borrows the other's arrays. */
static qog_status label_table(const placed *tables, size_t count, const placed *own,
                              qog_named_table *table) {
    qog_table_spec spec = own->spec;
    bool any = false;
    for (int axis = 0; axis < spec.rank; axis++) {
        bool needs_labels = false;
        if (own->former[axis] && !spec.labels[axis])
            QOG_TRY(judge_axis(tables, count, own, axis, &needs_labels));
        spec.labels[axis] = needs_labels ? own->former[axis] : spec.labels[axis];
        any |= needs_labels;
    }
    if (!any || (spec.count && !spec.values))
        return QOG_OK;
    spec.name = table->name;
    spec.payer = NULL;
    spec.release = release_table;
    spec.context = qog_table_retain(table->table);
    qog_table *labelled;
    QOG_TRY(qog_table_create(&spec, &labelled));
    qog_table_release(table->table);
    table->table = labelled;
    return QOG_OK;
}

qog_status qog_source_keep_order(const qog_stored_model *parent, const qog_source *source,
                                 qog_named_table *tables) {
    const change c = {&parent->source, source, qog_checked_describe(parent->checked)};
    size_t count = source->table_count;
    placed *all = malloc((count + 1) * sizeof *all);
    if (!all)
        return QOG_NO_MEMORY();
    for (size_t k = 0; k < count; k++)
        all[k] = place_table(&c, k);
    qog_status status = QOG_OK;
    for (size_t k = 0; k < count && status == QOG_OK; k++)
        status = label_table(all, count, &all[k], &tables[k]);
    free(all);
    return status;
}
