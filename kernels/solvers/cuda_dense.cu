/* The GPU's dense sweeper: its replicas' memory, and the choice among its ways. */
#include "cuda_dense_visit.cuh"

#include "clock.h"

#include <algorithm>
#include <stdlib.h>

constexpr int ROWS_ONLY_BITS = 256; /* up to here, a panel's launches cost more than any rows */
constexpr int LONGEST_STRETCH = 16;
constexpr int NARROWEST_BAND = 3072; /* the narrowest that is known to be quicker than panels */

namespace {

enum way { EITHER, BY_ROWS, BY_PANELS, BY_STREAM };

/* The sweeps between two choices of the way. They are counted, not timed, so that real fields are
 * rounded alike in every run. */
struct stretch {
    int length, made;
    double temperature; /* at its start */
    double seconds;
};

struct own_replicas {
    qog_dense dense;
    qog_rows_launch rows;
    qog_panels panels;
    qog_stream stream;
    way allowed, current;
    way bulk; /* the way while flips are many */
    stretch present;
    double balance;      /* the share of visits that flip when both ways take as long */
    double bulk_seconds; /* of a sweep */
};

} // namespace

static own_replicas *own_of(const qog_replicas *replicas) {
    return static_cast<own_replicas *>(replicas->own);
}

/* As many as cost little more than a few: small models are bound by the chain of flips, which has a
 * warp for each replica, and large ones by reading the matrix. */
static qog_status suggest(qog_replicas *replicas) {
    size_t pitch = qog_product_pad(replicas->space->matrix.bits);
    int64_t affordable;
    QOG_TRY(qog_cuda_count_affordable(pitch * (qog_field_bytes(replicas) + 2), &affordable));
    int64_t multiprocessors = qog_cuda_space_of(replicas->space).multiprocessors;
    int64_t busy = multiprocessors * std::clamp<int64_t>(16384 / (int64_t)pitch, 1, 16);
    if (busy >= QOG_PRODUCT_PAD)
        busy -= busy % QOG_PRODUCT_PAD;
    replicas->count =
        std::max<int64_t>(std::min(busy, affordable) / replicas->slices, 1) * replicas->slices;
    return QOG_OK;
}

static __global__ void fill_factors(float *factors, int count) {
    int replica = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (replica < count)
        factors[replica] = 1;
}

static qog_status allocate(const qog_replicas *replicas, qog_dense *dense) {
    const char *doing = "making room for the replicas";
    size_t count = qog_product_pad(replicas->count),
           pitch = qog_product_pad(replicas->space->matrix.bits);
    size_t field_bytes = count * pitch * qog_field_bytes(replicas);
    QOG_CUDA_TRY(
        cudaMalloc(&dense->fields, field_bytes + 2 * count * pitch + 3 * count * sizeof(double)),
        doing);
    dense->matrix = replicas->space->matrix;
    dense->count = (int)replicas->count;
    dense->slices = replicas->slices;
    dense->real = replicas->type == QOG_FIELD_F64;
    dense->pitch = (int)pitch;
    dense->states = static_cast<int8_t *>(dense->fields) + field_bytes;
    dense->best_states = dense->states + count * pitch;
    dense->energies = reinterpret_cast<double *>(dense->best_states + count * pitch);
    dense->best_energies = dense->energies + count;
    dense->factors = reinterpret_cast<float *>(dense->best_energies + count);
    dense->flips = reinterpret_cast<unsigned long long *>(dense->factors + count);
    cudaMemsetAsync(dense->states, 0, count * pitch);
    fill_factors<<<(unsigned)(count / QOG_PRODUCT_PAD), QOG_PRODUCT_PAD>>>(dense->factors,
                                                                           dense->count);
    return qog_cuda_finish(doing);
}

/* The balance is a guess, which timing corrects. Rows grow dearer with their length, and panels
 * with their cells' width. A stream is cheaper than panels, so it takes over sooner. */
static qog_status create_bulk(const qog_replicas *replicas, own_replicas *own) {
    const qog_matrix &matrix = replicas->space->matrix;
    own->balance = (double)qog_dtype_size(matrix.dtype) * (0.004 + 40 / (double)matrix.bits);
    int narrowest = own->allowed == BY_STREAM ? QOG_RUN : NARROWEST_BAND;
    if (own->allowed != BY_PANELS &&
        qog_stream_prepare(replicas, own->dense, narrowest, &own->stream)) {
        own->bulk = BY_STREAM;
        own->balance /= 3;
        return qog_stream_create(own->dense, &own->stream);
    }
    if (own->allowed == BY_STREAM)
        return QOG_FAIL(QOG_LIMIT, "this GPU cannot stream these replicas; use panels");
    own->bulk = BY_PANELS;
    return qog_panels_create(replicas, own->dense, &own->panels);
}

