/* The body of the kernel that writes a region of a view, in the C that CUDA and OpenCL share. The
 * emitter's text comes before it, and the back end's kernel after.
 *
 * A block takes WIDTH columns of ROWS rows. What a cell needs from its column is computed once and
 * kept in registers, and what it needs from its row is computed once and kept in shared memory.
 * That leaves a few instructions a cell, so the stores set the pace.
 *
 * Stores must be aligned to be quick, but rows start anywhere. So a block's rows are `period`
 * apart: such rows start alike modulo ALIGNMENT, and one shift of the columns aligns them all. */
enum { STEP = 32 * VECTOR, RUN = STEP * STORES, WIDTH = THREADS * VECTOR * STORES };

/* The thread's first column among the block's. Each warp has one unbroken run of them. */
QOG_INLINE int own_place(void) {
    return (QOG_THREAD / 32 * 32 * STORES + QOG_THREAD % 32) * VECTOR;
}

typedef struct __attribute__((aligned(sizeof(stored_value) * VECTOR))) {
#if PER_WORD > 1
    unsigned words[VECTOR / PER_WORD];
#define CELL_OF(vector, v) \
    ((stored_value)((vector).words[(v) / PER_WORD] >> (v) % PER_WORD * (32 / PER_WORD)))
#else
    stored_value cells[VECTOR];
#define CELL_OF(vector, v) ((vector).cells[v])
#endif
} stored_vector;

typedef struct __attribute__((aligned(16))) {
    int64_t place; /* of its cell in the block's first column */
    row_part part;
} row_entry;

/* The part of the block's columns that is in the region, in one row. */
typedef struct {
    int first, end;
} row_span;

typedef struct {
    const qog_arguments *a;
    const qog_target *target;
    column_part columns[STORES][VECTOR];
    qog_faults faults;
} tile;

QOG_INLINE int64_t least(int64_t x, int64_t y) {
    return x < y ? x : y;
}

QOG_INLINE int64_t most(int64_t x, int64_t y) {
    return x > y ? x : y;
}

/* The rows of some blocks, which stand side by side. */
typedef struct {
    int top, count;
    int left, blocks;
} group;

QOG_INLINE group find_group(const qog_region *region, const qog_target *target, int period,
                            unsigned number) {
    int shift = QOG_LOG2(period);
    int64_t top = region->first_row + ((number >> shift) * ROWS << shift) + (number & (period - 1));
    group none = {0, 0, 0, 0};
    if (top >= region->end_row)
        return none;
    int count = min((int)ROWS, ((int)(region->end_row - top - 1) >> shift) + 1);
    int64_t start = most(region->first_column, top + region->first_offset);
    int64_t end = least(region->end_column, top + (count - 1) * period + region->end_offset);
    int64_t left = start - ((qog_target_row(target, top) + start) & (ALIGNMENT - 1));
    group found = {(int)top, count, (int)left,
                   start < end ? (int)((unsigned)(end - left + WIDTH - 1) / WIDTH) : 0};
    return found;
}

#if PER_WORD > 1

/* Narrow integers that are sure to fit are put together by arithmetic, which a GPU does quicker
 * than it moves bytes. With its sign bit added, no cell borrows from the next. */
QOG_INLINE bool compute_cells(const tile *t, const row_part *row, bool guessed,
                              stored_vector *vectors) {
    const unsigned signs = PER_WORD == 4 ? 0x80808080U : 0x80008000U;
#pragma unroll
    for (int k = 0; k < STORES; k++) {
#pragma unroll
        for (int w = 0; w < VECTOR / PER_WORD; w++) {
            unsigned word = signs;
#pragma unroll
            for (int v = 0; v < PER_WORD; v++)
                word += (unsigned)compute_cell(t->a, row, &t->columns[k][w * PER_WORD + v], guessed)
                        << v * (32 / PER_WORD);
            vectors[k].words[w] = word ^ signs;
        }
    }
    return false;
}

#else

/* Returns whether any of the thread's cells may fail a check. */
QOG_INLINE bool compute_cells(const tile *t, const row_part *row, bool guessed,
                              stored_vector *vectors) {
    bool doubt = false;
#pragma unroll
    for (int k = 0; k < STORES * VECTOR; k++) {
        cell_value value = compute_cell(t->a, row, &t->columns[k / VECTOR][k % VECTOR], guessed);
        STORE(DTYPE, vectors[k / VECTOR].cells, k % VECTOR, value);
        doubt |= CHECKS && MISFITS(CHECKS & ~t->faults.types, ROUND, value);
    }
    return doubt;
}

#endif

/* A region may have been widened by cells that are written again later. */
QOG_INLINE int last_column(const qog_region *region, const qog_target *target) {
    return (int)region->end_column - target->overrun - 1;
}

QOG_INLINE bool is_filler(const qog_region *region, const qog_target *target, int64_t i,
                          int64_t j) {
    return (target->packed && j == i) || j > last_column(region, target);
}

