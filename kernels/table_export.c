/* Reading a table back, as it would be given to qog_table_create. */
#include "table_forms.h"

#include "engine.h"

#include <string.h>

qog_table_spec qog_table_describe(const qog_table *table) {
    qog_table_spec spec = {.rank = table->rank,
                           .dtype = table->values.dtype,
                           .sparse = table->sparse,
                           .count = table->values.count,
                           .keys = table->keys.host,
                           .values = table->values.host};
    memcpy(spec.shape, table->shape, sizeof spec.shape);
    memcpy(spec.labels, table->labels, sizeof spec.labels);
    return spec;
}

typedef struct download {
    void *to;
    const char *from;
    int64_t bytes;
} download;

static void copy_to_host(qog_scope *s, void *context) {
    const download *span = context;
    s->job->backend->ops->copy(s, span->to, span->from, span->bytes);
}

qog_status qog_table_download(const qog_job *job, const qog_table *table, int64_t at, int64_t bytes,
                              void *to) {
    return qog_scope_call(NULL, job, copy_to_host,
                          &(download){to, (const char *)table->values.device + at, bytes});
}
