/* Today's server and libraries, against what each release recorded with record.py. */
#include "../server/saved.h"

#include "line.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>

static const char *release;

static char *read_fixture(const char *name) {
    return (char *)qog_test_read(qog_test_format("%s/%s", release, name), NULL);
}

static void every_symbol_is_still_exported(void **state) {
    (void)state;
    static const char *const libraries[] = {
        "libqog",
        "libqog-solve",
#ifdef QOG_TEST_CLUSTER
        "libqog-cluster",
#endif
    };
    for (size_t k = 0; k < QOG_COUNT(libraries); k++) {
        const char *path = qog_test_format("%s../lib/%s.so.0", qog_test_program(""), libraries[k]);
        void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
        if (!library)
            QOG_TEST_FAIL("%s", dlerror());
        char *names = read_fixture(qog_test_format("%s.txt", libraries[k]));
        QOG_ASSERT_CONTAINS(names, "qog_");
        for (const char *name; (name = strsep(&names, "\n")) && *name;)
            if (!dlsym(library, name))
                QOG_TEST_FAIL("%s no longer exports %s", libraries[k], name);
        dlclose(library);
    }
}

static void assert_objective(const char *name, const char *bits, const char *json) {
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "eval", name, "--bits", bits, "--json").out, json);
}

static void the_state_folder_still_opens(void **state) {
    (void)state;
    state_folder = qog_test_path(strrchr(release, '/') + 1);
    assert_int_equal(
        QOG_RUN("/bin/cp", "-r", qog_test_format("%s/state", release), state_folder).status, 0);
    start_saving_server();
    assert_string_equal(warnings_now(), "");
    assert_int_equal(status_now().models, 3);
    /* Map and rope are worth 9 + 6 + 2, and fill the capacity of 7. All four do not fit. */
    assert_string_equal(best_counts("camp/kit@2"), "17 11 34");
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "best", "camp/kit", "--json").out, "\"stove\"");
    /* Those four are 10 over, at a weight of 50. */
    assert_objective("camp/kit", "1111000", "\"energy\": 4966,");
    assert_objective("sealed", "1111000", "\"energy\": 4966.5,");
    assert_objective("turned", "11", "\"energy\": 1,");
}

/* What differs between runs and machines, or is prose. */
static bool may_differ(const char *field) {
    return strstr(" pid instance timing socket device reason threads bytes_limit bytes_used "
                  "mapped_bytes holders state_dir error warnings form rule density compiles ",
                  qog_test_format(" %s ", field));
}

static size_t item_bytes(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE: return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE: return 8;
    default: return 4;
    }
}

static void assert_message(const ProtobufCMessage *then, const ProtobufCMessage *now);

/* A field that the recording lacks may be a newer one. */
static bool is_kept(const ProtobufCFieldDescriptor *field, const void *then, const void *now) {
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *a = *(void *const *)then, *b = *(void *const *)now;
        if (a && b)
            assert_message(a, b);
        return !a || b;
    }
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        const char *a = *(char *const *)then, *b = *(char *const *)now;
        return !*a || strcmp(a, b) == 0 || strcmp(field->name, "version") == 0;
    }
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *a = then, *b = now;
        return !a->len || (a->len == b->len && memcmp(a->data, b->data, a->len) == 0);
    }
    size_t bytes = item_bytes(field->type);
    return memcmp(then, now, bytes) == 0 ||
           (field->label != PROTOBUF_C_LABEL_REPEATED && memcmp(then, &(int64_t){0}, bytes) == 0);
}

static bool is_list_kept(const ProtobufCFieldDescriptor *field, const char *then, const char *now) {
    size_t count = *(const size_t *)(then + field->quantifier_offset);
    size_t bytes = item_bytes(field->type);
    const char *a = *(char *const *)(then + field->offset),
               *b = *(char *const *)(now + field->offset);
    bool kept = !count || count == *(const size_t *)(now + field->quantifier_offset);
    for (size_t k = 0; k < count && kept; k++)
        kept = is_kept(field, a + k * bytes, b + k * bytes);
    return kept;
}

static void assert_message(const ProtobufCMessage *then, const ProtobufCMessage *now) {
    const ProtobufCMessageDescriptor *type = then->descriptor;
    if (then->n_unknown_fields)
        QOG_TEST_FAIL("%s has lost field %u", type->name, then->unknown_fields[0].tag);
    for (unsigned k = 0; k < type->n_fields; k++) {
        const ProtobufCFieldDescriptor *field = &type->fields[k];
        const char *a = (const char *)then, *b = (const char *)now;
        if (!may_differ(field->name) &&
            !(field->label == PROTOBUF_C_LABEL_REPEATED
                  ? is_list_kept(field, a, b)
                  : is_kept(field, a + field->offset, b + field->offset)))
            QOG_TEST_FAIL("%s.%s is not as it was recorded", type->name, field->name);
    }
}

static void assert_reply(qog_line *line, const uint8_t *frame, size_t size) {
    enum { HEADER_BYTES = 12 };
    qog_line_hear(line);
    Qog__Reply *recorded = qog__reply__unpack(NULL, size - HEADER_BYTES, frame + HEADER_BYTES);
    if (!line->reply || !recorded)
        QOG_TEST_FAIL("a reply is missing, or cannot be read: %s", qog_error_message());
    assert_int_equal(line->reply->status, recorded->status);
    assert_int_equal(line->frame.file_count, frame[6]);
    assert_message(&recorded->base, &line->reply->base);
    qog__reply__free_unpacked(recorded, NULL);
}

/* Each line is a frame in hexadecimal, after ">" for a request or "<" for a reply. */
static void recorded_requests_get_the_recorded_replies(void **state) {
    (void)state;
    daemon_under_test = qog_test_server_start(NULL);
    qog_line line;
    QOG_ASSERT_OK(qog_line_connect(&line, daemon_under_test.socket));
    char *lines = read_fixture("conversation.txt");
    for (const char *text; (text = strsep(&lines, "\n")) && *text;) {
        static uint8_t frame[QOG_FRAME_BYTES];
        size_t size = 0;
        for (const char *pair = text + 2; *pair; pair += 2)
            frame[size++] = (uint8_t)strtol((char[]){pair[0], pair[1], '\0'}, NULL, 16);
        if (*text == '>')
            assert_int_equal(send(line.socket, frame, size, MSG_NOSIGNAL), size);
        else
            assert_reply(&line, frame, size);
    }
    qog_line_close(&line);
    /* The last request stops the server. */
    assert_int_equal(qog_test_wait(&daemon_under_test.process).status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_symbol_is_still_exported),
        BARE_TEST(the_state_folder_still_opens),
        BARE_TEST(recorded_requests_get_the_recorded_replies),
    };
    glob_t releases = {0};
    int failures = glob("tests/integration/compatibility/[0-9]*", 0, NULL, &releases) != 0;
    for (size_t k = 0; k < releases.gl_pathc; k++) {
        release = releases.gl_pathv[k];
        failures += cmocka_run_group_tests_name(release, tests, NULL, NULL);
    }
    globfree(&releases);
    return failures != 0;
}
