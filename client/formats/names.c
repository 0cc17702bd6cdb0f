/* A list of labels that can be searched by name. */
#include "names.h"

#include "fail.h"
#include "recoder.h"
#include "unicode.h"

#include <stdlib.h>

/* The slot that holds the name, or the free one where it belongs. */
static int64_t *find_slot(const qog_names *names, const char *name) {
    uint64_t hash = 14695981039346656037ULL; /* FNV-1a */
    for (const char *at = name; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 1099511628211ULL;
    for (hash ^= hash >> 32;; hash++) {
        int64_t *slot = &names->slots[hash & (names->slot_count - 1)];
        if (!*slot || strcmp(names->names[*slot - 1], name) == 0)
            return slot;
    }
}

int64_t qog_names_find(const qog_names *names, const char *name) {
    return names->count ? *find_slot(names, name) - 1 : -1;
}

static void index_name(qog_names *names, int64_t position) {
    int64_t *slot = find_slot(names, names->names[position]);
    if (!*slot)
        *slot = position + 1;
}

static qog_status make_room(qog_names *names) {
    if ((size_t)names->count < names->slot_count / 2)
        return QOG_OK;
    size_t slot_count = names->slot_count ? 2 * names->slot_count : 32;
    const char **list = realloc(names->names, slot_count / 2 * sizeof *list);
    if (!list)
        return QOG_NO_MEMORY();
    names->names = list;
    int64_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return QOG_NO_MEMORY();
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (int64_t k = 0; k < names->count; k++)
        index_name(names, k);
    return QOG_OK;
}

/* Puts the field's text, with single quotes for doubled ones, in `scratch`. */
static qog_status spell_out(qog_names *names, qog_span field) {
    qog_text *text = &names->scratch;
    text->length = 0;
    qog_text_append(text, field.text, field.length);
    if (field.quoted && !text->failed) {
        text->length = 0;
        for (size_t k = 0; k < field.length; k += field.text[k] == '"' ? 2 : 1)
            text->bytes[text->length++] = field.text[k];
        text->bytes[text->length] = '\0';
    }
    qog_recode_legacy(text);
    qog_unicode_compose(text);
    return text->failed ? QOG_NO_MEMORY() : QOG_OK;
}

static qog_status append_scratch(qog_names *names) {
    QOG_TRY(make_room(names));
    names->names[names->count] = qog_arena_string(&names->arena, names->scratch.bytes);
    if (!names->names[names->count])
        return QOG_NO_MEMORY();
    index_name(names, names->count++);
    return QOG_OK;
}

qog_status qog_names_append(qog_names *names, qog_span field) {
    QOG_TRY(spell_out(names, field));
    return append_scratch(names);
}

qog_status qog_names_append_distinct(qog_names *names, const qog_text *text) {
    if (text->failed)
        return QOG_NO_MEMORY();
    QOG_TRY(spell_out(names, qog_span_of(text->bytes)));
    while (!names->scratch.failed && qog_names_find(names, names->scratch.bytes) >= 0)
        qog_text_print(&names->scratch, "#%lld", (long long)names->count);
    return names->scratch.failed ? QOG_NO_MEMORY() : append_scratch(names);
}

qog_status qog_names_intern(qog_names *names, qog_span field, int64_t *position) {
    QOG_TRY(spell_out(names, field));
    *position = qog_names_find(names, names->scratch.bytes);
    if (*position >= 0)
        return QOG_OK;
    *position = names->count;
    return append_scratch(names);
}

const char *qog_names_find_repeat(const qog_names *names) {
    for (int64_t k = 0; k < names->count; k++) {
        if (qog_names_find(names, names->names[k]) != k)
            return names->names[k];
    }
    return NULL;
}

void qog_names_free(qog_names *names) {
    free(names->names);
    free(names->slots);
    qog_arena_free(&names->arena);
    qog_text_free(&names->scratch);
    *names = (qog_names){0};
}
