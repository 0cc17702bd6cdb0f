/* Draws a tour over its cities' places, as SVG. */
#include "fail.h"
#include "formats/output.h"
#include "utf8.h"

#include <inttypes.h>
#include <math.h>
#include <qog/tour.h>
#include <qog/view.h>
#include <stdlib.h>
#include <string.h>

/* In tenths of a pixel, so that every number is whole and no locale can spell it otherwise. */
enum { SIDE = 9000, LEAST_WIDTH = 5000, MARGIN = 300, HEADING = 400, LETTER = 120 };
enum { MOST_LABELS = 150, LONGEST_LABEL = 24, LONGEST_TITLE = 70 };

struct qog_atlas {
    qog_model_summary *summary;
    const qog_labels *labels;
    int64_t cities;
    int width, height;
    int places[][2];
};

static const qog_array *find_places(const qog_model_info *info, int64_t cities) {
    const qog_array *found = NULL;
    for (size_t k = 0; k < info->table_count; k++) {
        const qog_array *table = info->tables[k];
        bool fits = table->rank == 2 && table->shape[0] == cities && table->shape[1] >= 2 &&
                    table->shape[1] <= 3 &&
                    (!*table->axes[1] || strcmp(table->axes[0], table->axes[1]) != 0);
        if (fits && (!found || strcmp(table->name, "display") == 0))
            found = table;
    }
    return found;
}

/* Both axes get the same scale. Halves keep the widest spans finite. */
static void fit_places(qog_atlas *atlas, const double *cells, int64_t columns) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int64_t city = 0; city < atlas->cities; city++) {
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = fmin(low[axis], cells[city * columns + axis] / 2);
            high[axis] = fmax(high[axis], cells[city * columns + axis] / 2);
        }
    }
    double span = fmax(high[0] - low[0], high[1] - low[1]);
    span = span > 0 ? span : 1;
    int used = (int)((high[0] - low[0]) / span * SIDE);
    int left = MARGIN + (used < LEAST_WIDTH ? (LEAST_WIDTH - used) / 2 : 0);
    atlas->width = used + 2 * left;
    atlas->height = (int)((high[1] - low[1]) / span * SIDE) + 2 * MARGIN + HEADING;
    for (int64_t city = 0; city < atlas->cities; city++) {
        const double *at = cells + city * columns;
        atlas->places[city][0] = left + (int)((at[0] / 2 - low[0]) / span * SIDE);
        atlas->places[city][1] = MARGIN + HEADING + (int)((high[1] - at[1] / 2) / span * SIDE);
    }
}

static qog_status read_places(qog_model *model, const qog_array *table, qog_atlas *atlas) {
    qog_view_options options = {
        .size = sizeof options, .layout = QOG_TABLE, .round = true, .table = table->name};
    qog_view *view;
    QOG_TRY(qog_view_acquire(model, &options, &view));
    size_t bytes = (size_t)(table->shape[0] * table->shape[1]) * sizeof(double);
    double *cells = malloc(bytes);
    qog_status status = cells ? qog_view_read(view, 0, bytes, cells) : QOG_NO_MEMORY();
    if (status == QOG_OK)
        fit_places(atlas, cells, table->shape[1]);
    free(cells);
    qog_view_release(view);
    return status;
}

qog_status qog_model_atlas(qog_model *model, qog_atlas **atlas) {
    if (!model || !atlas)
        return QOG_FAIL(QOG_INVALID, "qog_model_atlas was given NULL; pass a model and an atlas");
    *atlas = NULL;
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    const qog_model_info *info = summary->info;
    const qog_array *x = info->variable_count ? info->variables[0]->array : NULL;
    int64_t cities = x && x->rank ? x->shape[x->rank - 1] : 0;
    const qog_array *table = cities ? find_places(info, cities) : NULL;
    qog_atlas *made = table ? malloc(sizeof *made + (size_t)cities * sizeof *made->places) : NULL;
    if (!made) {
        qog_free(summary);
        return table
                   ? QOG_NO_MEMORY()
                   : QOG_FAIL(QOG_INVALID,
                              "the model has no coordinates to draw a route over; give its TSPLIB "
                              "file a DISPLAY_DATA_SECTION, or its source a table display[n, 2]");
    }
    *made = (qog_atlas){.summary = summary, .labels = table->labels[0], .cities = cities};
    qog_status status = read_places(model, table, made);
    if (status == QOG_OK)
        *atlas = made;
    else
        qog_atlas_free(made);
    return status;
}

