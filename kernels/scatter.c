/* The scatter path: from listings to sorted entries, one for each cell. */
#include "plan.h"

/* With up to HOST_SLOTS the host is quicker than a device. Past COUNTED_SLOTS, entries are counted
 * before room is made for them, so that memory follows the non-zeros. A shard may want very few of
 * the slots that it looks at, so those are counted past SIFTED_SLOTS, which is also their batch. */
enum {
    HOST_SLOTS = 1 << 14,
    COUNTED_SLOTS = 1 << 27,
    SIFTED_SLOTS = 1 << 20,
    HOST_BATCH = 1 << 18,
    DEVICE_BATCH = 1 << 24
};

static qog_task task_for(qog_scope *s, const qog_listing *listing, int shift, bool real) {
    qog_expr key =
        qog_add(s, qog_multiply(s, listing->row, qog_whole(s, 1LL << shift)), listing->column);
    qog_expr value = listing->value;
    key = qog_select(s, value, key, qog_whole(s, -1));
    if (real && !value->real)
        value = qog_add(s, value, qog_real(s, 0));
    return qog_task_make(s, listing->slot, (qog_exprs){2, (qog_expr[]){key, value}});
}

static bool add_counts(void *context, int64_t count, qog_value *const *outputs) {
    for (int64_t k = 0; k < count; k++)
        *(double *)context += (double)outputs[0][k].whole;
    return true;
}

static double count_entries(qog_scope *s, const qog_listing *listing) {
    enum { GROUP = 256 };
    int64_t slots = qog_index_size(listing->slot);
    qog_expr group = qog_expr_index(s, 0, (slots - 1) / GROUP);
    qog_expr first = qog_multiply(s, group, qog_whole(s, GROUP));
    qog_expr last = qog_min(s, qog_plus(s, first, GROUP - 1), qog_whole(s, slots - 1));
    qog_expr count = qog_expr_loop(s, QOG_OP_LOOP_ADD, listing->slot, first, last,
                                   qog_truth(s, listing->value), GROUP);
    double total = 0;
    qog_task_scan(s, group, (qog_exprs){1, &count}, add_counts, &total);
    return total;
}

static void append(qog_scope *s, qog_entries *entries, const qog_task *task, qog_pairs spare) {
    for (int64_t first = 0; first < task->count; first += spare.count) {
        qog_pairs batch = {spare.keys, spare.values, qog_least(spare.count, task->count - first)};
        qog_task_fill(s, task, first, batch.count, entries->engine,
                      (void *[]){batch.keys, batch.values});
        qog_pairs end = qog_entries_pairs(entries);
        end.keys += end.count;
        end.values += end.count;
        entries->count += entries->engine->ops->keep(s, end, batch);
    }
}

static qog_entries list_all(qog_scope *s, const qog_listings *listings, int shift, bool real,
                            int64_t counted) {
    qog_backend *backend = s->job->backend;
    qog_task *tasks = QOG_NEW(s, qog_task, listings->count);
    double capacity = 0;
    int64_t longest = 1;
    for (size_t k = 0; k < listings->count; k++) {
        tasks[k] = task_for(s, &listings->items[k], shift, real);
        capacity += tasks[k].count > counted ? count_entries(s, &listings->items[k])
                                             : (double)tasks[k].count;
        longest = qog_most(longest, qog_least(tasks[k].count, counted));
    }
    bool few =
        capacity <= HOST_SLOTS && longest <= HOST_SLOTS && !(backend->debug & QOG_DEBUG_OFFLOAD);
    qog_backend *engine = few ? backend->host : backend;
    /* One more than is needed, since `keep` may write a pair that it then leaves out. */
    qog_entries entries = qog_entries_create(s, engine, (int64_t)fmin(capacity, 0x1p56) + 1, real);
    qog_entries spare = qog_entries_create(
        s, engine, qog_least(longest, engine->ops->host_memory ? HOST_BATCH : DEVICE_BATCH), real);
    entries.count = 0;
    for (size_t k = 0; k < listings->count; k++)
        append(s, &entries, &tasks[k], qog_entries_pairs(&spare));
    qog_entries_free(&spare);
    return entries;
}

