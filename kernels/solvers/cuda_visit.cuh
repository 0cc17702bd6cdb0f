/* A warp's visit to up to 32 bits of one colour, in all the lanes of a pack.
 *
 * A pack's state has a 16-bit word for each place, so one load brings a neighbour's bit in 16
 * replicas. Fields are summed afresh at every visit. */
#ifndef QOG_SOLVERS_CUDA_VISIT_CUH
#define QOG_SOLVERS_CUDA_VISIT_CUH

#include "colouring.h"
#include "cuda_engine.cuh"
#include "metropolis.h"

/* Four of a row's couplings. */
constexpr int QOG_LINK = 4;

template <typename Place, typename Coupling> struct alignas(16) qog_link {
    Coupling coupling[QOG_LINK];
    Place neighbour[QOG_LINK];
};

/* The places from `first` on. 2^split threads share each row, so that a hub does not hold up its
 * colour. Thread t reads link (step + k) * 32 + t for each k below `steps`; short rows end in
 * zeros. */
struct alignas(16) qog_visit {
    int32_t first, step, steps;
    int16_t places, split;
};

/* A colouring as the kernels read it. All pointers are the device's. */
struct qog_visit_plan {
    int32_t bits, colours;
    const int32_t *colour_start; /* in visits */
    const qog_visit *visits;
    const void *links; /* a spare step ends them, since each is loaded a step ahead */
    const void *h;
    const int32_t *bit;
};

/* What a thread knows of its pack during one sweep. */
template <typename Field> struct qog_pack_pass {
    uint16_t *state;
    const uint16_t *before, *after; /* the neighbouring slices' states, or NULL */
    uint32_t first_ring, slice, key;
    float bond;
    float heat[QOG_PACK];   /* each lane's temperature */
    Field change[QOG_PACK]; /* of each lane's energy, by this thread's flips */
};

/* Room for the allowances of a warp's places in all lanes. */
constexpr int QOG_VISIT_WORDS = 2 * QOG_WARP;

template <typename Place>
QOG_INLINE void qog_link_add(qog_link<Place, long long> link, const uint16_t *state,
                             long long (&sums)[QOG_PACK]) {
#pragma unroll
    for (int k = 0; k < QOG_LINK; k++) {
        unsigned word = state[link.neighbour[k]];
#pragma unroll
        for (int lane = 0; lane < QOG_PACK; lane++)
            sums[lane] += word & 1U << lane ? link.coupling[k] : 0;
    }
}

/* With the neighbours' bytes side by side, a mask and two dot products add four couplings to a
 * lane. Its bit is not shifted down first, so the sum is that many times too large. */
template <typename Place>
QOG_INLINE void qog_link_add(qog_link<Place, int16_t> link, const uint16_t *state,
                             int32_t (&sums)[QOG_PACK]) {
    int couplings[2];
    memcpy(couplings, link.coupling, sizeof couplings);
    unsigned first = __byte_perm(state[link.neighbour[0]], state[link.neighbour[1]], 0x5140);
    unsigned second = __byte_perm(state[link.neighbour[2]], state[link.neighbour[3]], 0x5140);
    unsigned bytes[] = {__byte_perm(first, second, 0x5410), __byte_perm(first, second, 0x7632)};
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++) {
        int bits = (int)(bytes[lane / 8] & 0x01010101U << lane % 8);
        sums[lane] = __dp2a_hi(couplings[1], bits, __dp2a_lo(couplings[0], bits, sums[lane]));
    }
}

/* The largest field that those sums hold. */
constexpr int32_t QOG_LINK_WIDEST = INT32_MAX / 128;

QOG_INLINE long long qog_link_unscale(long long sum, int) {
    return sum;
}

/* Bytes are signed, so the top bit counts as -128. */
QOG_INLINE int32_t qog_link_unscale(int32_t sum, int lane) {
    return (lane % 8 == 7 ? -sum : sum) >> lane % 8;
}

