/* Which back end a conformance program runs on, and its connections to private servers. */
#include "session.h"

#include <stdio.h>
#include <string.h>

target the_target = {.shards = 1};

static bool has_toolkit(void) {
#ifdef QOG_HAVE_CUDA
    return true;
#else
    print_message("skipped: it needs NVRTC, and this build has no CUDA\n");
    return false;
#endif
}

void target_choose(int count, char **arguments) {
    static const char *const names[] = {"cpu", "cuda", "nvrtc", "opencl"};
    size_t kind = 0;
    while (count > 1 && kind < QOG_COUNT(names) && strcmp(arguments[1], names[kind]) != 0)
        kind++;
    the_target.kind = (target_kind)kind;
    if (count == 4) {
        the_target.shard = (int)strtol(arguments[2], NULL, 10) - 1;
        the_target.shards = (int)strtol(arguments[3], NULL, 10);
    }
    if (kind == QOG_COUNT(names) || count == 3 || count > 4 || the_target.shard < 0 ||
        the_target.shard >= the_target.shards) {
        fprintf(stderr, "Usage: %s [cpu|cuda|nvrtc|opencl [SHARD SHARDS]], with SHARD from 1\n",
                arguments[0]);
        exit(QOG_INVALID);
    }
    if ((kind == TARGET_CUDA && !qog_test_has_gpu()) || (kind == TARGET_NVRTC && !has_toolkit()) ||
        (kind == TARGET_OPENCL && !qog_test_has_opencl()))
        exit(QOG_TEST_SKIPPED);
}

target_kind target_effort(void) {
    return the_target.kind == TARGET_OPENCL ? TARGET_CUDA : the_target.kind;
}

const char *target_backend(target_kind kind) {
    return kind == TARGET_CUDA ? "cuda" : kind == TARGET_OPENCL ? "opencl" : "cpu";
}

bool target_takes(int64_t piece) {
    return piece % the_target.shards == the_target.shard;
}

session session_open(target_kind kind, const char *switches) {
    qog_test_server_options wanted = {.backend = target_backend(kind), .debug = ""};
    if (!switches || *switches)
        wanted.debug = qog_test_format("poison%s%s%s", kind == TARGET_NVRTC ? ",compile" : "",
                                       switches ? "," : "", switches ? switches : "");
    session open = {.daemon = qog_test_server_start(&wanted)};
    qog_connect_options options = {.size = sizeof options, .socket = open.daemon.socket};
    QOG_ASSERT_OK(qog_server_connect(&options, &open.server));
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(open.server, &info));
    assert_string_equal(info->backend, wanted.backend);
    qog_free(info);
    return open;
}

void session_close(session *open) {
    qog_server_close(open->server);
    open->server = NULL;
    qog_test_server_stop(&open->daemon);
}

int64_t session_compiles(const session *open) {
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(open->server, &info));
    int64_t compiles = info->compiles;
    qog_free(info);
    return compiles;
}

int session_setup(void **state) {
    session open = session_open(the_target.kind, *state);
    *state = memcpy(allocate(1, sizeof open), &open, sizeof open);
    return 0;
}

int session_teardown(void **state) {
    session open = *(session *)*state;
    free(*state);
    session_close(&open);
    return 0;
}

/* SplitMix64. */
uint64_t draw_bits(uint64_t *seed) {
    uint64_t bits = *seed += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

int64_t draw_between(uint64_t *seed, int64_t low, int64_t high) {
    return low + (int64_t)(draw_bits(seed) % (uint64_t)(high - low + 1));
}

void *allocate(int64_t count, size_t size) {
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory)
        QOG_TEST_FAIL("no memory for %lld items of %zu bytes", (long long)count, size);
    return memory;
}
