/* What the two kinds of block in a streamed sweep send each other.
 *
 * A *chain* visits the runs of 8 replicas, and sends each run's changes to all keepers. A *keeper*
 * has the fields of some rows in its registers, and adds to them what each run's changes do. It
 * sends a run's fields to the chains a few runs early, and they add what those last runs do.
 *
 * A flag would cost two more trips through memory than a message does, so there is none: each word
 * of a mailbox holds a mark, which no message can, until its message replaces it. */
#ifndef QOG_SOLVERS_CUDA_DENSE_STREAM_CUH
#define QOG_SOLVERS_CUDA_DENSE_STREAM_CUH

#include "cuda_dense_visit.cuh"
#include "cuda_hopper.cuh"

static_assert(QOG_RUN == QOG_BOX_COLUMNS);

constexpr int QOG_STREAM_THREADS = 5 * QOG_TEAM;

/* How many runs early. They must take as long to visit as a message takes there and back. */
constexpr int QOG_STREAM_LEAD = 4;

constexpr uint32_t QOG_MAIL_AWAITED = 0x80000000U;

QOG_INLINE uint32_t qog_mail_read(const uint32_t *box) {
    uint32_t word;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(box));
    return word;
}

QOG_INLINE uint4 qog_mail_read(const uint4 *box) {
    uint4 words;
    asm volatile("ld.relaxed.gpu.global.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(box));
    return words;
}

QOG_INLINE void qog_mail_send(uint32_t *box, uint32_t word) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(box), "r"(word) : "memory");
}

QOG_INLINE void qog_mail_send(uint4 *box, uint4 words) {
    asm volatile("st.relaxed.gpu.global.v4.u32 [%0], {%1,%2,%3,%4};" ::"l"(box), "r"(words.x),
                 "r"(words.y), "r"(words.z), "r"(words.w)
                 : "memory");
}

QOG_INLINE bool qog_mail_awaited(uint4 words) {
    return (words.x == QOG_MAIL_AWAITED) | (words.y == QOG_MAIL_AWAITED) |
           (words.z == QOG_MAIL_AWAITED) | (words.w == QOG_MAIL_AWAITED);
}

/* The chains have 8 seats each. Of 16 replicas, one chain seats the even and the next the odd, so
 * that odd slices can follow their neighbours. */
QOG_INLINE int qog_seat_replica(int seat) {
    return seat / 16 * 16 + seat % 8 * 2 + seat / 8 % 2;
}

QOG_INLINE int qog_replica_seat(int replica) {
    return replica / 16 * 16 + replica % 2 * 8 + replica / 2 % 8;
}

/* A change is 0, 1 or -1, and travels as its lowest two bits, 16 to a word. */
constexpr int QOG_RUN_WORDS = QOG_RUN / 16;

QOG_INLINE uint32_t qog_changes_pack(uint4 bytes) {
    constexpr uint32_t LOW = 0x03030303U;
    return (bytes.x & LOW) | (bytes.y & LOW) << 2 | (bytes.z & LOW) << 4 | (bytes.w & LOW) << 6;
}

QOG_INLINE uint4 qog_changes_unpack(uint32_t word) {
    auto widen = [](uint32_t low) { return (low & 0x02020202U) * 0x7e + (low & 0x03030303U); };
    return {widen(word), widen(word >> 2), widen(word >> 4), widen(word >> 6)};
}

/* Whether bit k of a word's 16 flipped. */
QOG_INLINE int qog_changes_flip(uint32_t word, int k) {
    return (int)(word >> (k % 4 * 8 + k / 4 * 2) & 1);
}

QOG_INLINE uint32_t *qog_changes_find(const qog_stream_job &job, int run, int seat) {
    return job.changes + (run * job.chains * QOG_CHAIN_REPLICAS + seat) * QOG_RUN_WORDS;
}

/* The thread's four sums, of a team's rows with a chain's replicas. Rows count in the band. */
QOG_INLINE uint4 *qog_early_fields_find(const qog_stream_job &job, int first_row, int chain) {
    return job.early_fields +
           ((first_row / QOG_TEAM_ROWS * job.chains + chain) * QOG_TEAM + threadIdx.x % QOG_TEAM);
}

/* Starts to add what a run's changes do to a team's rows. Both are swizzled. */
template <int COUNT>
QOG_INLINE void qog_team_add_run(int32_t (&sums)[COUNT], const int8_t *columns,
                                 const int8_t *changes) {
#pragma unroll
    for (int column = 0; column < QOG_RUN; column += 32)
        qog_team_multiply(sums, qog_box_describe(qog_shared_address(columns), column),
                          qog_box_describe(qog_shared_address(changes), column));
}

#endif
