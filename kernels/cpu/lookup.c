/* Reading a table at a row's base plus each column's offset, across a strip of columns. */
#include "lookup.h"

#include "sort.h"

bool qog_lookup_create(qog_lookup *lookup, qog_arena *arena, const qog_column *table,
                       const qog_value *offsets, int width) {
    *lookup = (qog_lookup){table, offsets, .line = qog_lanes_allocate(arena, width + QOG_SPAN)};
    return lookup->line != NULL;
}

/* As Knuth, Morris and Pratt do: borders[k] is the length of the longest start of the first k + 1
 * values that is also their end. */
static int shortest_period(const qog_value *values, int count, qog_value *borders) {
    int64_t length = borders[0].whole = 0;
    for (int k = 1; k < count; k++) {
        while (length && values[k].whole != values[length].whole)
            length = borders[length - 1].whole;
        length += values[k].whole == values[length].whole;
        borders[k].whole = length;
    }
    return count - (int)length;
}

void qog_lookup_survey(qog_lookup *lookup, int count) {
    int rises = 1;
    while (rises < count && lookup->offsets[rises].whole > lookup->offsets[rises - 1].whole)
        rises++;
    lookup->rising = rises == count;
    int period = lookup->rising ? count : shortest_period(lookup->offsets, count, lookup->line);
    lookup->period = period <= count / 4 ? period : 0;
    lookup->first = lookup->end = 0;
}

static const qog_value *read_run(qog_lookup *lookup, int64_t place, int count) {
    const qog_column *table = lookup->table;
    if (table->dtype == (table->real ? QOG_F64 : QOG_I64))
        return (const qog_value *)table->host + place;
    qog_lanes_load_run(table, place, count, lookup->line);
    lookup->first = lookup->end = 0;
    return lookup->line;
}

/* One period, and enough of the next ones that a span may start anywhere in it. */
static void read_periods(qog_lookup *lookup) {
    qog_lanes_load(lookup->table, lookup->base, lookup->offsets, lookup->period, lookup->line);
    lookup->end = lookup->period + QOG_SPAN;
    for (int done = lookup->period; done < lookup->end; done *= 2)
        memcpy(lookup->line + done, lookup->line,
               (size_t)qog_least(done, lookup->end - done) * sizeof *lookup->line);
}

const qog_value *qog_lookup_read(qog_lookup *lookup, int64_t base, int first, int count) {
    const qog_value *offsets = lookup->offsets;
    int end = first + count;
    if (lookup->rising && offsets[end - 1].whole - offsets[first].whole == count - 1)
        return read_run(lookup, base + offsets[first].whole, count);
    bool stale = base != lookup->base || !lookup->end;
    lookup->base = base;
    if (lookup->period) {
        if (stale)
            read_periods(lookup);
        return lookup->line + first % lookup->period;
    }
    if (stale || first < lookup->first || first > lookup->end)
        lookup->first = lookup->end = first;
    if (end > lookup->end) {
        qog_lanes_load(lookup->table, base, offsets + lookup->end, end - lookup->end,
                       lookup->line + lookup->end);
        lookup->end = end;
    }
    return lookup->line + first;
}

void qog_lookup_read_listed(const qog_lookup *lookup, int64_t base, const int16_t *columns,
                            int count, qog_value *out) {
    qog_value offsets[QOG_SPAN];
    qog_lanes_pick(lookup->offsets, columns, count, offsets);
    qog_lanes_load(lookup->table, base, offsets, count, out);
}
