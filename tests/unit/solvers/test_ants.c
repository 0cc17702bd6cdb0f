/* The ant colony's rules on one engine, against plain arithmetic on the table. */
#include "ants/colony.h"
#include "fail.h"
#include "support.h"
#include "target.h"

#include <math.h>
#include <string.h>

enum { MOST = 330 };

typedef struct table {
    int n;
    qog_dtype dtype;
    double at[MOST][MOST];
} table;

typedef struct rig {
    qog_workspace space;
    qog_ant_ops ops;
    qog_nest nest;
    void *distances;
} rig;

static table map;

static int draw(int count) {
    static uint64_t state = 88172645463325252;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (int)((state >> 33) % (uint64_t)count);
}

/* Each distance is `unit` times a whole number from `low` to `high`. The diagonal is a lure. */
static void draw_map(int n, qog_dtype dtype, bool directed, int low, int high, double unit) {
    map.n = n;
    map.dtype = dtype;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            double fresh = unit * (low + draw(high - low + 1));
            map.at[i][j] = i == j ? -100 : j < i && !directed ? map.at[j][i] : fresh;
        }
    }
}

static void store(void *cells, int k, double value) {
    switch (map.dtype) {
    case QOG_I8: ((int8_t *)cells)[k] = (int8_t)value; break;
    case QOG_I16: ((int16_t *)cells)[k] = (int16_t)value; break;
    case QOG_I32: ((int32_t *)cells)[k] = (int32_t)value; break;
    case QOG_I64: ((int64_t *)cells)[k] = (int64_t)value; break;
    case QOG_F32: ((float *)cells)[k] = (float)value; break;
    default: ((double *)cells)[k] = value; break;
    }
}

/* As for a tour that is too long for a GPU's shared memory. */
static qog_status suggest_rooms(qog_workspace *space, const qog_colony *colony, int32_t *ants,
                                bool *needs_rooms) {
    QOG_TRY(space->engine->ants->suggest(space, colony, ants, needs_rooms));
    *needs_rooms = true;
    return QOG_OK;
}

static void open_rig(rig *r, const qog_engine *engine, int threads, bool in_rooms,
                     qog_solve_options options) {
    static double cells[MOST * MOST];
    *r = (rig){.space = {.engine = engine, .threads = threads}, .ops = *engine->ants};
    r->ops.suggest = in_rooms ? suggest_rooms : r->ops.suggest;
    QOG_ASSERT_OK(engine->open(&r->space));
    r->nest = (qog_nest){.space = &r->space,
                         .ops = &r->ops,
                         .colony = {.cities = map.n, .dtype = map.dtype, .key = 7}};
    for (int k = 0; k < map.n * map.n; k++)
        store(cells, k, map.at[k / map.n][k % map.n]);
    size_t bytes = (size_t)map.n * (size_t)map.n * qog_dtype_size(map.dtype);
    QOG_ASSERT_OK(r->ops.allocate(&r->nest.colony, bytes, &r->distances));
    QOG_ASSERT_OK(r->ops.copy(r->distances, cells, bytes));
    r->nest.colony.distances = r->distances;
    QOG_ASSERT_OK(qog_nest_open(&r->nest, &options));
}

static void close_rig(rig *r) {
    qog_nest_close(&r->nest);
    r->ops.free(r->distances);
    r->space.engine->close(&r->space);
}

#define FETCH(r, array, to, count) \
    QOG_ASSERT_OK((r)->ops.copy(to, (r)->nest.colony.array, (size_t)(count) * sizeof *(to)))

/* The length of an ant's tour, which must be one. */
static double read_length(rig *r, int ant, int32_t *tour) {
    bool seen[MOST] = {false};
    double length = 0;
    QOG_ASSERT_OK(qog_nest_read_tour(&r->nest, ant, tour));
    for (int k = 0; k < map.n; k++) {
        assert_in_range(tour[k], 0, map.n - 1);
        assert_false(seen[tour[k]]);
        seen[tour[k]] = true;
    }
    for (int k = 0; k < map.n; k++)
        length += map.at[tour[k]][tour[(k + 1) % map.n]];
    return length;
}

static bool is_near(double a, double b) {
    return fabs(a - b) <= 1e-12 * fmax(1, fabs(b));
}

static double shortest_from(int city, unsigned seen) {
    double least = seen == (1U << map.n) - 1 ? map.at[city][0] : INFINITY;
    for (int next = 1; next < map.n; next++) {
        if (!(seen >> next & 1))
            least = fmin(least, map.at[city][next] + shortest_from(next, seen | 1U << next));
    }
    return least;
}

