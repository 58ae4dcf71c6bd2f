/* The one file that holds volk. The build makes its symbols local to this object. */
#define VOLK_IMPLEMENTATION
#include "device/vulkan/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "support/error.h"

/* Not from the pool of locks, because volk calls the application's loader under it. */
static pthread_mutex_t volk_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_volk(void)
{
    pthread_mutex_lock(&volk_mutex);
}

static void unlock_volk(void)
{
    pthread_mutex_unlock(&volk_mutex);
}

static void hold_volk_across_forks(void)
{
    pthread_atfork(lock_volk, unlock_volk, unlock_volk);
}

kpick_status vulkan_system_loader(PFN_vkGetInstanceProcAddr *out)
{
    /* volkInitialize would not tell why it failed. */
    void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    void *entry = library ? dlsym(library, "vkGetInstanceProcAddr") : NULL;
    if (!entry) {
        const char *reason = dlerror();
        return error_set(KPICK_ERROR_ABSENT, "cannot load the Vulkan loader: %s",
                         reason ? reason : "no reason was given");
    }
    memcpy(out, &entry, sizeof *out);
    return KPICK_OK;
}

void vulkan_load_instance(PFN_vkGetInstanceProcAddr loader, VkInstance handle, vulkan_instance *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hold_volk_across_forks);

    lock_volk();
    volkInitializeCustom(loader);
    if (handle)
        volkLoadInstanceOnly(handle);
    out->handle = handle;
#define COPY(name) out->name = name;
    VULKAN_INSTANCE_FUNCTIONS(COPY)
#undef COPY
    unlock_volk();
}

void vulkan_load_device(const vulkan_instance *instance, VkDevice handle,
                        struct VolkDeviceTable *out)
{
    lock_volk();
    vkGetDeviceProcAddr = instance->vkGetDeviceProcAddr;
    volkLoadDeviceTable(out, handle);
    unlock_volk();
}
