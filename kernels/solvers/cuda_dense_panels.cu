/* Dense sweeps by panels, whose fields are pulled by the tensor cores.
 *
 * Each panel takes three kernels. The *chain* sweeps it. Beside that, the *product* multiplies the
 * next panel's rows by all the bits that are not in this one, in splits of the columns. The
 * *gather* then adds up the splits, and the product with the bits that were just swept. */
#include "cuda_dense_gather.cuh"
#include "cuda_dense_split.cuh"
#include "shapes.h"

#include <algorithm>

template <qog_dtype D, int OCTETS>
static __global__ void __launch_bounds__(QOG_PRODUCT_THREADS, 1) multiply_split(qog_panel_job job) {
    using Tile = qog_tile<D, OCTETS>;
    __shared__ typename Tile::shared room;
    const qog_dense &dense = job.dense;
    qog_split split(job, Tile::ROWS, Tile::VECTORS);
    Tile tile(dense.matrix, split.first_row, dense.pitch);
    qog_split_begin(job);
    tile.multiply(dense.matrix, dense.states + (size_t)split.first_vector * dense.pitch, split.span,
                  room);
#pragma unroll
    for (int part = 0; part < 2 * Tile::BANDS; part++) {
        int row = tile.first_row + 8 * part + (int)threadIdx.x % QOG_WARP / 4;
        auto store = [&](auto field) {
            using Field = decltype(field);
            split.store<Field, OCTETS>(job, row, [&](int k) {
                return tile.sums[part / 2][k / 2].template total<Field>(part % 2 * 2 + k % 2);
            });
        };
        dense.real ? store(double()) : store(int32_t());
    }
    qog_split_end();
}

template <qog_dtype D, int OCTETS> static qog_status use_tile(qog_panels *panels) {
    panels->tile_rows = qog_tile<D, OCTETS>::ROWS;
    panels->tile_vectors = qog_tile<D, OCTETS>::VECTORS;
    return panels->product.prepare(multiply_split<D, OCTETS>);
}

static qog_status choose_kernels(const qog_replicas *replicas, const qog_dense &dense,
                                 qog_panels *panels) {
    QOG_TRY(qog_chain_prepare(replicas, &panels->chain));
    QOG_TRY(panels->gather.prepare(qog_with_types(replicas, [&](auto dtype, auto field) {
        panels->gather_rows = qog_gather<decltype(dtype)::value, decltype(field)>::ROWS;
        return &qog_gather_kernel<decltype(dtype)::value, decltype(field)>;
    })));
    bool bytes = dense.matrix.dtype == QOG_I8;
    if (bytes && dense.count <= 32)
        return use_tile<QOG_I8, 4>(panels);
    panels->on_hopper = bytes && !dense.real && qog_hopper_prepare(dense, &panels->hopper);
    if (panels->on_hopper) {
        panels->tile_rows = QOG_HOPPER_ROWS;
        panels->tile_vectors = QOG_HOPPER_VECTORS;
        return QOG_OK;
    }
    return qog_with_dtype(dense.matrix.dtype,
                          [&](auto dtype) { return use_tile<decltype(dtype)::value, 8>(panels); });
}

static int count_tiles(const qog_panels &panels, int rows) {
    return (int)qog_cuda_blocks(rows, panels.tile_rows) * (panels.vectors / panels.tile_vectors);
}

static int count_chains(const qog_dense &dense) {
    return (int)qog_cuda_blocks(dense.active(), QOG_CHAIN_REPLICAS);
}

static qog_panel_job describe_job(const qog_panels &panels, const qog_dense &dense) {
    qog_panel_job job = {};
    job.dense = dense;
    job.splits = panels.splits;
    job.width = panels.width;
    job.vectors = panels.vectors;
    job.partials = panels.partials;
    job.outer = panels.outer;
    return job;
}

static void launch_product(const qog_panels &panels, const qog_panel_job &job, int splits) {
    int blocks = splits * count_tiles(panels, job.next.count);
    if (!panels.on_hopper)
        return panels.product.launch(blocks, QOG_PRODUCT_THREADS, job);
    qog_hopper_job mapped = panels.hopper.job;
    mapped.panel = job;
    panels.hopper.relay.launch(blocks, panels.hopper.threads, mapped);
}

/* Sweeps the panel `swept`, which may be empty, and leaves the next one's fields in `outer`. Rings
 * take two chains, and each has half of the product beside it. */
