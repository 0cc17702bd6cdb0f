/* What the package calls in libqog-python. A call that takes or gives an object needs the GIL. */
#ifndef QOG_PYTHON_NATIVE_H
#define QOG_PYTHON_NATIVE_H

#include "python.h"

#include <qog/formats.h>
#include <qog/solve.h>

/* A view, a draft or a copy, with a count of the Python handles and DLPack tensors that use it. */
typedef struct qog_python_share qog_python_share;

/* The caller has the one reference. Without memory it gives NULL. */
QOG_API qog_python_share *qog_python_share_create(void *memory, void (*release)(void *memory));

/* From any thread, with or without the GIL, and even after the interpreter has gone. */
QOG_API void qog_python_share_drop(qog_python_share *share);

typedef struct qog_python_array {
    void *address;
    int device; /* a CUDA ordinal, or -1 */
    int rank;
    int64_t shape[QOG_MAX_RANK], strides[QOG_MAX_RANK]; /* in elements */
    bool real;
    uint8_t bits;
    bool read_only, copied;
} qog_python_array;

/* A DLPack capsule whose tensor has a reference on `share`. */
QOG_API PyObject *qog_python_capsule(qog_python_share *share, const qog_python_array *array,
                                     bool versioned);

/* A base class whose buffer is that of what its method `_buffer` returns. */
QOG_API PyObject *qog_python_buffer_type(void);

/* Callbacks for libqog. On the main thread they run Python's signal handlers. An exception ends the
 * library's call, and is kept until qog_python_raise, on the same thread, raises it. */
QOG_API bool qog_python_interrupted(void *unused);
QOG_API void qog_python_raise(void);

/* The context of those that follow. Either callable may be NULL. */
typedef struct qog_python_audience {
    PyObject *progress; /* takes the address of the progress, or a share done; returns a bool */
    PyObject *note;     /* takes the kind and the message, as bytes */
    double next_glance;
} qog_python_audience;

QOG_API bool qog_python_solving(void *audience, const qog_solve_progress *progress);
QOG_API bool qog_python_streaming(void *audience, const char *path, double done);
QOG_API void qog_python_note(void *audience, qog_note_kind kind, const char *message);

#endif
