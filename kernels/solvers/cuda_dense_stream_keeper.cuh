/* A keeper of a streamed sweep: five teams, each with the fields of 64 rows in VECTORS seats.
 *
 * A run's columns are fetched well ahead, and multiplied as soon as its changes have come. */
#ifndef QOG_SOLVERS_CUDA_DENSE_STREAM_KEEPER_CUH
#define QOG_SOLVERS_CUDA_DENSE_STREAM_KEEPER_CUH

#include "cuda_dense_stream.cuh"

constexpr int QOG_KEEPER_TEAMS = QOG_STREAM_THREADS / QOG_TEAM;
constexpr int QOG_KEEPER_ROWS = QOG_KEEPER_TEAMS * QOG_TEAM_ROWS;

template <int VECTORS> struct qog_keeper {
    static constexpr int STAGES = 4, OCTETS = VECTORS / 8, WORDS = VECTORS * QOG_RUN_WORDS;
    static constexpr int SHARE = (WORDS + QOG_STREAM_THREADS - 1) / QOG_STREAM_THREADS;

    struct shared {
        int8_t columns[STAGES][QOG_KEEPER_TEAMS][QOG_TEAM_ROWS * QOG_RUN];
        int8_t changes[2][VECTORS * QOG_RUN];
        uint64_t fetched[STAGES];
    };

    const qog_stream_job &job;
    shared &room;
    int team, first_row, first_chain, chains;
    int32_t sums[4 * OCTETS] = {};
    uint32_t mail[SHARE] = {};

    __device__ __forceinline__ qog_keeper(const qog_stream_job &given, shared &own, int number,
                                          int warp)
        : job(given), room(own), team(warp / 4),
          first_row(find_row(number / given.across * QOG_KEEPER_ROWS + team * QOG_TEAM_ROWS)),
          first_chain(number % given.across * OCTETS),
          chains(min(given.chains - first_chain, OCTETS)) {
    }

    /* The launch's row of that number. If there is none, it is past the matrix. */
    __device__ __forceinline__ int find_row(int number) const {
        if (job.outside)
            return number < job.band.first ? number : number + job.band.count;
        return number < job.band.count ? job.band.first + number : job.dense.pitch;
    }

    __device__ __forceinline__ void fetch(unsigned run) const {
        if (threadIdx.x % QOG_TEAM != 0 || run >= job.runs)
            return;
        uint32_t fetched = qog_shared_address(room.fetched + run % STAGES);
        qog_barrier_expect(fetched, sizeof room.columns[0][0]);
        qog_box_copy(qog_shared_address(room.columns[run % STAGES][team]), job.swizzled,
                     job.band.first + run * QOG_RUN, first_row, fetched,
                     job.across == 1 ? QOG_EVICT_FIRST : QOG_EVICT_NORMALLY);
    }

    __device__ __forceinline__ void look_for_changes(int run) {
        const uint32_t *boxes = qog_changes_find(job, run, 8 * first_chain) + threadIdx.x;
#pragma unroll
        for (int k = 0; k < SHARE; k++) {
            if (k * QOG_STREAM_THREADS + (int)threadIdx.x < 8 * chains * QOG_RUN_WORDS)
                mail[k] = qog_mail_read(boxes + k * QOG_STREAM_THREADS);
        }
    }

    /* The first look is already under way. */
    __device__ __forceinline__ void receive_changes(int run, int8_t *changes) {
        static_assert(SHARE <= 2);
        while (mail[0] == QOG_MAIL_AWAITED || mail[SHARE - 1] == QOG_MAIL_AWAITED)
            look_for_changes(run);
        changes += qog_swizzle(threadIdx.x / QOG_RUN_WORDS, threadIdx.x % QOG_RUN_WORDS * 16);
#pragma unroll
        for (int k = 0; k < SHARE; k++) {
            if (k * QOG_STREAM_THREADS + threadIdx.x < WORDS)
                reinterpret_cast<uint4 *>(changes)[k * QOG_STREAM_THREADS] =
                    qog_changes_unpack(mail[k]);
        }
        qog_shared_publish();
        __syncthreads();
    }

    /* Calls use(sum, field) with each of the thread's sums and its place in memory. There is room
     * for every seat. */
    template <typename Use> __device__ __forceinline__ void each_field(Use use) {
        int own = (int)threadIdx.x % QOG_TEAM, pitch = job.dense.pitch;
        int row = first_row + own / QOG_WARP * 16 + own % QOG_WARP / 4;
        int replica = qog_seat_replica(8 * first_chain + own % 4 * 2);
        int32_t *fields = static_cast<int32_t *>(job.dense.fields) + (replica * pitch + row);
        if (first_row >= pitch)
            return;
#pragma unroll
        for (int k = 0; k < 4 * OCTETS; k++)
            use(sums[k], fields[qog_seat_replica(k / 4 * 8 + k % 2) * pitch + k % 4 / 2 * 8]);
    }

    __device__ __forceinline__ void send_fields() const {
        uint4 *boxes = qog_early_fields_find(job, first_row - job.band.first, first_chain);
#pragma unroll
        for (int k = 0; k < OCTETS; k++) {
            const int32_t *own = sums + 4 * k;
            if (k < chains)
                qog_mail_send(boxes + k * QOG_TEAM, make_uint4(own[0], own[1], own[2], own[3]));
        }
    }

    __device__ __forceinline__ void work() {
        if (threadIdx.x < STAGES)
            qog_barrier_init(qog_shared_address(room.fetched + threadIdx.x), QOG_KEEPER_TEAMS);
        __syncthreads();
        each_field([](int32_t &sum, int32_t &field) { sum = field; });
        for (int run = 0; run < STAGES - 1; run++)
            fetch(run);
        bool sends = !job.outside && first_row < job.dense.pitch;
        int due = sends ? max((first_row - job.band.first) / QOG_RUN - QOG_STREAM_LEAD, 0) : -1;
        look_for_changes(0);
#pragma unroll 1
        for (unsigned run = 0; run < job.runs; run++) {
            if (run == due)
                send_fields();
            receive_changes(run, room.changes[run % 2]);
            if (run + 1 < job.runs)
                look_for_changes(run + 1);
            fetch(run + STAGES - 1);
            qog_barrier_wait(qog_shared_address(room.fetched + run % STAGES), run / STAGES % 2);
            qog_team_settle(sums);
            qog_team_begin();
            qog_team_add_run(sums, room.columns[run % STAGES][team], room.changes[run % 2]);
            qog_team_finish();
            qog_team_settle(sums);
        }
        each_field([](int32_t &sum, int32_t &field) { field = sum; });
    }
};

#endif
