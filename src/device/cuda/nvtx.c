#include "device/cuda/nvtx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/library.h"

/* A profiler fills every module's slots, though kpick calls only two. Each list ends in NULL. */
static kpick_function functions[NVTX_MODULE_COUNT][NVTX_MAX_SLOTS];
static kpick_function *slots[NVTX_MODULE_COUNT][NVTX_MAX_SLOTS + 1];
static const unsigned slot_counts[NVTX_MODULE_COUNT] = {NVTX_SLOT_COUNTS};

static int (*push)(const char *label);
static int (*pop)(void);

static int get_slots(int module, kpick_function ***out_slots, unsigned *out_count)
{
    if (module < NVTX_CORE_MODULE || module >= NVTX_MODULE_COUNT)
        return 0;
    if (out_slots)
        *out_slots = slots[module];
    if (out_count)
        *out_count = slot_counts[module];
    return 1;
}

static void accept_profiler_version(uint32_t version)
{
    (void)version;
}

static const void *get_table(uint32_t id)
{
    static const nvtx_callbacks_table callbacks = {sizeof callbacks, get_slots};
    static const nvtx_version_table version = {sizeof version, NVTX_PROTOCOL, 0,
                                               accept_profiler_version};
    if (id == NVTX_CALLBACKS_TABLE)
        return &callbacks;
    return id == NVTX_VERSION_TABLE ? &version : NULL;
}

static kpick_function find_profiler(void)
{
    const char *path =
        secure_getenv(sizeof(void *) == 4 ? "NVTX_INJECTION32_PATH" : "NVTX_INJECTION64_PATH");
    if (!path || !*path)
        return library_function(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject");
    char unused_reason[1];
    void *library = library_open((const char *[]){path, NULL}, unused_reason, sizeof unused_reason);
    return library ? library_function(library, "InitializeInjectionNvtx2") : NULL;
}

static void attach_profiler(void)
{
    for (size_t module = 0; module < NVTX_MODULE_COUNT; module++)
        for (size_t slot = 1; slot < slot_counts[module]; slot++)
            slots[module][slot] = &functions[module][slot];

    int (*attach)(const void *(*)(uint32_t)) = (int (*)(const void *(*)(uint32_t)))find_profiler();
    const kpick_function *core = functions[NVTX_CORE_MODULE];
    if (attach && attach(get_table) != 0 && core[NVTX_PUSH_SLOT] && core[NVTX_POP_SLOT]) {
        push = (int (*)(const char *))core[NVTX_PUSH_SLOT];
        pop = (int (*)(void))core[NVTX_POP_SLOT];
    }
}

void nvtx_push(const char *label)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach_profiler);
    if (push)
        push(label);
}

void nvtx_pop(void)
{
    if (pop)
        pop();
}
