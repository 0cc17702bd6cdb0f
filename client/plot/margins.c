/* What surrounds the matrix: its ticks, the variables' names, and the colour bar. */
#include "figure.h"

#include "fail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAME = 3, GAP = 6, NAME_CHARACTERS = 24, ZERO_BAND = 44, MOST_LABELS = 64, BAR_DIGITS = 4 };

static const int round_numbers[] = {1, 2, 5};

/* The least of 1, 2, 5, 10, 20... times a power of ten that reaches `least`. */
static double round_step(double least) {
    double power = pow(10, floor(log10(least)));
    for (size_t k = 0; k < QOG_COUNT(round_numbers); k++)
        if (round_numbers[k] * power >= least)
            return round_numbers[k] * power;
    return 10 * power;
}

/* The bits in a row of the first variable, if that is a grid and most of the matrix; else 1. */
static double block_of(const qog_model_info *info) {
    const qog_variable *first = info->variable_count ? info->variables[0] : NULL;
    if (!first || first->array->rank < 2 || first->bit_count * 2 <= info->bits)
        return 1;
    double elements = 1;
    for (int axis = 0; axis < first->array->rank; axis++)
        elements *= (double)first->array->shape[axis];
    int64_t rows = first->array->shape[0];
    return elements == (double)first->bit_count && rows > 2 ? elements / (double)rows : 1;
}

void qog_figure_draw_ticks(qog_figure *figure) {
    const qog_overview *overview = figure->overview;
    qog_canvas *canvas = &figure->canvas;
    int widest = qog_text_width(qog_caption_number((double)overview->bits, 10).text, QOG_TEXT_ZOOM);
    double apart = fmax(widest + QOG_TEXT_LINE, 48) * (double)overview->span / figure->tile;
    double block = apart > 1 ? block_of(figure->info) : 1;
    int64_t step = llround(block * round_step(fmax(apart / block, 1)));
    int left = figure->left - FRAME - QOG_TICK, bottom = figure->top + figure->edge + FRAME;
    for (int64_t bit = 0; bit < overview->bits; bit += step) {
        int at = (qog_figure_offset(figure, bit) + qog_figure_offset(figure, bit + 1)) / 2;
        qog_caption label = qog_caption_number((double)bit, 10);
        int width = qog_text_width(label.text, QOG_TEXT_ZOOM);
        qog_canvas_fill(canvas, left, figure->top + at, QOG_TICK, 1, QOG_SOFT_INK);
        qog_canvas_text(canvas, left - GAP - width, figure->top + at, label.text, QOG_TEXT_ZOOM,
                        QOG_SOFT_INK);
        qog_canvas_fill(canvas, figure->left + at, bottom, 1, QOG_TICK, QOG_SOFT_INK);
        qog_canvas_text(canvas, figure->left + at - width / 2,
                        bottom + QOG_TICK + QOG_TEXT_LINE / 2, label.text, QOG_TEXT_ZOOM,
                        QOG_SOFT_INK);
    }
}

static qog_caption name_of(const qog_variable *variable) {
    char text[2 * sizeof(qog_caption)];
    int length = snprintf(text, sizeof text, "%s",
                          qog_caption_spell(variable->array->name, NAME_CHARACTERS).text);
    for (int axis = 0; axis < variable->array->rank && length < 2 * NAME_CHARACTERS; axis++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%lld%s",
                           axis ? "," : "[", (long long)variable->array->shape[axis],
                           axis + 1 == variable->array->rank ? "]" : "");
    return qog_caption_spell(text, 2 * NAME_CHARACTERS);
}

/* Each has a bracket over its columns, and its name on the lowest line that has room, if any. */
void qog_figure_draw_variables(qog_figure *figure) {
    qog_canvas *canvas = &figure->canvas;
    int taken[QOG_NAME_LINES] = {0}, y = figure->top - FRAME - 2 * QOG_TICK;
    for (size_t k = 0; k < figure->info->variable_count; k++) {
        const qog_variable *variable = figure->info->variables[k];
        if (!variable->bit_count)
            continue;
        int first = figure->left + qog_figure_offset(figure, variable->first_bit);
        int end =
            figure->left + qog_figure_offset(figure, variable->first_bit + variable->bit_count);
        int width = end - first > 2 * GAP ? end - first - GAP / 2 : (int)fmax(end - first - 1, 1);
        qog_canvas_fill(canvas, first, y, width, 1, QOG_INK);
        qog_canvas_fill(canvas, first, y, 1, QOG_TICK + 1, QOG_INK);
        qog_canvas_fill(canvas, first + width - 1, y, 1, QOG_TICK + 1, QOG_INK);
        qog_caption name = name_of(variable);
        int length = qog_text_width(name.text, QOG_TEXT_ZOOM), middle = first + width / 2;
        int left = (int)fmax(GAP, fmin(middle - length / 2.0, canvas->width - GAP - length));
        int line = 0;
        while (line < QOG_NAME_LINES && left < taken[line])
            line++;
        if (line == QOG_NAME_LINES)
            continue;
        qog_canvas_text(canvas, left, y - GAP / 2 - QOG_TEXT_LINE / 2 - line * QOG_TEXT_LINE,
                        name.text, QOG_TEXT_ZOOM, QOG_INK);
        if (line && middle >= taken[0] - 2 * GAP) {
            qog_canvas_fill(canvas, middle, y - line * QOG_TEXT_LINE, 1, line * QOG_TEXT_LINE,
                            QOG_SOFT_INK);
            taken[0] = middle + GAP;
        }
        taken[line] = left + length + 2 * GAP;
    }
}

