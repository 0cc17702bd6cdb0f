/* What a program takes from the column alone, for a strip of neighbouring columns. */
#include "strip.h"

#include "lookup.h"
#include "sort.h"

enum { CACHE_BYTES = 512 << 10, WIDEST = 1 << 14 };

/* A listed cell costs about as much as this many in a stretch. */
enum { LISTED_COST = 6 };

typedef struct line {
    qog_value *values;

    /* If it is matched: the columns in order of the low bits of their values, and where those with
     * each such `key` start. */
    int16_t *sorted, *starts;
    int keys;
} line;

struct qog_strip {
    const qog_stages *stages;
    qog_frame *frame;
    line *lines; /* one for each of the column's values */
    qog_lookup *lookups;
    int16_t *listed;
};

int qog_strip_width(const qog_stages *stages) {
    int64_t bytes =
        qog_most(stages->column_count + stages->lookup_count, 1) * (int64_t)sizeof(qog_value);
    return (int)qog_least(WIDEST, qog_round_up(CACHE_BYTES / bytes + 1, QOG_SPAN));
}

static bool make_sortable(qog_arena *arena, line *own, qog_expr value, int width) {
    own->keys = 1;
    while (own->keys < width && own->keys <= value->high - value->low)
        own->keys *= 2;
    own->sorted = qog_arena_allocate(arena, (size_t)width, sizeof *own->sorted);
    own->starts = qog_arena_allocate(arena, (size_t)own->keys + 1, sizeof *own->starts);
    return own->sorted && own->starts;
}

qog_strip *qog_strip_create(qog_arena *arena, const qog_stages *stages, int width,
                            const atomic_bool *cancelled) {
    qog_strip strip = {
        stages, qog_frame_create(arena, &stages->columns, QOG_SPAN, stages->kept, cancelled),
        qog_arena_allocate(arena, (size_t)stages->column_count, sizeof *strip.lines),
        qog_arena_allocate(arena, (size_t)stages->lookup_count, sizeof *strip.lookups),
        qog_arena_allocate(arena, (size_t)width / LISTED_COST, sizeof *strip.listed)};
    bool made = strip.frame && strip.lines && strip.lookups && strip.listed;
    for (int k = 0; made && k < stages->column_count; k++) {
        strip.lines[k].values = qog_lanes_allocate(arena, width);
        made = strip.lines[k].values != NULL;
    }
    for (int k = 0; made && k < stages->lookup_count; k++) {
        const qog_meeting *read = &stages->lookups[k];
        made = qog_lookup_create(&strip.lookups[k], arena,
                                 stages->columns.steps.items[read->step].expr->column,
                                 strip.lines[read->column_value].values, width);
    }
    for (int k = 0; made && k < stages->match_count; k++) {
        int value = stages->matches[k].column_value;
        qog_expr bounds = stages->columns.steps.items[stages->column_values[value]].expr;
        made = strip.lines[value].keys || make_sortable(arena, &strip.lines[value], bounds, width);
    }
    return made ? qog_arena_copy(arena, &strip, 1, sizeof strip) : NULL;
}

static int key_of(const line *own, qog_value value) {
    return (int)(value.whole & (own->keys - 1));
}

static void sort_columns(line *own, int count) {
    memset(own->starts, 0, ((size_t)own->keys + 1) * sizeof *own->starts);
    for (int k = 0; k < count; k++)
        own->starts[key_of(own, own->values[k])]++;
    for (int key = 1; key <= own->keys; key++)
        own->starts[key] = (int16_t)(own->starts[key] + own->starts[key - 1]);
    for (int k = count - 1; k >= 0; k--)
        own->sorted[--own->starts[key_of(own, own->values[k])]] = (int16_t)k;
}

bool qog_strip_move(qog_strip *strip, int64_t left, int count) {
    const qog_stages *stages = strip->stages;
    for (int done = 0; done < count && stages->column_count; done += QOG_SPAN) {
        int lanes = (int)qog_least(QOG_SPAN, count - done);
        qog_frame_count(strip->frame, 0, left + done, lanes);
        if (!qog_frame_run(strip->frame, lanes))
            return false;
        for (int k = 0; k < stages->column_count; k++)
            memcpy(strip->lines[k].values + done,
                   qog_frame_spread(strip->frame, stages->column_values[k], lanes),
                   (size_t)lanes * sizeof(qog_value));
    }
    for (int k = 0; k < stages->column_count; k++)
        if (strip->lines[k].keys)
            sort_columns(&strip->lines[k], count);
    for (int k = 0; k < stages->lookup_count; k++)
        qog_lookup_survey(&strip->lookups[k], count);
    return true;
}

void qog_strip_give(qog_strip *strip, qog_frame *frame, const qog_value *row_values, int first,
                    int count) {
    const qog_stages *stages = strip->stages;
    int input = stages->row_count;
    for (int k = 0; k < stages->column_count; k++, input++)
        qog_frame_give(frame, input, (qog_lanes){strip->lines[k].values + first, false});
    for (int k = 0; k < stages->lookup_count; k++, input++) {
        int64_t base = row_values[stages->lookups[k].row_value].whole;
        if (qog_frame_needs(frame, input))
            qog_frame_give(
                frame, input,
                (qog_lanes){qog_lookup_read(&strip->lookups[k], base, first, count), false});
    }
}

void qog_strip_give_listed(const qog_strip *strip, qog_frame *frame, const qog_value *row_values,
                           const int16_t *columns, int count) {
    const qog_stages *stages = strip->stages;
    int input = stages->row_count;
    for (int k = 0; k < stages->column_count; k++, input++)
        if (qog_frame_needs(frame, input))
            qog_lanes_pick(strip->lines[k].values, columns, count, qog_frame_room(frame, input));
    for (int k = 0; k < stages->lookup_count; k++, input++)
        if (qog_frame_needs(frame, input))
            qog_lookup_read_listed(&strip->lookups[k],
                                   row_values[stages->lookups[k].row_value].whole, columns, count,
                                   qog_frame_room(frame, input));
}

/* The first of some rising columns that is not before `column`. */
static const int16_t *skip_to(const int16_t *from, const int16_t *end, int column) {
    while (from < end) {
        const int16_t *middle = from + (end - from) / 2;
        from = *middle < column ? middle + 1 : from;
        end = *middle < column ? end : middle;
    }
    return from;
}

int qog_strip_match(const qog_strip *strip, const qog_value *row_values, int first, int end,
                    const int16_t **columns) {
    int64_t count = 0;
    for (int k = 0; k < strip->stages->match_count; k++) {
        qog_meeting match = strip->stages->matches[k];
        const line *own = &strip->lines[match.column_value];
        const int16_t *starts = own->starts + key_of(own, row_values[match.row_value]);
        const int16_t *from = skip_to(own->sorted + starts[0], own->sorted + starts[1], first);
        int64_t more = skip_to(from, own->sorted + starts[1], end) - from;
        if (count + more > (end - first) / LISTED_COST)
            return -1;
        memcpy(strip->listed + count, from, (size_t)more * sizeof *from);
        count += more;
    }
    *columns = strip->listed;
    return (int)count;
}
