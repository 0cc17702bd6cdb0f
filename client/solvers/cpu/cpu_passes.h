/* One visit to each bit of a replica, with its fields kept up to date.
 *
 * Include it once for each type of field, with FIELD as the type, REAL as the type of thresholds
 * and TYPED(name) as its suffix. */

QOG_INLINE void TYPED(add_row)(qog_dtype dtype, const qog_matrix *matrix, int64_t row, FIELD sign,
                               FIELD *field) {
    const void *values = matrix->values;
    if (matrix->row_start) {
        const int32_t *column = matrix->column;
        for (int64_t k = matrix->row_start[row], end = matrix->row_start[row + 1]; k < end; k++)
            field[column[k]] = (FIELD)(field[column[k]] + sign * QOG_CELL(FIELD, dtype, values, k));
        return;
    }
    int64_t first = row * matrix->stride, bits = matrix->bits;
#pragma omp simd
    for (int64_t other = 0; other < bits; other++)
        field[other] = (FIELD)(field[other] + sign * QOG_CELL(FIELD, dtype, values, first + other));
}

QOG_INLINE void TYPED(flip)(const qog_matrix *matrix, int64_t bit, replica *self) {
    FIELD *field = self->field;
    FIELD sign = (FIELD)(1 - 2 * self->state[bit]);
    self->state[bit] ^= 1;
    self->energy += sign * field[bit];
    QOG_WITH_DTYPE(matrix->dtype, TYPED(add_row), matrix, bit, sign, field);
}

/* The first bit of a stretch, from `from` on, that wants to flip, or STRETCH. */
QOG_INLINE int TYPED(find_flip)(const FIELD *field, const uint8_t *state, const REAL *threshold,
                                int from) {
    int found = STRETCH;
    for (int k = 0; k < STRETCH; k++) {
        REAL cost = (REAL)((1 - 2 * state[k]) * field[k]);
        int place = (cost < threshold[k]) & (k >= from) ? k : STRETCH;
        found = place < found ? place : found;
    }
    return found;
}

QOG_VECTORISED static void TYPED(sweep)(const qog_matrix *shared, qog_sweep sweep, replica *self) {
    const qog_matrix matrix = *shared;
    uint32_t number = self->number;
    float factor = self->factor;
    _Alignas(64) uint32_t words[STRETCH];
    _Alignas(64) float bonds[STRETCH] = {0};
    _Alignas(64) REAL threshold[STRETCH];
    for (int64_t first = 0; first < matrix.bits; first += STRETCH) {
        const FIELD *field = (const FIELD *)self->field + first;
        const uint8_t *state = self->state + first;
        const uint8_t *before = self->before + first, *after = self->after + first;
        if (before != state) {
#pragma omp simd
            for (int k = 0; k < STRETCH; k++)
                bonds[k] = qog_bond_cost(sweep.bond, state[k], before[k], after[k]);
        }
#pragma omp simd
        for (uint32_t k = 0; k < STRETCH; k++)
            words[k] = qog_word_draw(sweep.key, (uint32_t)first + k, number);
#pragma omp simd
        for (int k = 0; k < STRETCH; k++)
            threshold[k] = QOG_WORD_THRESHOLD(REAL, sweep, factor, words[k], bonds[k]);
        int64_t count = matrix.bits - first < STRETCH ? matrix.bits - first : STRETCH;
        for (int k = 0; (k = TYPED(find_flip)(field, state, threshold, k)) < count; k++)
            TYPED(flip)(&matrix, first + k, self);
    }
}

/* Begins from zeros, where the fields are h, and flips the bits that are to be set. */
QOG_VECTORISED static void TYPED(restart)(const qog_matrix *matrix, qog_restart restart,
                                          replica *self) {
    FIELD *field = self->field;
    self->energy = 0;
    memset(self->state, 0, (size_t)matrix->bits);
    for (int64_t bit = 0; bit < matrix->bits; bit++)
        field[bit] = (FIELD)matrix->h[bit];
    for (int64_t bit = 0; bit < matrix->bits; bit++) {
        if (QOG_RESTART_SETS(restart, bit, self->number))
            TYPED(flip)(matrix, bit, self);
    }
}

#undef FIELD
#undef REAL
#undef TYPED
