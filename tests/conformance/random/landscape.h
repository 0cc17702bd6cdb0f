/* The energies that a matrix gives, with its slack and auxiliary bits chosen at their best. */
#ifndef QOG_CONFORMANCE_LANDSCAPE_H
#define QOG_CONFORMANCE_LANDSCAPE_H

#include "snapshot.h"

enum { MOST_BITS = 256 };

#define ROUNDING 2e-15 /* what a few roundings may do, as a share of the numbers' size */

typedef struct landscape {
    const snapshot *matrix;
    int bits, own_bits; /* the declared variables' bits come first */
    double noise;       /* what rounding may do to an energy */

    /* The added bits, ordered so that group g, which is coupled with no other, ends at ends[g]. */
    int order[MOST_BITS], ends[MOST_BITS], groups;
} landscape;

/* Returns false if the added bits are too many, or too entangled, to try all their settings. */
bool landscape_create(landscape *land, const snapshot *matrix, int own_bits);

/* How far apart two energies or cells of this matrix may be through rounding alone. */
double rounding_noise(const snapshot *matrix);

double landscape_energy(const landscape *land, const uint8_t *sample);

/* Sets the added bits so that the energy is least. */
void landscape_settle(const landscape *land, uint8_t *sample);

#endif
