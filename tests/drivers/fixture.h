/* Runs the same tests on each simulated driver, and fails any that breaks a rule or leaks. */
#ifndef KPICK_TESTS_DRIVERS_FIXTURE_H
#define KPICK_TESTS_DRIVERS_FIXTURE_H

#include <stdatomic.h>

#include "drivers/simulated.h"
#include "support/testing.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

extern const simulated_driver *driver;
extern const char *arch_name;
extern bool is_cuda;
extern int driver_version;

/* What a test starts with: a stream of the application's on device 0, adopted as `device`. The
 * thread's current device is the other one, and must stay so. */
extern void *app_stream;
extern kpick_device *device;
extern kpick_context *context; /* on the virtual clock */

/* A test that leaves work running says so, since kpick must then leak what that work may use. */
extern long allowed_leaks;

/* An impl that launches the simulated kernel of its own name. */
typedef struct {
    const char *name;
    uint64_t cost_ns;
    uint64_t host_ns; /* of work before its launch */
    int fault;
    uint32_t flags;
    atomic_long launches;
    _Atomic(void *) last_stream;
} test_kernel;

void add_kernel(kpick_op *op, test_kernel *kernel);
kpick_op *create_op(kpick_device *on, const char *name, kpick_policy policy);

/* The op "op" on `device`, with the two kernels in that order. */
kpick_op *create_pair(kpick_policy policy, test_kernel *first, test_kernel *second);

void queue_app_work(void *stream, uint64_t cost_ns);
void configure_driver(simulated_settings wanted); /* keeps the version */
void replace_context(uint64_t seed);
kpick_device *adopt(int index, void *stream);
void *stream_of(const kpick_device *of);

/* Calls, with a pause between calls, until the verdict is final. */
void call_until_final(kpick_op *op, void *stream);

/* A copy whose strings are cleared. */
kpick_impl_evidence evidence_of(kpick_op *op, const char *impl);
void assert_winner(kpick_op *op, const char *impl);

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define DRIVER_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)

/* Each driver gets a process of its own, since kpick loads one version of an arch for good. */
int run_on_each_driver(const struct CMUnitTest *tests, size_t count);

#endif