/* Each sign has an arm, which ends at its extreme value. Zero has a band between them. */
typedef struct bar {
    qog_figure *figure;
    int left, zero; /* the middle of that band */
    double arm;     /* pixels for the whole range of depths */
    int labels[MOST_LABELS], label_count;
} bar;

static int height_of(const bar *b, double value) {
    if (value == 0)
        return b->zero;
    double depth = qog_palette_depth(&b->figure->palette, fabs(value));
    int distance = ZERO_BAND / 2 + (int)lround(depth * b->arm);
    return value < 0 ? b->zero + distance : b->zero - distance;
}

/* Leaves out a label that would crowd an earlier one. */
static void label_value(bar *b, double value, int room) {
    const qog_palette *palette = &b->figure->palette;
    if (value < palette->low || value > palette->high || b->label_count == MOST_LABELS)
        return;
    int y = height_of(b, value), x = b->left + QOG_BAR_WIDTH + 1;
    for (int k = 0; k < b->label_count; k++)
        if (abs(b->labels[k] - y) < room)
            return;
    b->labels[b->label_count++] = y;
    qog_canvas_fill(&b->figure->canvas, x, y, QOG_TICK, 1, QOG_SOFT_INK);
    qog_canvas_text(&b->figure->canvas, x + QOG_TICK + GAP, y,
                    qog_caption_number(value, BAR_DIGITS).text, QOG_TEXT_ZOOM, QOG_INK);
}

static void label_size(bar *b, double size, int room) {
    if (qog_palette_shows(&b->figure->palette, size)) {
        label_value(b, size, room);
        label_value(b, -size, room);
    }
}

static void label_bar(bar *b) {
    const qog_palette *palette = &b->figure->palette;
    label_value(b, 0, 1);
    label_value(b, palette->high, 1);
    label_value(b, palette->low, 1);
    if (!palette->logarithmic) {
        double step = palette->most > 0 ? round_step(palette->most / 5) : 0;
        for (int k = 1; k <= 5; k++)
            label_size(b, k * step, QOG_TEXT_LINE);
        return;
    }
    label_size(b, palette->least, 1);
    int first = (int)floor(log10(palette->least)), last = (int)log10(palette->most);
    for (size_t k = 0; k < QOG_COUNT(round_numbers); k++)
        for (int power = first; power <= last; power++)
            label_size(b, round_numbers[k] * pow(10, power), (k ? 3 : 2) * QOG_TEXT_LINE / 2);
}

void qog_figure_draw_bar(qog_figure *figure, int left, int height) {
    const qog_palette *palette = &figure->palette;
    double above = palette->high > 0 ? qog_palette_depth(palette, palette->high) : 0;
    double below = palette->low < 0 ? qog_palette_depth(palette, -palette->low) : 0;
    bar b = {.figure = figure, .left = left, .arm = (height - ZERO_BAND) / fmax(above + below, 1)};
    b.zero = figure->top + ZERO_BAND / 2 + (int)lround(above * b.arm);
    int top = palette->high > 0 ? height_of(&b, palette->high) - FRAME : b.zero - ZERO_BAND / 4;
    int bottom = palette->low < 0 ? height_of(&b, palette->low) + FRAME : b.zero + ZERO_BAND / 4;
    qog_canvas_fill(&figure->canvas, left - 1, top - 1, QOG_BAR_WIDTH + 2, bottom - top + 3,
                    QOG_SOFT_INK);
    for (int y = top; y <= bottom; y++) {
        double depth = fmin(1, fmax(0, (abs(y - b.zero) - ZERO_BAND / 2.0) / b.arm));
        qog_canvas_fill(&figure->canvas, left, y, QOG_BAR_WIDTH, 1,
                        abs(y - b.zero) <= ZERO_BAND / 4
                            ? QOG_WHITE
                            : qog_palette_shade(palette, y > b.zero, depth));
    }
    label_bar(&b);
}
