/* The variables and lines of an LP file. */
#include "lp_outline.h"

#include "fail.h"
#include "names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct maker {
    qog_lp_outline *outline;
    qog_term_stream *stream;
    const char **variable_names, **row_names;
} maker;

/* NULL when memory runs out. */
static const char *with_suffix(maker *m, const char *name, const char *suffix) {
    size_t size = strlen(name) + strlen(suffix) + 1;
    char *joined = qog_arena_allocate(&m->outline->arena, size, 1);
    if (joined)
        snprintf(joined, size, "%s%s", name, suffix);
    return joined;
}

/* How far the line's terms can lie past its bound, or NaN unless all is whole. */
static long double find_excess(maker *m, const qog_lp_line *line) {
    const int64_t *low = m->outline->low, *high = m->outline->high;
    long double bound = qog_lp_line_bound(line), excess = 0;
    qog_term_stream_seek(m->stream, line->row->part, line->row->instance);
    for (const qog_algebra_term *term; (term = qog_term_stream_next(m->stream));) {
        long double value = qog_amount_value(term->value), most = -INFINITY;
        if (term->first < 0) {
            bound -= value;
            continue;
        }
        for (int corner = 0; corner < 4; corner++) {
            long double x = (corner & 1 ? high : low)[term->first];
            if (term->second >= 0)
                x *= (corner & 2 ? high : low)[term->second];
            most = fmaxl(most, -line->comparison * value * x);
        }
        excess += value == floorl(value) ? most : NAN;
    }
    return bound == floorl(bound) ? excess + line->comparison * bound : NAN;
}

static qog_status add_excess(maker *m, qog_lp_line *line, const char *name) {
    qog_lp_outline *outline = m->outline;
    long double excess = find_excess(m, line);
    QOG_TRY(m->stream->status);
    if (!(excess < 0x1p62L))
        return QOG_FAIL(QOG_LIMIT,
                        "constraint '%.*s' is a soft inequality whose numbers are not whole, which "
                        "the lp format cannot hold; scale it, or export the matrix instead, as "
                        "with --to bqm",
                        QOG_LABEL(name));
    if (excess <= 0)
        return QOG_OK;
    line->excess = outline->variable_names.count++;
    outline->high[line->excess] = (int64_t)excess;
    m->variable_names[line->excess] = with_suffix(m, name, ".excess");
    return m->variable_names[line->excess] ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status add_line(maker *m, const qog_algebra_row *row, int comparison, const char *name) {
    qog_lp_outline *outline = m->outline;
    if (!name)
        return QOG_NO_MEMORY();
    qog_lp_line *line = &outline->lines[outline->line_count++];
    *line = (qog_lp_line){row, comparison, -1};
    m->row_names[outline->row_names.count++] = name;
    return row->soft ? add_excess(m, line, name) : QOG_OK;
}

static qog_status add_lines(maker *m, const qog_algebra_row *row, const char *name) {
    if (!row->has_low || !row->has_high)
        return add_line(m, row, row->has_low ? 1 : -1, name);
    if (!row->soft && qog_amount_value(row->low) == qog_amount_value(row->high))
        return add_line(m, row, 0, name);
    QOG_TRY(add_line(m, row, 1, with_suffix(m, name, ".low")));
    return add_line(m, row, -1, with_suffix(m, name, ".high"));
}

qog_status qog_lp_outline_make(const qog_algebra *algebra, qog_term_stream *stream,
                               qog_lp_outline *outline) {
    size_t declared = (size_t)algebra->variable_names->count, variables = declared + 1, lines = 1;
    for (int64_t r = 0; r < algebra->row_names->count; r++) {
        const qog_algebra_row *row = &algebra->rows[r];
        size_t sides = row->has_low && row->has_high ? 2 : 1;
        lines += sides;
        variables += row->soft ? sides : 0;
    }
    *outline = (qog_lp_outline){0};
    qog_arena *arena = &outline->arena;
    maker m = {outline, stream, qog_arena_allocate(arena, variables, sizeof *m.variable_names),
               qog_arena_allocate(arena, lines, sizeof *m.row_names)};
    outline->low = qog_arena_allocate(arena, variables, sizeof *outline->low);
    outline->high = qog_arena_allocate(arena, variables, sizeof *outline->high);
    outline->lines = qog_arena_allocate(arena, lines, sizeof *outline->lines);
    if (!m.variable_names || !m.row_names || !outline->low || !outline->high || !outline->lines)
        return QOG_NO_MEMORY();
    for (size_t k = 0; k < declared; k++) {
        m.variable_names[k] = algebra->variable_names->names[k];
        outline->low[k] = algebra->low[k];
        outline->high[k] = algebra->high[k];
    }
    m.row_names[0] = "obj";
    outline->variable_names = (qog_labels){(int64_t)declared, m.variable_names};
    outline->row_names = (qog_labels){1, m.row_names};
    for (int64_t r = 0; r < algebra->row_names->count; r++)
        QOG_TRY(add_lines(&m, &algebra->rows[r], algebra->row_names->names[r]));
    return QOG_OK;
}

void qog_lp_outline_free(qog_lp_outline *outline) {
    qog_arena_free(&outline->arena);
}
