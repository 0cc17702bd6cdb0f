/* Each built-in problem: the lowest state of its matrix is the optimum that plain enumeration finds
 * from the problem's definition. */
#include "ctl.h"

#include "fail.h"
#include "text.h"

#include <math.h>
#include <string.h>

enum { N = 4, V = 7, CLAUSES = 6 };

static const double flow[N][N] = {{2, 5, 0, 3}, {1, 0, 7, 2}, {4, 0, 1, 6}, {0, 8, 2, 0}};
static const double distance[N][N] = {{3, 9, 4, 7}, {2, 0, 8, 3}, {6, 1, 0, 9}, {5, 7, 2, 1}};
static const double profit[N] = {7, 4, 9, 5}, size[2][N] = {{3, 2, 5, 2}, {1, 3, 2, 4}};
static const double capacity[2] = {7, 6}, stock[N] = {2, 1, 1, 3};
static const double numbers[V] = {31, 17, 12, 9, 25, 4, 40};
static const double mu[N] = {0.05, 0.12, 0.08, 0.1};
static const double cov[N][N] = {{0.01, 0.002, 0, 0.004},
                                 {0.002, 0.09, 0.03, -0.02},
                                 {0, 0.03, 0.04, 0.01},
                                 {0.004, -0.02, 0.01, 0.06}};
static const double covers[N][3] = {{1, 1, 0}, {0, 1, 1}, {1, 0, 0}, {0, 0, 1}};
static const double literal[CLAUSES][3] = {{1, 1, 0},  {-1, 0, 0}, {0, -1, 0},
                                           {1, -1, 1}, {0, 0, -1}, {-1, 1, 1}};
static const double importance[CLAUSES] = {3, 2, 2, 1, 4, 1};

/* Some edges are listed upwards, some downwards, and one both ways. */
static const int edges[][3] = {{0, 1, 3}, {2, 0, 1}, {1, 2, 4}, {3, 2, -2}, {3, 4, 5},
                               {5, 3, 2}, {4, 5, 1}, {6, 4, 2}, {5, 6, 3},  {3, 6, 1}};

static int bit(int state, int k) {
    return state >> k & 1;
}

static int digit(int state, int k) {
    return state >> 2 * k & 3;
}

static bool differ(int state, int count) {
    int seen = 0;
    for (int k = 0; k < count; k++)
        seen |= 1 << digit(state, k);
    return __builtin_popcount(seen) == count;
}

static double dot(int state, const double *values, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += bit(state, k) * values[k];
    return sum;
}

/* The number, or the weight, of the edges with exactly `ends` ends in the set. */
static int edges_with(int state, int ends, bool weighted) {
    int sum = 0;
    for (size_t e = 0; e < QOG_COUNT(edges); e++)
        sum += (bit(state, edges[e][0]) + bit(state, edges[e][1]) == ends) *
               (weighted ? edges[e][2] : 1);
    return sum;
}

/* Each of these gives the objective of the choice that `state` encodes, or NAN if it is not
 * allowed. */

static double assignment(int state) {
    return differ(state, 3) ? distance[0][digit(state, 0)] + distance[1][digit(state, 1)] +
                                  distance[2][digit(state, 2)]
                            : NAN;
}

static double qap(int state) {
    double sum = 0;
    for (int k = 0; k < N * N; k++)
        sum += flow[k / N][k % N] * distance[digit(state, k / N)][digit(state, k % N)];
    return differ(state, N) ? sum : NAN;
}

static double tsp(int state) {
    double sum = 0;
    for (int t = 0; t < N; t++)
        sum += distance[digit(state, t)][digit(state, (t + 1) % N)];
    return differ(state, N) ? sum : NAN;
}

static double maxcut(int state) {
    return edges_with(state, 1, true);
}

static double chosen_if(bool allowed, int state) {
    return allowed && state < 1 << V ? (double)__builtin_popcount(state) : NAN;
}

static double independent_set(int state) {
    return chosen_if(!edges_with(state, 2, false), state);
}

static double clique(int state) {
    int count = __builtin_popcount(state);
    return chosen_if(edges_with(state, 2, false) == count * (count - 1) / 2, state);
}

static double vertex_cover(int state) {
    return chosen_if(!edges_with(state, 0, false), state);
}

static double graph_partition(int state) {
    return chosen_if(true, state) == 3 ? maxcut(state) : NAN;
}

static double number_partition(int state) {
    return pow(dot(state, numbers, V) - dot(~state, numbers, V), 2);
}

static double knapsack(int state) {
    double gain = 0, used[2] = {0, 0};
    for (int j = 0; j < N; j++) {
        gain += digit(state, j) <= stock[j] ? digit(state, j) * profit[j] : NAN;
        used[0] += digit(state, j) * size[0][j];
        used[1] += digit(state, j) * size[1][j];
    }
    return used[0] <= capacity[0] && used[1] <= capacity[1] ? gain : NAN;
}

