/* Linked into a copy of qogd for tests. Building the table "fault" of any model ruins the device,
 * and with $QOG_TEST_BAD_SYNC=N the Nth fsync fails. */
#include "engine.h"
#include "model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap chooses these names. */
__typeof__(qog_checked_build) __wrap_qog_checked_build, __real_qog_checked_build;
__typeof__(fsync) __wrap_fsync, __real_fsync;

int __wrap_fsync(int descriptor) {
    static atomic_long count;
    const char *bad = getenv("QOG_TEST_BAD_SYNC");
    if (!bad || ++count != strtol(bad, NULL, 10))
        return __real_fsync(descriptor);
    errno = EIO;
    return -1;
}

static void ruin_device(qog_scope *s, void *context) {
    (void)context;
    qog_backend *backend = s->job->backend;
    if (backend->host == backend) {
        atomic_store(&backend->lost, true);
        QOG_RAISE(s, QOG_FAILED, "the GPU failed to read a table (injected); restart the server");
    }
    /* A kernel reads the null page, which the back end must find out for itself. */
    backend->ops->survey(s, &(qog_column){.dtype = QOG_F64, .count = 64});
}

qog_status __wrap_qog_checked_build(const qog_job *job, qog_checked *model,
                                    const qog_view_request *request, qog_built *built) {
    if (request->table && strcmp(request->table, "fault") == 0)
        return qog_scope_call(NULL, job, ruin_device, NULL);
    /* The table "wait" stands for a long build. */
    if (request->table && strcmp(request->table, "wait") == 0)
        while (!*job->cancelled)
            usleep(1000);
    return __real_qog_checked_build(job, model, request, built);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
