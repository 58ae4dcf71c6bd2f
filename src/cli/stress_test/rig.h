/* A rig is all that a stress test needs of an arch: a fast and a slow impl, and their clocks. */
#ifndef KPICK_CLI_STRESS_TEST_RIG_H
#define KPICK_CLI_STRESS_TEST_RIG_H

#include "cli/stress_test/settings.h"

enum { MAX_DEVICE_NAME = 256 };

/* One run's draw. It depends on the seed and the run's number alone. */
typedef struct {
    uint64_t number;
    double work;  /* the fast impl's, in the settings' unit */
    size_t slow;  /* the slow impl's place in the order of registration: 0 or 1 */
    double start; /* from 0 up to 1: where in a trace to begin */
    uint64_t seed;
} stress_draw;

/* Every function runs in a worker, after the fork, so no driver is opened in the parent. */
typedef struct {
    size_t state_size; /* the functions share this much zeroed memory, also the calls' args */
    /* Once for each worker. The settings outlive the state. */
    kpick_status (*open)(void *state, const stress_settings *settings,
                         char device[MAX_DEVICE_NAME]);
    /* Optional. Follows `open`, whatever its status. */
    void (*close)(void *state);
    /* Sizes both impls, before each policy's turn. */
    void (*prepare)(void *state, const stress_draw *draw);
    /* Sets the clocks of a context. */
    void (*set_clocks)(void *state, kpick_context_options *options);
    /* Makes an op of rank 0 with the two impls, in this order and with these names. */
    kpick_status (*make_op)(void *state, kpick_context *context, const char *const names[2],
                            kpick_op **op);
    /* Optional. Keeps the queue short while calls do not block, and empties it after the last. */
    kpick_status (*after_call)(void *state, bool is_last);
    /* For the one-timed-call model: runs an impl to its end, and reads the wall clock. */
    kpick_status (*run_and_wait)(void *state, size_t impl);
    uint64_t (*now_ns)(void *state);
} stress_rig;

extern const stress_rig cpu_rig;
extern const stress_rig gpu_rig;
extern const stress_rig trace_rig;

/* For rigs on this machine's clocks. */
uint64_t live_now_ns(void *state);
void set_live_clocks(const stress_settings *settings, kpick_context_options *options);

/* A make_op for host impls. Each gets its own user pointer. */
kpick_status make_host_op(kpick_context *context, const char *const names[2],
                          int (*run)(void *args, const kpick_launch *launch), void *const users[2],
                          kpick_op **op);

#endif
