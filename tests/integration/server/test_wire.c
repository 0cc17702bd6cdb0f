/* The server as a client of another release, or one with a bug, meets it. */
#include "fixture.h"

#include "line.h"

static qog_line line;

static const Qog__Reply *expect(qog_status status, const char *cause) {
    QOG_ASSERT_STATUS(qog_line_hear(&line), status);
    if (!line.reply)
        QOG_TEST_FAIL("the server hung up");
    QOG_ASSERT_CONTAINS(line.reply->error, cause);
    return line.reply;
}

static void dial(void) {
    QOG_ASSERT_OK(qog_line_connect(&line, daemon_under_test.socket));
    assert_int_equal(expect(QOG_OK, "")->greeting->pid, daemon_under_test.process.pid);
}

static bool say(uint16_t protocol, const char *body, uint32_t size, int flags) {
    struct {
        qog_header header;
        char body[20];
    } sent = {{QOG_MAGIC, protocol, 0, 0, size}, ""};
    memcpy(sent.body, body, size);
    return send(line.socket, &sent, sizeof sent.header + size, flags | MSG_NOSIGNAL) > 0;
}

/* Bodies are written out, so that a change to a field's number fails here. */
#define SAY(body) assert_true(say(QOG_PROTOCOL, body, sizeof(body) - 1, 0))
#define STATUS "\x0a\x00"

static void another_version_gets_a_reply_that_says_so(void **state) {
    (void)state;
    dial();
    assert_true(say(QOG_PROTOCOL + 1, STATUS, 2, 0));
    expect(QOG_LIMIT, "the client speaks protocol version 2 and the server version 1");
    QOG_ASSERT_STATUS(qog_line_hear(&line), QOG_NO_SERVER);
    qog_line_close(&line);
    assert_int_equal(status_now().models, 0);
}

static void wrong_requests_are_answered_in_order(void **state) {
    (void)state;
    qog_model_close(load_pattern("p", 3, 1));
    dial();
    SAY("\xff\xff");
    SAY("\xa2\x06\x00");             /* a kind from the future */
    SAY("\x2a\x02\x08\x01");         /* release 1 */
    SAY("\x22\x03\x0a\x01p");        /* open p */
    SAY("\x62\x02\x08\x01");         /* acquire from pin 1 */
    SAY("\x72\x02\x08\x02");         /* seal lease 2 */
    SAY("\x62\x02\x08\x02");         /* acquire from lease 2 */
    SAY("\x52\x04\x08\x01\x10\x01"); /* evaluate one row, with no samples */
    SAY("\x2a\x02\x08\x02");         /* release 2 */
    SAY("\x2a\x02\x08\x02");
    SAY(STATUS);
    expect(QOG_INVALID, "cannot be read");
    expect(QOG_LIMIT, "does not know");
    expect(QOG_NOT_FOUND, "no pin or lease 1");
    assert_int_equal(expect(QOG_OK, "")->pin->id, 1);
    assert_int_equal(expect(QOG_OK, "")->token->lease, 2);
    expect(QOG_INVALID, "other than a draft");
    expect(QOG_INVALID, "in place of a pin");
    expect(QOG_INVALID, "wrong size");
    expect(QOG_OK, "");
    expect(QOG_NOT_FOUND, "no pin or lease 2");
    assert_int_equal(expect(QOG_OK, "")->server->leases, 0);
    qog_line_close(&line);
}

static void a_client_that_does_not_read_holds_up_only_itself(void **state) {
    (void)state;
    dial();
    int sent = 0;
    for (int refusals = 0; refusals < 50;) {
        bool taken = say(QOG_PROTOCOL, STATUS, 2, MSG_DONTWAIT);
        sent += taken;
        refusals = taken ? 0 : refusals + 1;
        if (!taken)
            assert_int_equal(status_now().models, 0);
        assert_true(sent < 1000000);
    }
    while (sent--)
        assert_non_null(expect(QOG_OK, "")->server);
    qog_line_close(&line);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(another_version_gets_a_reply_that_says_so),
        TEST(wrong_requests_are_answered_in_order),
        TEST(a_client_that_does_not_read_holds_up_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
