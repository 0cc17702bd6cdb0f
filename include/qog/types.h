/* Layouts, element types, and where a view keeps each of its cells. */
#ifndef QOG_TYPES_H
#define QOG_TYPES_H

#include <qog/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QOG_MAX_RANK 8

typedef enum qog_layout {
    QOG_PACKED = 0,    /* the upper triangle, row by row: (i, j) is at j + n*i - i*(i+1)/2 */
    QOG_UPPER = 1,     /* n by n, with zeros below the diagonal */
    QOG_SYMMETRIC = 2, /* J, with a zero diagonal and each coupling whole in both places, and h */
    QOG_CSR = 3,       /* the same J, sparse, and h */
    QOG_TABLE = 4      /* one of the model's tables, dense and row-major */
} qog_layout;

typedef enum qog_dtype {
    QOG_F64 = 0,
    QOG_F32 = 1,
    QOG_F16 = 2,
    QOG_I64 = 3,
    QOG_I32 = 4,
    QOG_I16 = 5,
    QOG_I8 = 6,
    QOG_AUTO = 7 /* in a request: the narrowest type that holds every cell */
} qog_dtype;

typedef enum qog_sense { QOG_MINIMIZE = 0, QOG_MAXIMIZE = 1 } qog_sense;

/* How a view's memory reaches another process. */
typedef enum qog_sharing {
    QOG_SHARE_MEMFD = 0,    /* host memory, sealed against writes */
    QOG_SHARE_CUDA_IPC = 1, /* a cudaIpcMemHandle; a stray write spoils the view for all */
    QOG_SHARE_CUDA_FD = 2   /* device memory by descriptor, mapped read-only */
} qog_sharing;

/* A value that is exact when it is whole. */
typedef struct qog_number {
    double value;  /* the nearest double */
    bool whole;    /* computed in integers, with no rounding */
    char text[47]; /* every digit if whole, else the shortest decimal that reads back; valid JSON */
} qog_number;

/* Names as the programs spell them. An unknown value gives NULL, or a size of 0. */
QOG_API const char *qog_layout_name(qog_layout layout);
QOG_API const char *qog_dtype_name(qog_dtype dtype);
QOG_API size_t qog_dtype_size(qog_dtype dtype);
QOG_API qog_status qog_layout_parse(const char *name, qog_layout *layout);
QOG_API qog_status qog_dtype_parse(const char *name, qog_dtype *dtype);

/* Element `index` of a host array of that type. */
QOG_API double qog_dtype_read(qog_dtype dtype, const void *array, int64_t index);

#ifdef __cplusplus
}
#endif

#endif
