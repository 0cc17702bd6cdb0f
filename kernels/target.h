/* What kernels that write a view are told about it. Every back end compiles this text (see
 * portable.h). */

/* The cells (i, j) with first_row <= i < end_row, first_column <= j < end_column and
 * first_offset <= j - i < end_offset. */
typedef struct qog_region {
    int64_t first_row, end_row;
    int64_t first_column, end_column;
    int64_t first_offset, end_offset;
} qog_region;

typedef struct qog_target {
    void *address; /* NULL to check the values and store nothing */
    int dtype;
    int64_t stride;
    int64_t origin;    /* the place, in the whole matrix, of the value at `address` */
    int64_t first_row; /* of entries that have no keys, and so are the diagonal's */
    bool packed;
    bool mirrored; /* entries also go below the diagonal */
    int shift;     /* of the row, in a cell's key */
    int overrun;   /* columns after a region's in which `cells` may leave anything */

    unsigned checks;  /* a bit for each qog_dtype that should hold every value */
    unsigned settled; /* with no address: those of them that `cells` need not look at */
    bool round;
    /* The sorted keys of cells that will be written again, and so are exempt. */
    QOG_GLOBAL const int64_t *patched;
    int64_t patched_count;
} qog_target;

typedef struct qog_sparse_target {
    void *values;
    int dtype;
    int64_t *row_start;
    int32_t *column;
    int64_t rows;
    int64_t first_row;
    int shift;
} qog_sparse_target;

typedef struct qog_faults {
    uint64_t key;   /* the first cell that failed a check; all ones if none did */
    unsigned types; /* the checks that failed */
} qog_faults;

#ifdef __CUDACC__
QOG_INLINE void qog_report_faults(qog_faults *all, unsigned long long key, unsigned types) {
    /* A plain read first spares most threads the atomics. */
    if (types && types & ~all->types)
        atomicOr(&all->types, types);
    if (types && key < all->key)
        atomicMin((unsigned long long *)&all->key, key);
}
#endif

/* Checks one value, and notes in `faults` the types that it is the first to fail. */
#define QOG_CHECK_CELL(misfits, target, checks, round, faults, cell, value)                   \
    do {                                                                                      \
        unsigned failed = misfits((checks) & ~(faults).types, round, value);                  \
        if (failed && !qog_is_patched(target, cell)) {                                        \
            (faults).types |= failed;                                                         \
            (faults).key = (uint64_t)(cell) < (faults).key ? (uint64_t)(cell) : (faults).key; \
        }                                                                                     \
    } while (0)

/* Row i's cell in column j is this many values, plus j, from `address`. */
QOG_INLINE int64_t qog_target_row(const qog_target *target, int64_t i) {
    return qog_row_place(target->stride, target->packed, i) - target->origin;
}

QOG_INLINE int64_t qog_diagonal_key(const qog_target *target, int64_t entry) {
    return (target->first_row + entry) << target->shift | (target->first_row + entry);
}

QOG_INLINE bool qog_is_patched(const qog_target *target, int64_t key) {
    int64_t place = qog_search(target->patched, target->patched_count, key);
    return place < target->patched_count && target->patched[place] == key;
}

/* `bits` is a double's if `real` is set. */
QOG_INLINE void qog_store_bits(int dtype, void *array, int64_t place, bool real, const void *bits) {
    if (real)
        qog_store_real(dtype, array, place, *(const double *)bits);
    else
        qog_store_whole(dtype, array, place, *(const int64_t *)bits);
}

/* Checks and stores one entry. */
QOG_INLINE void qog_place_entry(const qog_target *target, int64_t key, bool real, const void *bits,
                                qog_faults *faults) {
    if (target->checks && real)
        QOG_CHECK_CELL(qog_misfits_real, target, target->checks, target->round, *faults, key,
                       *(const double *)bits);
    else if (target->checks)
        QOG_CHECK_CELL(qog_misfits_whole, target, target->checks, target->round, *faults, key,
                       *(const int64_t *)bits);
    int64_t i = key >> target->shift;
    int64_t j = key - (i << target->shift);
    if (target->address)
        qog_store_bits(target->dtype, target->address, qog_target_row(target, i) + j, real, bits);
    if (target->address && target->mirrored)
        qog_store_bits(target->dtype, target->address, target->stride * j + i, real, bits);
}

QOG_INLINE int64_t qog_transpose_key(int64_t key, int shift) {
    int64_t row = key >> shift;
    return (key - (row << shift)) << shift | row;
}
