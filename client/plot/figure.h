/* A plot that is being drawn, and its parts. Places are in pixels from the top left. */
#ifndef QOG_PLOT_FIGURE_H
#define QOG_PLOT_FIGURE_H

#include "palette.h"

#define QOG_INK ((qog_colour){34, 34, 40})
#define QOG_SOFT_INK ((qog_colour){104, 106, 116})

enum {
    QOG_TEXT_ZOOM = 2,
    QOG_TEXT_LINE = 24,
    QOG_TICK = 5,
    QOG_FINE_TILE = 3,  /* up to this many pixels, a tile is easily missed */
    QOG_NAME_LINES = 2, /* for variables' names, above the matrix */
    QOG_BAR_WIDTH = 20
};

typedef struct qog_figure {
    qog_canvas canvas;
    qog_palette palette;
    const qog_overview *overview;
    const qog_model_info *info;
    int left, top, edge; /* the matrix's square */
    int tile;            /* along a tile's edge */
} qog_figure;

/* From the matrix's corner to where a bit's row, or its column, starts. */
static inline int qog_figure_offset(const qog_figure *figure, int64_t bit) {
    return (int)(bit * figure->tile / figure->overview->span);
}

/* matrix.c */
void qog_figure_draw_matrix(qog_figure *figure);

/* margins.c */
void qog_figure_draw_ticks(qog_figure *figure);
void qog_figure_draw_variables(qog_figure *figure);
void qog_figure_draw_bar(qog_figure *figure, int left, int height);

#endif
