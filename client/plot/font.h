/* A small font for printable ASCII. */
#ifndef QOG_PLOT_FONT_H
#define QOG_PLOT_FONT_H

#include <stdbool.h>

/* Capitals and digits take the top rows, and the rest is for descenders. */
enum { QOG_GLYPH_WIDTH = 5, QOG_GLYPH_HEIGHT = 9, QOG_CAPITAL_HEIGHT = 7 };

/* False outside the glyph, and for a character that the font lacks. */
bool qog_font_has_ink(char c, int x, int y);

#endif
