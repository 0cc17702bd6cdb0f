/* Products of a dense view, in place and of any type, with vectors of signed bytes.
 *
 * A sum does not depend on the order of its terms, so each lane takes 16 cells that lie side by
 * side, straight from memory into the registers that the tensor cores read. Integers are split into
 * planes of bytes, and are exact. So are whole f16 cells, which are summed in f32 for only a chunk
 * at a time. The other types are summed in f64. */
#ifndef QOG_SOLVERS_CUDA_PRODUCT_CUH
#define QOG_SOLVERS_CUDA_PRODUCT_CUH

#include "cuda_mma.cuh"

#include <cuda_pipeline.h>
#include <type_traits>

constexpr int QOG_STRIP = 16;            /* a lane's columns */
constexpr int QOG_CHUNK = 4 * QOG_STRIP; /* a warp's */
constexpr int QOG_PRODUCT_WARPS = 8, QOG_PRODUCT_THREADS = QOG_PRODUCT_WARPS * QOG_WARP;

/* The vectors are padded with zeros to a multiple of this length, and of this number. */
constexpr int QOG_PRODUCT_PAD = 128;

inline size_t qog_product_pad(int64_t count) {
    return (size_t)qog_cuda_blocks(count, QOG_PRODUCT_PAD) * QOG_PRODUCT_PAD;
}

template <qog_dtype D>
constexpr int QOG_CELL_BYTES = D == QOG_I8                    ? 1
                               : D == QOG_I16 || D == QOG_F16 ? 2
                               : D == QOG_I32 || D == QOG_F32 ? 4
                                                              : 8;

/* Calls `function` with the type as a constant: its argument's `value`. */
template <typename Function> inline auto qog_with_dtype(qog_dtype dtype, Function function) {
    switch (dtype) {
    case QOG_I8: return function(std::integral_constant<qog_dtype, QOG_I8>());
    case QOG_I16: return function(std::integral_constant<qog_dtype, QOG_I16>());
    case QOG_I32: return function(std::integral_constant<qog_dtype, QOG_I32>());
    case QOG_I64: return function(std::integral_constant<qog_dtype, QOG_I64>());
    case QOG_F16: return function(std::integral_constant<qog_dtype, QOG_F16>());
    case QOG_F32: return function(std::integral_constant<qog_dtype, QOG_F32>());
    default: return function(std::integral_constant<qog_dtype, QOG_F64>());
    }
}

/* Rows past the last repeat it, so that a tile may overhang. */
template <qog_dtype D> QOG_INLINE const char *qog_row_find(const qog_matrix &matrix, int row) {
    int64_t inside = row < matrix.bits ? row : matrix.bits - 1;
    return static_cast<const char *>(matrix.values) + inside * matrix.stride * QOG_CELL_BYTES<D>;
}

QOG_INLINE void qog_line_prefetch([[maybe_unused]] const void *address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/* Cell k of some that were loaded as words, and stay in registers. */
template <typename Number, qog_dtype D>
QOG_INLINE Number qog_cell_unpack(const uint32_t *words, int k) {
    if constexpr (D == QOG_I8)
        return (Number)(int8_t)(words[k / 4] >> k % 4 * 8);
    else if constexpr (D == QOG_I16)
        return (Number)(int16_t)(words[k / 2] >> k % 2 * 16);
    else if constexpr (D == QOG_F16)
        return (Number)qog_half_widen((uint16_t)(words[k / 2] >> k % 2 * 16));
    else if constexpr (D == QOG_I32)
        return (Number)(int32_t)words[k];
    else if constexpr (D == QOG_F32)
        return (Number)__uint_as_float(words[k]);
    else if constexpr (D == QOG_I64)
        return (Number)(int64_t)((uint64_t)words[2 * k + 1] << 32 | words[2 * k]);
    else
        return (Number)__hiloint2double((int)words[2 * k + 1], (int)words[2 * k]);
}

/* Keeps a value in its register. The compiler would sooner work it out anew in every turn. */
QOG_INLINE uint32_t qog_value_pin(uint32_t value) {
    return __shfl_sync(QOG_ALL_LANES, value, (int)threadIdx.x % QOG_WARP);
}

/* Where a lane's two rows are, of a warp's 16. */
template <qog_dtype D> struct qog_band {
    const char *corner;
    uint32_t offsets[2];

    /* `near_row` is at most a tile's height above, and the same for a whole block. */
    __device__ __forceinline__ void find(const qog_matrix &matrix, int near_row, int first_row) {
        corner = qog_row_find<D>(matrix, near_row);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            int row = first_row + 8 * half + (int)threadIdx.x % QOG_WARP / 4;
            offsets[half] = qog_value_pin((uint32_t)(qog_row_find<D>(matrix, row) - corner));
        }
    }
};

