/* The kernels that do not depend on the model. */
#include "fixed.h"

#include "read.cuh"

#include <algorithm>
#include <climits>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/zip_iterator.h>

namespace {

constexpr int THREADS = 256;

__device__ int64_t thread_number() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), int64_t threads, cudaStream_t stream,
                   Arguments... arguments) {
    if (threads > 0)
        kernel<<<(unsigned)((threads + THREADS - 1) / THREADS), THREADS, 0, stream>>>(arguments...);
    return cudaGetLastError();
}

__global__ void survey_values(const void *values, int dtype, int64_t count, qog_survey *survey) {
    qog_survey own = {LLONG_MAX, LLONG_MIN, 0, 0, 0};
    for (int64_t k = thread_number(); k < count; k += (int64_t)gridDim.x * blockDim.x) {
        double value = qog_read_real(values, dtype, k);
        long long bits = __double_as_longlong(value);
        long long rank = dtype == QOG_I64 ? ((const int64_t *)values)[k]
                         : bits < 0       ? bits ^ LLONG_MAX
                                          : bits;
        own.low = min(own.low, rank);
        own.high = max(own.high, rank);
        own.nonzeros += value != 0;
        own.fractions += value != trunc(value);
        own.wild += !isfinite(value);
    }
    atomicMin(&survey->low, own.low);
    atomicMax(&survey->high, own.high);
    atomicAdd(&survey->nonzeros, own.nonzeros);
    atomicAdd(&survey->fractions, own.fractions);
    atomicAdd(&survey->wild, own.wild);
}

/* One thread adds up each run from its start, so the order is the same as on the CPU. */
__global__ void add_runs(qog_span to, qog_span from, bool real, int64_t limit, int64_t *overflow) {
    int64_t first = thread_number();
    if (first >= from.count)
        return;
    int64_t key = from.keys[first];
    __int128 whole = 0;
    double sum = 0;
    if (first == 0 || from.keys[first - 1] != key) {
        for (int64_t k = first; k < from.count && from.keys[k] == key; k++) {
            if (real)
                sum += __longlong_as_double(from.values[k]);
            else
                whole += from.values[k];
        }
    }
    if (whole > limit || whole < -limit)
        *overflow = key;
    to.keys[first] = whole != 0 || sum != 0 ? key : -1;
    to.values[first] = real ? __double_as_longlong(sum) : (int64_t)whole;
}

__global__ void transpose(qog_span to, qog_span from, int shift) {
    int64_t k = thread_number();
    if (k < from.count) {
        to.keys[k] = qog_transpose_key(from.keys[k], shift);
        to.values[k] = from.values[k];
    }
}

__global__ void place(qog_span pairs, bool real, qog_target target, qog_faults *all_faults) {
    int64_t k = thread_number();
    if (k >= pairs.count)
        return;
    qog_faults faults = {~0ULL, 0};
    qog_place_entry(&target, pairs.keys ? pairs.keys[k] : qog_diagonal_key(&target, k), real,
                    &pairs.values[k], &faults);
    qog_report_faults(all_faults, faults.key, faults.types);
}

__global__ void find_starts(qog_span upper, qog_span lower, qog_sparse_target target,
                            int64_t *above, int64_t *below) {
    int64_t row = thread_number();
    if (row > target.rows)
        return;
    int64_t key = (target.first_row + row) << target.shift;
    above[row] = qog_search(upper.keys, upper.count, key);
    below[row] = qog_search(lower.keys, lower.count, key);
    target.row_start[row] = above[row] + below[row];
}

/* others[row] counts the other triangle's entries that come before this one's in that row. */
__global__ void copy_triangle(qog_span pairs, bool real, qog_sparse_target target,
                              const int64_t *others) {
    int64_t k = thread_number();
    if (k >= pairs.count)
        return;
    int64_t row = pairs.keys[k] >> target.shift;
    int64_t place = k + others[row - target.first_row];
    target.column[place] = (int32_t)(pairs.keys[k] - (row << target.shift));
    qog_store_bits(target.dtype, target.values, place, real, &pairs.values[k]);
}

struct has_key {
    template <typename Pair> __device__ bool operator()(const Pair &pair) const {
        return thrust::get<0>(pair) >= 0;
    }
};

} // namespace

cudaError_t qog_fixed_survey(const void *values, int dtype, int64_t count, qog_survey *survey,
                             cudaStream_t stream) {
    return launch(survey_values, std::min<int64_t>(count, 1 << 18), stream, values, dtype, count,
                  survey);
}

cudaError_t qog_fixed_keep(void *room, size_t *bytes, qog_span to, qog_span from, int64_t *kept,
                           cudaStream_t stream) {
    return cub::DeviceSelect::If(room, *bytes, thrust::make_zip_iterator(from.keys, from.values),
                                 thrust::make_zip_iterator(to.keys, to.values), kept, from.count,
                                 has_key{}, stream);
}

cudaError_t qog_fixed_sort(void *room, size_t *bytes, qog_span pairs, qog_span spare, int first_bit,
                           int end_bit, bool *in_spare, cudaStream_t stream) {
    cub::DoubleBuffer<uint64_t> keys((uint64_t *)pairs.keys, (uint64_t *)spare.keys);
    cub::DoubleBuffer<int64_t> values(pairs.values, spare.values);
    cudaError_t result = cub::DeviceRadixSort::SortPairs(room, *bytes, keys, values, pairs.count,
                                                         first_bit, end_bit, stream);
    *in_spare = keys.selector != 0;
    return result;
}

cudaError_t qog_fixed_add_runs(qog_span to, qog_span from, bool real, int64_t limit,
                               int64_t *overflow, cudaStream_t stream) {
    return launch(add_runs, from.count, stream, to, from, real, limit, overflow);
}

cudaError_t qog_fixed_transpose(qog_span to, qog_span from, int shift, cudaStream_t stream) {
    return launch(transpose, from.count, stream, to, from, shift);
}

cudaError_t qog_fixed_place(qog_span pairs, bool real, const qog_target *target, qog_faults *faults,
                            cudaStream_t stream) {
    return launch(place, pairs.count, stream, pairs, real, *target, faults);
}

cudaError_t qog_fixed_weave(qog_span upper, qog_span lower, bool real,
                            const qog_sparse_target *target, int64_t *starts, cudaStream_t stream) {
    int64_t *above = starts;
    int64_t *below = starts + target->rows + 1;
    cudaError_t result =
        launch(find_starts, target->rows + 1, stream, upper, lower, *target, above, below);
    result =
        result ? result : launch(copy_triangle, lower.count, stream, lower, real, *target, above);
    return result ? result
                  : launch(copy_triangle, upper.count, stream, upper, real, *target, below + 1);
}