static double set_cover(int state) {
    for (int e = 0; e < 3; e++) {
        if (!dot(state, (double[]){covers[0][e], covers[1][e], covers[2][e], covers[3][e]}, N))
            return NAN;
    }
    return dot(state, profit, N);
}

static double quadratic(int state, const double matrix[N][N]) {
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += bit(state, i) * dot(state, matrix[i], N);
    return sum;
}

static double portfolio(int state) {
    return __builtin_popcount(state & 15) == 2
               ? 0.7 * quadratic(state, cov) - 0.3 * dot(state, mu, N)
               : NAN;
}

static double maxsat(int state) {
    double sum = 0;
    for (int c = 0; c < CLAUSES; c++) {
        bool satisfied = false;
        for (int v = 0; v < 3; v++)
            satisfied |= literal[c][v] == 2 * bit(state, v) - 1;
        sum += satisfied * importance[c];
    }
    return sum;
}

static double qubo(int state) {
    return -2 * (quadratic(state, flow) + 5);
}

static double ising(int state) {
    return edges_with(state, 0, true) + edges_with(state, 2, true) - edges_with(state, 1, true) +
           (dot(state, numbers, V) - dot(~state, numbers, V)) / 8;
}

static const char *table(const char *name, const double *values, int rows, int width,
                         double scale) {
    qog_text text = {0};
    for (int k = 0; k < rows * width; k++)
        qog_text_print(&text, "%.17g%s", values[k] * scale, (k + 1) % width ? "," : "\n");
    const char *path = qog_test_write(qog_test_format("%s.csv", name), text.bytes);
    qog_text_free(&text);
    return qog_test_format("--data=%s=%s", name, path);
}

#define GRID(name, values, rows, width) table(name, (const double *)(values), rows, width, 1)

static const char *graph(const char *name) {
    qog_text text = {0};
    qog_text_print(&text, "from,to,weight\n%d,%d,%d\n", edges[0][1], edges[0][0], edges[0][2]);
    for (size_t e = 0; e < QOG_COUNT(edges); e++)
        qog_text_print(&text, "%d,%d,%d\n", edges[e][0], edges[e][1], edges[e][2]);
    const char *path = qog_test_write("graph.csv", text.bytes);
    qog_text_free(&text);
    return qog_test_format("--data=%s=%s", name, path);
}

/* `sign` is 1 for a problem that minimises, and -1 for one that maximises. */
static json_t *check(const char *problem, double (*objective)(int), int sign,
                     const char *const *flags) {
    const char *arguments[12] = {"qogctl", "load", "--problem", problem};
    for (int k = 0; flags[k]; k++)
        arguments[4 + k] = flags[k];
    qog_test_succeed(arguments);
    double best = INFINITY;
    for (int state = 0; state < 1 << 2 * N; state++)
        best = fmin(best, sign * objective(state));
    json_t *result = qog_test_ground_state(problem);
    qog_test_assert_near(qog_test_number(result, "objective"), sign * best, problem);
    return result;
}

static void permutation_problems_have_their_optima(void **state) {
    (void)state;
    check("assignment", assignment, 1, QOG_LIST(GRID("cost", distance, 3, N)));
    check("qap", qap, 1, QOG_LIST(GRID("flow", flow, N, N), GRID("distance", distance, N, N)));
    json_t *result = check("tsp", tsp, 1, QOG_LIST(GRID("distance", distance, N, N)));
    assert_string_equal(qog_test_member(json_object_get(result, "values"), "tour"), "[0,3,2,1]");
}

static void graph_problems_have_their_optima(void **state) {
    (void)state;
    check("maxcut", maxcut, -1, QOG_LIST(graph("edge")));
    check("independent-set", independent_set, -1, QOG_LIST(graph("edge")));
    check("clique", clique, -1, QOG_LIST(graph("edge")));
    check("vertex-cover", vertex_cover, 1, QOG_LIST(graph("edge")));
    check("graph-partition", graph_partition, 1, QOG_LIST(graph("edge")));
    check("ising", ising, 1, QOG_LIST(graph("J"), table("h", numbers, 1, V, 0.125)));
}

static void a_coloring_is_proper(void **state) {
    (void)state;
    CTL("load", qog_test_write("wheel.csv", "a,b\nb,c\nc,d\nd,a\ne,a\ne,b\ne,c\ne,d\n"),
        "--problem", "coloring", "--set", "colors=3");
    const char *x = json_string_value(json_object_get(qog_test_ground_state("wheel"), "solution"));
    int color[5];
    for (size_t v = 0; v < 5; v++)
        color[v] = (int)strcspn(x + 3 * v, "1");
    for (int v = 0; v < 4; v++)
        assert_true(color[v] < 3 && color[v] != color[(v + 1) % 4] && color[v] != color[4]);
}

