/* kpick_calibrate. */
#include "cache/calibration_file.h"
#include "dispatch/calibration_list.h"
#include "dispatch/op.h"
#include "evidence/calibration_probe.h"
#include "support/sized.h"

static kpick_status measure(kpick_context *context, const kpick_calibrate_options *options,
                            kpick_calibration *out)
{
    kpick_device *device = options->device;
    if (!device)
        return calibration_measure(&context->clock, options, out);
    uintptr_t saved = 0;
    kpick_status status = device_enter(device, &saved);
    if (status != KPICK_OK)
        return status;
    status = device->table->kind(device, device->stream) == STREAM_LIVE
                 ? calibration_measure(&context->clock, options, out)
                 : error_set(KPICK_ERROR_INVALID,
                             "cannot calibrate on a stream that is being captured or recorded");
    device_leave(device, saved);
    return status;
}

static kpick_status check_request(const kpick_context *context,
                                  const kpick_calibrate_options *options)
{
    if (options->flags & ~KPICK_CALIBRATE_AGAIN || options->reserved)
        return error_set(KPICK_ERROR_INVALID,
                         "kpick_calibrate_options has an unknown flag, or `reserved` is not 0");
    return context->frozen ? error_set(KPICK_ERROR_INVALID,
                                       "a frozen context reads no clock, and so cannot calibrate")
                           : KPICK_OK;
}

kpick_status kpick_calibrate(kpick_context *context, const kpick_calibrate_options *options,
                             kpick_calibration *out)
{
    if (!context)
        return error_null(__func__, "context");
    kpick_calibrate_options whole;
    kpick_calibration made = {0};
    kpick_status status = SIZED_READ(kpick_calibrate_options, options, device, &whole);
    if (status == KPICK_OK && out)
        status = SIZED_WRITE(kpick_calibration, out, floor_ns, &made);
    status = status ? status : check_request(context, &whole);
    if (status != KPICK_OK)
        return status;

    whole.device = device_is_gpu(whole.device) ? whole.device : NULL;
    const char *identity = calibration_identity(whole.device);
    const kpick_calibration *known =
        whole.flags & KPICK_CALIBRATE_AGAIN ? NULL : calibration_named(context, identity);
    if (known) {
        made = *known;
        made.cached = true;
    } else {
        status = measure(context, &whole, &made);
        if (status != KPICK_OK)
            return status;
        if (!calibration_add(context, identity, &made))
            return error_no_memory("calibrating");
    }
    const char *path = cache_file_path(context->cache);
    if (path && !context_has_own_clock(context))
        calibration_file_store(path, identity, &made, &context->log);
    return out ? SIZED_WRITE(kpick_calibration, out, floor_ns, &made) : KPICK_OK;
}
