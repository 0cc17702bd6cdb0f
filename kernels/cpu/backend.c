/* The CPU back end's table, and its memory: a sealed memfd for each view. */
#include "cpu.h"

#include "clock.h"
#include "number.h"
#include "pages.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20, TEAM_OPERATIONS = 1 << 21 };

/* Copies what follows `key` and its colon on the first line of `path` that starts with `key`. */
static bool read_field(const char *path, const char *key, char *value, size_t size) {
    FILE *file = fopen(path, "re");
    char line[256];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    if (file)
        fclose(file);
    if (found) {
        const char *start = line + strlen(key) + strspn(line + strlen(key), " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(start, "\n"), start);
    }
    return found;
}

static int64_t free_bytes(void) {
    char text[64];
    int64_t bytes = (int64_t)sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
    if (read_field("/proc/meminfo", "MemAvailable", text, sizeof text))
        bytes = strtoll(text, NULL, 10) * 1024;
    /* In a container, /proc shows the whole machine's memory. The limit may be the word "max". */
    if (read_field("/sys/fs/cgroup/memory.max", "", text, sizeof text) &&
        strtoll(text, NULL, 10) > 0)
        bytes = qog_least(bytes, strtoll(text, NULL, 10));
    return bytes;
}

static qog_status cpu_open(qog_backend *backend, const char *device) {
    if (device && strcmp(device, "0") != 0)
        return QOG_FAIL(QOG_INVALID, "the CPU back end has no device '%s'; leave --device out",
                        device);
    qog_backend_info *info = &backend->info;
    if (!read_field("/proc/cpuinfo", "model name", info->device, sizeof info->device))
        snprintf(info->device, sizeof info->device, "CPU");
    info->free_bytes = free_bytes();
    info->threads = omp_get_max_threads();
    backend->granule = sysconf(_SC_PAGESIZE);
    return QOG_OK;
}

static void cpu_close(qog_backend *backend) {
    (void)backend;
}

static qog_status refuse_memory(int64_t bytes) {
    int cause = errno;
    if (cause == EMFILE)
        return QOG_FAIL(QOG_LIMIT,
                        "the system refused another open file, which each view needs; release some "
                        "views or drafts, or raise the server's `ulimit -n`");
    return QOG_FAIL(QOG_LIMIT, "the system refused %s of memory (%s); free some, or drop a model",
                    qog_size_format((double)bytes).text, strerror(cause));
}

qog_status qog_cpu_create(qog_memory *memory) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    memory->sharing = QOG_SHARE_MEMFD;
    if (memory->use != QOG_USE_PRIVATE) {
        flags = MAP_SHARED;
        memory->descriptor = memfd_create("qog-view", MFD_CLOEXEC | MFD_ALLOW_SEALING);
        if (memory->descriptor < 0 || ftruncate(memory->descriptor, memory->bytes) != 0)
            return refuse_memory(memory->bytes);
    }
    void *address = qog_pages_map((size_t)memory->bytes, flags, memory->descriptor);
    if (address == MAP_FAILED)
        return refuse_memory(memory->bytes);
    madvise(address, (size_t)memory->bytes, MADV_HUGEPAGE); /* only a hint */
    /* An OpenCL driver may fork, and a child's mapping would keep the view from being sealed. */
    madvise(address, (size_t)memory->bytes, MADV_DONTFORK);
    memory->address = address;
    return QOG_OK;
}

qog_status qog_cpu_zero(qog_memory *memory) {
    (void)memory; /* new pages are zeros */
    return QOG_OK;
}

qog_status qog_cpu_write(qog_memory *memory, const void *host, int64_t bytes) {
    memcpy(memory->address, host, (size_t)bytes);
    return QOG_OK;
}

static void unmap(qog_memory *memory) {
    if (memory->address)
        munmap(memory->address, (size_t)memory->bytes);
    memory->address = NULL;
}

/* munmap alone would take the page tables down on one thread. A memfd keeps its contents. */
static void let_go_of_pages(qog_memory *memory) {
    enum { SHARE_BYTES = 16 * PIECE_BYTES };
#pragma omp parallel for if (memory->bytes > SHARE_BYTES)
    for (int64_t done = 0; done < memory->bytes; done += SHARE_BYTES)
        madvise((char *)memory->address + done,
                (size_t)qog_least(SHARE_BYTES, memory->bytes - done), MADV_DONTNEED);
}

qog_status qog_cpu_publish(qog_memory *memory) {
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (memory->use != QOG_USE_DRAFT) {
        let_go_of_pages(memory);
        unmap(memory); /* the write seal is refused while a writable mapping exists */
        seals |= F_SEAL_WRITE;
    }
    if (fcntl(memory->descriptor, F_ADD_SEALS, seals) != 0)
        return QOG_FAIL(QOG_FAILED, "cannot seal the view (%s); ask for it again", strerror(errno));
    return QOG_OK;
}