template <way ALLOWED> static qog_status create(qog_replicas *replicas) {
    auto *own =
        static_cast<own_replicas *>(aligned_alloc(alignof(own_replicas), sizeof(own_replicas)));
    if (!own)
        return QOG_NO_MEMORY();
    *own = {};
    replicas->own = own;
    bool small = replicas->space->matrix.bits <= ROWS_ONLY_BITS;
    own->allowed = ALLOWED == EITHER && small ? BY_ROWS : ALLOWED;
    QOG_TRY(allocate(replicas, &own->dense));
    QOG_TRY(qog_rows_prepare(replicas, own->dense.pitch, &own->rows));
    own->bulk = BY_ROWS;
    return own->allowed == BY_ROWS ? QOG_OK : create_bulk(replicas, own);
}

static void destroy(qog_replicas *replicas) {
    own_replicas *own = own_of(replicas);
    if (own) {
        qog_stream_free(&own->stream);
        qog_panels_free(&own->panels);
        cudaFree(own->dense.fields);
    }
    free(own);
    replicas->own = nullptr;
}

static void begin_stretch(own_replicas *own, way chosen, int length) {
    if (chosen == BY_ROWS && own->current == BY_PANELS)
        qog_panels_write_fields(own->panels, own->dense);
    own->panels.primed &= chosen == BY_PANELS;
    own->current = chosen;
    own->present = {length, 0, 0, 0};
    cudaMemsetAsync(own->dense.flips, 0, sizeof *own->dense.flips);
}

/* It only queues its work. */
static qog_status sweep_in_bulk(own_replicas *own, const qog_dense &dense, qog_sweep sweep) {
    if (own->bulk == BY_STREAM)
        return qog_stream_sweep(own->stream, dense, sweep);
    qog_panels_sweep(&own->panels, dense, sweep);
    return QOG_OK;
}

static qog_status restart(qog_replicas *replicas, const qog_restart *restart) {
    own_replicas *own = own_of(replicas);
    qog_dense dense = own->dense;
    dense.restarting = true;
    QOG_TRY(qog_cuda_upload_restart(replicas, restart, &dense.restart));
    cudaMemsetAsync(dense.states, 0, qog_product_pad(dense.count) * dense.pitch);
    cudaMemsetAsync(dense.energies, 0, 2 * qog_product_pad(dense.count) * sizeof(double));
    own->current = own->bulk;
    own->panels.primed = false;
    if (own->current == BY_ROWS)
        qog_rows_sweep(own->rows, dense, nullptr, 1);
    else
        QOG_TRY(sweep_in_bulk(own, dense, qog_sweep{}));
    begin_stretch(own, own->current, 1);
    return qog_cuda_finish("restarting the replicas");
}

/* Rows take a fixed time and a time for each flip. So scaling a stretch's flips up to the other
 * way's time errs towards that, and scaling them down errs towards rows, but each comes nearer. */
static qog_status choose_way(qog_replicas *replicas) {
    own_replicas *own = own_of(replicas);
    unsigned long long flips;
    QOG_CUDA_TRY(cudaMemcpy(&flips, own->dense.flips, sizeof flips, cudaMemcpyDeviceToHost),
                 "annealing");
    double visits = (double)own->present.made * own->dense.count * (double)own->dense.matrix.bits;
    double share = (double)flips / visits, seconds = own->present.seconds / own->present.made;
    if (own->current != BY_ROWS) {
        own->bulk_seconds = seconds;
    } else if (replicas->type != QOG_FIELD_F64) {
        double scaled = share * own->bulk_seconds / seconds;
        own->balance = seconds > own->bulk_seconds ? scaled : std::max(own->balance, scaled);
    }
    way chosen = share <= own->balance ? BY_ROWS : own->bulk;
    begin_stretch(own, chosen,
                  chosen == own->current ? std::min(2 * own->present.length, LONGEST_STRETCH) : 1);
    return QOG_OK;
}

