/* IEEE 754 half precision, which C11 has no type for. */
#ifndef QOG_COMMON_HALF_H
#define QOG_COMMON_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline double qog_half_to_double(uint16_t half) {
    int exponent = (half >> 10) & 31;
    int fraction = half & 1023;
    double size = exponent == 0    ? fraction * 0x1p-24
                  : exponent == 31 ? (fraction ? NAN : INFINITY)
                                   : (fraction + 1024) * 0x1p-25 * (double)(1U << exponent);
    return half & 0x8000 ? -size : size;
}

/* Rounds once, to the nearest, with ties to even. */
static inline uint16_t qog_half_from_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = (bits >> 48) & 0x8000;
    double size = fabs(value);
    if (!(size < 65520))
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    if (size < 0x1p-14)
        return (uint16_t)(sign | (uint64_t)rint(size * 0x1p24));
    /* Rounding the fraction carries into the exponent by itself. */
    bits = (bits & ~(1ULL << 63)) - ((uint64_t)(1023 - 15) << 52);
    return (uint16_t)(sign | ((bits + (1ULL << 41) - 1 + ((bits >> 42) & 1)) >> 42));
}

#endif
