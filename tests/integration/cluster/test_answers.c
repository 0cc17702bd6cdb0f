/* What libqog-cluster finds, and what it refuses. */
#include "clustering.h"

#include <stdio.h>
#include <string.h>

static char notes[2048];

static void hear(void *context, qog_note_kind kind, const char *message) {
    (void)context, (void)kind;
    snprintf(notes + strlen(notes), sizeof notes - strlen(notes), "%s\n", message);
}

static const qog_listener listener = {sizeof listener, .note = hear};

static qog_status attempt(qog_server *on, const qog_points *points, qog_cluster_options options,
                          qog_cluster_report **report) {
    notes[0] = '\0';
    options.size = sizeof options;
    options.threads = options.threads ? options.threads : 1;
    options.listener = options.listener ? options.listener : &listener;
    return qog_points_cluster(on, points, &options, report);
}

static qog_cluster_report *cluster(qog_server *on, const qog_points *points,
                                   qog_cluster_options options) {
    qog_cluster_report *report;
    QOG_ASSERT_OK(attempt(on, points, options, &report));
    return report;
}

static void refuse(qog_server *on, const qog_points *points, qog_cluster_options options,
                   qog_status status, const char *part) {
    qog_cluster_report *report;
    QOG_ASSERT_STATUS(attempt(on, points, options, &report), status);
    QOG_ASSERT_CONTAINS(qog_error_message(), part);
    assert_null(report);
}

static const qog_cluster_options usual;

/* They last until the next call. */
static qog_points *blobs(blob_shape shape) {
    static qog_points points;
    free((void *)points.values);
    QOG_ASSERT_OK(blobs_make(shape, &points));
    return &points;
}

static double *value_at(qog_points *points, int64_t point, int64_t column) {
    return (double *)points->values + point * points->dimensions + column;
}

/* The tolerance is in sigmas. It frees `b`. */
static void assert_alike(const qog_cluster_report *a, qog_cluster_report *b, double tolerance) {
    double worst = 0;
    assert_int_equal(a->states, b->states);
    assert_memory_equal(a->labels, b->labels, (size_t)a->count * sizeof *a->labels);
    for (int64_t k = 0; k < a->tracks * (a->frames + 1) * a->dimensions; k++) {
        ASSERT_NEAR(b->trajectories[k], a->trajectories[k], tolerance * a->sigma);
        worst = fmax(worst, fabs(b->trajectories[k] - a->trajectories[k]) / a->sigma);
    }
    assert_true(a->tracks > 0);
    print_message("the trajectories differ by %.1e sigma\n", worst);
    qog_cluster_report_free(b);
}

static void separate_blobs_come_out_right_with_no_options(void **unused) {
    (void)unused;
    static const blob_shape shapes[] = {
        {12, 2, 3, 20, 1},   {80, 1, 2, 14, 2},  {300, 2, 3, 10, 3},  {200, 2, 1, 0, 4},
        {240, 2, 24, 14, 5}, {150, 3, 5, 12, 6}, {120, 40, 4, 25, 7}, {3000, 2, 2, 12, 8}};
    for (size_t k = 0; k < QOG_COUNT(shapes); k++) {
        qog_cluster_report *report = cluster(server, blobs(shapes[k]), usual);
        if (!blobs_are_found(shapes[k], report->labels))
            QOG_TEST_FAIL("shape %zu gave %d clusters", k, (int)report->clusters);
        assert_true(report->settled);
        assert_string_equal(notes, "");
        assert_int_equal(report->clusters, shapes[k].blobs);
        assert_int_equal(report->sizes[0], shapes[k].count / shapes[k].blobs);
        ASSERT_NEAR(report->centers[0], 0, 1.5);
        qog_cluster_report_free(report);
    }
}

static void units_offsets_and_constant_columns_change_nothing(void **unused) {
    (void)unused;
    const qog_cluster_options options = {.frames = 5, .tracks = 60};
    qog_points *points = blobs((blob_shape){60, 2, 3, 10, 1});
    qog_cluster_report *plain = cluster(server, points, options);
    QOG_ASSERT_CONTAINS(notes, "still moving after 5 frames");
    double moved[60][3];
    for (int i = 0; i < 60; i++) {
        moved[i][0] = 1e-9 * (*value_at(points, i, 0) + 1e4);
        moved[i][1] = 1e-9 * *value_at(points, i, 1);
        moved[i][2] = 1e9;
    }
    qog_cluster_report *other =
        cluster(server, &(qog_points){sizeof *points, 60, 3, .values = moved[0]}, options);
    ASSERT_NEAR(other->sigma * 1e9, plain->sigma, 1e-9);
    for (int64_t i = 0; i < 60; i++) {
        ASSERT_NEAR(other->ends[3 * i] * 1e9 - 1e4, plain->ends[2 * i], 1e-6);
        ASSERT_NEAR(other->ends[3 * i + 2], 1e9, 0.0);
        ASSERT_NEAR(plain->trajectories[2 * i], *value_at(points, i, 0), 1e-12);
        ASSERT_NEAR(plain->trajectories[2 * (i + 300)], plain->ends[2 * i], 0.0);
    }
    qog_cluster_report_free(plain);
    qog_cluster_report_free(other);
}

