/* What cannot be built rightly is refused with the reason, and leaves the server as it was. */
#include "oracle.h"
#include "session.h"

#include <math.h>
#include <string.h>

enum { N = 67, ODD_ONE = 41 };

/* A model over x[N] and a table t[N] of ones, but for one odd value. */
typedef struct refusal {
    const char *statements;
    double odd_value;
    qog_status status;
    qog_view_options options;
} refusal;

static qog_recipe *recipe_of(const char *statements, double odd_value) {
    qog_recipe *recipe;
    const char *source = qog_test_format("data t[n]\nbinary x[n]\n%s\n", statements);
    QOG_ASSERT_OK(qog_recipe_create(source, "refused.qog", &recipe));
    double values[N];
    for (int i = 0; i < N; i++)
        values[i] = i == ODD_ONE ? odd_value : 1;
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "t", 1, (int64_t[]){N}, QOG_F64, values));
    return recipe;
}

static bool is_refused(const session *open, const refusal *row, qog_layout layout) {
    qog_recipe *recipe = recipe_of(row->statements, row->odd_value);
    qog_view_options options = row->options;
    options.size = sizeof options;
    options.layout = layout;
    qog_model *model;
    qog_view *view;
    qog_status status = qog_model_build(open->server, recipe, "refused", &options, &model, &view);
    qog_recipe_free(recipe);
    if (status == QOG_OK) {
        qog_view_release(view);
        qog_model_close(model);
        QOG_ASSERT_OK(qog_model_drop(open->server, "refused"));
    }
    const char *message = status == QOG_OK ? "it was built" : qog_error_message();
    if (status == row->status && strstr(message, "; "))
        return true;
    print_error(
        "%s\nas %s %s, with t[%d] = %g: wanted status %d and \"cause; remedy\", got %d: %s\n",
        row->statements, qog_layout_name(layout), qog_dtype_name(options.dtype), ODD_ONE,
        row->odd_value, row->status, status, message);
    return false;
}

static void assert_nothing_is_left(const session *open) {
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(open->server, &info));
    assert_true(info->models == 0 && info->views == 0 && info->leases == 0);
    qog_free(info);
}

/* On a GPU the rows share the layouts among them, since each try compiles kernels. */
static void assert_refused(const session *open, const refusal *rows, size_t count) {
    int wrong = 0;
    for (size_t row = 0; row < count; row++)
        for (qog_layout layout = QOG_PACKED; layout <= QOG_CSR; layout++)
            if (the_target.kind == TARGET_CPU || layout == row % 4)
                wrong += !is_refused(open, &rows[row], layout);
    assert_int_equal(wrong, 0);
    assert_nothing_is_left(open);
}

#define COUPLING "minimize sum(i, j where i < j) t[i] * x[i] * x[j]"

static void a_type_that_cannot_hold_a_cell_is_refused(void **state) {
    static const refusal rows[] = {
        {COUPLING, 128, QOG_LIMIT, {.dtype = QOG_I8}},
        {COUPLING, -129, QOG_LIMIT, {.dtype = QOG_I8, .round = true}},
        {COUPLING, 32768, QOG_LIMIT, {.dtype = QOG_I16, .round = true}},
        {COUPLING, 0x1p31, QOG_LIMIT, {.dtype = QOG_I32}},
        {COUPLING, 0.5, QOG_LIMIT, {.dtype = QOG_I64}},
        {COUPLING, 2049, QOG_LIMIT, {.dtype = QOG_F16}},
        {COUPLING, 65520, QOG_LIMIT, {.dtype = QOG_F16, .round = true}},
        {COUPLING, 0x1p24 + 1, QOG_LIMIT, {.dtype = QOG_F32}},
        {COUPLING, 0.1, QOG_LIMIT, {.dtype = QOG_F32}},
        {"minimize sum(i, j where i < j) t[i] * 0.3 * x[i] * x[j]",
         1e40,
         QOG_LIMIT,
         {.dtype = QOG_F32, .round = true}},
        {"minimize sum(i, j where i < j) t[i] * t[i] * x[i] * x[j]", 0x1p27 + 1, QOG_LIMIT, {0}},
        {"minimize sum(i) t[i] * t[i] * x[i]", 0x1p27 + 1, QOG_LIMIT, {0}},
        {"minimize sum(i, j where i != j) t[i] * t[j] * x[i] * x[j]",
         64,
         QOG_LIMIT,
         {.dtype = QOG_I8}},
    };
    assert_refused(*state, rows, QOG_COUNT(rows));
}

