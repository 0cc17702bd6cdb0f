/* Shards put together equal the whole, and cost only what their own rows do. */
#include "example.h"
#include "session.h"
#include "shards.h"

#include <qog/plot.h>

#include <string.h>

enum { LAYOUTS = QOG_CSR + 1 };

/* Under ASan the largest cases would take most of a minute. */
#ifdef __SANITIZE_ADDRESS__
enum { FIRST_SIZE = 1, FIRST_HUGE_LAYOUT = QOG_CSR };
#else
enum { FIRST_SIZE = 0, FIRST_HUGE_LAYOUT = QOG_PACKED };
#endif

#define VIEW(...) ((qog_view_options){.size = sizeof(qog_view_options), __VA_ARGS__})
#define ROWS(first, end) (&(qog_range){first, end})

static qog_model *load(const session *open, const char *source) {
    qog_recipe *recipe;
    qog_model *model;
    QOG_ASSERT_OK(qog_recipe_create(source, "shards.qog", &recipe));
    QOG_ASSERT_OK(qog_model_load(open->server, recipe, NULL, &model));
    qog_recipe_free(recipe);
    return model;
}

static qog_view *acquire(qog_model *model, qog_view_options options) {
    qog_view *view;
    QOG_ASSERT_OK(qog_view_acquire(model, &options, &view));
    return view;
}

static void refuse(qog_model *model, qog_view_options options, qog_status status,
                   const char *words) {
    qog_view *view;
    QOG_ASSERT_STATUS(qog_view_acquire(model, &options, &view), status);
    QOG_ASSERT_CONTAINS(qog_error_message(), words);
}

static void check_whole_and_shards(qog_model *model, qog_view_options options, uint64_t seed,
                                   const char *name) {
    snapshot whole;
    QOG_ASSERT_OK(snapshot_acquire(model, options, &whole));
    if (shards_check(model, options, seed, &whole) != QOG_OK)
        QOG_TEST_FAIL("%s: %s", name, qog_error_message());
    snapshot_free(&whole);
}

static void check_example(const session *open, size_t kind, extent size, uint64_t turn) {
    example made = {.seed = turn};
    example_kinds[kind].make(&made, size);
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(open->server, made.recipe, NULL, &model));
    uint64_t layouts = the_target.kind == TARGET_CPU && size.length < 100 ? LAYOUTS : 1;
    for (uint64_t k = 0; k < layouts; k++) {
        qog_view_options options = {.layout = (qog_layout)((turn + k) % LAYOUTS)};
        do {
            options.dtype = (qog_dtype)draw_between(&made.seed, 0, QOG_AUTO - 1);
            options.round = draw_bits(&made.seed) & 1;
            options.protect = draw_bits(&made.seed) & 1;
        } while (!oracle_grants(&made.want, &options));
        check_whole_and_shards(model, options, made.seed, example_kinds[kind].name);
    }
    qog_model_close(model);
    example_free(&made);
}

/* At the largest size, which is the only one where kernels are compiled, the examples share the
 * layouts among them. */
static void the_shards_of_every_example_equal_the_whole(void **state) {
    static const extent sizes[] = {{131, 7, 19, 11}, {33, 3, 11, 6}, {2, 2, 1, 2}, {1, 1, 1, 1}};
    static uint64_t turn;
    turn += 2;
    for (size_t size = FIRST_SIZE;
         size < (the_target.kind == TARGET_CPU ? QOG_COUNT(sizes) : FIRST_SIZE + 1); size++)
        for (size_t kind = 0; kind < example_kind_count; kind++, turn++)
            if (target_takes((int64_t)turn))
                check_example(*state, kind, sizes[size], turn);
}

/* Each cell has some twenty parts, from both orders of its bits, so any other order shows. */
static void a_shard_adds_up_fractions_in_the_order_of_the_whole(void **state) {
    qog_model *model =
        load(*state, "binary x[12], y[5, 7]\n"
                     "minimize sum(e in 0..1499) sin(e) * x[e * e % 13 % 12] * x[e * 5 // 7 % 12]\n"
                     "  + sum(i, j, k in 0..4, l in 0..6, t in 0..2) sin(i + 3*j + k*l + t) * "
                     "y[i, j] * y[(k + t) % 5, l]\n");
    for (qog_layout layout = QOG_PACKED; layout <= QOG_CSR; layout++)
        if (target_takes(layout))
            check_whole_and_shards(model, VIEW(.layout = layout), layout, "fractions");
    qog_model_close(model);
}

