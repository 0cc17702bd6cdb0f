/* Dense linear algebra in f64, on the CPU or a GPU: one table of operations.
 *
 * Matrices are column-major with no gaps. Each operation has finished when it returns. The first
 * failure is kept in `status`, and later operations do nothing. */
#ifndef QOG_CLUSTER_LINEAR_H
#define QOG_CLUSTER_LINEAR_H

#include "formulas.h"

#include <qog/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* out = left * right, or with `adds` out += left * right. A turned factor is stored transposed. */
typedef struct qog_product {
    int rows, columns, inner;
    double *out;
    const double *left, *right;
    bool left_turned, right_turned, adds;
} qog_product;

typedef struct qog_linear qog_linear;

typedef struct qog_linear_ops {
    int64_t batch_bytes; /* the size of operand that the device works best on */
    qog_status (*open)(qog_linear *linear);
    void (*close)(qog_linear *linear);
    qog_status (*allocate)(size_t bytes, void **memory);
    void (*release)(void *memory);
    qog_status (*copy)(void *to, const void *from, size_t bytes); /* either may be on the host */
    qog_status (*multiply)(qog_linear *linear, const qog_product *product);

    /* Replaces a symmetric matrix by its eigenvectors. `values` rise, and are on the host. */
    qog_status (*decompose)(qog_linear *linear, int size, double *matrix, double *values);
    qog_status (*fill)(qog_linear *linear, const qog_cells *cells);

    /* out[column] = the sum over rows of a * b. It ignores the formula. */
    qog_status (*dot_columns)(qog_linear *linear, const qog_cells *cells);
} qog_linear_ops;

enum { QOG_LINEAR_BLOCKS = 24 };

struct qog_linear {
    const qog_linear_ops *ops;
    int device; /* a CUDA ordinal, or -1 */
    int threads;
    void *own;
    qog_status status;
    double product_seconds, eigen_seconds;
    int64_t bytes, peak_bytes;
    struct qog_linear_block {
        void *memory;
        int64_t bytes;
    } blocks[QOG_LINEAR_BLOCKS];
};

extern const qog_linear_ops qog_linear_cpu, qog_linear_cuda;

/* Close it even if this fails. Closing releases all that is still allocated. */
qog_status qog_linear_open(qog_linear *linear, int device, int threads);
void qog_linear_close(qog_linear *linear);

/* Room for `count` numbers, or NULL after a failure. `host`, unless NULL, is copied into it. */
double *qog_linear_allocate(qog_linear *linear, int64_t count, const double *host);
void qog_linear_release(qog_linear *linear, void *memory);

/* Counts memory that another holds, or with a negative number gives up, towards the peak. */
void qog_linear_count(qog_linear *linear, int64_t bytes);

/* Each returns `status`. */
qog_status qog_linear_copy(qog_linear *linear, double *to, const double *from, int64_t count);
qog_status qog_linear_multiply(qog_linear *linear, qog_product product);
qog_status qog_linear_decompose(qog_linear *linear, int size, double *matrix, double *values);
qog_status qog_linear_fill(qog_linear *linear, qog_cells cells);
qog_status qog_linear_dot_columns(qog_linear *linear, qog_cells cells);

#ifdef __cplusplus
}
#endif

#endif
