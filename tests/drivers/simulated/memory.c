/* Device memory, which is the host's. */
#include <string.h>

#include "drivers/simulated/engine.h"

enum { BYTES_PER_NS = 16 };

int memory_allocate(void **pointer, size_t size)
{
    int code = size > 0 ? capture_forbid(false) : violation(INVALID_VALUE, "allocating 0 bytes");
    if (code != OK)
        return code;
    for (size_t i = 0; i < MAX_ALLOCATIONS && !engine.settings.refuses_memory; i++)
        if (!engine.allocations[i].bytes) {
            if (posix_memalign(pointer, 256, size) != 0)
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
            free(pointer);
            engine.allocations[i].bytes = NULL;
            engine.counts.live_resources--;
            return code;
        }
    return pointer ? violation(INVALID_VALUE, "freeing memory that was not allocated") : OK;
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
    engine.counts.cleared_bytes += (long)size;
    fill asked = {pointer, size, value};
    simulated_kernel meaning = {.run = run_fill, .cost_ns = size / BYTES_PER_NS};
    return timeline_queue(on, &meaning, (simulated_launch){.parameters = &asked}, sizeof asked);
}
