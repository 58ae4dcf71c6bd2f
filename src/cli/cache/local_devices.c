#include "cli/cache/local_devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/output.h"
#include "device/cpu_identity.h"
#include "support/error.h"

static kpick_status add_gpu(local_devices *devices, kpick_arch arch, size_t index)
{
    char name[48];
    snprintf(name, sizeof name, "%s:%zu", kpick_arch_name(arch), index);
    kpick_device *device;
    kpick_status status = kpick_device_open(name, &device);
    if (status != KPICK_OK)
        return status;
    char **gpus = reallocarray(devices->gpus, devices->gpu_count + 1, sizeof *gpus);
    if (gpus)
        devices->gpus = gpus;
    if (gpus && asprintf(&gpus[devices->gpu_count], "%s: %s", kpick_arch_name(arch),
                         kpick_device_describe(device)->identity) >= 0)
        devices->gpu_count++;
    else
        status = error_no_memory("listing devices");
    kpick_device_close(device);
    return status;
}

bool local_devices_find(local_devices *devices)
{
    static const kpick_arch archs[] = {KPICK_ARCH_VULKAN, KPICK_ARCH_CUDA, KPICK_ARCH_HIP};
    for (size_t i = 0; i < sizeof archs / sizeof *archs; i++) {
        size_t count = 0;
        kpick_status status = kpick_device_count(archs[i], &count);
        for (size_t index = 0; status == KPICK_OK && index < count; index++)
            status = add_gpu(devices, archs[i], index);
        if (status != KPICK_OK && status != KPICK_ERROR_ABSENT) {
            complain("cannot tell which devices are here: %s", kpick_last_error());
            return false;
        }
    }
    return true;
}

/* Where the host's time is in the samples, the key names the host too. */
static bool names_no_other_host(const char *rest)
{
    static const char label[] = "; host: ";
    return !*rest || (strncmp(rest, label, strlen(label)) == 0 &&
                      strcmp(rest + strlen(label), cpu_identity()) == 0);
}

bool local_devices_include(const local_devices *devices, const char *cached_device)
{
    for (size_t i = 0; i < devices->gpu_count; i++) {
        size_t length = strlen(devices->gpus[i]);
        if (strncmp(cached_device, devices->gpus[i], length) == 0 &&
            names_no_other_host(cached_device + length))
            return true;
    }
    return strcmp(cached_device, cpu_identity()) == 0;
}

void local_devices_free(local_devices *devices)
{
    for (size_t i = 0; i < devices->gpu_count; i++)
        free(devices->gpus[i]);
    free(devices->gpus);
}
