/* The variables and lines of an LP file. A range becomes two lines, and each side of a soft
 * inequality gets a variable that takes up its violation. */
#ifndef QOG_FORMATS_LP_OUTLINE_H
#define QOG_FORMATS_LP_OUTLINE_H

#include "arena.h"
#include "term_stream.h"

typedef struct qog_lp_line {
    const qog_algebra_row *row;
    int comparison; /* the terms are at most (-1), equal to (0) or at least (1) the bound */
    int64_t excess; /* a variable, or -1 */
} qog_lp_line;

typedef struct qog_lp_outline {
    qog_labels variable_names; /* the model's variables come first */
    int64_t *low, *high;
    int64_t line_count;
    qog_lp_line *lines;
    qog_labels row_names; /* the objective's, then the lines' */
    qog_arena arena;
} qog_lp_outline;

/* It points into the algebra. Free it even if this fails. */
qog_status qog_lp_outline_make(const qog_algebra *algebra, qog_term_stream *stream,
                               qog_lp_outline *outline);
void qog_lp_outline_free(qog_lp_outline *outline);

static inline long double qog_lp_line_bound(const qog_lp_line *line) {
    return qog_amount_value(line->comparison < 0 ? line->row->high : line->row->low);
}

#endif
