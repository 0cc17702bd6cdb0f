/* A recipe as bytes: a header, the protocol's Recipe message, and then its arrays.
 *
 * The arrays stay out of the message, as they do in a frame, since a message ends at 2 GiB. */
#include "connection.h"
#include "recipe_private.h"

#include <stdlib.h>
#include <zlib.h>

#define MAGIC "QoG recipe\n"

enum { VERSION = 1, ALIGNMENT = 8 };

typedef struct header {
    char magic[12];
    uint32_t version;
    uint64_t checksum; /* of all that follows it */
    uint64_t message_bytes, array_bytes;
} header;

typedef struct arrays {
    uint8_t *bytes; /* NULL while they are only being measured */
    size_t size;
} arrays;

static size_t aligned(size_t size) {
    return size + -size % ALIGNMENT;
}

static uint64_t checksum_of(const uint8_t *bytes, size_t size) {
    size_t skipped = offsetof(header, message_bytes);
    return crc32_z(0, bytes + skipped, size - skipped);
}

static void append(arrays *all, const void *bytes, size_t size) {
    if (all->bytes && size > 0)
        memcpy(all->bytes + all->size, bytes, size);
    all->size += size;
}

/* Points the blob at what has been appended since `at`. */
static void close_array(arrays *all, size_t at, Qog__Blob *blob) {
    *blob = (Qog__Blob){.base = blob->base, .file = 1, .at = at, .size = all->size - at};
    append(all, (char[ALIGNMENT]){0}, aligned(all->size) - all->size);
}

static void place_table(const qog_recipe_table *table, Qog__Table *wire, arrays *all) {
    size_t at = all->size;
    append(all, table->values, (size_t)table->count * qog_dtype_size(table->dtype));
    close_array(all, at, wire->values);
    if (table->sparse) {
        at = all->size;
        append(all, table->keys, (size_t)table->count * sizeof *table->keys);
        close_array(all, at, wire->keys);
    }
    for (size_t k = 0; k < wire->n_axes; k++) {
        const qog_labels *labels = table->labels[wire->axes[k]->axis];
        at = all->size;
        for (int64_t label = 0; label < labels->count; label++)
            append(all, labels->names[label], strlen(labels->names[label]) + 1);
        close_array(all, at, wire->axes[k]->labels->names);
    }
}

static size_t place_tables(const qog_recipe *recipe, Qog__Recipe *wire, uint8_t *bytes) {
    arrays all = {.bytes = bytes};
    for (size_t k = 0; k < recipe->table_count; k++)
        place_table(&recipe->tables[k], wire->tables[k], &all);
    return all.size;
}

static qog_status pack(const qog_recipe *recipe, Qog__Recipe *wire, uint8_t *bytes, size_t room,
                       size_t *size) {
    header head = {MAGIC, VERSION, .array_bytes = place_tables(recipe, wire, NULL)};
    head.message_bytes = qog__recipe__get_packed_size(wire);
    if (head.message_bytes > QOG_REQUEST_BYTES)
        return QOG_FAIL(QOG_LIMIT, "the recipe's source and parameters are over the limit of 64 "
                                   "MiB; move numbers from the source into tables");
    size_t start = sizeof head + aligned(head.message_bytes);
    *size = start + head.array_bytes;
    if (!bytes)
        return QOG_OK;
    if (room < *size)
        return QOG_FAIL(QOG_INVALID, "the recipe takes %zu bytes, not %zu; give it that room",
                        *size, room);
    memset(bytes, 0, start);
    memcpy(bytes, &head, sizeof head);
    qog__recipe__pack(wire, bytes + sizeof head);
    place_tables(recipe, wire, bytes + start);
    head.checksum = checksum_of(bytes, *size);
    memcpy(bytes, &head, sizeof head);
    return QOG_OK;
}

qog_status qog_recipe_pack(const qog_recipe *recipe, void *bytes, size_t room, size_t *size) {
    if (!recipe || !size)
        return QOG_FAIL(QOG_INVALID, "qog_recipe_pack was given NULL; pass a recipe and a size");
    qog_outgoing frame = {0};
    Qog__Recipe *wire = qog_write_recipe(&frame, recipe);
    qog_status status = frame.heap.status;
    if (status == QOG_OK)
        status = pack(recipe, wire, bytes, room, size);
    qog_outgoing_free(&frame);
    return status;
}

static qog_status damaged(const char *fault) {
    return QOG_FAIL(QOG_INVALID, "the recipe's bytes are damaged: %s; pack or copy them again",
                    fault);
}

static qog_status count_cells(const Qog__Table *wire, int64_t *cells) {
    if (wire->n_shape > QOG_MAX_RANK || !qog_dtype_size((qog_dtype)wire->dtype))
        return damaged("a table has an unknown rank or type");
    *cells = 1;
    for (size_t axis = 0; axis < wire->n_shape; axis++) {
        if (wire->shape[axis] < 0 || __builtin_mul_overflow(*cells, wire->shape[axis], cells))
            return damaged("a table has an impossible shape");
    }
    return wire->keys || wire->count == *cells ? QOG_OK
                                               : damaged("a table does not fill its shape");
}

