/* Greedy colouring of a sparse matrix, the bits of highest degree first. */
#include "colouring.h"

#include "cell.h"
#include "fail.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_MEAN_DEGREE = 320, MOST_COUPLINGS = 1 << 26, UNIT_BITS = 60 };

/* Each array has room for a number a bit, and two more. */
typedef struct scratch {
    int32_t *key, *by_degree, *tally;
} scratch;

bool qog_colouring_suits(int64_t bits, int64_t couplings) {
    return couplings <= MOST_MEAN_DEGREE * bits && couplings + bits <= MOST_COUPLINGS;
}

/* A stable sort of the bits in `from`, or of all in order, by keys below `bits`. It leaves the end
 * of each key's run in `tally`. */
static void sort_bits(int32_t bits, const scratch *room, const int32_t *from, int32_t *to) {
    memset(room->tally, 0, ((size_t)bits + 2) * sizeof *room->tally);
    for (int32_t bit = 0; bit < bits; bit++)
        room->tally[room->key[bit] + 1]++;
    for (int32_t key = 0; key < bits; key++)
        room->tally[key + 1] += room->tally[key];
    for (int32_t k = 0; k < bits; k++) {
        int32_t bit = from ? from[k] : k;
        to[room->tally[room->key[bit]]++] = bit;
    }
}

static void choose_places(const qog_matrix *matrix, const scratch *room, qog_colouring *colouring) {
    int32_t bits = colouring->bits, *colour = room->key, *barred_for = room->tally;
    for (int32_t bit = 0; bit < bits; bit++)
        room->key[bit] = bits - 1 - (int32_t)(matrix->row_start[bit + 1] - matrix->row_start[bit]);
    sort_bits(bits, room, NULL, room->by_degree);

    for (int32_t bit = 0; bit < bits; bit++) {
        colour[bit] = bits;
        barred_for[bit] = -1;
    }
    for (int32_t k = 0; k < bits; k++) {
        int32_t bit = room->by_degree[k], first_free = 0;
        for (int64_t at = matrix->row_start[bit]; at < matrix->row_start[bit + 1]; at++)
            barred_for[colour[matrix->column[at]]] = bit;
        while (barred_for[first_free] == bit)
            first_free++;
        colour[bit] = first_free;
        colouring->colours += first_free == colouring->colours;
    }
    sort_bits(bits, room, room->by_degree, colouring->bit);
    memcpy(colouring->colour_start + 1, room->tally, (size_t)colouring->colours * sizeof(int32_t));
}

static double choose_unit(const qog_matrix *matrix) {
    double total = 0;
    bool whole = true;
    for (int64_t k = -matrix->bits; k < matrix->row_start[matrix->bits]; k++) {
        double value = k < 0 ? matrix->h[~k] : QOG_CELL(double, matrix->dtype, matrix->values, k);
        total += fabs(value);
        whole = whole && (fabs(value) >= 0x1p52 || value == (double)(int64_t)value);
    }
    int exponent;
    frexp(total, &exponent);
    return whole && exponent <= UNIT_BITS ? 1 : fmax(ldexp(1, exponent - UNIT_BITS), DBL_TRUE_MIN);
}

static void copy_rows(const qog_matrix *matrix, int32_t *place_of, qog_colouring *colouring) {
    for (int32_t place = 0; place < colouring->bits; place++)
        place_of[colouring->bit[place]] = place;
    for (int32_t place = 0, used = 0; place < colouring->bits; place++) {
        int32_t bit = colouring->bit[place];
        colouring->h[place] = llrint(matrix->h[bit] / colouring->unit);
        int64_t bound = llabs(colouring->h[place]);
        for (int64_t k = matrix->row_start[bit]; k < matrix->row_start[bit + 1]; k++, used++) {
            int64_t units =
                llrint(QOG_CELL(double, matrix->dtype, matrix->values, k) / colouring->unit);
            colouring->neighbour[used] = place_of[matrix->column[k]];
            colouring->coupling[used] = units;
            bound += llabs(units);
            colouring->largest =
                llabs(units) > colouring->largest ? llabs(units) : colouring->largest;
        }
        colouring->row_start[place + 1] = used;
        colouring->widest = bound > colouring->widest ? bound : colouring->widest;
        colouring->total += bound;
    }
}

qog_status qog_colouring_create(const qog_matrix *matrix, qog_colouring *colouring) {
    size_t bits = (size_t)matrix->bits + 2, couplings = (size_t)matrix->row_start[matrix->bits];
    int64_t *wide =
        calloc(1, (bits + couplings) * sizeof(int64_t) + (3 * bits + couplings) * sizeof(int32_t));
    int32_t *spare = calloc(3 * bits, sizeof *spare);
    *colouring = (qog_colouring){.bits = (int32_t)matrix->bits, .h = wide};
    if (!wide || !spare) {
        free(spare);
        return QOG_NO_MEMORY();
    }
    colouring->coupling = wide + bits;
    colouring->bit = (int32_t *)(colouring->coupling + couplings);
    colouring->colour_start = colouring->bit + bits;
    colouring->row_start = colouring->colour_start + bits;
    colouring->neighbour = colouring->row_start + bits;
    colouring->unit = choose_unit(matrix);
    choose_places(matrix, &(scratch){spare, spare + bits, spare + 2 * bits}, colouring);
    copy_rows(matrix, spare, colouring);
    free(spare);
    return QOG_OK;
}

void qog_colouring_free(qog_colouring *colouring) {
    free(colouring->h);
    *colouring = (qog_colouring){0};
}
