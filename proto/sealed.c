/* Host memory that can cross to another process and can never change: a sealed memfd. */
#include "sealed.h"

#include "fail.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEALS = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW };

static qog_status refused(const char *step) {
    if (errno == EMFILE || errno == ENFILE)
        return QOG_FAIL(QOG_LIMIT, "too many files are open; close some, or raise `ulimit -n`");
    if (errno == ENOMEM || errno == ENOSPC)
        return QOG_NO_MEMORY();
    return QOG_FAIL(QOG_FAILED, "cannot %s shared memory: %s; check that memfd_create is allowed",
                    step, strerror(errno));
}

qog_status qog_sealed_create(int *descriptor) {
    *descriptor = memfd_create("qog-data", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return *descriptor < 0 ? refused("create") : QOG_OK;
}

qog_status qog_sealed_append(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return refused("fill");
        done += written > 0 ? (size_t)written : 0;
    }
    return QOG_OK;
}

qog_status qog_sealed_finish(int descriptor) {
    return fcntl(descriptor, F_ADD_SEALS, SEALS) ? refused("seal") : QOG_OK;
}

qog_status qog_sealed_map(int descriptor, qog_mapped *mapped) {
    struct stat file;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS || fstat(descriptor, &file) || file.st_size <= 0)
        return QOG_FAIL(QOG_INVALID, "a descriptor is not a filled memfd that is sealed against "
                                     "writing, shrinking and growing; seal it before sending");
    /* Before Linux 6.7 a write seal forbids MAP_SHARED even for reading. A private mapping that is
     * never written shares the same pages. */
    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return refused("map");
    *mapped = (qog_mapped){bytes, (size_t)file.st_size};
    return QOG_OK;
}

void qog_sealed_unmap(qog_mapped *mapped) {
    if (mapped->bytes)
        munmap((void *)mapped->bytes, mapped->size);
    *mapped = (qog_mapped){0};
}