void qog_cpu_free(qog_memory *memory) {
    unmap(memory);
    if (memory->descriptor >= 0)
        close(memory->descriptor);
}

void qog_cpu_enter(qog_scope *s) {
    (void)s;
}

void *qog_cpu_borrow(qog_scope *s, int64_t bytes) {
    (void)s;
    void *address = qog_host_allocate((size_t)bytes);
    if (!address)
        refuse_memory(bytes);
    return address;
}

void qog_cpu_give_back(qog_buffer *buffer) {
    free(buffer->address);
}

void qog_cpu_copy(qog_scope *s, void *to, const void *from, int64_t bytes) {
    (void)s;
#pragma omp parallel for if (bytes > 16LL * PIECE_BYTES)
    for (int64_t done = 0; done < bytes; done += PIECE_BYTES)
        memcpy((char *)to + done, (const char *)from + done,
               (size_t)qog_least(PIECE_BYTES, bytes - done));
}

void qog_cpu_survey(qog_scope *s, qog_column *column) {
    (void)s;
    column->host = column->device;
    qog_column_survey(column);
}

qog_cpu_lane *qog_cpu_lane_of(qog_scope *s) {
    if (!s->host_lane)
        s->host_lane = QOG_NEW(s, qog_cpu_lane, 1);
    qog_cpu_lane *lane = s->host_lane;
    if (lane->started == 0)
        *lane = (qog_cpu_lane){{.key = ~0ULL}, qog_clock_seconds()};
    return lane;
}

/* Waking the team can cost milliseconds on a busy machine, so short work does without it. */
int qog_cpu_threads(const qog_scope *s, double operations) {
    int threads = operations < TEAM_OPERATIONS ? 1 : omp_get_max_threads();
    return threads - (threads > 1 && qog_clock_seconds() < s->job->backend->host->sparing_until);
}

/* Where huge pages cannot be had, small ones are taken as the cells are written. */
void qog_cpu_claim(qog_scope *s, qog_memory *memory) {
    qog_cpu_lane_of(s);
    bool granted = memory->descriptor >= 0;
    for (int64_t done = 0; granted && memory->bytes - done >= QOG_HUGE_PAGE;) {
        int threads = qog_cpu_threads(s, (double)(memory->bytes - done) / 8);
        int64_t share = qog_least(QOG_CLAIM_BYTES, (memory->bytes - done) / threads);
        share = qog_round_up(share, QOG_HUGE_PAGE);
#pragma omp parallel for if (threads > 1) reduction(&& : granted)
        for (int part = 0; part < threads; part++) {
            int64_t first = done + part * share, bytes = qog_least(share, memory->bytes - first);
            granted &=
                bytes <= 0 || qog_pages_claim((char *)memory->address + first, (size_t)bytes);
        }
        done += threads * share;
        qog_scope_poll(s);
    }
}

void qog_cpu_populate(void *address, int64_t bytes) {
#ifdef MADV_POPULATE_WRITE
    uintptr_t before = (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (bytes >= 1 << 16) /* if it fails, as before Linux 5.14, the faults do the work */
        madvise((char *)address - before, (size_t)bytes + before, MADV_POPULATE_WRITE);
#endif
}

void qog_cpu_set(qog_scope *s, void *address, int byte, int64_t width, int64_t pitch,
                 int64_t rows) {
    qog_cpu_lane_of(s);
    int64_t pieces = (width + PIECE_BYTES - 1) / PIECE_BYTES;
#pragma omp parallel for if (width * rows > PIECE_BYTES)
    for (int64_t k = 0; k < rows * pieces; k++) {
        int64_t done = k % pieces * PIECE_BYTES;
        char *piece = (char *)address + k / pieces * pitch + done;
        qog_cpu_populate(piece, qog_least(PIECE_BYTES, width - done));
        memset(piece, byte, (size_t)qog_least(PIECE_BYTES, width - done));
    }
}

qog_faults qog_cpu_finish(qog_scope *s) {
    qog_cpu_lane *lane = qog_cpu_lane_of(s);
    if (s->job->backend->host == s->job->backend)
        s->timing.device_seconds += qog_clock_seconds() - lane->started;
    lane->started = 0;
    return lane->faults;
}

const qog_backend_ops qog_cpu_ops = {
    .name = "cpu",
    .operations_per_second = 3e9,
    .open = cpu_open,
    .close = cpu_close,
    .fill = qog_cpu_fill,
    .cells = qog_cpu_cells,
    QOG_HOST_MEMORY_OPS,
};
