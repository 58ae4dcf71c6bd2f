/* Modules and launches. */
#include <string.h>

#include "drivers/simulated/engine.h"

enum { UNKNOWN_BLOCK_NS = 1000, MAX_BLOCK_THREADS = 1024 };
enum { EXTRA_BUFFER = 1, EXTRA_SIZE = 2 };

kernel *kernel_named(const char *name)
{
    for (size_t i = 0; i < MAX_KERNELS; i++) {
        kernel *candidate = &engine.kernels[i];
        if (!candidate->name[0])
            snprintf(candidate->name, sizeof candidate->name, "%s", name);
        if (strncmp(candidate->name, name, sizeof candidate->name - 1) == 0)
            return candidate;
    }
    violation(OUT_OF_MEMORY, "more kernels than can be simulated");
    return NULL;
}

int module_load(void **module, const void *image)
{
    if (!image)
        return violation(INVALID_VALUE, "a module with no image");
    if (engine.settings.refused_modules > 0) {
        engine.settings.refused_modules--;
        return NO_BINARY;
    }
    *module = engine.kernels;
    engine.counts.live_resources++;
    return OK;
}

int module_unload(void *module)
{
    if (module != engine.kernels)
        return violation(INVALID_HANDLE, "a module that does not exist");
    engine.counts.live_resources--;
    return OK;
}

int module_function(void **function, void *module, const char *name)
{
    if (module != engine.kernels)
        return violation(INVALID_HANDLE, "a module that does not exist");
    *function = kernel_named(name);
    return *function ? OK : OUT_OF_MEMORY;
}

static uint64_t cost_by_grid(const simulated_launch *launch)
{
    return UNKNOWN_BLOCK_NS * (1 + (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2]);
}

static uint64_t cost_of_filler(const simulated_launch *launch)
{
    uint64_t asked_ns = *(const uint64_t *)launch->parameters;
    engine.counts.filler_ns += (long)asked_ns;
    return asked_ns;
}

static const simulated_kernel filler = {
    .parameter_size = sizeof(uint64_t), .cost_of = cost_of_filler, .keeps_time = true};

static const simulated_kernel *meaning_of(const kernel *launched)
{
    static const simulated_kernel unknown = {.cost_of = cost_by_grid};
    return launched->defined                             ? &launched->meaning
           : strcmp(launched->name, "kpick_filler") == 0 ? &filler
                                                         : &unknown;
}

static bool fits_device(const simulated_launch *launch)
{
    uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
    uint32_t most_rows = needs_context ? UINT16_MAX : UINT32_MAX;
    for (size_t i = 0; i < 3; i++) {
        uint64_t extent = (uint64_t)launch->grid[i] * launch->block[i];
        if (extent == 0 || launch->grid[i] > (i == 0 ? INT32_MAX : most_rows) ||
            (!needs_context && extent > UINT32_MAX))
            return false;
    }
    return threads <= MAX_BLOCK_THREADS;
}

/* NULL if there are not `size` bytes of them. */
static const void *find_parameters(void **arguments, void **extra, size_t size)
{
    if (!extra)
        return arguments ? arguments[0] : NULL;
    bool is_sound = (uintptr_t)extra[0] == EXTRA_BUFFER && (uintptr_t)extra[2] == EXTRA_SIZE;
    return is_sound && *(size_t *)extra[3] >= size ? extra[1] : NULL;
}

int kernel_launch(void *function, simulated_launch launch, void *handle, void **arguments,
                  void **extra)
{
    if ((uintptr_t)function - (uintptr_t)engine.kernels >= sizeof engine.kernels)
        return violation(INVALID_HANDLE, "a kernel that does not exist");
    const simulated_kernel *meaning = meaning_of(function);
    size_t size = meaning->parameter_size;
    launch.parameters = find_parameters(arguments, extra, size);
    if ((arguments && extra) || (size > 0 && !launch.parameters) || size > SIMULATED_MAX_PARAMETERS)
        return violation(INVALID_VALUE, "a launch with unsound parameters");
    if (!fits_device(&launch))
        return violation(INVALID_VALUE, "a grid or block past the device's limits");

    stream *on;
    int code = stream_accept_work(handle, &on);
    if (code != OK)
        return code;
    if (on->capture) {
        on->captured++;
        return OK;
    }
    engine.counts.launches += meaning != &filler;
    clock_spend_on_launch();
    return timeline_queue(on, meaning, launch, size);
}