/* Cell (1, 2) overflows in the first model, and cell (1, 1) in the second. */
static void a_sum_that_overflows_is_refused_by_its_shards_even_with_round(void **state) {
    static const char *const sources[] = {
        "binary x[4]\nminimize sum(k in 0..5) 2^60 * x[1 + k % 2] * x[2 - k % 2]\n",
        "binary x[4]\nminimize sum(k in 0..19) (2^60 + k) * x[1 + k * k % 2]\n"};
    for (size_t k = 0; k < QOG_COUNT(sources); k++) {
        qog_model *model = load(*state, sources[k]);
        for (qog_layout layout = QOG_PACKED; layout <= QOG_CSR; layout++) {
            qog_view_options options = VIEW(.layout = layout, .round = true);
            qog_view_release(acquire(model, options));
            options.rows = ROWS(3, 4);
            qog_view_release(acquire(model, options));
            options.rows = ROWS(1, 2);
            refuse(model, options, QOG_LIMIT, "only a whole view");
        }
        qog_model_close(model);
    }
}

static void check_every_row(const session *open, const char *source, qog_view_options options) {
    qog_model *model = load(open, source);
    snapshot whole;
    QOG_ASSERT_OK(snapshot_acquire(model, options, &whole));
    for (int64_t row = 0; row < whole.geometry.bits; row++) {
        options.rows = ROWS(row, row + 1);
        QOG_ASSERT_OK(shard_check(model, options, *options.rows, &whole));
    }
    snapshot_free(&whole);
    qog_model_close(model);
}

/* The whole computes these in f64, though integers would do for some rows alone. */
static void a_shard_rounds_each_step_as_the_whole_does(void **state) {
    check_every_row(*state,
                    "binary x[41]\nminimize sum(i in 0..39) "
                    "((3001 + 90 * i)^5 + (4001 - 30 * i)^5) / 3 * x[i] * x[i + 1]\n",
                    VIEW());
    check_every_row(*state,
                    "binary x[100]\nminimize sum(i) (2^53 + 1 + 2 * i) * x[i] + "
                    "sum(k in 0..1) (k + 1) / 4 * x[k * k * 7]\n",
                    VIEW(.dtype = QOG_I64, .round = true));
}

static void a_shard_of_a_table_rounds_each_step_as_the_whole_does(void **state) {
    enum { LENGTH = 9000, PART = 4500 };
    static double whole[LENGTH], part[PART];
    qog_model *model =
        load(*state, "let t[i in 0..8999] = (i^5 + (i + 7)^5) / 3\nbinary x\nminimize x\n");
    qog_view_options options = VIEW(.layout = QOG_TABLE, .table = "t");
    qog_view *view = acquire(model, options);
    QOG_ASSERT_OK(qog_view_read(view, 0, sizeof whole, whole));
    qog_view_release(view);
    for (int64_t first = 0; first < LENGTH; first += PART) {
        options.rows = ROWS(first, first + PART);
        view = acquire(model, options);
        QOG_ASSERT_OK(qog_view_read(view, 0, sizeof part, part));
        qog_view_release(view);
        assert_memory_equal(part, whole + first, sizeof part);
    }
    qog_model_close(model);
}

/* Cell (20, 70) is 301. In cell (30, 60) a listed part brings a gathered one back into range. */
static void a_narrow_type_is_refused_by_the_shards_that_hold_the_cell(void **state) {
    qog_model *model = load(*state, "binary x[100]\n"
                                    "minimize sum(i, j where i < j) (1 + 300 * (i + j == 90 and "
                                    "(i == 20 or i == 30))) * x[i] * x[j]\n"
                                    "  - 300 * x[30] * x[60] + 200 * x[95]\n");
    for (qog_layout layout = QOG_PACKED; layout <= QOG_CSR; layout++) {
        qog_view_options options = VIEW(.layout = layout, .dtype = QOG_I8, .rows = ROWS(21, 70));
        qog_view_release(acquire(model, options));
        options.rows = ROWS(15, 25);
        refuse(model, options, QOG_LIMIT, "cell (20, 70),");
        QOG_ASSERT_CONTAINS(qog_error_message(), "is 301");
        assert_false(qog_test_contains(qog_error_message(), "auto"));
        options.rows = ROWS(65, 100);
        refuse(model, options, QOG_LIMIT,
               layout >= QOG_SYMMETRIC ? "cell (20, 70)," : "cell (95, 95),");
    }
    qog_model_close(model);
}

