/* Looking at a matrix of any size: its overview as numbers, or as a picture. */
#ifndef QOG_PLOT_H
#define QOG_PLOT_H

#include <qog/model.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QOG_MAX_OVERVIEW_SIDE 4096

/* The upper triangle, with the linear terms on its diagonal, cut into square tiles. Cell (i, j) is
 * in the tile at (i / span) * side + j / span. Tiles below the diagonal hold zeros. */
typedef struct qog_overview {
    int64_t bits;
    int64_t span;       /* the fewest cells along a tile's edge that keep `side` within the limit */
    int64_t side;       /* tiles along the matrix's edge */
    int64_t nonzeros;   /* cells, in the whole triangle */
    const double *low;  /* each tile's most negative cell, or 0 if it has none */
    const double *high; /* its most positive cell, or 0 */
} qog_overview;

/* Zero it, then set `size` to its sizeof. */
typedef struct qog_overview_options {
    size_t size;
    int64_t side; /* the most tiles along an edge; 0 for 512 */
} qog_overview_options;

/* The server reduces the matrix on its device, from a view that it has or else builds. `options`
 * may be NULL. Free the answer with qog_free. */
QOG_API qog_status qog_model_overview(qog_model *model, const qog_overview_options *options,
                                      qog_overview **overview);

/* Zero it, then set `size` to its sizeof. */
typedef struct qog_plot_options {
    size_t size;
    const char *path; /* NULL or "-": standard output */
    int64_t pixels;   /* the most along the matrix's edge, from 64 to 4096; 0 for 1024 */
} qog_plot_options;

/* Draws the matrix as a PNG. A file is replaced only once the new one is complete. */
QOG_API qog_status qog_model_plot(qog_model *model, const qog_plot_options *options);

#ifdef __cplusplus
}
#endif

#endif
