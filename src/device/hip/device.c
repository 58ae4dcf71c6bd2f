/* A HIP device, known to the runtime by its index. */
#include <kpick/hip.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/hip/driver.h"
#include "device/hip/roctx.h"
#include "device/streams/streams.h"
#include "support/error.h"
#include "support/sized.h"

enum { EVENT_RESOLUTION_NS = 1000 };

static kpick_status enter(kpick_device *base, uintptr_t *previous)
{
    int current = 0;
    int code = hip.hipGetDevice(&current);
    *previous = (uintptr_t)current;
    if (code == DRIVER_OK && *previous != base->info.index)
        code = hip.hipSetDevice((int)base->info.index);
    return streams_status(stream_device_of(base), "making the device current", hip_tidy(code));
}

static void leave(kpick_device *base, uintptr_t previous)
{
    if (previous != base->info.index)
        hip_tidy(hip.hipSetDevice((int)previous));
}

static void range_push(kpick_device *base, const device_pass *pass, const char *label)
{
    (void)base, (void)pass;
    roctx_push(label);
}

static void range_pop(kpick_device *base, const device_pass *pass)
{
    (void)base, (void)pass;
    roctx_pop();
}

static void destroy(kpick_device *base)
{
    streams_release(stream_device_of(base), NULL);
    free(base);
}

static const device_table table = {
    STREAMS_TABLE_ENTRIES,  .enter = enter,     .leave = leave,       .range_push = range_push,
    .range_pop = range_pop, .destroy = destroy, .fill = streams_fill,
};

static kpick_status create(int index, hip_stream stream, kpick_device **out)
{
    char model[160] = "";
    int major = 0, minor = 0, compute_units = 0;
    int code = hip.hipDeviceGetName(model, sizeof model - 1, index);
    if (code == DRIVER_OK)
        code = hip.hipDeviceGetAttribute(&major, HIP_CAPABILITY_MAJOR, index);
    if (code == DRIVER_OK)
        code = hip.hipDeviceGetAttribute(&minor, HIP_CAPABILITY_MINOR, index);
    if (code == DRIVER_OK)
        code = hip.hipDeviceGetAttribute(&compute_units, HIP_MULTIPROCESSORS, index);
    if (hip_tidy(code) != DRIVER_OK)
        return driver_failure(&hip.driver, "describing a HIP device", code);

    const char *name = model[0] ? model : "AMD GPU";
    int version = hip.driver.version;
    char identity[KPICK_MAX_NAME + 1];
    snprintf(identity, sizeof identity, "%s, gfx %d.%d, %d multiprocessors, HIP %d.%d.%d", name,
             major, minor, compute_units, version / HIP_MAJOR_UNIT,
             version % HIP_MAJOR_UNIT / HIP_MINOR_UNIT, version % HIP_MINOR_UNIT);

    stream_device *device = calloc(1, sizeof *device);
    if (!device)
        return error_no_memory("opening a device");
    kpick_device_info info = {KPICK_ARCH_HIP, (uint32_t)index, .name = name, .identity = identity,
                              .event_resolution_ns = EVENT_RESOLUTION_NS};
    device_init(&device->base, &table, &info, stream);
    /* The runtime reports only L2, and most AMD GPUs have a far larger cache behind it. */
    streams_init(device, &hip.driver, 0);
    *out = &device->base;
    return KPICK_OK;
}

kpick_status hip_open(uint32_t index, kpick_device **out)
{
    kpick_device *device = NULL;
    kpick_status status = create((int)index, NULL, &device);
    if (!device)
        return status;
    status = streams_create_own(stream_device_of(device));
    if (status == KPICK_OK)
        *out = device;
    else
        destroy(device);
    return status;
}

kpick_status kpick_hip_adopt(const kpick_hip_handles *handles, kpick_device **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    kpick_hip_handles given;
    size_t count = 0;
    kpick_status status = SIZED_READ(kpick_hip_handles, handles, device, &given);
    if (status == KPICK_OK)
        status = hip_count(&count);
    if (status != KPICK_OK)
        return status;
    if (given.device < 0 || given.device >= (int64_t)count)
        return error_set(KPICK_ERROR_ABSENT,
                         "there is no hip:%" PRId64 "; its devices count from 0 to %zu",
                         given.device, count - 1);

    int index = (int)given.device;
    int code = handles ? DRIVER_OK : hip_tidy(hip.hipGetDevice(&index));
    if (code != DRIVER_OK)
        return driver_failure(&hip.driver, "finding the current device", code);
    return create(index, given.stream, out);
}

kpick_status kpick_hip_handles_of(const kpick_device *device, kpick_hip_handles *out)
{
    if (!device || !out)
        return error_null(__func__, device ? "out" : "device");
    if (device->table != &table)
        return error_set(KPICK_ERROR_INVALID, "%s: the device's arch is %s", __func__,
                         kpick_arch_name(device->info.arch));
    kpick_hip_handles whole = {sizeof whole, device->info.index, device->stream};
    return SIZED_WRITE(kpick_hip_handles, out, device, &whole);
}
