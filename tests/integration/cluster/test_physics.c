/* The method's matrices and motion, against sums over a grid in the plane, in the user's units. */
#include "clustering.h"
#include "run.h"

#include <complex.h>
#include <string.h>

enum { COUNT = 7, SIDE = 72, NODES = SIDE * SIDE };
static const double SIGMA = 0.7, MASS = 1.3, STEP = 0.9, SPACING = 0.2;
static const double points[COUNT][2] = {{0, 0},     {0.9, 0.2},  {0.3, 1.1}, {-0.8, 0.5},
                                        {1.9, 1.6}, {2.2, -0.4}, {-1.3, -1}};

static qog_run *run;
static double overlap[COUNT][COUNT], hamiltonian[COUNT][COUNT];
static double states[COUNT][COUNT]; /* by state, then by packet */

static double coordinate(int node, int axis) {
    return SPACING * ((axis ? node / SIDE : node % SIDE) - SIDE / 2.0);
}

static double packet(int i, double x, double y) {
    double squared = pow(x - points[i][0], 2) + pow(y - points[i][1], 2);
    return exp(-squared / (2 * SIGMA * SIGMA)) / (SIGMA * sqrt(M_PI));
}

static double sum_of_packets(double x, double y) {
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += packet(i, x, y);
    return sum;
}

static double packet_of(int i, double x, double y) {
    return i < 0 ? sum_of_packets(x, y) : packet(i, x, y);
}

/* By differences, of fourth order. */
static double laplacian(int i, double x, double y) {
    static const double weights[] = {-1, 16, -30, 16, -1}, h = 4e-3;
    double sum = 0;
    for (int k = -2; k <= 2; k++)
        sum += weights[k + 2] * (packet_of(i, x + k * h, y) + packet_of(i, x, y + k * h));
    return sum / (12 * h * h);
}

/* The potential of which the sum of all packets is a state with energy d / 2. */
static double potential(double x, double y) {
    return 1 + SIGMA * SIGMA / 2 * laplacian(-1, x, y) / sum_of_packets(x, y);
}

static int build(void **unused) {
    (void)unused;
    const qog_points given = {sizeof given, COUNT, 2, .values = points[0]};
    const qog_cluster_options options = {sizeof options, SIGMA, .basis = COUNT, .time_step = STEP,
                                         .mass = MASS};
    QOG_ASSERT_OK(qog_run_open(server, &given, &options, &run));
    QOG_ASSERT_OK(qog_basis_choose(run));
    run->batch = 3; /* so that the sums run over several tables, with a short last one */
    QOG_ASSERT_OK(qog_operators_build(run));
    qog_linear_copy(&run->linear, overlap[0], run->overlap, (int64_t)COUNT * COUNT);
    qog_linear_copy(&run->linear, hamiltonian[0], run->hamiltonian, (int64_t)COUNT * COUNT);
    QOG_ASSERT_OK(qog_operators_diagonalise(run));
    assert_int_equal(run->report.states, COUNT);
    QOG_ASSERT_OK(qog_linear_copy(&run->linear, states[0], run->states, (int64_t)COUNT * COUNT));
    return 0;
}

static int release(void **unused) {
    (void)unused;
    qog_cluster_report_free(&run->report);
    return 0;
}

static void the_overlap_and_the_hamiltonian_agree_with_quadrature(void **unused) {
    (void)unused;
    for (int pair = 0; pair < COUNT * COUNT; pair++) {
        int i = pair / COUNT, j = pair % COUNT;
        double shared = 0, kinetic = 0;
        for (int node = 0; node < NODES; node++) {
            double x = coordinate(node, 0), y = coordinate(node, 1);
            double weight = packet(i, x, y) * SPACING * SPACING;
            shared += weight * packet(j, x, y);
            kinetic -= weight * laplacian(j, x, y) / (2 * MASS);
        }
        double between =
            potential((points[i][0] + points[j][0]) / 2, (points[i][1] + points[j][1]) / 2);
        ASSERT_NEAR(overlap[i][j], shared, 1e-12);
        ASSERT_NEAR(hamiltonian[i][j], kinetic + shared * between, 1e-8);
    }
}

