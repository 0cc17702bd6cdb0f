/* A chain of a streamed sweep: 8 replicas, with two warps for each and a team for all.
 *
 * While the *visitors* sweep a run, the *drawers* draw the next one's thresholds and the team
 * brings its fields up to date. Between two visits, only the last one's changes are left to add. */
#ifndef QOG_SOLVERS_CUDA_DENSE_STREAM_CHAIN_CUH
#define QOG_SOLVERS_CUDA_DENSE_STREAM_CHAIN_CUH

#include "cuda_dense_stream.cuh"

struct qog_stream_chain {
    static constexpr int SEATS = QOG_CHAIN_REPLICAS, LEAD = QOG_STREAM_LEAD, HISTORY = 8;
    static constexpr int HALVES = QOG_RUN / QOG_TEAM_ROWS;
    static_assert(LEAD <= HISTORY);

    /* The couplings of a run with those before it, and within it, are fetched ahead. */
    struct shared {
        int8_t before[2][LEAD][HALVES][QOG_TEAM_ROWS * QOG_RUN];
        int8_t changes[HISTORY][SEATS * QOG_RUN];
        int8_t within[3][QOG_RUN][QOG_RUN];
        int32_t fields[SEATS][QOG_RUN + 4];
        float thresholds[SEATS][QOG_RUN];
        int8_t signs[SEATS][QOG_RUN];
        uint64_t fetched[2];
    };

    const qog_stream_job &job;
    shared &room;
    int number;

    /* All threads pass these two for each run. Visitors wait only at the second. */
    template <bool WAITS> static __device__ __forceinline__ void end_last_visit() {
        __syncwarp();
        if constexpr (WAITS)
            asm volatile("bar.sync 1, %0;" ::"n"(QOG_STREAM_THREADS) : "memory");
        else
            asm volatile("bar.arrive 1, %0;" ::"n"(QOG_STREAM_THREADS) : "memory");
    }

    static __device__ __forceinline__ void begin_visit() {
        __syncwarp();
        asm volatile("bar.sync 2, %0;" ::"n"(QOG_STREAM_THREADS) : "memory");
    }

    __device__ __forceinline__ void fetch(int run) const {
        if (threadIdx.x != 0 || run >= job.runs)
            return;
        uint32_t fetched = qog_shared_address(room.fetched + run % 2);
        int first = job.band.first + run * QOG_RUN;
        qog_barrier_expect(fetched, sizeof room.before[0] + sizeof room.within[0]);
#pragma unroll
        for (int k = 0; k < LEAD * HALVES; k++)
            qog_box_copy(qog_shared_address(room.before[run % 2][k / HALVES][k % HALVES]),
                         job.swizzled, first - (LEAD - k / HALVES) * QOG_RUN,
                         first + k % HALVES * QOG_TEAM_ROWS, fetched, QOG_EVICT_NORMALLY);
        qog_box_copy(qog_shared_address(room.within[run % 3]), job.plain, first, first, fetched,
                     QOG_EVICT_NORMALLY);
    }

    /* Of the LEAD runs before this one, adds those from FROM up to TO. Any before the band's first
     * have changes of zero. */
    template <int FROM, int TO>
    __device__ __forceinline__ void add_runs(int32_t (&sums)[HALVES][4], unsigned run) const {
        qog_team_settle(sums[0]), qog_team_settle(sums[1]);
        qog_team_begin();
#pragma unroll
        for (int k = FROM * HALVES; k < TO * HALVES; k++)
            qog_team_add_run(sums[k % HALVES], room.before[run % 2][k / HALVES][k % HALVES],
                             room.changes[(run - LEAD + k / HALVES) % HISTORY]);
        qog_team_finish();
        qog_team_settle(sums[0]), qog_team_settle(sums[1]);
    }

    __device__ __forceinline__ void pull() const {
        int lane = (int)threadIdx.x % QOG_WARP, row = (int)threadIdx.x / QOG_WARP * 16 + lane / 4;
        fetch(0);
#pragma unroll 1
        for (int run = 0; run < job.runs; run++) {
            uint4 *upper = qog_early_fields_find(job, run * QOG_RUN, number);
            uint4 *lower = qog_early_fields_find(job, run * QOG_RUN + QOG_TEAM_ROWS, number);
            uint4 mail[HALVES] = {qog_mail_read(upper), qog_mail_read(lower)};
            fetch(run + 1); /* after the mail, which would else queue behind it */
            int32_t sums[HALVES][4] = {};
            qog_barrier_wait(qog_shared_address(room.fetched + run % 2), run / 2 % 2);
            add_runs<0, LEAD - 1>(sums, run);
            while (qog_mail_awaited(mail[0]) | qog_mail_awaited(mail[1]))
                mail[0] = qog_mail_read(upper), mail[1] = qog_mail_read(lower);
            end_last_visit<true>();
            add_runs<LEAD - 1, LEAD>(sums, run);
#pragma unroll
            for (int half = 0; half < HALVES; half++) {
                const uint32_t early[] = {mail[half].x, mail[half].y, mail[half].z, mail[half].w};
#pragma unroll
                for (int k = 0; k < 4; k++)
                    room.fields[lane % 4 * 2 + k % 2][half * QOG_TEAM_ROWS + row + k / 2 * 8] =
                        (int32_t)(early[k] + sums[half][k]);
            }
            begin_visit();
            *upper =
                *lower = {QOG_MAIL_AWAITED, QOG_MAIL_AWAITED, QOG_MAIL_AWAITED, QOG_MAIL_AWAITED};
        }
    }