static const char small[] = "binary x[10]\nlet t[i in 0..5, j in 0..2] = 40 * i + j\n"
                            "minimize sum(i, j) (i + 1) * x[i] * x[j]\n";

static void bad_ranges_are_refused_with_the_remedy(void **state) {
    qog_model *model = load(*state, small);
    refuse(model, VIEW(.rows = ROWS(-1, 3)), QOG_INVALID, "no rows -1:3;");
    refuse(model, VIEW(.rows = ROWS(4, 3)), QOG_INVALID, "no rows 4:3;");
    refuse(model, VIEW(.rows = ROWS(0, 11)), QOG_INVALID, "TO <= 10");
    refuse(model, VIEW(.rows = ROWS(INT64_MIN, INT64_MAX)), QOG_INVALID, "TO <= 10");
    refuse(model, VIEW(.shard = 4, .shards = 4), QOG_INVALID, "count from 0 to 3");
    refuse(model, VIEW(.shard = 1), QOG_INVALID, "cannot have 0 shards");
    refuse(model, VIEW(.rows = ROWS(0, 5), .shards = 2), QOG_INVALID, "give only one");
    refuse(model, VIEW(.dtype = QOG_AUTO, .rows = ROWS(0, 5)), QOG_INVALID, "name a type");
    refuse(model, VIEW(.layout = QOG_TABLE, .table = "t", .rows = ROWS(0, 7)), QOG_INVALID,
           "TO <= 6");
    refuse(model, VIEW(.layout = QOG_TABLE, .table = "u", .shards = 2), QOG_INVALID, "it has t");
    qog_model_close(model);
}

static uint64_t id_of(qog_model *model, qog_view_options options) {
    qog_view *view = acquire(model, options);
    uint64_t id = qog_view_describe(view)->id;
    qog_view_release(view);
    return id;
}

static void a_shard_is_never_taken_for_the_whole_or_for_another(void **state) {
    qog_model *model = load(*state, small);
    uint64_t first = id_of(model, VIEW(.layout = QOG_UPPER, .dtype = QOG_I8, .rows = ROWS(0, 5)));
    assert_int_equal(id_of(model, VIEW(.layout = QOG_UPPER, .dtype = QOG_I8, .shards = 2)), first);
    assert_int_not_equal(
        id_of(model, VIEW(.layout = QOG_UPPER, .dtype = QOG_I8, .rows = ROWS(0, 4))), first);
    qog_overview *overview;
    QOG_ASSERT_OK(qog_model_overview(model, NULL, &overview));
    assert_int_equal(overview->nonzeros, 55);
    qog_free(overview);
    uint64_t whole = id_of(model, VIEW(.layout = QOG_UPPER, .dtype = QOG_AUTO));
    assert_int_not_equal(whole, first);
    assert_int_equal(id_of(model, VIEW(.layout = QOG_UPPER, .dtype = QOG_I8, .rows = ROWS(0, 10))),
                     whole);
    assert_int_equal(id_of(model, VIEW(.layout = QOG_UPPER, .dtype = QOG_AUTO, .shards = 1)),
                     whole);
    assert_int_not_equal(id_of(model, VIEW(.rows = ROWS(0, 0))), id_of(model, VIEW()));
    qog_model_close(model);
}

static void a_table_is_cut_along_its_first_axis(void **state) {
    qog_model *model = load(*state, small);
    qog_view_options options =
        VIEW(.layout = QOG_TABLE, .dtype = QOG_I8, .table = "t", .rows = ROWS(2, 4));
    qog_view *view = acquire(model, options);
    const qog_geometry *g = qog_view_describe(view)->geometry;
    assert_true(g->is_shard && g->shape[0] == 2 && g->shape[1] == 3 && g->bytes == 6);
    int8_t values[6];
    QOG_ASSERT_OK(qog_view_read(view, 0, sizeof values, values));
    assert_memory_equal(values, ((int8_t[]){80, 81, 82, 120, 121, 122}), sizeof values);
    qog_view_release(view);
    options.rows = ROWS(5, 6);
    refuse(model, options, QOG_LIMIT, "element 15 of table 't' is 200");
    qog_model_close(model);
}

