/* Starting the GPU's driver while the input is read and the server starts. */
#include "warming.h"

#include <pthread.h>
#include <stdlib.h>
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

void qog_warming_finish(void) {
    if (running)
        pthread_join(thread, NULL);
    running = false;
}
