/* Printing a program as the source of a GPU kernel. */
#ifndef QOG_KERNELS_EMIT_H
#define QOG_KERNELS_EMIT_H

#include "tiling.h"

/* What a back end puts around the text that all of them share. */
typedef struct qog_dialect {
    const char *prelude;
    const char *kernels; /* the one for slots if OUTPUTS is defined, and else the one for cells */
    size_t most_arguments;
} qog_dialect;

extern const qog_dialect qog_cuda_dialect;

/* One of the kernel's arguments, which take 8 bytes each: a value, or else a column's address. */
typedef struct qog_argument {
    qog_value value;
    qog_column *column;
} qog_argument;

/* Values are arguments, so the source is the same for models that differ only in their values. */
typedef struct qog_emitted {
    const char *source; /* defines a kernel named qog_kernel */
    QOG_GROWING(qog_argument) arguments;
    qog_tiling tiling;
} qog_emitted;

qog_emitted qog_emit_fill(qog_scope *s, const qog_dialect *dialect, const qog_program *program);
qog_emitted qog_emit_cells(qog_scope *s, const qog_dialect *dialect, const qog_program *program,
                           const qog_region *region, const qog_target *target);

#endif
