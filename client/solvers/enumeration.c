/* The lowest states of a small model, found by trying them all.
 *
 * The engine finds the minimum of each cube. Only cubes whose minimum would make the list are then
 * gone through here, in 128-bit integers. Real coefficients are scaled into those by a power of
 * two, which loses nothing unless they span more than 70 binary orders of magnitude. */
#include "enumeration.h"

#include "fail.h"

#include <math.h>
#include <stdlib.h>

#define NUMBER qog_wide
#define TYPED(name) name##_wide
#include "cube.h"

enum { CPU_THREAD_CUBES = 1024, MOST_CUBES = 65536 };

/* Fills `cells`, and tells whether doubles are precise enough for the engine. */
static bool scale_cells(qog_enumeration *self, qog_dtype dtype, const void *packed,
                        qog_wide *cells) {
    int count = self->bits * (self->bits + 1) / 2, order = 0;
    double total = 0, smallest = INFINITY; /* both over 1024, so that the sum cannot overflow */
    bool whole = true;
    for (int k = 0; k < count; k++) {
        double size = fabs(qog_dtype_read(dtype, packed, k));
        total += size / 1024;
        smallest = size > 0 ? fmin(smallest, size / 1024) : smallest;
        whole = whole && size == rint(size);
    }
    frexp(total, &order);
    order += 10;
    int shift = whole && order <= 125 ? 0 : 125 - order;

    self->lossless = true;
    for (int i = 0, k = 0; i < self->bits; i++) {
        for (int j = i; j < self->bits; j++, k++) {
            double value = qog_dtype_read(dtype, packed, k);
            qog_wide cell =
                dtype == QOG_I64 ? ((const int64_t *)packed)[k] : (qog_wide)ldexp(value, shift);
            self->lossless &= ldexp((double)cell, -shift) == value;
            cells[i * self->exact.bits + j] = cells[j * self->exact.bits + i] = cell;
        }
    }
    return whole ? order <= 52 : smallest > total * 0x1p-32;
}

/* Each energy is that of the state without its lowest set bit, plus what that bit adds. */
static void fill_corner(const qog_wide *cells, int bits, qog_wide *corner) {
    for (unsigned state = 1; state < QOG_CUBE_STATES; state++) {
        const qog_wide *row = cells + (ptrdiff_t)__builtin_ctz(state) * bits;
        corner[state] = corner[state & (state - 1)];
        for (unsigned rest = state; rest; rest &= rest - 1)
            corner[state] += row[__builtin_ctz(rest)];
    }
}

static double *narrow(qog_arena *arena, const qog_wide *numbers, size_t count) {
    double *narrowed = qog_arena_allocate(arena, count, sizeof *narrowed);
    for (size_t k = 0; narrowed && k < count; k++)
        narrowed[k] = (double)numbers[k];
    return narrowed;
}

qog_status qog_enumeration_create(qog_workspace *space, int bits, qog_dtype dtype,
                                  const void *packed, int told_bits, size_t room,
                                  qog_enumeration *enumeration) {
    int padded = bits > QOG_CUBE_BITS ? bits : QOG_CUBE_BITS;
    size_t cell_count = (size_t)padded * (size_t)padded;
    uint64_t kinds = UINT64_C(1) << told_bits;
    qog_enumeration *self = enumeration;
    *self = (qog_enumeration){.cube_count = INT64_C(1) << (padded - QOG_CUBE_BITS),
                              .space = space,
                              .room = room < kinds ? room : kinds,
                              .mask = kinds - 1,
                              .bits = bits};
    size_t batch = (size_t)(self->cube_count < MOST_CUBES ? self->cube_count : MOST_CUBES);
    qog_wide *cells = qog_arena_allocate(&self->arena, cell_count, sizeof *cells);
    qog_wide *corner = qog_arena_allocate(&self->arena, QOG_CUBE_STATES, sizeof *corner);
    self->listed = qog_arena_allocate(&self->arena, QOG_CUBE_STATES, sizeof *self->listed);
    self->lowest = qog_arena_allocate(&self->arena, self->room, sizeof *self->lowest);
    self->minima = qog_arena_allocate(&self->arena, batch, sizeof(qog_wide));
    self->promising = qog_arena_allocate(&self->arena, batch, sizeof *self->promising);
    if (!cells || !corner || !self->listed || !self->lowest || !self->minima || !self->promising)
        return QOG_NO_MEMORY();

    self->quick = self->exact = (qog_cubes){padded, true, cells, corner};
    bool doubles = scale_cells(self, dtype, packed, cells);
    fill_corner(cells, padded, corner);
    if (doubles)
        self->quick = (qog_cubes){padded, false, narrow(&self->arena, cells, cell_count),
                                  narrow(&self->arena, corner, QOG_CUBE_STATES)};
    return self->quick.cells && self->quick.corner ? QOG_OK : QOG_NO_MEMORY();
}

