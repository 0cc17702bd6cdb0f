/* The kernel that runs a program for a range of slots. The emitter's text comes before it. */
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
