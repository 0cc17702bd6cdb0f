/* How a model's text is read, and what is said when it is wrong. */
#include "harness.h"

#include "fail.h"

static void an_error_shows_its_line_with_a_caret(void **state) {
    QOG_ASSERT_STATUS(harness_load(*state,
                                   "binary \xce\xbb[3]\r\n\r\nminimize\t\xce\xbb[0] + * 2 # no\r\n",
                                   NULL),
                      QOG_INVALID);
    assert_string_equal(qog_error_message(),
                        "m.qog:3:17: expected a number, a name, 'sum', 'if' or '(', but found '*'\n"
                        "    minimize \xce\xbb[0] + * 2 # no\n"
                        "                    ^");
}

static void each_mistake_is_named_where_it_is(void **state) {
    static const struct {
        const char *source, *message;
    } mistakes[] = {
        {"minimize y", "2:10: 'y' is not declared"},
        {"minimize (x[0]", "2:10: this bracket is never closed"},
        {"minimize x[0] $ 2", "2:15: this character has no meaning"},
        {"minimize x[0]\n+ x[1]", "3:1: expected param, data"},
        {"minimize x[0, 1]", "2:10: 'x' takes 1 subscript, but has 2"},
        {"minimize x(0)", "2:10: 'x' is not a function"},
        {"minimize sum(i) x[i + 1]", "2:14: index 'i' is never a subscript by itself"},
        {"minimize sum(i) x[i] * x[i + 1]", "2:26: this subscript reaches 3"},
        {"minimize sum(i) x[i] * x[i / 2]", "this subscript is 0.5"},
        {"binary y[4]\nminimize sum(i) x[i] * y[i]",
         "3:26: index 'i' runs over 3 values in 'x' but 4 here"},
        {"minimize sum(i) 6 // i * x[i]", "2:22: this divisor can be zero"},
        {"minimize sum(i) x[i] * max(j in 0..2 where j < i) j",
         "2:24: this 'max' can be over no values"},
        {"minimize sqrt(x[0])", "2:15: a variable cannot be a function's argument"},
        {"minimize 1 / x[0]", "2:14: a variable cannot be an operand of '/'"},
        {"minimize x[0]\nmaximize x[1]", "3:1: the model already has an objective, on line 2"},
        {"spin x", "2:6: 'x' is already a variable, from line 1"},
        {"param k", "2:7: parameter 'k' has no value"},
        {"data t[n]", "2:6: table 't' has no data"},
        {"param w = auto\nminimize w * x[0]", "3:10: 'w' is automatic"},
        {"integer v in 3..1", "2:17: this upper bound is 1"},
        {"c: x[0] < 1", "2:9: a constraint cannot use '<'"},
        {"c: x[0] = 1", "2:9: expected an operator, '==', '<=' or '>='"},
        {"c: x[0] <= 1 soft", "2:1: a soft constraint has no automatic weight"},
        {"c: x[0] <= 1 weight -2", "2:21: this weight is -2"},
        {"c: x[0] <= 1\nc: x[1] <= 1", "3:1: another constraint is named 'c'"},
        {"c: sum(i) x[i] / 3 <= 0.5", "2:1: inequality 'c' has numbers with more than 6 decimals"},
        {"c: sum(i) x[i] / 3 == 1", "2:1: equality 'c' has numbers that are not short decimals"},
        {"require 1 > 2", "2:1: this requirement is not met"},
        {"require for (i in 0..9000, j in 2..3) i * j < 27000", "at i = 9000, j = 3: this req"},
        {"require 0 else \"no # way\" # why", "m.qog:2: no # way"},
        {"require x[0]", "2:9: a variable cannot be in a requirement"},
        {"require 1 else no", "2:16: expected a message in double quotes"},
        {"require 1 else \"no\nway\"", "2:16: this quote is never closed"},
        {"minimize \"x\"", "2:10: expected a number"},
        {"binary y[9000]\nminimize sum(i where i * i != 7) y[i + (i * i > 80980000)] * y[i]",
         "this subscript reaches 9000"},
        {"fix x[0] = 2", "2:12: 'x' cannot take the value 2"},
        {"fix x[0] = 1\nfix for (i) x[i] = 0", "3:1: an element of 'x' is fixed to both 1 and 0"},
    };
    for (size_t k = 0; k < QOG_COUNT(mistakes); k++) {
        QOG_ASSERT_STATUS(
            harness_load(*state, qog_test_format("binary x[3]\n%s", mistakes[k].source), NULL),
            QOG_INVALID);
        QOG_ASSERT_CONTAINS(qog_error_message(), mistakes[k].message);
    }
}

