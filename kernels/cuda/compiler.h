/* From kernel source to a cubin, by NVRTC, with a cache in the user's private folder. It needs no
 * GPU and no driver. */
#ifndef QOG_KERNELS_CUDA_COMPILER_H
#define QOG_KERNELS_CUDA_COMPILER_H

#include "scope.h"

/* Loads NVRTC, or says why it cannot. */
qog_status qog_compiler_load(void);

/* The cubin for compute capability `architecture` (such as 90), which lasts as long as the scope.
 * With `fresh`, the cache is not read. */
const void *qog_compiler_cubin(qog_scope *s, const char *source, int architecture, bool fresh);

/* Fails unless the source compiles for the oldest GPU that is supported. */
void qog_compiler_try(qog_scope *s, const char *source);

#endif
