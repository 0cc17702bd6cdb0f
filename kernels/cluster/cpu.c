/* Linear algebra on the CPU. OpenBLAS and LAPACKE are loaded on first use, since OpenBLAS starts
 * its threads as it loads, and a program that works on a GPU needs neither. */
#include "linear.h"

#include "fail.h"
#include "spread.h"

#include <cblas.h>
#include <dlfcn.h>
#include <lapacke.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct {
    __typeof__(cblas_dgemm) *multiply;
    __typeof__(LAPACKE_dsyevd) *decompose;
    void (*set_threads)(int);
} library;

/* Some builds of OpenBLAS have LAPACKE inside, and others leave it to a library of its own. */
static void load_libraries(void) {
    void *blas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    if (!blas)
        return;
    library.multiply = dlsym(blas, "cblas_dgemm");
    library.set_threads = dlsym(blas, "openblas_set_num_threads");
    library.decompose = dlsym(blas, "LAPACKE_dsyevd");
    void *lapack = library.decompose ? NULL : dlopen("liblapacke.so.3", RTLD_NOW | RTLD_LOCAL);
    if (lapack)
        library.decompose = dlsym(lapack, "LAPACKE_dsyevd");
}

static qog_status open_cpu(qog_linear *linear) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libraries);
    if (!library.multiply || !library.set_threads || !library.decompose)
        return QOG_FAIL(QOG_LIMIT,
                        "clustering on the CPU needs %s, which was not found; install OpenBLAS and "
                        "LAPACKE (on Debian, libopenblas0 and liblapacke)",
                        library.multiply ? "liblapacke.so.3" : "libopenblas.so.0");
    (void)linear;
    return QOG_OK;
}

static void close_cpu(qog_linear *linear) {
    (void)linear;
}

static qog_status allocate(size_t bytes, void **memory) {
    *memory = malloc(bytes);
    return *memory ? QOG_OK
                   : QOG_FAIL(QOG_LIMIT, "out of host memory; free some, or use a smaller basis");
}

static qog_status copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return QOG_OK;
}

/* OpenBLAS's threads wait for each other by spinning, which on a busy machine costs far more than
 * a few milliseconds of work. */
static void use_threads(const qog_linear *linear, double worth) {
    library.set_threads((int)fmin(linear->threads, 1 + worth));
}

static qog_status multiply(qog_linear *linear, const qog_product *p) {
    use_threads(linear, (double)p->rows * p->columns * p->inner / 5e7);
    library.multiply(CblasColMajor, p->left_turned ? CblasTrans : CblasNoTrans,
                     p->right_turned ? CblasTrans : CblasNoTrans, p->rows, p->columns, p->inner, 1,
                     p->left, p->left_turned ? p->inner : p->rows, p->right,
                     p->right_turned ? p->columns : p->inner, p->adds, p->out, p->rows);
    return QOG_OK;
}

static qog_status decompose(qog_linear *linear, int size, double *matrix, double *values) {
    int64_t workspace = 2 * (int64_t)sizeof(double) * size * size; /* which LAPACKE allocates */
    use_threads(linear, size * (double)size / 3e5);
    qog_linear_count(linear, workspace);
    lapack_int outcome = library.decompose(LAPACK_COL_MAJOR, 'V', 'L', size, matrix, size, values);
    qog_linear_count(linear, -workspace);
    if (outcome == LAPACK_WORK_MEMORY_ERROR)
        return QOG_FAIL(QOG_LIMIT, "out of host memory; free some, or use a smaller basis");
    if (outcome)
        return QOG_FAIL(QOG_FAILED, "LAPACK found no eigenvectors (code %d); try another sigma",
                        (int)outcome);
    return QOG_OK;
}

static void fill_columns(void *context, int part, int64_t from, int64_t to) {
    (void)part;
    const qog_cells cells = *(const qog_cells *)context;
    for (int64_t column = from; column < to; column++) {
        for (int64_t row = 0; row < cells.rows; row++)
            cells.out[column * cells.rows + row] = qog_cell(&cells, row, column);
    }
}

static qog_status fill(qog_linear *linear, const qog_cells *cells) {
    qog_spread(linear->threads, cells->columns, cells->rows * (5 + cells->dimensions), fill_columns,
               (void *)cells);
    return QOG_OK;
}

static void dot_some_columns(void *context, int part, int64_t from, int64_t to) {
    (void)part;
    const qog_cells *cells = context;
    for (int64_t column = from; column < to; column++) {
        const double *a = cells->a + column * cells->rows, *b = cells->b + column * cells->rows;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t row = 0; row < cells->rows; row++)
            sum += a[row] * b[row];
        cells->out[column] = sum;
    }
}

static qog_status dot_columns(qog_linear *linear, const qog_cells *cells) {
    qog_spread(linear->threads, cells->columns, cells->rows, dot_some_columns, (void *)cells);
    return QOG_OK;
}

const qog_linear_ops qog_linear_cpu = {
    .batch_bytes = 32 << 20,
    .open = open_cpu,
    .close = close_cpu,
    .allocate = allocate,
    .release = free,
    .copy = copy,
    .multiply = multiply,
    .decompose = decompose,
    .fill = fill,
    .dot_columns = dot_columns,
};