static void however_it_is_typed_a_model_means_the_same(void **state) {
    static const char *const spellings[] = {
        "binary x[2]\nminimize 3 * x[0] - x[1]^2\nc: x[0] + x[1] <= 1 weight 5\n",
        "\xef\xbb\xbf# a mark\r\nbinary x[2]\r\nminimise 3*x[0]-x[1]**2\r\nx[0]+x[1]<=1 weight 5",
        "\n    binary x[2]\n    minimize 3 * x[0]\n\n        # why\n        - x[1]\n    c: 1 >= "
        "x[0] + x[1]\n\t\tweight 5e0\n",
        "binary x[2]\rmaximize (x[1]\r\u2212 3 \u00d7 x[0])\rc: x[0] + x[1] \u2264 1\u00a0weight 5",
        "binary a, b\nparam weight = 5\nminimize 6 * a / 2 - b\nc: a <= 1 - b weight weight",
        "binary x[2]\nminimize sum(i) if i == 0 then 3 * x[i] else -x[i]\nc: sum(i) if i > 5 then "
        "0 else x[i] <= 1 weight 5",
    };
    for (size_t k = 0; k < QOG_COUNT(spellings); k++) {
        QOG_ASSERT_OK(harness_load(*state, spellings[k], NULL));
        QOG_ASSERT_OK(harness_build(*state, QOG_PACKED));
        assert_memory_equal(harness_values(*state), ((double[]){3, 5, -1}), 3 * sizeof(double));
    }
}

static void a_guard_keeps_off_what_it_excludes(void **state) {
    /* Vertex 0 has no earlier neighbour, and so is never divided by. */
    QOG_ASSERT_OK(harness_load(*state,
                               "binary x[3]\nminimize sum(i, j in 0..2 where j < i) x[i] / i + "
                               "sum(i where i + 1 < 3) x[i] * x[i + 1]",
                               NULL));
    QOG_ASSERT_OK(harness_build(*state, QOG_PACKED));
    assert_memory_equal(harness_values(*state), ((double[]){0, 1, 0, 1, 1, 1}), 6 * sizeof(double));
}

static void a_constraint_with_no_instance_gets_a_warning(void **state) {
    harness *h = *state;
    QOG_ASSERT_OK(harness_load(h, "binary x[3]\nnever: for (i where i > 7) x[i] == 1", NULL));
    assert_int_equal(qog_checked_describe(h->model)->warning_count, 1);
    QOG_ASSERT_CONTAINS(qog_checked_describe(h->model)->warnings[0],
                        "m.qog:2: constraint 'never' has no instance");
}

static void tables_are_matched_by_label_or_refused_by_it(void **state) {
    const char *source = "data a[n]\ndata b[n]\nbinary x[n]\nminimize sum(i) (a[i] + b[i]) * x[i]";
    qog_labels first = {2, QOG_LIST("oak", "elm")}, turned = {2, QOG_LIST("elm", "oak")},
               other = {2, QOG_LIST("elm", "ash")};
    table tables[] = {{"a", 1, {2}, (double[]){1, 2}, .labels = {&first}},
                      {"b", 1, {2}, (double[]){10, 20}, .labels = {&turned}},
                      {0}};
    QOG_ASSERT_OK(harness_load(*state, source, tables));
    QOG_ASSERT_OK(harness_build(*state, QOG_PACKED));
    assert_memory_equal(harness_values(*state), ((double[]){21, 0, 12}), 3 * sizeof(double));
    tables[1].labels[0] = &other;
    QOG_ASSERT_STATUS(harness_load(*state, source, tables), QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(),
                        "table 'b' has the label 'ash' along 'n', and table 'a' does not");
    table square[] = {{"q", 2, {2, 2}, (double[]){1, 2, 3, 4}, .labels = {&first, &other}}, {0}};
    QOG_ASSERT_STATUS(harness_load(*state, "data q[n, n]\nbinary x[n]", square), QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(), "table 'q' has the label 'ash' on only one of its");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(an_error_shows_its_line_with_a_caret),
        HARNESS_TEST(each_mistake_is_named_where_it_is),
        HARNESS_TEST(however_it_is_typed_a_model_means_the_same),
        HARNESS_TEST(a_guard_keeps_off_what_it_excludes),
        HARNESS_TEST(a_constraint_with_no_instance_gets_a_warning),
        HARNESS_TEST(tables_are_matched_by_label_or_refused_by_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
