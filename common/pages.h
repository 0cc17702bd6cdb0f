/* Huge pages for shared memory. Taking and freeing small ones is most of what a large view costs on
 * the CPU, and few systems give a memfd huge ones unasked. */
#ifndef QOG_COMMON_PAGES_H
#define QOG_COMMON_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Each call of qog_pages_claim has a fixed cost, which is small beside so many bytes. */
enum { QOG_HUGE_PAGE = 2 << 20, QOG_CLAIM_BYTES = 64 << 20 };

/* As mmap for reading and writing, but a mapping that could hold a huge page starts on one. */
void *qog_pages_map(size_t bytes, int flags, int descriptor);

/* Backs a range of such a mapping, from the start of a huge page, with huge pages. Its contents are
 * kept. It tells whether it could: that takes Linux 6.1, and memory that is not too fragmented. */
bool qog_pages_claim(void *address, size_t bytes);

#endif
