/* A version's solutions as a file.
 *
 * One that changes the pool is appended, with no wait for the disk. Replaying the file gives the
 * pool back. Now and then it is written afresh, without those that have been outdone. */
#include "state.h"

#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RECORDS = 128 };

static qog_state_path file_path(const qog_stored_model *model) {
    return qog_state_path_format("%s" QOG_STATE_LIVE "/solutions", model->saved.stem);
}

static qog_state_path scrap_path(const qog_stored_model *model) {
    return qog_state_path_format("%s" QOG_STATE_LIVE "/solutions" QOG_STATE_SCRAP,
                                 model->saved.stem);
}

static void write_solution(qog_state_writer *writer, const uint8_t *solution, int64_t bits) {
    qog_state_record_open(writer, "SOLN", sizeof bits + (uint64_t)(bits + 7) / 8);
    qog_state_record_add(writer, &bits, sizeof bits);
    for (int64_t first = 0; first < bits; first += 8192) {
        uint8_t packed[8192 / 8] = {0};
        int64_t count = bits - first < 8192 ? bits - first : 8192;
        for (int64_t k = 0; k < count; k++)
            packed[k / 8] |= (uint8_t)(solution[first + k] << k % 8);
        qog_state_record_add(writer, packed, (size_t)(count + 7) / 8);
    }
    qog_state_record_close(writer);
}

/* Makes the scrap that `writer` has filled the model's file. It returns an errno value. */
static int install(const qog_state *state, const qog_stored_model *model,
                   qog_state_writer *writer) {
    int error = qog_state_writer_close(writer, true);
    if (!error &&
        renameat(state->folder, scrap_path(model).text, state->folder, file_path(model).text))
        error = errno;
    if (error)
        unlinkat(state->folder, scrap_path(model).text, 0);
    return error;
}

static int rewrite(const qog_state *state, qog_stored_model *model, const uint8_t *solution) {
    int64_t bits = qog_checked_describe(model->checked)->bits;
    qog_state_writer writer;
    qog_state_writer_create(&writer, state->folder, scrap_path(model).text);
    /* Only the holder of saved.lock changes the pool. */
    for (size_t k = 0; k < model->pool.count; k++)
        write_solution(&writer, model->pool.entries[k]->result.solution, bits);
    write_solution(&writer, solution, bits);
    int error = install(state, model, &writer);
    if (!error)
        model->saved.records = (int64_t)model->pool.count + 1;
    return error;
}

static int append(const qog_state *state, qog_stored_model *model, const uint8_t *solution) {
    qog_state_writer writer;
    qog_state_writer_extend(&writer, state->folder, file_path(model).text);
    write_solution(&writer, solution, qog_checked_describe(model->checked)->bits);
    int error = qog_state_writer_close(&writer, false);
    /* Nothing may follow a record that was cut short. */
    model->saved.records = error ? 0 : model->saved.records + 1;
    return error;
}

qog_status qog_state_pool_offer(qog_task *task, qog_pool_entry *entry, int64_t *record) {
    qog_stored_model *model = task->model;
    qog_saved *saved = &model->saved;
    const qog_state *state = task->store->state;
    int error = 0;
    pthread_mutex_lock(&saved->lock);
    if (*saved->stem && !saved->gone && qog_pool_wants(&model->pool, &entry->result)) {
        bool afresh = !saved->records || saved->records >= MOST_RECORDS;
        error = (afresh ? rewrite : append)(state, model, entry->result.solution);
        saved->unsynced = true;
    }
    bool failed = error && !saved->gone;
    if (failed)
        qog_pool_entry_free(entry);
    else
        *record = qog_pool_offer(&model->pool, entry);
    pthread_mutex_unlock(&saved->lock);
    return failed ? qog_state_failure(state, "save a solution of", model->name, error) : QOG_OK;
}

void qog_state_pool_sync(const qog_state *state, const qog_stored_model *model) {
    if (!model->saved.unsynced || model->saved.gone)
        return;
    qog_state_sync(state, file_path(model).text);
    qog_state_sync(state, qog_state_path_format("%s" QOG_STATE_LIVE, model->saved.stem).text);
}

/* `packed` is NULL at the file's end. */
static qog_status next_solution(qog_state_file *file, int64_t bits, const uint8_t **packed) {
    qog_state_record record;
    int64_t count;
    *packed = NULL;
    QOG_TRY(qog_state_file_next(file, &record));
    if (!*record.tag)
        return QOG_OK;
    if (!qog_state_record_is(&record, "SOLN"))
        return qog_state_file_unknown(file, &record);
    if (!qog_state_take_whole(&record, &count) || count != bits ||
        record.size != (size_t)(bits + 7) / 8)
        return qog_state_file_damaged(file, "a solution does not have the model's bits");
    *packed = record.bytes;
    return QOG_OK;
}

