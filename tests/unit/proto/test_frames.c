/* Frames and report structs across a real socket. */
#include "support.h"

#include "convert.h"
#include "number.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int ends[2], files_before;
static qog_reader reader;
static qog_incoming arrived;
static qog_response response;

static int open_pair(void **state) {
    (void)state;
    files_before = qog_test_count_files(getpid());
    qog_response_init(&response);
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
}

/* Every test also promises that no descriptor is left open. */
static int close_pair(void **state) {
    (void)state;
    qog_outgoing_free(&response.frame);
    qog_incoming_free(&arrived);
    qog_reader_free(&reader);
    close(ends[0]);
    close(ends[1]);
    return qog_test_count_files(getpid()) != files_before;
}

static qog_status receive(const ProtobufCMessageDescriptor *type) {
    qog_incoming_free(&arrived);
    while (!qog_reader_ready(&reader))
        assert_int_equal(qog_reader_fill(&reader, ends[1], false), 0);
    return qog_reader_next(&reader, type, &arrived);
}

static const Qog__Reply *deliver(void) {
    QOG_ASSERT_OK(qog_outgoing_pack(&response.frame, &response.body.base));
    assert_int_equal(qog_outgoing_send(&response.frame, ends[0]), 0);
    QOG_ASSERT_OK(receive(&qog__reply__descriptor));
    return arrived.body;
}

static void put(const void *bytes, size_t size) {
    assert_int_equal(write(ends[0], bytes, size), size);
}

static void frames_survive_being_split_and_joined(void **state) {
    (void)state;
    qog_outgoing *frame = &response.frame;
    QOG_ASSERT_OK(qog_outgoing_refusal(frame, QOG_LIMIT, "too much"));
    for (size_t k = 0; k + 1 < frame->size; k++) {
        put(frame->bytes + k, 1);
        assert_int_equal(qog_reader_fill(&reader, ends[1], false), 0);
        assert_false(qog_reader_ready(&reader));
    }
    put(frame->bytes + frame->size - 1, 1);
    put(frame->bytes, frame->size);
    for (int k = 0; k < 2; k++) {
        QOG_ASSERT_OK(receive(&qog__reply__descriptor));
        assert_string_equal(((Qog__Reply *)arrived.body)->error, "too much");
    }
    assert_int_equal(qog_reader_fill(&reader, ends[1], false), EAGAIN);
    shutdown(ends[0], SHUT_WR);
    assert_int_equal(qog_reader_fill(&reader, ends[1], false), EPIPE);
}

static void a_long_body_goes_round_the_socket(void **state) {
    (void)state;
    static char text[1 << 20];
    memset(text, 'q', sizeof text - 1);
    response.body.error = text;
    assert_string_equal(deliver()->error, text);
    assert_int_equal(response.frame.size, sizeof(qog_header));
}

static void wrong_headers_are_named(void **state) {
    (void)state;
    static const struct {
        qog_header header;
        qog_status status;
        const char *cause;
    } cases[] = {
        {{"GET ", QOG_PROTOCOL, 0, 0, 0}, QOG_INVALID, "does not speak"},
        {{QOG_MAGIC, 9, 0, 0, 0}, QOG_LIMIT, "client speaks protocol version 9"},
        {{QOG_MAGIC, QOG_PROTOCOL, 0, 0, QOG_FRAME_BYTES + 1}, QOG_INVALID, "over the limit"},
        {{QOG_MAGIC, QOG_PROTOCOL, 1, 0, 0}, QOG_INVALID, "other descriptors"},
    };
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        put(&cases[k].header, sizeof cases[k].header);
        QOG_ASSERT_STATUS(receive(&qog__request__descriptor), cases[k].status);
        QOG_ASSERT_CONTAINS(qog_error_message(), cases[k].cause);
        assert_true(reader.broken);
        qog_reader_free(&reader);
    }
}

static void an_uncounted_descriptor_is_refused_and_closed(void **state) {
    (void)state;
    QOG_ASSERT_OK(qog_outgoing_pack(&response.frame, &response.body.base));
    qog_outgoing_file(&response.frame, open("/dev/null", O_RDONLY), true);
    assert_int_equal(qog_outgoing_send(&response.frame, ends[0]), 0);
    QOG_ASSERT_STATUS(receive(&qog__reply__descriptor), QOG_INVALID);
}

static void a_request_that_swells_when_unpacked_is_refused(void **state) {
    (void)state;
    enum { TABLES = 200000 };
    static Qog__Table empty = QOG__TABLE__INIT, *tables[TABLES];
    for (size_t k = 0; k < TABLES; k++)
        tables[k] = &empty;
    Qog__Recipe recipe = QOG__RECIPE__INIT;
    recipe.n_tables = TABLES;
    recipe.tables = tables;
    Qog__Load load = QOG__LOAD__INIT;
    load.recipe = &recipe;
    Qog__Request request = QOG__REQUEST__INIT;
    request.kind_case = QOG__REQUEST__KIND_LOAD;
    request.load = &load;
    QOG_ASSERT_OK(qog_outgoing_pack(&response.frame, &request.base));
    assert_int_equal(qog_outgoing_send(&response.frame, ends[0]), 0);
    QOG_ASSERT_STATUS(receive(&qog__request__descriptor), QOG_LIMIT);
    assert_false(reader.broken);
}

