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

static inline int64_t qog_double_bits(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Rounds once, to the nearest, with ties to even. It has no branch, so that loops are vectorised.
 */
static inline uint16_t qog_half_from_double(double value) {
    double size = fabs(value);
    /* Rounding the fraction carries into the exponent by itself. */
    uint64_t bits = (uint64_t)qog_double_bits(size) - ((uint64_t)(1023 - 15) << 52);
    uint64_t normal = (bits + (1ULL << 41) - 1 + ((bits >> 42) & 1)) >> 42;
    /* The last place of this sum is that of a subnormal half. */
    uint64_t subnormal = (uint64_t)(qog_double_bits(size + 0x1p28) - qog_double_bits(0x1p28));
    uint64_t half = size < 0x1p-14 ? subnormal : normal;
    half = size < 65520 ? half : 0x7c00;
    half = isnan(value) ? 0x7e00 : half;
    return (uint16_t)(half | ((uint64_t)qog_double_bits(value) >> 48 & 0x8000));
}

#endif
