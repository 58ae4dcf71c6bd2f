#ifndef ENGINE_REQUIRE_H
#define ENGINE_REQUIRE_H

#include <err.h>
#include <stdlib.h>

#define REQUIRE(condition, ...) ((condition) ? (void)0 : errx(1, __VA_ARGS__))

/* On a cache line. */
static inline void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(64, bytes / 64 * 64 + 64);
    REQUIRE(memory, "out of memory");
    return memory;
}

#endif
