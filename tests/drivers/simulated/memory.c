/* Device memory, which is the host's. */
#include <string.h>
#include <sys/mman.h>

#include "drivers/simulated/engine.h"

enum { DEFAULT_BYTES_PER_NS = 2000 };

/* From this size memory is mapped, so that it costs nothing until it is written. */
enum { MAPPED_BYTES = 4 << 20 };

static void *host_memory(size_t size)
{
    void *pointer = NULL;
    if (size < MAPPED_BYTES)
        return posix_memalign(&pointer, 256, size) == 0 ? pointer : NULL;
    pointer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pointer == MAP_FAILED ? NULL : pointer;
}

void memory_release(allocation *held)
{
    if (held->size < MAPPED_BYTES)
        free(held->bytes);
    else
        munmap(held->bytes, held->size);
    *held = (allocation){0};
}

int memory_allocate(void **pointer, size_t size)
{
    int code = size > 0 ? capture_forbid(false) : violation(INVALID_VALUE, "allocating 0 bytes");
    if (code != OK)
        return code;
    if (engine.settings.most_bytes && size > engine.settings.most_bytes)
        return OUT_OF_MEMORY;
    for (size_t i = 0; i < MAX_ALLOCATIONS && !engine.settings.refuses_memory; i++)
        if (!engine.allocations[i].bytes) {
            *pointer = host_memory(size);
            if (!*pointer)
                break;
            engine.allocations[i] = (allocation){*pointer, size};
            engine.counts.live_resources++;
            return OK;
        }
    return OUT_OF_MEMORY;
}

int memory_free(void *pointer)
{
    for (size_t i = 0; pointer && i < MAX_ALLOCATIONS; i++)
        if (engine.allocations[i].bytes == pointer) {
            int code = capture_forbid(false);
            if (code == OK && current_device() >= 0)
                code = clock_wait_until(timeline_end_of_device(current_device()));
            memory_release(&engine.allocations[i]);
            engine.counts.live_resources--;
            return code;
        }
    return pointer ? violation(INVALID_VALUE, "freeing memory that was not allocated") : OK;
}

static bool is_mapped(const void *pointer)
{
    for (size_t i = 0; i < MAX_ALLOCATIONS; i++)
        if (engine.allocations[i].bytes == pointer)
            return engine.allocations[i].size >= MAPPED_BYTES;
    return false;
}

static int check_range(const void *pointer, size_t size)
{
    for (size_t i = 0; i < MAX_ALLOCATIONS; i++) {
        const allocation *held = &engine.allocations[i];
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)held->bytes;
        if (held->bytes && offset <= held->size && size <= held->size - offset)
            return OK;
    }
    return violation(INVALID_VALUE, "a range outside device memory");
}

/* It waits, as a copy of pageable memory may. */
int memory_copy(void *to, const void *from, size_t size, const void *on_device, void *handle)
{
    int code = check_range(on_device, size);
    if (code == OK)
        code = stream_synchronise(handle);
    if (code == OK)
        memmove(to, from, size);
    return code;
}

typedef struct {
    void *pointer;
    size_t size;
    int value;
} fill;

static void run_fill(const simulated_launch *launch)
{
    const fill *asked = launch->parameters;
    memset(asked->pointer, asked->value, asked->size);
}

int memory_set(void *pointer, int value, size_t size, void *handle)
{
    stream *on;
    int code = check_range(pointer, size);
    if (code == OK)
        code = stream_accept_work(handle, &on);
    if (code != OK)
        return code;
    if (on->capture) {
        on->captured++;
        return OK;
    }
    engine.counts.flushes +=
        size / 2 >= (needs_context ? SIMULATED_L2_BYTES : SIMULATED_HIDDEN_CACHE_BYTES);
    engine.counts.cleared_bytes += (long)size;
    fill asked = {pointer, size, value};
    uint64_t rate = engine.settings.bytes_per_ns;
    simulated_kernel meaning = {.run = is_mapped(pointer) ? NULL : run_fill,
                                .cost_ns = size / (rate ? rate : DEFAULT_BYTES_PER_NS)};
    clock_spend_on_launch();
    return timeline_queue(on, &meaning, (simulated_launch){.parameters = &asked}, sizeof asked);
}
