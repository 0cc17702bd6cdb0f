/* Writable copies of mapped arrays. */
#include "gpu.h"

#include "fail.h"

#include <qog/view.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

struct qog_copy {
    const qog_gpu *gpu; /* NULL for host memory */
    void *address;
};

static qog_status fill(qog_copy *copy, const qog_gpu *from, const void *array, size_t bytes) {
    if (from)
        QOG_TRY(qog_gpu_wait(from));
    if (copy->gpu)
        return qog_gpu_duplicate(from, array, bytes, &copy->address);
    if (posix_memalign(&copy->address, ALIGNMENT, bytes ? bytes : 1))
        return QOG_NO_MEMORY();
    if (!bytes)
        return QOG_OK;
    if (from)
        return qog_gpu_read(from, array, bytes, copy->address);
    memcpy(copy->address, array, bytes);
    return QOG_OK;
}

qog_status qog_copy_create(const void *array, size_t bytes, int device, bool to_host,
                           qog_copy **copy) {
    const qog_gpu *from = qog_gpu_opened(device);
    *copy = NULL;
    if ((device >= 0 && !from) || (bytes && !array))
        return QOG_FAIL(QOG_INVALID, "there is no such array to copy; give the address and the "
                                     "device of a mapped view");
    qog_copy *created = malloc(sizeof *created);
    if (!created)
        return QOG_NO_MEMORY();
    *created = (qog_copy){.gpu = to_host ? NULL : from};
    qog_status status = fill(created, from, array, bytes);
    if (status == QOG_OK)
        *copy = created;
    else
        qog_copy_free(created);
    return status;
}

void *qog_copy_address(const qog_copy *copy) {
    return copy->address;
}

void qog_copy_free(qog_copy *copy) {
    if (copy && !copy->gpu)
        free(copy->address);
    else if (copy && copy->address)
        qog_gpu_free(copy->gpu, copy->address);
    free(copy);
}
