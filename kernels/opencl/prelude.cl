/* What OpenCL C 1.2 needs before the text that all back ends share. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
/* No fused multiply-add: every back end then rounds alike. */
#pragma OPENCL FP_CONTRACT OFF

typedef char int8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define QOG_INLINE static inline __attribute__((always_inline))
#define QOG_GLOBAL global
#define QOG_LOCAL local

#define QOG_THREAD ((unsigned)get_local_id(0))
#define QOG_BLOCK_ACROSS ((unsigned)get_group_id(0))
#define QOG_BLOCK_DOWN ((unsigned)get_group_id(1))
#define QOG_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define QOG_LOG2(power) (31 - clz(power))

/* A compiler may copy a struct field by field, but it keeps a vector type's store whole. */
#define QOG_STORE_VECTOR(to, vector)                     \
    do {                                                 \
        union {                                          \
            stored_vector cells;                         \
            uint4 wide;                                  \
            uint2 narrow;                                \
        } bits;                                          \
        bits.cells = (vector);                           \
        if (sizeof(stored_vector) == sizeof(uint4))      \
            *(global uint4 *)(to) = bits.wide;           \
        else if (sizeof(stored_vector) == sizeof(uint2)) \
            *(global uint2 *)(to) = bits.narrow;         \
        else                                             \
            *(global stored_vector *)(to) = bits.cells;  \
    } while (0)

QOG_INLINE uint16_t half_from_float(float value) {
    uint16_t bits;
    vstore_half_rte(value, 0, (private half *)&bits);
    return bits;
}

/* A driver may go through a float, and so round twice. That does no harm if an inexact float is
 * the neighbour whose last bit is odd. */
QOG_INLINE uint16_t qog_half_from_double(double value) {
    float nearest = (float)value;
    uint truncated = as_uint(nearest) - (fabs((double)nearest) > fabs(value));
    return half_from_float(as_float(truncated | (nearest != value)));
}

/* Whatever a float would round is past the range of a half. */
QOG_INLINE uint16_t qog_half_from_short(int32_t value) {
    return half_from_float((float)value);
}

QOG_INLINE double qog_half_to_double(uint16_t bits) {
    return vload_half(0, (const private half *)&bits);
}

#define QOG_LOAD(address) (*(address))
#define QOG_REAL(bits) as_double(bits)