    /* States stay as they were until the sweep ends, so odd slices wait for the even ones' changes.
     * Of every 16 lanes, 8 have a word of the slice before, and 8 of that after. */
    __device__ __forceinline__ void follow(int neighbour, int run, qog_run_bits &bits) const {
        const uint32_t *box = qog_changes_find(job, run, neighbour) + threadIdx.x % QOG_RUN_WORDS;
        uint32_t mail;
        do
            mail = qog_mail_read(box);
        while (mail == QOG_MAIL_AWAITED);
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            int bit = qog_run_bit(group);
            auto flip = [&](int first_lane) {
                uint32_t word = __shfl_sync(QOG_ALL_LANES, mail, first_lane + bit / 16);
                return qog_changes_flip(word, bit % 16);
            };
            bits.before[group] ^= flip(0);
            bits.after[group] ^= flip(QOG_RUN_WORDS);
        }
    }

    /* In an empty seat, nothing flips. */
    __device__ __forceinline__ void draw(int seat) const {
        const qog_dense &dense = job.dense;
        int replica = qog_seat_replica(number * SEATS + seat);
        qog_visitor who(dense, min(replica, dense.count - 1));
        int side = threadIdx.x / QOG_RUN_WORDS % 2 ? 1 : -1;
        int neighbour = qog_replica_seat((int)qog_ring_step(who.replica, dense.slices, side));
        const int8_t *state = dense.states + (size_t)who.replica * dense.pitch;
        qog_run_bits next;
        next.load(who, state, job.band.first);
#pragma unroll 1
        for (int run = 0; run < job.runs; run++) {
            qog_run_bits bits = next;
            next.load(who, state, job.band.first + min(run + 1, job.runs - 1) * QOG_RUN);
            if (who.before && number % 2)
                follow(neighbour, run, bits);
            qog_run_visit<int32_t> visit;
            visit.draw(dense, who, job.sweep, job.band.first + run * QOG_RUN, bits);
            end_last_visit<true>();
#pragma unroll
            for (int group = 0; group < QOG_RUN_GROUPS; group++) {
                room.thresholds[seat][qog_run_bit(group)] =
                    replica < dense.count ? visit.threshold[group] : -INFINITY;
                room.signs[seat][qog_run_bit(group)] = (int8_t)visit.sign[group];
            }
            begin_visit();
        }
    }

    /* Returns what the lane's flips cost. */
    __device__ __forceinline__ double visit_run(int seat, int run, int8_t *changes) const {
        qog_run_visit<int32_t> visit;
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            visit.field[group] = room.fields[seat][qog_run_bit(group)];
            visit.threshold[group] = room.thresholds[seat][qog_run_bit(group)];
            visit.sign[group] = room.signs[seat][qog_run_bit(group)];
        }
        const auto &within = room.within[run % 3];
        double spent =
            visit.flip([&](int row, int group) { return within[row][qog_run_bit(group)]; });
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++)
            changes[qog_swizzle(seat, qog_run_bit(group))] = (int8_t)visit.sign[group];
        qog_shared_publish();
        return spent;
    }

    __device__ __forceinline__ void visit(int seat) const {
        int lane = (int)threadIdx.x % QOG_WARP;
        double spent = 0;
        end_last_visit<false>();
#pragma unroll 1
        for (int run = 0; run < job.runs; run++) {
            int8_t *changes = room.changes[run % HISTORY];
            begin_visit();
            spent += visit_run(seat, run, changes);
            __syncwarp();
            if (run + 1 < job.runs)
                end_last_visit<false>();
            if (lane < QOG_RUN_WORDS) {
                uint4 bytes = *reinterpret_cast<uint4 *>(changes + qog_swizzle(seat, 16 * lane));
                qog_mail_send(qog_changes_find(job, run, number * SEATS + seat) + lane,
                              qog_changes_pack(bytes));
            }
        }
        spent = qog_warp_add(spent);
        if (lane == 0)
            job.dense.energies[qog_seat_replica(number * SEATS + seat)] += spent;
    }

    __device__ __forceinline__ void work(int warp) const {
        if (threadIdx.x < 2)
            qog_barrier_init(qog_shared_address(room.fetched + threadIdx.x), 1);
        static_assert(sizeof room.changes <= QOG_STREAM_THREADS * sizeof(uint4));
        if (threadIdx.x < sizeof room.changes / sizeof(uint4))
            reinterpret_cast<uint4 *>(room.changes)[threadIdx.x] = {};
        qog_shared_publish();
        __syncthreads();
        if (warp < 4)
            pull();
        else if (warp < 4 + SEATS)
            draw(warp % SEATS);
        else
            visit(warp % SEATS);
    }
};

#endif
