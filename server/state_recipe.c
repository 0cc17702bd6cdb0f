/* A version's recipe as a file. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

static void write_param(qog_state_writer *writer, const qog_named_param *param) {
    size_t name_bytes = strlen(param->name) + 1, value_bytes = strlen(param->value) + 1;
    qog_state_record_open(writer, "PARM", name_bytes + value_bytes);
    qog_state_record_add(writer, param->name, name_bytes);
    qog_state_record_add(writer, param->value, value_bytes);
    qog_state_record_close(writer);
}

int qog_state_recipe_write(const qog_state *state, const qog_stored_model *model,
                           const char *replaces) {
    const qog_source *source = &model->source;
    qog_state_writer writer;
    qog_state_writer_create(
        &writer, state->folder,
        qog_state_path_format("%s" QOG_STATE_SCRAP "/recipe", model->saved.stem).text);
    qog_state_write_text(&writer, "NAME", model->name);
    qog_state_write_whole(&writer, "VERS", model->version);
    qog_state_write_text(&writer, "PREV", replaces);
    qog_state_write_text(&writer, "ORIG", source->origin);
    qog_state_write_text(&writer, "TEXT", source->text);
    if (source->has_sense)
        qog_state_write_whole(&writer, "SENS", source->sense);
    for (size_t k = 0; k < source->param_count; k++)
        write_param(&writer, &source->params[k]);
    for (size_t k = 0; k < source->table_count; k++)
        qog_state_write_text(&writer, "TABL", source->tables[k].name);
    qog_state_write(&writer, "DONE", NULL, 0);
    return qog_state_writer_close(&writer, true);
}

/* A list doubles when its count reaches a power of two. */
static void *with_room(qog_arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1))
        return items;
    void *grown = qog_arena_allocate(arena, 2 * count + 1, size);
    return grown && count ? memcpy(grown, items, count * size) : grown;
}

static qog_status read_param(qog_state_recipe *recipe, qog_state_record *record, bool *whole) {
    qog_named_param *params =
        with_room(&recipe->arena, recipe->params, recipe->source.param_count, sizeof *params);
    if (!params)
        return QOG_NO_MEMORY();
    recipe->source.params = recipe->params = params;
    qog_named_param *param = &params[recipe->source.param_count++];
    *whole =
        qog_state_take_text(record, &param->name) && qog_state_take_text(record, &param->value);
    return QOG_OK;
}

static qog_status read_table_name(qog_state_recipe *recipe, qog_state_record *record, bool *whole) {
    qog_named_table *tables =
        with_room(&recipe->arena, recipe->tables, recipe->source.table_count, sizeof *tables);
    if (!tables)
        return QOG_NO_MEMORY();
    recipe->source.tables = recipe->tables = tables;
    *whole = qog_state_take_text(record, &tables[recipe->source.table_count++].name);
    return QOG_OK;
}

static bool read_sense(qog_source *source, qog_state_record *record) {
    int64_t sense;
    if (!qog_state_take_whole(record, &sense) || (sense != QOG_MINIMIZE && sense != QOG_MAXIMIZE))
        return false;
    source->has_sense = true;
    source->sense = (qog_sense)sense;
    return true;
}

static qog_status read_record(qog_state_recipe *recipe, qog_state_record *record) {
    bool whole = false;
    if (qog_state_record_is(record, "NAME"))
        whole = qog_state_take_text(record, &recipe->name);
    else if (qog_state_record_is(record, "VERS"))
        whole = qog_state_take_whole(record, &recipe->version);
    else if (qog_state_record_is(record, "PREV"))
        whole = qog_state_take_text(record, &recipe->replaces);
    else if (qog_state_record_is(record, "ORIG"))
        whole = qog_state_take_text(record, &recipe->source.origin);
    else if (qog_state_record_is(record, "TEXT"))
        whole = qog_state_take_text(record, &recipe->source.text);
    else if (qog_state_record_is(record, "SENS"))
        whole = read_sense(&recipe->source, record);
    else if (qog_state_record_is(record, "PARM"))
        QOG_TRY(read_param(recipe, record, &whole));
    else if (qog_state_record_is(record, "TABL"))
        QOG_TRY(read_table_name(recipe, record, &whole));
    else if (*record->tag)
        return qog_state_file_unknown(&recipe->file, record);
    return whole ? QOG_OK : qog_state_file_damaged(&recipe->file, "a part is missing");
}

qog_status qog_state_recipe_read(const qog_state *state, const char *stem,
                                 qog_state_recipe *recipe) {
    *recipe = (qog_state_recipe){.replaces = "", .source.origin = "model"};
    QOG_TRY(qog_state_file_read(state->folder,
                                qog_state_path_format("%s" QOG_STATE_LIVE "/recipe", stem).text,
                                &recipe->file));
    for (;;) {
        qog_state_record record;
        QOG_TRY(qog_state_file_next(&recipe->file, &record));
        if (qog_state_record_is(&record, "DONE"))
            break;
        QOG_TRY(read_record(recipe, &record));
    }
    if (!recipe->name || qog_name_check(recipe->name) != QOG_OK || !recipe->source.text ||
        recipe->version < 1 || recipe->version > INT64_MAX / 2)
        return qog_state_file_damaged(&recipe->file, "it lacks a name, a version or a source");
    return QOG_OK;
}

void qog_state_recipe_free(qog_state_recipe *recipe) {
    qog_source_release(&recipe->source);
    qog_arena_free(&recipe->arena);
    free(recipe->file.bytes);
}
