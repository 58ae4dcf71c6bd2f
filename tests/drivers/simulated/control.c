/* What a test does to a simulated driver. */
#include <string.h>

#include "drivers/simulated/engine.h"

static void configure(const simulated_settings *settings)
{
    engine_lock();
    engine.settings = settings ? *settings : (simulated_settings){0};
    engine_unlock(OK);
}

static void reset(const simulated_settings *settings)
{
    engine_lock();
    timeline_clear();
    for (size_t i = 0; i < MAX_ALLOCATIONS; i++)
        memory_release(&engine.allocations[i]);
    pid_t initialised_by = engine.initialised_by;
    memset(&engine, 0, sizeof engine);
    engine.initialised_by = initialised_by;
    thread = (thread_state){0};
    engine_unlock(OK);
    configure(settings);
}

static void define_kernel(const simulated_kernel *meaning)
{
    engine_lock();
    kernel *named = kernel_named(meaning->name);
    if (named) {
        named->meaning = *meaning;
        named->defined = true;
    }
    engine_unlock(OK);
}

static simulated_counts counts(void)
{
    engine_lock();
    simulated_counts copy = engine.counts;
    engine_unlock(OK);
    return copy;
}

static uint64_t now_ns(void *unused)
{
    (void)unused;
    engine_lock();
    uint64_t time_ns = engine.now_ns;
    engine_unlock(OK);
    return time_ns;
}

static void spend(uint64_t host_ns)
{
    engine_lock();
    clock_spend(host_ns);
    engine_unlock(OK);
}

static int last_error(void)
{
    int code = thread.last_error;
    thread.last_error = OK;
    return code;
}

static void *context_of(int device)
{
    return &engine.devices[device];
}

static void set_device(int device)
{
    thread.stack[0] = device;
    thread.depth = device >= 0;
}

static void *create_stream(int device, bool blocking)
{
    void *handle = NULL;
    engine_lock();
    engine_unlock(stream_create(&handle, device, blocking));
    return handle;
}

static void destroy_stream(void *handle)
{
    engine_lock();
    engine_unlock(stream_destroy(handle));
}

static int launch(const char *name, void *handle)
{
    simulated_launch one_block = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    DEVICE_CALL(kernel_launch(kernel_named(name), one_block, handle, NULL, NULL));
}

static void begin_capture(void *handle)
{
    engine_lock();
    stream *found = stream_find(handle);
    if (found) {
        found->capture = CAPTURE_ACTIVE;
        found->captured = 0;
    }
    engine_unlock(OK);
}

static long end_capture(void *handle)
{
    engine_lock();
    stream *found = stream_find(handle);
    long captured = found && found->capture == CAPTURE_ACTIVE ? found->captured : -1;
    if (found)
        found->capture = CAPTURE_NONE;
    engine_unlock(OK);
    return captured;
}

EXPORT const simulated_driver simulated_control = {
    .reset = reset,
    .configure = configure,
    .define_kernel = define_kernel,
    .counts = counts,
    .now_ns = now_ns,
    .spend = spend,
    .last_error = last_error,
    .context_of = context_of,
    .current_device = current_device,
    .set_device = set_device,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .launch = launch,
    .begin_capture = begin_capture,
    .end_capture = end_capture,
};
