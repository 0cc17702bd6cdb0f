/* The points' leading singular vectors, from the smaller of their two Gram matrices. */
#include "run.h"

#include "fail.h"

#include <inttypes.h>

/* A Gram matrix squares the singular values, so what is under this share is rounding. */
static const double LEAST_EIGENVALUE = 1e-14;

static void centre(qog_places *points) {
    for (int64_t k = 0; k < points->dimensions; k++) {
        double first = points->values[k], sum = 0; /* so that a constant column becomes zeros */
        for (int64_t i = 0; i < points->count; i++)
            sum += qog_place(points, i)[k] -= first;
        for (int64_t i = 0; i < points->count; i++)
            qog_place(points, i)[k] -= sum / (double)points->count;
    }
}

/* Gives the last `wanted` columns of U, in some scale, and all the squared singular values. */
static qog_status decompose(qog_run *run, int side, int wanted, double *vectors, double *values) {
    qog_linear *linear = &run->linear;
    int count = (int)run->points.count, dimensions = (int)run->points.dimensions;
    bool tall = side == dimensions;
    double *points = qog_linear_allocate(linear, (int64_t)count * dimensions, run->points.values);
    double *gram = qog_linear_allocate(linear, (int64_t)side * side, NULL);
    double *scores = qog_linear_allocate(linear, (int64_t)count * wanted, NULL);
    qog_linear_multiply(linear, (qog_product){side, side, tall ? count : dimensions, gram, points,
                                              points, .left_turned = !tall, .right_turned = tall});
    QOG_TRY(qog_linear_decompose(linear, side, gram, values));
    const double *leading = gram + (int64_t)(side - wanted) * side;
    if (tall)
        qog_linear_multiply(linear, (qog_product){count, wanted, dimensions, scores, points,
                                                  leading, .left_turned = true});
    qog_linear_copy(linear, vectors, tall ? scores : leading, (int64_t)count * wanted);
    qog_linear_release(linear, points);
    qog_linear_release(linear, gram);
    qog_linear_release(linear, scores);
    return linear->status;
}

/* A vector's sign is arbitrary, so its first large entry is made positive on every device. */
static void place_column(qog_places *reduced, int64_t axis, const double *vector, double length) {
    double squared = 0;
    for (int64_t i = 0; i < reduced->count; i++)
        squared += vector[i] * vector[i];
    int64_t first = 0;
    while (2 * vector[first] * vector[first] * (double)reduced->count < squared)
        first++;
    double factor = copysign(length / sqrt(squared), vector[first]);
    for (int64_t i = 0; i < reduced->count; i++)
        qog_place(reduced, i)[axis] = vector[i] * factor;
}

static void normalise_rows(qog_places *places) {
    for (int64_t i = 0; i < places->count; i++) {
        double *place = qog_place(places, i), length = 0;
        for (int64_t k = 0; k < places->dimensions; k++)
            length = hypot(length, place[k]);
        for (int64_t k = 0; length > 0 && k < places->dimensions; k++)
            place[k] /= length;
    }
}

static qog_status fail_on_rank(int64_t rank, int64_t wanted) {
    return QOG_FAIL(QOG_INVALID,
                    "the points have %" PRId64 " independent component%s, not %" PRId64
                    "; ask for fewer, or give more columns",
                    rank, rank == 1 ? "" : "s", wanted);
}

qog_status qog_components_take(qog_run *run) {
    int64_t count = run->points.count, dimensions = run->points.dimensions;
    int64_t wanted = run->options.components, side = count < dimensions ? count : dimensions;
    if (wanted > side)
        return fail_on_rank(side, wanted);
    QOG_TRY(qog_run_check_size(
        run, (double)count * (double)(dimensions + wanted) + 5 * (double)side * (double)side,
        "the SVD", "give fewer points or columns"));
    if (side > QOG_LARGEST_MATRIX)
        return QOG_FAIL(QOG_LIMIT, "the SVD is too large; give at most %d points or columns",
                        QOG_LARGEST_MATRIX);
    size_t cells = (size_t)(count * wanted);
    double *values = qog_arena_allocate(&run->scratch, (size_t)side, sizeof *values);
    double *vectors = qog_arena_allocate(&run->scratch, cells, sizeof *vectors);
    qog_places reduced = {count, wanted, qog_arena_allocate(&run->kept, cells, sizeof(double))};
    if (!values || !vectors || !reduced.values)
        return QOG_NO_MEMORY();
    if (run->options.pca)
        centre(&run->points);
    QOG_TRY(decompose(run, (int)side, (int)wanted, vectors, values));
    for (int64_t k = 0; k < wanted; k++) {
        double value = values[side - 1 - k];
        if (!(value > LEAST_EIGENVALUE * values[side - 1]))
            return fail_on_rank(k, wanted);
        place_column(&reduced, k, vectors + (wanted - 1 - k) * count,
                     run->options.pca ? sqrt(value) : 1);
    }
    if (!run->options.pca)
        normalise_rows(&reduced);
    run->points = reduced;
    return QOG_OK;
}
