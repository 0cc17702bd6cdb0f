/* Descent by single flips, computed on the server's own memory. Usage: example-descend NAME */
#include "check.cuh"

#include <vector>

/* One block. field[i] is the energy that setting bit i would add. Each step flips the first bit
 * that lowers the energy, and adds its row of J to the fields. */
__global__ void descend(const double *J, int64_t stride, const double *h, int n, double *field,
                        uint8_t *x) {
    __shared__ int first;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        field[i] = h[i];
        x[i] = 0;
    }
    for (int64_t step = 0; step < 10LL * n; step++) {
        if (threadIdx.x == 0)
            first = n;
        __syncthreads();
        for (int i = threadIdx.x; i < n; i += blockDim.x)
            if ((x[i] ? -field[i] : field[i]) < 0)
                atomicMin(&first, i);
        __syncthreads();
        int flip = first;
        if (flip == n)
            return;
        double sign = x[flip] ? -1 : 1;
        __syncthreads();
        for (int i = threadIdx.x; i < n; i += blockDim.x) {
            field[i] += sign * J[flip * stride + i];
            x[i] ^= i == flip;
        }
    }
}

int main(int count, char **arguments) {
    qog_view_options options = {};
    options.size = sizeof options;
    options.layout = QOG_SYMMETRIC;
    options.round = true;
    options.protect = true;
    qog_server *server;
    qog_model *model;
    qog_view *view;
    check(qog_server_connect(nullptr, &server));
    check(qog_model_open(server, count > 1 ? arguments[1] : "", &model));
    check(qog_view_acquire(model, &options, &view));
    const qog_view_info *info = qog_view_describe(view);
    if (info->device < 0)
        fail(QOG_LIMIT, "the server runs on the CPU; use example-solver");

    int n = (int)info->geometry->bits;
    double *field;
    uint8_t *x;
    std::vector<uint8_t> solution(n);
    check(cudaSetDevice(info->device));
    check(cudaMalloc(&field, n * sizeof *field));
    check(cudaMalloc(&x, n));
    descend<<<1, 1024>>>((const double *)info->values, info->geometry->strides[0], info->h, n,
                         field, x);
    check(cudaGetLastError());
    check(cudaMemcpy(solution.data(), x, n, cudaMemcpyDeviceToHost));

    qog_result_list *list;
    check(qog_model_submit(model, solution.data(), 1, &list));
    printf("objective %s, %s\n", list->results[0]->objective.text,
           list->results[0]->feasible ? "feasible" : "infeasible");

    check(cudaFree(field));
    check(cudaFree(x));
    qog_free(list);
    qog_view_release(view);
    qog_model_close(model);
    qog_server_close(server);
    return 0;
}
