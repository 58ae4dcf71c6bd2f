/* Finds out about devices, from a child process. */
#ifndef KPICK_CLI_BASE_PROBE_H
#define KPICK_CLI_BASE_PROBE_H

#include <jansson.h>

#include "cli/base/values.h"

enum { ARCH_COUNT = KPICK_ARCH_HIP, MAX_REASON = 1400 };

typedef struct {
    char address[32];    /* for kpick_device_open: what was asked for, or once found "cuda:1" */
    const char *arch;    /* "auto" if that found nothing */
    size_t arch_devices; /* 0 for "auto" */
    char reason[MAX_REASON];
    kpick_status status; /* KPICK_ERROR_ABSENT, or another failure if a driver is at fault */
    /* The rest is for a device that opened. */
    uint32_t index;
    char name[KPICK_MAX_NAME + 1];
    char identity[KPICK_MAX_NAME + 1];
    double event_resolution_ns;
    bool is_software;
    bool is_exclusive; /* to one process at a time */
} probed_device;

/* Into a const char *: an arch from the option's `least` on, a GPU arch with an index, "auto" or
 * "all". */
option_reader read_arch;

/* Opens and closes the device at an address that read_arch took, other than "all". */
void probe_device(const char *address, probed_device *out);

/* Probes what an --arch stands for: one device, or for "all" the first of each arch from `first`
 * on. Gives their number. */
size_t probe_archs(const char *choice, kpick_arch first, probed_device out[ARCH_COUNT]);

bool is_cpu(const probed_device *device);

json_t *probed_device_json(const probed_device *device);

#endif
