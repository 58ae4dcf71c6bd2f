/* A simulated NVML with one GPU, and the older name for its throttle reasons. */
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { SUCCESS = 0, UNINITIALIZED = 1, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6 };

EXPORT unsigned long long simulated_reasons;
EXPORT unsigned simulated_milliwatts; /* 0: the GPU has no such sensor */
static int gpu, is_initialised;

EXPORT int nvmlInit_v2(void)
{
    is_initialised = 1;
    return SUCCESS;
}

EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **device)
{
    *device = &gpu;
    return !is_initialised ? UNINITIALIZED : strcmp(bus_id, "0000:C1:00.0") ? NOT_FOUND : SUCCESS;
}

static int give(const void *device, int is_right_sensor, unsigned *out, unsigned value)
{
    *out = value;
    return device == &gpu && is_right_sensor ? SUCCESS : INVALID_ARGUMENT;
}

EXPORT int nvmlDeviceGetClockInfo(void *device, int type, unsigned *mhz)
{
    return give(device, type == 1, mhz, 1410);
}

EXPORT int nvmlDeviceGetMaxClockInfo(void *device, int type, unsigned *mhz)
{
    return give(device, type == 1, mhz, 1980);
}

EXPORT int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius)
{
    return give(device, sensor == 0, celsius, 83);
}

EXPORT int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    return simulated_milliwatts ? give(device, 1, milliwatts, simulated_milliwatts) : NOT_SUPPORTED;
}

EXPORT int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons)
{
    *reasons = simulated_reasons;
    return device == &gpu ? SUCCESS : INVALID_ARGUMENT;
}
