/* The `distance` table that the server computes for each TSPLIB weight type, against plain C. */
#include "ctl.h"

#include "text.h"

#include <math.h>
#include <qog/formats.h>
#include <qog/view.h>
#include <string.h>

enum { CITIES = 120 };

static double nearest(double x) {
    return floor(x + 0.5);
}

static double radians(double coordinate) {
    int degrees = (int)coordinate;
    return 3.141592 * (degrees + 5.0 * (coordinate - degrees) / 3.0) / 180.0;
}

static double geographical(const double *a, const double *b) {
    double across = cos(radians(a[1]) - radians(b[1]));
    double apart = cos(radians(a[0]) - radians(b[0]));
    double together = cos(radians(a[0]) + radians(b[0]));
    double cosine = 0.5 * ((1 + across) * apart - (1 - across) * together);
    return (int)(6378.388 * acos(fmin(cosine, 1)) + 1);
}

static double distance_of(const char *type, const double *a, const double *b) {
    double x = fabs(a[0] - b[0]), y = fabs(a[1] - b[1]), z = fabs(a[2] - b[2]);
    double turn = fmin(x, fabs(x - 360));
    if (strncmp(type, "EUC", 3) == 0)
        return nearest(sqrt(x * x + y * y + z * z));
    if (strncmp(type, "MAN", 3) == 0)
        return nearest(x + y + z);
    if (strncmp(type, "MAX", 3) == 0)
        return fmax(nearest(x), fmax(nearest(y), nearest(z)));
    if (strcmp(type, "CEIL_2D") == 0)
        return ceil(sqrt(x * x + y * y));
    if (strcmp(type, "GEO") == 0)
        return geographical(a, b);
    if (strcmp(type, "XRAY1") == 0)
        return nearest(100 * fmax(turn, fmax(y, z)));
    if (strcmp(type, "XRAY2") == 0)
        return nearest(100 * fmax(turn / 1.25, fmax(y / 1.5, z / 1.15)));
    double pseudo = sqrt((x * x + y * y) / 10);
    return nearest(pseudo) + (nearest(pseudo) < pseudo);
}

/* Coordinates are multiples of 1 / `steps`, so that many distances are ties or whole. */
static const char *write_cities(const char *type, int steps, double cities[CITIES][3]) {
    int dimensions = strstr(type, "3D") || *type == 'X' ? 3 : 2;
    unsigned seed = 1;
    qog_text text = {0};
    qog_text_print(&text, "DIMENSION: %d\nEDGE_WEIGHT_TYPE: %s\nNODE_COORD_SECTION", CITIES, type);
    for (int k = 0; k < CITIES; k++) {
        qog_text_print(&text, "\n%d", k + 1);
        for (int axis = 0; axis < dimensions; axis++) {
            int reach = (*type == 'X' ? 180 : 85) * steps;
            double drawn = (double)(rand_r(&seed) % (2 * reach) - reach) / steps;
            cities[k][axis] = k == 1 ? cities[0][axis] : drawn; /* two at one point */
            qog_text_print(&text, " %.2f", cities[k][axis]);
        }
    }
    const char *path = qog_test_write("cities.tsp", text.bytes);
    qog_text_free(&text);
    return path;
}

static void check_type(qog_server *server, const char *type, int steps) {
    double cities[CITIES][3] = {{0}};
    qog_input_options input = {.size = sizeof input, .path = write_cities(type, steps, cities)};
    qog_view_options options = {.size = sizeof options, .layout = QOG_TABLE, .table = "distance"};
    qog_recipe *recipe;
    qog_model *model;
    qog_view *view;
    QOG_ASSERT_OK(qog_input_read(&input, &recipe));
    QOG_ASSERT_OK(qog_model_build(server, recipe, NULL, &options, &model, &view));
    const qog_view_info *info = qog_view_describe(view);
    for (int i = 0; i < CITIES; i++) {
        for (int j = 0; j < CITIES; j++) {
            double got = ((const double *)info->values)[i * info->geometry->strides[0] + j];
            double wanted = i == j ? 0 : distance_of(type, cities[i], cities[j]);
            if (got != wanted)
                QOG_TEST_FAIL("%s from %d to %d is %g, not %g", type, i, j, got, wanted);
        }
    }
    qog_view_release(view);
    qog_model_close(model);
    qog_recipe_free(recipe);
}

static void every_weight_type_gives_its_distances(void **state) {
    (void)state;
    qog_server *server;
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    for (const char *const *type = QOG_LIST("EUC_2D", "EUC_3D", "CEIL_2D", "MAN_2D", "MAN_3D",
                                            "MAX_2D", "MAX_3D", "ATT", "GEO", "XRAY1", "XRAY2");
         *type; type++) {
        check_type(server, *type, 1);
        check_type(server, *type, 2);
        check_type(server, *type, 100);
    }
    qog_server_close(server);
}

static double optimum_of(const char *name, const char *text) {
    CTL("load", qog_test_write(name, text), "--name", "m");
    return qog_test_number(qog_test_ground_state("m"), "objective");
}

static void a_fixed_arc_is_on_the_best_tour(void **state) {
    (void)state;
#define ONE_WAY                                                                               \
    "TYPE: ATSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n" \
    "EDGE_WEIGHT_SECTION\n0 1 5\n5 0 1\n1 5 0\n"
    assert_true(optimum_of("a.atsp", ONE_WAY) == 3);
    assert_true(optimum_of("a.atsp", ONE_WAY "FIXED_EDGES_SECTION\n2 1\n-1\n") == 15);
}

static void a_tour_without_a_fixed_edge_is_infeasible(void **state) {
    (void)state;
    CTL("load", "--name", "m",
        qog_test_write("a.tsp", "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
                                "1 0 0\n2 3 0\n3 3 4\n4 0 4\nFIXED_EDGES_SECTION\n3 1\n-1\n"));
    int slack = (int)qog_test_number(CTL_JSON("show", "m"), "bits") - 15;
    static const char *const tours[][2] = {
        {"000010000100001", "false"}, {"000001001000001", "true"}, {"000010000010010", "true"}};
    for (size_t k = 0; k < sizeof tours / sizeof tours[0]; k++) {
        const char *bits = qog_test_format("%s%.*d", tours[k][0], slack, 0);
        assert_string_equal(qog_test_member(CTL_JSON("eval", "m", "--bits", bits), "feasible"),
                            tours[k][1]);
    }
}

static void the_objective_is_the_weight_of_the_satisfied_clauses(void **state) {
    (void)state;
    assert_true(optimum_of("f.cnf", "p cnf 2 5\n1 1 0\n-1 -1 0\n2 -2 1 0\n0\n1 2 2 0\n") == 3);
    assert_true(optimum_of("f.wcnf", "h 1 2 0\n3 -1 0\n4 -2 0\n0 1 0\n5 1 -1 0\n") == 9);
    assert_true(optimum_of("f.wcnf", "h 1 0\nh -2 0\n") == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(every_weight_type_gives_its_distances),
        QOG_WITH_SERVER(a_fixed_arc_is_on_the_best_tour),
        QOG_WITH_SERVER(a_tour_without_a_fixed_edge_is_infeasible),
        QOG_WITH_SERVER(the_objective_is_the_weight_of_the_satisfied_clauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
