#include "drivers/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#include <kpick/cuda.h>
#include <kpick/hip.h>

const simulated_driver *driver;
const char *arch_name;
bool is_cuda;
int driver_version;
void *app_stream;
kpick_device *device;
kpick_context *context;
long allowed_leaks;

enum { SIMULATED_FAULT = 700 };

static int launch_kernel(void *args, const kpick_launch *launch)
{
    (void)args;
    test_kernel *kernel = launch->user;
    kernel->launches++;
    kernel->last_stream = launch->stream;
    driver->spend(kernel->host_ns);
    return driver->launch(kernel->name, launch->stream);
}

void add_kernel(kpick_op *op, test_kernel *kernel)
{
    driver->define_kernel(&(simulated_kernel){
        .name = kernel->name, .cost_ns = kernel->cost_ns, .fault = kernel->fault});
    kpick_impl_desc desc = {sizeof desc, kernel->name, .run = launch_kernel, .user = kernel,
                            .flags = kernel->flags};
    assert_ok(kpick_op_add(op, &desc));
}

kpick_op *create_op(kpick_device *on, const char *name, kpick_policy policy)
{
    kpick_op *op;
    assert_ok(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .device = on}, &op));
    policy.struct_size = sizeof policy;
    assert_ok(kpick_op_set_policy(op, &policy));
    return op;
}

kpick_op *create_pair(kpick_policy policy, test_kernel *first, test_kernel *second)
{
    kpick_op *op = create_op(device, "op", policy);
    add_kernel(op, first);
    add_kernel(op, second);
    return op;
}

void queue_app_work(void *stream, uint64_t cost_ns)
{
    driver->define_kernel(&(simulated_kernel){.name = "the application's", .cost_ns = cost_ns});
    driver->set_device(0);
    assert_int_equal(driver->launch("the application's", stream), 0);
    driver->set_device(1);
}

void configure_driver(simulated_settings wanted)
{
    wanted.version = driver_version;
    driver->configure(&wanted);
}

void replace_context(uint64_t seed)
{
    kpick_context_destroy(context);
    kpick_context_options options = {sizeof options, .seed = seed, .now_ns = driver->now_ns,
                                     .log_level = KPICK_LOG_OFF};
    assert_ok(kpick_context_create(&options, &context));
}

kpick_device *adopt(int index, void *stream)
{
    kpick_device *adopted;
    kpick_cuda_handles cuda = {sizeof cuda, driver->context_of(index), stream};
    kpick_hip_handles hip = {sizeof hip, index, stream};
    assert_ok(is_cuda ? kpick_cuda_adopt(&cuda, &adopted) : kpick_hip_adopt(&hip, &adopted));
    return adopted;
}

void *stream_of(const kpick_device *of)
{
    kpick_cuda_handles cuda = {.struct_size = sizeof cuda};
    kpick_hip_handles hip = {.struct_size = sizeof hip};
    assert_ok(is_cuda ? kpick_cuda_handles_of(of, &cuda) : kpick_hip_handles_of(of, &hip));
    return is_cuda ? cuda.stream : hip.stream;
}

void call_until_final(kpick_op *op, void *stream)
{
    for (int calls = 0; calls < 20000; calls++) {
        kpick_verdict verdict = kpick_verdict_of(op, NULL);
        if (verdict == KPICK_CLEAR || verdict == KPICK_TIE)
            return;
        assert_ok(kpick_call_on(op, NULL, NULL, stream));
        driver->spend(100 * US);
    }
    fail_msg("the live race never ended");
}

kpick_impl_evidence evidence_of(kpick_op *op, const char *impl)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, NULL, &decision));
    size_t at = 0;
    while (strcmp(kpick_decision_impl(decision, at)->name, impl) != 0)
        at++;
    kpick_impl_evidence copy = *kpick_decision_impl(decision, at);
    copy.name = copy.reason = NULL;
    kpick_decision_destroy(decision);
    return copy;
}

void assert_winner(kpick_op *op, const char *impl)
{
    assert_non_null(kpick_winner(op, NULL));
    assert_string_equal(kpick_winner(op, NULL), impl);
}

int fixture_set_up(void **state)
{
    (void)state;
    driver->reset(&(simulated_settings){.version = driver_version});
    driver->set_device(1);
    allowed_leaks = 0;
    app_stream = driver->create_stream(0, false);
    device = adopt(0, app_stream);
    context = NULL;
    replace_context(0);
    return 0;
}

int fixture_tear_down(void **state)
{
    (void)state;
    kpick_context_destroy(context);
    kpick_device_close(device);
    driver->destroy_stream(app_stream);
    simulated_counts counts = driver->counts();
    assert_string_equal(counts.first_violation, "");
    /* A fault is the application's to see. */
    int last_error = driver->last_error();
    assert_int_equal(last_error, last_error == SIMULATED_FAULT ? SIMULATED_FAULT : 0);
    assert_int_equal(counts.live_events, 0);
    assert_in_range(counts.live_resources, 0, allowed_leaks);
    assert_int_equal(driver->current_device(), 1);
    return 0;
}

int run_on_each_driver(const struct CMUnitTest *tests, size_t count)
{
    static const struct {
        const char *arch;
        int version;
    } drivers[] = {{"cuda", 13000}, {"hip", 50221153}, {"hip", 60342134}, {"hip", 70051831}};
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        printf("On a simulated %s driver, version %d\n", drivers[i].arch, drivers[i].version);
        fflush(stdout);
        pid_t child = fork();
        if (child == 0) {
            arch_name = drivers[i].arch;
            is_cuda = strcmp(arch_name, "cuda") == 0;
            driver_version = drivers[i].version;
            driver = simulated_load(arch_name);
            exit(!driver || _cmocka_run_group_tests(arch_name, tests, count, NULL, NULL) != 0);
        }
        int status = 1;
        failures += child < 0 || waitpid(child, &status, 0) != child || status != 0;
    }
    return failures;
}
