/* Preloaded into the ranks: a machine with two GPUs, and a leak check that can tell whose leak it
 * is.
 */
#include <dlfcn.h>
#include <qog/server.h>
#include <stdlib.h>
#include <string.h>

qog_status qog_device_list_read(qog_device_list **list) {
    static const qog_device first = {.backend = "cuda", .uuid = "GPU-aaaa"},
                            second = {.backend = "cuda", .index = 1, .uuid = "GPU-bbbb"},
                            cpu = {.backend = "cpu", .uuid = ""};
    static const qog_device *const both[] = {&first, &second, &cpu};
    qog_status (*real)(qog_device_list **) = dlsym(RTLD_NEXT, "qog_device_list_read");
    qog_status status = real(list);
    const char *visible = getenv("VISIBLE_GPUS");
    if (status == QOG_OK && visible) {
        size_t hidden = strcmp(visible, "second") == 0;
        (*list)->devices = both + hidden;
        (*list)->count = 3 - hidden;
    }
    return status;
}

qog_status qog_server_status(qog_server *server, qog_server_info **info) {
    qog_status (*real)(qog_server *, qog_server_info **) = dlsym(RTLD_NEXT, "qog_server_status");
    qog_status status = real(server, info);
    const char *uuid = getenv("SERVERS_GPU");
    if (status == QOG_OK && uuid)
        (*info)->uuid = uuid;
    return status;
}

/* LeakSanitizer can excuse a library only while that is loaded. */
QOG_API int dlclose(void *handle) {
    (void)handle;
    return 0;
}

static void call_if_there(const char *name) {
    void (*function)(void) = dlsym(RTLD_DEFAULT, name);
    if (function)
        function();
}

/* Some of Open MPI's leaks are made inside libc, where the sanitizer loses track of the caller. */
QOG_API int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    int (*real)(int *, char ***, int, int *) = dlsym(RTLD_DEFAULT, "PMPI_Init_thread");
    call_if_there("__lsan_disable");
    int result = real(argc, argv, required, provided);
    call_if_there("__lsan_enable");
    return result;
}
