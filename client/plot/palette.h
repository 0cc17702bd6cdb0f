/* From a cell's value to its colour: blue below zero, white at zero, orange above.
 *
 * Depth of colour follows size. Where sizes differ widely it follows their logarithm, and a range
 * of sizes that no cell has is squeezed, so that a huge penalty leaves shades for the objective. */
#ifndef QOG_PLOT_PALETTE_H
#define QOG_PLOT_PALETTE_H

#include "canvas.h"

#include <qog/plot.h>

enum { QOG_OCTAVES = 2100 }; /* from the least double to the greatest */

typedef struct qog_palette {
    double low, high;   /* the extreme values, or 0 */
    double least, most; /* the extreme sizes other than 0; both 0 for a matrix of zeros */
    bool logarithmic;
    double palest; /* how far along each hue the scale starts, from 0 to 1 */
    bool used[QOG_OCTAVES];
    double start[QOG_OCTAVES + 1]; /* of each octave, along the scale */
} qog_palette;

/* `fine` is for dots so small that pale shades would be lost. */
void qog_palette_fit(qog_palette *palette, const qog_overview *overview, bool fine);

/* From 0 to 1, for a size above 0. */
double qog_palette_depth(const qog_palette *palette, double size);

/* Whether the size is on a stretch of the scale that is not squeezed. */
bool qog_palette_shows(const qog_palette *palette, double size);

qog_colour qog_palette_shade(const qog_palette *palette, bool negative, double depth);
qog_colour qog_palette_colour(const qog_palette *palette, double value);

#endif
