/* The overlap and the Hamiltonian between the basis's packets, and the states of definite energy.
 *
 * With G the overlaps between the basis and the points, G G' and (G .* D) G' hold the two sums
 * over all points that make the potential at the midpoint of each pair in the basis. */
#include "run.h"

#include "fail.h"

static const double CUT_OFF = 1e-5; /* for the overlap's eigenvalues */

static qog_status sum_over_points(qog_run *run, double *weights, double *moments) {
    qog_linear *linear = &run->linear;
    int size = (int)run->basis.count;
    double *overlaps = qog_linear_allocate(linear, size * run->batch, NULL);
    double *weighted = qog_linear_allocate(linear, size * run->batch, NULL);
    for (int64_t first = 0; first < run->points.count; first += run->batch) {
        int count = (int)fmin((double)run->batch, (double)(run->points.count - first));
        qog_view *view;
        qog_run_lap(run, QOG_STAGE_HAMILTONIAN);
        QOG_TRY(qog_distances_map(run, qog_place(&run->points, first), count, &view));
        const double *squared = qog_view_describe(view)->values;
        qog_linear_fill(linear, (qog_cells){QOG_CELL_OVERLAP, size, count, overlaps, .a = squared});
        qog_linear_fill(linear, (qog_cells){QOG_CELL_PRODUCT, size, count, weighted, .a = overlaps,
                                            .b = squared});
        qog_run_lap(run, QOG_STAGE_HAMILTONIAN);
        qog_distances_release(run, view);
        qog_linear_multiply(linear, (qog_product){size, size, count, weights, overlaps, overlaps,
                                                  .right_turned = true, .adds = first > 0});
        QOG_TRY(qog_linear_multiply(linear,
                                    (qog_product){size, size, count, moments, weighted, overlaps,
                                                  .right_turned = true, .adds = first > 0}));
        QOG_TRY(qog_run_progress(run, 0));
    }
    qog_linear_release(linear, overlaps);
    qog_linear_release(linear, weighted);
    qog_run_lap(run, QOG_STAGE_HAMILTONIAN);
    return QOG_OK;
}

qog_status qog_operators_build(qog_run *run) {
    qog_linear *linear = &run->linear;
    int64_t size = run->basis.count;
    double sigma = run->report.sigma;
    run->overlap = qog_linear_allocate(linear, size * size, NULL);
    run->hamiltonian = qog_linear_allocate(linear, size * size, NULL);
    double *moments = qog_linear_allocate(linear, size * size, NULL);
    QOG_TRY(sum_over_points(run, run->hamiltonian, moments));
    qog_view *view;
    QOG_TRY(qog_distances_map(run, run->basis.values, size, &view));
    const double *squared = qog_view_describe(view)->values;
    qog_linear_fill(linear, (qog_cells){QOG_CELL_OVERLAP, size, size, run->overlap, .a = squared});
    qog_run_lap(run, QOG_STAGE_OVERLAP);
    qog_linear_fill(linear,
                    (qog_cells){QOG_CELL_HAMILTONIAN, size, size, run->hamiltonian, squared,
                                moments, run->basis.dimensions, run->report.mass * sigma * sigma});
    qog_linear_release(linear, moments);
    qog_run_lap(run, QOG_STAGE_HAMILTONIAN);
    qog_distances_release(run, view);
    return linear->status;
}

/* Gives W, whose columns are orthonormal sums of packets. `values` is room for the eigenvalues. */
static qog_status orthonormalise(qog_run *run, double *values, double **orthonormal) {
    qog_linear *linear = &run->linear;
    int64_t size = run->basis.count, dropped = 0;
    double *vectors = qog_linear_allocate(linear, size * size, NULL);
    qog_linear_copy(linear, vectors, run->overlap, size * size);
    QOG_TRY(qog_linear_decompose(linear, (int)size, vectors, values));
    qog_run_lap(run, QOG_STAGE_EIGEN);
    while (dropped < size - 1 && values[dropped] < CUT_OFF)
        dropped++;
    for (int64_t k = dropped; k < size; k++)
        values[k] = 1 / sqrt(values[k]);
    int64_t kept = run->report.states = size - dropped;
    double *scales = qog_linear_allocate(linear, kept, values + dropped);
    *orthonormal = qog_linear_allocate(linear, size * kept, NULL);
    qog_linear_fill(linear, (qog_cells){QOG_CELL_SCALE_COLUMNS, size, kept, *orthonormal,
                                        .a = vectors + dropped * size, .b = scales});
    qog_linear_release(linear, scales);
    qog_linear_release(linear, vectors);
    return linear->status;
}

qog_status qog_operators_diagonalise(qog_run *run) {
    qog_linear *linear = &run->linear;
    int size = (int)run->basis.count;
    double *orthonormal;
    run->energies = qog_arena_allocate(&run->scratch, (size_t)size, sizeof(double));
    if (!run->energies)
        return QOG_NO_MEMORY();
    QOG_TRY(orthonormalise(run, run->energies, &orthonormal));
    QOG_TRY(qog_run_progress(run, 0));
    int kept = (int)run->report.states;
    double *changed = qog_linear_allocate(linear, (int64_t)kept * kept, NULL);
    run->states = qog_linear_allocate(linear, (int64_t)size * kept, NULL); /* H W, at first */
    qog_linear_multiply(linear, (qog_product){size, kept, size, run->states, run->hamiltonian,
                                              .right = orthonormal});
    qog_linear_multiply(linear, (qog_product){kept, kept, size, changed, orthonormal, run->states,
                                              .left_turned = true});
    qog_linear_release(linear, run->hamiltonian);
    run->hamiltonian = NULL;
    qog_run_lap(run, QOG_STAGE_CHANGE);
    qog_linear_decompose(linear, kept, changed, run->energies);
    qog_run_lap(run, QOG_STAGE_EIGEN);
    qog_linear_multiply(
        linear, (qog_product){size, kept, kept, run->states, orthonormal, .right = changed});
    qog_linear_release(linear, changed);
    qog_linear_release(linear, orthonormal);
    qog_run_lap(run, QOG_STAGE_CHANGE);
    return linear->status;
}
