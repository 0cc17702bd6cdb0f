/* A table as a file. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 8 << 20 };

qog_state_path qog_state_table_path(const char *stem, const char *ending, size_t place) {
    return qog_state_path_format("%s%s/table-%zu", stem, ending, place);
}

static void write_labels(qog_state_writer *writer, int64_t axis, const qog_labels *labels) {
    uint64_t length = sizeof axis;
    for (int64_t k = 0; k < labels->count; k++)
        length += strlen(labels->names[k]) + 1;
    qog_state_record_open(writer, "LABL", length);
    qog_state_record_add(writer, &axis, sizeof axis);
    for (int64_t k = 0; k < labels->count; k++)
        qog_state_record_add(writer, labels->names[k], strlen(labels->names[k]) + 1);
    qog_state_record_close(writer);
}

/* In pieces, so that a sealed draft never needs a whole copy on the host. */
static qog_status write_values(const qog_job *job, qog_state_writer *writer,
                               const qog_table *table) {
    qog_table_spec spec = qog_table_describe(table);
    int64_t bytes = spec.count * (int64_t)qog_dtype_size(spec.dtype);
    char *room = spec.values ? NULL : malloc(PIECE_BYTES);
    qog_status status = spec.values || room ? QOG_OK : QOG_NO_MEMORY();
    qog_state_record_open(writer, "VALS", (uint64_t)bytes);
    for (int64_t at = 0; at < bytes && status == QOG_OK && !writer->error; at += PIECE_BYTES) {
        int64_t size = bytes - at < PIECE_BYTES ? bytes - at : PIECE_BYTES;
        if (*job->cancelled)
            status = QOG_FAIL(QOG_FAILED, "nobody waits for the answer; ask again");
        else if (room)
            status = qog_table_download(job, table, at, size, room);
        if (status == QOG_OK)
            qog_state_record_add(writer, room ? room : (const char *)spec.values + at,
                                 (size_t)size);
    }
    qog_state_record_close(writer);
    free(room);
    return status;
}

qog_status qog_state_table_write(const qog_job *job, const qog_state *state,
                                 const qog_stored_model *model, size_t place) {
    const qog_named_table *table = &model->source.tables[place];
    qog_table_spec spec = qog_table_describe(table->table);
    qog_state_writer writer;
    qog_state_writer_create(&writer, state->folder,
                            qog_state_table_path(model->saved.stem, QOG_STATE_SCRAP, place).text);
    qog_state_write_text(&writer, "NAME", table->name);
    qog_state_write_whole(&writer, "TYPE", spec.dtype);
    qog_state_write(&writer, "SHAP", spec.shape, (size_t)spec.rank * sizeof *spec.shape);
    for (int axis = 0; axis < spec.rank; axis++)
        if (spec.labels[axis])
            write_labels(&writer, axis, spec.labels[axis]);
    if (spec.sparse)
        qog_state_write(&writer, "KEYS", spec.keys, (size_t)spec.count * sizeof *spec.keys);
    qog_status status = write_values(job, &writer, table->table);
    qog_state_write(&writer, "DONE", NULL, 0);
    int error = qog_state_writer_close(&writer, status == QOG_OK);
    return status == QOG_OK && error ? qog_state_failure(state, "save", model->name, error)
                                     : status;
}

typedef struct reading {
    qog_state_file file;
    qog_arena arena;
    qog_table_spec spec;
    qog_labels labels[QOG_MAX_RANK];
    qog_state_record keys, values;
} reading;

static qog_status read_labels(reading *in, qog_state_record *record, bool *whole) {
    int64_t axis, count = 0;
    *whole = qog_state_take_whole(record, &axis) && axis >= 0 && axis < QOG_MAX_RANK;
    if (!*whole)
        return QOG_OK;
    for (size_t k = 0; k < record->size; k++)
        count += !record->bytes[k];
    const char **names = qog_arena_allocate(&in->arena, (size_t)count, sizeof *names);
    /* A table may give the file's bytes back before it has copied its labels. */
    record->bytes = qog_arena_copy(&in->arena, record->bytes, record->size, 1);
    if (!names || !record->bytes)
        return QOG_NO_MEMORY();
    for (int64_t k = 0; k < count; k++)
        qog_state_take_text(record, &names[k]);
    in->labels[axis] = (qog_labels){count, names};
    in->spec.labels[axis] = &in->labels[axis];
    return QOG_OK;
}

static bool read_type(qog_table_spec *spec, qog_state_record *record) {
    int64_t type;
    if (!qog_state_take_whole(record, &type) || type < 0 || type > INT8_MAX)
        return false;
    spec->dtype = (qog_dtype)type;
    return true;
}

static bool read_shape(qog_table_spec *spec, qog_state_record *record) {
    for (spec->rank = 0; spec->rank < QOG_MAX_RANK; spec->rank++)
        if (!qog_state_take_whole(record, &spec->shape[spec->rank]))
            break;
    return !record->size;
}

static qog_status read_record(reading *in, qog_state_record *record) {
    bool whole = *record->tag;
    if (qog_state_record_is(record, "NAME"))
        whole = qog_state_take_text(record, &in->spec.name);
    else if (qog_state_record_is(record, "TYPE"))
        whole = read_type(&in->spec, record);
    else if (qog_state_record_is(record, "SHAP"))
        whole = read_shape(&in->spec, record);
    else if (qog_state_record_is(record, "LABL"))
        QOG_TRY(read_labels(in, record, &whole));
    else if (qog_state_record_is(record, "KEYS"))
        in->keys = *record;
    else if (qog_state_record_is(record, "VALS"))
        in->values = *record;
    else if (*record->tag)
        return qog_state_file_unknown(&in->file, record);
    return whole ? QOG_OK : qog_state_file_damaged(&in->file, "a part is missing");
}

static qog_status read_spec(reading *in, const char *name) {
    for (;;) {
        qog_state_record record;
        QOG_TRY(qog_state_file_next(&in->file, &record));
        if (qog_state_record_is(&record, "DONE"))
            break;
        QOG_TRY(read_record(in, &record));
    }
    qog_table_spec *spec = &in->spec;
    size_t size = qog_dtype_size(spec->dtype), count = size ? in->values.size / size : 0;
    spec->sparse = in->keys.bytes != NULL;
    if (!spec->name || strcmp(spec->name, name) != 0 || !size || !in->values.bytes ||
        count * size != in->values.size ||
        (spec->sparse && in->keys.size != count * sizeof(int64_t)))
        return qog_state_file_damaged(&in->file, "it is not the table that the recipe names");
    spec->name = name;
    spec->count = (int64_t)count;
    spec->keys = (const int64_t *)in->keys.bytes;
    spec->values = in->values.bytes;
    return QOG_OK;
}

qog_status qog_state_table_read(const qog_job *job, const qog_state *state, const char *stem,
                                size_t place, qog_named_table *table) {
    reading in = {.spec.payer = job->backend};
    qog_status status = qog_state_file_read(
        state->folder, qog_state_table_path(stem, QOG_STATE_LIVE, place).text, &in.file);
    if (status == QOG_OK)
        status = read_spec(&in, table->name);
    if (status == QOG_OK) {
        in.spec.release = free;
        in.spec.context = in.file.bytes;
        status = qog_table_create(&in.spec, &table->table);
    } else {
        free(in.file.bytes);
    }
    qog_arena_free(&in.arena);
    return status;
}
