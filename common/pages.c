/* Huge pages for shared memory. */
#include "pages.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* The same on every architecture but PA-RISC, and missing from glibc before 2.37. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

void *qog_pages_map(size_t bytes, int flags, int descriptor) {
    if (bytes < QOG_HUGE_PAGE)
        return mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    bytes = (bytes + page - 1) / page * page;
    char *room = mmap(NULL, bytes + QOG_HUGE_PAGE, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -(uintptr_t)room % QOG_HUGE_PAGE;
    void *address =
        mmap(room + before, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, descriptor, 0);
    if (address == MAP_FAILED) {
        int cause = errno;
        munmap(room, bytes + QOG_HUGE_PAGE);
        errno = cause;
        return MAP_FAILED;
    }
    if (before)
        munmap(room, before);
    munmap(room + before + bytes, QOG_HUGE_PAGE - before);
    return address;
}

/* MADV_COLLAPSE does not depend on `shmem_enabled`, unless that is `deny`. It refuses a stretch
 * that has no page at all, and in shared memory a read makes one. */
bool qog_pages_claim(void *address, size_t bytes) {
    bytes -= bytes % QOG_HUGE_PAGE;
    for (size_t at = 0; at < bytes; at += QOG_HUGE_PAGE)
        (void)((const volatile char *)address)[at];
    return madvise(address, bytes, MADV_COLLAPSE) == 0 || errno == EAGAIN; /* a page was busy */
}
