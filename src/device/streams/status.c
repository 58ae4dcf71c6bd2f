/* What the driver's answers mean for a device. */
#include "device/streams/streams.h"

kpick_status streams_status(stream_device *device, const char *task, int code)
{
    if (code == DRIVER_OK)
        return KPICK_OK;
    kpick_status status = driver_failure(device->driver, task, code);
    return device->driver->code_is_sticky(code) ? device_lose(&device->base, kpick_last_error())
                                                : status;
}

stream_kind streams_kind(kpick_device *base, void *stream)
{
    stream_device *device = stream_device_of(base);
    int capture = CAPTURE_STATUS_NONE;
    int code = device->driver->stream_is_capturing(stream, &capture);
    if (code == DRIVER_OK)
        return capture == CAPTURE_STATUS_NONE ? STREAM_LIVE : STREAM_CAPTURING;
    /* A lost device has no capture to protect, and the next use of a live stream reports it. */
    return device->driver->code_is_sticky(code) ? STREAM_LIVE : STREAM_CAPTURING;
}
