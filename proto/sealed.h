/* Host memory that can cross to another process and can never change: a sealed memfd. */
#ifndef QOG_PROTO_SEALED_H
#define QOG_PROTO_SEALED_H

#include <qog/error.h>
#include <stddef.h>

/* Below this, copying through the socket costs less than a memfd's system calls. */
enum { QOG_INLINE_BYTES = 32768 };

/* A read-only mapping. All zeros is none. */
typedef struct qog_mapped {
    const void *bytes;
    size_t size;
} qog_mapped;

/* Create, append, then finish. The caller closes the descriptor, whatever fails after creation. */
qog_status qog_sealed_create(int *descriptor);
qog_status qog_sealed_append(int descriptor, const void *bytes, size_t size);
qog_status qog_sealed_finish(int descriptor);

/* Maps all of it, and refuses a file that could still change. The descriptor may then be closed. */
qog_status qog_sealed_map(int descriptor, qog_mapped *mapped);
void qog_sealed_unmap(qog_mapped *mapped);

#endif
