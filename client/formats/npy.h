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
qog_status qog_npy_read(qog_infile *stream, qog_npy *array);

#endif
