/* The arch, in a build that leaves it out. */
#include "device/device.h"
#include "support/error.h"

kpick_status hip_count(size_t *count)
{
    *count = 0;
    return error_set(KPICK_ERROR_ABSENT, "this build of kpick has no hip arch");
}

kpick_status hip_open(uint32_t index, kpick_device **out)
{
    size_t count = index;
    *out = NULL;
    return hip_count(&count);
}
