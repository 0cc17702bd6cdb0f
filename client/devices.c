/* The devices that this process can see. */
#include "answer.h"
#include "gpu.h"
#include "heap.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void qog_gpu_print_uuid(const uint8_t uuid[16], char text[static 48]) {
    char *next = stpcpy(text, "GPU");
    for (int k = 0; k < 16; k++) {
        bool dash = k == 0 || k == 4 || k == 6 || k == 8 || k == 10;
        next += snprintf(next, 4, "%s%02x", dash ? "-" : "", uuid[k]);
    }
}

static const char *processor_name(char *line, int room) {
    const char *name = "CPU";
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && fgets(line, room, file)) {
        char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0) {
            value[strcspn(value, "\n")] = '\0';
            name = value + 2;
            break;
        }
    }
    if (file)
        fclose(file);
    return name;
}

static void list_devices(qog_heap *heap, qog_device_list *list) {
    size_t gpus = (size_t)qog_gpu_count(&list->reason);
    const qog_device **devices = qog_heap_list(heap, gpus + 1, &list->count);
    list->devices = devices;
    if (!devices)
        return;
    for (size_t k = 0; k < gpus; k++) {
        qog_device gpu = {0};
        qog_heap_note(heap, qog_gpu_describe((int)k, &gpu));
        devices[k] = QOG_KEEP(heap, gpu);
    }
    char line[256];
    const char *name = processor_name(line, sizeof line);
    qog_device cpu = {.backend = "cpu",
                      .name = qog_heap_copy(heap, name, strlen(name) + 1, 1),
                      .uuid = "",
                      .bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    devices[gpus] = QOG_KEEP(heap, cpu);
}

qog_status qog_device_list_read(qog_device_list **list) {
    *list = qog_answer_create(sizeof **list);
    if (!*list)
        return QOG_NO_MEMORY();
    qog_heap heap = {0};
    list_devices(&heap, *list);
    *qog_answer_arena(*list) = heap.arena;
    if (heap.status != QOG_OK) {
        qog_free(*list);
        *list = NULL;
    }
    return heap.status;
}

/* A failure shows again, with its message, when a view is mapped. */
void qog_device_prepare(void) {
    const char *reason;
    if (qog_gpu_count(&reason) == 1)
        qog_gpu_start(0);
}
