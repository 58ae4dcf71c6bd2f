/* What the archs share. */
#include "gpu/arch.h"

#include <stdarg.h>
#include <stdio.h>

#define DRAIN_TIMEOUT_NS 1000000000

void gpu_record_error(const char *format, ...)
{
    char message[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    kpick_set_error(KPICK_ERROR_DRIVER, message);
}

kpick_function gpu_find(gpu_finder *finder, const char *name)
{
    kpick_function function = kpick_device_function(finder->device, name);
    if (!function)
        finder->lacking = name;
    return function;
}

bool gpu_drained(kpick_device *device)
{
    /* Freeing often follows a failure, whose message the caller still wants. */
    char earlier[1024];
    snprintf(earlier, sizeof earlier, "%s", kpick_last_error());
    kpick_status status = kpick_device_wait(device, NULL, DRAIN_TIMEOUT_NS);
    if (status != KPICK_OK)
        kpick_set_error(status, earlier);
    return status == KPICK_OK;
}