static void *duplicate(const void *bytes, size_t size) {
    void *copy = malloc(size + 1);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static qog_status read_sparse(const Qog__Table *wire, int64_t cells, const uint8_t *keys,
                              const void *values, qog_recipe *recipe) {
    size_t count = (size_t)wire->count;
    for (size_t entry = 0; entry < count; entry++) {
        int64_t key; /* the caller's bytes need not be aligned */
        memcpy(&key, keys + entry * sizeof key, sizeof key);
        if (key < 0 || key >= cells)
            return damaged("an entry lies outside its table");
    }
    qog_dtype dtype = (qog_dtype)wire->dtype;
    int64_t *own_keys = duplicate(keys, count * sizeof *own_keys);
    void *own_values = duplicate(values, count * qog_dtype_size(dtype));
    if (!own_keys || !own_values) {
        free(own_keys);
        free(own_values);
        return QOG_NO_MEMORY();
    }
    return qog_recipe_adopt_sparse(recipe, wire->name, (int)wire->n_shape, wire->shape, wire->count,
                                   own_keys, dtype, own_values);
}

static qog_status read_table(qog_incoming *frame, const Qog__Table *wire, qog_recipe *recipe) {
    int64_t cells;
    QOG_TRY(count_cells(wire, &cells));
    qog_dtype dtype = (qog_dtype)wire->dtype;
    const void *values = qog_incoming_blob(frame, wire->values, wire->count, qog_dtype_size(dtype));
    const void *keys =
        wire->keys ? qog_incoming_blob(frame, wire->keys, wire->count, sizeof(int64_t)) : NULL;
    if (!values || (wire->keys && !keys))
        return damaged("an array is not where its table says");
    QOG_TRY(keys ? read_sparse(wire, cells, keys, values, recipe)
                 : qog_recipe_set_table(recipe, wire->name, (int)wire->n_shape, wire->shape, dtype,
                                        values));
    for (size_t k = 0; k < wire->n_axes; k++) {
        uint32_t axis = wire->axes[k]->axis;
        const qog_labels *labels = qog_incoming_labels(frame, wire->axes[k]->labels);
        if (frame->heap.status == QOG_LIMIT)
            return QOG_NO_MEMORY();
        if (!labels || axis >= wire->n_shape || labels->count != wire->shape[axis])
            return damaged("some labels do not fit their axis");
        QOG_TRY(qog_recipe_set_labels(recipe, wire->name, (int)axis, labels->names));
    }
    return QOG_OK;
}

static qog_status read_recipe(qog_incoming *frame, qog_recipe **recipe) {
    const Qog__Recipe *wire = frame->body;
    if (wire->sense != QOG_MINIMIZE && wire->sense != QOG_MAXIMIZE)
        return damaged("the sense is unknown");
    QOG_TRY(qog_recipe_create(wire->has_source ? wire->source : NULL,
                              *wire->origin ? wire->origin : NULL, recipe));
    if (wire->has_sense)
        qog_recipe_set_sense(*recipe, (qog_sense)wire->sense);
    for (size_t k = 0; k < wire->n_params; k++)
        QOG_TRY(qog_recipe_set_param(*recipe, wire->params[k]->name, wire->params[k]->value));
    for (size_t k = 0; k < wire->n_tables; k++)
        QOG_TRY(read_table(frame, wire->tables[k], *recipe));
    return QOG_OK;
}

static qog_status read_header(const uint8_t *bytes, size_t size, header *head) {
    if (!bytes || size < sizeof *head || memcmp(bytes, MAGIC, sizeof head->magic) != 0)
        return QOG_FAIL(QOG_INVALID, "the bytes are not a recipe; give those of a packed one");
    memcpy(head, bytes, sizeof *head);
    if (head->version != VERSION)
        return QOG_FAIL(QOG_LIMIT, "the recipe was packed by a later release, or in another byte "
                                   "order; pack it with this release, on a machine like this one");
    size_t rest = size - sizeof *head;
    if (head->message_bytes > QOG_REQUEST_BYTES || aligned(head->message_bytes) > rest ||
        head->array_bytes != rest - aligned(head->message_bytes))
        return damaged("they are cut short, or have more at their end");
    return head->checksum == checksum_of(bytes, size) ? QOG_OK : damaged("the checksum is wrong");
}

qog_status qog_recipe_unpack(const void *bytes, size_t size, qog_recipe **recipe) {
    if (!recipe)
        return QOG_FAIL(QOG_INVALID, "qog_recipe_unpack was given NULL; pass a recipe to fill");
    *recipe = NULL;
    header head;
    QOG_TRY(read_header(bytes, size, &head));
    /* The arrays stand in for a file that is mapped already, so only the heap needs freeing. */
    const uint8_t *message = (const uint8_t *)bytes + sizeof head;
    qog_mapped mapped = {message + aligned(head.message_bytes), head.array_bytes};
    qog_incoming frame = {.file_count = 1, .files = &(int){0}, .mapped = &mapped};
    qog_status status =
        qog_incoming_unpack(&qog__recipe__descriptor, message, head.message_bytes, &frame);
    if (status == QOG_OK)
        status = read_recipe(&frame, recipe);
    qog_arena_free(&frame.heap.arena);
    if (status != QOG_OK) {
        qog_recipe_free(*recipe);
        *recipe = NULL;
    }
    return status;
}
