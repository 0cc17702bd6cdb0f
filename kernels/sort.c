/* Sorting (key, value) pairs on the host, and adding up those with equal keys. */
#include "sort.h"

#include "number.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, FEW = 32, CACHED = 1 << 15, HUGE_PAGE = 2 << 20 };

void *qog_host_allocate(size_t bytes) {
    if (bytes < HUGE_PAGE)
        return malloc(bytes + 1);
    bytes = (size_t)qog_round_up((int64_t)bytes, HUGE_PAGE);
    void *room = aligned_alloc(HUGE_PAGE, bytes);
    if (room)
        madvise(room, bytes, MADV_HUGEPAGE); /* only a hint */
    return room;
}

static qog_pairs slice(qog_pairs pairs, int64_t first, int64_t end) {
    return (qog_pairs){pairs.keys + first, pairs.values + first, end - first};
}

static void copy_pairs(qog_pairs to, qog_pairs from) {
    memcpy(to.keys, from.keys, (size_t)from.count * sizeof *to.keys);
    memcpy(to.values, from.values, (size_t)from.count * sizeof *to.values);
}

/* `to` may be `from`. */
static void insert_each(qog_pairs to, qog_pairs from, int first_bit) {
    for (int64_t k = 0; k < from.count; k++) {
        int64_t key = from.keys[k];
        qog_value value = from.values[k];
        int64_t place = k;
        for (; place > 0 && to.keys[place - 1] >> first_bit > key >> first_bit; place--) {
            to.keys[place] = to.keys[place - 1];
            to.values[place] = to.values[place - 1];
        }
        to.keys[place] = key;
        to.values[place] = value;
    }
}

static void count_digits(qog_pairs from, int shift, int digits, int64_t *counts) {
    for (int64_t k = 0; k < from.count; k++)
        counts[from.keys[k] >> shift & (digits - 1)]++;
}

/* Leaves each of `places` at the end of its digit's run. */
static void deal(qog_pairs to, qog_pairs from, int shift, int digits, int64_t *places) {
    for (int64_t k = 0; k < from.count; k++) {
        int64_t place = places[from.keys[k] >> shift & (digits - 1)]++;
        to.keys[place] = from.keys[k];
        to.values[place] = from.values[k];
    }
}

/* Radix sort from the top digit down, so that all but the first passes work in the cache. The
 * pairs are in `here`, and end in `there` if `move` is set. */
static void sort_part(qog_pairs here, qog_pairs there, bool move, int first_bit, int end_bit) {
    if (end_bit <= first_bit || here.count <= FEW) {
        if (end_bit > first_bit)
            insert_each(move ? there : here, here, first_bit);
        else if (move)
            copy_pairs(there, here);
        return;
    }
    int bits =
        (int)qog_least(qog_least(DIGIT_BITS, qog_bits_for(here.count) - 2), end_bit - first_bit);
    int digits = 1 << bits;
    int64_t places[DIGITS + 1];
    memset(places, 0, (size_t)(digits + 1) * sizeof *places);
    count_digits(here, end_bit - bits, digits, places + 1);
    for (int digit = 1; digit < digits; digit++)
        places[digit] += places[digit - 1];
    deal(there, here, end_bit - bits, digits, places);
    for (int64_t digit = 0, first = 0; digit < digits; first = places[digit++])
        if (places[digit] > first)
            sort_part(slice(there, first, places[digit]), slice(here, first, places[digit]), !move,
                      first_bit, end_bit - bits);
}

static void sort_in_parallel(qog_pairs pairs, qog_pairs spare, int first_bit, int end_bit,
                             int parts, int64_t (*places)[DIGITS]) {
    int shift = (int)qog_most(end_bit - DIGIT_BITS, first_bit);
#pragma omp parallel for
    for (int part = 0; part < parts; part++)
        count_digits(slice(pairs, pairs.count * part / parts, pairs.count * (part + 1) / parts),
                     shift, DIGITS, places[part]);
    for (int64_t digit = 0, total = 0; digit < DIGITS; digit++) {
        for (int part = 0; part < parts; part++) {
            total += places[part][digit];
            places[part][digit] = total - places[part][digit];
        }
    }
#pragma omp parallel for
    for (int part = 0; part < parts; part++)
        deal(spare, slice(pairs, pairs.count * part / parts, pairs.count * (part + 1) / parts),
             shift, DIGITS, places[part]);
    const int64_t *ends = places[parts - 1];
#pragma omp parallel for schedule(dynamic)
    for (int digit = 0; digit < DIGITS; digit++) {
        int64_t first = digit ? ends[digit - 1] : 0;
        sort_part(slice(spare, first, ends[digit]), slice(pairs, first, ends[digit]), true,
                  first_bit, shift);
    }
}

qog_status qog_pairs_sort(qog_pairs pairs, int first_bit, int end_bit) {
    int64_t sorted = 1;
    while (sorted < pairs.count &&
           pairs.keys[sorted - 1] >> first_bit <= pairs.keys[sorted] >> first_bit)
        sorted++;
    if (sorted >= pairs.count)
        return QOG_OK;
    int parts = pairs.count > CACHED ? omp_get_max_threads() : 1;
    int64_t *room = qog_host_allocate(2 * (size_t)pairs.count * sizeof *room);
    int64_t(*places)[DIGITS] = calloc((size_t)parts, sizeof *places);
    bool ready = room && places;
    if (ready) {
        qog_pairs spare = {room, (qog_value *)(room + pairs.count), pairs.count};
        if (parts > 1)
            sort_in_parallel(pairs, spare, first_bit, end_bit, parts, places);
        else
            sort_part(pairs, spare, false, first_bit, end_bit);
    }
    free(places);
    free(room);
    return ready ? QOG_OK : QOG_NO_MEMORY();
}

int64_t qog_pairs_merge(qog_pairs *pairs, bool real) {
    int64_t kept = 0;
    for (int64_t k = 0; k < pairs->count;) {
        int64_t key = pairs->keys[k];
        qog_wide whole = 0;
        double sum = 0;
        for (; k < pairs->count && pairs->keys[k] == key; k++) {
            if (real)
                sum += pairs->values[k].real;
            else
                whole += pairs->values[k].whole;
        }
        if (whole > QOG_SUM_LIMIT || whole < -QOG_SUM_LIMIT)
            return key;
        pairs->keys[kept] = key;
        pairs->values[kept] =
            real ? (qog_value){.real = sum} : (qog_value){.whole = (int64_t)whole};
        kept += whole != 0 || sum != 0;
    }
    pairs->count = kept;
    return -1;
}