static void an_array_must_be_sealed_and_inside_its_file(void **state) {
    (void)state;
    int file;
    QOG_ASSERT_OK(qog_sealed_create(&file));
    QOG_ASSERT_OK(qog_sealed_append(file, "12345678abcdefgh", 16));
    Qog__Blob blob = QOG__BLOB__INIT;
    blob.file = qog_outgoing_file(&response.frame, file, true);
    blob.at = blob.size = 8;
    deliver();
    qog_kept kept;
    QOG_ASSERT_STATUS(qog_incoming_keep(&arrived, &blob, 8, 1, &kept), QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(), "sealed");
    QOG_ASSERT_OK(qog_sealed_finish(file));
    QOG_ASSERT_OK(qog_incoming_keep(&arrived, &blob, 8, 1, &kept));
    assert_memory_equal(kept.bytes, "abcdefgh", 8);
    qog_kept_free(&kept);
    QOG_ASSERT_STATUS(qog_incoming_keep(&arrived, &blob, 2, 8, &kept), QOG_INVALID);
    blob.size = 16;
    QOG_ASSERT_STATUS(qog_incoming_keep(&arrived, &blob, 2, 8, &kept), QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(), "outside");
    blob.file = 2;
    QOG_ASSERT_STATUS(qog_incoming_keep(&arrived, &blob, 2, 8, &kept), QOG_INVALID);
}

static void labels_must_be_as_many_as_counted(void **state) {
    (void)state;
    Qog__Blob names = QOG__BLOB__INIT;
    names.data = (ProtobufCBinaryData){5, (uint8_t *)"a\0\0b"};
    Qog__Labels wire = QOG__LABELS__INIT;
    wire.names = &names;
    for (wire.count = -1; wire.count < 8; wire.count++) {
        const qog_labels *labels = qog_incoming_labels(&arrived, &wire);
        assert_int_equal(labels != NULL, wire.count == 3);
        if (labels)
            assert_string_equal(labels->names[2], "b");
        qog_incoming_free(&arrived);
    }
}

static void results_come_back_whole_with_labels_sent_once(void **state) {
    (void)state;
    enum { BITS = 20001, ROWS = 3 };
    static double numbers[BITS];
    static uint8_t solution[BITS];
    qog_labels labels = {3, QOG_LIST("north", "", "south")};
    qog_array array = {"x", 3, {3, 3, 7}, {"n", "n", ""}, {&labels, &labels}};
    qog_values values = {&array, BITS, numbers};
    qog_violation violation = {"fits", 2, {4, -5}, .amount = 0.5};
    qog_result result = {.energy = qog_number_from_whole((qog_wide)1 << 100),
                         .objective = qog_number_from_real(0.1),
                         .violation_count = 9,
                         .violations_listed = 1,
                         .violations = (const qog_violation *[]){&violation},
                         .values_count = 1,
                         .values = (const qog_values *[]){&values},
                         .bits = BITS,
                         .solution = solution};
    qog_write_results(&response, ROWS);
    for (int row = 0; row < ROWS; row++) {
        numbers[BITS - 1] = row;
        solution[BITS - 1] = row & 1;
        qog_write_result(&response, &result);
    }
    assert_int_equal(deliver()->n_labels, 1);
    assert_true(response.frame.size < QOG_FRAME_BYTES);
    qog_result_list list;
    QOG_ASSERT_OK(qog_read_results(&arrived, &list));
    assert_int_equal(list.count, ROWS);
    for (int row = 0; row < ROWS; row++) {
        const qog_result *read = list.results[row];
        assert_string_equal(read->energy.text, "1267650600228229401496703205376");
        assert_true(read->energy.whole && !read->objective.whole && read->objective.value == 0.1);
        assert_true(read->violation_count == 9 && read->violations[0]->index[1] == -5);
        assert_true(read->values[0]->count == BITS && read->values[0]->values[BITS - 1] == row);
        assert_true(read->bits == BITS && read->solution[BITS - 1] == (row & 1));
        assert_string_equal(read->values[0]->array->labels[1]->names[2], "south");
        assert_null(read->values[0]->array->labels[2]);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_pair, close_pair)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(frames_survive_being_split_and_joined),
        TEST(a_long_body_goes_round_the_socket),
        TEST(wrong_headers_are_named),
        TEST(an_uncounted_descriptor_is_refused_and_closed),
        TEST(a_request_that_swells_when_unpacked_is_refused),
        TEST(an_array_must_be_sealed_and_inside_its_file),
        TEST(labels_must_be_as_many_as_counted),
        TEST(results_come_back_whole_with_labels_sent_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
