/* A warp's visit to up to 32 bits of one colour, in all the lanes of a pack.
 *
 * A pack's state has a 16-bit word for each place, so one load brings a neighbour's bit in 16
 * replicas, and each takes one predicated addition. Fields are summed afresh at every visit. */
#ifndef QOG_SOLVERS_CUDA_VISIT_CUH
#define QOG_SOLVERS_CUDA_VISIT_CUH

#include "colouring.h"
#include "cuda_engine.cuh"
#include "metropolis.h"

/* One load's worth. */
template <typename Place, typename Coupling> struct alignas(2 * sizeof(Coupling)) qog_link {
    Place neighbour;
    Coupling coupling;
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
    const void *links, *h;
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
constexpr int QOG_VISIT_WORDS = QOG_WARP + QOG_PACK;

/* Gives the thread's place, or -1 if it only helped another thread. */
template <typename Link, typename Field>
QOG_INLINE int qog_visit_pull(const qog_visit_plan &plan, qog_visit visit, const uint16_t *state,
                              Field (&field)[QOG_PACK]) {
    int thread = (int)threadIdx.x % QOG_WARP, row = thread >> visit.split;
    bool leads = row << visit.split == thread && row < visit.places;
    Field h = leads ? static_cast<const Field *>(plan.h)[visit.first + row] : 0;
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++)
        field[lane] = h;
    const Link *links =
        static_cast<const Link *>(plan.links) + (int64_t)visit.step * QOG_WARP + thread;
#pragma unroll 4
    for (int k = 0; k < visit.steps; k++, links += QOG_WARP) {
        Link link = *links;
        unsigned word = state[link.neighbour];
#pragma unroll
        for (int lane = 0; lane < QOG_PACK; lane++) {
            if (word & 1U << lane)
                field[lane] += link.coupling;
        }
    }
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
    unsigned unlike_before = bonded ? word ^ pass.before[place] : 0;
    unsigned unlike_after = bonded ? word ^ pass.after[place] : 0;
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++) {
        Field cost = word & 1U << lane ? -field[lane] : field[lane];
        float left = allowance[lane];
        if (bonded)
            left -=
                qog_bond_cost(pass.bond, 0, unlike_before >> lane & 1, unlike_after >> lane & 1);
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
    for (int k = (int)threadIdx.x % QOG_WARP; k < visit.places + QOG_PACK - 1; k += QOG_WARP)
        allowance[k] = qog_word_to_allowance(
            QOG_PACK_WORD(pass.key, visit.first + k, pass.first_ring, pass.slice));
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
