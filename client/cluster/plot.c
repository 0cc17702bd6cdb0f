/* The picture of a clustering: every trajectory in one large panel, over a strip of single frames.
 */
#include "plot.h"

#include "fail.h"
#include "plot/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEFT = 130, TOP = 130, WIDTH = 900, HEIGHT = 680, LEGEND = 250, MARGIN = 24 };
enum { STILLS = 5, STILL_WIDTH = 214, STILL_HEIGHT = 162, STILL_TOP = TOP + HEIGHT + 110 };

/* The larger clusters each have a hue. The rest share the grey at the end. */
static const qog_colour hues[] = {{0, 110, 190},  {230, 120, 0}, {0, 155, 110},   {205, 50, 70},
                                  {135, 85, 190}, {140, 90, 50}, {225, 110, 180}, {165, 165, 20},
                                  {40, 185, 215}, {30, 50, 110}, {110, 200, 80},  {120, 20, 90},
                                  {140, 142, 150}};
enum { HUES = QOG_COUNT(hues) - 1 };

typedef struct panel {
    qog_canvas *canvas;
    const qog_shadow *shadow;
    int left, top, width, height;
    double scale[2]; /* pixels for a unit */
} panel;

typedef struct spot {
    double x, y;
} spot;

static qog_colour hue_of(int64_t cluster) {
    return hues[cluster < HUES ? cluster : HUES];
}

/* With `square`, a unit is as long on both axes, so that distances look as they are. */
static panel open_panel(panel made, bool square) {
    const int sides[2] = {made.width, made.height};
    for (int axis = 0; axis < 2; axis++)
        made.scale[axis] = 0.92 * sides[axis] / (made.shadow->high[axis] - made.shadow->low[axis]);
    double least = fmin(made.scale[0], made.scale[1]);
    for (int axis = 0; axis < 2; axis++) {
        if (square || isinf(made.scale[axis]))
            made.scale[axis] = isinf(least) ? 1 : least;
    }
    qog_canvas_fill(made.canvas, made.left - 1, made.top - 1, made.width + 2, made.height + 2,
                    QOG_SOFT_INK);
    qog_canvas_fill(made.canvas, made.left, made.top, made.width, made.height, QOG_WHITE);
    return made;
}

static double middle_of(const panel *in, int axis) {
    return (in->shadow->low[axis] + in->shadow->high[axis]) / 2;
}

static spot locate(const panel *in, const double place[2]) {
    return (spot){in->left + in->width / 2.0 + (place[0] - middle_of(in, 0)) * in->scale[0],
                  in->top + in->height / 2.0 - (place[1] - middle_of(in, 1)) * in->scale[1]};
}

static spot locate_track(const panel *in, int64_t track, int64_t frame) {
    return locate(in, in->shadow->places[track * in->shadow->frames + frame]);
}

static void draw_disc(qog_canvas *canvas, spot at, double radius, qog_colour colour, double share) {
    for (int y = (int)(at.y - radius - 1); y <= at.y + radius + 1; y++) {
        for (int x = (int)(at.x - radius - 1); x <= at.x + radius + 1; x++) {
            double inside = radius + 0.5 - hypot(x + 0.5 - at.x, y + 0.5 - at.y);
            qog_canvas_tint(canvas, x, y, colour, share * fmax(0, fmin(1, inside)));
        }
    }
}

/* Ink goes by length, so that a point which has settled leaves no blot. */
static void draw_trail(const panel *in, int64_t track, double share) {
    qog_colour colour = hue_of(in->shadow->labels[track]);
    spot pen = locate_track(in, track, 0);
    for (int64_t frame = 1; frame < in->shadow->frames; frame++) {
        spot to = locate_track(in, track, frame);
        double length = hypot(to.x - pen.x, to.y - pen.y);
        for (int step = 1; step <= length; step++) {
            pen.x += (to.x - pen.x) / (length - step + 1);
            pen.y += (to.y - pen.y) / (length - step + 1);
            draw_disc(in->canvas, pen, 0.55, colour, share);
        }
    }
}

