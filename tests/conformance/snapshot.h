/* A host copy of a view, checked against the rules of its layout.
 *
 * A check that does not hold gives QOG_FAILED, with the finding as libqog's error message. */
#ifndef QOG_CONFORMANCE_SNAPSHOT_H
#define QOG_CONFORMANCE_SNAPSHOT_H

#include <qog/qog.h>

/* Holds every f64 and every i64 exactly. */
typedef long double exact;

static inline int64_t triangle_size(int64_t n) {
    return n * (n + 1) / 2;
}

static inline int64_t triangle_place(int64_t n, int64_t i, int64_t j) {
    return j + n * i - i * (i + 1) / 2;
}

typedef struct snapshot {
    qog_geometry geometry;
    qog_number offset;
    uint8_t *bytes;
    exact *cells; /* whatever the layout, the packed triangle, with h on its diagonal */
} snapshot;

/* Checks the geometry, every padding byte, zeros where the layout has them, both copies of each
 * coupling, and the csr invariants. Free the snapshot even if this fails. */
qog_status snapshot_take(const qog_view *view, snapshot *copy);
void snapshot_free(snapshot *copy);

/* Checks that the mapping has only zeros after the view's contents. */
qog_status snapshot_check_tail(const qog_view_info *info);

/* Acquires, copies and releases. */
qog_status snapshot_acquire(qog_model *model, qog_view_options options, snapshot *copy);

qog_status snapshot_compare_bytes(const snapshot *a, const snapshot *b);

/* The exact value of a number that is whole; else its double. */
exact number_value(const qog_number *number);

#endif
