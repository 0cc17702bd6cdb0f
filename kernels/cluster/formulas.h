/* The clustering's cell-by-cell work, in one text for the CPU and the GPU.
 *
 * Lengths are in units of sigma, D is a squared distance, and matrices are column-major. */
#ifndef QOG_CLUSTER_FORMULAS_H
#define QOG_CLUSTER_FORMULAS_H

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define QOG_FORMULA static __device__ __forceinline__
#else
#define QOG_FORMULA static inline
#endif

typedef enum qog_formula {
    QOG_CELL_OVERLAP,       /* of two packets, from a = D */
    QOG_CELL_PACKET,        /* the same, from a = places by row and b = places by column */
    QOG_CELL_PRODUCT,       /* a * b */
    QOG_CELL_SCALE_ROWS,    /* a * b[row] */
    QOG_CELL_SCALE_COLUMNS, /* a * b[column] */
    QOG_CELL_HAMILTONIAN,   /* from a = D, b = (G .* D) G', and out = G G' */
    QOG_CELL_BEAT           /* a made symmetric, times cos(b[row] - b[column]) */
} qog_formula;

/* `out` may be an operand that the formula reads at its own cell alone. */
typedef struct qog_cells {
    qog_formula formula;
    int64_t rows, columns;
    double *out;
    const double *a, *b;
    int64_t dimensions;
    double mass;
} qog_cells;

/* Under 1e-30 it is zero, since products that underflow slow a CPU's GEMM a hundredfold. */
QOG_FORMULA double qog_overlap(double squared) {
    return squared < 276 ? exp(-squared / 4) : 0;
}

QOG_FORMULA double qog_cell_packet(const qog_cells *c, int64_t row, int64_t column) {
    double squared = 0;
    for (int64_t k = 0; k < c->dimensions; k++) {
        double apart = c->a[k * c->rows + row] - c->b[column * c->dimensions + k];
        squared += apart * apart;
    }
    return qog_overlap(squared);
}

/* The potential is taken at the midpoint, and lacks the constant -d/2, which only turns a phase. */
QOG_FORMULA double qog_cell_hamiltonian(const qog_cells *c, int64_t at, int64_t mirror) {
    double squared = c->a[at], weight = c->out[at];
    double kinetic = ((double)c->dimensions / 2 - squared / 4) / (2 * c->mass);
    double potential =
        weight > 0 ? ((c->b[at] + c->b[mirror]) / (2 * weight) - squared / 4) / 2 : 0;
    return qog_overlap(squared) * (kinetic + potential);
}

QOG_FORMULA double qog_cell(const qog_cells *c, int64_t row, int64_t column) {
    int64_t at = column * c->rows + row, mirror = row * c->rows + column;
    switch (c->formula) {
    case QOG_CELL_OVERLAP: return qog_overlap(c->a[at]);
    case QOG_CELL_PACKET: return qog_cell_packet(c, row, column);
    case QOG_CELL_PRODUCT: return c->a[at] * c->b[at];
    case QOG_CELL_SCALE_ROWS: return c->a[at] * c->b[row];
    case QOG_CELL_SCALE_COLUMNS: return c->a[at] * c->b[column];
    case QOG_CELL_HAMILTONIAN: return qog_cell_hamiltonian(c, at, mirror);
    case QOG_CELL_BEAT: return (c->a[at] + c->a[mirror]) / 2 * cos(c->b[row] - c->b[column]);
    }
    return NAN;
}

#endif
