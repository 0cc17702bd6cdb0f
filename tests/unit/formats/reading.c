/* Reads inputs with no server, and spells out the recipe for a test to compare. */
#include "reading.h"

#include "number.h"
#include "recipe_private.h"
#include "text.h"

#include <inttypes.h>

static qog_text notes;

static const char *take(qog_text *text) {
    const char *kept = qog_test_format("%s", text->bytes ? text->bytes : "");
    qog_text_free(text);
    return kept;
}

static void hear(void *context, qog_note_kind kind, const char *message) {
    (void)context;
    qog_text_print(&notes, "%s: %s\n", kind == QOG_WARNING ? "warning" : "notice", message);
}

const qog_listener qog_test_listener = {.size = sizeof(qog_listener), .note = hear};

const char *qog_test_notes(void) {
    return take(&notes);
}

static qog_number cell_of(const qog_recipe_table *table, int64_t cell) {
    int64_t whole = 0;
    double real = 0;
    for (int64_t k = table->sparse ? 0 : cell; k < (table->sparse ? table->count : cell + 1); k++) {
        if (table->sparse && table->keys[k] != cell)
            continue;
        if (table->dtype == QOG_I64)
            whole += ((const int64_t *)table->values)[k];
        else
            real += qog_dtype_read(table->dtype, table->values, k);
    }
    return table->dtype == QOG_I64 ? qog_number_from_whole(whole) : qog_number_from_real(real);
}

static void spell_table(qog_text *text, const qog_recipe_table *table) {
    enum { MOST_CELLS = 200 };
    int64_t cells = 1;
    qog_text_print(text, "%s%s[", text->length ? " " : "", table->name);
    for (int axis = 0; axis < table->rank; axis++) {
        cells *= table->shape[axis];
        qog_text_print(text, "%s", axis ? "," : "");
        for (int64_t k = 0; table->labels[axis] && k < table->shape[axis]; k++)
            qog_text_print(text, "%s%s", k ? "|" : "", table->labels[axis]->names[k]);
        if (!table->labels[axis])
            qog_text_print(text, "%" PRId64, table->shape[axis]);
    }
    qog_text_print(text, "]%s", table->sparse ? "~" : "=");
    if (cells > MOST_CELLS)
        qog_text_print(text, "%" PRId64 " values", table->count);
    for (int64_t cell = 0; cells <= MOST_CELLS && cell < cells; cell++)
        qog_text_print(text, "%s%s", cell ? " " : "", cell_of(table, cell).text);
}

const char *qog_test_spell(qog_input_options options) {
    options.size = sizeof options;
    options.listener = &qog_test_listener;
    qog_text_free(&notes);
    qog_recipe *recipe;
    qog_status status = qog_input_read(&options, &recipe);
    if (status != QOG_OK)
        return qog_test_format("!%d %s", status, qog_error_message());
    qog_text text = {0};
    for (size_t k = 0; k < recipe->param_count; k++)
        qog_text_print(&text, "%s%s=%s", k ? " " : "", recipe->params[k].name,
                       recipe->params[k].value);
    for (size_t k = 0; k < recipe->table_count; k++)
        spell_table(&text, &recipe->tables[k]);
    qog_recipe_free(recipe);
    return take(&text);
}

void qog_test_check_read(const qog_test_example *examples, size_t count) {
    for (size_t k = 0; k < count; k++)
        assert_string_equal(READ_TEXT(examples[k].name, examples[k].text), examples[k].wanted);
}

void qog_test_check_refused(const qog_test_example *examples, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const char *got = READ_TEXT(examples[k].name, examples[k].text);
        QOG_ASSERT_CONTAINS(got, "!2 ");
        QOG_ASSERT_CONTAINS(got, examples[k].wanted);
        QOG_ASSERT_CONTAINS(got, "; ");
        assert_null(strchr(got, '\n'));
    }
}

const char *qog_test_write_npy(const char *name, const char *header, const void *bytes,
                               size_t size) {
    qog_text file = {0};
    qog_text_append(&file, "\x93NUMPY\1\0\x76\0", 10);
    qog_text_print(&file, "%-117s\n", header);
    qog_text_append(&file, bytes, size);
    const char *path = qog_test_write_bytes(name, file.bytes, file.length);
    qog_text_free(&file);
    return path;
}