/* Gives the thread's place, or -1 if it only helped another thread. */
template <typename Link, typename Field>
QOG_INLINE int qog_visit_pull(const qog_visit_plan &plan, qog_visit visit, const uint16_t *state,
                              Field (&field)[QOG_PACK]) {
    int thread = (int)threadIdx.x % QOG_WARP, row = thread >> visit.split;
    bool leads = row << visit.split == thread && row < visit.places;
    Field h = leads ? static_cast<const Field *>(plan.h)[visit.first + row] : 0;
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++)
        field[lane] = 0;
    /* As bare words, which nothing unpacks and so waits for before their turn. */
    struct words {
        uint4 parts[sizeof(Link) / sizeof(uint4)];
    };
    const words *links =
        static_cast<const words *>(plan.links) + (int64_t)visit.step * QOG_WARP + thread;
    words next = *links;
#pragma unroll 1
    for (int k = 0; k < visit.steps; k++) {
        Link link;
        memcpy(&link, &next, sizeof link);
        next = *(links += QOG_WARP);
        qog_link_add(link, state, field);
    }
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++)
        field[lane] = h + qog_link_unscale(field[lane], lane);
    for (int apart = 1; apart < 1 << visit.split; apart *= 2) {
#pragma unroll
        for (int lane = 0; lane < QOG_PACK; lane++)
            field[lane] += __shfl_xor_sync(QOG_ALL_LANES, field[lane], apart);
    }
    return leads ? visit.first + row : -1;
}

template <bool bonded, typename Field>
QOG_INLINE void qog_visit_flip(qog_pack_pass<Field> &pass, int place,
                               const Field (&field)[QOG_PACK], const float *allowance) {
    unsigned word = pass.state[place], flips = 0;
    unsigned before = bonded ? pass.before[place] : 0, after = bonded ? pass.after[place] : 0;
    unsigned agreed = bonded ? ~(before ^ after) : 0, against = agreed & (word ^ before);
    float breaking = qog_bond_cost(pass.bond, 0, 0, 0);
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++) {
        Field cost = word & 1U << lane ? -field[lane] : field[lane];
        float left = allowance[lane];
        if (agreed & 1U << lane)
            left -= against & 1U << lane ? -breaking : breaking;
        if ((float)cost < pass.heat[lane] * left) {
            pass.change[lane] += cost;
            flips += 1U << lane;
        }
    }
    pass.state[place] = (uint16_t)(word ^ flips);
}

/* `allowance` is the warp's own shared memory. */
template <typename Link, typename Field>
QOG_INLINE void qog_visit_make(const qog_visit_plan &plan, qog_visit visit,
                               qog_pack_pass<Field> &pass, float *allowance) {
#pragma unroll
    for (int round = 0; round < QOG_VISIT_WORDS / QOG_WARP; round++) {
        int k = round * QOG_WARP + (int)threadIdx.x % QOG_WARP;
        allowance[k] = qog_word_to_pack_allowance(
            QOG_PACK_WORD(pass.key, visit.first + k, pass.first_ring, pass.slice));
    }
    Field field[QOG_PACK];
    int place = qog_visit_pull<Link>(plan, visit, pass.state, field);
    __syncwarp();
    if (place >= 0 && pass.before)
        qog_visit_flip<true>(pass, place, field, allowance + (place - visit.first));
    else if (place >= 0)
        qog_visit_flip<false>(pass, place, field, allowance + (place - visit.first));
    __syncwarp();
}

/* Sums each lane's values over the warp, and gives thread t the sum of lane t / 2. At each step a
 * thread hands half of its lanes to another, so it takes 16 shuffles instead of 80. */
template <typename Field> QOG_INLINE Field qog_pack_sum(Field (&values)[QOG_PACK]) {
#pragma unroll
    for (int half = QOG_PACK / 2; half > 0; half /= 2) {
        bool upper = threadIdx.x & 2 * half;
#pragma unroll
        for (int k = 0; k < QOG_PACK / 2; k++) {
            if (k < half)
                values[k] =
                    (upper ? values[k + half] : values[k]) +
                    __shfl_xor_sync(QOG_ALL_LANES, upper ? values[k] : values[k + half], 2 * half);
        }
    }
    return values[0] + __shfl_xor_sync(QOG_ALL_LANES, values[0], 1);
}

#endif