void qog_enumeration_free(qog_enumeration *enumeration) {
    qog_arena_free(&enumeration->arena);
}

static bool makes_list(const qog_enumeration *self, qog_wide energy) {
    return self->count < self->room || energy < self->lowest[self->count - 1].energy;
}

static void list_state(qog_enumeration *self, qog_scored state) {
    /* Its rival is the entry of its kind, else the last of a full list, else none. */
    size_t place = 0;
    while (place < self->count && place + 1 < self->room &&
           ((self->lowest[place].word ^ state.word) & self->mask) != 0)
        place++;
    if (place == self->count)
        self->count++;
    else if (self->lowest[place].energy <= state.energy)
        return;
    for (; place > 0 && state.energy < self->lowest[place - 1].energy; place--)
        self->lowest[place] = self->lowest[place - 1];
    self->lowest[place] = state;
}

static void list_cube(qog_enumeration *self, uint64_t cube) {
    const qog_wide *corner = self->exact.corner;
    qog_wide linear[QOG_CUBE_BITS];
    self->listed[0] = qog_cube_fix_wide(&self->exact, (int64_t)cube, linear);
    unsigned states = self->bits < QOG_CUBE_BITS ? 1U << self->bits : QOG_CUBE_STATES;
    for (unsigned low = 0; low < states; low++) {
        if (low > 0)
            self->listed[low] = self->listed[low & (low - 1)] + linear[__builtin_ctz(low)];
        qog_wide energy = self->listed[low] + corner[low];
        if (makes_list(self, energy))
            list_state(self, (qog_scored){energy, cube << QOG_CUBE_BITS | low});
    }
}

static int compare_scored(const void *left, const void *right) {
    const qog_scored *a = left, *b = right;
    if (a->energy != b->energy)
        return a->energy < b->energy ? -1 : 1;
    return a->word < b->word ? -1 : 1;
}

qog_status qog_enumeration_advance(qog_enumeration *enumeration) {
    qog_enumeration *self = enumeration;
    qog_workspace *space = self->space;
    int64_t first = self->cubes_done;
    double fits = space->device >= 0 ? MOST_CUBES : (double)space->threads * CPU_THREAD_CUBES;
    int64_t count = (int64_t)fmin(fmin(fits, MOST_CUBES), (double)(self->cube_count - first));
    QOG_TRY(space->engine->minimize_cubes(space, &self->quick, first, count, self->minima));

    size_t promising = 0;
    for (int64_t k = 0; k < count; k++) {
        qog_wide energy = self->quick.wide ? ((const qog_wide *)self->minima)[k]
                                           : (qog_wide)((const double *)self->minima)[k];
        if (makes_list(self, energy))
            self->promising[promising++] = (qog_scored){energy, (uint64_t)(first + k)};
    }
    qsort(self->promising, promising, sizeof *self->promising, compare_scored);
    for (size_t k = 0; k < promising && makes_list(self, self->promising[k].energy); k++)
        list_cube(self, self->promising[k].word);
    self->cubes_done += count;
    return QOG_OK;
}
