/* Reaching the descriptors and the arrays of a frame that has arrived. */
#include "frame.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static qog_status check_place(const qog_incoming *frame, uint32_t place) {
    if (place < 1 || place > frame->file_count)
        return QOG_MALFORMED("a place for a descriptor that it does not carry");
    if (frame->files[place - 1] < 0)
        return QOG_FAIL(QOG_LIMIT, "too many files are open to receive another; close some, or "
                                   "raise `ulimit -n`");
    return QOG_OK;
}

qog_status qog_incoming_take(qog_incoming *frame, uint32_t place, int *descriptor) {
    QOG_TRY(check_place(frame, place));
    *descriptor = frame->files[place - 1];
    frame->files[place - 1] = -1;
    return QOG_OK;
}

static qog_status check_size(const Qog__Blob *blob, int64_t count, size_t size) {
    size_t bytes;
    if (!blob || count < 0 || __builtin_mul_overflow((size_t)count, size, &bytes) ||
        bytes != qog_blob_size(blob))
        return QOG_MALFORMED("an array of the wrong size");
    return QOG_OK;
}

/* Maps the blob's file into `mapped`, unless it is there already. */
static qog_status locate(const qog_incoming *frame, const Qog__Blob *blob, qog_mapped *mapped,
                         const void **bytes) {
    if (!mapped->bytes)
        QOG_TRY(qog_sealed_map(frame->files[blob->file - 1], mapped));
    if (blob->at % 8 || blob->at > mapped->size || blob->size > mapped->size - blob->at)
        return QOG_MALFORMED("an array outside its memfd");
    *bytes = (const char *)mapped->bytes + blob->at;
    return QOG_OK;
}

const void *qog_incoming_blob(qog_incoming *frame, const Qog__Blob *blob, int64_t count,
                              size_t size) {
    static const max_align_t nothing;
    const void *bytes = NULL;
    if (frame->heap.status != QOG_OK || !qog_heap_note(&frame->heap, check_size(blob, count, size)))
        return NULL;
    if (!blob->file)
        return blob->data.len ? (const void *)blob->data.data : &nothing;
    if (qog_heap_note(&frame->heap, check_place(frame, blob->file)))
        qog_heap_note(&frame->heap, locate(frame, blob, &frame->mapped[blob->file - 1], &bytes));
    return bytes;
}

qog_status qog_incoming_keep(qog_incoming *frame, const Qog__Blob *blob, int64_t count, size_t size,
                             qog_kept *kept) {
    *kept = (qog_kept){0};
    QOG_TRY(check_size(blob, count, size));
    if (blob->file) {
        QOG_TRY(check_place(frame, blob->file));
        qog_status status = locate(frame, blob, &kept->mapped, &kept->bytes);
        if (status != QOG_OK)
            qog_kept_free(kept);
        return status;
    }
    void *copy = malloc(blob->data.len + 1);
    if (copy && blob->data.len)
        memcpy(copy, blob->data.data, blob->data.len);
    kept->bytes = copy;
    return copy ? QOG_OK : QOG_NO_MEMORY();
}

void qog_kept_free(qog_kept *kept) {
    if (!kept->mapped.bytes)
        free((void *)kept->bytes);
    qog_sealed_unmap(&kept->mapped);
    kept->bytes = NULL;
}

const qog_labels *qog_incoming_labels(qog_incoming *frame, const Qog__Labels *labels) {
    const Qog__Blob *blob = labels ? labels->names : NULL;
    size_t size = qog_blob_size(blob);
    const char *text = qog_incoming_blob(frame, blob, (int64_t)size, 1);
    if (!labels || !text)
        return NULL;
    bool plausible = (uint64_t)labels->count <= size && (!size || !text[size - 1]);
    size_t count, found = 0, at = 0;
    const char **names = qog_heap_list(&frame->heap, plausible ? (size_t)labels->count : 0, &count);
    for (; found < count && at < size; at += strlen(text + at) + 1)
        names[found++] = text + at;
    if (frame->heap.status == QOG_OK && ((int64_t)found != labels->count || at != size))
        frame->heap.status = QOG_MALFORMED("other labels than it counts");
    qog_labels read = {labels->count, names};
    return frame->heap.status == QOG_OK ? QOG_KEEP(&frame->heap, read) : NULL;
}

void qog_incoming_close(qog_incoming *frame) {
    for (uint32_t k = 0; k < frame->file_count; k++) {
        if (frame->files[k] >= 0)
            close(frame->files[k]);
        frame->files[k] = -1;
    }
}

void qog_incoming_free(qog_incoming *frame) {
    qog_incoming_close(frame);
    for (uint32_t k = 0; k < frame->file_count; k++)
        qog_sealed_unmap(&frame->mapped[k]);
    qog_arena_free(&frame->heap.arena);
    *frame = (qog_incoming){0};
}