static void duplicates_share_a_label_and_an_outlier_has_its_own(void **unused) {
    (void)unused;
    qog_points *points = blobs((blob_shape){90, 2, 3, 12, 1});
    memcpy(value_at(points, 60, 0), points->values, 40 * sizeof(double));
    *value_at(points, 89, 1) = -9999;
    qog_cluster_report *report = cluster(server, points, (qog_cluster_options){.basis = 1000});
    QOG_ASSERT_CONTAINS(notes, "20 of the 90 points are duplicates");
    assert_int_equal(report->basis, 70);
    assert_int_equal(report->clusters, 4);
    assert_int_equal(report->labels[89], 3);
    assert_true(blobs_are_found((blob_shape){89, .blobs = 3}, report->labels));
    qog_cluster_report_free(report);
}

static void a_basis_that_misses_points_is_warned_of_and_leaves_them_in_place(void **unused) {
    (void)unused;
    qog_points *points = blobs((blob_shape){30, 2, 3, 1000, 1});
    qog_cluster_report *report = cluster(server, points, (qog_cluster_options){.basis = 2});
    QOG_ASSERT_CONTAINS(notes, "give a larger basis");
    int unmoved = 0;
    for (int64_t i = 0; i < 30; i++)
        unmoved += fabs(report->ends[2 * i] - *value_at(points, i, 0)) < 1e-9;
    assert_in_range(unmoved, 10, 12);
    qog_cluster_report_free(report);
}

static void a_mass_or_a_step_that_merges_blobs_is_warned_of(void **unused) {
    (void)unused;
    static const struct {
        double mass, step;
        const char *note;
    } cases[] = {{25, 1, "the mass is 100 times 1 / sigma^2"},
                 {0.0025, 1, "give one near 0.25"},
                 {0, 100, "give one under 3\n"},
                 {0.09, 2, "give one under 1.8\n"},
                 {0.5, 2, NULL}};
    qog_points *points = blobs((blob_shape){30, 2, 3, 12, 1});
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        qog_cluster_options options = {
            .sigma = 2, .mass = cases[k].mass, .time_step = cases[k].step};
        qog_cluster_report *report = cluster(server, points, options);
        if (cases[k].note)
            QOG_ASSERT_CONTAINS(notes, cases[k].note);
        else
            assert_true(!*notes && report->clusters == 3);
        qog_cluster_report_free(report);
    }
}

/* All the components together keep distances, and U's rows have length 1. */
static void components_are_right_for_tall_and_wide_tables(void **unused) {
    (void)unused;
    static const blob_shape shapes[] = {{30, 4, 3, 10, 1}, {9, 20, 3, 10, 2}};
    for (size_t s = 0; s < QOG_COUNT(shapes); s++) {
        qog_points *points = blobs(shapes[s]);
        int64_t all = s ? points->count - 1 : points->dimensions;
        qog_cluster_options options = {.components = all, .pca = true, .frames = 1, .tracks = 30};
        qog_cluster_report *whole = cluster(server, points, options);
        options.pca = false;
        qog_cluster_report *unit = cluster(server, points, options);
        for (int64_t i = 1; i < points->count; i++) {
            double before = 0, after = 0, length = 0;
            for (int64_t k = 0; k < points->dimensions; k++)
                before = hypot(before, *value_at(points, i, k) - points->values[k]);
            for (int64_t k = 0; k < all; k++) {
                after = hypot(after, whole->trajectories[i * all + k] - whole->trajectories[k]);
                length = hypot(length, unit->trajectories[i * all + k]);
            }
            ASSERT_NEAR(after, before, 1e-9);
            ASSERT_NEAR(length, 1, 1e-12);
        }
        qog_cluster_report_free(whole);
        qog_cluster_report_free(unit);
    }
}

static void the_cpu_and_the_gpu_agree(void **unused) {
    (void)unused;
    qog_test_need_gpu();
    qog_server *cpu = start_on_cpu("1G");
    static const struct {
        blob_shape shape;
        qog_cluster_options options;
    } cases[] = {{{1500, 2, 4, 8, 1}, {.basis = 1500}},
                 {{9001, 12, 4, 12, 2}, {.basis = 333}},
                 {{700, 9, 3, 10, 3}, {.components = 3, .pca = true}}};
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        qog_cluster_options options = cases[k].options;
        options.frames = 20;
        options.tracks = INT64_MAX;
        options.threads = 4;
        qog_points *points = blobs(cases[k].shape);
        qog_cluster_report *on_gpu = cluster(server, points, options);
        assert_true(on_gpu->device >= 0);
        assert_alike(on_gpu, cluster(cpu, points, options), 1e-6);
        qog_cluster_report_free(on_gpu);
    }
    qog_server_close(cpu);
}

