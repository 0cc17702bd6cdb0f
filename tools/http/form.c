/* A request's fields: keeping them, and reading them as options. */
#include "form.h"

#include "fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

qog_status qog_form_add(qog_form *form, qog_field field) {
    if (!field.name || !field.value)
        return QOG_NO_MEMORY();
    if (strcmp(field.name, "set") != 0 && qog_form_find(form, field.name))
        return QOG_FAIL(QOG_INVALID, "the field '%.200s' is given twice; leave out one",
                        field.name);
    if (form->count == QOG_MOST_FIELDS)
        return QOG_FAIL(QOG_LIMIT, "the request has more than %d fields; send fewer",
                        QOG_MOST_FIELDS);
    form->fields[form->count++] = field;
    return QOG_OK;
}

qog_field *qog_form_find(qog_form *form, const char *name) {
    for (size_t k = 0; k < form->count; k++) {
        if (strcmp(form->fields[k].name, name) == 0)
            return &form->fields[k];
    }
    return NULL;
}

qog_status qog_field_check_text(const qog_field *field) {
    if (strlen(field->value) != field->size)
        return QOG_FAIL(QOG_INVALID, "the field '%.200s' holds a NUL; give it as text",
                        field->name);
    return QOG_OK;
}

char *qog_form_print(qog_form *form, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    char *kept = qog_arena_string(&form->arena, text);
    free(text);
    return kept;
}

static qog_status store_flag(const qog_field *field, bool *flag) {
    const char *value = field->value;
    *flag = !*value || strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
    if (!*flag && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0)
        return QOG_FAIL(QOG_INVALID, "%s cannot be '%.200s'; give true or false", field->name,
                        value);
    return QOG_OK;
}

static qog_status store_word(qog_form *form, const qog_field *field, qog_words *list) {
    if (!list->words)
        list->words = qog_arena_allocate(&form->arena, form->count + 1, sizeof *list->words);
    if (!list->words)
        return QOG_NO_MEMORY();
    list->words[list->count++] = field->value;
    return QOG_OK;
}

static qog_status store(qog_form *form, const qog_field *field, const qog_option *option) {
    QOG_TRY(qog_field_check_text(field));
    if (option->kind == QOG_OPTION_FLAG)
        return store_flag(field, option->target);
    if (option->kind == QOG_OPTION_LIST)
        return store_word(form, field, option->target);
    if (option->kind != QOG_OPTION_TEXT)
        return qog_option_store_number(option, "", field->value);
    if (!field->size)
        return QOG_FAIL(QOG_INVALID, "the field '%s' is empty; give a value, or leave it out",
                        field->name);
    *(const char **)option->target = field->value;
    return QOG_OK;
}

qog_status qog_form_read(qog_form *form, const qog_option *table) {
    for (const qog_option *option = table; option->name; option++) {
        for (size_t k = 0; k < form->count; k++) {
            if (strcmp(form->fields[k].name, option->name) == 0)
                QOG_TRY(store(form, &form->fields[k], option));
        }
    }
    return QOG_OK;
}
