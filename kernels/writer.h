/* What building a matrix and building a table share: the view's memory, and writing checked cells
 * into it. */
#ifndef QOG_KERNELS_WRITER_H
#define QOG_KERNELS_WRITER_H

#include "plan.h"

enum { QOG_ALL_TYPES = (1 << QOG_AUTO) - 1 };

#define QOG_UNBOUNDED (1LL << 40) /* as a region's offset */

typedef struct qog_sweep {
    const qog_program *program;
    qog_region region;
    qog_target target;
    int64_t slice;   /* rows at a time */
    unsigned doubts; /* the types that its bounds do not show to hold every value */
} qog_sweep;

typedef struct qog_writer {
    qog_scope *scope;
    qog_build *build;
    qog_target target; /* until the view is opened, it only checks values against every type */
    qog_faults faults;
    QOG_GROWING(qog_sweep) sweeps; /* ready, and not yet started */
    bool claimed;
} qog_writer;

qog_writer qog_writer_start(qog_scope *s, qog_build *build);

/* Completes the geometry, and takes the memory if qog_build_start could not. `entries` counts a
 * csr view's. */
void qog_writer_open(qog_writer *writer, int64_t entries);

/* Clears what lies between and after the arrays, so that a view shows no one else's bytes. */
void qog_writer_clear_gaps(qog_writer *writer);

/* Makes ready to write `value` over the region, so that qog_writer_sweep starts its kernels back
 * to back. */
void qog_writer_cells(qog_writer *writer, qog_expr row, qog_expr column, qog_expr value,
                      qog_region region, bool checked);

/* Writes the regions that are ready, in slices. Before the view is opened it only looks at them,
 * and no further than qog_writer_narrowest needs; so place the entries first. */
void qog_writer_sweep(qog_writer *writer);

/* Writes the entries, which it first moves to the device if there is a view to write. */
void qog_writer_place(qog_writer *writer, qog_entries *entries);

/* Once all is written and waited for: marks the build as rounded if `dtype` changed any entry. */
void qog_writer_note_rounding(qog_writer *writer, qog_entries *entries, qog_dtype dtype);

/* Waits for all that has been written, and gathers its faults. */
void qog_writer_wait(qog_writer *writer);

/* The narrowest type that no fault rules out, or else the one to round to. */
qog_dtype qog_writer_narrowest(const qog_writer *writer);

/* Fails with why `dtype` cannot hold the value, which `subject` describes. */
_Noreturn void qog_writer_refuse(qog_writer *writer, qog_dtype dtype, const char *subject,
                                 double value);

#endif