static void the_last_value_of_each_type_is_held(void **state) {
    static const struct {
        double value;
        qog_dtype dtype;
    } rows[] = {{127, QOG_I8},      {-128, QOG_I8},        {-32768, QOG_I16}, {32767, QOG_I16},
                {-0x1p31, QOG_I32}, {0x1p31 - 1, QOG_I32}, {65504, QOG_F16},  {0x1p-24, QOG_F16},
                {0x1p24, QOG_F32},  {0x1p53 - 1, QOG_F64}};
    for (size_t row = 0; row < QOG_COUNT(rows); row++) {
        qog_recipe *recipe = recipe_of(COUPLING, rows[row].value);
        qog_model *model;
        QOG_ASSERT_OK(qog_model_load(((session *)*state)->server, recipe, NULL, &model));
        oracle want = oracle_create(N);
        for (int i = 0; i < N; i++)
            for (int j = i + 1; j < N; j++)
                oracle_add(&want, i, j, i == ODD_ONE ? rows[row].value : 1);
        qog_view_options options = {.layout = (qog_layout)(row / 2 % 4), .dtype = rows[row].dtype};
        assert_true(oracle_grants(&want, &options));
        QOG_ASSERT_OK(oracle_check(&want, model, options));
        options.dtype = QOG_AUTO;
        QOG_ASSERT_OK(oracle_check(&want, model, options));
        oracle_free(&want);
        qog_model_close(model);
        qog_recipe_free(recipe);
    }
}

/* The search for `auto` ends once the rows that it has seen settle the type. */
static void auto_finds_the_narrowest_type_wherever_the_odd_values_are(void **state) {
    static const struct {
        double early, late, linear;
    } rows[] = {{1, 200, 1},     {200, 1, 1},     {200, 32768, 1}, {200, 32769, 1},
                {0.5, 2049, 1},  {2049, 0.5, 1},  {1, 40001, 200}, {1, 1, 40001},
                {40001, 0.1, 1}, {32768, 2049, 1}};
    for (size_t row = 0; row < QOG_COUNT(rows); row++) {
        qog_recipe *recipe = recipe_of(
            "param early\nparam linear\n"
            "minimize sum(i, j where i < j) (if i == 2 then early else t[i]) * x[i] * x[j]"
            " + linear * x[0]",
            rows[row].late);
        QOG_ASSERT_OK(qog_recipe_set_number(recipe, "early", rows[row].early));
        QOG_ASSERT_OK(qog_recipe_set_number(recipe, "linear", rows[row].linear));
        qog_model *model;
        QOG_ASSERT_OK(qog_model_load(((session *)*state)->server, recipe, NULL, &model));
        oracle want = oracle_create(N);
        oracle_add(&want, 0, 0, rows[row].linear);
        for (int i = 0; i < N; i++)
            for (int j = i + 1; j < N; j++)
                oracle_add(&want, i, j,
                           i == 2         ? rows[row].early
                           : i == ODD_ONE ? rows[row].late
                                          : 1);
        QOG_ASSERT_OK(oracle_check(&want, model, (qog_view_options){.dtype = QOG_AUTO}));
        oracle_free(&want);
        qog_model_close(model);
        qog_recipe_free(recipe);
    }
}

static void whole_numbers_that_overflow_are_refused(void **state) {
    static const refusal rows[] = {
        {"minimize sum(i, j) t[i] * t[j] * x[i] * x[j]", 0x1p32, QOG_LIMIT, {.dtype = QOG_I64}},
        {"c: sum(i) t[i] * x[i] == 1 weight 1e9", 1e6 + 1, QOG_LIMIT, {.dtype = QOG_I64}},
        {"minimize sum(i) t[i]^5 * x[i]", 1e8 + 1, QOG_LIMIT, {.dtype = QOG_AUTO}},
        {"minimize sum(i, j in 0..n-1) t[i] * t[i] * x[0] * x[1]",
         0x1p30 + 1,
         QOG_LIMIT,
         {.dtype = QOG_I64}},
    };
    assert_refused(*state, rows, QOG_COUNT(rows));
}

static void a_coefficient_that_is_not_finite_is_refused(void **state) {
    static const refusal rows[] = {
        {"minimize sum(i, j) sqrt(t[i]) * x[i] * x[j]", -1, QOG_INVALID, {0}},
        {"minimize sum(i) x[i] / t[i]", 0, QOG_INVALID, {0}},
        {"minimize sum(i, j where i < j) log(t[j]) * x[i] * x[j]",
         0,
         QOG_INVALID,
         {.dtype = QOG_I8, .round = true}},
        {"minimize sum(i) exp(t[i]) * x[i] * x[(i + 1) % n]", 1000, QOG_INVALID, {0}},
        {"let r[i] = sqrt(t[i])\nminimize sum(i) r[i] * x[i]", -1, QOG_INVALID, {0}},
        {"minimize sum(i) (7 // t[i]) * x[i]", 0, QOG_INVALID, {0}},
        {"minimize sum(i, j) (j % t[i]) * x[i] * x[j]", 0, QOG_INVALID, {0}},
        {"minimize x[0] + sum(i) sqrt(t[i])", -1, QOG_INVALID, {0}},
        {"c: for (i) x[i] == 1 weight 1 / t[i]", 0, QOG_INVALID, {0}},
    };
    assert_refused(*state, rows, QOG_COUNT(rows));
}

