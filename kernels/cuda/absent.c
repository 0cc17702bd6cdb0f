/* What stands in for the kernel compiler in a build without a CUDA toolkit. */
#include "compiler.h"

void qog_compiler_try(qog_scope *s, const char *source) {
    (void)source;
    QOG_RAISE(s, QOG_LIMIT,
              "this build of QoG cannot compile CUDA kernels; build it where the CUDA toolkit is "
              "installed");
}
