#include "support/allocations.h"

#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_long attempts;
static long failing_index = -1;
static bool stays_failed;

static bool must_fail(void)
{
    long index = atomic_fetch_add(&attempts, 1);
    bool fails =
        failing_index >= 0 && (stays_failed ? index >= failing_index : index == failing_index);
    if (fails)
        errno = ENOMEM;
    return fails;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
char *__real_strdup(const char *text);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return must_fail() ? NULL : __real_realloc(block, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return must_fail() ? NULL : __real_aligned_alloc(alignment, size);
}

char *__wrap_strdup(const char *text)
{
    return must_fail() ? NULL : __real_strdup(text);
}

/* Jansson 2.14 may abort if its token buffer, which doubles from 16 bytes, cannot grow. */
static void *allocate_for_jansson(size_t size)
{
    return size > 16 && !(size & (size - 1)) ? __real_malloc(size) : __wrap_malloc(size);
}

void allocations_fail_at(long index, bool stay_failed)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
    failing_index = index;
    stays_failed = stay_failed;
    atomic_store(&attempts, 0);
}

long allocations_count(void)
{
    return atomic_load(&attempts);
}
