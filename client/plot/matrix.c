/* The matrix's square: its tiles, their values, and the lines between variables. */
#include "figure.h"

#include "font.h"

#include <math.h>

/* From this many pixels a tile has room for lines along its edges. */
enum { ROOMY_TILE = 8, VALUE_DIGITS = 3, VALUE_PADDING = 3 };
enum { RING_RADIUS = 7, LONELY_PIXELS = 2 * RING_RADIUS, MOST_RINGS = 100 };

static const qog_colour unused = {243, 243, 245}, grid = {228, 228, 232};

static double value_of(const qog_overview *overview, int64_t tile) {
    return overview->low[tile] + overview->high[tile];
}

static bool is_empty(const qog_overview *overview, int row, int column) {
    if (row < 0 || column < row || column >= overview->side)
        return true;
    int64_t tile = row * overview->side + column;
    return overview->low[tile] == 0 && overview->high[tile] == 0;
}

/* A tile with both signs is split, so that neither hides the other. */
static void draw_tile(qog_figure *figure, int row, int column) {
    int64_t place = row * figure->overview->side + column;
    double low = figure->overview->low[place], high = figure->overview->high[place];
    int size = figure->tile, x = figure->left + column * size, y = figure->top + row * size;
    if (size >= ROOMY_TILE)
        qog_canvas_fill(&figure->canvas, x, y, size, size, grid);
    size -= size >= ROOMY_TILE;
    qog_canvas_fill(&figure->canvas, x, y, size, size,
                    qog_palette_colour(&figure->palette, high > 0 ? high : low));
    if (low == 0 || high == 0)
        return;
    /* On the diagonal, where the linear terms are, there is room to spread into the tile below. */
    bool spreads = row == column && row + 1 < figure->overview->side;
    qog_canvas_fill(&figure->canvas, x, y + size - size / 2, size, size / 2 + (spreads ? size : 0),
                    qog_palette_colour(&figure->palette, low));
}

/* The largest size of text in which every value fits its cell, or 0. */
static int zoom_for_values(const qog_figure *figure) {
    const qog_overview *overview = figure->overview;
    int room = figure->tile - VALUE_PADDING, widest = QOG_GLYPH_HEIGHT;
    if (overview->span > 1)
        return 0;
    for (int64_t k = 0; k < overview->side * overview->side && widest <= room; k++) {
        int width = qog_text_width(qog_caption_number(value_of(overview, k), VALUE_DIGITS).text, 1);
        widest = width > widest ? width : widest;
    }
    return widest * QOG_TEXT_ZOOM <= room ? QOG_TEXT_ZOOM : widest <= room;
}

static void draw_value(qog_figure *figure, int row, int column, int zoom) {
    double value = value_of(figure->overview, row * figure->overview->side + column);
    if (value == 0)
        return;
    qog_caption caption = qog_caption_number(value, VALUE_DIGITS);
    bool dark = qog_palette_depth(&figure->palette, fabs(value)) > 0.55;
    int size = figure->tile;
    qog_canvas_text(&figure->canvas,
                    figure->left + column * size + (size - qog_text_width(caption.text, zoom)) / 2,
                    figure->top + row * size + size / 2, caption.text, zoom,
                    dark ? QOG_WHITE : QOG_INK);
}

/* Among small tiles a line would hide cells, so there it passes behind them. */
static void draw_line_pixel(qog_figure *figure, int x, int y) {
    bool roomy = figure->tile >= ROOMY_TILE;
    if (roomy || is_empty(figure->overview, y / figure->tile, x / figure->tile))
        qog_canvas_fill(&figure->canvas, figure->left + x, figure->top + y, 1, 1,
                        roomy ? QOG_INK : qog_colour_mix(QOG_SOFT_INK, QOG_WHITE, 0.3));
}

static void draw_boundaries(qog_figure *figure) {
    int last = -ROOMY_TILE;
    for (size_t k = 0; k < figure->info->variable_count; k++) {
        const qog_variable *variable = figure->info->variables[k];
        int at = qog_figure_offset(figure, variable->first_bit) - 1;
        if (at < 0 || at >= figure->edge || !variable->bit_count || at - last < ROOMY_TILE)
            continue;
        for (int along = 0; along < figure->edge; along++) {
            draw_line_pixel(figure, at, along);
            draw_line_pixel(figure, along, at);
        }
        last = at;
    }
}

static bool is_lonely(const qog_figure *figure, int row, int column) {
    if (is_empty(figure->overview, row, column))
        return false;
    int reach = LONELY_PIXELS / figure->tile;
    for (int down = -reach; down <= reach; down++)
        for (int across = -reach; across <= reach; across++)
            if ((down || across) && !is_empty(figure->overview, row + down, column + across))
                return false;
    return true;
}

static void draw_ring(qog_figure *figure, int row, int column) {
    int x = figure->left + column * figure->tile, y = figure->top + row * figure->tile;
    double middle = (figure->tile - 1) / 2.0;
    for (int down = -LONELY_PIXELS; down <= LONELY_PIXELS; down++) {
        for (int across = -LONELY_PIXELS; across <= LONELY_PIXELS; across++) {
            double ink = 1 - fabs(hypot(down - middle, across - middle) - RING_RADIUS);
            if (ink > 0)
                qog_canvas_tint(&figure->canvas, x + across, y + down, QOG_SOFT_INK, ink);
        }
    }
}

/* Rings draw the eye to dots that are far from all others, unless such dots are the rule. */
static void draw_rings(qog_figure *figure) {
    int side = (int)figure->overview->side, count = 0, lonely[MOST_RINGS + 1];
    for (int k = 0; k < side * side && count <= MOST_RINGS; k++)
        if (is_lonely(figure, k / side, k % side))
            lonely[count++] = k;
    for (int k = 0; k < count && count <= MOST_RINGS; k++)
        draw_ring(figure, lonely[k] / side, lonely[k] % side);
}

void qog_figure_draw_matrix(qog_figure *figure) {
    int side = (int)figure->overview->side, zoom = zoom_for_values(figure), edge = figure->edge;
    /* The frame stands off, so that cells at the edge do not merge with it. */
    qog_canvas_fill(&figure->canvas, figure->left - 3, figure->top - 3, edge + 6, edge + 6,
                    QOG_SOFT_INK);
    qog_canvas_fill(&figure->canvas, figure->left - 2, figure->top - 2, edge + 4, edge + 4,
                    QOG_WHITE);
    qog_canvas_fill(&figure->canvas, figure->left, figure->top, edge, edge, unused);
    for (int row = 0; row < side; row++) {
        for (int column = row; column < side; column++) {
            draw_tile(figure, row, column);
            if (zoom)
                draw_value(figure, row, column, zoom);
        }
    }
    draw_boundaries(figure);
    if (figure->tile <= QOG_FINE_TILE)
        draw_rings(figure);
}
