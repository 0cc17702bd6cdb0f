/* The best few solutions of a search, as the server evaluated them. */
#include "shortlist.h"

#include "fail.h"
#include "number.h"
#include "values.h"

#include <stdlib.h>
#include <zlib.h>

qog_status qog_shortlist_create(qog_sense sense, size_t room, qog_shortlist *list) {
    *list = (qog_shortlist){.sense = sense, .room = room, .release = qog_free};
    list->entries = calloc(room, sizeof *list->entries);
    return list->entries ? QOG_OK : QOG_NO_MEMORY();
}

void qog_shortlist_free(qog_shortlist *list) {
    while (list->count > 0)
        list->release(list->entries[--list->count].answer);
    free(list->entries);
    list->entries = NULL;
}

const qog_result *qog_shortlist_at(const qog_shortlist *list, size_t index) {
    return index < list->count ? list->entries[index].answer->results[0] : NULL;
}

bool qog_shortlist_settled(const qog_shortlist *list) {
    return list->count == list->room && qog_shortlist_at(list, list->count - 1)->feasible;
}

int qog_result_compare(qog_sense sense, const qog_result *a, const qog_result *b) {
    if (a->feasible != b->feasible)
        return a->feasible ? -1 : 1;
    int order = a->feasible ? qog_number_compare(&a->objective, &b->objective) : 0;
    if (order != 0)
        return sense == QOG_MAXIMIZE ? -order : order;
    return qog_number_compare(&a->energy, &b->energy);
}

static bool beats(const qog_shortlist *list, const qog_result *result, size_t place) {
    return qog_result_compare(list->sense, result, qog_shortlist_at(list, place)) < 0;
}

static size_t value_bytes(const qog_values *values) {
    return (size_t)values->count * sizeof *values->values;
}

static uint64_t hash_values(const qog_result *result) {
    uLong hash = 0;
    for (size_t k = 0; k < result->values_count; k++)
        hash =
            crc32_z(hash, (const Bytef *)result->values[k]->values, value_bytes(result->values[k]));
    return hash;
}

bool qog_shortlist_add(qog_shortlist *list, qog_result_list *answer, double estimate) {
    const qog_result *result = answer->results[0];
    qog_listed entry = {answer, list->room > 1 ? hash_values(result) : 0, estimate};

    /* Its rival is the entry with its values, else the last of a full list, else none. */
    size_t place = 0;
    while (place < list->count && place + 1 < list->room &&
           !(list->entries[place].hash == entry.hash &&
             qog_results_have_same_values(result, qog_shortlist_at(list, place))))
        place++;
    if (place == list->count) {
        list->count++;
    } else if (beats(list, result, place)) {
        list->release(list->entries[place].answer);
    } else {
        list->release(answer);
        return false;
    }
    for (; place > 0 && beats(list, result, place - 1); place--)
        list->entries[place] = list->entries[place - 1];
    list->entries[place] = entry;
    return place == 0;
}