static void a_subscript_off_its_axis_is_refused(void **state) {
    static const refusal rows[] = {
        {"minimize sum(i) x[i] * x[i + 1]", 1, QOG_INVALID, {0}},
        {"minimize sum(i) x[i] * x[i - 1]", 1, QOG_INVALID, {0}},
        {"minimize sum(i) t[i + 1] * x[i]", 1, QOG_INVALID, {0}},
        {"minimize sum(i) x[i] * x[t[i]]", N, QOG_INVALID, {0}},
        {"minimize sum(i) x[i] * x[t[i]]", -1, QOG_INVALID, {0}},
        {"minimize sum(i) x[i] * x[t[i]]", 0.5, QOG_INVALID, {0}},
        {"minimize sum(i, j) t[t[i]] * x[i] * x[j]", 1e15, QOG_INVALID, {0}},
        {"minimize sum(i, j) t[i + j] * x[i] * x[j]", 1, QOG_INVALID, {0}},
        {"minimize x[n]", 1, QOG_INVALID, {0}},
        {"c: for (i) x[i] + x[t[i]] <= 1", 0x1p32, QOG_INVALID, {0}},
        {"fix for (i) x[t[i]] = 0", N, QOG_INVALID, {0}},
    };
    assert_refused(*state, rows, QOG_COUNT(rows));
}

static void where_and_if_guard_what_follows(void **state) {
    qog_recipe *recipe = recipe_of("minimize sum(i where t[i] >= 0) sqrt(t[i]) * x[i] * x[t[i]]\n"
                                   "    + sum(i) (if i + 1 < n then t[i + 1] else 0) * x[i]\n"
                                   "    + sum(i where t[i] != -1) (8 // (t[i] + 1)) * x[i]",
                                   -1);
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(((session *)*state)->server, recipe, NULL, &model));
    oracle want = oracle_create(N);
    for (int i = 0; i < N; i++) {
        oracle_add(&want, i, 1, i != ODD_ONE);
        oracle_add(&want, i, i, (i + 1 == ODD_ONE ? -1 : i + 1 < N) + (i == ODD_ONE ? 0 : 4));
    }
    QOG_ASSERT_OK(oracle_check(&want, model, (qog_view_options){.layout = QOG_PACKED}));
    QOG_ASSERT_OK(oracle_check(&want, model, (qog_view_options){.layout = QOG_CSR}));
    oracle_free(&want);
    qog_model_close(model);
    qog_recipe_free(recipe);
}

/* A GPU runs a packed view's formula on the diagonal too, where this one's value is 200. */
static void what_a_coupling_would_be_on_the_diagonal_is_no_fault(void **state) {
    qog_recipe *recipe = recipe_of(
        "minimize sum(i, j where i < j) t[i] * (200 - 100 * min(abs(j - i), 2)) * x[i] * x[j]", -1);
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(((session *)*state)->server, recipe, NULL, &model));
    oracle want = oracle_create(N);
    for (int i = 0; i + 1 < N; i++)
        oracle_add(&want, i, i + 1, i == ODD_ONE ? -100 : 100);
    qog_view_options options = {.layout = QOG_PACKED, .dtype = QOG_I8};
    QOG_ASSERT_OK(oracle_check(&want, model, options));
    oracle_free(&want);
    qog_model_close(model);
    qog_recipe_free(recipe);
}

static void every_refusal_holds_when_scattered(void **state) {
    a_type_that_cannot_hold_a_cell_is_refused(state);
    whole_numbers_that_overflow_are_refused(state);
    a_coefficient_that_is_not_finite_is_refused(state);
    a_subscript_off_its_axis_is_refused(state);
    where_and_if_guard_what_follows(state);
}

int main(int count, char **arguments) {
    target_choose(count, arguments);
    const struct CMUnitTest gathered[] = {
        SESSION_TEST(a_type_that_cannot_hold_a_cell_is_refused, "offload,gather"),
        SESSION_TEST(the_last_value_of_each_type_is_held, "offload"),
        SESSION_TEST(auto_finds_the_narrowest_type_wherever_the_odd_values_are, "offload,gather"),
        SESSION_TEST(whole_numbers_that_overflow_are_refused, "offload,gather"),
        SESSION_TEST(a_coefficient_that_is_not_finite_is_refused, "offload,gather"),
        SESSION_TEST(a_subscript_off_its_axis_is_refused, "offload,gather"),
        SESSION_TEST(where_and_if_guard_what_follows, "offload,gather"),
        SESSION_TEST(what_a_coupling_would_be_on_the_diagonal_is_no_fault, "offload,gather"),
    };
    const struct CMUnitTest scattered[] = {
        SESSION_TEST(every_refusal_holds_when_scattered, "offload,scatter"),
    };
    return (target_takes(0) ? cmocka_run_group_tests(gathered, NULL, NULL) : 0) +
           (target_takes(1) ? cmocka_run_group_tests(scattered, NULL, NULL) : 0);
}
