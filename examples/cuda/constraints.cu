/* Your own kernel on a draft: the assignment constraints of the dissertation's listing 4.6.
 *
 * Usage: example-constraints RESOURCES JOBS NAME [COSTS]
 * It adds them to zeros, or to the matrix of the model COSTS, and seals the result as NAME. */
#include "check.cuh"

constexpr double lambda1 = 1; /* each resource takes exactly one job */
constexpr double lambda2 = 1; /* each job goes to at most one resource */

/* Adds to every `step`th cell of row i, from the diagonal plus `first` on.
 *
 * The listing starts from a cell's 32-bit place and finds its row with sqrtf, which overflows and
 * rounds to the wrong row at a few thousand bits. Starting from the row needs no root. */
__host__ __device__ void amend_row(double *q, int64_t n, int64_t jobs, int64_t i, int64_t first,
                                   int64_t step) {
    double *row = q + (n * i - i * (i + 1) / 2);
    for (int64_t j = i + first; j < n; j += step) {
        if (i == j)
            row[j] -= lambda1;
        else if (i / jobs == j / jobs)
            row[j] += 2 * lambda1;
        else if (i % jobs == j % jobs)
            row[j] += lambda2;
    }
}

__global__ void amend(double *q, int64_t n, int64_t jobs) {
    amend_row(q, n, jobs, blockIdx.x, threadIdx.x, blockDim.x);
}

static int64_t read_count(const char *text) {
    char *end;
    long long count = strtoll(text, &end, 10);
    if (*end || count < 1 || count > INT32_MAX)
        fail(QOG_INVALID, "a count is not a positive whole number; give RESOURCES and JOBS");
    return count;
}

int main(int count, char **arguments) {
    if (count != 4 && count != 5)
        fail(QOG_INVALID, "usage: example-constraints RESOURCES JOBS NAME [COSTS]");
    int64_t resources = read_count(arguments[1]), jobs = read_count(arguments[2]);
    int64_t n = resources * jobs;

    qog_draft_options options = {};
    options.size = sizeof options;
    options.bits = n;
    options.layout = QOG_PACKED;
    options.dtype = QOG_F64;
    qog_server *server;
    qog_draft *draft;
    check(qog_server_connect(nullptr, &server));
    if (count == 5)
        check(qog_model_open(server, arguments[4], &options.model));
    check(qog_draft_create(server, &options, &draft));

    const qog_draft_info *info = qog_draft_describe(draft);
    if (info->device >= 0) {
        check(cudaSetDevice(info->device));
        amend<<<(unsigned)n, 256>>>((double *)info->values, n, jobs);
        check(cudaGetLastError());
    } else {
        for (int64_t i = 0; i < n; i++)
            amend_row((double *)info->values, n, jobs, i, 0, 1);
    }

    /* Each resource's (sum - 1)^2 also has a constant, which no cell holds. */
    qog_model *model;
    check(qog_draft_seal(draft, arguments[3], lambda1 * (double)resources, &model));
    printf("sealed %s@%lld\n", qog_model_name(model), (long long)qog_model_version(model));

    qog_model_close(model);
    qog_draft_release(draft);
    qog_model_close(options.model);
    qog_server_close(server);
    return 0;
}
