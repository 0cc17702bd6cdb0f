/* Baselines on the CPU. Each writes a fresh memfd, as a build does, so page faults count. */
#include "dissertation.h"

#include "clock.h"
#include "fail.h"
#include "pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *memory;
static size_t size;
static int team;

static qog_status map_fresh(size_t bytes, int protection, char **address, double *seconds) {
    int descriptor = memfd_create("qog-bench", MFD_CLOEXEC);
    void *mapped = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0) {
        double start = qog_clock_seconds();
        mapped = protection & PROT_WRITE ? qog_pages_map(bytes, MAP_SHARED, descriptor)
                                         : mmap(NULL, bytes, protection, MAP_SHARED, descriptor, 0);
        *seconds = qog_clock_seconds() - start;
    }
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (mapped == MAP_FAILED)
        return QOG_FAIL(QOG_FAILED, "cannot map a baseline's memory (%s); try --shrink",
                        strerror(cause));
    *address = mapped;
    return QOG_OK;
}

static qog_status select_nothing(const qog_view_info *view) {
    (void)view;
    return QOG_OK;
}

static qog_status reserve(int64_t bytes, int threads) {
    if (memory)
        munmap(memory, size);
    memory = NULL;
    size = (size_t)bytes;
    team = threads;
    return QOG_OK;
}

static qog_status renew(void) {
    double seconds;
    reserve((int64_t)size, team);
    QOG_TRY(map_fresh(size, PROT_READ | PROT_WRITE, &memory, &seconds));
    return memory ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status read_back(int64_t at, size_t bytes, void *host) {
    memcpy(host, memory + at, bytes);
    return QOG_OK;
}

static void set_all(int value) {
    size_t share = (size / (size_t)team / QOG_HUGE_PAGE + 1) * QOG_HUGE_PAGE;
    share = share < QOG_CLAIM_BYTES ? share : QOG_CLAIM_BYTES;
#pragma omp parallel for num_threads(team) schedule(dynamic)
    for (size_t from = 0; from < size; from += share) {
        size_t bytes = size - from < share ? size - from : share;
        qog_pages_claim(memory + from, bytes);
        memset(memory + from, value, bytes);
    }
}

static qog_status fill(int way, double *seconds) {
    (void)way;
    QOG_TRY(renew());
    double start = qog_clock_seconds();
    set_all(0x5a);
    *seconds = qog_clock_seconds() - start;
    return QOG_OK;
}

static qog_status clear_then_add(const assignment *problem, double *seconds) {
    QOG_TRY(renew());
    int64_t n = (int64_t)problem->resources * problem->jobs, cells = n * (n + 1) / 2;
    double start = qog_clock_seconds();
    set_all(0);
#pragma omp parallel for num_threads(team)
    for (int64_t place = 0; place < cells; place++)
        add_to_cell(*problem, place, (double *)memory);
    *seconds = qog_clock_seconds() - start;
    return QOG_OK;
}

static qog_status map(const qog_view_info *view, double *seconds) {
    char *address;
    QOG_TRY(map_fresh((size_t)view->geometry->bytes, PROT_READ, &address, seconds));
    munmap(address, (size_t)view->geometry->bytes);
    return QOG_OK;
}

static int64_t device_bytes_used(void) {
    return 0;
}

const baseline cpu_baseline = {select_nothing, reserve,        read_back, 1,
                               fill,           clear_then_add, map,       device_bytes_used};