static void draw_points(const panel *in, int64_t frame, double radius) {
    for (int64_t track = 0; track < in->shadow->tracks; track++)
        draw_disc(in->canvas, locate_track(in, track, frame), radius,
                  hue_of(in->shadow->labels[track]), 0.9);
}

static void write_text(qog_canvas *canvas, int x, int y, double align, const char *text) {
    qog_canvas_text(canvas, x - (int)(align * qog_text_width(text, QOG_TEXT_ZOOM)), y, text,
                    QOG_TEXT_ZOOM, QOG_SOFT_INK);
}

/* A marker where each cluster's first track ends, with the cluster's number beside it. */
static void draw_ends(const panel *in) {
    bool drawn[HUES] = {false};
    for (int64_t track = 0; track < in->shadow->tracks; track++) {
        int64_t cluster = in->shadow->labels[track];
        spot at = locate_track(in, track, in->shadow->frames - 1);
        if (cluster >= HUES) {
            draw_disc(in->canvas, at, 3, QOG_INK, 1);
        } else if (!drawn[cluster]) {
            drawn[cluster] = true;
            qog_caption number = qog_caption_number((double)cluster, 2);
            draw_disc(in->canvas, at, 15, QOG_INK, 1);
            draw_disc(in->canvas, at, 13.5, QOG_WHITE, 1);
            qog_canvas_text(in->canvas, (int)at.x - qog_text_width(number.text, QOG_TEXT_ZOOM) / 2,
                            (int)at.y, number.text, QOG_TEXT_ZOOM, QOG_INK);
        }
    }
}

static void draw_ticks(const panel *in, int axis) {
    double half = (axis ? in->height : in->width) / 2.0 / in->scale[axis];
    double middle = middle_of(in, axis), power = pow(10, floor(log10(half / 1.5)));
    double step = power * (half > 7.5 * power ? 5 : half > 3 * power ? 2 : 1);
    int digits = (int)fmax(3, fmin(9, 2 + log10(fabs(middle) / step + 1)));
    double first = ceil((middle - half) / step);
    for (int k = 0; k < 8 && (first + k) * step <= middle + half; k++) {
        double value = (first + k) * step + 0.0;
        spot at = locate(in, (double[]){value, value});
        qog_caption caption = qog_caption_number(value, digits);
        if (axis) {
            qog_canvas_fill(in->canvas, in->left - QOG_TICK, (int)at.y, QOG_TICK, 1, QOG_SOFT_INK);
            write_text(in->canvas, in->left - 2 * QOG_TICK, (int)at.y, 1, caption.text);
        } else {
            qog_canvas_fill(in->canvas, (int)at.x, TOP + HEIGHT, 1, QOG_TICK, QOG_SOFT_INK);
            write_text(in->canvas, (int)at.x, TOP + HEIGHT + 18, 0.5, caption.text);
        }
    }
}

static void draw_axes(const panel *in, const qog_points *points, const qog_cluster_report *report) {
    static const char *const directions[] = {"direction of most variance", "next direction"};
    for (int axis = 0; axis < 2; axis++) {
        char room[QOG_AXIS_NAME_BYTES];
        const char *name = report->dimensions > 2      ? directions[axis]
                           : axis < report->dimensions ? qog_axis_name(points, report, axis, room)
                                                       : "frame";
        draw_ticks(in, axis);
        write_text(in->canvas, axis ? LEFT : LEFT + WIDTH / 2, axis ? TOP - 16 : TOP + HEIGHT + 46,
                   axis ? 0 : 0.5, qog_caption_spell(name, 60).text);
    }
}

