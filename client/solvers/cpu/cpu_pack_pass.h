/* One visit to each bit of a pack, whose lanes are those of a vector.
 *
 * Include it once for each type of field, with FIELD as the type, SUM as a type that holds the sum
 * of STRETCH fields, and TYPED(name) as its suffix. A state has a FIELD for each bit of each lane:
 * all ones where the bit is set, so that it can mask a coupling. */

/* Vectors are spelt out here, since GCC turns a loop over the lanes inside out. */
QOG_INLINE void TYPED(pull)(const own_packs *own, const FIELD *state, int32_t place, FIELD *field) {
    typedef FIELD piece __attribute__((vector_size(32), may_alias));
    enum { PIECES = QOG_PACK * sizeof(FIELD) / sizeof(piece) };
    const qog_colouring *colouring = &own->colouring;
    const FIELD *coupling = own->couplings;
    piece sums[PIECES] = {{0}};
#pragma GCC unroll 4
    for (int64_t k = colouring->row_start[place]; k < colouring->row_start[place + 1]; k++) {
        const piece *masks = (const piece *)(state + (int64_t)colouring->neighbour[k] * QOG_PACK);
        for (int p = 0; p < PIECES; p++)
            sums[p] += masks[p] & coupling[k];
    }
    for (int p = 0; p < PIECES; p++)
        ((piece *)field)[p] = sums[p] + (FIELD)colouring->h[place];
}

/* The thresholds of the places from `first` to `end`, which no flip in this slice can change. */
QOG_INLINE void TYPED(draw)(const pack *self, qog_sweep sweep, int32_t first, int32_t end,
                            float *threshold) {
    _Alignas(64) float allowance[STRETCH + QOG_PACK], heat[QOG_PACK];
    uint32_t ring = self->first_ring, slice = self->slice;
#pragma omp simd
    for (int32_t k = 0; k < end - first + QOG_PACK; k++)
        allowance[k] = qog_word_to_pack_allowance(QOG_PACK_WORD(sweep.key, first + k, ring, slice));
    for (int lane = 0; lane < QOG_PACK; lane++)
        heat[lane] = (float)sweep.temperature * self->factor[lane];
    for (int64_t place = first; place < end; place++, threshold += QOG_PACK) {
        const FIELD *state = (const FIELD *)self->state + place * QOG_PACK;
        const FIELD *before = (const FIELD *)self->before + place * QOG_PACK;
        const FIELD *after = (const FIELD *)self->after + place * QOG_PACK;
        const float *shifted = allowance + (place - first);
        if (before == state) {
#pragma omp simd
            for (int lane = 0; lane < QOG_PACK; lane++)
                threshold[lane] = heat[lane] * shifted[lane];
            continue;
        }
#pragma omp simd
        for (int lane = 0; lane < QOG_PACK; lane++)
            threshold[lane] =
                heat[lane] * (shifted[lane] - qog_bond_cost(sweep.bond, (int)state[lane],
                                                            (int)before[lane], (int)after[lane]));
    }
}

QOG_INLINE void TYPED(remember)(const own_packs *own, pack *self) {
    _Alignas(64) FIELD better[QOG_PACK];
    bool any = false;
    for (int lane = 0; lane < QOG_PACK; lane++) {
        better[lane] = self->energy[lane] < self->best_energy[lane] ? -1 : 0;
        self->best_energy[lane] = better[lane] ? self->energy[lane] : self->best_energy[lane];
        any |= better[lane] != 0;
    }
    const FIELD *state = self->state;
    FIELD *best = self->best_state;
    for (int64_t at = 0; any && at < (int64_t)own->colouring.bits * QOG_PACK; at += QOG_PACK) {
#pragma omp simd
        for (int lane = 0; lane < QOG_PACK; lane++)
            best[at + lane] =
                (FIELD)(best[at + lane] ^ ((best[at + lane] ^ state[at + lane]) & better[lane]));
    }
}

QOG_VECTORISED static void TYPED(sweep)(const own_packs *shared, qog_sweep sweep, pack *self) {
    const own_packs own = *shared;
    FIELD *state = self->state;
    _Alignas(64) float threshold[STRETCH * QOG_PACK];
    for (int32_t first = 0; first < own.colouring.bits; first += STRETCH) {
        int32_t end = first + STRETCH < own.colouring.bits ? first + STRETCH : own.colouring.bits;
        _Alignas(64) SUM change[QOG_PACK] = {0};
        TYPED(draw)(self, sweep, first, end, threshold);
        for (int32_t place = first; place < end; place++) {
            _Alignas(64) FIELD field[QOG_PACK];
            FIELD *set = state + (int64_t)place * QOG_PACK;
            const float *limit = threshold + (ptrdiff_t)(place - first) * QOG_PACK;
            TYPED(pull)(&own, state, place, field);
#pragma omp simd simdlen(QOG_PACK)
            for (int lane = 0; lane < QOG_PACK; lane++) {
                FIELD cost = (FIELD)((field[lane] ^ set[lane]) - set[lane]);
                FIELD flips = (float)cost < limit[lane] ? -1 : 0;
                set[lane] = (FIELD)(set[lane] ^ flips);
                change[lane] += (FIELD)(cost & flips);
            }
        }
        for (int lane = 0; lane < QOG_PACK; lane++)
            self->energy[lane] += change[lane];
    }
    TYPED(remember)(&own, self);
}

QOG_VECTORISED static void TYPED(restart)(const own_packs *own, qog_restart restart, pack *self) {
    const qog_colouring *colouring = &own->colouring;
    FIELD *state = self->state;
    for (int lane = 0; lane < QOG_PACK; lane++) {
        int64_t replica = self->replica[lane];
        for (int64_t place = 0; place < colouring->bits; place++)
            state[place * QOG_PACK + lane] =
                QOG_RESTART_SETS(restart, colouring->bit[place], replica) ? -1 : 0;
    }
    int64_t twice[QOG_PACK] = {0};
    for (int32_t place = 0; place < colouring->bits; place++) {
        _Alignas(64) FIELD field[QOG_PACK];
        TYPED(pull)(own, state, place, field);
        for (int lane = 0; lane < QOG_PACK; lane++)
            twice[lane] +=
                (colouring->h[place] + field[lane]) & state[(int64_t)place * QOG_PACK + lane];
    }
    for (int lane = 0; lane < QOG_PACK; lane++) {
        self->energy[lane] = twice[lane] / 2;
        self->best_energy[lane] = INT64_MAX;
    }
    TYPED(remember)(own, self);
}

static void TYPED(copy_lane)(int64_t bits, void *to, int to_lane, const void *from, int from_lane) {
    for (int64_t at = 0; at < bits * QOG_PACK; at += QOG_PACK)
        ((FIELD *)to)[at + to_lane] = ((const FIELD *)from)[at + from_lane];
}

static void TYPED(narrow)(const qog_colouring *colouring, void *couplings) {
    for (int32_t k = 0; k < colouring->row_start[colouring->bits]; k++)
        ((FIELD *)couplings)[k] = (FIELD)colouring->coupling[k];
}

static const width TYPED(width) = {sizeof(FIELD), TYPED(narrow), TYPED(restart), TYPED(sweep),
                                   TYPED(copy_lane)};

#undef FIELD
#undef SUM
#undef TYPED