/* A lane's share of a chunk of 16 rows. */
template <qog_dtype D> struct qog_strips {
    static constexpr int BYTES = QOG_CELL_BYTES<D>;
    uint32_t words[2][4 * BYTES];

    /* Past the rows' end it repeats their last cells, which meet only the vectors' padding. */
    __device__ __forceinline__ void load(const qog_matrix &matrix, const qog_band<D> &band,
                                         int column) {
        int lane = (int)threadIdx.x % QOG_WARP;
        int own = min(column + lane % 4 * QOG_STRIP, (int)matrix.stride - QOG_STRIP);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const char *strip = band.corner + (band.offsets[half] + (uint32_t)own * BYTES);
#pragma unroll
            for (int k = 0; k < BYTES; k++) {
                uint4 got = __ldg(reinterpret_cast<const uint4 *>(strip) + k);
                uint32_t *to = words[half] + 4 * k;
                to[0] = got.x, to[1] = got.y, to[2] = got.z, to[3] = got.w;
            }
        }
    }

    /* Byte `plane` of four cells, from cell 4 * quad on. */
    __device__ __forceinline__ uint32_t bytes(int half, int quad, int plane) const {
        const uint32_t *from = words[half] + quad * BYTES;
        if constexpr (BYTES == 1) {
            return from[0];
        } else if constexpr (BYTES == 2) {
            return __byte_perm(from[0], from[1], plane ? 0x7531 : 0x6420);
        } else {
            unsigned pair = plane < 2 ? 0x5140 : 0x7362;
            return __byte_perm(__byte_perm(from[0], from[1], pair),
                               __byte_perm(from[2], from[3], pair), plane % 2 ? 0x7632 : 0x5410);
        }
    }
};

/* A lane's share of the sums of 16 rows with 8 vectors, laid out as cuda_mma.cuh says. */
template <qog_dtype D> struct qog_sums {
    static constexpr bool PLANAR = D == QOG_I8 || D == QOG_I16 || D == QOG_I32;
    static constexpr int PLANES = PLANAR ? QOG_CELL_BYTES<D> : 1;
    std::conditional_t<PLANAR, int32_t, double> planes[PLANES][4] = {};

    /* Lane 4g + t gives vector g's elements in the columns of its strips. */
    __device__ __forceinline__ void add(const qog_strips<D> &left, uint4 elements) {
        const uint32_t right[4] = {elements.x, elements.y, elements.z, elements.w};
        if constexpr (PLANAR) {
#pragma unroll
            for (int k = 0; k < 2 * PLANES; k++) {
                int plane = k % PLANES, quad = k / PLANES * 2;
                uint2 upper = {left.bytes(0, quad, plane), left.bytes(0, quad + 1, plane)};
                uint2 lower = {left.bytes(1, quad, plane), left.bytes(1, quad + 1, plane)};
                uint2 column = {right[quad], right[quad + 1]};
                if (plane == PLANES - 1)
                    qog_mma_bytes<true>(planes[plane], upper, lower, column);
                else
                    qog_mma_bytes<false>(planes[plane], upper, lower, column);
            }
        } else if constexpr (D == QOG_F16) {
            float chunk[4] = {};
#pragma unroll
            for (int k = 0; k < QOG_STRIP / 2; k++)
                qog_mma_halves(chunk, left.words[0][k], left.words[1][k], right[k / 2], k % 2);
#pragma unroll
            for (int k = 0; k < 4; k++)
                planes[0][k] += chunk[k];
        } else {
#pragma unroll
            for (int k = 0; k < QOG_STRIP; k++)
                qog_mma_doubles(planes[0], qog_cell_unpack<double, D>(left.words[0], k),
                                qog_cell_unpack<double, D>(left.words[1], k),
                                (int8_t)(right[k / 4] >> k % 4 * 8));
        }
    }

    template <typename Number> __device__ __forceinline__ Number total(int k) const {
        if constexpr (PLANES == 1) {
            return (Number)planes[0][k];
        } else {
            int64_t sum = 0;
#pragma unroll
            for (int plane = PLANES - 1; plane >= 0; plane--)
                sum = sum * 256 + planes[plane][k];
            return (Number)sum;
        }
    }

    /* Calls visit(row, vector, sum) for the lane's four sums. */
    template <typename Number, typename Visit>
    __device__ __forceinline__ void each(int first_row, int first_vector, Visit visit) const {
        int lane = (int)threadIdx.x % QOG_WARP;
#pragma unroll
        for (int k = 0; k < 4; k++)
            visit(first_row + k / 2 * 8 + lane / 4, first_vector + lane % 4 * 2 + k % 2,
                  total<Number>(k));
    }
};

/* What qog_sums::add takes, from 8 vectors that are `pitch` bytes apart. */
QOG_INLINE uint4 qog_elements_load(const int8_t *vectors, int pitch, int column) {
    int lane = (int)threadIdx.x % QOG_WARP;
    return *reinterpret_cast<const uint4 *>(vectors + (size_t)(lane / 4) * (size_t)pitch + column +
                                            lane % 4 * QOG_STRIP);
}

