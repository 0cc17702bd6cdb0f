/* Every cell and every padding byte is right, in each layout and type, at awkward sizes. */
#include "example.h"
#include "session.h"

#include <inttypes.h>

enum { LAYOUTS = QOG_CSR + 1, TYPES = QOG_AUTO + 1, SIZES = 8, ALL = -1 };

static const extent sizes[SIZES] = {
    {0, 0, 0, 0},   {1, 1, 1, 1},     {2, 2, 1, 2},       {31, 1, 31, 5},
    {33, 3, 11, 6}, {257, 7, 37, 17}, {1025, 25, 41, 33}, {2311, 37, 63, 47},
};

/* How many views of each example are checked at each size. ALL is every layout, in every type,
 * with and without `round`; fewer take turns through those. Where kernels are compiled, each
 * view costs tenths of a second, so there the examples share the combinations among them. */
typedef const int effort[TARGET_NVRTC + 1][SIZES];

static effort usual = {
    [TARGET_CPU] = {ALL, ALL, ALL, ALL, ALL, 8, 4, 1},
    [TARGET_CUDA] = {1, 1, 0, 0, 1, 2, 4, 2},
};
static effort offloaded = {
    [TARGET_CPU] = {4, 4, 4, 4, 8, 4, 0, 0},
    [TARGET_CUDA] = {1, 1, 1, 2, 2, 2, 0, 0},
};
static effort unpoisoned = {[TARGET_CPU] = {0, 0, 0, 0, 0, 4, 3, 0}};
static effort forced = {
    [TARGET_CPU] = {4, 4, 8, 8, 8, 4, 1, 0},
    [TARGET_CUDA] = {0, 0, 1, 0, 2, 2, 1, 0},
    [TARGET_NVRTC] = {0, 0, 0, 0, 4, 1, 0, 0},
};

static qog_view_options combination(int64_t number) {
    return (qog_view_options){.layout = (qog_layout)(number % LAYOUTS),
                              .dtype = (qog_dtype)(number / LAYOUTS % TYPES),
                              .round = number / LAYOUTS / TYPES % 2,
                              .protect = number % 3 == 1};
}

/* The layout goes round with `turn`, and the type is drawn from those that can be granted. */
static qog_view_options draw_request(example *made, int64_t turn) {
    for (;;) {
        qog_view_options options = combination(draw_between(&made->seed, 0, 1 << 20));
        options.layout = (qog_layout)(turn % LAYOUTS);
        if (oracle_grants(&made->want, &options))
            return options;
    }
}

/* Says what is wrong and goes on, so that one run shows every example that fails. */
static bool check_example(const session *open, size_t kind, int size, int views, int64_t turn) {
    example made = {.seed = (uint64_t)turn};
    example_kinds[kind].make(&made, sizes[size]);
    qog_model *model = NULL;
    qog_status status = qog_model_load(open->server, made.recipe, NULL, &model);
    int count = views == ALL ? LAYOUTS * TYPES * 2 : views;
    for (int view = 0; status == QOG_OK && view < count; view++) {
        qog_view_options options =
            views == ALL ? combination(view) : draw_request(&made, turn + view);
        if (views != ALL || target_takes(view / LAYOUTS) || the_target.kind == TARGET_CPU)
            status = oracle_check(&made.want, model, options);
    }
    if (status != QOG_OK)
        print_error("\"%s\" with %" PRId64 " bits: %s\n", example_kinds[kind].name, made.want.bits,
                    qog_error_message());
    if (model)
        qog_model_close(model);
    example_free(&made);
    assert_int_not_equal(status, QOG_NO_SERVER);
    return status == QOG_OK;
}

static bool suits(const example_kind *kind, int64_t length) {
    return length >= kind->least_length &&
           (length <= kind->most_on_cpu || target_effort() == TARGET_CUDA);
}

