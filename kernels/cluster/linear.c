/* What both devices' linear algebra shares: owning memory, keeping the failure, and timing. */
#include "linear.h"

#include "clock.h"
#include "fail.h"

qog_status qog_linear_open(qog_linear *linear, int device, int threads) {
    const qog_linear_ops *ops = &qog_linear_cpu;
#ifdef QOG_HAVE_CUDA
    if (device >= 0)
        ops = &qog_linear_cuda;
#endif
    *linear = (qog_linear){.device = device, .threads = threads};
    linear->status = ops->open(linear);
    linear->ops = linear->status == QOG_OK ? ops : NULL;
    return linear->status;
}

void qog_linear_close(qog_linear *linear) {
    if (!linear->ops)
        return;
    for (int k = 0; k < QOG_LINEAR_BLOCKS; k++)
        qog_linear_release(linear, linear->blocks[k].memory);
    linear->ops->close(linear);
    linear->ops = NULL;
}

void qog_linear_count(qog_linear *linear, int64_t bytes) {
    linear->bytes += bytes;
    if (linear->bytes > linear->peak_bytes)
        linear->peak_bytes = linear->bytes;
}

static struct qog_linear_block *find_block(qog_linear *linear, const void *memory) {
    for (int k = 0; k < QOG_LINEAR_BLOCKS; k++) {
        if (linear->blocks[k].memory == memory)
            return &linear->blocks[k];
    }
    return NULL;
}

double *qog_linear_allocate(qog_linear *linear, int64_t count, const double *host) {
    struct qog_linear_block *block = find_block(linear, NULL);
    if (linear->status != QOG_OK)
        return NULL;
    if (!block) {
        linear->status = QOG_FAIL(QOG_FAILED, "too many matrices are held; report this fault");
        return NULL;
    }
    block->bytes = count * (int64_t)sizeof(double);
    linear->status = linear->ops->allocate((size_t)block->bytes, &block->memory);
    if (linear->status == QOG_OK)
        qog_linear_count(linear, block->bytes);
    if (host)
        qog_linear_copy(linear, block->memory, host, count);
    return block->memory;
}

void qog_linear_release(qog_linear *linear, void *memory) {
    struct qog_linear_block *block = memory ? find_block(linear, memory) : NULL;
    if (!block)
        return;
    linear->ops->release(memory);
    qog_linear_count(linear, -block->bytes);
    block->memory = NULL;
}

qog_status qog_linear_copy(qog_linear *linear, double *to, const double *from, int64_t count) {
    QOG_TRY(linear->status);
    return linear->status = linear->ops->copy(to, from, (size_t)count * sizeof *to);
}

qog_status qog_linear_multiply(qog_linear *linear, qog_product product) {
    QOG_TRY(linear->status);
    double began = qog_clock_seconds();
    linear->status = linear->ops->multiply(linear, &product);
    linear->product_seconds += qog_clock_seconds() - began;
    return linear->status;
}

qog_status qog_linear_decompose(qog_linear *linear, int size, double *matrix, double *values) {
    QOG_TRY(linear->status);
    double began = qog_clock_seconds();
    linear->status = linear->ops->decompose(linear, size, matrix, values);
    linear->eigen_seconds += qog_clock_seconds() - began;
    return linear->status;
}

qog_status qog_linear_fill(qog_linear *linear, qog_cells cells) {
    QOG_TRY(linear->status);
    return linear->status = linear->ops->fill(linear, &cells);
}

qog_status qog_linear_dot_columns(qog_linear *linear, qog_cells cells) {
    QOG_TRY(linear->status);
    return linear->status = linear->ops->dot_columns(linear, &cells);
}