static const struct kind {
    qog_dtype dtype;
    int low, high;
    double unit;
} kinds[] = {{QOG_I8, 0, 2, 1},      {QOG_I16, 1, 9999, 1},   {QOG_I32, -50, 50, 4e7},
             {QOG_I64, 1, 99, 1e11}, {QOG_F32, -99, -1, 0.5}, {QOG_F64, 0, 999, 0.001}};

static void the_shortest_tour_of_a_few_cities_is_found(void **unused) {
    (void)unused;
    for (int trial = 0; trial < 7 * 2 * (int)QOG_COUNT(kinds); trial++) {
        const struct kind *kind = &kinds[trial / 14];
        draw_map(3 + trial % 7, kind->dtype, trial % 2, kind->low, kind->high, kind->unit);
        rig r;
        int32_t tour[MOST];
        qog_number measured;
        open_rig(&r, ENGINE, 1, false, (qog_solve_options){.ants = 16});
        QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 10));
        double length = read_length(&r, -1, tour);
        QOG_ASSERT_OK(qog_nest_measure(&r.nest, tour, &measured));
        assert_true(is_near(length, shortest_from(0, 1)));
        assert_true(is_near(measured.value, length));
        close_rig(&r);
    }
}

static void check_candidates(void) {
    enum { K = 40 };
    static qog_city near[MOST * K];
    static double distances[MOST * K];
    int n = map.n;
    rig r;
    open_rig(&r, ENGINE, 2, false, (qog_solve_options){.ants = 1, .candidates = K});
    FETCH(&r, near, near, n * K);
    FETCH(&r, near_distance, distances, n * K);
    for (int at = 0; at < n * K; at++) {
        int city = at / K, ahead = 0;
        assert_int_not_equal(near[at], city);
        assert_true(distances[at] == map.at[city][near[at]]);
        for (int step = 1; step < n; step++) {
            double distance = map.at[city][(city + step) % n];
            ahead += distance < distances[at] ||
                     (distance == distances[at] && step < (near[at] - city + n) % n);
        }
        assert_int_equal(ahead, at % K);
    }
    close_rig(&r);
}

static void candidates_are_the_nearest_in_order(void **unused) {
    (void)unused;
    draw_map(101, QOG_I16, true, 0, 60, 1);
    check_candidates();
}

static void check_uneven_pair(int cities, qog_dtype dtype, const int pair[2]) {
    draw_map(cities, dtype, false, 0, 999, 1);
    map.at[pair[0]][pair[1]]++;
    rig r;
    open_rig(&r, ENGINE, 1, false, (qog_solve_options){.ants = 1});
    assert_int_equal(r.nest.colony.directed, pair[0] != pair[1]);
    close_rig(&r);
}

static void one_uneven_pair_makes_a_table_directed(void **unused) {
    (void)unused;
    static const int pairs[][2] = {{0, 0}, {0, 1}, {69, 68}, {31, 32}, {69, 0}, {33, 63}};
    for (size_t k = 0; k < QOG_COUNT(pairs); k++)
        check_uneven_pair(70, QOG_I32, pairs[k]);
}

/* The CPU takes its rows in bands of 256. */
static void a_table_of_several_bands_is_surveyed_alike_in_every_type(void **unused) {
    (void)unused;
    for (const struct kind *kind = kinds; kind < kinds + QOG_COUNT(kinds); kind++) {
        draw_map(301, kind->dtype, true, kind->low, kind->high, kind->unit);
        check_candidates();
    }
    static const int pairs[][2] = {{7, 7}, {9, 9}, {255, 256}, {300, 0}, {256, 300}, {300, 299}};
    for (size_t k = 0; k < QOG_COUNT(pairs); k++)
        check_uneven_pair(301, k % 2 ? QOG_I16 : QOG_F64, pairs[k]);
}

/* The CPU's colony on one thread is the twin. */
static void compare_with_twin(bool in_rooms, qog_solve_options options) {
    rig r, twin;
    open_rig(&r, ENGINE, 3, in_rooms, options);
    open_rig(&twin, &qog_cpu_engine, 1, false, options);
    r.nest.colony.patience = twin.nest.colony.patience = 2;
    double least = INFINITY, lengths[MOST];
    int32_t tour[MOST], twins[MOST];
    for (int iteration = 0; iteration < 8; iteration++) {
        QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 1));
        QOG_ASSERT_OK(qog_nest_iterate(&twin.nest, 1));
        FETCH(&r, lengths, lengths, options.ants);
        for (int ant = 0; ant < r.nest.state.active; ant++) {
            assert_true(is_near(lengths[ant], read_length(&r, ant, tour)));
            read_length(&twin, ant, twins);
            assert_memory_equal(tour, twins, (size_t)map.n * sizeof *tour);
            least = fmin(least, lengths[ant]);
        }
        assert_true(is_near(read_length(&r, -1, tour), least));
    }
    close_rig(&twin);
    close_rig(&r);
}

