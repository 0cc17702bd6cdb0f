/* What a program takes from the column alone, for a strip of neighbouring columns. */
#include "strip.h"

#include "sort.h"

#include <stdlib.h>

enum { CACHE_BYTES = 384 << 10, WIDEST = 1 << 14 };

/* A listed cell costs about as much as LISTED_COST in a row, and starting a run as RUN_COST loads.
 */
enum { LISTED_COST = 6, RUN_COST = 12 };

typedef struct line {
    qog_value *values;
    int16_t *runs; /* see qog_lanes */
    bool has_runs;

    /* If it is matched: the columns in order of the low bits of their values, and where those with
     * each such `key` start. */
    int16_t *sorted, *starts;
    int keys;
} line;

struct qog_strip {
    const qog_stages *stages;
    qog_frame *frame;
    line *lines; /* one for each of the column's values */
    int16_t *listed;
};

int qog_strip_width(const qog_stages *stages) {
    int64_t bytes = qog_most(stages->column_count, 1) * (int64_t)sizeof(qog_value);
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
        qog_arena_allocate(arena, (size_t)width / LISTED_COST, sizeof *strip.listed)};
    bool made = strip.frame && strip.lines && strip.listed;
    for (int k = 0; made && k < stages->column_count; k++) {
        line *own = &strip.lines[k];
        bool offsets = stages->offsets[stages->column_values[k]];
        own->values = qog_lanes_allocate(arena, width);
        own->runs = offsets ? qog_arena_allocate(arena, (size_t)width, sizeof *own->runs) : NULL;
        made = own->values && (own->runs || !offsets);
    }
    for (int k = 0; made && k < stages->match_count; k++) {
        int value = stages->matches[k].column_value;
        qog_expr bounds = stages->columns.steps.items[stages->column_values[value]].expr;
        made = strip.lines[value].keys || make_sortable(arena, &strip.lines[value], bounds, width);
    }
    return made ? qog_arena_copy(arena, &strip, 1, sizeof strip) : NULL;
}

static void find_runs(line *own, int count) {
    int run = own->runs[count - 1] = 1, runs = 0;
    for (int k = count - 2; k >= 0; k--) {
        int64_t rise = own->values[k + 1].whole - own->values[k].whole;
        run = rise == 1 ? (run > 0 ? run + 1 : 2) : rise == 0 ? (run < 0 ? run - 1 : -2) : 1;
        own->runs[k] = (int16_t)run;
    }
    for (int k = 0; k < count; k += abs(own->runs[k]))
        runs++;
    own->has_runs = runs <= count / RUN_COST;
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
    for (line *own = strip->lines; own < strip->lines + stages->column_count; own++) {
        if (own->runs)
            find_runs(own, count);
        if (own->keys)
            sort_columns(own, count);
    }
    return true;
}

void qog_strip_give(const qog_strip *strip, qog_frame *frame, int first) {
    for (int k = 0; k < strip->stages->column_count; k++) {
        const line *own = &strip->lines[k];
        qog_frame_give(
            frame, strip->stages->row_count + k,
            (qog_lanes){own->values + first, .runs = own->has_runs ? own->runs + first : NULL});
    }
}

void qog_strip_give_listed(const qog_strip *strip, qog_frame *frame, const int16_t *columns,
                           int count) {
    for (int k = 0; k < strip->stages->column_count; k++) {
        const qog_value *values = strip->lines[k].values;
        qog_value *room = qog_frame_room(frame, strip->stages->row_count + k);
        for (int lane = 0; lane < count; lane++)
            room[lane] = values[columns[lane]];
    }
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
        qog_match match = strip->stages->matches[k];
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
