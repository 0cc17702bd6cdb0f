/* NumPy's .npy files. */
#ifndef QOG_FORMATS_NPY_H
#define QOG_FORMATS_NPY_H

#include "infile.h"
#include "numbers.h"

typedef struct qog_npy {
    int rank;
    int64_t shape[QOG_MAX_RANK];
    qog_numbers cells; /* row-major; the caller frees them, even after a failure */
} qog_npy;

bool qog_npy_starts(const qog_infile *stream);

/* With `skips_diagonal`, NaN and infinities on a square array's diagonal read as zeros. */
qog_status qog_npy_read(qog_infile *stream, bool skips_diagonal, qog_npy *array);

#endif