void qog_atlas_free(qog_atlas *atlas) {
    if (atlas)
        qog_free(atlas->summary);
    free(atlas);
}

/* Up to `most` characters. Those that XML cannot hold become U+FFFD. */
static void write_escaped(qog_output *output, const char *text, int most) {
    for (int count = 0; *text && count < most; count++) {
        uint32_t code;
        size_t length = qog_utf8_decode(text, &code);
        if (!length || qog_utf8_is_control(code) || code == 0xfffe || code == 0xffff)
            qog_output_text(output, "&#xfffd;");
        else if (code == '<' || code == '>' || code == '&')
            qog_output_print(output, "&#%" PRIu32 ";", code);
        else
            qog_output_bytes(output, text, length);
        text += length ? length : 1;
    }
    qog_output_text(output, *text ? "&#x2026;" : "");
}

/* Each label goes on the side of its city that faces the middle, so it stays in the picture. */
static void write_labels(qog_output *output, const qog_atlas *atlas) {
    for (int64_t city = 0; city < atlas->cities; city++) {
        const int *at = atlas->places[city];
        bool left = 2 * at[0] > atlas->width;
        qog_output_print(output, "<text x=\"%d\" y=\"%d\" font-size=\"%d\"%s>",
                         at[0] + (left ? -LETTER : LETTER) / 2, at[1] - LETTER / 2, LETTER,
                         left ? " text-anchor=\"end\"" : "");
        write_escaped(output, atlas->labels->names[city], LONGEST_LABEL);
        qog_output_text(output, "</text>\n");
    }
}

static void write_route(qog_output *output, const qog_atlas *atlas, const int32_t *tour) {
    int stroke = (int)fmax(5, fmin(20, 400 / sqrt((double)atlas->cities)));
    qog_output_print(output,
                     "<polygon fill=\"#eaf1f8\" stroke=\"#2b6cb0\" stroke-width=\"%d\" "
                     "stroke-linejoin=\"round\" points=\"",
                     stroke);
    for (int64_t stop = 0; stop < atlas->cities; stop++)
        qog_output_print(output, "%d,%d%c", atlas->places[tour[stop]][0],
                         atlas->places[tour[stop]][1], stop % 8 == 7 ? '\n' : ' ');
    qog_output_print(output,
                     "\"/>\n<path stroke=\"#1a202c\" stroke-width=\"%d\" stroke-linecap=\"round\" "
                     "d=\"",
                     3 * stroke);
    for (int64_t city = 0; city < atlas->cities; city++)
        qog_output_print(output, "M%d %dh1%c", atlas->places[city][0], atlas->places[city][1],
                         city % 8 == 7 ? '\n' : ' ');
    const int *home = atlas->places[tour[0]];
    qog_output_print(output, "\"/>\n<circle cx=\"%d\" cy=\"%d\" r=\"50\" fill=\"#c53030\"/>\n",
                     home[0], home[1]);
}

qog_status qog_atlas_plot(const qog_atlas *atlas, const int32_t *tour, int64_t cities,
                          const char *title, const char *path, const qog_listener *listener) {
    if (!atlas || cities != atlas->cities)
        return QOG_FAIL(QOG_INVALID,
                        "the tour has %" PRId64 " stops, and there are %" PRId64
                        " places; give a tour of this model",
                        cities, atlas ? atlas->cities : 0);
    QOG_TRY(qog_tour_check(tour, cities));
    qog_output output;
    qog_status status = qog_output_open(&output, path, listener);
    if (status != QOG_OK)
        return qog_output_close(&output, status);
    qog_output_print(&output,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                     "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n"
                     "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
                     "<text x=\"%d\" y=\"%d\" font-size=\"%d\">",
                     atlas->width / 10, atlas->height / 10, atlas->width, atlas->height, MARGIN,
                     MARGIN + LETTER / 2, 4 * LETTER / 3);
    write_escaped(&output, title ? title : "", LONGEST_TITLE);
    qog_output_text(&output, "</text>\n");
    write_route(&output, atlas, tour);
    if (atlas->labels && cities <= MOST_LABELS)
        write_labels(&output, atlas);
    qog_output_text(&output, "</svg>\n");
    return qog_output_close(&output, QOG_OK);
}
