/* Linear algebra on a GPU, by cuBLAS and cuSOLVER, which are loaded on first use. */
#include "linear.h"

#include "cuda_cells.h"
#include "fail.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* clang-format off */
#define BLAS_FUNCTIONS(X) X(cublasCreate_v2) X(cublasDestroy_v2) X(cublasDgemm_v2)
#define SOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnCreateParams) X(cusolverDnDestroyParams) \
    X(cusolverDnXsyevd_bufferSize) X(cusolverDnXsyevd)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name) complete = complete && (library.name = dlsym(file, #name));

static struct {
    BLAS_FUNCTIONS(DECLARE)
    SOLVER_FUNCTIONS(DECLARE)
    char missing[32]; /* a library's name, or "" */
} library;

typedef struct handles {
    int callers_device;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t settings;
} handles;

static void *load(const char *name, int version) {
    char path[sizeof QOG_CUDA_FOLDER + sizeof library.missing];
    snprintf(library.missing, sizeof library.missing, "lib%s.so.%d", name, version);
    snprintf(path, sizeof path, QOG_CUDA_FOLDER "/%s", library.missing);
    void *file = dlopen(library.missing, RTLD_NOW | RTLD_LOCAL);
    return file ? file : dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void load_libraries(void) {
    void *file = load("cublas", CUBLAS_VER_MAJOR);
    bool complete = file;
    BLAS_FUNCTIONS(LOOK_UP)
    complete = complete && (file = load("cusolver", CUSOLVER_VER_MAJOR));
    SOLVER_FUNCTIONS(LOOK_UP)
    if (complete)
        library.missing[0] = '\0';
}

static qog_status fail_for_memory(void) {
    return QOG_FAIL(QOG_LIMIT, "the GPU ran out of memory; free some, or use a smaller basis");
}

static qog_status check(cudaError_t error) {
    if (error == cudaSuccess)
        return QOG_OK;
    cudaGetLastError(); /* or the next launch would report it again */
    if (error == cudaErrorMemoryAllocation)
        return fail_for_memory();
    return QOG_FAIL(QOG_FAILED,
                    "the GPU failed while clustering (%s); try again, or use a server with "
                    "--backend cpu",
                    cudaGetErrorString(error));
}

static qog_status check_call(const char *name, int code, int no_memory) {
    if (code == no_memory)
        return fail_for_memory();
    return code ? QOG_FAIL(QOG_FAILED,
                           "%s failed with code %d; try again, or use a server with --backend cpu",
                           name, code)
                : QOG_OK;
}

static qog_status check_blas(cublasStatus_t code) {
    return check_call("cuBLAS", code, CUBLAS_STATUS_ALLOC_FAILED);
}

static qog_status check_solver(cusolverStatus_t code) {
    return check_call("cuSOLVER", code, CUSOLVER_STATUS_ALLOC_FAILED);
}

static qog_status finish(void) {
    QOG_TRY(check(cudaGetLastError()));
    return check(cudaStreamSynchronize(NULL));
}

static void close_gpu(qog_linear *linear) {
    handles *own = linear->own;
    if (own->settings)
        library.cusolverDnDestroyParams(own->settings);
    if (own->solver)
        library.cusolverDnDestroy(own->solver);
    if (own->blas)
        library.cublasDestroy_v2(own->blas);
    /* Device 0 is also what a thread with no context reports, and setting it would start one. */
    if (own->callers_device != linear->device && own->callers_device != 0)
        cudaSetDevice(own->callers_device);
    free(own);
}

static qog_status create_handles(handles *own, int device) {
    QOG_TRY(check(cudaGetDevice(&own->callers_device)));
    QOG_TRY(check(cudaSetDevice(device)));
    QOG_TRY(check_blas(library.cublasCreate_v2(&own->blas)));
    QOG_TRY(check_solver(library.cusolverDnCreate(&own->solver)));
    return check_solver(library.cusolverDnCreateParams(&own->settings));
}

static qog_status open_gpu(qog_linear *linear) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libraries);
    if (*library.missing)
        return QOG_FAIL(QOG_LIMIT,
                        "clustering on the GPU needs %s, which was not found; install it, add its "
                        "folder to LD_LIBRARY_PATH, or use a server with --backend cpu",
                        library.missing);
    linear->own = calloc(1, sizeof(handles));
    if (!linear->own)
        return QOG_NO_MEMORY();
    qog_status status = create_handles(linear->own, linear->device);
    if (status != QOG_OK)
        close_gpu(linear);
    return status;
}

static qog_status allocate(size_t bytes, void **memory) {
    void *made = NULL;
    QOG_TRY(check(cudaMalloc(&made, bytes)));
    *memory = made;
    return QOG_OK;
}

static void release(void *memory) {
    cudaFree(memory);
}

static qog_status copy(void *to, const void *from, size_t bytes) {
    QOG_TRY(check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)));
    return finish();
}

