/* The devices that this process can use, as a cache names them. */
#ifndef KPICK_CLI_CACHE_LOCAL_DEVICES_H
#define KPICK_CLI_CACHE_LOCAL_DEVICES_H

#include <kpick/kpick.h>

/* Starts as all zero. */
typedef struct {
    char **gpus; /* "cuda: identity" */
    size_t gpu_count;
} local_devices;

/* Complains and gives false if a device is there but does not open, since its entries would pass
 * for another machine's. Free the list either way. */
bool local_devices_find(local_devices *devices);

bool local_devices_include(const local_devices *devices, const char *cached_device);

void local_devices_free(local_devices *devices);

#endif
