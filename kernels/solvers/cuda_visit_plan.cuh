/* Colouring a matrix that is on the GPU, and cutting its colours into visits for warps. */
#ifndef QOG_SOLVERS_CUDA_VISIT_PLAN_CUH
#define QOG_SOLVERS_CUDA_VISIT_PLAN_CUH

#include "cuda_visit.cuh"

using qog_short_link = qog_link<uint16_t, int16_t>;
using qog_long_link = qog_link<int32_t, int16_t>;
using qog_wide_link = qog_link<int32_t, long long>;

/* Fields and energies are long long with wide links, else int32_t. */
enum qog_link_type { QOG_SHORT_LINKS, QOG_LONG_LINKS, QOG_WIDE_LINKS };

/* All zeros is an empty one. */
struct qog_planned {
    qog_colouring colouring; /* on the host, with `colour_start` rewritten to count visits */
    qog_link_type type;
    qog_visit_plan plan;
    char *memory; /* the plan's */
};

/* `matrix` is csr. Free the plan even if this fails. */
qog_status qog_planned_create(const qog_matrix &matrix, qog_planned *planned);
void qog_planned_free(qog_planned *planned);

#endif
