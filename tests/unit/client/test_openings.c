/* A handle that is mapped several times in one process, on a driver that stands in for NVIDIA's. */
#include "support.h"

#include "gpu.h"

#include <cuda.h>
#include <string.h>

/* A handle's first byte is its address, and one of 0 cannot be opened. */
enum { HANDLES = 4 };

static int opened[HANDLES], closed[HANDLES];

static CUresult open_handle(CUdeviceptr *start, CUipcMemHandle handle, unsigned flags) {
    (void)flags;
    *start = (unsigned char)handle.reserved[0];
    opened[*start] += *start != 0;
    return *start ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult close_handle(CUdeviceptr start) {
    closed[start]++;
    return CUDA_SUCCESS;
}

static CUresult count_devices(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

static CUresult succeed(void) {
    return CUDA_SUCCESS;
}

/* libqog does not export its own. */
void qog_gpu_print_uuid(const uint8_t uuid[16], char text[static 48]) {
    (void)uuid;
    text[0] = 0;
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap chooses these names. */
void *__wrap_dlopen(const char *name, int flags);
void *__wrap_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *name, int flags) {
    (void)name, (void)flags;
    return opened;
}

void *__wrap_dlsym(void *library, const char *name) {
    (void)library;
    return strstr(name, "cuIpcOpen")          ? (void *)open_handle
           : strstr(name, "cuIpcClose")       ? (void *)close_handle
           : strstr(name, "cuDeviceGetCount") ? (void *)count_devices
                                              : (void *)succeed;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static const qog_gpu *gpu;

static int set_up(void **state) {
    (void)state;
    memset(opened, 0, sizeof opened);
    memset(closed, 0, sizeof closed);
    return qog_gpu_open((uint8_t[16]){0}, &gpu);
}

static void *map(uint8_t handle) {
    void *address;
    assert_int_equal(qog_gpu_map_handle(gpu, (uint8_t[64]){handle}, &address), QOG_OK);
    assert_int_equal((uintptr_t)address, handle);
    return address;
}

static void unmap(void *address) {
    qog_gpu_unmap(gpu, QOG_SHARE_CUDA_IPC, address, 1);
}

static void nothing_is_closed_before_its_last_user_goes(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        void *held = map(1);
        unmap(map(1));
        void *later = map(1);
        unmap(held);
        assert_int_equal(closed[1], 3 * round);
        unmap(later);
        assert_int_equal(opened[1], 3 * round + 3);
        assert_int_equal(closed[1], opened[1]);
    }
}

static void each_handle_is_counted_apart(void **state) {
    (void)state;
    void *first = map(1), *second = map(2), *third = map(3);
    unmap(second);
    assert_memory_equal(closed, ((int[]){0, 0, 1, 0}), sizeof closed);
    unmap(first);
    assert_memory_equal(closed, ((int[]){0, 1, 1, 0}), sizeof closed);
    unmap(third);
    assert_memory_equal(closed, opened, sizeof closed);
}

static void a_refused_handle_gives_no_address(void **state) {
    (void)state;
    void *address = opened;
    assert_int_equal(qog_gpu_map_handle(gpu, (uint8_t[64]){0}, &address), QOG_FAILED);
    assert_null(address);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(nothing_is_closed_before_its_last_user_goes, set_up),
        cmocka_unit_test_setup(each_handle_is_counted_apart, set_up),
        cmocka_unit_test_setup(a_refused_handle_gives_no_address, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
