/* One tabu chain's start and steps on the CPU, with vectors along its bits.
 *
 * Include it once for each KIND of bid, with FIELD and BID as the types and TYPED(name) as their
 * suffix. */

QOG_INLINE void TYPED(add_row)(qog_dtype dtype, const qog_matrix *matrix, int64_t row, FIELD sign,
                               FIELD *restrict field) {
    const void *values = matrix->values;
    if (matrix->row_start) {
        for (int64_t k = matrix->row_start[row], end = matrix->row_start[row + 1]; k < end; k++)
            field[matrix->column[k]] += sign * QOG_CELL(FIELD, dtype, values, k);
        return;
    }
    int64_t first = row * matrix->stride, bits = matrix->bits;
    QOG_UNROLL
    for (int64_t bit = 0; bit < bits; bit++)
        field[bit] += sign * QOG_CELL(FIELD, dtype, values, first + bit);
}

QOG_VECTORISED static void TYPED(begin)(const qog_tabu_job *job, uint32_t chain) {
    const qog_matrix *matrix = &job->matrix;
    FIELD *field = (FIELD *)job->fields + chain * job->stride;
    int32_t *mark = job->marks + chain * job->stride;
    const uint8_t *kept = job->round.start == QOG_TABU_GIVEN
                              ? job->round.state
                              : job->best_states + chain * job->stride;
    for (int64_t bit = 0; bit < matrix->bits; bit++) {
        mark[bit] = qog_tabu_shake(&job->round, chain, (uint32_t)bit, kept[bit]);
        field[bit] = (FIELD)matrix->h[bit];
    }
    /* The padding rests for ever at no cost, so whole vectors can bid. */
    for (int64_t bit = matrix->bits; bit < job->stride; bit++)
        mark[bit] = INT32_MAX;
    for (int64_t row = 0; row < matrix->bits; row++) {
        if (mark[row])
            QOG_WITH_DTYPE(matrix->dtype, TYPED(add_row), matrix, row, 1, field);
    }
    double twice = 0;
    for (int64_t bit = 0; bit < matrix->bits; bit++)
        twice += mark[bit] * (matrix->h[bit] + field[bit]);
    job->energies[chain] = twice / 2;
    if (job->round.start != QOG_TABU_OWN || twice / 2 < job->best_energies[chain]) {
        job->best_energies[chain] = twice / 2;
        remember(job, chain);
    }
}

QOG_INLINE BID TYPED(elect)(const qog_tabu_job *job, const FIELD *field, const int32_t *mark,
                            int step, uint32_t salt, FIELD gap) {
    int kind = KIND;
    const BID none = (BID)(kind == QOG_BID_NARROW ? INT32_MAX : INT64_MAX);
    BID least = none;
    uint32_t mask = job->mask;
    int32_t padded = (int32_t)(job->stride / 64) * 64;
#pragma omp simd reduction(min : least)
    for (int32_t bit = 0; bit < padded; bit++) {
        int32_t marked = mark[bit];
        FIELD cost = marked & 1 ? -field[bit] : field[bit];
        /* NOLINTNEXTLINE(bugprone-implicit-widening-*): a narrow bid fits in 32 bits */
        BID bid = QOG_TABU_BID(BID, kind, cost, bit, marked & 1, salt, mask);
        bid = (marked >> 1 <= step) | (cost < gap) ? bid : none;
        least = bid < least ? bid : least;
    }
    return least;
}

/* A best state is copied only once the chain is about to leave it for one that is no better. */
QOG_VECTORISED static void TYPED(walk)(const qog_tabu_job *job, uint32_t chain) {
    FIELD *field = (FIELD *)job->fields + chain * job->stride;
    int32_t *mark = job->marks + chain * job->stride;
    double energy = job->energies[chain], best = job->best_energies[chain];
    uint32_t longest_rest = qog_tabu_longest_rest(job, chain);
    int kind = KIND;
    bool unsaved = false;
    for (int step = job->first_step; step < job->first_step + job->count; step++) {
        uint32_t word = qog_tabu_word(job, chain, step), salt = word & job->mask;
        FIELD gap =
            (FIELD)(kind == QOG_BID_REAL ? best - energy : qog_tabu_whole_gap(best, energy));
        BID least = TYPED(elect)(job, field, mark, step, salt, gap);
        int32_t row = qog_tabu_bidder(least, salt, job->mask);
        FIELD sign = least & 1 ? -1 : 1;
        energy += sign * field[row];
        if (unsaved && energy >= best)
            remember(job, chain);
        unsaved = energy < best;
        best = unsaved ? energy : best;
        mark[row] = qog_tabu_mark(step, word, longest_rest, sign > 0);
        QOG_WITH_DTYPE(job->matrix.dtype, TYPED(add_row), &job->matrix, row, sign, field);
    }
    if (unsaved)
        remember(job, chain);
    job->energies[chain] = energy;
    job->best_energies[chain] = best;
}

#undef KIND
#undef FIELD
#undef BID
#undef TYPED
