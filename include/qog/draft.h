/* A draft: a writable matrix for your own kernel to fill or amend, then seal as a model. */
#ifndef QOG_DRAFT_H
#define QOG_DRAFT_H

#include <qog/view.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qog_draft qog_draft;

/* Zero it, then set `size` to its sizeof. */
typedef struct qog_draft_options {
    size_t size;
    qog_model *model;  /* start from this model's matrix; NULL starts from zeros */
    int64_t bits;      /* n, when there is no model */
    qog_layout layout; /* QOG_PACKED or QOG_UPPER; in the second, both triangles count */
    qog_dtype dtype;
    bool round;
} qog_draft_options;

typedef struct qog_draft_info {
    const qog_geometry *geometry;
    qog_number offset; /* the model's, or 0 */
    int device;        /* the CUDA ordinal in this process, or -1 for host memory */
    void *values;
} qog_draft_info;

QOG_API qog_status qog_draft_create(qog_server *server, const qog_draft_options *options,
                                    qog_draft **draft);

/* The answer lasts as long as the draft. */
QOG_API const qog_draft_info *qog_draft_describe(const qog_draft *draft);

/* Waits for this process's GPU work, then has the server copy the draft into the next version of
 * `name`: a model over binary x[n] that minimises the matrix's value plus the draft's offset plus
 * `constant`. Later writes to the draft do not reach the model. */
QOG_API qog_status qog_draft_seal(qog_draft *draft, const char *name, double constant,
                                  qog_model **model);

/* NULL is allowed. */
QOG_API void qog_draft_release(qog_draft *draft);

#ifdef __cplusplus
}
#endif

#endif
