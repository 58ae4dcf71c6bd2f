/* The one file that holds volk. The build makes its symbols local to this object. */
#define VOLK_IMPLEMENTATION
#include "device/vulkan/loader.h"

#include <pthread.h>

#include "support/error.h"
#include "support/library.h"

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
    char reason[300];
    void *library = library_open((const char *[]){"libvulkan.so.1", NULL}, reason, sizeof reason);
    if (!library)
        return error_set(KPICK_ERROR_ABSENT, "no Vulkan loader: %s", reason);
    *out = (PFN_vkGetInstanceProcAddr)library_function(library, "vkGetInstanceProcAddr");
    if (!*out)
        return error_set(KPICK_ERROR_ABSENT, "the Vulkan loader lacks vkGetInstanceProcAddr");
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
