/* Enumerating one cube of states, in host and device code alike.
 *
 * Include it once for each type of energy, with NUMBER as the type and TYPED(name) as its suffix.
 *
 * Fixing the high bits adds a constant, and a linear term for each low bit, to the energies of
 * cube 0. The lowest few bits are lanes of a vector. The others follow a Gray code, so their sum
 * takes one addition a step, and a state costs an addition and a minimum. */
#include "cell.h"
#include "engine.h"

#ifndef QOG_CUBE_LANES
#define QOG_CUBE_LANE_BITS 5
#define QOG_CUBE_LANES (1 << QOG_CUBE_LANE_BITS)
#ifdef __CUDACC__
#define QOG_LOWEST_BIT(word) (__ffs(word) - 1)
#else
#define QOG_LOWEST_BIT(word) __builtin_ctz(word)
#endif
#endif

/* Returns the constant, and writes QOG_CUBE_BITS linear terms. */
QOG_INLINE NUMBER TYPED(qog_cube_fix)(const qog_cubes *cubes, int64_t cube, NUMBER *linear) {
    const NUMBER *cells = (const NUMBER *)cubes->cells;
    NUMBER constant = 0;
    for (int low = 0; low < QOG_CUBE_BITS; low++)
        linear[low] = 0;
    for (int high = QOG_CUBE_BITS; high < cubes->bits; high++) {
        if (!(cube >> (high - QOG_CUBE_BITS) & 1))
            continue;
        const NUMBER *row = cells + (int64_t)high * cubes->bits;
        for (int low = 0; low < QOG_CUBE_BITS; low++)
            linear[low] += row[low];
        for (int other = QOG_CUBE_BITS; other <= high; other++)
            constant += cube >> (other - QOG_CUBE_BITS) & 1 ? row[other] : 0;
    }
    return constant;
}

QOG_INLINE NUMBER TYPED(qog_cube_minimize)(const qog_cubes *cubes, int64_t cube) {
    const NUMBER *corner = (const NUMBER *)cubes->corner;
    NUMBER linear[QOG_CUBE_BITS];
    NUMBER constant = TYPED(qog_cube_fix)(cubes, cube, linear);

    NUMBER lowest[QOG_CUBE_LANES];
    QOG_UNROLL
    for (int lane = 0; lane < QOG_CUBE_LANES; lane++)
        lowest[lane] = corner[lane];
    NUMBER sum = 0;
    for (int step = 1; step < QOG_CUBE_STATES / QOG_CUBE_LANES; step++) {
        int gray = step ^ step >> 1;
        int flipped = QOG_LOWEST_BIT(step);
        NUMBER term = linear[QOG_CUBE_LANE_BITS + flipped];
        sum += gray >> flipped & 1 ? term : -term;
        const NUMBER *energies = corner + (int64_t)gray * QOG_CUBE_LANES;
        QOG_UNROLL
        for (int lane = 0; lane < QOG_CUBE_LANES; lane++) {
            NUMBER energy = energies[lane] + sum;
            lowest[lane] = lowest[lane] < energy ? lowest[lane] : energy;
        }
    }

    /* Fold the lanes in halves, each time adding the term of the bit that told them apart. */
#ifdef __CUDACC__
    QOG_UNROLL
#endif
    for (int bit = QOG_CUBE_LANE_BITS - 1; bit >= 0; bit--) {
        QOG_UNROLL
        for (int lane = 0; lane < 1 << bit; lane++) {
            NUMBER energy = lowest[lane + (1 << bit)] + linear[bit];
            lowest[lane] = lowest[lane] < energy ? lowest[lane] : energy;
        }
    }
    return constant + lowest[0];
}

#undef NUMBER
#undef TYPED
