/* Sorting (key, value) pairs on the host, and adding up those with equal keys. */
#include "sort.h"

#include "pages.h"

#include "number.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, FEW = 32, CACHED = 1 << 15 };

void *qog_host_allocate(size_t bytes) {
    if (bytes < QOG_HUGE_PAGE)
        return malloc(bytes + 1);
    bytes = (size_t)qog_round_up((int64_t)bytes, QOG_HUGE_PAGE);
    void *room = aligned_alloc(QOG_HUGE_PAGE, bytes);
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

/* The first pass, on all threads: by the digit at `shift`. `ends` gets the end of each one's run.
 */
static bool deal_in_parallel(qog_pairs to, qog_pairs from, int shift, int64_t *ends) {
    int parts = omp_get_max_threads();
    int64_t(*places)[DIGITS] = calloc((size_t)parts, sizeof *places);
    if (!places)
        return false;
#pragma omp parallel for
    for (int part = 0; part < parts; part++)
        count_digits(slice(from, from.count * part / parts, from.count * (part + 1) / parts), shift,
                     DIGITS, places[part]);
    for (int64_t digit = 0, total = 0; digit < DIGITS; digit++) {
        for (int part = 0; part < parts; part++) {
            total += places[part][digit];
            places[part][digit] = total - places[part][digit];
        }
    }
#pragma omp parallel for
    for (int part = 0; part < parts; part++)
        deal(to, slice(from, from.count * part / parts, from.count * (part + 1) / parts), shift,
             DIGITS, places[part]);
    memcpy(ends, places[parts - 1], sizeof *places);
    free(places);
    return true;
}

/* Release it by freeing its keys, which are NULL if there is no memory. */
static qog_pairs make_spare(int64_t count) {
    int64_t *room = qog_host_allocate(2 * (size_t)count * sizeof *room);
    return (qog_pairs){room, room ? (qog_value *)(room + count) : NULL, count};
}

static bool sort_in_parallel(qog_pairs pairs, qog_pairs spare, int first_bit, int end_bit) {
    int shift = (int)qog_most(end_bit - DIGIT_BITS, first_bit);
    int64_t starts[DIGITS + 1] = {0};
    if (!deal_in_parallel(spare, pairs, shift, starts + 1))
        return false;
#pragma omp parallel for schedule(dynamic)
    for (int digit = 0; digit < DIGITS; digit++)
        sort_part(slice(spare, starts[digit], starts[digit + 1]),
                  slice(pairs, starts[digit], starts[digit + 1]), true, first_bit, shift);
    return true;
}

qog_status qog_pairs_sort(qog_pairs pairs, int first_bit, int end_bit) {
    int64_t sorted = 1;
    while (sorted < pairs.count &&
           pairs.keys[sorted - 1] >> first_bit <= pairs.keys[sorted] >> first_bit)
        sorted++;
    if (sorted >= pairs.count)
        return QOG_OK;
    qog_pairs spare = make_spare(pairs.count);
    bool done = spare.keys != NULL;
    if (done && pairs.count > CACHED && omp_get_max_threads() > 1)
        done = sort_in_parallel(pairs, spare, first_bit, end_bit);
    else if (done)
        sort_part(pairs, spare, false, first_bit, end_bit);
    free(spare.keys);
    return done ? QOG_OK : QOG_NO_MEMORY();
}

qog_status qog_pairs_sort_into(qog_pairs to, qog_pairs from, int end_bit) {
    if (from.count <= CACHED) {
        copy_pairs(to, from);
        return qog_pairs_sort(to, 0, end_bit);
    }
    int shift = (int)qog_most(end_bit - DIGIT_BITS, 0);
    int64_t starts[DIGITS + 1] = {0};
    if (!deal_in_parallel(to, from, shift, starts + 1))
        return QOG_NO_MEMORY();
    bool done = true;
#pragma omp parallel for schedule(dynamic) reduction(& : done)
    for (int digit = 0; digit < DIGITS; digit++) {
        qog_pairs spare = make_spare(starts[digit + 1] - starts[digit]);
        if (spare.keys)
            sort_part(slice(to, starts[digit], starts[digit + 1]), spare, false, 0, shift);
        done &= spare.keys != NULL;
        free(spare.keys);
    }
    return done ? QOG_OK : QOG_NO_MEMORY();
}

int64_t qog_pairs_merge(qog_pairs *to, qog_pairs from, bool real) {
    int64_t *keys = to->keys;
    qog_value *values = to->values;
    int64_t kept = 0;
    for (int64_t k = 0; k < from.count;) {
        int64_t key = from.keys[k];
        qog_wide whole = 0;
        double sum = 0;
        for (; k < from.count && from.keys[k] == key; k++) {
            if (real)
                sum += from.values[k].real;
            else
                whole += from.values[k].whole;
        }
        if (whole > QOG_SUM_LIMIT || whole < -QOG_SUM_LIMIT)
            return key;
        keys[kept] = key;
        values[kept] = real ? (qog_value){.real = sum} : (qog_value){.whole = (int64_t)whole};
        kept += whole != 0 || sum != 0;
    }
    to->count = kept;
    return -1;
}
