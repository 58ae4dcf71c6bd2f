/* A count of no violations means something only if the simulated drivers notice them. */
#include "drivers/simulated.h"
#include "support/library.h"
#include "support/testing.h"

static const simulated_driver *driver;
static void *stream, *event;

#define CUDA(name, ...)                                                                            \
    ((int (*)(__VA_ARGS__))library_function(dlopen("libcuda.so.1", RTLD_LAZY), #name))

static void start(void)
{
    driver = simulated_load("cuda");
    assert_non_null(driver);
    driver->reset(NULL);
    assert_int_equal(CUDA(cuInit, unsigned)(0), 0);
    driver->set_device(0);
    stream = driver->create_stream(0, false);
    assert_int_equal(CUDA(cuEventCreate, void **, unsigned)(&event, 0), 0);
}

static void assert_violation(int code, int expected_code, const char *rule)
{
    assert_int_equal(code, expected_code);
    simulated_counts counts = driver->counts();
    assert_contains(counts.first_violation, rule);
}

TEST(work_needs_its_context_current)
{
    start();
    driver->set_device(-1);
    assert_violation(driver->launch("k", stream), 201, "no current context");
    start();
    driver->set_device(1);
    assert_violation(driver->launch("k", stream), 400, "not current");
}

TEST(a_query_breaks_a_capture)
{
    start();
    driver->begin_capture(stream);
    assert_violation(CUDA(cuEventQuery, void *)(event), 900, "during a capture");
    assert_int_equal(driver->end_capture(stream), -1);
}

TEST(blocking_on_a_hang_is_caught)
{
    start();
    driver->define_kernel(&(simulated_kernel){.name = "k", .cost_ns = SIMULATED_NEVER});
    assert_int_equal(driver->launch("k", stream), 0);
    assert_violation(CUDA(cuStreamSynchronize, void *)(stream), 999, "never return");
}

TEST(other_processes_slices_stretch_a_kernel)
{
    start();
    driver->configure(&(simulated_settings){.slice_ns = 1000000});
    driver->define_kernel(&(simulated_kernel){.name = "k", .cost_ns = 2500000});
    assert_int_equal(driver->launch("k", stream), 0);
    assert_int_equal(CUDA(cuEventRecord, void *, void *)(event, stream), 0);
    assert_int_equal(CUDA(cuEventQuery, void *)(event), 600);
    assert_int_equal(CUDA(cuStreamSynchronize, void *)(stream), 0);
    assert_in_range(driver->now_ns(NULL), 4500000, 4510000);
    assert_int_equal(driver->counts().live_resources, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_needs_its_context_current),
        cmocka_unit_test(a_query_breaks_a_capture),
        cmocka_unit_test(blocking_on_a_hang_is_caught),
        cmocka_unit_test(other_processes_slices_stretch_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
