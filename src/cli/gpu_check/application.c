#include "cli/gpu_check/application.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"

static const application_table *table_of(kpick_arch arch)
{
#ifdef WITH_VULKAN_HEADERS
    if (arch == KPICK_ARCH_VULKAN)
        return &vulkan_application;
#endif
    return arch == KPICK_ARCH_CUDA || arch == KPICK_ARCH_HIP ? &stream_application : NULL;
}

kpick_status application_open(application *self, kpick_device *device)
{
    kpick_arch arch = kpick_device_describe(device)->arch;
    *self = (application){.table = table_of(arch)};
    if (!self->table)
        return error_set(KPICK_ERROR_ABSENT, "this build cannot call %s itself",
                         kpick_arch_name(arch));
    self->state = calloc(1, self->table->state_size);
    return self->state ? self->table->open(self->state, device) : error_no_memory("setting up");
}

void application_close(application *self)
{
    if (self->state)
        self->table->close(self->state);
    free(self->state);
}

kpick_status find_driver_function(kpick_device *device, const char *name, void *pointer)
{
    kpick_function function = kpick_device_function(device, name);
    memcpy(pointer, &function, sizeof function);
    return function ? KPICK_OK : error_set(KPICK_ERROR_DRIVER, "the driver has no %s", name);
}

kpick_status driver_status(const char *function, int code)
{
    return code == 0 ? KPICK_OK : error_set(KPICK_ERROR_DRIVER, "%s gave %d", function, code);
}
