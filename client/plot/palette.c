/* From a cell's value to its colour. */
#include "palette.h"

#include <math.h>
#include <string.h>

enum { LINEAR_RATIO = 10, GAP_OCTAVES = 2, LEAST_EXPONENT = -1074 };

/* The two hues stay apart under every common colour blindness, and each darkens steadily. Even the
 * palest shade stands out from white. */
static const qog_colour ramps[2][3] = {{{253, 208, 140}, {232, 119, 24}, {122, 36, 4}},
                                       {{166, 208, 238}, {58, 140, 214}, {8, 52, 156}}};

static int octave_of(double size) {
    return ilogb(size) - LEAST_EXPONENT;
}

static void take(qog_palette *palette, double value) {
    double size = fabs(value);
    if (size == 0 || !isfinite(size))
        return;
    palette->low = fmin(palette->low, value);
    palette->high = fmax(palette->high, value);
    palette->least = palette->most > 0 ? fmin(palette->least, size) : size;
    palette->most = fmax(palette->most, size);
    palette->used[octave_of(size)] = true;
}

void qog_palette_fit(qog_palette *palette, const qog_overview *overview, bool fine) {
    memset(palette, 0, sizeof *palette);
    palette->palest = fine ? 0.2 : 0;
    for (int64_t k = 0; k < overview->side * overview->side; k++) {
        take(palette, overview->low[k]);
        take(palette, overview->high[k]);
    }
    palette->logarithmic = palette->most / LINEAR_RATIO > palette->least;
    for (int first = 0, end = 0; first < QOG_OCTAVES; first = end) {
        while (end < QOG_OCTAVES && palette->used[end] == palette->used[first])
            end++;
        double width = palette->used[first] ? 1 : fmin(1, (double)GAP_OCTAVES / (end - first));
        for (int octave = first; octave < end; octave++)
            palette->start[octave + 1] = palette->start[octave] + width;
    }
}

static double place_of(const qog_palette *palette, double size) {
    const double *start = &palette->start[octave_of(size)];
    return start[0] + (start[1] - start[0]) * log2(scalbn(size, -ilogb(size)));
}

double qog_palette_depth(const qog_palette *palette, double size) {
    size = fmin(size, palette->most);
    if (!palette->logarithmic)
        return size / palette->most;
    double first = place_of(palette, palette->least);
    return (place_of(palette, size) - first) / (place_of(palette, palette->most) - first);
}

bool qog_palette_shows(const qog_palette *palette, double size) {
    if (!(size > 0 && size <= palette->most))
        return false;
    const double *start = &palette->start[octave_of(size)];
    return !palette->logarithmic || (size >= palette->least && start[1] - start[0] > 0.99);
}

qog_colour qog_palette_shade(const qog_palette *palette, bool negative, double depth) {
    const qog_colour *ramp = ramps[negative];
    depth = palette->palest + (1 - palette->palest) * depth;
    return depth < 0.5 ? qog_colour_mix(ramp[0], ramp[1], 2 * depth)
                       : qog_colour_mix(ramp[1], ramp[2], 2 * depth - 1);
}

qog_colour qog_palette_colour(const qog_palette *palette, double value) {
    if (value == 0 || !isfinite(value))
        return QOG_WHITE;
    return qog_palette_shade(palette, value < 0, qog_palette_depth(palette, fabs(value)));
}
