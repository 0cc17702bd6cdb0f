/* One visit to each bit of a group, with its fields kept up to date.
 *
 * Include it once for each type of field, with FIELD as the type, REAL as the type of thresholds
 * and TYPED(name) as its suffix. */

QOG_INLINE void TYPED(add_sparse_row)(qog_dtype dtype, const qog_matrix *matrix, int64_t row,
                                      const FIELD *step, FIELD *field) {
    typedef FIELD piece __attribute__((vector_size(32), may_alias));
    enum { PIECES = QOG_LANES * sizeof(FIELD) / sizeof(piece) };
    piece steps[PIECES];
    for (int p = 0; p < PIECES; p++)
        steps[p] = ((const piece *)step)[p];
    const int32_t *column = matrix->column;
    const void *values = matrix->values;
    for (int64_t k = matrix->row_start[row], end = matrix->row_start[row + 1]; k < end; k++) {
        FIELD cell = QOG_CELL(FIELD, dtype, values, k);
        piece *neighbour = (piece *)(field + (int64_t)column[k] * QOG_LANES);
        for (int p = 0; p < PIECES; p++)
            neighbour[p] += steps[p] * cell;
    }
}

/* `step` is 1 in the lanes that set the bit, -1 in those that clear it, and 0 in the others. */
QOG_INLINE void TYPED(flip_lanes)(const qog_matrix *matrix, int64_t bit, const FIELD *step,
                                  qog_group *group) {
    FIELD *field = group->field;
    uint8_t *state = group->state + bit * QOG_LANES;
#pragma omp simd simdlen(QOG_LANES)
    for (int lane = 0; lane < QOG_LANES; lane++)
        state[lane] ^= step[lane] != 0;
#pragma omp simd
    for (int lane = 0; lane < QOG_LANES; lane++)
        group->energy[lane] += (FIELD)(step[lane] * field[bit * QOG_LANES + lane]);
    QOG_WITH_DTYPE(matrix->dtype, TYPED(add_sparse_row), matrix, bit, step, field);
}

/* What no flip of another bit can change is worked out for a stretch ahead, in loops that have no
 * branch to wait for. */
QOG_INLINE void TYPED(sweep_sparse)(const qog_matrix *matrix, qog_sweep sweep, qog_group *group) {
    uint32_t first_replica = group->first_replica;
    _Alignas(64) uint32_t words[QOG_GROUP_STRETCH * QOG_LANES];
    _Alignas(64) REAL threshold[QOG_GROUP_STRETCH * QOG_LANES];
    _Alignas(64) FIELD sign[QOG_GROUP_STRETCH * QOG_LANES], step[QOG_LANES];
    for (int64_t first = 0; first < matrix->bits; first += QOG_GROUP_STRETCH) {
        const FIELD *field = (const FIELD *)group->field + first * QOG_LANES;
        const uint8_t *state = group->state + first * QOG_LANES;
        int count = count_stretch(matrix, first);
        for (int k = 0; k < count; k++) {
#pragma omp simd
            for (uint32_t lane = 0; lane < QOG_LANES; lane++)
                words[k * QOG_LANES + lane] =
                    qog_word_draw(sweep.key, (uint32_t)(first + k), first_replica + lane);
        }
#pragma omp simd
        for (int at = 0; at < count * QOG_LANES; at++)
            threshold[at] = QOG_WORD_THRESHOLD(REAL, sweep, words[at]);
#pragma omp simd
        for (int at = 0; at < QOG_GROUP_STRETCH * QOG_LANES; at++)
            sign[at] = (FIELD)(1 - 2 * state[at]);

        for (int k = 0; k < count; k++) {
#pragma omp simd
            for (int lane = 0; lane < QOG_LANES; lane++) {
                FIELD toward = sign[k * QOG_LANES + lane];
                FIELD cost = (FIELD)(toward * field[k * QOG_LANES + lane]);
                step[lane] = (FIELD)((REAL)cost < threshold[k * QOG_LANES + lane] ? toward : 0);
            }
            if (is_any_set(step, sizeof step))
                TYPED(flip_lanes)(matrix, first + k, step, group);
        }
    }
}