static void advance(const qog_panels &panels, qog_panel_job job) {
    int end = job.swept.first + job.swept.count;
    job.next.first = end < job.dense.pitch ? end : 0;
    job.next.count = std::min(panels.width, job.dense.pitch - job.next.first);
    int launches = job.dense.count / job.dense.active(), splits = job.splits / launches;
    for (job.dense.parity = 0; job.dense.parity < launches; job.dense.parity++) {
        job.first_split = job.dense.parity * splits;
        if (job.swept.count > 0)
            panels.chain.launch(count_chains(job.dense), QOG_CHAIN_THREADS, job);
        launch_product(panels, job, splits);
    }
    panels.gather.launch(job.next.count / panels.gather_rows *
                             qog_cuda_blocks(job.dense.count, QOG_GATHER_VECTORS),
                         QOG_PRODUCT_THREADS, job);
}

void qog_panels_sweep(qog_panels *panels, const qog_dense &dense, qog_sweep sweep) {
    qog_panel_job job = describe_job(*panels, dense);
    job.sweep = sweep;
    if (!panels->primed)
        advance(*panels, job);
    panels->primed = true;
    for (int first = 0; first < dense.pitch; first += panels->width) {
        job.swept = {first, std::min(panels->width, dense.pitch - first)};
        advance(*panels, job);
    }
}

void qog_panels_write_fields(const qog_panels &panels, const qog_dense &dense) {
    qog_panel_job job = describe_job(panels, dense);
    job.next = {0, dense.pitch};
    job.splits = 1;
    job.width = dense.pitch;
    job.partials = dense.fields;
    launch_product(panels, job, 1);
}

namespace {

struct rehearsal {
    qog_panels *panels;
    const qog_dense *dense;
    int multiprocessors;
};

} // namespace

/* A block has a multiprocessor to itself. The product takes a number of turns on each, but for one
 * on those that have a chain. */
static int count_splits(const rehearsal &trial, int turns) {
    const qog_dense &dense = *trial.dense;
    int launches = dense.count / dense.active();
    int blocks = turns * trial.multiprocessors - count_chains(dense);
    int worthwhile = (dense.pitch - trial.panels->width) / (2 * QOG_RUN * launches);
    int splits = std::min(blocks / count_tiles(*trial.panels, trial.panels->width), worthwhile);
    return launches * std::max(splits, 1);
}

/* Sweeps the first panel a few times, cold. The restart that must follow undoes it. */
static qog_status rehearse(void *context, int turns) {
    const rehearsal &trial = *static_cast<rehearsal *>(context);
    trial.panels->splits = count_splits(trial, turns);
    qog_panel_job job = describe_job(*trial.panels, *trial.dense);
    job.swept = {0, trial.panels->width};
    for (int k = 0; k < 8; k++)
        advance(*trial.panels, job);
    return qog_cuda_finish("timing the annealing kernels");
}

qog_status qog_panels_create(const qog_replicas *replicas, const qog_dense &dense,
                             qog_panels *panels) {
    static const int TURNS[] = {1, 2, 3};
    QOG_TRY(choose_kernels(replicas, dense, panels));
    int count = (int)qog_cuda_blocks(dense.pitch, QOG_PANEL_MOST_BITS);
    panels->width = (int)qog_cuda_blocks(dense.pitch, count * QOG_RUN) * QOG_RUN;
    panels->vectors =
        (int)qog_cuda_blocks(dense.count, panels->tile_vectors) * panels->tile_vectors;
    rehearsal trial = {panels, &dense, qog_cuda_space_of(replicas->space).multiprocessors};
    size_t bytes = (size_t)panels->vectors * panels->width * qog_field_bytes(replicas);
    int most = count_splits(trial, TURNS[QOG_COUNT(TURNS) - 1]);
    QOG_CUDA_TRY(cudaMalloc(&panels->outer, (1 + most) * bytes), "making room for the replicas");
    panels->partials = static_cast<char *>(panels->outer) + bytes;

    /* Splits change how real sums are rounded, so the clock has a say only in whole ones. */
    int turns = 5 * count_chains(dense) <= trial.multiprocessors ? 1 : 2;
    if (!dense.real && count_splits(trial, 1) < most) {
        qog_shape_choice choice = {"dense-panels", {dense.pitch, dense.count, dense.active()},
                                   TURNS,          (int)QOG_COUNT(TURNS),
                                   rehearse,       &trial};
        QOG_TRY(qog_shape_pick(replicas->space, &choice, &turns));
    }
    panels->splits = count_splits(trial, turns);
    return QOG_OK;
}

void qog_panels_free(qog_panels *panels) {
    cudaFree(panels->outer);
}