static void every_ant_makes_a_tour_of_its_stated_length_on_any_engine(void **unused) {
    (void)unused;
    for (int trial = 0; trial < 4 * (int)QOG_COUNT(kinds); trial++) {
        const struct kind *kind = &kinds[trial / 4];
        draw_map(trial % 5 ? 29 + 3 * trial : MOST, kind->dtype, trial % 2, kind->low, kind->high,
                 kind->unit);
        compare_with_twin(trial % 7 == 0,
                          (qog_solve_options){.ants = 7,
                                              .candidates = (int64_t[]){0, 3, 45}[trial % 3],
                                              .no_local_search = trial & 2,
                                              .has_alpha = trial > 11,
                                              .alpha = 1.7});
    }
}

/* On a circle, the only tour that 2-opt cannot shorten goes round it. */
static void local_search_untangles_a_circle(void **unused) {
    (void)unused;
    map.n = 33;
    map.dtype = QOG_F64;
    for (int k = 0; k < 33 * 33; k++)
        map.at[k / 33][k % 33] = sin(M_PI * (abs(k / 33 - k % 33) * 7 % 33) / 33);
    rig r;
    int32_t tour[MOST];
    open_rig(&r, ENGINE, 1, false,
             (qog_solve_options){.ants = 50, .has_alpha = true, .has_beta = true});
    QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 2));
    int round = 0;
    for (int ant = 0; ant < 50; ant++)
        round += fabs(read_length(&r, ant, tour) - 33 * sin(M_PI / 33)) < 1e-9;
    assert_true(round >= 45); /* a city that has been put to sleep may hide a move */
    close_rig(&r);
}

/* Each of 8 sites has 40 cities, so that none has a candidate elsewhere. */
static void crowded_sites_are_visited_in_the_best_order(void **unused) {
    (void)unused;
    for (int trial = 0; trial < 4; trial++) {
        draw_map(8, QOG_I16, trial % 2, 500, 999, 1);
        double shortest = shortest_from(0, 1);
        map.n = 320;
        for (int k = 320 * 320 - 1; k >= 0; k--) {
            int i = k / 320, j = k % 320;
            map.at[i][j] = i % 8 == j % 8 ? 0 : map.at[i % 8][j % 8];
        }
        rig r;
        int32_t tour[MOST];
        open_rig(&r, ENGINE, 1, false, (qog_solve_options){.ants = 64});
        QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 1));
        assert_true(read_length(&r, -1, tour) == shortest);
        close_rig(&r);
        compare_with_twin(false, (qog_solve_options){.ants = 4});
    }
}

/* Makes an iteration, and evaporates and lays `trail` as the textbook does. */
static void follow_trails(rig *r, double (*trail)[MOST]) {
    static qog_city near[MOST * 32], lead[MOST];
    static float found[MOST * 32];
    const qog_colony *colony = &r->nest.colony;
    QOG_ASSERT_OK(qog_nest_iterate(&r->nest, 1));
    FETCH(r, lead, lead, map.n);
    FETCH(r, near, near, map.n * colony->candidates);
    FETCH(r, trail, found, map.n * colony->candidates);
    for (int k = 0; k < map.n * map.n; k++)
        trail[k / map.n][k % map.n] *= 1 - r->nest.rho;
    for (int k = 0; k < map.n; k++) {
        trail[lead[k]][lead[(k + 1) % map.n]] += r->nest.rho;
        trail[lead[(k + 1) % map.n]][lead[k]] += colony->directed ? 0 : r->nest.rho;
    }
    for (int at = 0; at < map.n * colony->candidates; at++) {
        double *own = &trail[at / colony->candidates][near[at]];
        *own = r->nest.state.fresh ? 1 : fmin(1, fmax(colony->floor, *own));
        assert_true(fabs(*own - found[at]) < 1e-5);
    }
}

static void level(double (*trail)[MOST]) {
    for (int k = 0; k < MOST * MOST; k++)
        trail[k / MOST][k % MOST] = 1;
}