QOG_INLINE void TYPED(add_dense_row)(qog_dtype dtype, const qog_matrix *matrix, int64_t row,
                                     FIELD sign, FIELD *field) {
    const void *values = matrix->values;
    int64_t first = row * matrix->stride, bits = matrix->bits;
#pragma omp simd
    for (int64_t other = 0; other < bits; other++)
        field[other] = (FIELD)(field[other] + sign * QOG_CELL(FIELD, dtype, values, first + other));
}

QOG_INLINE void TYPED(flip_alone)(const qog_matrix *matrix, int64_t bit, qog_group *group) {
    FIELD *field = group->field;
    FIELD sign = (FIELD)(1 - 2 * group->state[bit]);
    group->state[bit] ^= 1;
    group->energy[0] += sign * field[bit];
    QOG_WITH_DTYPE(matrix->dtype, TYPED(add_dense_row), matrix, bit, sign, field);
}

/* The first bit of a stretch, from `from` on, that wants to flip, or QOG_GROUP_STRETCH. */
QOG_INLINE int TYPED(find_flip)(const FIELD *field, const uint8_t *state, const REAL *threshold,
                                int from) {
    int found = QOG_GROUP_STRETCH;
    for (int k = 0; k < QOG_GROUP_STRETCH; k++) {
        REAL cost = (REAL)((1 - 2 * state[k]) * field[k]);
        int place = (cost < threshold[k]) & (k >= from) ? k : QOG_GROUP_STRETCH;
        found = place < found ? place : found;
    }
    return found;
}

QOG_INLINE void TYPED(sweep_dense)(const qog_matrix *matrix, qog_sweep sweep, qog_group *group) {
    uint32_t replica = group->first_replica;
    _Alignas(64) uint32_t words[QOG_GROUP_STRETCH];
    _Alignas(64) REAL threshold[QOG_GROUP_STRETCH];
    for (int64_t first = 0; first < matrix->bits; first += QOG_GROUP_STRETCH) {
        const FIELD *field = (const FIELD *)group->field + first;
        const uint8_t *state = group->state + first;
        int count = count_stretch(matrix, first);
#pragma omp simd
        for (uint32_t k = 0; k < QOG_GROUP_STRETCH; k++)
            words[k] = qog_word_draw(sweep.key, (uint32_t)first + k, replica);
#pragma omp simd
        for (int k = 0; k < QOG_GROUP_STRETCH; k++)
            threshold[k] = QOG_WORD_THRESHOLD(REAL, sweep, words[k]);
        for (int k = 0; (k = TYPED(find_flip)(field, state, threshold, k)) < count; k++)
            TYPED(flip_alone)(matrix, first + k, group);
    }
}

/* Begins from zeros, where the fields are h, and flips the bits that are to be set. */
QOG_INLINE void TYPED(restart)(const qog_matrix *matrix, qog_restart restart, qog_group *group) {
    int lanes = qog_group_lanes(matrix);
    FIELD *field = group->field;
    memset(group->energy, 0, sizeof group->energy);
    memset(group->state, 0, (size_t)(matrix->bits * lanes));
    for (int64_t bit = 0; bit < matrix->bits; bit++) {
        for (int lane = 0; lane < lanes; lane++)
            field[bit * lanes + lane] = (FIELD)matrix->h[bit];
    }
    for (int64_t bit = 0; bit < matrix->bits; bit++) {
        _Alignas(64) FIELD step[QOG_LANES] = {0};
        for (int lane = 0; lane < lanes; lane++)
            step[lane] = QOG_RESTART_SETS(restart, bit, group->first_replica + (uint32_t)lane);
        if (!is_any_set(step, sizeof step))
            continue;
        if (matrix->row_start)
            TYPED(flip_lanes)(matrix, bit, step, group);
        else
            TYPED(flip_alone)(matrix, bit, group);
    }
}

QOG_VECTORISED static void TYPED(run)(const qog_group_job *job, qog_group *group) {
    const qog_matrix matrix = *job->matrix;
    if (job->restart) {
        TYPED(restart)(&matrix, *job->restart, group);
        remember_best(&matrix, true, group);
    }
    for (int k = 0; k < job->count; k++) {
        if (matrix.row_start)
            TYPED(sweep_sparse)(&matrix, job->sweeps[k], group);
        else
            TYPED(sweep_dense)(&matrix, job->sweeps[k], group);
        remember_best(&matrix, false, group);
    }
}

#undef FIELD
#undef REAL
#undef TYPED
