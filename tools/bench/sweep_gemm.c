/* The bare product that a dense sweep is set against: cuBLAS, which is loaded on first use. */
#include "sweep_gemm.h"

#include "clock.h"
#include "fail.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

enum { TRIES = 4, PRODUCTS = 10 };

typedef struct library {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasGemmEx) *multiply;
} library;

static bool load(library *blas) {
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *file = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!file)
        return false;
    *blas = (library){dlsym(file, "cublasCreate_v2"), dlsym(file, "cublasDestroy_v2"),
                      dlsym(file, "cublasGemmEx")};
    return blas->create && blas->destroy && blas->multiply;
}

/* Rows of the view are columns to cuBLAS, so this is its quick form, with the left transposed. */
static double time_products(const library *blas, cublasHandle_t handle, const qog_matrix *matrix,
                            int count, const int8_t *vectors, int32_t *sums) {
    int bits = (int)matrix->bits, pitch = (int)matrix->stride, one = 1, zero = 0;
    double least = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        double began = qog_clock_seconds();
        for (int k = 0; k < PRODUCTS; k++) {
            if (blas->multiply(handle, CUBLAS_OP_T, CUBLAS_OP_N, bits, count, pitch, &one,
                               matrix->values, CUDA_R_8I, pitch, vectors, CUDA_R_8I, pitch, &zero,
                               sums, CUDA_R_32I, pitch, CUBLAS_COMPUTE_32I,
                               CUBLAS_GEMM_DEFAULT) != CUBLAS_STATUS_SUCCESS)
                return 0;
        }
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 0;
        least = fmin(least, (qog_clock_seconds() - began) / PRODUCTS);
    }
    return least;
}

qog_status time_bare_gemm(const qog_matrix *matrix, int64_t count, double *seconds) {
    library blas;
    cublasHandle_t handle;
    *seconds = 0;
    if (!load(&blas) || blas.create(&handle) != CUBLAS_STATUS_SUCCESS)
        return QOG_OK;
    size_t elements = (size_t)(count * matrix->stride);
    int32_t *sums = NULL;
    cudaError_t error = cudaMalloc((void **)&sums, elements * (sizeof *sums + 1));
    if (error == cudaSuccess)
        error = cudaMemset(sums + elements, 1, elements);
    if (error == cudaSuccess)
        *seconds =
            time_products(&blas, handle, matrix, (int)count, (int8_t *)(sums + elements), sums);
    cudaFree(sums);
    blas.destroy(handle);
    if (error != cudaSuccess)
        return QOG_FAIL(QOG_FAILED, "the bare product failed (%s); try --shrink",
                        cudaGetErrorString(error));
    return QOG_OK;
}