static void check_examples(const session *open, effort views, int64_t first_turn) {
    int64_t piece = 0, wrong = 0;
    for (int size = 0; size < SIZES; size++) {
        for (size_t kind = 0; kind < example_kind_count; kind++) {
            int count = views[target_effort()][size];
            if (count != 0 && suits(&example_kinds[kind], sizes[size].length) &&
                target_takes(piece++))
                wrong += !check_example(open, kind, size, count, first_turn + piece);
        }
    }
    assert_true(piece > 0);
    assert_int_equal(wrong, 0);
    if (the_target.kind != TARGET_CPU) {
        print_message("%" PRId64 " kernels compiled\n", session_compiles(open));
        assert_true(session_compiles(open) > 0);
    }
}

static void every_example_is_right(void **state) {
    check_examples(*state, usual, 0);
}

static void every_example_is_right_with_small_steps_offloaded(void **state) {
    check_examples(*state, offloaded, 1000);
}

/* As users run it. Only then does the CPU leave zeros unwritten. */
static void every_example_is_right_without_poison(void **state) {
    check_examples(*state, unpoisoned, 4001);
}

static void every_example_is_right_when_gathered(void **state) {
    check_examples(*state, forced, 2000);
}

static void every_example_is_right_when_scattered(void **state) {
    check_examples(*state, forced, 3002);
}

/* The first two examples are a dense and a sparse matrix whose cells fit every type. */
static void every_layout_is_right_in_every_type(void **state) {
    int size = the_target.kind == TARGET_NVRTC ? 4 : 5;
    assert_true(check_example(*state, 0, size, ALL, 0));
    if (the_target.kind != TARGET_NVRTC)
        assert_true(check_example(*state, 1, size, ALL, 0));
}

/* The third example, at a size at which whole warps lie inside the matrix. Every shard takes the
 * first view, so that the one that runs on OpenCL does. */
static void narrow_cells_keep_their_signs(void **state) {
    static const qog_dtype types[] = {QOG_I8, QOG_I16, QOG_F16};
    const session *open = *state;
    example made = {0};
    example_kinds[2].make(&made, sizes[6]);
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(open->server, made.recipe, NULL, &model));
    for (int k = 0; k < 6; k++)
        if (k == 0 || target_takes(k))
            QOG_ASSERT_OK(
                oracle_check(&made.want, model,
                             (qog_view_options){.layout = k % 2 ? QOG_PACKED : QOG_SYMMETRIC,
                                                .dtype = types[k / 2]}));
    qog_model_close(model);
    example_free(&made);
}

/* Their columns are a tall sliver, for which a GPU has blocks of another shape. */
static void a_few_bits_after_many_are_right(void **state) {
    enum { MANY = 1100, FEW = 41 };
    static const qog_dtype types[] = {QOG_F64, QOG_F32, QOG_I16, QOG_I8};
    const session *open = *state;
    example made = {0};
    example_begin(&made, MANY + FEW,
                  "data a[n]\ndata b[m]\nbinary x[n]\nbinary y[m]\n"
                  "minimize sum(i, k) a[i] * b[k] * x[i] * y[k]\n");
    const double *a = example_table(&made, "a", VECTOR, MANY, -11, 11, 1);
    const double *b = example_table(&made, "b", VECTOR, FEW, -11, 11, 1);
    for (int i = 0; i < MANY; i++)
        for (int k = 0; k < FEW; k++)
            oracle_add(&made.want, i, MANY + k, a[i] * b[k]);
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(open->server, made.recipe, NULL, &model));
    for (int k = 0; k < 12; k++)
        if (k == 0 || target_takes(k))
            QOG_ASSERT_OK(oracle_check(
                &made.want, model,
                (qog_view_options){.layout = (qog_layout)(k % 3), .dtype = types[k / 3]}));
    qog_model_close(model);
    example_free(&made);
}

/* A table that equals its transpose is read along its rows both ways, so that must be found out
 * rightly. In the second half of the turns one element, in the last tile, spoils it. */
