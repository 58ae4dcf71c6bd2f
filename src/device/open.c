/* Finding a device by arch and name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/cpu_identity.h"
#include "device/device.h"
#include "support/error.h"

static kpick_status cpu_count(size_t *count)
{
    *count = 1;
    return KPICK_OK;
}

static kpick_status cpu_open(uint32_t index, kpick_device **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return error_no_memory("opening a device");
    const char *identity = cpu_identity();
    char model[KPICK_MAX_NAME + 1];
    snprintf(model, sizeof model, "%.*s", (int)strcspn(identity, ","), identity);
    kpick_device_info info = {KPICK_ARCH_CPU, index, .name = model, .identity = identity};
    device_init(*out, NULL, &info, NULL);
    return KPICK_OK;
}

static const struct {
    kpick_status (*count)(size_t *count);
    kpick_status (*open)(uint32_t index, kpick_device **out);
} archs[] = {
    [KPICK_ARCH_CPU] = {cpu_count, cpu_open},
    [KPICK_ARCH_VULKAN] = {vulkan_count, vulkan_open},
    [KPICK_ARCH_CUDA] = {cuda_count, cuda_open},
    [KPICK_ARCH_HIP] = {hip_count, hip_open},
};

kpick_status kpick_device_count(kpick_arch arch, size_t *count)
{
    if (!count)
        return error_null(__func__, "count");
    *count = 0;
    if (arch < KPICK_ARCH_CPU || arch > KPICK_ARCH_HIP)
        return error_set(KPICK_ERROR_INVALID, "%d is not an arch", (int)arch);
    return archs[arch].count(count);
}

static kpick_status open_indexed(kpick_arch arch, unsigned long index, kpick_device **out)
{
    size_t count;
    kpick_status status = kpick_device_count(arch, &count);
    if (status == KPICK_OK && index >= count)
        return error_set(KPICK_ERROR_ABSENT, "there is no %s:%lu; its devices count from 0 to %zu",
                         kpick_arch_name(arch), index, count - 1);
    return status == KPICK_OK ? archs[arch].open((uint32_t)index, out) : status;
}

static kpick_status open_first_gpu(kpick_device **out)
{
    static const kpick_arch order[] = {KPICK_ARCH_CUDA, KPICK_ARCH_HIP, KPICK_ARCH_VULKAN};
    char reasons[3][400];
    for (size_t i = 0; i < 3; i++) {
        kpick_status status = open_indexed(order[i], 0, out);
        if (status != KPICK_ERROR_ABSENT)
            return status;
        snprintf(reasons[i], sizeof reasons[i], "%s", kpick_last_error());
    }
    return error_set(KPICK_ERROR_ABSENT, "no GPU arch is present (cuda: %s; hip: %s; vulkan: %s)",
                     reasons[0], reasons[1], reasons[2]);
}

kpick_status kpick_device_open(const char *name, kpick_device **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    if (!name || strcmp(name, "auto") == 0)
        return open_first_gpu(out);

    size_t length = strcspn(name, ":");
    const char *index = name[length] ? name + length + 1 : "0";
    bool index_is_sound = *index && strspn(index, "0123456789") == strlen(index);
    for (kpick_arch arch = KPICK_ARCH_CPU; index_is_sound && arch <= KPICK_ARCH_HIP; arch++) {
        const char *arch_name = kpick_arch_name(arch);
        if (strlen(arch_name) == length && memcmp(arch_name, name, length) == 0)
            return open_indexed(arch, strtoul(index, NULL, 10), out);
    }
    return error_set(KPICK_ERROR_INVALID,
                     "\"%.100s\" names no device: write auto, or cpu, vulkan, cuda or hip with an "
                     "optional index, as in cuda:1",
                     name);
}
