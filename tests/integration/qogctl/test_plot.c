/* qogctl plot, judged by decoding its pictures. */
#include "ctl.h"

#include <png.h>
#include <string.h>

typedef struct picture {
    int width, height;
    uint8_t *pixels;
    int left, top, edge; /* the matrix's square */
} picture;

static const uint8_t *pixel(const picture *p, int x, int y) {
    return p->pixels + 3 * ((size_t)y * (size_t)p->width + (size_t)x);
}

/* 1 for orange, -1 for blue, and 0 for white and greys. */
static int hue(const uint8_t *rgb) {
    return rgb[0] > rgb[2] + 40 ? 1 : rgb[2] > rgb[0] + 40 ? -1 : 0;
}

static int brightness(const uint8_t *rgb) {
    return rgb[0] + rgb[1] + rgb[2];
}

/* The first long upright line is the frame, which stands three pixels off the matrix. */
static void find_frame(picture *p) {
    for (int x = 0; x < p->width; x++) {
        for (int y = 0, run = 0; y < p->height; y++) {
            if (brightness(pixel(p, x, y)) < 400) {
                run++;
            } else if (run < 50) {
                run = 0;
            } else {
                *p = (picture){p->width, p->height, p->pixels, x + 3, y - run + 3, run - 6};
                return;
            }
        }
    }
    QOG_TEST_FAIL("the picture has no frame");
}

static picture plot(const char *source, const char *pixels) {
    const char *path = qog_test_path("m.png");
    CTL("load", qog_test_write("m.qog", source));
    CTL("plot", "m", "-o", path, "--pixels", pixels);
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, path));
    image.format = PNG_FORMAT_RGB;
    picture p = {.width = (int)image.width,
                 .height = (int)image.height,
                 .pixels = calloc((size_t)image.width * image.height, 3)};
    if (!p.pixels || !png_image_finish_read(&image, NULL, p.pixels, 0, NULL))
        QOG_TEST_FAIL("cannot decode the picture: %s", image.message);
    find_frame(&p);
    return p;
}

/* Near the cell's corner, clear of its value. */
static const uint8_t *cell(const picture *p, int bits, int i, int j) {
    return pixel(p, p->left + j * p->edge / bits + 1, p->top + i * p->edge / bits + 1);
}

static bool has_writing(const picture *p, int bits, int i, int j) {
    int size = p->edge / bits;
    for (int x = 1; x < size - 2; x++)
        if (memcmp(pixel(p, p->left + j * size + x, p->top + i * size + size / 2),
                   cell(p, bits, i, j), 3) != 0)
            return true;
    return false;
}

static void each_small_cell_has_its_sign_and_its_value(void **state) {
    (void)state;
    picture p = plot("binary x[10]\nminimize sum(i, j where i <= j) ((i + 2 * j) % 7 - 3) * x[i] * "
                     "x[j]\n",
                     "500");
    assert_int_equal(p.edge, 500);
    for (int i = 0; i < 10; i++) {
        for (int j = 0; j < 10; j++) {
            int value = i <= j ? (i + 2 * j) % 7 - 3 : 0;
            assert_int_equal(hue(cell(&p, 10, i, j)), (value > 0) - (value < 0));
            assert_int_equal(has_writing(&p, 10, i, j), value != 0);
        }
    }
    free(p.pixels);
}

static void a_huge_penalty_leaves_shades_for_the_objective(void **state) {
    (void)state;
    picture p = plot("binary x[4]\nminimize x[0] + 3 * x[1] + 9 * x[2] + 1e15 * x[3]\n", "200");
    for (int i = 1; i < 4; i++)
        assert_true(brightness(cell(&p, 4, i, i)) + 50 < brightness(cell(&p, 4, i - 1, i - 1)));
    free(p.pixels);
}

