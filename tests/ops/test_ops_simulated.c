/* The CUDA and HIP source, compiled for the host and launched through simulated drivers. */
#include <kpick/cuda.h>
#include <kpick/hip.h>

#include "common/gpu_op.h"
#include "drivers/simulated.h"
#include "ops/gpu/checks.h"
#include "ops/gpu/host_grid.h"
#include "ops/suite/checks.h"

static const char *arch;
static const simulated_driver *driver;
static long misshapen_launches;

static void run_on_host(const simulated_launch *launch)
{
    const host_kernel *kernel = launch->user;
    misshapen_launches += launch->block[0] != kernel->threads ||
                          launch->block[1] * launch->block[2] * launch->grid[2] != 1;
    host_grid_run(kernel, launch->grid[0] * launch->grid[1], launch->parameters);
}

/* The second device, so that a call on the thread's current one would be a violation. */
static int open_device(void **state)
{
    driver->reset(NULL);
    for (size_t i = 0; host_kernel_at(i); i++) {
        host_kernel *kernel = host_kernel_at(i);
        driver->define_kernel(&(simulated_kernel){kernel->name, kernel->parameter_size, run_on_host,
                                                  .cost_ns = 20000 + 10000 * i, .user = kernel});
    }
    driver->set_device(0);
    char name[16];
    snprintf(name, sizeof name, "%s:1", arch);
    kpick_device *device;
    assert_ok(kpick_device_open(name, &device));
    *state = device;
    return 0;
}

static int close_device(void **state)
{
    kpick_device_close(*state);
    assert_string_equal(driver->counts().first_violation, "");
    assert_int_equal(driver->current_device(), 0);
    assert_int_equal(misshapen_launches, 0);
    return 0;
}

static int close_device_with_nothing_left(void **state)
{
    close_device(state);
    assert_int_equal(driver->counts().live_resources, 0);
    return 0;
}

static void *own_stream(const kpick_device *device)
{
    kpick_cuda_handles cuda = {.struct_size = sizeof cuda};
    kpick_hip_handles hip = {.struct_size = sizeof hip};
    if (kpick_cuda_handles_of(device, &cuda) == KPICK_OK)
        return cuda.stream;
    assert_ok(kpick_hip_handles_of(device, &hip));
    return hip.stream;
}

/* The device keeps the events of its waits. */
static long resources_but_events(void)
{
    simulated_counts counts = driver->counts();
    return counts.live_resources - counts.live_events;
}

static void what_a_hung_kernel_may_use_is_kept(void **state)
{
    kpick_device *device = device_or_skip(state);
    gpu_kernel *kernel;
    assert_ok(gpu_kernel_load(device, &gpu_spin_source, &kernel));
    driver->define_kernel(&(simulated_kernel){"hang", .cost_ns = SIMULATED_NEVER});
    driver->set_device(1);
    assert_int_equal(driver->launch("hang", own_stream(device)), 0);
    driver->set_device(0);
    assert_int_equal(kpick_device_wait(device, NULL, 1000), KPICK_ERROR_TIMEOUT);

    long before = resources_but_events();
    kpick_set_error(KPICK_ERROR_INVALID, "an earlier failure");
    gpu_kernel_free(kernel);
    assert_int_equal(resources_but_events(), before);
    assert_string_equal(kpick_last_error(), "an earlier failure");
}

static void a_kernel_used_on_another_stream_stays_loaded(void **state)
{
    op_on_device on = make_on_device(state, kpick_saxpy_op_on);
    long unused = (long)kpick_op_impl_count(on.op) - 1;
    void *stream = driver->create_stream(1, false);
    static float value;
    value = 3;
    kpick_saxpy_args args = {sizeof args, 1, &value, &value, 1, 0};
    assert_true(force_impl(&on, 0));
    assert_ok(kpick_call_on(on.op, &args.n, &args, stream));

    long before = resources_but_events();
    kpick_context_destroy(on.context);
    assert_int_equal(resources_but_events(), before - unused);
    assert_ok(kpick_device_wait(on.device, stream, 0));
    assert_true(value == 6);
    driver->destroy_stream(stream);
}

static void a_full_device_gives_no_memory(void **state)
{
    driver->configure(&(simulated_settings){.refuses_memory = true});
    gpu_buffer *buffer;
    assert_refused(gpu_buffer_create(*state, 4, &buffer), KPICK_ERROR_NO_MEMORY, "error 2");
    assert_null(buffer);
    assert_int_equal(driver->last_error(), 0);
}

static void code_that_does_not_load_is_absent_and_leaves_no_error(void **state)
{
    driver->configure(&(simulated_settings){.version = 70051831, .refused_modules = 100});
    gpu_kernel *kernel;
    kpick_status status = gpu_kernel_load(device_or_skip(state), &gpu_spin_source, &kernel);
    assert_int_equal(status, KPICK_ERROR_ABSENT);
    assert_int_equal(driver->last_error(), 0);
}

static void missing_code_is_absent(void **state)
{
    static const gpu_image none[1];
    static const gpu_program program = {.cuda = {none, "no compiler", NULL},
                                        .hip = {none, "no compiler", NULL}};
    gpu_op op = saxpy_on_gpu;
    op.impls = (gpu_impl[]){{"reference", .source = {.program = &program}}, {0}};
    kpick_context *context;
    kpick_op *made;
    assert_ok(kpick_context_create(NULL, &context));
    assert_refused(gpu_op_create(context, *state, &op, &made), KPICK_ERROR_ABSENT, "no compiler");
    assert_null(made);
    kpick_context_destroy(context);
}

static int run_tests_on(const char *name)
{
    arch = name;
    driver = simulated_load(arch);
    if (!driver)
        return 1;
    struct CMUnitTest tests[] = {
        GPU_CHECKS(""),
        SUITE_CHECKS(""),
        cmocka_unit_test(the_callers_gpu_memory_is_refused),
        cmocka_unit_test(a_full_device_gives_no_memory),
        cmocka_unit_test(code_that_does_not_load_is_absent_and_leaves_no_error),
        cmocka_unit_test(missing_code_is_absent),
        cmocka_unit_test_teardown(what_a_hung_kernel_may_use_is_kept, close_device),
        cmocka_unit_test_teardown(a_kernel_used_on_another_stream_stays_loaded, close_device),
    };
    char names[COUNT_OF(tests)][100];
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        snprintf(names[i], sizeof names[i], "%s (simulated %s)", tests[i].name, arch);
        tests[i].name = names[i];
        tests[i].setup_func = open_device;
        if (!tests[i].teardown_func)
            tests[i].teardown_func = close_device_with_nothing_left;
    }
    return cmocka_run_group_tests_name(arch, tests, NULL, NULL);
}

int main(void)
{
    return run_tests_on("cuda") + run_tests_on("hip");
}
