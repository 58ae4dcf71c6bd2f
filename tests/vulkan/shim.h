/* Stands between kpick and the driver as get_instance_proc_addr. It counts what kpick does, scripts
 * the timestamps, and plays devices and faults that lavapipe does not have. */
#ifndef KPICK_TESTS_VULKAN_SHIM_H
#define KPICK_TESTS_VULKAN_SHIM_H

#include "vulkan/app.h"

typedef struct {
    uint32_t valid_bits;
    float period_ns;
    bool real_timestamps;
    bool every_trial_wraps;
    bool lacks_labels;
    bool lists_a_gpu_last;
    bool is_lost;
    bool next_batch_hangs;
    bool deadlines_have_passed;
    long failing_call; /* from 1, among those that can fail; 0: none */

    atomic_long fallible_calls, submits, waits, timestamps, blocking_reads, command_pools, fills;
    atomic_long labels_begun, labels_ended;
    atomic_uint highest_query;
    char label[300]; /* the latest */
} shim_state;

extern shim_state shim;

/* The device's scripted clock, as this thread's commands see it. */
extern _Thread_local uint64_t shim_ticks;

void shim_reset(void);
PFN_vkVoidFunction shim_proc_addr(VkInstance instance, const char *name);

/* Destroys the objects that kpick has not, and counts them. */
size_t shim_sweep(void);

#endif
