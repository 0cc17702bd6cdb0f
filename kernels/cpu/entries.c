/* The scatter path's fixed steps, on the CPU. */
#include "cpu.h"

enum { MANY = 1 << 16, BAND_ROWS = 256 };

int64_t qog_cpu_keep(qog_scope *s, qog_pairs to, qog_pairs from) {
    (void)s;
    int64_t kept = 0;
    for (int64_t k = 0; k < from.count; k++) {
        to.keys[kept] = from.keys[k];
        to.values[kept] = from.values[k];
        kept += from.keys[k] >= 0;
    }
    return kept;
}

void qog_cpu_sort(qog_scope *s, qog_entries *entries, int first_bit, int end_bit) {
    /* The sort borrows as much again, and gives it back before it returns. */
    int64_t spare = entries->count * (int64_t)(sizeof(int64_t) + sizeof(qog_value));
    qog_scope_check(s, qog_backend_reserve(entries->engine, spare, "the build's working memory"));
    qog_status status = qog_pairs_sort(qog_entries_pairs(entries), first_bit, end_bit);
    qog_backend_unreserve(entries->engine, spare);
    qog_scope_check(s, status);
}

int64_t qog_cpu_merge(qog_scope *s, qog_entries *entries) {
    (void)s;
    qog_pairs pairs = qog_entries_pairs(entries);
    int64_t overflow = qog_pairs_merge(&pairs, pairs, entries->real);
    entries->count = pairs.count;
    return overflow;
}

void qog_cpu_transpose(qog_scope *s, qog_pairs to, qog_pairs from, int shift) {
    (void)s;
#pragma omp parallel for if (from.count > MANY)
    for (int64_t k = 0; k < from.count; k++) {
        to.keys[k] = qog_transpose_key(from.keys[k], shift);
        to.values[k] = from.values[k];
    }
}

void qog_cpu_place(qog_scope *s, qog_pairs pairs, bool real, const qog_target *target) {
    qog_cpu_lane *lane = qog_cpu_lane_of(s);
    unsigned long long key = lane->faults.key;
    unsigned types = lane->faults.types;
#pragma omp parallel if (pairs.count > MANY) reduction(min : key) reduction(| : types)
    {
        qog_faults faults = {.key = ~0ULL};
#pragma omp for
        for (int64_t k = 0; k < pairs.count; k++)
            qog_place_entry(target, pairs.keys ? pairs.keys[k] : qog_diagonal_key(target, k), real,
                            &pairs.values[k], &faults);
        key = faults.key < key ? faults.key : key;
        types |= faults.types;
    }
    lane->faults = (qog_faults){key, types};
}

/* Copies one triangle's part of a row. `*next` is its first entry, and `other` the other's. */
static void copy_row(qog_pairs pairs, bool real, const qog_sparse_target *target, int64_t row,
                     int64_t *next, int64_t other) {
    for (; *next < pairs.count && pairs.keys[*next] >> target->shift == row; ++*next) {
        target->column[*next + other] = (int32_t)(pairs.keys[*next] - (row << target->shift));
        qog_store_bits(target->dtype, target->values, *next + other, real, &pairs.values[*next]);
    }
}

void qog_cpu_weave(qog_scope *s, qog_pairs upper, qog_pairs lower, bool real,
                   const qog_sparse_target *target) {
    qog_cpu_lane_of(s);
#pragma omp parallel for schedule(guided) if (upper.count + target->rows > MANY)
    for (int64_t first = 0; first <= target->rows; first += BAND_ROWS) {
        int64_t key = (target->first_row + first) << target->shift;
        int64_t above = qog_search(upper.keys, upper.count, key);
        int64_t below = qog_search(lower.keys, lower.count, key);
        for (int64_t row = first; row < first + BAND_ROWS && row <= target->rows; row++) {
            target->row_start[row] = above + below;
            copy_row(lower, real, target, target->first_row + row, &below, above);
            copy_row(upper, real, target, target->first_row + row, &above, below);
        }
    }
}
