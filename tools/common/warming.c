/* Starting the GPU's driver while the input is read and the server starts. */
#include "warming.h"

#include "flags.h"

#include <pthread.h>
#include <string.h>

static pthread_t thread;
static bool running;

static void *warm(void *unused) {
    qog_device_prepare();
    return unused;
}

void qog_warming_begin(qog_server *server) {
    qog_server_info *info = NULL;
    bool wanted = !server || (qog_server_status(server, &info) == QOG_OK &&
                              strcmp(info->backend, "cuda") == 0);
    qog_free(info);
    if (wanted && !running)
        running = pthread_create(&thread, NULL, warm, NULL) == 0;
}

void qog_warming_before_input(qog_server **server) {
    if (!*server)
        qog_flags_connect(QOG_START_NEVER, NULL, server); /* any failure recurs afterwards */
    qog_warming_begin(*server);
}

qog_status qog_warming_after_input(qog_server **server) {
    return *server ? QOG_OK : qog_flags_connect(QOG_START_FALLBACK, NULL, server);
}

void qog_warming_finish(void) {
    if (running)
        pthread_join(thread, NULL);
    running = false;
}