static void choice_problems_have_their_optima(void **state) {
    (void)state;
    check("number-partition", number_partition, 1, QOG_LIST(GRID("number", numbers, V, 1)));
    check("knapsack", knapsack, -1,
          QOG_LIST(GRID("profit", profit, 1, N), GRID("size", size, 2, N),
                   GRID("capacity", capacity, 1, 2), GRID("stock", stock, N, 1)));
    check("set-cover", set_cover, 1,
          QOG_LIST(GRID("covers", covers, N, 3), GRID("cost", profit, N, 1)));
    check("portfolio", portfolio, 1,
          QOG_LIST(GRID("cov", cov, N, N), GRID("mu", mu, N, 1), "--set=q=0.7", "--set=K=2"));
    check(
        "maxsat", maxsat, -1,
        QOG_LIST(GRID("literal", literal, CLAUSES, 3), GRID("importance", importance, CLAUSES, 1)));
    check("qubo", qubo, 1, QOG_LIST(GRID("Q", flow, N, N), "--set=scale=-2", "--set=offset=5"));
}

static void a_printed_problem_is_the_same_model(void **state) {
    (void)state;
    assert_int_equal(json_array_size(CTL_JSON("problems")), 16);
    const char *data = graph("edge");
    CTL("load", qog_test_write("mine.qog", CTL("problems", "vertex-cover").out), data);
    CTL("load", "--problem", "vertex-cover", data);
    assert_string_equal(CTL("export", "mine").out, CTL("export", "vertex-cover").out);
}

static const char *table_of(const char *name, const char *text) {
    return qog_test_format("--data=%s=%s", name, qog_test_write("t.csv", text));
}

static void a_value_that_a_problem_would_drop_is_refused(void **state) {
    (void)state;
    const char *two_ways = "from,to,value\nA,B,5\nB,C,1\nB,A,6\n";
    CTL_REFUSED(2, "at u = B, v = A", "load", "--problem=maxcut", table_of("edge", two_ways));
    CTL_REFUSED(2, "differ", "load", "--problem=graph-partition", table_of("edge", two_ways));
    CTL_REFUSED(2, "at i = B, j = A", "load", "--problem=ising", table_of("J", two_ways));
    CTL_REFUSED(2, "at i = 1: J has a value on its diagonal", "load", "--problem=ising",
                table_of("J", "0,1\n1,7\n"));
    CTL_REFUSED(2, "at c = 1, v = 1", "load", "--problem=maxsat",
                table_of("literal", "1,0\n-1,2\n"));
    CTL_REFUSED(2, "at s = 0, e = 1", "load", "--problem=set-cover",
                table_of("covers", "1,0.5\n0,1\n"));
    CTL_REFUSED(2, "no color", "load", "--problem=coloring", graph("edge"), "--set=colors=0");
    CTL_REFUSED(2, "--data edge=FILE", "load", "--problem=coloring", "--set=edge=1");
    CTL("load", "--problem=maxcut", table_of("edge", "0,0.3\n0.30000000000000004,0\n"));
    CTL_REFUSED(2, "differ", "set", "maxcut", table_of("edge", "0,0.3\n0.31,0\n"));
}

static void a_setting_means_what_it_would_in_the_conf_file(void **state) {
    (void)state;
    const char *start = "resources: 2\njobs: 2\ntype_costs: random\nbase_costs: ";
    static const char *const bases[] = {"7", "0.5"};
    for (int k = 0; k < 2; k++) {
        CTL("load", qog_test_write("a.conf", qog_test_format("%s%s", start, bases[k])));
        CTL("load", qog_test_write("b.conf", qog_test_format("%s%s", start, bases[!k])));
        CTL("set", "b", qog_test_format("base_costs=%s", bases[k]));
        const char *cells = CTL("export", "b").out;
        assert_string_equal(cells, CTL("export", "a").out);
        assert_int_equal(strchr(cells, '.') != NULL, k);
    }
    CTL_REFUSED(2, "1 or more", "set", "a", "jobs=0");
    CTL_REFUSED(2, "0 or more", "set", "a", "base_costs=-1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(permutation_problems_have_their_optima),
        QOG_WITH_SERVER(graph_problems_have_their_optima),
        QOG_WITH_SERVER(a_coloring_is_proper),
        QOG_WITH_SERVER(choice_problems_have_their_optima),
        QOG_WITH_SERVER(a_printed_problem_is_the_same_model),
        QOG_WITH_SERVER(a_value_that_a_problem_would_drop_is_refused),
        QOG_WITH_SERVER(a_setting_means_what_it_would_in_the_conf_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
