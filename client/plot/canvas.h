/* A picture in memory: rectangles and text, then a PNG. What falls outside it is cut off. */
#ifndef QOG_PLOT_CANVAS_H
#define QOG_PLOT_CANVAS_H

#include <qog/types.h>

typedef struct qog_colour {
    uint8_t red, green, blue;
} qog_colour;

#define QOG_WHITE ((qog_colour){255, 255, 255})

/* `share` is from 0, for `from`, to 1. */
qog_colour qog_colour_mix(qog_colour from, qog_colour to, double share);

typedef struct qog_canvas {
    int width, height;
    qog_colour *pixels; /* row by row; the caller frees them */
} qog_canvas;

/* All white. */
qog_status qog_canvas_create(int width, int height, qog_canvas *canvas);

void qog_canvas_fill(qog_canvas *canvas, int x, int y, int width, int height, qog_colour colour);

/* Mixes that share of the colour into one pixel. */
void qog_canvas_tint(qog_canvas *canvas, int x, int y, qog_colour colour, double share);

/* Text in the font's own characters. */
typedef struct qog_caption {
    char text[160];
} qog_caption;

/* Spells what the font lacks, as in \u00e9, and cuts text of over `most` characters with "...". */
qog_caption qog_caption_spell(const char *text, int most);

/* Every digit of a whole number below ten million, and else `digits` significant ones. */
qog_caption qog_caption_number(double value, int digits);

/* `zoom` is the pixels in each dot of the font. */
int qog_text_width(const char *text, int zoom);

/* `middle` is the height of the middle of a capital. */
void qog_canvas_text(qog_canvas *canvas, int left, int middle, const char *text, int zoom,
                     qog_colour colour);

/* Fails for a name that promises something other than a PNG, and for a terminal. */
qog_status qog_canvas_check_path(const char *path);

/* `path` is as for qog_output_open. */
qog_status qog_canvas_write(const qog_canvas *canvas, const char *path);

#endif
