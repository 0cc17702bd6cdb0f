/* Dense sweeps by rows: a block for each replica, which keeps all its fields.
 *
 * The first warp visits a run of bits. Then all threads add the rows of those that flipped. */
#include "cuda_dense_visit.cuh"

constexpr int MAX_THREADS = 512;

namespace {

/* A run's flips: a row's number in the run, or its complement for a bit that was cleared. */
struct flip_list {
    int count;
    int8_t rows[QOG_RUN];
};

template <typename Cell, int COUNT> struct alignas(COUNT * sizeof(Cell) < 16 ? 8 : 16) bundle {
    Cell cells[COUNT];
};

} // namespace

template <qog_dtype D, typename Field>
QOG_INLINE void add_rows(const qog_matrix &matrix, int first, const flip_list &flips,
                         Field *fields) {
    constexpr int BYTES = QOG_CELL_BYTES<D>, WIDTH = BYTES <= 2 ? 8 : 4, IN_FLIGHT = 4;
    using Cells = bundle<uint32_t, WIDTH * BYTES / 4>;
    using Fields = bundle<Field, WIDTH>;
    const char *corner = qog_row_find<D>(matrix, first);
    for (int at = (int)threadIdx.x; at * WIDTH < matrix.bits; at += (int)blockDim.x) {
        Fields sums = reinterpret_cast<Fields *>(fields)[at];
        for (int done = 0; done < flips.count; done += IN_FLIGHT) {
            Cells rows[IN_FLIGHT];
            int signs[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                int code = flips.rows[min(done + k, flips.count - 1)];
                signs[k] = code < 0 ? -1 : 1;
                const char *row = corner + (code < 0 ? ~code : code) * matrix.stride * BYTES;
                rows[k] = reinterpret_cast<const Cells *>(row)[at];
            }
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                if (done + k == flips.count)
                    break;
#pragma unroll
                for (int cell = 0; cell < WIDTH; cell++)
                    sums.cells[cell] += signs[k] * qog_cell_unpack<Field, D>(rows[k].cells, cell);
            }
        }
        reinterpret_cast<Fields *>(fields)[at] = sums;
    }
}

/* Returns what the lane's flips cost. */
template <qog_dtype D, typename Field>
QOG_INLINE double visit_run(const qog_dense &dense, const qog_visitor &who, qog_sweep sweep,
                            int first, const Field *fields, int8_t *state, flip_list &flips) {
    qog_run_bits bits;
    qog_run_visit<Field> visit;
    bits.load(who, state, first);
#pragma unroll
    for (int group = 0; group < QOG_RUN_GROUPS; group++)
        visit.field[group] = fields[first + qog_run_bit(group)];
    visit.draw(dense, who, sweep, first, bits);
    double spent = visit.template flip_in_place<D>(dense.matrix, first);

    int count = 0;
#pragma unroll
    for (int group = 0; group < QOG_RUN_GROUPS; group++) {
        int sign = visit.sign[group], row = qog_run_bit(group);
        unsigned flipped = __ballot_sync(QOG_ALL_LANES, sign);
        if (sign) {
            flips.rows[count + __popc(flipped >> threadIdx.x) - 1] =
                (int8_t)(sign > 0 ? row : ~row);
            state[first + row] = sign > 0;
        }
        count += __popc(flipped);
    }
    if (threadIdx.x == 0)
        flips.count = count;
    return spent;
}

