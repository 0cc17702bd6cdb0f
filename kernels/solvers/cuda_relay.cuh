/* Long runs of short kernels, each of which is launched while the last still runs. */
#ifndef QOG_SOLVERS_CUDA_RELAY_CUH
#define QOG_SOLVERS_CUDA_RELAY_CUH

#include "cell.h"
#include "cuda_engine.cuh"

/* Lets the next kernel be launched, once every block has called it. */
QOG_INLINE void qog_relay_pass() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Every thread calls it before it touches memory that the last kernel may use. */
QOG_INLINE void qog_relay_wait() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    qog_relay_pass();
}

template <typename Job> struct qog_relay {
    void (*kernel)(Job);
    size_t shared_bytes;
    bool early;

    /* What counts is the code, not the GPU: a later one runs the portable code, which cannot wait.
     */
    qog_status prepare(void (*chosen)(Job), size_t dynamic_bytes = 0) {
        cudaFuncAttributes attributes;
        QOG_CUDA_TRY(cudaFuncGetAttributes(&attributes, chosen), "loading a kernel");
        kernel = chosen;
        shared_bytes = dynamic_bytes;
        early = attributes.ptxVersion >= 90;
        return QOG_OK;
    }

    /* qog_cuda_finish reports a failure. */
    void launch(dim3 blocks, int threads, const Job &job) const {
        cudaLaunchAttribute overlap = {};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        cudaLaunchConfig_t config = {};
        config.gridDim = blocks;
        config.blockDim = dim3((unsigned)threads);
        config.dynamicSmemBytes = shared_bytes;
        config.attrs = &overlap;
        config.numAttrs = early;
        cudaLaunchKernelEx(&config, kernel, job);
    }
};

#endif