static void square_tables_of_every_type_are_read_both_ways(void **state) {
    enum { N = 131, CELLS = N * N, TURNS = 12 };
    static const qog_dtype types[] = {QOG_F64, QOG_F32, QOG_I64, QOG_I32, QOG_I16, QOG_I8};
    const session *open = *state;
    for (int turn = 0; turn < TURNS; turn++) {
        if (!target_takes(turn) && the_target.kind != TARGET_CPU)
            continue;
        example made = {.seed = (uint64_t)turn};
        example_begin(&made, N,
                      "data t[n, n]\nbinary x[n]\nminimize sum(i, j) t[i, j] * x[i] * x[j]\n");
        qog_dtype dtype = types[turn % 6];
        static double t[CELLS];
        for (int i = 0; i < N; i++)
            for (int j = i; j < N; j++)
                t[i * N + j] = t[j * N + i] =
                    (double)draw_between(&made.seed, -99, 99) / (dtype <= QOG_F32 ? 4 : 1);
        t[CELLS - 2] += 2 * turn >= TURNS;
        for (int at = 0; at < CELLS; at++)
            oracle_add(&made.want, at / N, at % N, t[at]);
        QOG_ASSERT_OK(qog_recipe_set_table(made.recipe, "t", 2, (int64_t[]){N, N}, dtype,
                                           example_convert(&made, t, CELLS, dtype)));
        qog_model *model;
        QOG_ASSERT_OK(qog_model_load(open->server, made.recipe, NULL, &model));
        QOG_ASSERT_OK(oracle_check(&made.want, model, (qog_view_options){0}));
        qog_model_close(model);
        example_free(&made);
    }
}

static void small_views_in_the_narrowest_type_need_no_compiling(void **state) {
    const session *open = *state;
    for (size_t kind = 0; kind < example_kind_count; kind++) {
        if (!suits(&example_kinds[kind], sizes[5].length) || !target_takes((int64_t)kind))
            continue;
        example made = {.seed = kind};
        example_kinds[kind].make(&made, sizes[5]);
        qog_model *model;
        QOG_ASSERT_OK(qog_model_load(open->server, made.recipe, NULL, &model));
        for (int layout = 0; layout < LAYOUTS; layout++)
            QOG_ASSERT_OK(oracle_check(&made.want, model,
                                       (qog_view_options){.layout = (qog_layout)layout,
                                                          .dtype = QOG_AUTO,
                                                          .round = true,
                                                          .protect = layout % 2}));
        qog_model_close(model);
        example_free(&made);
    }
    assert_int_equal(session_compiles(open), 0);
}

int main(int count, char **arguments) {
    target_choose(count, arguments);
    const struct CMUnitTest compiled[] = {
        SESSION_TEST(every_layout_is_right_in_every_type, "offload"),
        SESSION_TEST(every_example_is_right_when_gathered, "offload,gather"),
        SESSION_TEST(every_example_is_right_when_scattered, "offload,scatter"),
    };
    const struct CMUnitTest others[] = {
        SESSION_TEST(every_example_is_right, NULL),
        SESSION_TEST(narrow_cells_keep_their_signs, NULL),
        SESSION_TEST(a_few_bits_after_many_are_right, "offload,gather"),
        SESSION_TEST(square_tables_of_every_type_are_read_both_ways, "offload,gather"),
        SESSION_TEST(small_views_in_the_narrowest_type_need_no_compiling, NULL),
        SESSION_TEST(every_example_is_right_with_small_steps_offloaded, "offload"),
    };
    const struct CMUnitTest on_cpu[] = {SESSION_TEST(every_example_is_right_without_poison, "")};
    int failed = cmocka_run_group_tests(compiled, NULL, NULL);
    if (the_target.kind != TARGET_NVRTC)
        failed += cmocka_run_group_tests(others, NULL, NULL);
    if (the_target.kind == TARGET_CPU)
        failed += cmocka_run_group_tests(on_cpu, NULL, NULL);
    return failed;
}
