/* Colouring a matrix that is on the GPU, and cutting its colours into visits for warps. */
#include "cuda_visit_plan.cuh"

#include <algorithm>
#include <stdlib.h>

static const char *const DOING = "colouring the matrix";

/* Greedy colouring is serial, so the host does it, from a copy that it then lets go of. */
static qog_status colour_on_host(const qog_matrix &matrix, qog_colouring *colouring) {
    int64_t couplings;
    QOG_TRY(qog_cuda_count_couplings(matrix, &couplings));
    size_t bits = (size_t)matrix.bits, count = (size_t)couplings;
    const void *from[] = {matrix.h, matrix.row_start, matrix.column, matrix.values};
    size_t sizes[] = {bits * sizeof(double), (bits + 1) * sizeof(int64_t), count * sizeof(int32_t),
                      count * qog_dtype_size(matrix.dtype)};
    void *copies[4] = {};
    qog_status status = QOG_OK;
    for (int k = 0; k < 4 && status == QOG_OK; k++) {
        copies[k] = malloc(sizes[k] + 1);
        if (!copies[k])
            status = QOG_NO_MEMORY();
        else if (sizes[k] > 0)
            status = qog_cuda_check(
                cudaMemcpy(copies[k], from[k], sizes[k], cudaMemcpyDeviceToHost), DOING);
    }
    qog_matrix copy = matrix;
    copy.h = (const double *)copies[0];
    copy.row_start = (const int64_t *)copies[1];
    copy.column = (const int32_t *)copies[2];
    copy.values = copies[3];
    if (status == QOG_OK)
        status = qog_colouring_create(&copy, colouring);
    for (void *each : copies)
        free(each);
    return status;
}

/* Rows are split until a thread has at most `longest` links. The fewer links a colour has, the
 * more warps are idle, and the further it pays to split. */
static qog_visit cut_visit(const qog_colouring &colouring, int colour, int32_t first,
                           int32_t step) {
    constexpr int BUSY_WARPS = 3;
    const int32_t *row_start = colouring.row_start;
    int32_t end = colouring.colour_start[colour + 1];
    int32_t couplings = row_start[end] - row_start[colouring.colour_start[colour]];
    int32_t longest = std::clamp(couplings / (BUSY_WARPS * QOG_WARP * QOG_LINK), 4, 12);
    int32_t length = (row_start[first + 1] - row_start[first] + QOG_LINK - 1) / QOG_LINK;
    int16_t split = 0;
    while (1 << split < QOG_WARP && length > longest << split)
        split++;
    return {first, step, (length + (1 << split) - 1) >> split,
            (int16_t)std::min(QOG_WARP >> split, end - first), split};
}

/* Calls each(colour, visit) for every visit in order. */
template <typename Each> static void for_visits(const qog_colouring &colouring, Each each) {
    for (int32_t colour = 0, first = 0, step = 0; colour < colouring.colours; colour++) {
        while (first < colouring.colour_start[colour + 1]) {
            qog_visit visit = cut_visit(colouring, colour, first, step);
            each(colour, visit);
            first += visit.places;
            step += visit.steps;
        }
    }
}

template <typename Link>
static void fill_links(const qog_colouring &colouring, qog_visit visit, Link *links) {
    for (int row = 0; row < visit.places; row++) {
        int32_t start = colouring.row_start[visit.first + row];
        for (int32_t k = 0; start + k < colouring.row_start[visit.first + row + 1]; k++) {
            int32_t along = k / QOG_LINK,
                    thread = (row << visit.split) + along % (1 << visit.split);
            Link &link = links[(int64_t)(visit.step + (along >> visit.split)) * QOG_WARP + thread];
            link.neighbour[k % QOG_LINK] = colouring.neighbour[start + k];
            link.coupling[k % QOG_LINK] = colouring.coupling[start + k];
        }
    }
}

template <typename Link, typename Field> static qog_status lay_out(qog_planned *planned) {
    qog_colouring &colouring = planned->colouring;
    size_t visits = 0, steps = 1, bits = (size_t)colouring.bits,
           starts = (size_t)colouring.colours + 1;
    for_visits(colouring, [&](int, qog_visit visit) { visits++, steps += (size_t)visit.steps; });
    size_t links_at = qog_cuda_align(visits * sizeof(qog_visit));
    size_t h_at = links_at + steps * QOG_WARP * sizeof(Link), bit_at = h_at + bits * sizeof(Field);
    size_t starts_at = bit_at + bits * sizeof(int32_t),
           bytes = starts_at + starts * sizeof(int32_t);
    QOG_CUDA_TRY(cudaMalloc(&planned->memory, bytes), DOING);
    char *host = static_cast<char *>(calloc(1, bytes)), *there = planned->memory;
    if (!host)
        return QOG_NO_MEMORY();

    int32_t *colour_start = (int32_t *)(host + starts_at), count = 0;
    for_visits(colouring, [&](int colour, qog_visit visit) {
        ((qog_visit *)host)[count] = visit;
        colour_start[colour + 1] = ++count;
        fill_links(colouring, visit, (Link *)(host + links_at));
    });
    std::copy_n(colouring.h, bits, (Field *)(host + h_at));
    std::copy_n(colouring.bit, bits, (int32_t *)(host + bit_at));
    std::copy_n(colour_start, starts, colouring.colour_start);
    planned->plan = {
        colouring.bits,   colouring.colours, (int32_t *)(there + starts_at), (qog_visit *)there,
        there + links_at, there + h_at,      (int32_t *)(there + bit_at)};
    cudaError_t error = cudaMemcpy(there, host, bytes, cudaMemcpyHostToDevice);
    free(host);
    return qog_cuda_check(error, DOING);
}

qog_status qog_planned_create(const qog_matrix &matrix, qog_planned *planned) {
    const qog_colouring &colouring = planned->colouring;
    QOG_TRY(colour_on_host(matrix, &planned->colouring));
    if (colouring.largest > INT16_MAX || colouring.widest > QOG_LINK_WIDEST ||
        colouring.total > INT32_MAX / 2) {
        planned->type = QOG_WIDE_LINKS;
        return lay_out<qog_wide_link, long long>(planned);
    }
    bool fits = colouring.bits <= UINT16_MAX;
    planned->type = fits ? QOG_SHORT_LINKS : QOG_LONG_LINKS;
    return fits ? lay_out<qog_short_link, int32_t>(planned)
                : lay_out<qog_long_link, int32_t>(planned);
}

void qog_planned_free(qog_planned *planned) {
    qog_colouring_free(&planned->colouring);
    cudaFree(planned->memory);
    *planned = {};
}