/* The columns from `first` on, which wrap around at `pitch`. All are multiples of the padding. */
struct qog_span {
    int first, count, pitch;

    __device__ __forceinline__ int at(int offset) const {
        return first + offset < pitch ? first + offset : first + offset - pitch;
    }
};

/* A block's product of ROWS rows with 8 * OCTETS vectors. Each warp has rows of its own, and all
 * share the vectors. A stage of columns is on its way from memory while the last is multiplied. */
template <qog_dtype D, int OCTETS> struct qog_tile {
    static constexpr int BYTES = QOG_CELL_BYTES<D>;
    static constexpr int BANDS = BYTES <= 2 ? 2 : 1; /* of 16 rows, in a warp */
    static constexpr int CHUNKS = BYTES == 1 ? 2 : 1, STAGE = CHUNKS * QOG_CHUNK;
    static constexpr int ROWS = QOG_PRODUCT_WARPS * BANDS * 16, VECTORS = 8 * OCTETS;
    static constexpr int PIECES = CHUNKS * OCTETS; /* of the vectors in a stage: a warp loads one */
    static constexpr int SHARE = PIECES / QOG_PRODUCT_WARPS;
    static_assert(PIECES % QOG_PRODUCT_WARPS == 0);

    struct shared {
        uint4 pieces[2][PIECES * QOG_WARP];
    };
    struct stage {
        qog_strips<D> strips[BANDS][CHUNKS];
    };

    int first_row; /* the warp's */
    qog_band<D> bands[BANDS];
    uint32_t piece_offset;
    qog_sums<D> sums[BANDS][OCTETS];

    __device__ __forceinline__ qog_tile(const qog_matrix &matrix, int blocks_row, int pitch)
        : first_row(blocks_row + (int)threadIdx.x / QOG_WARP * BANDS * 16) {
#pragma unroll
        for (int band = 0; band < BANDS; band++)
            bands[band].find(matrix, blocks_row, first_row + 16 * band);
        int piece = (int)threadIdx.x / QOG_WARP, lane = (int)threadIdx.x % QOG_WARP;
        piece_offset = qog_value_pin((piece / CHUNKS * 8 + lane / 4) * pitch +
                                     piece % CHUNKS * QOG_CHUNK + lane % 4 * QOG_STRIP);
    }

    __device__ __forceinline__ void fetch(const qog_matrix &matrix, int column, stage &next) const {
#pragma unroll
        for (int k = 0; k < BANDS * CHUNKS; k++)
            next.strips[k / CHUNKS][k % CHUNKS].load(matrix, bands[k / CHUNKS],
                                                     column + k % CHUNKS * QOG_CHUNK);
    }

    __device__ __forceinline__ void share(const int8_t *vectors, int pitch, int column,
                                          uint4 *pieces) const {
#pragma unroll
        for (int k = 0; k < SHARE; k++) {
            uint32_t skipped = k * QOG_PRODUCT_WARPS / CHUNKS * 8 * pitch + column;
            __pipeline_memcpy_async(pieces + k * QOG_PRODUCT_THREADS + threadIdx.x,
                                    vectors + (piece_offset + skipped), sizeof(uint4));
        }
        __pipeline_commit();
    }

    __device__ __forceinline__ void multiply(const qog_matrix &matrix, const int8_t *vectors,
                                             qog_span span, shared &room) {
        int lane = (int)threadIdx.x % QOG_WARP;
        uint32_t own_row = qog_value_pin(
            (uint32_t)(qog_row_find<D>(matrix, first_row + lane % (BANDS * 16)) - bands[0].corner));
        if (span.count == 0)
            return;
        stage next;
        fetch(matrix, span.at(0), next);
        share(vectors, span.pitch, span.at(0), room.pieces[0]);
        for (int done = 0, turn = 0; done < span.count; done += STAGE, turn ^= 1) {
            int later = done + 2 * STAGE;
            if (later < span.count && span.at(later) < (int)matrix.stride)
                qog_line_prefetch(bands[0].corner + (own_row + span.at(later) * BYTES));
            stage now = next;
            bool more = done + STAGE < span.count;
            if (more)
                fetch(matrix, span.at(done + STAGE), next);
            __pipeline_wait_prior(0);
            __syncthreads();
            if (more)
                share(vectors, span.pitch, span.at(done + STAGE), room.pieces[turn ^ 1]);
#pragma unroll
            for (int k = 0; k < PIECES; k++) {
                int chunk = k / OCTETS, octet = k % OCTETS;
                uint4 elements = room.pieces[turn][(octet * CHUNKS + chunk) * QOG_WARP + lane];
#pragma unroll
                for (int band = 0; band < BANDS; band++)
                    sums[band][octet].add(now.strips[band][chunk], elements);
            }
        }
    }
};

#endif
