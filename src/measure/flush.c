#include "measure/flush.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure/host.h"

enum { LINE_BYTES = 64, LEAST_BYTES = 32 << 20, MOST_BYTES = 768 << 20 };

static size_t buffer_bytes(void)
{
    static _Atomic size_t known;
    if (!known) {
        /* On AMD, sysconf adds up the caches of a whole socket, of which a core can use one. */
        long wanted = 3 * (long)host_largest_cache_bytes("", (int)sysconf(_SC_NPROCESSORS_CONF));
        /* Not every system tells. */
        wanted = wanted > 0 ? wanted : MOST_BYTES / 4;
        known = wanted < LEAST_BYTES  ? LEAST_BYTES
                : wanted > MOST_BYTES ? MOST_BYTES
                                      : (size_t)wanted;
    }
    return known;
}

/* Populated, or every page would be the one page of zeros. */
static const char *buffer_of(size_t bytes)
{
    static _Atomic(char *) shared;
    char *first = shared;
    if (first)
        return first;
    char *made = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (made == MAP_FAILED)
        return NULL;
    if (atomic_compare_exchange_strong(&shared, &first, made))
        return made;
    munmap(made, bytes);
    return first;
}

__attribute__((no_sanitize("address", "thread", "undefined"))) bool flush_cpu_caches(void)
{
    size_t bytes = buffer_bytes();
    const volatile char *buffer = buffer_of(bytes);
    for (size_t at = 0; buffer && at < bytes; at += LINE_BYTES)
        (void)buffer[at];
    return buffer != NULL;
}