static void packed_shards_have_nearly_equal_bytes(void **state) {
    (void)state;
    static const int64_t sizes[] = {0, 1, 5, 1000, INT32_MAX};
    enum { SHARDS = 7 };
    for (size_t k = 0; k < QOG_COUNT(sizes); k++) {
        int64_t n = sizes[k];
        qog_range rows = {0};
        for (int64_t shard = 0, end = 0; shard < SHARDS; shard++, end = rows.end) {
            QOG_ASSERT_OK(qog_shard_rows(QOG_PACKED, n, shard, SHARDS, &rows));
            int64_t cells = triangle_size(n - rows.first) - triangle_size(n - rows.end);
            assert_int_equal(rows.first, end);
            assert_true(llabs(cells - triangle_size(n) / SHARDS) <= n);
        }
        assert_int_equal(rows.end, n);
    }
}

/* The weights are automatic, and no server hears of another. */
static void separate_servers_each_build_one_shard(void **state) {
    enum { SERVERS = 3 };
    static const char source[] =
        "binary x[9, 9]\n"
        "minimize sum(i, j, k, l) cos(i * k) * abs(j - l) * x[i, j] * x[k, l]\n"
        "for(i) sum(j) x[i, j] == 1\nfor(j) sum(i) x[i, j] == 1\n"
        "sum(i, j) i * j * x[i, j] <= 150\n";
    snapshot wholes[LAYOUTS];
    qog_model *model = load(*state, source);
    for (int layout = 0; layout < LAYOUTS; layout++)
        QOG_ASSERT_OK(snapshot_acquire(model, VIEW(.layout = (qog_layout)layout), &wholes[layout]));
    qog_model_close(model);
    for (int shard = 0; shard < SERVERS; shard++) {
        session own = session_open(shard ? TARGET_CPU : the_target.kind, NULL);
        model = load(&own, source);
        for (int layout = 0; layout < LAYOUTS; layout++) {
            qog_range rows;
            QOG_ASSERT_OK(
                qog_shard_rows((qog_layout)layout, qog_model_bits(model), shard, SERVERS, &rows));
            QOG_ASSERT_OK(
                shard_check(model, VIEW(.shard = shard, .shards = SERVERS), rows, &wholes[layout]));
        }
        qog_model_close(model);
        session_close(&own);
    }
    for (int layout = 0; layout < LAYOUTS; layout++)
        snapshot_free(&wholes[layout]);
}

/* A million bits: half a terabyte when packed in i8, and three billion non-zeros. */
enum { SIDE = 1000, BITS = SIDE * SIDE, FIRST = 699999, END = 700002 };

static qog_model *load_huge(const session *open) {
    int64_t places[SIDE][2];
    double ones[SIDE];
    for (int64_t r = 0; r < SIDE; r++) {
        places[r][0] = r;
        places[r][1] = (r + 7) % SIDE;
        ones[r] = 1;
    }
    qog_recipe *recipe;
    qog_model *model;
    QOG_ASSERT_OK(qog_recipe_create(
        "data f[n, n]\nbinary x[n, n]\n"
        "minimize sum(r, j, k where j < k) (1 + (r + j + k) % 5) * x[r, j] * x[r, k]\n"
        "  + sum(r, s, j) ((r + 2 * s + j) % 3) * x[r, j] * x[s, j]\n"
        "  + sum(r, s, j, k) f[r, s] * ((j + 3 * k) % 4) * x[r, j] * x[s, k]\n",
        "huge.qog", &recipe));
    QOG_ASSERT_OK(qog_recipe_set_sparse(recipe, "f", 2, (int64_t[]){SIDE, SIDE}, SIDE, places[0],
                                        QOG_F64, ones));
    QOG_ASSERT_OK(qog_model_load(open->server, recipe, NULL, &model));
    qog_recipe_free(recipe);
    return model;
}

static int huge_part(int a, int b) {
    int r = a / SIDE, j = a % SIDE, s = b / SIDE, k = b % SIDE;
    return (r == s && j < k ? 1 + (r + j + k) % 5 : 0) + (j == k ? (r + 2 * s + j) % 3 : 0) +
           (s == (r + 7) % SIDE ? (j + 3 * k) % 4 : 0);
}

