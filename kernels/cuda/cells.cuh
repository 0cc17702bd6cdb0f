/* The kernel that writes a region of a view. The emitter's text comes before it.
 *
 * A block takes WIDTH columns of ROWS rows. What a cell needs from its column is computed once and
 * kept in registers, and what it needs from its row is computed once and kept in shared memory.
 * That leaves a few instructions a cell, so the stores set the pace.
 *
 * Stores must be aligned to be quick, but rows start anywhere. So a block's rows are `period`
 * apart: such rows start alike modulo ALIGNMENT, and one shift of the columns aligns them all. */
enum { STEP = THREADS * VECTOR, WIDTH = STEP * STORES };

struct alignas(sizeof(stored_value) * VECTOR) stored_vector {
    stored_value cells[VECTOR];
};

struct alignas(16) row_entry {
    stored_value *cells; /* at the block's first column */
    int first, end;      /* the part of the block's columns that is in the region */
    row_part part;
};

QOG_INLINE int64_t least(int64_t x, int64_t y) {
    return x < y ? x : y;
}

QOG_INLINE int64_t most(int64_t x, int64_t y) {
    return x > y ? x : y;
}

QOG_INLINE void write_row(const qog_arguments *a, const row_entry *row,
                          const column_part (*columns)[VECTOR], const qog_target *target,
                          int64_t key, qog_faults *faults) {
    stored_vector vectors[STORES];
    int mine = threadIdx.x * VECTOR;
#pragma unroll
    for (int k = 0; k < STORES * VECTOR; k++) {
        int place = mine + k / VECTOR * STEP + k % VECTOR;
        cell_value value = compute_cell(a, &row->part, &columns[k / VECTOR][k % VECTOR]);
        STORE(DTYPE, vectors[k / VECTOR].cells, k % VECTOR, value);
        if (CHECKS && MISFITS(CHECKS & ~faults->types, ROUND, value) && place >= row->first &&
            place < row->end)
            QOG_CHECK_CELL(MISFITS, target, CHECKS, ROUND, *faults, key + place, value);
    }
    if (!WRITES)
        return;
    if (row->first == 0 && row->end == WIDTH) {
#pragma unroll
        for (int k = 0; k < STORES; k++)
            *(stored_vector *)(row->cells + mine + k * STEP) = vectors[k];
        return;
    }
#pragma unroll
    for (int k = 0; k < STORES; k++) {
        int place = mine + k * STEP;
        if (place >= row->first && place + VECTOR <= row->end) {
            *(stored_vector *)(row->cells + place) = vectors[k];
        } else if (VECTOR > 1 && place + VECTOR > row->first && place < row->end) {
#pragma unroll
            for (int v = 0; v < VECTOR; v++)
                if (place + v >= row->first && place + v < row->end)
                    row->cells[place + v] = vectors[k].cells[v];
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    qog_kernel(const __grid_constant__ qog_arguments a, const __grid_constant__ qog_region region,
               const __grid_constant__ qog_target target, int period, qog_faults *all_faults) {
    int64_t top =
        region.first_row + (int64_t)(blockIdx.y / period) * period * ROWS + blockIdx.y % period;
    if (top >= region.end_row)
        return;
    int count = (int)least(ROWS, (unsigned)(region.end_row - top - 1) / (unsigned)period + 1);
    int64_t start = most(region.first_column, top + region.first_offset);
    int64_t end = least(region.end_column, top + (int64_t)(count - 1) * period + region.end_offset);
    int64_t left = start -
                   ((qog_row_place(target.stride, target.packed, top) + start) & (ALIGNMENT - 1)) +
                   (int64_t)blockIdx.x * WIDTH;
    if (left >= end)
        return;

    __shared__ row_entry rows[ROWS];
    if (threadIdx.x < count) {
        int64_t i = top + (int64_t)threadIdx.x * period;
        row_entry *row = &rows[threadIdx.x];
        row->cells =
            (stored_value *)target.address + qog_row_place(target.stride, target.packed, i) + left;
        row->first =
            (int)least(WIDTH, most(0, most(region.first_column, i + region.first_offset) - left));
        row->end =
            (int)most(0, least(WIDTH, least(region.end_column, i + region.end_offset) - left));
        compute_row(&a, (int32_t)i, &row->part);
    }
    column_part columns[STORES][VECTOR];
#pragma unroll
    for (int k = 0; k < STORES * VECTOR; k++) {
        int j = (int)left + threadIdx.x * VECTOR + k / VECTOR * STEP + k % VECTOR;
        compute_column(&a, max((int)region.first_column, min(j, (int)region.end_column - 1)),
                       &columns[k / VECTOR][k % VECTOR]);
    }
    __syncthreads();

    qog_faults faults = {~0ULL, 0};
    for (int r = 0; r < count; r++) {
        row_entry row = rows[r];
        if (row.first < row.end)
            write_row(&a, &row, columns, &target,
                      ((top + (int64_t)r * period) << target.shift) + left, &faults);
    }
    if (CHECKS)
        qog_report_faults(all_faults, faults.key, faults.types);
}