static void work_is_batched_within_the_memory_limit_and_refused_past_it(void **unused) {
    (void)unused;
    qog_server *small = start_on_cpu("4M");
    qog_points *points = blobs((blob_shape){9000, 2, 2, 12, 1});
    qog_cluster_options options = {.basis = 40, .frames = 10, .tracks = 500, .threads = 3};
    qog_cluster_report *batched = cluster(small, points, options);
    assert_in_range(batched->peak_bytes, 1, 4000000);
    assert_alike(batched, cluster(server, points, options), 1e-6);
    qog_cluster_report_free(batched);
    refuse(small, points, (qog_cluster_options){.basis = 9000}, QOG_LIMIT,
           "a basis of 9000 points would take 5.8");
    options.frames = 1000;
    refuse(small, points, options, QOG_LIMIT, "the trajectories would take 8");
    qog_server_close(small);
}

static bool give_up(void *context, const char *path, double done) {
    (void)context, (void)path;
    return done <= 0;
}

static void bad_points_and_options_are_refused_with_the_cause(void **unused) {
    (void)unused;
    qog_points *points = blobs((blob_shape){20, 3, 2, 10, 1});
    const qog_listener impatient = {sizeof impatient, .progress = give_up};
    refuse(server, points, (qog_cluster_options){.listener = &impatient}, QOG_FAILED,
           "interrupted");
    refuse(server, points, (qog_cluster_options){.sigma = NAN}, QOG_INVALID, "sigma cannot be nan");
    refuse(server, points, (qog_cluster_options){.sigma = 1e-12}, QOG_INVALID, "a larger sigma");
    refuse(server, points, (qog_cluster_options){.frames = -1}, QOG_INVALID, "frames cannot be -1");
    refuse(server, points, (qog_cluster_options){.components = 1}, QOG_INVALID, "only a sign");
    refuse(server, points, (qog_cluster_options){.components = 4}, QOG_INVALID, "3 independent");
    for (int i = 0; i < 20; i++)
        *value_at(points, i, 2) = 2 * *value_at(points, i, 1);
    refuse(server, points, (qog_cluster_options){.components = 3}, QOG_INVALID, "2 independent");
    *value_at(points, 7, 1) = NAN;
    refuse(server, points, usual, QOG_INVALID, "point 7 has nan in column 1");
    memset((void *)points->values, 0, 60 * sizeof(double));
    refuse(server, points, usual, QOG_INVALID, "all 20 points are duplicates");
    points->count = 2;
    refuse(server, points, usual, QOG_INVALID, "too few points");
}

/* The files list their classes in runs of 50. A cluster counts for its commonest class, and no two
 * may have the same one. */
static void assert_classes(const char *file, qog_cluster_options options, int least) {
    qog_points *points;
    QOG_ASSERT_OK(qog_points_read(qog_test_data(file), NULL, NULL, &points));
    qog_cluster_report *report = cluster(server, points, options);
    int counts[4][4] = {{0}}, right = 0, taken = 0;
    assert_int_equal(report->clusters, points->count / 50);
    for (int i = 0; i < points->count; i++)
        counts[report->labels[i]][i / 50]++;
    for (int k = 0; k < report->clusters; k++) {
        int best = 0;
        for (int kind = 1; kind < 4; kind++)
            best = counts[k][kind] > counts[k][best] ? kind : best;
        right += taken >> best & 1 ? 0 : counts[k][best];
        taken |= 1 << best;
    }
    print_message("%s: %d of %d are right\n", file, right, (int)points->count);
    assert_in_range(right, least, points->count);
    qog_cluster_report_free(report);
    qog_points_free(points);
}

static void most_crabs_and_irises_are_right(void **unused) {
    (void)unused;
    qog_cluster_options crabs = {.sigma = 0.25, .components = 3};
    qog_cluster_options irises = {.sigma = 0.15, .components = 2};
    for (int round = 0; round < 2; round++) {
        assert_classes("points/crabs.csv", crabs, 175);
        assert_classes("points/iris.csv", irises, 140);
        crabs.time_step = irises.time_step = 0.3;
        crabs.frames = irises.frames = 300;
        crabs.basis = irises.basis = 200;
    }
}

int test_answers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separate_blobs_come_out_right_with_no_options),
        cmocka_unit_test(units_offsets_and_constant_columns_change_nothing),
        cmocka_unit_test(duplicates_share_a_label_and_an_outlier_has_its_own),
        cmocka_unit_test(a_basis_that_misses_points_is_warned_of_and_leaves_them_in_place),
        cmocka_unit_test(a_mass_or_a_step_that_merges_blobs_is_warned_of),
        cmocka_unit_test(components_are_right_for_tall_and_wide_tables),
        cmocka_unit_test(the_cpu_and_the_gpu_agree),
        cmocka_unit_test(work_is_batched_within_the_memory_limit_and_refused_past_it),
        cmocka_unit_test(bad_points_and_options_are_refused_with_the_cause),
        cmocka_unit_test(most_crabs_and_irises_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
