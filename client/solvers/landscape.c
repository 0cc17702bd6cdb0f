/* What one pass over a matrix tells a search about it. */
#include "landscape.h"

#include "fail.h"

#include <math.h>
#include <stdlib.h>

/* With each bit set at chance p, the mean energy is p * linear + p^2 * coupled / 2. For a cut that
 * is least at one half. Under penalties it is least where few are broken, which also spares a
 * restart most of the matrix's rows. */
static double choose_density(double linear, double coupled, int64_t bits) {
    double least = 0.5 / (double)bits;
    return coupled > 0 ? fmin(fmax(-linear / coupled, least), 1 - least) : 0.5;
}

static qog_status summarise(const qog_row_sums *rows, qog_landscape *landscape) {
    double linear = 0, coupled = 0, total = 0, widest = 0, spread = 0;
    bool whole = true;
    for (int64_t bit = 0; bit < landscape->bits; bit++) {
        const qog_row_sums *row = &rows[bit];
        double bound = fabs(row->h) + row->size;
        landscape->h[bit] = row->h;
        landscape->noise[bit] = row->whole && bound < 0x1p53 ? 0 : bound * 0x1p-50;
        linear += row->h;
        coupled += row->sum;
        total += bound;
        widest = fmax(widest, bound);
        spread = fmax(spread, sqrt(row->size) * sqrt(row->largest));
        whole = whole && row->whole;
    }
    if (!isfinite(total))
        return QOG_FAIL(QOG_LIMIT,
                        "the coefficients add up to more than f64 holds; scale them down");
    landscape->type = !whole || widest > INT32_MAX ? QOG_FIELD_F64
                      : widest > INT16_MAX         ? QOG_FIELD_I32
                                                   : QOG_FIELD_I16;
    landscape->density = choose_density(linear, coupled, landscape->bits);
    landscape->spread = spread * sqrt(landscape->density * (1 - landscape->density));
    return QOG_OK;
}

qog_status qog_landscape_survey(qog_workspace *space, qog_landscape *landscape) {
    size_t bits = (size_t)space->matrix.bits;
    *landscape = (qog_landscape){.bits = space->matrix.bits,
                                 .h = malloc(bits * sizeof(double)),
                                 .noise = malloc(bits * sizeof(double))};
    qog_row_sums *rows = malloc(bits * sizeof *rows);
    qog_status status = rows && landscape->h && landscape->noise
                            ? space->engine->sum_rows(space, rows)
                            : QOG_NO_MEMORY();
    if (status == QOG_OK)
        status = summarise(rows, landscape);
    free(rows);
    return status;
}

void qog_landscape_free(qog_landscape *landscape) {
    free(landscape->h);
    free(landscape->noise);
    *landscape = (qog_landscape){0};
}