/* Out of the version's folder, which goes when the version does. It returns an errno value. */
static int set_aside(qog_store *store, const qog_stored_model *model) {
    char stem[QOG_STEM_BYTES];
    qog_state_new_stem(model->name, stem);
    qog_state_path aside = qog_state_path_format("%s" QOG_STATE_ASIDE, stem);
    int folder = store->state->folder;
    if (renameat(folder, file_path(model).text, folder, aside.text))
        return errno;
    qog_state_report(store, "set aside as ", aside.text);
    return 0;
}

/* Writes back the solutions that came before a fault. */
static void rescue(const qog_state *state, const qog_stored_model *model, qog_state_file file) {
    qog_state_writer writer;
    qog_state_record record;
    qog_state_writer_create(&writer, state->folder, scrap_path(model).text);
    while (qog_state_file_next(&file, &record) == QOG_OK && *record.tag)
        qog_state_write(&writer, record.tag, record.bytes, record.size);
    install(state, model, &writer);
}

/* Leaves `file` as the run of sound solutions at its start. */
static qog_status survey(qog_state_file *file, int64_t bits, int64_t *count) {
    size_t first = file->at, end;
    const uint8_t *packed;
    qog_status status;
    for (*count = 0;; ++*count) {
        end = file->at;
        status = next_solution(file, bits, &packed);
        if (!packed)
            break;
    }
    file->at = first;
    file->size = end;
    return status;
}

qog_status qog_state_pool_read(qog_store *store, qog_stored_model *model, int64_t bits) {
    const qog_state *state = store->state;
    if (faccessat(state->folder, file_path(model).text, F_OK, 0) && errno == ENOENT)
        return QOG_OK;
    qog_state_file file;
    int64_t count = 0;
    qog_status status = qog_state_file_read(state->folder, file_path(model).text, &file);
    if (status == QOG_OK)
        status = survey(&file, bits, &count);
    /* Without a count of records, the next change writes the file afresh. */
    model->saved.records = status == QOG_OK ? count : 0;
    if (status == QOG_STATE_DAMAGED && file.cut && count) {
        qog_log("%s ends with part of a solution, which is left out", file.path.text);
        status = QOG_OK;
    } else if (status == QOG_STATE_DAMAGED) {
        int error = set_aside(store, model);
        status =
            error ? qog_state_failure(state, "set aside solutions of", model->name, error) : QOG_OK;
        if (!error && count)
            rescue(state, model, file);
    }
    if (status == QOG_OK && count)
        model->saved.waiting = file;
    else
        free(file.bytes);
    return status;
}

static qog_status evaluate(qog_task *task, const uint8_t *packed, int64_t bits) {
    qog_pool_entry *entry = calloc(1, sizeof *entry);
    uint8_t *solution = entry ? qog_arena_allocate(&entry->arena, (size_t)bits, 1) : NULL;
    for (int64_t k = 0; solution && k < bits; k++)
        solution[k] = packed[k / 8] >> k % 8 & 1;
    task->job.thrifty = true;
    qog_status status = solution ? qog_checked_evaluate(&task->job, task->model->checked, solution,
                                                        &entry->arena, &entry->result)
                                 : QOG_NO_MEMORY();
    if (status == QOG_OK)
        qog_pool_offer(&task->model->pool, entry);
    else
        qog_pool_entry_free(entry);
    return status;
}

/* After a failure, the next request goes on from the same solution. */
static qog_status evaluate_waiting(qog_task *task, qog_state_file *waiting) {
    int64_t bits = qog_checked_describe(task->model->checked)->bits;
    for (qog_state_file rest = *waiting;; *waiting = rest) {
        const uint8_t *packed;
        QOG_TRY(qog_task_check(task));
        QOG_TRY(next_solution(&rest, bits, &packed));
        if (!packed)
            break;
        qog_status status = evaluate(task, packed, bits);
        if (status != QOG_INVALID)
            QOG_TRY(status);
        else
            qog_log("left out a solution in %s: %s", rest.path.text, qog_error_message());
    }
    free(waiting->bytes);
    *waiting = (qog_state_file){0};
    return QOG_OK;
}

qog_status qog_state_pool_restore(qog_task *task) {
    qog_saved *saved = &task->model->saved;
    pthread_mutex_lock(&saved->lock);
    qog_status status = saved->waiting.bytes ? evaluate_waiting(task, &saved->waiting) : QOG_OK;
    pthread_mutex_unlock(&saved->lock);
    return status;
}
