/* Printing a program as the source of a GPU kernel. */
#ifndef QOG_KERNELS_EMIT_H
#define QOG_KERNELS_EMIT_H

#include "tiling.h"

/* One 8-byte field of the kernel's first parameter: a value, or else a column's address. */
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

qog_emitted qog_emit_fill(qog_scope *s, const qog_program *program);
qog_emitted qog_emit_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                           const qog_target *target);

#endif