static void draw_heading(qog_canvas *canvas, const qog_cluster_report *report, int64_t drawn) {
    char line[256];
    snprintf(line, sizeof line, "%" PRId64 " points in %" PRId64 " cluster%s", report->count,
             report->clusters, report->clusters == 1 ? "" : "s");
    qog_canvas_text(canvas, LEFT, MARGIN + 10, line, 3, QOG_INK);
    int length = snprintf(line, sizeof line, "sigma %s, %" PRId64 " frames%s. Dots show the start",
                          qog_caption_number(report->sigma, 3).text, report->frames,
                          report->settled ? "" : ", not settled");
    if (drawn < report->count)
        snprintf(line + length, sizeof line - (size_t)length, " of %" PRId64 " points", drawn);
    write_text(canvas, LEFT, MARGIN + 44, 0, line);
}

static void draw_legend(qog_canvas *canvas, const qog_cluster_report *report) {
    int left = LEFT + WIDTH + MARGIN, right = left + LEGEND - 2 * MARGIN;
    int64_t rest = report->count;
    write_text(canvas, left, TOP + 8, 0, "cluster");
    write_text(canvas, right, TOP + 8, 1, "points");
    for (int k = 0; k < report->clusters && k <= HUES; k++) {
        int y = TOP + 14 + (k + 1) * (QOG_TEXT_LINE + 4);
        int64_t size = k < HUES ? report->sizes[k] : rest;
        rest -= size;
        draw_disc(canvas, (spot){left + 7, y}, 7, hue_of(k), 1);
        write_text(canvas, left + 24, y, 0, k < HUES ? qog_caption_number(k, 2).text : "others");
        write_text(canvas, right, y, 1, qog_caption_number((double)size, 3).text);
    }
}

/* The points slow down as they gather, so the frames that are shown lie ever further apart. */
static void draw_stills(qog_canvas *canvas, const qog_shadow *shadow, bool square, double radius) {
    int64_t frame = -1, last = shadow->frames - 1;
    for (int k = 0; k < STILLS && frame < last; k++) {
        int left = MARGIN + k * (canvas->width - 2 * MARGIN - STILL_WIDTH) / (STILLS - 1);
        frame =
            (int64_t)fmax((double)frame + 1, round((double)last * pow(k / (STILLS - 1.0), 2.5)));
        panel still = open_panel(
            (panel){canvas, shadow, left, STILL_TOP, STILL_WIDTH, .height = STILL_HEIGHT}, square);
        char caption[32];
        snprintf(caption, sizeof caption, "frame %" PRId64, frame);
        write_text(canvas, left, STILL_TOP - 16, 0, caption);
        draw_points(&still, frame, radius);
    }
}

static void draw(qog_canvas *canvas, const qog_shadow *shadow, const qog_points *points,
                 const qog_cluster_report *report) {
    bool square = report->dimensions > 1, crowded = shadow->tracks > 500;
    panel large = open_panel((panel){canvas, shadow, LEFT, TOP, WIDTH, .height = HEIGHT}, square);
    for (int64_t track = 0; track < shadow->tracks; track++)
        draw_trail(&large, track, crowded ? 0.12 : 0.3);
    draw_points(&large, 0, crowded ? 2 : 3);
    draw_ends(&large);
    draw_axes(&large, points, report);
    draw_heading(canvas, report, shadow->tracks);
    draw_legend(canvas, report);
    draw_stills(canvas, shadow, square, crowded ? 1.3 : 1.8);
}

qog_status qog_cluster_plot(const qog_points *points, const qog_cluster_report *report,
                            const char *path) {
    qog_shadow shadow;
    qog_canvas canvas = {0};
    qog_status status = qog_shadow_cast(report, &shadow);
    if (status == QOG_OK)
        status =
            qog_canvas_create(LEFT + WIDTH + LEGEND, STILL_TOP + STILL_HEIGHT + MARGIN, &canvas);
    if (status == QOG_OK) {
        draw(&canvas, &shadow, points, report);
        status = qog_canvas_write(&canvas, path);
    }
    free(canvas.pixels);
    qog_shadow_free(&shadow);
    return status;
}
