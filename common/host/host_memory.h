/* How the host allocates, writes and reads large arrays. It is the same for every policy, and is
 * set once for the process. Until then it is one thread, on the system's default pages. */
#ifndef FAULTLINE_COMMON_HOST_HOST_MEMORY_H
#define FAULTLINE_COMMON_HOST_HOST_MEMORY_H

#include "store/method.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

void host_memory_configure(uint64_t threads, host_pages pages);
uint64_t host_threads(void);

/* Fresh, untouched pages; or NULL. Their length, for munmap(), comes back in `*mapped_bytes`. */
uint8_t *host_map(uint64_t bytes, uint64_t *mapped_bytes);

/* Zeroed memory in the configured kind of page, for free(). */
uint8_t *host_calloc(uint64_t bytes);

/* These share a large array among the host threads. */
void host_copy(uint8_t *to, const uint8_t *from, uint64_t bytes);
void host_fill(uint8_t *memory, uint8_t value, uint64_t bytes);
void host_touch(uint8_t *memory, uint64_t bytes); /* writes a zero to each page */

typedef struct {
    uint8_t *to;
    const uint8_t *from;
    uint64_t bytes;
} host_array;

/* Shares all the arrays at once, so that many small ones keep the threads as busy as a large one.
 */
void host_copy_all(const host_array *arrays, size_t count);

#endif
