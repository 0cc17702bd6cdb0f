/* The energies that a matrix gives, with its slack and auxiliary bits chosen at their best. */
#include "landscape.h"

#include <math.h>
#include <string.h>

enum { LARGEST_GROUP = 14, MOST_TRIES = 1 << 19 };

static exact cell(const landscape *land, int a, int b) {
    return land->matrix->cells[triangle_place(land->bits, a < b ? a : b, a < b ? b : a)];
}

double rounding_noise(const snapshot *matrix) {
    exact scale = fabs(matrix->offset.value);
    for (int64_t place = 0; place < triangle_size(matrix->geometry.bits); place++)
        scale += fabsl(matrix->cells[place]);
    return 1e-10 + ROUNDING * (double)scale;
}

bool landscape_create(landscape *land, const snapshot *matrix, int own_bits) {
    *land = (landscape){.matrix = matrix, .own_bits = own_bits, .noise = rounding_noise(matrix)};
    if (matrix->geometry.bits > MOST_BITS)
        return false;
    land->bits = (int)matrix->geometry.bits;
    bool placed[MOST_BITS] = {false};
    int count = 0;
    int64_t tries = 0;
    for (int first = own_bits; first < land->bits; first++) {
        if (placed[first])
            continue;
        int start = count;
        placed[land->order[count++] = first] = true;
        for (int at = start; at < count; at++)
            for (int other = own_bits; other < land->bits; other++)
                if (!placed[other] && cell(land, land->order[at], other) != 0)
                    placed[land->order[count++] = other] = true;
        if (count - start > LARGEST_GROUP)
            return false;
        land->ends[land->groups++] = count;
        tries += (int64_t)1 << (count - start + own_bits);
    }
    return tries <= MOST_TRIES;
}

double landscape_energy(const landscape *land, const uint8_t *sample) {
    exact energy = number_value(&land->matrix->offset);
    for (int i = 0; i < land->bits; i++)
        for (int j = i; sample[i] && j < land->bits; j++)
            if (sample[j])
                energy += cell(land, i, j);
    return (double)energy;
}

/* Each setting's energy is that of the setting without its highest bit, plus what that bit adds,
 * and the same holds for what it adds. */
static void settle_group(const landscape *land, const int *group, int size, uint8_t *sample) {
    static exact energies[1 << LARGEST_GROUP];
    int best = 0;
    for (int top = 0; top < size; top++) {
        exact *with = energies + (1 << top);
        with[0] = cell(land, group[top], group[top]);
        for (int own = 0; own < land->own_bits; own++)
            with[0] += sample[own] * cell(land, own, group[top]);
        for (int lower = 0; lower < top; lower++) {
            exact coupling = cell(land, group[lower], group[top]);
            for (int rest = 0; rest < 1 << lower; rest++)
                with[(1 << lower) + rest] = with[rest] + coupling;
        }
        for (int rest = 0; rest < 1 << top; rest++) {
            with[rest] += energies[rest];
            if (with[rest] < energies[best])
                best = (1 << top) + rest;
        }
    }
    for (int at = 0; at < size; at++)
        sample[group[at]] = best >> at & 1;
}

void landscape_settle(const landscape *land, uint8_t *sample) {
    for (int group = 0, start = 0; group < land->groups; start = land->ends[group++])
        settle_group(land, land->order + start, land->ends[group] - start, sample);
}