static void check_huge(const qog_view *view) {
    const qog_geometry *g = qog_view_describe(view)->geometry;
    int8_t *bytes = allocate(g->bytes, 1);
    QOG_ASSERT_OK(qog_view_read(view, 0, (size_t)g->bytes, bytes));
    bool has_h = g->h_at >= 0, sparse = g->layout == QOG_CSR;
    int64_t place = 0;
    for (int i = FIRST; i < END; i++) {
        place = g->rank == 2 ? (i - FIRST) * g->strides[0] : place;
        assert_true(!has_h || ((double *)(bytes + g->h_at))[i - FIRST] == huge_part(i, i));
        assert_true(!sparse || ((int64_t *)(bytes + g->row_start_at))[i - FIRST] == place);
        for (int j = g->layout == QOG_PACKED ? i : 0; j < BITS; j++) {
            int cell = i == j            ? (has_h ? 0 : huge_part(i, i))
                       : j < i && !has_h ? 0
                                         : huge_part(i, j) + huge_part(j, i);
            if (sparse && !cell)
                continue;
            if (bytes[place] != cell || (sparse && ((int32_t *)(bytes + g->column_at))[place] != j))
                QOG_TEST_FAIL("%s cell (%d, %d) is not %d", qog_layout_name(g->layout), i, j, cell);
            place++;
        }
    }
    assert_true(g->rank == 2 || place == g->shape[0]);
    free(bytes);
}

static void a_shard_of_a_matrix_far_past_the_limits_is_built(void **state) {
    qog_test_server_options wanted = {.backend = target_backend(the_target.kind),
                                      .debug = *state,
                                      .flags =
                                          QOG_LIST("--memory-limit", "64M", "--work-limit", "0.3")};
    session open = {.daemon = qog_test_server_start(&wanted)};
    QOG_ASSERT_OK(qog_server_connect(NULL, &open.server));
    qog_model *model = load_huge(&open);
    refuse(model, VIEW(.dtype = QOG_I8), QOG_LIMIT, "limit");
    for (qog_layout layout = (qog_layout)FIRST_HUGE_LAYOUT; layout <= QOG_CSR; layout++) {
        qog_view *view =
            acquire(model, VIEW(.layout = layout, .dtype = QOG_I8, .rows = ROWS(FIRST, END)));
        check_huge(view);
        qog_view_release(view);
    }
    qog_model_close(model);
    session_close(&open);
}

int main(int count, char **arguments) {
    target_choose(count, arguments);
    const struct CMUnitTest shared[] = {
        SESSION_TEST(the_shards_of_every_example_equal_the_whole, "gather"),
        SESSION_TEST(the_shards_of_every_example_equal_the_whole, NULL),
        SESSION_TEST(a_shard_adds_up_fractions_in_the_order_of_the_whole, "scatter"),
        SESSION_TEST(the_shards_of_every_example_equal_the_whole, "offload,scatter"),
    };
    const struct CMUnitTest singles[] = {
        SESSION_TEST(a_narrow_type_is_refused_by_the_shards_that_hold_the_cell, NULL),
        SESSION_TEST(a_sum_that_overflows_is_refused_by_its_shards_even_with_round, "scatter"),
        SESSION_TEST(a_shard_rounds_each_step_as_the_whole_does, NULL),
        SESSION_TEST(a_shard_of_a_table_rounds_each_step_as_the_whole_does, NULL),
        SESSION_TEST(bad_ranges_are_refused_with_the_remedy, NULL),
        SESSION_TEST(a_shard_is_never_taken_for_the_whole_or_for_another, NULL),
        SESSION_TEST(a_table_is_cut_along_its_first_axis, NULL),
        cmocka_unit_test(packed_shards_have_nearly_equal_bytes),
        SESSION_TEST(separate_servers_each_build_one_shard, NULL),
        cmocka_unit_test_prestate(a_shard_of_a_matrix_far_past_the_limits_is_built, "poison"),
        cmocka_unit_test_prestate(a_shard_of_a_matrix_far_past_the_limits_is_built,
                                  "poison,scatter"),
    };
    int failed = 0;
    for (size_t k = 0; k < QOG_COUNT(singles); k++)
        if (target_takes((int64_t)k))
            failed += cmocka_run_group_tests(((const struct CMUnitTest[]){singles[k]}), NULL, NULL);
    return failed + cmocka_run_group_tests(shared, NULL, NULL);
}
