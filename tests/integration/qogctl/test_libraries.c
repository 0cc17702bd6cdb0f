/* The benchmark libraries' files: each loads or is refused for a reason, and gives its recorded
 * values. */
#include "ctl.h"

#include "fail.h"

#include <fnmatch.h>
#include <glob.h>
#include <qog/formats.h>
#include <string.h>

static qog_server *connect_server(void) {
    qog_server *server;
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    return server;
}

static qog_status load(qog_server *server, qog_input_options options, qog_model **model) {
    qog_recipe *recipe;
    options.size = sizeof options;
    QOG_TRY(qog_input_read(&options, &recipe));
    qog_status status = qog_model_load(server, recipe, NULL, model);
    qog_recipe_free(recipe);
    return status;
}

/* The first row that matches a file says how it is loaded, or why it is not. */
static const struct rule {
    const char *pattern, *problem, *refusal;
} rules[] = {{"*.tour", .refusal = "holds a solution"},
             {"*.s[lo][nl]", .refusal = "holds a solution"},
             {"*/cuts/*.txt", .refusal = "format is not clear"},
             {"*/cuts/*.csv", .refusal = "do not fill an upper triangle"},
             {"*/portef*", .refusal = "has 2000 by 2 numbers"}, /* an efficient frontier */
             {"*.col", .problem = "coloring"},
             {"*.clq", .problem = "clique"},
             {"*", .problem = NULL}};

static void check_file(qog_server *server, const char *path) {
    const struct rule *rule = rules;
    while (fnmatch(rule->pattern, path, 0) != 0)
        rule++;
    qog_model *model = NULL;
    QOG_ASSERT_STATUS(
        load(server, (qog_input_options){.path = path, .problem = rule->problem}, &model),
        rule->refusal ? QOG_INVALID : QOG_OK);
    if (rule->refusal)
        QOG_ASSERT_CONTAINS(qog_error_message(), rule->refusal);
    else
        assert_true(qog_model_bits(model) > 0);
    qog_model_close(model);
}

static void every_file_loads_or_is_refused_for_its_reason(void **state) {
    (void)state;
    qog_server *server = connect_server();
    for (const char *const *folder = QOG_LIST("gset", "tsplib", "qaplib", "orlib", "dimacs");
         *folder; folder++) {
        glob_t found;
        const char *pattern = qog_test_format("%s/{*,*/*}", qog_test_data(*folder));
        assert_int_equal(glob(pattern, GLOB_BRACE | GLOB_MARK, NULL, &found), 0);
        for (size_t k = 0; k < found.gl_pathc; k++) {
            if (fnmatch("*/", found.gl_pathv[k], 0) != 0)
                check_file(server, found.gl_pathv[k]);
        }
        globfree(&found);
    }
    qog_server_close(server);
}

static void points_load_as_tables(void **state) {
    (void)state;
    static const char *const files[][3] = {{"Aggregation.txt", ":1,2", "788"},
                                           {"jain.txt", "", "373"},
                                           {"spiral.txt", "", "312"},
                                           {"crabs.csv", ":FL,RW,CL,CW,BD", "200"},
                                           {"iris.csv", ":2,3,4,5", "150"}};
    const char *source = qog_test_write("p.qog", "data point[n, d]\nbinary x[n]\n"
                                                 "minimize sum(i, k) point[i, k] * x[i]\n");
    for (size_t k = 0; k < QOG_COUNT(files); k++) {
        const char *data =
            qog_test_format("point=%s/%s%s", qog_test_data("points"), files[k][0], files[k][1]);
        assert_string_equal(qog_test_member(CTL_JSON("load", source, "--data", data), "bits"),
                            files[k][2]);
    }
}

/* The fourth column of best_known.tsv. */
static double best_known(const char *instance) {
    const char *row = strstr(qog_test_read(qog_test_data("best_known.tsv"), NULL),
                             qog_test_format("\t%s\tm", instance));
    if (!row)
        QOG_TEST_FAIL("%s has no best known value", instance);
    return strtod(row + strlen(instance) + strlen("\t\tmin\t"), NULL);
}

/* Takes over `bits`. */
static void check_objective(qog_model *model, uint8_t *bits, const char *instance) {
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_evaluate(model, bits, 1, &list));
    assert_true(list->results[0]->feasible);
    qog_test_assert_near(list->results[0]->objective.value, best_known(instance), instance);
    qog_free(list);
    free(bits);
    qog_model_close(model);
}

static uint8_t *zeros(const qog_model *model) {
    uint8_t *bits = calloc((size_t)qog_model_bits(model), 1);
    if (!bits)
        QOG_TEST_FAIL("out of memory");
    return bits;
}