/* How many of the sweeps belong to the present stretch. A leap in heat ends a stretch by rows. */
static int extend_stretch(own_replicas *own, const qog_sweep *sweeps, int count) {
    stretch &present = own->present;
    auto leaps = [&](int k) {
        return own->current == BY_ROWS && sweeps[k].temperature > 2 * present.temperature;
    };
    if (present.made > 0 && leaps(0))
        begin_stretch(own, own->bulk, 1);
    if (present.made == 0)
        present.temperature = sweeps[0].temperature;
    int taken = 1;
    while (taken < count && present.made + taken < present.length && !leaps(taken))
        taken++;
    present.made += taken;
    return taken;
}

static qog_status sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    own_replicas *own = own_of(replicas);
    char *there;
    QOG_TRY(qog_cuda_upload(replicas->space, sweeps, (size_t)count * sizeof *sweeps, &there));
    for (int made = 0, taken; made < count; made += taken) {
        taken = own->allowed == EITHER ? extend_stretch(own, sweeps + made, count - made) : count;
        double began = qog_clock_seconds();
        if (own->current == BY_ROWS)
            qog_rows_sweep(own->rows, own->dense, reinterpret_cast<qog_sweep *>(there) + made,
                           taken);
        for (int k = 0; own->current != BY_ROWS && k < taken; k++)
            QOG_TRY(sweep_in_bulk(own, own->dense, sweeps[made + k]));
        QOG_TRY(qog_cuda_finish("annealing"));
        own->present.seconds += qog_clock_seconds() - began;
        if (own->present.made == own->present.length)
            QOG_TRY(choose_way(replicas));
    }
    return QOG_OK;
}

static qog_status temper(qog_replicas *replicas, const float *factors) {
    return qog_cuda_check(cudaMemcpy(own_of(replicas)->dense.factors, factors,
                                     (size_t)replicas->count * sizeof *factors,
                                     cudaMemcpyHostToDevice),
                          "receiving temperatures");
}

/* A block for each replica. */
static __global__ void copy_replicas(qog_dense dense, const int32_t *sources, size_t field_bytes) {
    size_t to = blockIdx.x, from = (size_t)sources[to], pitch = dense.pitch;
    int thread = (int)threadIdx.x, threads = (int)blockDim.x;
    if (from == to)
        return;
    char *fields = static_cast<char *>(dense.fields);
    qog_bytes_copy(dense.states + to * pitch, dense.states + from * pitch, pitch, thread, threads);
    qog_bytes_copy(fields + to * field_bytes, fields + from * field_bytes, field_bytes, thread,
                   threads);
    if (thread == 0)
        dense.energies[to] = dense.energies[from];
}

static qog_status copy(qog_replicas *replicas, const int32_t *sources) {
    own_replicas *own = own_of(replicas);
    char *there;
    QOG_TRY(qog_cuda_upload(replicas->space, sources, (size_t)replicas->count * sizeof *sources,
                            &there));
    size_t field_bytes =
        own->current == BY_PANELS ? 0 : own->dense.pitch * qog_field_bytes(replicas);
    copy_replicas<<<(unsigned)replicas->count, QOG_PRODUCT_THREADS>>>(
        own->dense, reinterpret_cast<const int32_t *>(there), field_bytes);
    own->panels.primed = false;
    return qog_cuda_finish("copying replicas");
}

static qog_status read_energies(qog_replicas *replicas, bool best, double *energies) {
    const qog_dense &dense = own_of(replicas)->dense;
    return qog_cuda_check(cudaMemcpy(energies, best ? dense.best_energies : dense.energies,
                                     (size_t)replicas->count * sizeof *energies,
                                     cudaMemcpyDeviceToHost),
                          "returning energies");
}

static qog_status read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state) {
    const qog_dense &dense = own_of(replicas)->dense;
    const int8_t *states = best ? dense.best_states : dense.states;
    return qog_cuda_check(cudaMemcpy(state, states + replica * dense.pitch,
                                     (size_t)dense.matrix.bits, cudaMemcpyDeviceToHost),
                          "returning a state");
}

template <way ALLOWED> static constexpr qog_sweeper make_sweeper() {
    return {suggest, create<ALLOWED>, destroy,   restart, sweep, temper,
            copy,    read_energies,   read_state};
}

const qog_sweeper qog_cuda_dense_sweeper = make_sweeper<EITHER>();
const qog_sweeper qog_cuda_dense_row_sweeper = make_sweeper<BY_ROWS>();
const qog_sweeper qog_cuda_dense_panel_sweeper = make_sweeper<BY_PANELS>();
const qog_sweeper qog_cuda_dense_stream_sweeper = make_sweeper<BY_STREAM>();
