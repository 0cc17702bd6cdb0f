/* Which bit each column of a file of samples holds, as its header tells. Samplers sort variables in
 * their own way. */
#include "columns.h"

#include "fail.h"
#include "labels.h"
#include "listener.h"

#include <stdlib.h>

/* Whether the places are 0 to count - 1 in some order. Each is flipped to mark its position. */
static bool is_permutation(int64_t *places, int64_t count) {
    bool distinct = true;
    for (int64_t k = 0; k < count; k++) {
        if (places[k] < 0 || places[k] >= count)
            return false;
    }
    for (int64_t k = 0; k < count && distinct; k++) {
        int64_t *mark = &places[places[k] < 0 ? ~places[k] : places[k]];
        distinct = *mark >= 0;
        *mark = distinct ? ~*mark : *mark;
    }
    for (int64_t k = 0; k < count; k++)
        places[k] = places[k] < 0 ? ~places[k] : places[k];
    return distinct;
}

bool qog_columns_are_numbered(const qog_names *headings, bool bare, int64_t *places) {
    static const char digits[] = "0123456789";
    const char *first = headings->count ? headings->names[0] : "";
    size_t before = strcspn(first, digits);
    const char *after = first + before + strspn(first + before, digits);
    bool has_zero = false;
    if (bare && (before || *after))
        return false;
    for (int64_t k = 0; k < headings->count; k++) {
        const char *name = headings->names[k];
        size_t length = strncmp(name, first, before) == 0 ? strspn(name + before, digits) : 0;
        if (!length || length > 18 || strcmp(name + before + length, after) != 0 ||
            (bare && length > 1 && *name == '0'))
            return false;
        places[k] = strtoll(name + before, NULL, 10);
        has_zero |= places[k] == 0;
    }
    for (int64_t k = 0; k < headings->count && !has_zero; k++)
        places[k]--;
    return headings->count && is_permutation(places, headings->count);
}

typedef enum match { UNRELATED, DOUBTFUL, NAMED } match;

static qog_status match_names(const qog_names *headings, qog_model *model, int64_t *places,
                              match *found) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_names names = {0};
    qog_status status = qog_labels_name_bits(model, summary->info, &names);
    *found = qog_model_info_has_labels(summary->info) ? DOUBTFUL : UNRELATED;
    for (int64_t k = 0; k < headings->count; k++) {
        places[k] = qog_names_find(&names, headings->names[k]);
        if (places[k] >= 0 && places[k] != k)
            *found = DOUBTFUL;
    }
    if (is_permutation(places, headings->count))
        *found = NAMED;
    qog_names_free(&names);
    qog_free(summary);
    return status;
}

qog_status qog_columns_reorder(const qog_names *headings, qog_model *model, const char *path,
                               const qog_listener *listener, char *rows, size_t count) {
    size_t bits = (size_t)headings->count;
    int64_t *places = calloc(bits + 1, sizeof *places + 1);
    if (!places)
        return QOG_NO_MEMORY();
    char *copy = (char *)(places + bits);
    match found = UNRELATED;
    qog_status status = model ? match_names(headings, model, places, &found) : QOG_OK;
    bool placed = found == NAMED || qog_columns_are_numbered(headings, false, places);
    for (char *row = rows; placed && row < rows + count * bits; row += bits) {
        memcpy(copy, row, bits);
        for (size_t k = 0; k < bits; k++)
            row[places[k]] = copy[k];
    }
    if (status == QOG_OK && !placed && found == DOUBTFUL)
        qog_listener_note(listener, QOG_WARNING,
                          "%s: taking its columns in their order, since the header does not name "
                          "each bit; head them with the bits' numbers if they are in another",
                          path);
    free(places);
    return status;
}
