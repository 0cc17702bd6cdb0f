/* Finding out whether a GPU, OpenCL and the public data are here, and skipping visibly when not. */
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Asks the driver, not libqog: a fault in libqog must not turn into a skip. */
static const char *why_no_gpu(void) {
#ifdef QOG_HAVE_CUDA
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return "there is no CUDA driver";
    int (*start)(unsigned) = (int (*)(unsigned))dlsym(driver, "cuInit");
    int (*count_devices)(int *) = (int (*)(int *))dlsym(driver, "cuDeviceGetCount");
    int count = 0;
    if (!start || !count_devices || start(0) != 0 || count_devices(&count) != 0 || count == 0)
        return "the CUDA driver finds no device";
    return NULL;
#else
    return "this build has no CUDA";
#endif
}

bool qog_test_has_gpu(void) {
    const char *reason = why_no_gpu();
    if (!reason)
        return true;
    const char *required = getenv("QOG_REQUIRE_GPU");
    if (required && strcmp(required, "1") == 0) {
        fprintf(stderr, "FAILED: QOG_REQUIRE_GPU is set, but %s\n", reason);
        exit(EXIT_FAILURE);
    }
    print_message("skipped: it needs a GPU, and %s\n", reason);
    return false;
}

/* PoCL's compiler leaks, which is no fault of the programs that the test starts. */
static void excuse_leaks_of_pocl(void) {
    const char *file = qog_test_write("leaks", "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n");
    setenv("LSAN_OPTIONS", qog_test_format("print_suppressions=0:suppressions=%s", file), 0);
}

bool qog_test_has_opencl(void) {
    excuse_leaks_of_pocl();
#ifdef QOG_HAVE_OPENCL
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    int (*list)(unsigned, void *, unsigned *) =
        loader ? (int (*)(unsigned, void *, unsigned *))dlsym(loader, "clGetPlatformIDs") : NULL;
    unsigned platforms = 0;
    if (list && list(0, NULL, &platforms) == 0 && platforms > 0)
        return true;
    const char *reason = "no driver is installed";
#else
    const char *reason = "this build has none";
#endif
    print_message("skipped: it needs OpenCL, and %s\n", reason);
    return false;
}

bool qog_test_has_data(void) {
    const char *folder = getenv("QOG_DATA_DIR");
    struct stat status;
    if (folder && stat(folder, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    print_message("skipped: it needs public benchmark files, and QOG_DATA_DIR names no folder\n");
    return false;
}

void qog_test_need_gpu(void) {
    if (!qog_test_has_gpu())
        skip();
}

const char *qog_test_data(const char *name) {
    if (!qog_test_has_data())
        skip();
    return qog_test_format("%s/%s", getenv("QOG_DATA_DIR"), name);
}
