/* What the parts of the GPU's dense sweeper share.
 *
 * It has three ways to keep fields right, which make the same flips. By panels, a sweep costs one
 * product with the matrix. So it does by a stream, which waits less but suits only some models and
 * GPUs. By rows, each flip costs a row, which is less when flips are rare. */
#ifndef QOG_SOLVERS_CUDA_DENSE_CUH
#define QOG_SOLVERS_CUDA_DENSE_CUH

#include "cuda_dense.h"
#include "cuda_product.cuh"
#include "cuda_relay.cuh"

/* The replicas. All pointers are the device's. */
struct qog_dense {
    qog_matrix matrix;
    int count, slices;
    bool real; /* fields are doubles, not int32_t */
    int pitch; /* from one replica's state or fields to the next's */
    int8_t *states, *best_states;
    void *fields; /* not kept by panels */
    double *energies, *best_energies;
    float *factors;
    unsigned long long *flips;

    /* A restart is a sweep from zeros that flips the bits which it is to set. */
    bool restarting;
    qog_restart restart;

    /* Rings are swept in two launches, each of the slices of one parity. */
    int parity;
    __host__ __device__ int active() const {
        return slices > 1 && !restarting ? count / 2 : count;
    }
    __device__ int replica(int k) const {
        return active() < count ? 2 * k + parity : k;
    }
};

/* Calls `function` with constants for the matrix's type and a field, which is a zero. */
template <typename Function>
inline auto qog_with_types(const qog_replicas *replicas, Function function) {
    return qog_with_dtype(replicas->space->matrix.dtype, [&](auto dtype) {
        return replicas->type == QOG_FIELD_F64 ? function(dtype, double())
                                               : function(dtype, int32_t());
    });
}

inline size_t qog_field_bytes(const qog_replicas *replicas) {
    return replicas->type == QOG_FIELD_F64 ? sizeof(double) : sizeof(int32_t);
}

/* cuda_dense_rows.cu */

struct qog_rows_job {
    qog_dense dense;
    const qog_sweep *sweeps;
    int count;
    bool cached; /* a replica's fields and state fit in shared memory */
};

struct qog_rows_launch {
    void (*kernel)(qog_rows_job);
    int threads;
    size_t shared_bytes;
};

qog_status qog_rows_prepare(const qog_replicas *replicas, int pitch, qog_rows_launch *rows);

/* Queues `count` sweeps, which are on the device. A restart is one sweep, and reads none. */
void qog_rows_sweep(const qog_rows_launch &rows, const qog_dense &dense, const qog_sweep *sweeps,
                    int count);

/* cuda_dense_chain.cu */

constexpr int QOG_PANEL_MOST_BITS = 1024;
constexpr int QOG_CHAIN_REPLICAS = 8, QOG_CHAIN_THREADS = 2 * QOG_CHAIN_REPLICAS * QOG_WARP;

struct qog_bit_range {
    int first, count;
};

struct qog_panel_job {
    qog_dense dense;
    qog_sweep sweep;
    qog_bit_range swept, next; /* two panels, one after the other */
    int first_split, splits;
    int width, vectors; /* of `outer` and of each split of `partials` */
    void *partials, *outer;
};

qog_status qog_chain_prepare(const qog_replicas *replicas, qog_relay<qog_panel_job> *chain);

/* cuda_dense_hopper.cu */

constexpr int QOG_HOPPER_ROWS = 256, QOG_HOPPER_VECTORS = 128;

struct alignas(128) qog_tensor_map {
    char opaque[128];
};

struct qog_hopper_job {
    qog_tensor_map matrix, states;
    qog_panel_job panel;
};

struct qog_hopper {
    qog_hopper_job job;
    qog_relay<qog_hopper_job> relay;
    int threads;
};

/* For i8 cells and whole fields. Tells whether this GPU can run it. */
bool qog_hopper_prepare(const qog_dense &dense, qog_hopper *hopper);

/* cuda_dense_panels.cu */

struct qog_panels {
    qog_hopper hopper;
    bool on_hopper;
    qog_relay<qog_panel_job> chain, product, gather;
    int tile_rows, tile_vectors, gather_rows;
    int width, vectors, splits;
    void *partials, *outer;
    bool primed; /* `outer` holds the first panel's fields */
};

/* Free the panels even if this fails. */
qog_status qog_panels_create(const qog_replicas *replicas, const qog_dense &dense,
                             qog_panels *panels);
void qog_panels_free(qog_panels *panels);

/* These only queue their work. The second writes the `fields` that rows need. */
void qog_panels_sweep(qog_panels *panels, const qog_dense &dense, qog_sweep sweep);
void qog_panels_write_fields(const qog_panels &panels, const qog_dense &dense);

/* cuda_dense_stream.cu */

struct qog_stream_job {
    qog_tensor_map swizzled, plain; /* the matrix */
    qog_dense dense;
    qog_sweep sweep;
    qog_bit_range band;       /* the bits that are swept, from whose first the runs are counted */
    int runs, chains, across; /* `across` keepers have the same rows */
    bool outside;             /* there are only keepers, with the rows outside the band */
    uint4 *early_fields;
    uint32_t *changes;
};

struct qog_stream {
    qog_stream_job job;
    void (*kernel)(qog_stream_job);
    int width; /* of a band */
    int shared_bytes;
};

/* Tells whether this GPU can stream these replicas, whole or in bands of at least `narrowest` bits.
 * If so, create the stream. */
bool qog_stream_prepare(const qog_replicas *replicas, const qog_dense &dense, int narrowest,
                        qog_stream *stream);
qog_status qog_stream_create(const qog_dense &dense, qog_stream *stream);
void qog_stream_free(qog_stream *stream);

/* It only queues its work. */
qog_status qog_stream_sweep(const qog_stream &stream, const qog_dense &dense, qog_sweep sweep);

#endif
