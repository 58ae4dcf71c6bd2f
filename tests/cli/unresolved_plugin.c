/* A plugin whose author forgot to link a library. */
#include <kpick/suite.h>

kpick_status defined_nowhere(void);

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    (void)context, (void)device, (void)suite;
    return defined_nowhere();
}