static void trails_follow_the_max_min_rule_and_are_levelled_after_stagnation(void **unused) {
    (void)unused;
    static double trail[MOST][MOST];
    for (int trial = 0; trial < 4; trial++) {
        draw_map(40, QOG_I16, trial % 2, 1, 999, 1);
        rig r;
        open_rig(&r, ENGINE, 1, false,
                 (qog_solve_options){.ants = 3, .rho = 0.7, .no_local_search = trial & 2});
        r.nest.colony.patience = 20;
        level(trail);
        int levellings = 0;
        for (int iteration = 0; iteration < 150; iteration++) {
            follow_trails(&r, trail);
            levellings += r.nest.state.fresh;
        }
        assert_true(levellings > 0);
        close_rig(&r);
    }
}

/* Counts the first step of each ant, which is a free choice among all the other cities. */
static void check_first_steps(double alpha, double beta) {
    enum { N = 5, ANTS = 20000 };
    static double trail[MOST][MOST];
    static qog_city tours[ANTS * N];
    double counts[N][N] = {{0}}, starts[N] = {0};
    rig r;
    open_rig(&r, ENGINE, 1, false,
             (qog_solve_options){.ants = ANTS,
                                 .rho = 0.6,
                                 .no_local_search = true,
                                 .has_alpha = true,
                                 .alpha = alpha,
                                 .has_beta = true,
                                 .beta = beta});
    level(trail);
    follow_trails(&r, trail);
    QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 1));
    FETCH(&r, tours, tours, ANTS * N);
    for (const qog_city *tour = tours; tour < tours + QOG_COUNT(tours); tour += N) {
        counts[tour[0]][tour[1]]++;
        starts[tour[0]]++;
    }
    for (int i = 0; i < N; i++) {
        double weights[N], total = 0;
        for (int j = 0; j < N; j++)
            total += weights[j] = i == j ? 0 : pow(trail[i][j], alpha) / pow(map.at[i][j], beta);
        for (int j = 0; j < N; j++) {
            double expected = starts[i] * weights[j] / total;
            assert_true(fabs(counts[i][j] - expected) <= 4.5 * sqrt(expected));
        }
        assert_true(fabs(starts[i] * N / ANTS - 1) < 0.08);
    }
    close_rig(&r);
}

static void an_ant_chooses_in_proportion_to_the_powers(void **unused) {
    (void)unused;
    draw_map(5, QOG_I16, true, 10, 40, 1);
    check_first_steps(1, 2);
    check_first_steps(0, 3.5);
    check_first_steps(2.5, 0);
}

static void ants_go_on_from_an_adopted_tour(void **unused) {
    (void)unused;
    enum { N = 200 };
    int32_t hidden[N], tour[MOST];
    draw_map(N, QOG_I16, true, 100, 200, 1);
    for (int k = 0; k < N; k++) {
        hidden[k] = k * 37 % N;
        map.at[hidden[k]][(k + 1) * 37 % N] = k ? 105 : -9000;
    }
    rig r;
    open_rig(&r, ENGINE, 1, false, (qog_solve_options){.ants = 4});
    QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 1));
    QOG_ASSERT_OK(qog_nest_adopt(&r.nest, hidden, 199 * 105 - 9000));
    assert_true(read_length(&r, -1, tour) == 199 * 105 - 9000);
    qog_link links[MOST];
    FETCH(&r, links, links, N);
    for (int k = 0; k < N; k++)
        assert_int_equal(links[hidden[k]].next, hidden[(k + 1) % N]);
    QOG_ASSERT_OK(qog_nest_iterate(&r.nest, 1));
    assert_true(read_length(&r, -1, tour) == r.nest.state.best_length);
    assert_true(r.nest.state.best_length < 199 * 105 - 9000);
    close_rig(&r);
}

int main(void) {
    if (DEVICE >= 0 && !qog_test_has_gpu())
        return QOG_TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(candidates_are_the_nearest_in_order),
        cmocka_unit_test(one_uneven_pair_makes_a_table_directed),
        cmocka_unit_test(every_ant_makes_a_tour_of_its_stated_length_on_any_engine),
        cmocka_unit_test(the_shortest_tour_of_a_few_cities_is_found),
        cmocka_unit_test(local_search_untangles_a_circle),
        cmocka_unit_test(crowded_sites_are_visited_in_the_best_order),
        cmocka_unit_test(trails_follow_the_max_min_rule_and_are_levelled_after_stagnation),
        cmocka_unit_test(an_ant_chooses_in_proportion_to_the_powers),
        cmocka_unit_test(ants_go_on_from_an_adopted_tour),
        cmocka_unit_test(a_table_of_several_bands_is_surveyed_alike_in_every_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
