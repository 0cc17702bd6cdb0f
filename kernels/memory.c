/* Memory on any back end, counted in its ledger: shared allocations, and a scope's scratch. */
#include "engine.h"

#include "number.h"

void qog_backend_limit_host(qog_backend *backend, int64_t bytes) {
    backend->host->host_limit = bytes;
}

qog_status qog_host_reserve(qog_backend *backend, int64_t bytes, const char *what) {
    qog_backend *host = backend->host;
    long long used = host->host_bytes;
    while (bytes <= host->host_limit - used)
        if (atomic_compare_exchange_weak(&host->host_bytes, &used, used + bytes))
            return QOG_OK;
    return QOG_FAIL(QOG_LIMIT,
                    "%s needs %s of host memory, but of the server's host limit of %s, %s is in "
                    "use; drop models, use smaller ones, or raise qogd's --host-limit",
                    what, qog_size_format((double)bytes).text,
                    qog_size_format((double)host->host_limit).text,
                    qog_size_format((double)used).text);
}

void qog_host_unreserve(qog_backend *backend, int64_t bytes) {
    backend->host->host_bytes -= bytes;
}

qog_status qog_backend_reserve(qog_backend *backend, int64_t bytes, const char *what) {
    const qog_ledger *ledger = &backend->ledger;
    return ledger->reserve ? ledger->reserve(ledger->context, bytes, what) : QOG_OK;
}

void qog_backend_unreserve(qog_backend *backend, int64_t bytes) {
    if (backend->ledger.release)
        backend->ledger.release(backend->ledger.context, bytes);
}

/* After a refusal: whether something has been freed, so that another try may succeed. */
static bool relieve(qog_backend *backend) {
    const qog_ledger *ledger = &backend->ledger;
    return ledger->relieve && !qog_backend_lost(backend) && ledger->relieve(ledger->context);
}

qog_status qog_memory_create(qog_backend *backend, int64_t bytes, qog_use use, const char *what,
                             qog_memory *memory) {
    bytes = qog_round_up(qog_most(bytes, 1), backend->granule);
    const qog_ledger *ledger = &backend->ledger;
    qog_memory wanted = {.backend = backend, .bytes = bytes, .descriptor = -1, .use = (int)use};
    if (ledger->reuse && ledger->reuse(ledger->context, &wanted)) {
        *memory = wanted;
        return QOG_OK;
    }
    QOG_TRY(qog_backend_reserve(backend, bytes, what));
    qog_status status;
    do {
        *memory = wanted;
        status = backend->ops->create(memory);
        if (status == QOG_OK)
            return QOG_OK;
        backend->ops->free(memory);
    } while (status == QOG_LIMIT && relieve(backend));
    qog_backend_unreserve(backend, bytes);
    *memory = (qog_memory){0};
    return status;
}

qog_status qog_memory_create_draft(qog_backend *backend, int64_t bytes, qog_memory *memory) {
    QOG_TRY(qog_memory_create(backend, bytes, QOG_USE_DRAFT, "the draft", memory));
    qog_status status = backend->ops->zero(memory);
    if (status == QOG_OK)
        status = backend->ops->publish(memory);
    if (status != QOG_OK)
        qog_memory_free(memory);
    return status;
}

qog_status qog_memory_move(qog_backend *backend, qog_use use, qog_memory *memory) {
    qog_memory from = *memory;
    *memory = (qog_memory){0};
    qog_status status = qog_memory_create(backend, from.bytes, use, "the view", memory);
    if (status == QOG_OK)
        status = backend->ops->zero(memory);
    if (status == QOG_OK)
        status = backend->ops->write(memory, from.address, from.bytes);
    if (status == QOG_OK)
        status = backend->ops->publish(memory);
    if (status != QOG_OK)
        qog_memory_free(memory);
    qog_memory_free(&from);
    return status;
}

void qog_memory_free(qog_memory *memory) {
    if (!memory->backend)
        return;
    memory->backend->ops->free(memory);
    qog_backend_unreserve(memory->backend, memory->bytes);
    *memory = (qog_memory){0};
}

void qog_memory_free_spare(qog_memory *memory) {
    memory->backend->ops->free(memory);
    *memory = (qog_memory){0};
}

void qog_buffer_free(qog_buffer *buffer) {
    if (!buffer || !buffer->address)
        return;
    buffer->engine->ops->give_back(buffer);
    qog_backend_unreserve(buffer->engine, buffer->bytes);
    buffer->address = NULL;
}

static void free_buffer(void *buffer) {
    qog_buffer_free(buffer);
}

qog_buffer *qog_buffer_create(qog_scope *s, qog_backend *engine, int64_t bytes) {
    qog_buffer *buffer = QOG_NEW(s, qog_buffer, 1);
    *buffer = (qog_buffer){.engine = engine, .scope = s, .bytes = qog_most(bytes, 8)};
    engine->ops->enter(s);
    qog_scope_check(s, qog_backend_reserve(engine, buffer->bytes, "the build's working memory"));
    do
        buffer->address = engine->ops->borrow(s, buffer->bytes);
    while (!buffer->address && relieve(engine));
    if (!buffer->address) {
        qog_backend_unreserve(engine, buffer->bytes);
        qog_scope_leave(s, qog_backend_lost(engine) ? QOG_FAILED : QOG_LIMIT);
    }
    qog_scope_defer_device(s, free_buffer, buffer);
    return buffer;
}

qog_buffer *qog_buffer_upload(qog_scope *s, qog_backend *engine, const void *host, int64_t bytes) {
    qog_buffer *buffer = qog_buffer_create(s, engine, bytes);
    engine->ops->copy(s, buffer->address, host, bytes);
    return buffer;
}

qog_entries qog_entries_create(qog_scope *s, qog_backend *engine, int64_t count, bool real) {
    qog_entries entries = {.engine = engine, .count = count, .real = real};
    entries.keys = qog_buffer_create(s, engine, count * (int64_t)sizeof(int64_t));
    entries.values = qog_buffer_create(s, engine, count * (int64_t)sizeof(qog_value));
    return entries;
}

void qog_entries_free(qog_entries *entries) {
    qog_buffer_free(entries->keys);
    qog_buffer_free(entries->values);
}

static qog_buffer *move_buffer(qog_scope *s, qog_buffer *from, qog_backend *engine, int64_t bytes) {
    qog_buffer *to = qog_buffer_create(s, engine, bytes);
    s->job->backend->ops->copy(s, to->address, from->address, bytes);
    qog_buffer_free(from);
    return to;
}

void qog_entries_move(qog_scope *s, qog_entries *entries, qog_backend *engine) {
    if (entries->engine == engine ||
        (entries->engine->ops->host_memory && engine->ops->host_memory))
        return;
    int64_t bytes = entries->count * (int64_t)sizeof(qog_value);
    if (entries->keys)
        entries->keys = move_buffer(s, entries->keys, engine, bytes);
    entries->values = move_buffer(s, entries->values, engine, bytes);
    entries->engine = engine;
}