qog_expr qog_entries_load(qog_scope *s, const qog_buffer *buffer, qog_expr entry, bool real,
                          int64_t low, int64_t high) {
    qog_column *column = QOG_NEW(s, qog_column, 1);
    *column = (qog_column){.dtype = real ? QOG_F64 : QOG_I64, .count = qog_index_size(entry)};
    *(buffer->engine->ops->host_memory ? &column->host : &column->device) = buffer->address;
    qog_column_bound(column, real ? -INFINITY : (long double)low,
                     real ? INFINITY : (long double)high, !real);
    /* qog_expr_load would fold a lone entry. Its tighter bounds could then turn a step in f64 into
     * one in integers, so that a cell's last bits would depend on how many others there are. */
    return qog_expr_make(s, QOG_OP_LOAD, column, 1, &entry);
}

/* Adds the listing of only the picked slots, which it puts in `slots`. They stay in order, so that
 * each cell adds up as it does in the whole matrix. */
static void add_picked(qog_scope *s, const qog_listing *all, qog_entries *slots, qog_listings *to) {
    if (!all->picks->count)
        return;
    int64_t count = qog_index_size(all->slot);
    int bits = qog_bits_for(count);
    *slots = list_all(s, all->picks, bits, false, SIFTED_SLOTS);
    slots->engine->ops->sort(s, slots, 0, bits);
    slots->engine->ops->merge(s, slots);
    if (!slots->count)
        return;
    qog_expr entry = qog_expr_index(s, 0, slots->count - 1);
    qog_expr slot = qog_entries_load(s, slots->keys, entry, false, 0, count - 1);
    qog_rewriter *move = qog_substitution(s, (qog_exprs){1, &all->slot}, &slot);
    QOG_PUSH(
        s, to,
        ((qog_listing){entry, qog_expr_rewrite(move, all->row), qog_expr_rewrite(move, all->column),
                       .value = qog_expr_rewrite(move, all->value)}));
}

static qog_entries list_wanted(qog_scope *s, const qog_listings *listings, int shift, bool real) {
    qog_entries *slots = QOG_NEW(s, qog_entries, listings->count);
    qog_listings wanted = {0};
    for (size_t k = 0; k < listings->count; k++) {
        if (listings->items[k].picks)
            add_picked(s, &listings->items[k], &slots[k], &wanted);
        else
            QOG_PUSH(s, &wanted, listings->items[k]);
    }
    qog_entries entries = list_all(s, &wanted, shift, real, COUNTED_SLOTS);
    for (size_t k = 0; k < listings->count; k++)
        qog_entries_free(&slots[k]);
    return entries;
}

void qog_sums_overflow(qog_scope *s, bool round, const char *fault) {
    s->approximated = true;
    if (!round || s->for_shard)
        QOG_RAISE(s, QOG_LIMIT, "%s; scale the data or the weights down, %s", fault,
                  s->for_shard ? "since --round lets only a whole view compute that in f64"
                               : "or pass --round to compute in f64");
}

qog_entries qog_listings_collect(qog_scope *s, const qog_listings *listings, int shift,
                                 bool round) {
    if (!listings->count)
        return qog_entries_create(s, s->job->backend->host, 0, false);
    bool real = false;
    int64_t rows = 1;
    for (size_t k = 0; k < listings->count; k++) {
        real |= listings->items[k].value->real;
        rows = qog_most(rows, (int64_t)listings->items[k].row->high + 1);
    }
    for (;; real = true) {
        qog_entries entries = list_wanted(s, listings, shift, real);
        entries.engine->ops->sort(s, &entries, 0, shift + (rows > 1 ? qog_bits_for(rows) : 0));
        if (entries.engine->ops->merge(s, &entries) < 0)
            return entries;
        qog_entries_free(&entries);
        qog_sums_overflow(s, round, "the terms of one cell add up past 2^62, which overflows");
    }
}
