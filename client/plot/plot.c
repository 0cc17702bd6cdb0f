/* A model's plot: choosing its sizes, and putting its parts together. */
#include "figure.h"

#include "fail.h"
#include "sized.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_PIXELS = 1024, LEAST_PIXELS = 64, LARGEST_TILE = 96 };
enum { MARGIN = 24, TITLE_ZOOM = 3, HEADING = 96, BAR_ROOM = 176, LEAST_BAR = 240 };

static qog_status check_options(qog_plot_options *options) {
    options->pixels = options->pixels ? options->pixels : USUAL_PIXELS;
    if (options->pixels < LEAST_PIXELS || options->pixels > QOG_MAX_OVERVIEW_SIDE)
        return QOG_FAIL(QOG_INVALID, "a plot cannot be %lld pixels wide; ask for %d to %d",
                        (long long)options->pixels, LEAST_PIXELS, QOG_MAX_OVERVIEW_SIDE);
    return qog_canvas_check_path(options->path);
}

/* The lines under the title. */
typedef struct notes {
    char lines[2][sizeof(qog_caption) * 2];
} notes;

static notes notes_of(const qog_figure *figure) {
    const qog_overview *overview = figure->overview;
    long long bits = overview->bits, nonzeros = overview->nonzeros, span = overview->span;
    double cells = fmax(1, (double)bits * (double)(bits + 1) / 2);
    notes made = {{""}};
    snprintf(made.lines[0], sizeof made.lines[0], "%lld bit%s, %lld non-zero cell%s (%s%%)%s%s",
             bits, bits == 1 ? "" : "s", nonzeros, nonzeros == 1 ? "" : "s",
             qog_caption_number(100 * (double)nonzeros / cells, 3).text,
             figure->info->sense == QOG_MAXIMIZE ? ", objective negated" : "",
             figure->palette.logarithmic ? ", log colours" : "");
    if (span > 1)
        snprintf(made.lines[1], sizeof made.lines[1],
                 "Each dot shows the extremes of %lld x %lld cells", span, span);
    return made;
}

static void draw_heading(qog_figure *figure, const qog_model_summary *summary, const notes *under) {
    char title[2 * sizeof(qog_caption)] = "private model";
    int most = (figure->canvas.width - figure->left - MARGIN) / qog_text_width("m", TITLE_ZOOM + 1);
    if (*summary->name)
        snprintf(title, sizeof title, "%s@%lld", qog_caption_spell(summary->name, most - 4).text,
                 (long long)summary->version);
    int y = MARGIN + QOG_TEXT_LINE / 4;
    qog_canvas_text(&figure->canvas, figure->left, y, title, TITLE_ZOOM, QOG_INK);
    for (size_t k = 0; k < QOG_COUNT(under->lines); k++)
        qog_canvas_text(&figure->canvas, figure->left, y + 8 + (int)(k + 1) * QOG_TEXT_LINE,
                        under->lines[k], QOG_TEXT_ZOOM, QOG_SOFT_INK);
}

static qog_status draw(qog_figure *figure, const qog_model_summary *summary, int pixels) {
    const qog_overview *overview = figure->overview;
    figure->tile = (int)fmin(LARGEST_TILE, fmax(1, pixels / fmax(1, (double)overview->side)));
    figure->edge = figure->tile * (int)overview->side;
    qog_palette_fit(&figure->palette, overview, figure->tile <= QOG_FINE_TILE);
    notes under = notes_of(figure);
    figure->left =
        MARGIN + 2 * QOG_TICK +
        qog_text_width(qog_caption_number((double)overview->bits, 10).text, QOG_TEXT_ZOOM);
    figure->top = HEADING + (QOG_NAME_LINES + (overview->span > 1)) * QOG_TEXT_LINE;
    int width = (int)fmax(figure->edge + BAR_ROOM,
                          MARGIN + fmax(qog_text_width(under.lines[0], QOG_TEXT_ZOOM),
                                        qog_text_width(under.lines[1], QOG_TEXT_ZOOM)));
    int height = figure->edge > LEAST_BAR ? figure->edge : LEAST_BAR;
    QOG_TRY(qog_canvas_create(figure->left + width, figure->top + height + QOG_TEXT_LINE + MARGIN,
                              &figure->canvas));
    draw_heading(figure, summary, &under);
    qog_figure_draw_matrix(figure);
    qog_figure_draw_ticks(figure);
    qog_figure_draw_variables(figure);
    qog_figure_draw_bar(figure, figure->left + figure->edge + MARGIN + QOG_TICK, height);
    return QOG_OK;
}

static qog_status write_plot(const qog_overview *overview, const qog_model_summary *summary,
                             const qog_plot_options *options) {
    qog_figure *figure = calloc(1, sizeof *figure);
    if (!figure)
        return QOG_NO_MEMORY();
    figure->overview = overview;
    figure->info = summary->info;
    qog_status status = draw(figure, summary, (int)options->pixels);
    if (status == QOG_OK)
        status = qog_canvas_write(&figure->canvas, options->path);
    free(figure->canvas.pixels);
    free(figure);
    return status;
}

qog_status qog_model_plot(qog_model *model, const qog_plot_options *options) {
    qog_plot_options chosen = {0};
    QOG_TRY(qog_options_read(options, &chosen, sizeof chosen));
    QOG_TRY(check_options(&chosen));
    /* A tile of several cells needs two pixels each way, to show both signs. */
    qog_overview_options tiling = {
        sizeof tiling, qog_model_bits(model) <= chosen.pixels ? chosen.pixels : chosen.pixels / 2};
    qog_overview *overview;
    qog_model_summary *summary = NULL;
    QOG_TRY(qog_model_overview(model, &tiling, &overview));
    qog_status status = qog_model_describe(model, false, &summary);
    if (status == QOG_OK)
        status = write_plot(overview, summary, &chosen);
    qog_free(summary);
    qog_free(overview);
    return status;
}