/* The first warp alone reads and writes the state and the energies. */
template <qog_dtype D, typename Field>
QOG_INLINE void sweep_replica(const qog_rows_job &job, int replica, Field *fields, int8_t *state) {
    __shared__ flip_list flips;
    const qog_dense &dense = job.dense;
    qog_visitor who(dense, replica);
    bool visits = threadIdx.x < QOG_WARP;
    double energy = dense.energies[replica], best = dense.best_energies[replica];
    unsigned long long flipped = 0;
    for (int k = 0; k < job.count; k++) {
        qog_sweep sweep = dense.restarting ? qog_sweep{} : job.sweeps[k];
        double spent = 0;
        for (int first = 0; first < dense.pitch; first += QOG_RUN) {
            __syncthreads();
            if (visits)
                spent += visit_run<D>(dense, who, sweep, first, fields, state, flips);
            __syncthreads();
            flipped += flips.count;
            if (flips.count)
                add_rows<D>(dense.matrix, first, flips, fields);
        }
        energy += qog_warp_add(spent);
        if (visits && (dense.restarting || energy < best)) {
            best = energy;
            qog_bytes_copy(dense.best_states + (size_t)replica * dense.pitch, state, dense.pitch,
                           (int)threadIdx.x, QOG_WARP);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        dense.energies[replica] = energy;
        dense.best_energies[replica] = best;
        atomicAdd(dense.flips, flipped);
    }
}

template <qog_dtype D, typename Field>
static __global__ void __launch_bounds__(MAX_THREADS, 2) sweep_by_rows(qog_rows_job job) {
    extern __shared__ uint4 cache[];
    const qog_dense &dense = job.dense;
    int replica = dense.replica((int)blockIdx.x);
    int thread = (int)threadIdx.x, threads = (int)blockDim.x;
    size_t pitch = dense.pitch;
    Field *stored_fields = static_cast<Field *>(dense.fields) + replica * pitch;
    int8_t *stored_state = dense.states + replica * pitch;
    Field *fields = job.cached ? reinterpret_cast<Field *>(cache) : stored_fields;
    int8_t *state = job.cached ? reinterpret_cast<int8_t *>(fields + pitch) : stored_state;

    if (job.cached)
        qog_bytes_copy(state, stored_state, pitch, thread, threads);
    if (dense.restarting) {
        for (int bit = thread; bit < dense.pitch; bit += threads)
            fields[bit] = bit < dense.matrix.bits ? (Field)dense.matrix.h[bit] : 0;
    } else if (job.cached) {
        qog_bytes_copy(fields, stored_fields, pitch * sizeof(Field), thread, threads);
    }
    sweep_replica<D>(job, replica, fields, state);
    if (job.cached) {
        qog_bytes_copy(stored_state, state, pitch, thread, threads);
        qog_bytes_copy(stored_fields, fields, pitch * sizeof(Field), thread, threads);
    }
}

qog_status qog_rows_prepare(const qog_replicas *replicas, int pitch, qog_rows_launch *rows) {
    rows->kernel = qog_with_types(replicas, [](auto dtype, auto field) {
        return &sweep_by_rows<decltype(dtype)::value, decltype(field)>;
    });

    /* A block is as wide as its rows can keep busy, while all blocks are still resident. */
    int64_t resident =
        (int64_t)qog_cuda_space_of(replicas->space).multiprocessors * 2 * MAX_THREADS;
    int64_t blocks = replicas->slices > 1 ? replicas->count / 2 : replicas->count;
    rows->threads = QOG_WARP;
    while (rows->threads < MAX_THREADS && rows->threads * 8 < pitch &&
           (2 * rows->threads * blocks <= resident || rows->threads * 128 < pitch))
        rows->threads *= 2;

    size_t room;
    QOG_TRY(qog_cuda_allow_shared(replicas->space, rows->kernel, &room));
    size_t needed = (size_t)pitch * (qog_field_bytes(replicas) + 1);
    rows->shared_bytes = needed <= room ? needed : 0;
    return QOG_OK;
}

void qog_rows_sweep(const qog_rows_launch &rows, const qog_dense &dense, const qog_sweep *sweeps,
                    int count) {
    bool halved = dense.active() < dense.count;
    qog_rows_job job = {dense, sweeps, halved ? 1 : count, rows.shared_bytes > 0};
    for (int k = 0; k < (halved ? 2 * count : 1); k++) {
        job.dense.parity = k % 2;
        job.sweeps = sweeps + k / 2;
        rows.kernel<<<(unsigned)dense.active(), rows.threads, rows.shared_bytes>>>(job);
    }
}
