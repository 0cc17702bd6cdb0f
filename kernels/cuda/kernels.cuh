/* The CUDA kernel of a program: for a range of slots, or for a region of cells. The emitter's text
 * comes before it. */
#ifdef OUTPUTS

struct outputs {
    void *arrays[OUTPUTS];
};

extern "C" __global__ void qog_kernel(const __grid_constant__ qog_arguments a,
                                      const __grid_constant__ outputs out, int64_t first,
                                      int64_t count) {
    int64_t k = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (k < count)
        fill_slot(&a, first + k, out.arrays, k);
}

#else

extern "C" __global__ void __launch_bounds__(THREADS)
    qog_kernel(const __grid_constant__ qog_arguments a, const __grid_constant__ qog_region region,
               const __grid_constant__ qog_target target, stored_value *__restrict__ view,
               int period, unsigned groups, qog_faults *all_faults) {
    __shared__ row_entry rows[ROWS];
    __shared__ row_span spans[ROWS];
    qog_faults faults = write_block(&a, &region, &target, view, period, groups, rows, spans);
    if (CHECKS)
        qog_report_faults(all_faults, faults.key, faults.types);
}

#endif