static qog_status multiply(qog_linear *linear, const qog_product *p) {
    const handles *own = linear->own;
    const double one = 1, kept = p->adds;
    QOG_TRY(check_blas(library.cublasDgemm_v2(
        own->blas, p->left_turned ? CUBLAS_OP_T : CUBLAS_OP_N,
        p->right_turned ? CUBLAS_OP_T : CUBLAS_OP_N, p->rows, p->columns, p->inner, &one, p->left,
        p->left_turned ? p->inner : p->rows, p->right, p->right_turned ? p->columns : p->inner,
        &kept, p->out, p->rows)));
    return finish();
}

/* The number after the eigenvalues is room for cuSOLVER's verdict. */
static qog_status solve(qog_linear *linear, int size, double *matrix, double *values) {
    const handles *own = linear->own;
    size_t device_bytes, host_bytes;
    QOG_TRY(check_solver(library.cusolverDnXsyevd_bufferSize(
        own->solver, own->settings, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, size,
        CUDA_R_64F, matrix, size, CUDA_R_64F, values, CUDA_R_64F, &device_bytes, &host_bytes)));
    double *work = qog_linear_allocate(linear, (int64_t)(device_bytes / sizeof *work) + 1, NULL);
    QOG_TRY(linear->status);
    void *host_work = malloc(host_bytes + 1);
    if (!host_work)
        return QOG_NO_MEMORY();
    int verdict = 0;
    qog_status status = check_solver(library.cusolverDnXsyevd(
        own->solver, own->settings, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, size,
        CUDA_R_64F, matrix, size, CUDA_R_64F, values, CUDA_R_64F, work, device_bytes, host_work,
        host_bytes, (int *)(values + size)));
    if (status == QOG_OK)
        status = copy(&verdict, values + size, sizeof verdict);
    free(host_work);
    qog_linear_release(linear, work);
    if (verdict)
        return QOG_FAIL(QOG_FAILED, "cuSOLVER found no eigenvectors (code %d); try another sigma",
                        verdict);
    return status;
}

static qog_status decompose(qog_linear *linear, int size, double *matrix, double *values) {
    double *found = qog_linear_allocate(linear, size + 1, NULL);
    QOG_TRY(linear->status);
    QOG_TRY(solve(linear, size, matrix, found));
    QOG_TRY(copy(values, found, (size_t)size * sizeof *values));
    qog_linear_release(linear, found);
    return QOG_OK;
}

static qog_status fill(qog_linear *linear, const qog_cells *cells) {
    (void)linear;
    qog_cuda_fill_cells(cells);
    return finish();
}

static qog_status dot_columns(qog_linear *linear, const qog_cells *cells) {
    (void)linear;
    qog_cuda_dot_columns(cells);
    return finish();
}

const qog_linear_ops qog_linear_cuda = {
    .batch_bytes = 512 << 20,
    .open = open_gpu,
    .close = close_gpu,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .multiply = multiply,
    .decompose = decompose,
    .fill = fill,
    .dot_columns = dot_columns,
};
