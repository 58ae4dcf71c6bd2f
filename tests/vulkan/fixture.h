/* A device adopted through the shim, and ops whose impls cost scripted ticks. */
#ifndef KPICK_TESTS_VULKAN_FIXTURE_H
#define KPICK_TESTS_VULKAN_FIXTURE_H

#include "support/testing.h"
#include "vulkan/shim.h"

enum { SLOW_TICKS = 5000000, FAST_TICKS = 1000000, MAX_CALLS = 500, SHORT_WAIT_NS = 50000000 };

typedef struct {
    uint64_t ticks;
    uint32_t iterations;
    bool hangs;
    int code; /* returned after recording the kernel */
    atomic_uint runs;
} kernel;

typedef struct {
    kpick_context *context; /* its wall clock reads the scripted ticks too */
    kpick_device *device;
    kpick_op *op;
    kernel slow, fast;
} fixture_state;

extern fixture_state fixture;

/* After each test: no complaint from the layer, no blocking read, and no object left behind. */
int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define VULKAN_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)

/* Skips the test where it cannot run. */
void need_vulkan(void);

kpick_vulkan_handles shimmed_handles(void);

/* These make the context, the device and the op. */
void adopt_handles(kpick_vulkan_handles handles);
void adopt(void);

/* Destroys those three. */
void close_all(void);

/* An op of the impls "slow", which is the default, and "fast". */
kpick_op *make_op(const char *name, size_t rank);
int run_kernel(void *args, const kpick_launch *launch);
void set_policy(kpick_policy policy);

/* Calls on the queue until there is a winner, and gives the number of calls. */
uint32_t call_until_decided(kpick_op *op);

kpick_impl_evidence evidence_of(kpick_op *op, const int64_t *shape, const char *impl);

/* "fast" has won by this clock, and both estimates are the scripted ones. */
void assert_fast_won(kpick_op *op, const int64_t *shape, const char *clock, double ns_per_tick);

#endif