static void check_tour(qog_server *server, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    const char *instance = qog_test_format("%.*s", (int)strcspn(name, "."), name);
    qog_model *model = NULL;
    const char *problem = qog_test_data(qog_test_format("tsplib/%s.tsp", instance));
    QOG_ASSERT_OK(load(server, (qog_input_options){.path = problem}, &model));
    char *cities = strstr(qog_test_read(path, NULL), "TOUR_SECTION") + strlen("TOUR_SECTION");
    long n = 0, home = 0;
    char *next = cities;
    for (long city; (city = strtol(next, &next, 10)) > 0; n++)
        home = city == 1 ? n : home;
    assert_int_equal(qog_model_bits(model), n * n - 1); /* x[0, 0] is fixed, and has no bit */
    uint8_t *bits = zeros(model);
    for (long stop = 0; stop < n; stop++) {
        long element = (stop - home + n) % n * n + strtol(cities, &cities, 10) - 1;
        if (element)
            bits[element - 1] = 1;
    }
    check_objective(model, bits, instance);
}

static void stored_tours_have_the_optimal_lengths(void **state) {
    (void)state;
    qog_server *server = connect_server();
    glob_t found;
    assert_int_equal(glob(qog_test_format("%s/*.tour", qog_test_data("tsplib")), 0, NULL, &found),
                     0);
    for (size_t k = 0; k < found.gl_pathc; k++)
        check_tour(server, found.gl_pathv[k]);
    globfree(&found);
    qog_server_close(server);
}

static void the_stored_clique_has_its_size(void **state) {
    (void)state;
    qog_server *server = connect_server();
    qog_model *model = NULL;
    qog_input_options input = {.path = qog_test_data("dimacs/keller4.clq"), .problem = "clique"};
    QOG_ASSERT_OK(load(server, input, &model));
    uint8_t *bits = zeros(model);
    for (const char *at = qog_test_read(qog_test_data("dimacs/keller4.sol"), NULL);
         (at = strstr(at, "\nv ")); at++)
        bits[strtol(at + 2, NULL, 10)] = 1; /* this file counts from 0 */
    check_objective(model, bits, "keller4");
    qog_server_close(server);
}

static void loading_a_large_tsp_builds_nothing(void **state) {
    (void)state;
    json_t *model = CTL_JSON("load", qog_test_data("tsplib/d15112.tsp"));
    assert_true(qog_test_number(model, "bits") == 15112.0 * 15112 - 1);
    assert_string_equal(qog_test_member(model, "views"), "[]");
    assert_string_equal(qog_test_member(model, "weights"), "null");
    assert_true(qog_test_number(CTL_JSON("status"), "bytes_used") < 1e7);
}

static void proven_optima_are_reached(void **state) {
    (void)state;
    static const char *const runs[][3] = {{"orlib/bqp50.txt", "1", "bqp50-1"},
                                          {"orlib/bqp50.txt", "10", "bqp50-10"},
                                          {"orlib/bqp100.txt", "4", "bqp100-4"},
                                          {"orlib/biqmac/gka1a.sparse", "1", "gka1a"},
                                          {"dimacs/uf20-01.cnf", "1", "uf20-01"}};
    for (size_t k = 0; k < QOG_COUNT(runs); k++) {
        double best = best_known(runs[k][2]);
        const char *const *solve =
            QOG_LIST("qog-solve", qog_test_data(runs[k][0]), "--instance", runs[k][1], "--seed",
                     "1", "--target", qog_test_format("%.17g", best), "--time", "60", "--json");
        qog_test_assert_near(
            qog_test_number(qog_test_parse(qog_test_succeed(solve).out), "objective"), best,
            runs[k][2]);
    }
}

/* The items' bits come first, and feasibility ignores the slack, so every choice can be tried. */
static void small_knapsacks_have_their_optima(void **state) {
    (void)state;
    static const int items[] = {6, 10};
    qog_server *server = connect_server();
    for (size_t k = 0; k < QOG_COUNT(items); k++) {
        qog_input_options input = {.path = qog_test_data("orlib/mknap1.txt"),
                                   .instance = (int64_t)k + 1};
        qog_model *model = NULL;
        QOG_ASSERT_OK(load(server, input, &model));
        uint8_t *bits = zeros(model);
        double best = 0;
        for (int choice = 0; choice < 1 << items[k]; choice++) {
            qog_result_list *list;
            for (int item = 0; item < items[k]; item++)
                bits[item] = choice >> item & 1;
            QOG_ASSERT_OK(qog_model_evaluate(model, bits, 1, &list));
            if (list->results[0]->feasible && list->results[0]->objective.value > best)
                best = list->results[0]->objective.value;
            qog_free(list);
        }
        qog_test_assert_near(best, best_known(qog_test_format("mknap1-%zu", k + 1)), "mknap1");
        free(bits);
        qog_model_close(model);
    }
    qog_server_close(server);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(every_file_loads_or_is_refused_for_its_reason),
        QOG_WITH_SERVER(points_load_as_tables),
        QOG_WITH_SERVER(stored_tours_have_the_optimal_lengths),
        QOG_WITH_SERVER(the_stored_clique_has_its_size),
        QOG_WITH_SERVER(loading_a_large_tsp_builds_nothing),
        QOG_WITH_SERVER(proven_optima_are_reached),
        QOG_WITH_SERVER(small_knapsacks_have_their_optima),
    };
    return qog_test_has_data() ? cmocka_run_group_tests(tests, NULL, NULL) : QOG_TEST_SKIPPED;
}