static void a_lone_cell_shows_even_beside_a_larger_one_of_the_other_sign(void **state) {
    (void)state;
    picture p = plot(
        "binary x[100000]\nminimize 1000 * x[30000] * x[70000] - x[30001] * x[70001]\n", "200");
    int counts[3] = {0};
    for (int y = 0; y < p.edge; y++) {
        for (int x = 0; x < p.edge; x++) {
            int sign = hue(pixel(&p, p.left + x, p.top + y));
            counts[sign + 1]++;
            assert_true(sign == 0 || (x / 2 == 70 && y / 2 == 30));
        }
    }
    assert_true(counts[0] == 2 && counts[2] == 2);
    free(p.pixels);
}

static void a_line_divides_variables(void **state) {
    (void)state;
    picture p = plot("binary x[3]\nbinary y[7]\nminimize x[0] + y[0]\n", "200");
    for (int bit = 1; bit < 10; bit++)
        assert_int_equal(brightness(pixel(&p, p.left + bit * 20 - 1, p.top + 5)) < 400, bit == 3);
    free(p.pixels);
}

static void odd_models_are_drawn_too(void **state) {
    (void)state;
    static const char *const sources[] = {
        "binary x\nminimize 0 * x\n",
        "binary x[3]\nminimize 1e-320 * x[0] - 1.7e308 * x[1] + 1.7e308 * x[2]\n",
        "binary x[3]\nminimize 5e-324 * x[0]\n",
        "binary a_name_that_goes_on_for_far_longer_than_any_margin[2, 2, 2, 2, 2, 2, 2, 2]\n"
        "binary y\nminimize y\n"};
    for (size_t k = 0; k < sizeof sources / sizeof *sources; k++) {
        picture p = plot(sources[k], "64");
        assert_in_range(p.edge, 50, 64);
        free(p.pixels);
    }
}

static bool same_picture(const char *name, const char *other) {
    const char *names[] = {name, other};
    qog_test_output pictures[2];
    for (int k = 0; k < 2; k++) {
        CTL("load", qog_test_write("m.qog", "binary x\nminimize x\n"), "--name", names[k]);
        pictures[k] = CTL("plot", names[k], "-o", "-");
        CTL("drop", names[k]);
    }
    return pictures[0].out_size == pictures[1].out_size &&
           memcmp(pictures[0].out, pictures[1].out, pictures[0].out_size) == 0;
}

static void the_title_spells_what_the_font_lacks(void **state) {
    (void)state;
    assert_true(same_picture("caf\xc3\xa9%s", "caf\\u00e9%s"));
    assert_false(same_picture("caf\xc3\xa9", "caf\xc3\xa8"));
}

static void a_refusal_leaves_the_old_file(void **state) {
    (void)state;
    const char *path = qog_test_write("old.png", "old");
    CTL("load", qog_test_write("m.qog", "binary x[2]\nminimize x[0]\n"));
    CTL_REFUSED(2, "-o FILE.png", "plot", "m");
    CTL_REFUSED(2, "64 to 4096", "plot", "m", "-o", path, "--pixels", "5");
    CTL_REFUSED(2, ".png", "plot", "m", "-o", qog_test_path("m.svg"));
    CTL_REFUSED(2, "cannot write", "plot", "m", "-o", qog_test_path("missing/m.png"));
    CTL_REFUSED(4, "other", "plot", "other", "-o", path);
    assert_string_equal(qog_test_read(path, NULL), "old");

    size_t size;
    CTL("plot", "m", "-o", path);
    const char *written = qog_test_read(path, &size);
    qog_test_output piped = CTL("plot", "m", "-o", "-");
    assert_int_equal(piped.out_size, size);
    assert_memory_equal(piped.out, written, size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(each_small_cell_has_its_sign_and_its_value),
        QOG_WITH_SERVER(a_huge_penalty_leaves_shades_for_the_objective),
        QOG_WITH_SERVER(a_lone_cell_shows_even_beside_a_larger_one_of_the_other_sign),
        QOG_WITH_SERVER(a_line_divides_variables),
        QOG_WITH_SERVER(odd_models_are_drawn_too),
        QOG_WITH_SERVER(the_title_spells_what_the_font_lacks),
        QOG_WITH_SERVER(a_refusal_leaves_the_old_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
