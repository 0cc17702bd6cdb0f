/* The devices that this process can see. */
#include "answer.h"
#include "gpu.h"
#include "heap.h"
#include "opencl_devices.h"

#include <signal.h>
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

static const char *keep_text(qog_heap *heap, const char *text) {
    return qog_heap_copy(heap, text, strlen(text) + 1, 1);
}

static const qog_device *keep_opencl(qog_heap *heap, const qog_opencl_device *found, int index) {
    char uuid[48] = "";
    if (found->has_uuid)
        qog_gpu_print_uuid(found->uuid, uuid);
    qog_device device = {.backend = "opencl",
                         .index = index,
                         .name = keep_text(heap, found->name),
                         .uuid = keep_text(heap, uuid),
                         .bytes = found->bytes};
    return QOG_KEEP(heap, device);
}

/* As it starts, PoCL takes over several signals, which are the program's. Returns the count. */
static int list_opencl(qog_opencl_device devices[QOG_OPENCL_MOST_DEVICES]) {
    struct sigaction actions[SIGSYS + 1];
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &actions[number]);
    int count;
    qog_opencl_list(devices, &count); /* a failure only means that there are none */
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != actions[number].sa_handler)
            sigaction(number, &actions[number], NULL);
    }
    return count;
}

static void list_devices(qog_heap *heap, qog_device_list *list) {
    size_t gpus = (size_t)qog_gpu_count(&list->reason), usable = 0;
    qog_opencl_device others[QOG_OPENCL_MOST_DEVICES];
    int other_count = list_opencl(others);
    for (int k = 0; k < other_count; k++)
        usable += !others[k].lack;
    const qog_device **devices = qog_heap_list(heap, gpus + usable + 1, &list->count);
    list->devices = devices;
    if (!devices)
        return;
    for (size_t k = 0; k < gpus; k++) {
        qog_device gpu = {0};
        qog_heap_note(heap, qog_gpu_describe((int)k, &gpu));
        devices[k] = QOG_KEEP(heap, gpu);
    }
    devices += gpus;
    for (int k = 0; k < other_count; k++)
        if (!others[k].lack)
            *devices++ = keep_opencl(heap, &others[k], k);
    char line[256];
    qog_device cpu = {.backend = "cpu",
                      .name = keep_text(heap, processor_name(line, sizeof line)),
                      .uuid = "",
                      .bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    *devices = QOG_KEEP(heap, cpu);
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