/* Seldom called, and so kept small and out of the way: it computes the cells again. */
QOG_INLINE void check_cells(tile *t, const qog_region *region, const row_part *row, row_span span,
                            int64_t i, int64_t left) {
#pragma unroll 1
    for (int k = 0; k < STORES * VECTOR; k++) {
        int place = own_place() + k / VECTOR * STEP + k % VECTOR;
        if (place < span.first || place >= span.end ||
            is_filler(region, t->target, i, left + place))
            continue;
        column_part column;
        compute_column(t->a, (int32_t)left + place, &column);
        cell_value value = compute_cell(t->a, row, &column, false);
        QOG_CHECK_CELL(MISFITS, t->target, CHECKS, ROUND, t->faults,
                       (i << t->target->shift) + left + place, value);
    }
}

QOG_INLINE void store_part(QOG_GLOBAL stored_value *cells, const stored_vector *vectors,
                           row_span span) {
#pragma unroll
    for (int k = 0; k < STORES; k++) {
        int place = own_place() + k * STEP;
        if (place >= span.first && place + VECTOR <= span.end) {
            QOG_STORE_VECTOR(cells + k * STEP, vectors[k]);
        } else if (VECTOR > 1 && place + VECTOR > span.first && place < span.end) {
#pragma unroll
            for (int v = 0; v < VECTOR; v++)
                if (place + v >= span.first && place + v < span.end)
                    cells[k * STEP + v] = CELL_OF(vectors[k], v);
        }
    }
}

/* `rows` and `spans` are the block's, with room for ROWS each. Returns this thread's faults. */
QOG_INLINE qog_faults write_block(const qog_arguments *a, const qog_region *region,
                                  const qog_target *target, QOG_GLOBAL stored_value *view,
                                  int period, unsigned groups, QOG_LOCAL row_entry *rows,
                                  QOG_LOCAL row_span *spans) {
    const qog_faults none = {~0UL, 0};
    /* A group of rows from the top shares its line of the grid with one from the bottom, so that a
     * triangle leaves few blocks idle. */
    group g = find_group(region, target, period, QOG_BLOCK_DOWN);
    int across = QOG_BLOCK_ACROSS;
    if (across >= g.blocks) {
        across -= g.blocks;
        g = find_group(region, target, period, groups - 1 - QOG_BLOCK_DOWN);
        if (across >= g.blocks || 2 * QOG_BLOCK_DOWN + 1 == groups)
            return none;
    }
    int64_t top = g.top, left = g.left + (int64_t)across * WIDTH;
    int count = g.count;

    if (QOG_THREAD < count) {
        int64_t i = top + (int64_t)QOG_THREAD * period;
        rows[QOG_THREAD].place = qog_target_row(target, i) + left;
        spans[QOG_THREAD].first =
            (int)least(WIDTH, most(0, most(region->first_column, i + region->first_offset) - left));
        spans[QOG_THREAD].end =
            (int)most(0, least(WIDTH, least(region->end_column, i + region->end_offset) - left));
        compute_row(a, (int32_t)i, &rows[QOG_THREAD].part);
    }
    tile t = {a, target};
    const unsigned settled = WRITES ? 0 : target->settled;
    t.faults = none;
    t.faults.types = settled;
#pragma unroll
    for (int k = 0; k < STORES * VECTOR; k++) {
        int j = (int)left + own_place() + k / VECTOR * STEP + k % VECTOR;
        compute_column(a, max((int)region->first_column, min(j, last_column(region, target))),
                       &t.columns[k / VECTOR][k % VECTOR]);
    }
    column_part low = t.columns[0][0], high = low;
#pragma unroll
    for (int k = 1; k < STORES * VECTOR; k++)
        widen(&low, &high, &t.columns[k / VECTOR][k % VECTOR]);
    QOG_BARRIER();

    view += own_place();
    stored_vector vectors[STORES];
    /* Most warps lie wholly inside the region. Where the guesses hold they go straight through,
     * and are done unless a check is in doubt. */
    int first = QOG_THREAD / 32 * RUN, end = first + RUN;
    bool done = count == ROWS && spans[ROWS - 1].first <= first && spans[0].end >= end;
    if (done) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            row_part part = rows[r].part;
            done &= guesses_hold(&part, &low, &high);
        }
    }
    if (done) {
#pragma unroll 2
        for (int r = 0; r < ROWS; r++) {
            row_entry row = rows[r];
            done &= !compute_cells(&t, &row.part, true, vectors);
#pragma unroll
            for (int k = 0; k < STORES * WRITES; k++)
                QOG_STORE_VECTOR(view + row.place + k * STEP, vectors[k]);
        }
    }
#pragma unroll 1
    for (int r = 0; r < count && !done; r++) {
        row_span span = spans[r];
        if (span.first >= span.end || span.first >= end || own_place() >= span.end)
            continue;
        row_entry row = rows[r];
        if (compute_cells(&t, &row.part, false, vectors))
            check_cells(&t, region, &row.part, span, top + (int64_t)r * period, left);
        if (WRITES)
            store_part(view + row.place, vectors, span);
    }
    t.faults.types &= ~settled;
    return t.faults;
}
