/* A picture in memory: rectangles and text, then a PNG. */
#include "canvas.h"

#include "fail.h"
#include "font.h"
#include "formats/output.h"
#include "utf8.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(qog_colour) == 3, "libpng reads the pixels as they are");

enum { ADVANCE = QOG_GLYPH_WIDTH + 1 };

static uint8_t mix(uint8_t from, uint8_t to, double share) {
    return (uint8_t)lround(from + (to - from) * share);
}

qog_colour qog_colour_mix(qog_colour from, qog_colour to, double share) {
    return (qog_colour){mix(from.red, to.red, share), mix(from.green, to.green, share),
                        mix(from.blue, to.blue, share)};
}

qog_status qog_canvas_create(int width, int height, qog_canvas *canvas) {
    size_t bytes = (size_t)width * (size_t)height * sizeof(qog_colour);
    *canvas = (qog_canvas){width, height, malloc(bytes)};
    if (!canvas->pixels)
        return QOG_NO_MEMORY();
    memset(canvas->pixels, 255, bytes);
    return QOG_OK;
}

void qog_canvas_fill(qog_canvas *canvas, int x, int y, int width, int height, qog_colour colour) {
    for (int row = y < 0 ? 0 : y; row < y + height && row < canvas->height; row++)
        for (int column = x < 0 ? 0 : x; column < x + width && column < canvas->width; column++)
            canvas->pixels[row * canvas->width + column] = colour;
}

void qog_canvas_tint(qog_canvas *canvas, int x, int y, qog_colour colour, double share) {
    if (x < 0 || x >= canvas->width || y < 0 || y >= canvas->height)
        return;
    qog_colour *pixel = &canvas->pixels[y * canvas->width + x];
    *pixel = qog_colour_mix(*pixel, colour, share);
}

qog_caption qog_caption_spell(const char *text, int most) {
    qog_caption caption = {""};
    int room = (int)sizeof caption.text - 16, length = 0;
    most = most < 3 ? 3 : most > room ? room : most;
    while (*text && length <= most) {
        uint32_t code;
        size_t bytes = qog_utf8_decode(text, &code);
        char *next = caption.text + length;
        length += !bytes                       ? snprintf(next, 12, "\\x%02x", (uint8_t)*text)
                  : code >= ' ' && code <= '~' ? snprintf(next, 12, "%c", *text)
                  : code <= 0xffff             ? snprintf(next, 12, "\\u%04x", code)
                                               : snprintf(next, 12, "\\U%08x", code);
        text += bytes ? bytes : 1;
    }
    if (length > most)
        memcpy(caption.text + most - 3, "...", sizeof "...");
    return caption;
}

qog_caption qog_caption_number(double value, int digits) {
    qog_caption caption = {""};
    char printed[64];
    if (fabs(value) < 1e7 && (value == trunc(value) || fabs(value) >= pow(10, digits)))
        snprintf(printed, sizeof printed, "%.0f", value);
    else
        snprintf(printed, sizeof printed, "%.*g", digits, value);
    /* The point is the same in every locale, and 1e+09 becomes 1e9. */
    char *next = caption.text;
    bool padding = false;
    for (const char *c = printed; *c; c++) {
        if (!strchr("0123456789e+-", *c)) {
            if (next == caption.text || next[-1] != '.')
                *next++ = '.';
        } else if (*c != '+' && !(padding && *c == '0')) {
            *next++ = *c;
        }
        padding = *c == 'e' || (padding && strchr("+-0", *c));
    }
    return caption;
}

int qog_text_width(const char *text, int zoom) {
    return *text ? ((int)strlen(text) * ADVANCE - 1) * zoom : 0;
}

/* An enlarged glyph's stair steps are filled in, so that its slopes look smooth. */
static double ink_at(char c, int x, int y, int zoom) {
    int across = x / zoom, down = y / zoom;
    if (qog_font_has_ink(c, across, down))
        return 1;
    double dx = (x % zoom + 0.5) / zoom - 0.5, dy = (y % zoom + 0.5) / zoom - 0.5;
    int beside = across + (dx < 0 ? -1 : 1), beyond = down + (dy < 0 ? -1 : 1);
    bool in_step = qog_font_has_ink(c, beside, down) && qog_font_has_ink(c, across, beyond) &&
                   !qog_font_has_ink(c, beside, beyond);
    return in_step ? fmin(1, 1.5 * (fabs(dx) + fabs(dy))) : 0;
}

void qog_canvas_text(qog_canvas *canvas, int left, int middle, const char *text, int zoom,
                     qog_colour colour) {
    int top = middle - QOG_CAPITAL_HEIGHT * zoom / 2;
    for (; *text; text++, left += ADVANCE * zoom)
        for (int y = 0; y < QOG_GLYPH_HEIGHT * zoom; y++)
            for (int x = 0; x < QOG_GLYPH_WIDTH * zoom; x++)
                qog_canvas_tint(canvas, left + x, top + y, colour, ink_at(*text, x, y, zoom));
}

qog_status qog_canvas_check_path(const char *path) {
    if ((!path || strcmp(path, "-") == 0) && isatty(STDOUT_FILENO))
        return QOG_FAIL(QOG_INVALID, "a terminal cannot show a PNG; name a file, or use a pipe");
    const char *ending = path ? strrchr(path, '.') : NULL;
    if (ending && !strchr(ending, '/') && strcasecmp(ending, ".png") != 0)
        return QOG_FAIL(QOG_INVALID, "a plot is a PNG, but the file's name ends in %s; use .png",
                        ending);
    return QOG_OK;
}

qog_status qog_canvas_write(const qog_canvas *canvas, const char *path) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image); /* NOLINT(*-widening-*) */
    void *bytes = malloc(size);
    if (!bytes)
        return QOG_NO_MEMORY();
    if (!png_image_write_to_memory(&image, bytes, &size, 0, canvas->pixels, 0, NULL)) {
        free(bytes);
        return QOG_FAIL(QOG_FAILED, "libpng cannot encode the picture (%s); try a smaller one",
                        image.message);
    }
    qog_output output;
    qog_status status = qog_output_open(&output, path, NULL);
    if (status == QOG_OK)
        qog_output_bytes(&output, bytes, size);
    free(bytes);
    return qog_output_close(&output, status);
}