/* Solves N y = v by Gaussian elimination, which needs no pivots for such a matrix. */
static void divide_by_overlap(double complex v[COUNT]) {
    double rows[COUNT][COUNT];
    memcpy(rows, overlap, sizeof rows);
    for (int k = 0; k < COUNT; k++) {
        for (int i = 0; i < COUNT; i++) {
            double factor = i == k ? 0 : rows[i][k] / rows[k][k];
            for (int j = 0; j < COUNT; j++)
                rows[i][j] -= factor * rows[k][j];
            v[i] -= factor * v[k];
        }
    }
    for (int k = 0; k < COUNT; k++)
        v[k] /= rows[k][k];
}

/* i N c' = H c, by its Taylor series, which uses no eigenvectors. */
static void evolve_by_series(int point, double complex weights[COUNT]) {
    double complex term[COUNT];
    for (int i = 0; i < COUNT; i++)
        weights[i] = term[i] = i == point;
    for (int order = 1; order < 60; order++) {
        double complex next[COUNT] = {0};
        for (int pair = 0; pair < COUNT * COUNT; pair++)
            next[pair / COUNT] += hamiltonian[pair / COUNT][pair % COUNT] * term[pair % COUNT];
        divide_by_overlap(next);
        for (int i = 0; i < COUNT; i++)
            weights[i] += term[i] = next[i] * -I * STEP / order;
    }
}

/* Returns the state's squared norm, and gives the integrals of x and y over its density. */
static double integrate(const double complex weights[COUNT], double mean[2]) {
    double norm = mean[0] = mean[1] = 0;
    for (int node = 0; node < NODES; node++) {
        double complex value = 0;
        for (int i = 0; i < COUNT; i++)
            value += weights[i] * packet(i, coordinate(node, 0), coordinate(node, 1));
        double mass = creal(value * conj(value)) * SPACING * SPACING;
        norm += mass;
        mean[0] += mass * coordinate(node, 0);
        mean[1] += mass * coordinate(node, 1);
    }
    return norm;
}

static void evolution_by_the_states_keeps_the_norm(void **unused) {
    (void)unused;
    for (int point = 0; point < COUNT; point++) {
        double complex weights[COUNT] = {0};
        double time = pow(3, point - 2), mean[2];
        for (int k = 0; k < COUNT; k++) {
            double amplitude = 0;
            for (int i = 0; i < COUNT; i++)
                amplitude += states[k][i] * overlap[i][point];
            for (int i = 0; i < COUNT; i++)
                weights[i] += states[k][i] * amplitude * cexp(-I * run->energies[k] * time);
        }
        ASSERT_NEAR(integrate(weights, mean), 1, 1e-11);
    }
}

static void a_frame_moves_each_point_to_its_mean_position_in_both_ways(void **unused) {
    (void)unused;
    for (int by_axis = 0; by_axis < 2; by_axis++) {
        qog_motion motion;
        double longest, wanted_longest = 0;
        memcpy(run->points.values, run->basis.values, sizeof points);
        QOG_ASSERT_OK(qog_motion_prepare(run, by_axis, &motion));
        QOG_ASSERT_OK(qog_motion_step(run, &motion, 0, &longest));
        for (int point = 0; point < COUNT; point++) {
            double complex weights[COUNT];
            double mean[2];
            evolve_by_series(point, weights);
            ASSERT_NEAR(integrate(weights, mean), 1, 1e-10);
            for (int k = 0; k < 2; k++)
                ASSERT_NEAR(qog_place(&run->points, point)[k] * SIGMA + run->middle[k], mean[k],
                            1e-10);
            wanted_longest =
                fmax(wanted_longest, hypot(mean[0] - points[point][0], mean[1] - points[point][1]));
        }
        assert_true(wanted_longest > 0.01);
        ASSERT_NEAR(longest * SIGMA, wanted_longest, 1e-10);
    }
}

int test_physics(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_overlap_and_the_hamiltonian_agree_with_quadrature),
        cmocka_unit_test(evolution_by_the_states_keeps_the_norm),
        cmocka_unit_test(a_frame_moves_each_point_to_its_mean_position_in_both_ways),
    };
    return cmocka_run_group_tests(tests, build, release);
}
