/* The second processes that tests need, and writing through a mapping. */
#include "fixture.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf after_fault;

static void on_fault(int number) {
    siglongjmp(after_fault, number);
}

static bool fill_host(volatile char *address, size_t bytes) {
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, &before);
    if (sigsetjmp(after_fault, 1)) {
        sigaction(SIGSEGV, &before, NULL);
        return false;
    }
    for (size_t k = 0; k < bytes; k++)
        address[k] = 1;
    sigaction(SIGSEGV, &before, NULL);
    return true;
}

/* By a kernel, as a stray write would be. The driver compiles it, so the test needs no toolkit. */
static bool fill_device(int ordinal, const void *address, size_t bytes) {
    static const char code[] = ".version 6.3\n.target sm_75\n.address_size 64\n"
                               ".visible .entry fill(.param .u64 start) {\n"
                               " .reg .u64 %a, %b;\n .reg .u32 %c;\n .reg .u16 %d;\n"
                               " ld.param.u64 %a, [start];\n mov.u32 %c, %ctaid.x;\n"
                               " cvt.u64.u32 %b, %c;\n add.u64 %a, %a, %b;\n"
                               " mov.u16 %d, 1;\n st.u8 [%a], %d;\n ret;\n}\n";
    typedef int launcher(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                         unsigned, void *, void **, void **);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *module, *kernel;
    int device;
    if (!driver)
        QOG_TEST_FAIL("there is no driver");
#define CALL(name, type, ...) assert_int_equal(((type)dlsym(driver, name))(__VA_ARGS__), 0)
    CALL("cuDeviceGet", int (*)(int *, int), &device, ordinal);
    CALL("cuDevicePrimaryCtxRetain", int (*)(void **, int), &context, device);
    CALL("cuCtxSetCurrent", int (*)(void *), context);
    CALL("cuModuleLoadData", int (*)(void **, const void *), &module, code);
    CALL("cuModuleGetFunction", int (*)(void **, void *, const char *), &kernel, module, "fill");
    CALL("cuLaunchKernel", launcher *, kernel, (unsigned)bytes, 1, 1, 1, 1, 1, 0, NULL,
         (void *[]){&address}, NULL);
    return ((int (*)(void))dlsym(driver, "cuCtxSynchronize"))() == 0;
}

bool fill_with_ones(int device, const void *address, size_t bytes) {
    return device < 0 ? fill_host((char *)address, bytes) : fill_device(device, address, bytes);
}

static void tell(int64_t number) {
    printf("%lld\n", (long long)number);
    fflush(stdout);
}

static void tell_and_stay(int64_t number) {
    tell(number);
    for (;;)
        pause();
}

static void hold_view(const char *name) {
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    qog_view *view;
    if (qog_view_acquire(open_model(name), NULL, &view) == QOG_OK)
        tell_and_stay((int64_t)qog_view_describe(view)->id);
    fputs(qog_error_message(), stderr);
}

static void check_view(const char *name) {
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    qog_view *view;
    if (qog_view_acquire(open_model(name), NULL, &view) != QOG_OK) {
        fputs(qog_error_message(), stderr);
        return;
    }
    assert_pattern(view, 1);
    tell(qog_view_describe(view)->device);
}

static void write_to_protected_view(const char *name) {
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    const qog_view_info *info = qog_view_describe(acquire(open_model(name), VIEW(.protect = true)));
    tell(fill_with_ones(info->device, info->values, 64));
}

static void use_private_server(const char *unused) {
    (void)unused;
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = QOG_START_PRIVATE), &server));
    acquire(load_pattern(NULL, 10, 1), VIEW(.unmapped = true));
    tell_and_stay(status_now().pid);
}

static void start_shared_server(const char *unused) {
    (void)unused;
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = QOG_START_SHARED), &server));
    tell(qog_server_started(server) ? status_now().pid : -status_now().pid);
}

void play_role(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*play)(const char *argument);
    } roles[] = {{"hold", hold_view},
                 {"check", check_view},
                 {"write", write_to_protected_view},
                 {"private", use_private_server},
                 {"start", start_shared_server}};
    for (size_t k = 0; count > 1 && k < QOG_COUNT(roles); k++) {
        if (strcmp(arguments[1], roles[k].name) == 0) {
            setenv("CMOCKA_TEST_ABORT", "1", 1); /* so that a failure says why */
            roles[k].play(arguments[2]);
            _exit(0);
        }
    }
    qog_test_folder();
}

qog_test_process spawn_peer(const char *role, const char *argument) {
    char *self = realpath("/proc/self/exe", NULL);
    const char *program = qog_test_format("%s", self ? self : "/proc/self/exe");
    free(self);
    return qog_test_spawn((qog_test_command){.arguments = QOG_LIST(program, role, argument)});
}

int64_t await_peer(const qog_test_process *peer) {
    AWAIT(strchr(qog_test_read(peer->out_path, NULL), '\n') || has_ended(peer->pid));
    const char *said = qog_test_read(peer->out_path, NULL);
    char *end;
    int64_t number = strtoll(said, &end, 10);
    if (*end != '\n' || end == said)
        QOG_TEST_FAIL("the peer failed: %s%s", said, qog_test_read(peer->err_path, NULL));
    return number;
}

void kill_peer(qog_test_process *peer) {
    kill(peer->pid, SIGKILL);
    assert_int_equal(qog_test_wait(peer).status, 128 + SIGKILL);
}
